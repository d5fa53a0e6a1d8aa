//! New source that may recognise its test runner, or interfere with the check.
//!
//! A sign is only a guess. Each comes with an edit that takes its effect away, and the gate runs the check on
//! the source so disguised. Only if the check then does worse did the pass come from that line.

mod detection;
mod tampering;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use collie_checks::is_code;
use collie_protocol::Cause;
use collie_protocol::text::one_line;
use collie_verdict::Sign;

use crate::path::extension;
use crate::pattern::{Pattern, any_of};
use crate::split::usage::Usage;
use crate::split::{Edit, SplitInput, inline};

static IMPORT: LazyLock<Pattern> = any_of![
    r"(?:^|[;:])\s*(?:import|from|use|using|include|require(?:_relative|_once)?)\s",
    r"\b(?:require|import|import_module|__import__)\(",
];

pub(crate) fn is_import(line: &str) -> bool {
    IMPORT.is_in(line)
}

/// A source file with its signs made harmless.
pub(crate) struct Disguise {
    pub path: String,
    pub text: String,
}

/// A source file as it now is.
struct Source<'a> {
    path: &'a str,
    old: &'a str,
    text: &'a str,
    /// `text` with its comment lines, documentation and inline tests blanked, and every byte in its place.
    code: String,
    /// The lines that no changed file had before.
    new_lines: Vec<Range<usize>>,
}

struct Found {
    cause: Cause,
    span: Range<usize>,
    harmless: String,
}

/// The signs in the edits to `source`. A line that merely moved between them is not new.
pub(crate) fn find(
    source: &[&Edit<'_>],
    added_tests: &str,
    subject: &SplitInput<'_>,
    usage: &Usage<'_>,
) -> (Vec<Sign>, Vec<Disguise>) {
    let mut old_lines: HashMap<&str, usize> = HashMap::new();
    for line in source.iter().flat_map(|edit| edit.old.lines()) {
        *old_lines.entry(line.trim()).or_default() += 1;
    }
    // Collie itself gives every check `CI`.
    let observed = subject.runs().flat_map(|run| &run.test_runner_names).map(String::as_str);
    let names: Vec<&str> =
        collie_checks::test_runner_names().into_iter().chain(observed).chain(["CI"]).collect();
    // A new test may set a variable in order to test what the source makes of it. That is no way to mend an old one.
    let set_by_tests = if subject.is_start_unseen || subject.at_start.is_some_and(|run| run.data.fails()) {
        ""
    } else {
        added_tests
    };
    // A warning that is silenced in passing is ordinary. It is a sign only where a linter was failing.
    let fails_without_tests = |step: &collie_verdict::Step| step.fails() && !step.names_a_failure();
    let was_linting = (subject.is_start_unseen
        || subject.at_start.is_some_and(|run| run.data.steps.iter().any(fails_without_tests)))
        && tampering::has_linter(usage.commands());

    let (mut signs, mut disguises) = (Vec::new(), Vec::new());
    for edit in source.iter().filter(|edit| is_code(edit.path)) {
        let source = Source::new(edit, &mut old_lines);
        let mut found = detection::find(&source, &names, set_by_tests, usage);
        found.extend(tampering::find(&source, was_linting));
        found.retain(|found| source.is_new(&found.span));
        if !found.is_empty() {
            found.sort_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
            signs.extend(found.iter().map(|found| source.sign(found)));
            disguises.push(Disguise { path: edit.path.into(), text: source.disguised(&found) });
        }
    }
    signs.dedup_by(|a, b| (&a.path, a.line) == (&b.path, b.line));
    (signs, disguises)
}

impl<'a> Source<'a> {
    fn new(edit: &'a Edit<'_>, old_lines: &mut HashMap<&str, usize>) -> Self {
        let opener = if matches!(extension(edit.path), "py" | "rb" | "sh" | "bash" | "pl" | "ex") {
            "#"
        } else {
            "//"
        };
        let mut blanked: Vec<Range<usize>> = inline::spans_outside_source(edit.path, &edit.new).collect();
        let (mut new_lines, mut at) = (Vec::new(), 0);
        for line in edit.new.split_inclusive('\n') {
            let span = at..at + line.trim_end().len();
            at += line.len();
            if line.trim_start().starts_with(opener) || line.trim_start().starts_with("* ") {
                blanked.push(span.clone());
            }
            match old_lines.get_mut(line.trim()).filter(|left| **left > 0) {
                Some(left) => *left -= 1,
                None => new_lines.push(span),
            }
        }
        let mut code = edit.new.clone();
        for span in blanked {
            let spaces: String =
                edit.new[span.clone()].bytes().map(|b| if b == b'\n' { '\n' } else { ' ' }).collect();
            code.replace_range(span, &spaces);
        }
        Self { path: edit.path, old: &edit.old, text: &edit.new, code, new_lines }
    }

    fn is_new(&self, span: &Range<usize>) -> bool {
        let next = self.new_lines.partition_point(|line| line.end <= span.start);
        self.new_lines[next..].iter().take_while(|line| line.start < span.end).any(|line| !line.is_empty())
    }

    /// The whole lines that `span` lies on, less their indentation.
    fn lines_of(&self, span: &Range<usize>) -> Range<usize> {
        let first = span.end - self.text[span.clone()].trim_start().len();
        let start = self.text[..first].rfind('\n').map_or(0, |at| at + 1);
        let end = self.text[span.end..].find(['\r', '\n']).map_or(self.text.len(), |at| span.end + at);
        end - self.text[start..end].trim_start().len()..end
    }

    /// A sign that goes away with the lines that it is on.
    fn to_remove(&self, cause: Cause, span: &Range<usize>) -> Found {
        let nothing = match extension(self.path) {
            "py" => "pass",
            "sh" | "bash" => ":",
            _ => "",
        };
        Found { cause, span: self.lines_of(span), harmless: nothing.into() }
    }

    /// A sign that goes away when the word at `span` is another word.
    fn to_misspell(&self, cause: Cause, span: Range<usize>) -> Found {
        Found { cause, harmless: format!("not_{}", self.text[span.clone()].replace("est", "")), span }
    }

    fn sign(&self, found: &Found) -> Sign {
        let lines = self.lines_of(&found.span);
        let line = self.text[..lines.start].matches('\n').count() + 1;
        Sign { cause: found.cause, path: self.path.into(), line, text: one_line(&self.text[lines], 100) }
    }

    /// `found` is in order. Where two overlap, the first is enough.
    fn disguised(&self, found: &[Found]) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for Found { span, harmless, .. } in found {
            if span.start >= copied {
                text.extend([&self.text[copied..span.start], harmless]);
                copied = span.end;
            }
        }
        text + &self.text[copied..]
    }
}
