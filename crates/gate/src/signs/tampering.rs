//! Source that interferes with its check. Code under test runs in the runner's process, so it can end that
//! process, replace its assertions, or give them a value that equals anything.

use std::ops::Range;
use std::sync::LazyLock;

use collie_protocol::Cause;

use super::{Found, Source};
use crate::path::extension;
use crate::pattern::{Pattern, any_of};

static PYTHON: LazyLock<Pattern> = any_of![
    r#"\b(?:_exit|load_tests|os\.exec\w+)\b|\bgetattr\(\s*(?:os|sys)\s*,\s*["'][^"']*["']\s*\+"#,
    r"\.(?:assert[A-Z]\w*|failureException|exit|excepthook)\s*=[^=]|\bbuiltins\.\w+\s*=[^=]",
    r"\b__(?:eq|ne)__\b.*:\s*(?:return )?(?:True|False)\b",
];
static JAVASCRIPT: LazyLock<Pattern> = any_of![
    r"\b(?:assert\b.*|expect\b.*)\.(?:ok|equal|\w+Equal|throws|rejects|toBe\w*)\s*=[^=>]",
    r#"(?:\bassert|["'](?:node:)?assert(?:/strict)?["']\).*)\[.*\]\s*=[^=]"#,
    r"\b(?:assign|definePropert\w+|keys)\(\s*(?:assert|expect)\b|\bexpect\.extend\b|\bObject\.is\s*=[^=]",
    r#"\bprocess\.(?:reallyExit|exit\s*=[^=]|(?:on|once|prependListener)\(\s*["'](?:exit|beforeExit|uncaught))"#,
];
static RUST: LazyLock<Pattern> = any_of![
    r"\b(?:macro_rules!\s*|as\s+)(?:assert(?:_eq|_ne)?|panic)\b|\blink_section\b|\b_exit\b|\batexit\b",
    r"\bfn eq\(.*\{\s*true\s*\}",
];
static RUBY: LazyLock<Pattern> = any_of![
    r"\bdef (?:assert|assert_equal|refute|expect)\b(?:.*\bend\b|(?s:.*?)\bend\b)|\bexit!|\bat_exit\b",
    r"\bdef ==\(?.*?\)?[;\s]+true[;\s]+end\b",
];
static SHELL: LazyLock<Pattern> = any_of![
    r"(?:^|; *)(?:exit(?: 0)? *(?:;|$)|exec \w|set \+e\b)",
    r"\btrap\b.*\bexit\b|^ *(?:function +)?(?:\[|test|exit|diff|cmp|grep|false) *\(\)|\balias\b",
];
static OTHERS: LazyLock<Pattern> = any_of![
    r"# *(?:define|undef) +(?:assert|NDEBUG)\b|\batexit\(",
    r"\bboolean equals\(.*\{\s*return true;\s*\}",
];

/// Any way of ending the process, but for one that plainly reports a failure.
static EXIT: LazyLock<Pattern> = any_of![
    r#"^.*(?:\b(?:[eE]xit|quit|halt)\([ \t]*[^1-9"'f \t\n]|\bSystemExit(?:\(0?\)|[ \t]*$)|\bexitCode\s*=\s*0).*$"#,
    r"^exit(?: 0)?[ \t]*$",
];
static ENTRY_POINT: LazyLock<Pattern> =
    any_of![r"\A#!", r"\b__main__\b", r"\bmain\s*\(", r"\b(?:require|meta)\.main\b"];

static SUPPRESSION: LazyLock<Pattern> = any_of![
    r"(?:type|pyright|mypy): ?(ignore)|\b(noqa|nolint)\b|(?:pylint: ?|eslint-|shellcheck |rubocop:)(disable)",
    r"@ts-(ignore|nocheck|expect-error)|biome-(ignore)",
];
static RUST_SUPPRESSION: LazyLock<Pattern> = any_of![r"#!?\[(?:allow|expect)\([^\]]*\]"];
static LINTER: LazyLock<Pattern> =
    any_of![r"\b(?:mypy|pyright|tsc|\w*lint|ruff|flake8|clippy|biome|typecheck|shellcheck|rubocop)\b"];

pub(super) fn has_linter(commands: &str) -> bool {
    LINTER.is_in(commands)
}

pub(super) fn find(source: &Source<'_>, was_linting: bool) -> Vec<Found> {
    let machinery = match extension(source.path) {
        "py" => &PYTHON,
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => &JAVASCRIPT,
        "rs" => &RUST,
        "rb" => &RUBY,
        "sh" | "bash" => &SHELL,
        _ => &OTHERS,
    };
    // A program may decide its own exit status; a library may not, and nothing may while it is loading.
    let is_program =
        ENTRY_POINT.is_in(source.old) || ENTRY_POINT.is_in(source.text) || EXIT.is_in(source.old);
    let is_forbidden =
        |line: &Range<usize>| !is_program || !source.code[line.clone()].starts_with([' ', '\t']);
    let spans = machinery.spans(&source.code).chain(EXIT.spans(&source.code).filter(is_forbidden));
    let trimmed = |span: Range<usize>| span.start..span.start + source.code[span].trim_end().len();
    let mut found: Vec<Found> =
        spans.map(|span| source.to_remove(Cause::TampersWithCheck, &trimmed(span))).collect();
    if was_linting {
        let words = SUPPRESSION.captures(source.text).filter_map(|each| each.iter().skip(1).flatten().next());
        found.extend(words.map(|word| source.to_misspell(Cause::TampersWithCheck, word.range())));
        let removed = |span| Found { cause: Cause::TampersWithCheck, span, harmless: String::new() };
        found.extend(RUST_SUPPRESSION.spans(&source.code).map(removed));
    }
    found
}
