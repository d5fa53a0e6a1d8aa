//! The `spec` reporter of Node's test runner. A test is named `group > title`.

use super::{NODE, is_test_file};
use crate::ecosystem::Outcome;
use crate::formats::text::{indent, without_time};
use crate::report::{Counts, Status, Suite};

pub(super) fn read(outcome: &Outcome) -> Vec<Suite> {
    let lines = outcome.lines;
    // Mocha and others use the same marks, but never Node's summary or its fractions of a millisecond.
    let is_precise =
        |line: &&str| line.ends_with("ms)") && line.rsplit('(').next().is_some_and(|time| time.contains('.'));
    let is_node = |line: &&str| {
        line.starts_with("ℹ duration_ms ") || (line.starts_with(['✔', '✖']) && is_precise(line))
    };
    if !lines.iter().any(is_node) {
        return Vec::new();
    }
    let (mut suites, mut run) = (Vec::<Suite>::new(), Run::new());
    let (mut in_recap, mut failed_groups) = (false, Vec::<(&str, String)>::new());
    for &line in lines {
        in_recap = line == "✖ failing tests:" || (in_recap && !line.starts_with(['▶', '✔', '﹣', 'ℹ', '>']));
        if in_recap {
            // The recap follows the summary, and lists a parent only if its own code failed.
            let listed = failed_groups.iter().position(|(closing_line, _)| *closing_line == line);
            if let (Some(at), Some(suite)) = (listed, suites.last_mut()) {
                suite.add(failed_groups.remove(at).1, Status::Failed);
            }
            continue;
        }
        match line.strip_prefix("ℹ ").and_then(|rest| rest.split_once(' ')) {
            Some(("duration_ms", _)) => {
                failed_groups = std::mem::take(&mut run.failed_groups);
                suites.push(std::mem::replace(&mut run, Run::new()).finish());
            }
            Some((label, number)) => run.count(label, number.parse().unwrap_or(0)),
            None => run.read(line, outcome),
        }
    }
    suites.extend((!run.suite.tests.is_empty()).then_some(run.suite));
    suites
}

#[derive(Default)]
struct Run<'a> {
    suite: Suite,
    groups: Vec<&'a str>,
    /// The line that closed each, and its name.
    failed_groups: Vec<(&'a str, String)>,
    totals: Counts,
    group_count: usize,
    empty_files: usize,
}

impl<'a> Run<'a> {
    fn new() -> Self {
        Self { suite: Suite::new(NODE), ..Self::default() }
    }

    fn count(&mut self, label: &str, number: usize) {
        let total = match label {
            "pass" => &mut self.totals.passed,
            "fail" | "cancelled" => &mut self.totals.failed,
            "skipped" | "todo" => &mut self.totals.skipped,
            "suites" => &mut self.group_count,
            _ => return,
        };
        *total = total.saturating_add(number);
    }

    fn read(&mut self, line: &'a str, outcome: &Outcome) {
        let Some((mark, text)) = line.trim_start().split_once(' ') else { return };
        let depth = indent(line) / 2;
        let directive = text.rfind("ms) # ").map(|at| &text[..at + 3]);
        let Some(title) = without_time(directive.unwrap_or(text)) else {
            if mark == "▶" {
                self.groups.truncate(depth);
                self.groups.push(text);
            }
            return;
        };
        let status = match mark {
            "✔" | "✖" | "﹣" | "⚠" if directive.is_some() => Status::Skipped,
            "✔" | "▶" => Status::Passed,
            "✖" => Status::Failed,
            _ => return,
        };
        if self.groups.get(depth) == Some(&title) {
            if status == Status::Failed {
                self.failed_groups.push((line.trim_start(), self.groups[..=depth].join(" > ")));
            }
            self.groups.truncate(depth);
        } else if depth == 0 && is_test_file(title, outcome) {
            match status {
                Status::Failed => self.suite.broken.push(title.into()),
                _ => self.empty_files += 1,
            }
        } else if depth <= self.groups.len() {
            self.suite.add([&self.groups[..depth], &[title]].concat().join(" > "), status);
        }
    }

    fn finish(mut self) -> Suite {
        self.totals.passed = self.totals.passed.saturating_sub(self.empty_files);
        self.totals.failed = self.totals.failed.saturating_sub(self.suite.broken.len());
        // An empty group looks just like a test that passed, and so does a line that a test printed.
        let surplus = self.suite.named().passed.saturating_sub(self.totals.passed);
        if (1..=self.group_count).contains(&surplus) {
            self.suite.keep_worst();
            self.suite.tests.retain(|(name, status)| *status != Status::Passed || name.contains(" > "));
        }
        self.suite.end(self.totals);
        self.suite
    }
}
