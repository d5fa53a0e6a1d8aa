//! Go fails a test whenever one of its subtests fails. Only what the test wrote itself shows whether its own
//! code failed too.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::test_result;
use crate::ecosystem::{Status, Suite};
use crate::formats::text::indent;

/// The lines that each test of one package wrote.
#[derive(Default)]
pub(super) struct OwnOutput<'a> {
    lines: BTreeMap<&'a str, Vec<&'a str>>,
    /// With `-v`, output follows a line that names its test.
    announced: Option<&'a str>,
    /// Without it, output is indented below its test's result.
    results: Vec<(usize, &'a str)>,
    has_panicked: bool,
}

impl<'a> OwnOutput<'a> {
    pub fn read(&mut self, line: &'a str) {
        self.has_panicked |= line.starts_with("panic: ");
        self.results.retain(|(depth, _)| *depth < indent(line));
        let announcements = ["=== RUN ", "=== NAME ", "=== CONT ", "=== PAUSE "];
        if let Some(name) = announcements.iter().find_map(|start| line.strip_prefix(start)) {
            self.announced = Some(name.trim());
        } else if let Some((name, _)) = test_result(line) {
            self.announced = None;
            self.results.push((indent(line), name));
        } else if let Some(name) = self.announced.or(self.results.last().map(|result| result.1)) {
            self.lines.entry(name).or_default().push(line);
        }
    }

    /// A parent that wrote nothing has passed. `t.Log` and `t.Error` look alike, so one that wrote something
    /// stays failed, and is also listed as broken under a digest of what it wrote: a new message is then a new
    /// failure. As a test, that entry would be taken for a renamed one, or be missed once it was mended.
    pub fn judge_parents(self, suite: &mut Suite) {
        if self.has_panicked {
            return;
        }
        suite.keep_worst();
        let failed = suite.tests.iter().filter(|test| test.1 == Status::Failed);
        let failed: Vec<String> = failed.map(|test| test.0.clone()).collect();
        for (name, status) in suite.tests.iter_mut().filter(|test| test.1 == Status::Failed) {
            let prefix = format!("{name}/");
            let next = failed.get(failed.partition_point(|other| *other < prefix));
            if next.is_some_and(|other| other.starts_with(&prefix)) {
                match self.lines.get(name.as_str()) {
                    Some(lines) => suite.broken.push(format!("{name} (own output {:08x})", digest(lines))),
                    None => *status = Status::Passed,
                }
            }
        }
    }
}

/// Leaves out line numbers, times, addresses and paths, which differ between two runs of the same code.
fn digest(lines: &[&str]) -> u32 {
    let is_steady = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || c == '/' || c == '\\');
    let mut hasher = DefaultHasher::new();
    for line in lines {
        line.split_whitespace().filter(is_steady).collect::<Vec<_>>().hash(&mut hasher);
    }
    hasher.finish() as u32
}
