//! Jest's JSON report, and its own output for when the hook did not load. A test is named
//! `file > group > title`.

use serde::Deserialize;

use super::JEST;
use crate::formats::text::{counts, indent, number_before, without_time};
use crate::report::{TestRunner, Status, Suite};

pub(super) fn read(lines: &[&str]) -> Vec<Suite> {
    let (mut suites, mut suite) = (Vec::new(), Suite::new(JEST));
    let (mut file, mut previous) = ("", "");
    // The groups that are open, while in the list that follows a file's heading.
    let mut groups: Option<Vec<&str>> = None;
    for &line in lines {
        let text = line.trim_start();
        if let Some(totals) = line.strip_prefix("Tests:").filter(|_| previous.starts_with("Test Suites:")) {
            suite.stopped_early = left_files_unrun(previous);
            suite.end(counts(totals, &["passed"], &["failed"], &["skipped", "todo"]));
            suites.push(std::mem::replace(&mut suite, Suite::new(JEST)));
        } else if line.starts_with("No tests found, exiting with code") {
            suites.push(Suite { ended: true, ..Suite::new(JEST) });
        } else if let Some(path) = line.strip_prefix("PASS ").or_else(|| line.strip_prefix("FAIL ")) {
            (file, groups) = (without_time(path).unwrap_or(path).trim_start_matches("./"), Some(Vec::new()));
        } else if let Some(title) = line.strip_prefix("  ● ") {
            groups = None;
            let test = (format!("{file} > {}", title.replace(" › ", " > ")), Status::Failed);
            match title {
                "Test suite failed to run" => suite.broken.push(file.into()),
                "Console" => {}
                _ if suite.tests.contains(&test) => {}
                _ => suite.tests.push(test),
            }
        } else if let Some(open) = groups.as_mut().filter(|_| indent(line) >= 2) {
            open.truncate(indent(line) / 2 - 1);
            match result(text) {
                Some((title, status)) => {
                    suite.add([&[file], &open[..], &[title]].concat().join(" > "), status)
                }
                None => open.push(text),
            }
        } else {
            groups = None;
        }
        previous = line;
    }
    suites
}

/// From `Test Suites: 1 failed, 1 skipped, 1 of 3 total`.
fn left_files_unrun(summary: &str) -> bool {
    let total = summary.rsplit_once(" of ").and_then(|(_, rest)| number_before(rest, "total"));
    total.is_some_and(|total| counts(summary, &["passed"], &["failed"], &["skipped"]).total() < total)
}

fn result(text: &str) -> Option<(&str, Status)> {
    let marks = [
        ("✓ ", Status::Passed),
        ("✕ ", Status::Failed),
        ("○ skipped ", Status::Skipped),
        ("✎ todo ", Status::Skipped),
    ];
    let (title, status) =
        marks.into_iter().find_map(|(mark, status)| Some((text.strip_prefix(mark)?, status)))?;
    Some((without_time(title).unwrap_or(title), status))
}

/// Jest's JSON report, which Vitest writes too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    test_results: Vec<FileResult>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FileResult {
    name: String,
    status: String,
    assertion_results: Vec<TestResult>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TestResult {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
}

pub(super) fn read_json(test_runner: TestRunner, json: &str) -> Suite {
    let mut suite = Suite { is_private: true, ..Suite::new(test_runner) };
    let Ok(results) = serde_json::from_str::<Results>(json) else { return suite };
    suite.ended = !results.was_interrupted;
    for file in results.test_results {
        suite.files.push(file.name.clone());
        if file.status == "failed" && file.assertion_results.iter().all(|test| test.status != "failed") {
            suite.broken.push(file.name.clone());
        }
        for test in file.assertion_results {
            let status = match test.status.as_str() {
                "passed" => Status::Passed,
                "failed" => Status::Failed,
                _ => Status::Skipped,
            };
            let parts = [&file.name].into_iter().chain(&test.ancestor_titles).chain([&test.title]);
            suite.add(
                parts.filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join(" > "),
                status,
            );
        }
    }
    suite
}
