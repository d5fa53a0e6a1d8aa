//! The files that the hooks leave, one for each start of a runner and named `<order>.<runner>`.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::invocation::Runner;
use crate::report::{Status, Suite};

pub(crate) fn read(dir: &Path) -> Vec<Suite> {
    let mut paths: Vec<_> =
        fs::read_dir(dir).into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    let read = |path: &Path| {
        let runners = [Runner::Pytest, Runner::Unittest, Runner::Jest, Runner::Vitest];
        let runner =
            runners.into_iter().find(|runner| path.extension().is_some_and(|name| name == runner.name()))?;
        let bytes = path.is_file().then(|| fs::read(path).ok())??;
        Some(suite(runner, &bytes))
    };
    paths.iter().filter_map(|path| read(path)).collect()
}

pub(crate) fn suite(runner: Runner, bytes: &[u8]) -> Suite {
    let mut suite = Suite { is_private: true, ..Suite::new(runner) };
    match runner {
        Runner::Pytest | Runner::Unittest => read_lines(&mut suite, &String::from_utf8_lossy(bytes)),
        _ => read_json(&mut suite, bytes),
    }
    suite
}

fn read_lines(suite: &mut Suite, text: &str) {
    for (word, name) in text.lines().filter_map(|line| line.split_once('\t')) {
        match word {
            "passed" => suite.add(name, Status::Passed),
            "failed" => suite.add(name, Status::Failed),
            "skipped" => suite.add(name, Status::Skipped),
            "broken" => suite.broken.push(name.into()),
            "finished" => suite.ended = true,
            _ => {}
        }
    }
    suite.keep_worst();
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

fn read_json(suite: &mut Suite, bytes: &[u8]) {
    let Ok(results) = serde_json::from_slice::<Results>(bytes) else { return };
    suite.ended = !results.was_interrupted;
    for file in results.test_results {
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
}
