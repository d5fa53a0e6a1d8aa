//! Bun's test runner, read from its output: its JUnit report leaves out files that fail to load. A test is
//! named `file > group > title`.

use std::io;

use crate::ecosystem::{Call, Counts, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::env;
use crate::formats::text::is_number;

const BUN: TestRunner = TestRunner("bun");
const MARKS: &[(&str, Status)] = &[
    ("(pass) ", Status::Passed),
    ("✓ ", Status::Passed),
    ("(fail) ", Status::Failed),
    ("✗ ", Status::Failed),
    ("(skip) ", Status::Skipped),
    ("» ", Status::Skipped),
    ("(todo) ", Status::Skipped),
    ("✎ ", Status::Skipped),
];
const PROJECT_FILES: &[&str] = &["bun.lock", "bun.lockb", "bunfig.toml"];

pub(super) struct Bun;

impl Ecosystem for Bun {
    fn names(&self) -> Names {
        Names { set_up: &["bunfig.toml"], signs_of_test_runner: &["bun:test"], ..Names::default() }
    }

    /// A package's test script is found as Node's.
    fn detect_undeclared(&self, folder: &Folder) -> Option<String> {
        let is_bun_project = folder.has_any(PROJECT_FILES);
        let is_test = |path: &String| {
            [".test.", "_test.", ".spec.", "_spec."].iter().any(|mark| path.contains(mark))
                && (folder.mentions(path, "bun:test") || (is_bun_project && path.ends_with(['s', 'x'])))
        };
        (!folder.is_in_tests() && folder.files_below("", 3).iter().any(is_test)).then(|| "bun test".into())
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.start() == ("bun", "test")).then_some(BUN)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        run.remove_options(BUN, &["--watch", "--hot"]);
        // Bun names no passing test when a variable tells it that a coding agent is reading.
        let is_told = ["AGENT", "CLAUDECODE", "REPL_ID"].iter().any(|name| env::get(run.env, name).is_some());
        if is_told && run.may_make_verbose(&[BUN]) {
            env::set(run.env, "AGENT", "0");
        }
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let mut suites: Vec<Suite> = Vec::new();
        let (mut file, mut totals, mut in_recap) = ("", Counts::default(), false);
        let mut errors = 0;
        for line in run.lines {
            if line.starts_with("bun test v") {
                suites.push(run.suite_at_start(BUN));
                (file, totals, in_recap, errors) = ("", Counts::default(), false, 0);
            }
            let Some(suite) = suites.last_mut().filter(|suite| !suite.ended) else { continue };
            let result = MARKS.iter().find_map(|(mark, status)| Some((line.strip_prefix(mark)?, *status)));
            let count = line
                .trim_start()
                .split_once(' ')
                .and_then(|(number, label)| Some((number.parse().ok()?, label)));
            if let Some((title, status)) = result.filter(|_| !in_recap) {
                suite.add(format!("{file} > {}", without_bracketed_time(title)), status);
                suite.files.push(run.start.join(file).to_string_lossy().into());
            } else if let Some(path) = heading(line) {
                file = path;
            } else if *line == "# Unhandled error between tests" {
                suite.broken.push(file.into());
            } else if line.starts_with("Ran ") && line.contains(" across ") {
                // A file that did not load is counted as a failure too.
                totals.failed = totals.failed.saturating_sub(errors);
                // When it bails, it gives no totals.
                suite.end(if totals.total() == 0 && suite.named().failed > 0 {
                    suite.named()
                } else {
                    totals
                });
            } else if let Some((number, label)) = count {
                match label {
                    "pass" => totals.passed = number,
                    "fail" => totals.failed = number,
                    "skip" | "todo" => totals.skipped = totals.skipped.saturating_add(number),
                    "error" | "errors" => errors = number,
                    "tests skipped:" | "tests todo:" | "tests failed:" => in_recap = true,
                    _ => {}
                }
            }
        }
        suites
    }

    fn stopped_early(&self, run: &Outcome) -> bool {
        run.lines.iter().any(|line| line.starts_with("Bailed out after "))
    }
}

fn heading(line: &str) -> Option<&str> {
    let path = line.trim_start_matches("::group::").strip_suffix(':')?;
    let extension = crate::names::extension(path);
    ["js", "jsx", "ts", "tsx", "mjs", "cjs", "mts", "cts"].contains(&extension).then_some(path)
}

fn without_bracketed_time(title: &str) -> &str {
    let timed = title.strip_suffix("s]").and_then(|title| title.rsplit_once(" ["));
    timed.filter(|(_, time)| is_number(time.trim_end_matches('m'))).map_or(title, |(title, _)| title)
}
