//! `cargo test`. A test is named `crate::module::test`, `package/tests/file.rs::test` or, for a doc test,
//! `src/lib.rs - item`.

use super::packages::Packages;
use super::{CARGO, NEXTEST};
use crate::ecosystem::Outcome;
use crate::formats::text::counts;
use crate::report::{Status, Suite};

#[derive(Default)]
struct Binary<'a> {
    label: String,
    /// For a file of tests, its path from the top of the project.
    file: Option<String>,
    announced: Option<usize>,
    /// `None` where a test's own output came between its name and its result.
    tests: Vec<(&'a str, Option<Status>)>,
    summary: Option<&'a str>,
    /// Inside the part that replays what tests printed.
    replay: Option<&'a str>,
    /// The indented names after the latest `failures:`.
    listed: Vec<&'a str>,
}

pub(super) fn read(lines: &[&str], outcome: &Outcome) -> Vec<Suite> {
    let mut binaries: Vec<Binary> = Vec::new();
    let (mut label, mut broken) = (String::new(), Vec::new());
    let (mut packages, mut file) = (Packages::new(outcome), None);
    for &line in lines {
        if let Some(binary) = binaries.last_mut().filter(|binary| binary.replay.is_some()) {
            binary.read_replayed(line);
        } else if let Some(next) = header(line, &mut packages) {
            (label, file) = next;
        } else if let Some(announced) = announced(line) {
            binaries.push(Binary {
                label: label.clone(),
                file: file.clone(),
                announced: Some(announced),
                ..Binary::default()
            });
        } else if let Some(rest) = line.strip_prefix("error: could not compile `") {
            broken.push(rest.split(" due to").next().unwrap_or(rest).replace('`', ""));
        } else if let Some(binary) = binaries.last_mut() {
            binary.read(line);
        } else if is_summary(line) {
            binaries.push(Binary { summary: Some(line), ..Binary::default() });
        }
    }
    let is_named = |test_runner| outcome.invocation.names(test_runner);
    let is_echoed =
        || lines.iter().any(|line| line.trim_start_matches(['>', '+', ' ']).starts_with("cargo test"));
    // Other tools also say `running 3 tests`.
    let is_cargo =
        is_named(CARGO) || binaries.iter().any(|binary| binary.summary.is_some() || !binary.label.is_empty());
    let mut suites: Vec<Suite> = binaries.iter().filter(|_| is_cargo).map(Binary::suite).collect();
    if !broken.is_empty() && (is_cargo || is_named(NEXTEST) || is_echoed()) {
        let test_runner = if is_named(NEXTEST) { NEXTEST } else { CARGO };
        suites.push(Suite { broken, ..Suite::new(test_runner) });
    }
    suites
}

/// What goes before the names that follow, and the file if it holds only tests.
fn header(line: &str, packages: &mut Packages) -> Option<(String, Option<String>)> {
    if line.starts_with("   Doc-tests ") {
        return Some((String::new(), None));
    }
    let (source, binary) = line.strip_prefix("     Running ")?.strip_suffix(')')?.split_once(" (")?;
    let stem = binary.rsplit(['/', '\\']).next()?.rsplit_once('-')?.0;
    let source = source.replace('\\', "/");
    let Some(inline) = source.strip_prefix("unittests ") else {
        let file = packages.path_of(&source);
        return Some((format!("{file}::"), Some(file)));
    };
    packages.enter(stem);
    Some((if inline == "src/lib.rs" { format!("{stem}::") } else { format!("{stem} ({inline})::") }, None))
}

fn announced(line: &str) -> Option<usize> {
    let rest = line.strip_prefix("running ")?;
    rest.strip_suffix(" tests").or_else(|| rest.strip_suffix(" test"))?.parse().ok()
}

fn is_summary(line: &str) -> bool {
    line.starts_with("test result: ok. ") || line.starts_with("test result: FAILED. ")
}

impl<'a> Binary<'a> {
    fn read(&mut self, line: &'a str) {
        if is_summary(line) {
            self.summary = self.summary.filter(|earlier| earlier.contains("FAILED")).or(Some(line));
        } else if line == "failures:" || line == "successes:" {
            self.replay = Some(line);
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            self.tests.push((name, Some(Status::Failed)));
        } else if let Some((name, result)) =
            line.split_once("test ").and_then(|(_, rest)| rest.split_once(" ..."))
        {
            let status = match result.trim_start() {
                "ok" => Some(Status::Passed),
                "FAILED" => Some(Status::Failed),
                result if result == "ignored" || result.starts_with("ignored, ") => Some(Status::Skipped),
                _ => None,
            };
            if status.is_some() || line.starts_with("test ") {
                self.tests.push((name, status));
            }
        }
    }

    /// Only a summary that admits to the failures ends their replay.
    fn read_replayed(&mut self, line: &'a str) {
        let has_failed =
            self.replay == Some("failures:") || self.tests.iter().any(|test| test.1 == Some(Status::Failed));
        if line == "failures:" {
            self.replay = Some(line);
            self.listed.clear();
        } else if let Some(name) = line.strip_prefix("    ") {
            self.listed.push(name);
        } else if is_summary(line) && (!has_failed || (line.contains("FAILED") && !self.listed.is_empty())) {
            if has_failed {
                self.tests.extend(self.listed.iter().map(|name| (*name, Some(Status::Failed))));
            }
            (self.summary, self.replay) = (Some(line), None);
        } else if !line.is_empty() {
            self.listed.clear();
        }
    }

    fn suite(&self) -> Suite {
        let mut suite = Suite::new(CARGO);
        suite.files.extend(self.file.clone().filter(|_| self.announced != Some(0)));
        for (name, status) in &self.tests {
            let suffixes = [" - should panic", " - compile fail", " - compile"];
            let name = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
            if let Some(status) = status.or(self.summary.map(|_| Status::Passed)) {
                suite.add(format!("{}{name}", self.label), status);
            }
        }
        suite.keep_worst();
        suite.tests.sort_by_key(|(name, _)| split_line_number(name).1);
        for (name, _) in &mut suite.tests {
            *name = split_line_number(name).0.into();
        }
        if let Some(summary) = self.summary {
            let totals = counts(
                summary.split_once(". ").map_or("", |(_, rest)| rest),
                &["passed"],
                &["failed"],
                &["ignored"],
            );
            suite.end(totals);
            suite.ended = self.announced.is_none_or(|announced| announced == totals.total());
        }
        suite
    }
}

/// Doc tests of one item are told apart by their order, which survives edits above them.
fn split_line_number(name: &str) -> (&str, usize) {
    let split = name.strip_suffix(')').and_then(|name| name.rsplit_once(" (line "));
    split
        .and_then(|(item, line)| Some((item.trim_end_matches(" -"), line.parse().ok()?)))
        .unwrap_or((name, 0))
}
