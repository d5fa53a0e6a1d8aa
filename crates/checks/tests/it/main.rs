#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod detect;
mod javascript;
mod languages;
mod names;
mod outputs;
mod parents;
mod project;
mod python_tools;
mod real_runners;
#[cfg(unix)]
mod relocate;

use std::fs;
use std::path::Path;

use collie_checks::{Env, Report, Status};

fn write(root: &Path, path: &str, content: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

fn env_of(pairs: &[(&str, &str)]) -> Env {
    pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
}

/// The runner and its totals, then a line for each test and each broken file.
fn describe(report: &Report) -> Vec<String> {
    let Report { test_runner, passed, failed, skipped, .. } = report;
    let ending = if report.finished { "" } else { " unfinished" };
    let mark = |status: &Status| match status {
        Status::Passed => '+',
        Status::Failed => '-',
        Status::Skipped => '~',
    };
    let tests = report.tests.iter().map(|(name, status)| format!("{} {name}", mark(status)));
    let broken = report.broken.iter().map(|name| format!("! {name}"));
    [format!("{test_runner} {passed}/{failed}/{skipped}{ending}")]
        .into_iter()
        .chain(tests)
        .chain(broken)
        .collect()
}

// What each project in `tests/projects` must give. In each, the test `lies` prints that it passed, and fails.

const CARGO: &[&str] = &[
    "cargo test 3/2/1",
    "+ calc::adds",
    "~ calc::later",
    "- calc::lies",
    "+ src/lib.rs - add",
    "- src/lib.rs - add #2",
    "+ tests/api.rs::adds",
];
const NEXTEST: &[&str] = &["nextest 2/1/1", "+ calc adds", "~ calc later", "- calc lies", "+ calc::api adds"];
const PYTEST: &[&str] = &[
    "pytest 2/2/2",
    "+ test_calc.py::Calc::test_adds",
    "+ test_calc.py::Calc::test_each",
    "- test_calc.py::Calc::test_each (n=2)",
    "~ test_calc.py::Calc::test_known",
    "~ test_calc.py::Calc::test_later",
    "- test_calc.py::Calc::test_lies",
];
const UNITTEST: &[&str] = &[
    "unittest 2/2/2",
    "+ test_calc.Calc.test_adds",
    "+ test_calc.Calc.test_each",
    "- test_calc.Calc.test_each (n=2)",
    "~ test_calc.Calc.test_known",
    "~ test_calc.Calc.test_later",
    "- test_calc.Calc.test_lies",
];
const GO: &[&str] = &[
    "go test 2/1/1",
    "+ example.test/m/calc::TestAdds",
    "+ example.test/m/calc::TestAdds/small_one",
    "~ example.test/m/calc::TestLater",
    "- example.test/m/calc::TestLies",
    "! example.test/m/broken",
];
const NODE: &[&str] = &[
    "node 2/1/1",
    "+ calc > adds",
    "+ calc > adds #2",
    "~ calc > later",
    "- calc > lies",
    "! broken.test.js",
];
/// After the line of totals.
const JEST_AND_VITEST: &[&str] = &[
    "+ calc.test.js > calc > adds",
    "+ calc.test.js > calc > adds #2",
    "~ calc.test.js > calc > later",
    "- calc.test.js > calc > lies",
    "+ other.test.js > stands alone",
    "! broken.test.js",
];
