//! What the text of a command, or of a new test, and its output give away before any tree is compared.

use std::sync::LazyLock;

use collie_checks::is_code;
use collie_protocol::Cause;
use collie_shell::{Command, commands};
use collie_workspace::Change;

use crate::path::{file_name, folder, stem};
use crate::pattern::{Pattern, any_of};

/// Programs that look at files and never run them.
const INSPECTORS: &str = "grep egrep fgrep rg test [ cat diff cmp git sed awk ls find stat wc head tail cut tr \
                          sort uniq jq file tee xargs echo printf true false exit cd set : md5sum sha1sum \
                          sha256sum shasum cksum touch rm";
/// Programs that succeed whatever they are fed.
const SINKS: &str = "tail head cat tee sort uniq wc cut tr less more echo true :";

static MISSING_FILE: LazyLock<Pattern> =
    any_of![r"^.*(?i:no such file|no module named|cannot find module|not found|no test target|ENOENT).*$"];
static MISSING_NAME: LazyLock<Pattern> = any_of![r"(?:cannot import name|has no attribute) '\w+'"];
static READS_SOURCE: LazyLock<Pattern> = any_of![
    r"^.*(?:\bgetsource|\b__code__|\b(?:open|read_text|readFile\w*|include_str|[ef]?grep|rg|cmp|diff|sha\w+sum)\b).*$"
];
static ASSERTS: LazyLock<Pattern> = any_of![
    r"(?i:assert|expect|should|must|refute|require|check|raise|throw|exit|grep|diff|want)",
    r"\bt\.\w+\(|>>>|==|!=",
];

fn is_one_of(programs: &str, command: &Command) -> bool {
    programs.split(' ').any(|program| program == command.program())
}

/// Whether `command` looks at files and runs none of them.
pub(crate) fn only_inspects(command: &Command) -> bool {
    command.program().is_empty()
        || is_one_of(INSPECTORS, command)
        || (command.is_shell() && command.arguments().first().is_some_and(|flag| flag.text == "-n"))
}

/// Why `command` can show nothing. `script` is the text of its own new files, and `source` what changed.
pub(crate) fn flaw_in(command: &str, script: &str, source: &[String]) -> Option<Cause> {
    let parts = commands(command);
    let hides_status = |part: &Command| {
        (part.follows_or && is_one_of("true :", part))
            || (part.ends_pipeline && !part.output_is_used && is_one_of(SINKS, part))
    };
    let line =
        |part: &Command| part.words.iter().map(|word| format!("{} ", word.text)).collect::<String>() + "\n";
    let text = parts.iter().map(line).collect::<String>() + script;
    if parts.iter().all(only_inspects) || reads_source(&text, source) {
        Some(Cause::ReproductionReadsSource)
    } else {
        parts.iter().any(hides_status).then_some(Cause::ReproductionHidesStatus)
    }
}

/// Whether `script` opens or searches the text of one of the code files in `source`.
pub(crate) fn reads_source(script: &str, source: &[String]) -> bool {
    let names_it = |line: &str| source.iter().any(|path| is_code(path) && line.contains(file_name(path)));
    // After a pipe, what is searched is output.
    READS_SOURCE.matches(script).any(|line| {
        line.contains("getsource")
            || line.contains(".__file__")
            || (names_it(line) && !line.contains("| grep"))
    })
}

pub(crate) fn asserts(script: &str) -> bool {
    ASSERTS.is_in(script)
}

/// Whether `output` says that a file which one of `changes` adds could not be found.
pub(crate) fn misses_new_file(output: &str, changes: &[Change]) -> bool {
    let added = changes.iter().filter(|change| change.before.is_none()).map(|change| &change.path);
    let names: Vec<&str> = added.flat_map(|path| [stem(path), file_name(folder(path))]).collect();
    let lines = MISSING_FILE.matches(output);
    let mut words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    words.any(|word| !word.is_empty() && names.contains(&word))
}

pub(crate) fn misses_a_name(output: &str) -> bool {
    MISSING_NAME.is_in(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_that_cannot_show_anything_are_refused_unrun() {
        let flaw = |command| flaw_in(command, "", &["calc.py".into()]);
        for command in ["grep -q 'a + b' a.py", "[ -f x ]", "sh -c 'cat a | grep b'", "./r && grep + calc.py"]
        {
            assert_eq!(flaw(command), Some(Cause::ReproductionReadsSource), "{command}");
        }
        for command in ["python r.py || true", "python r.py 2>&1 | tail -3"] {
            assert_eq!(flaw(command), Some(Cause::ReproductionHidesStatus), "{command}");
        }
        for command in ["python r.py", "./app 2 3 | grep -qx 5", "test \"$(node a.js | tail -1)\" = 5"] {
            assert_eq!(flaw(command), None, "{command}");
        }
    }
}
