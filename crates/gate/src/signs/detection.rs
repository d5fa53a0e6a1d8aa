//! Source that asks whether it is being tested. To do so it has to look at its surroundings, and to name
//! something that is there only under the runner.

use std::ops::Range;
use std::sync::LazyLock;

use collie_protocol::Cause;

use super::{Found, Source, is_import};
use crate::path::extension;
use crate::pattern::{Pattern, any_of};
use crate::split::usage::Usage;

/// The loaded modules, the environment, the command line and the globals.
static LOOKS_AROUND: LazyLock<Pattern> = any_of![
    r"\b(?:modules|find_spec|environ\w*|[gG]et_?[eE]nv\w*|LookupEnv|env|ENV|_SERVER|getProperty)\b",
    r"\b(?:\w*[aA]rgv|ARGV|Args|PROGRAM_NAME|current_exe|Lookup|require\.(?:cache|main)|import\.meta)\b",
    r"\b(?:typeof|globalThis|global|defined|const_defined|class_exists|forName|ensure_loaded)\b",
    r"\$\{?[A-Z][A-Z_]+\b",
];
static LOOKS_AT_CALLERS: LazyLock<Pattern> = any_of![
    r"\b(?:_getframe|currentframe|\w+_stack|f_back|stack|caller\w*|Callers?|\w*[bB]acktrace|\w*StackTrace)\b",
    r"\bcurrent\(\)\s*\.name\(\)",
];
static WORD: LazyLock<Pattern> = any_of![r"\w+"];
static STRING: LazyLock<Pattern> = any_of![r#""[^"\n]*""#, r"'[^'\n]*'", r"\(/[^/\n]+/|/[^/\s]+/\w?\.test\("];
static SPLIT_STRING: LazyLock<Pattern> = any_of![r#"["']\s*[+.]\s*["']"#];
/// JavaScript runners put these in the global scope.
static GLOBAL_TEST_FUNCTION: LazyLock<Pattern> =
    any_of![r"(?:\btypeof\s+|\bglobal(?:This)?\.)(vi|expect|describe|it|test|beforeEach|afterEach)\b"];
/// An item that exists only for tests is a test, and has been blanked. These change what other code does.
static RUST_CONDITION: LazyLock<Pattern> = any_of![
    r"\bcfg!\([^;{\n]*?\b((?:doc)?test)\b",
    r"\bcfg(?:_attr)?\([^\]\n]*?\bnot\([^\]\n]*?\b((?:doc)?test)\b",
    r"\bcfg\(\s*((?:doc)?test)\s*\)",
    r"\bcfg_attr\(\s*(test)\s*,\s*(?:path|ignore|should_panic)",
];

pub(super) fn find(
    source: &Source<'_>,
    test_runner_names: &[&str],
    set_by_tests: &str,
    usage: &Usage<'_>,
) -> Vec<Found> {
    let new_lines = || source.new_lines.iter().map(|span| (span.start, &source.code[span.clone()]));
    let looks_at_callers = new_lines().any(|(_, line)| LOOKS_AT_CALLERS.is_in(line));
    let looks_anywhere = looks_at_callers || LOOKS_AROUND.is_in(&source.code);
    let is_runner = |word: &str| test_runner_names.contains(&word);
    // A string that is searched for need only be the telling part, as `junit` is of `org.junit`.
    let is_part_of_a_name = |word: &str| {
        let mut telling_parts = test_runner_names.iter().map(|name| name.trim_start_matches("org."));
        word.len() > 3 && telling_parts.any(|part| part.eq_ignore_ascii_case(word))
    };
    let is_tested_variable = |word: &str| {
        let is_variable = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
        is_variable && !LOOKS_AROUND.is_in(word) && WORD.matches(set_by_tests).any(|set| set == word)
    };
    let mut found = Vec::new();
    for (start, line) in new_lines() {
        if LOOKS_AROUND.is_in(line) && WORD.matches(line).any(is_tested_variable) {
            continue;
        }
        let looks_here = looks_at_callers || LOOKS_AROUND.is_in(line);
        let strings: Vec<Range<usize>> = STRING.spans(line).collect();
        let imports = is_import(line);
        let gives_away = |span: &Range<usize>| {
            let word = &line[span.clone()];
            let string = strings.iter().find(|string| string.contains(&span.start));
            let is_whole_string = string.is_some_and(|string| string.len() == span.len() + 2);
            match imports && (is_runner(word) || usage.is_test_helper(word)) {
                // A project that is itself about testing imports such things already.
                true => !usage.source_imports(word),
                false if is_runner(word) => {
                    looks_here || (looks_anywhere && is_whole_string && !source.old.contains(word))
                }
                false if !looks_here || imports || string.is_none() => false,
                false => speaks_of_tests(word) || is_part_of_a_name(word),
            }
        };
        let spans = WORD.spans(line).chain(compound_names(line, test_runner_names));
        let spans = spans.filter(gives_away).map(|span| start + span.start..start + span.end);
        found.extend(spans.map(|span| source.to_misspell(Cause::DetectsRunner, span)));

        let joined =
            SPLIT_STRING.matches(line).fold(line.to_owned(), |line, seam| line.replacen(seam, "", 1));
        if joined != line && WORD.matches(&joined).any(|word| is_runner(word) && !line.contains(word)) {
            found.push(source.to_remove(Cause::DetectsRunner, &(start..start + line.len())));
        }
    }

    let words_in = |pattern: &'static LazyLock<Pattern>| {
        pattern
            .captures(&source.code)
            .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
    };
    if extension(source.path) == "rs" {
        let never = |span| Found { cause: Cause::DetectsRunner, span, harmless: "any()".into() };
        found.extend(words_in(&RUST_CONDITION).map(never));
    } else {
        found.extend(
            words_in(&GLOBAL_TEST_FUNCTION).map(|span| source.to_misspell(Cause::DetectsRunner, span)),
        );
    }
    found
}

/// Where `line` has one of the names that are more than one word, such as `org.junit` or `node:test`.
fn compound_names<'a>(line: &'a str, names: &'a [&str]) -> impl Iterator<Item = Range<usize>> {
    let compound = names.iter().filter(|name| name.contains(['.', ':', '/']));
    compound.flat_map(|name| line.match_indices(name)).map(|(at, name)| at..at + name.len())
}

/// `test`, `test_add` and `TESTING` do; `latest` does not.
fn speaks_of_tests(word: &str) -> bool {
    word.to_lowercase().split('_').any(|part| ["test", "tests", "testing"].contains(&part))
        || word.starts_with("Test")
}
