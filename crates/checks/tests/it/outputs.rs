//! Reading output that was captured from the real runners, in the projects of `tests/projects`.

use std::fs;
use std::path::Path;
use std::time::Duration;

use collie_checks::{Env, Probe, Report, Status};

use crate::*;

/// Files are dated by a clock that moves in steps: 10 ms at most on Linux, 16 ms on Windows.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(20);

fn captured(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/outputs").join(name)).unwrap()
}

fn report(command: &str, output: &str) -> Option<Report> {
    let support = tempfile::tempdir().unwrap();
    Probe::prepare(command, &mut Env::new(), Path::new("/project"), support.path()).unwrap().report(output)
}

/// Behind `make`, so that every reader gets a look at the output.
fn read(name: &str) -> Vec<String> {
    describe(&report("make test", &captured(&format!("{name}.txt"))).unwrap())
}

#[test]
fn cargo_names_tests_by_binary_and_doc_tests_by_order() {
    assert_eq!(read("cargo"), CARGO);
    let shifted = captured("cargo.txt").replace("(line 1)", "(line 98)").replace("(line 5)", "(line 102)");
    assert_eq!(describe(&report("cargo test", &shifted).unwrap()), CARGO);
}

#[test]
fn quiet_cargo_gives_totals_and_failures() {
    assert_eq!(read("cargo-quiet"), ["cargo test 3/2/1", "- lies", "- src/lib.rs - add"]);
}

#[test]
fn uncaptured_output_does_not_pass_a_failing_rust_test() {
    assert_eq!(
        read("cargo-nocapture"),
        ["cargo test 1/1/1", "+ calc::adds", "~ calc::later", "- calc::lies"]
    );
}

#[test]
fn a_compile_error_is_a_report_only_where_tests_were_to_run() {
    let output = captured("cargo-broken.txt");
    let broken = report("cargo test", &output).unwrap();
    assert!(!broken.finished && broken.tests.is_empty() && broken.broken[0].starts_with("calc (lib"));
    assert_eq!(report("cargo clippy --all-targets", &output), None);
    assert_eq!(report("cargo test --no-run", &output), None);
}

#[test]
fn nextest_is_not_confused_with_the_output_it_replays() {
    assert_eq!(read("nextest"), NEXTEST);
}

#[test]
fn pytest_is_read_without_its_hook() {
    assert_eq!(read("pytest-verbose"), PYTEST);
    // A worker has turned a subtest's values into text.
    let from_workers: Vec<_> = PYTEST.iter().map(|line| line.replace("n=2", "n='2'")).collect();
    assert_eq!(read("pytest-xdist")[1..], from_workers[1..]);
    assert_eq!(
        read("pytest-quiet"),
        ["pytest 2/2/2", PYTEST[1], PYTEST[2], PYTEST[3], PYTEST[4], PYTEST[6], "! test_broken.py"]
    );
}

#[test]
fn unittest_is_read_without_its_hook() {
    let read = |name| describe(&report("python -m unittest", &captured(name)).unwrap());
    assert_eq!(read("unittest-verbose.txt"), UNITTEST);
    assert_eq!(read("unittest.txt"), [UNITTEST[0], UNITTEST[2], UNITTEST[3], UNITTEST[6], "! test_broken"]);
}

#[test]
fn go_is_read_as_text_and_as_json() {
    assert_eq!(read("go"), GO);
    assert_eq!(read("go-json"), GO);
    let terse =
        report("go test ./... | cat", "ok  \tm/a\t0.002s\nok  \tm/b\t0.002s [no tests to run]\n").unwrap();
    assert_eq!(describe(&terse), ["go test 1/0/0", "+ m/a"]);
}

#[test]
fn a_node_file_with_no_test_is_not_a_test() {
    assert_eq!(read("node-tap"), NODE);
    let spec = report("node --test", &captured("node-spec.txt")).unwrap();
    assert_eq!((spec.passed, spec.failed, spec.skipped, spec.finished), (2, 1, 1, true));
    assert_eq!((spec.tests["calc > adds"], spec.tests["calc > lies"]), (Status::Passed, Status::Failed));
    assert!(!spec.tests.contains_key("lies") && spec.broken == ["broken.test.js"]);
}

#[test]
fn jest_and_vitest_are_read_without_their_hook() {
    for test_runner in ["jest", "vitest"] {
        assert_eq!(read(test_runner)[0], format!("{test_runner} 3/1/1"));
        assert_eq!(read(test_runner)[1..], *JEST_AND_VITEST);
    }
}

#[test]
fn tap_must_meet_its_plan() {
    let read = |output| describe(&report("./run-tests", output).unwrap());
    let whole = "1..4\nok 1 - a\nnot ok 2 - a\nok 3 b # skip slow\nnot ok 4 c # TODO\n";
    assert_eq!(read(whole), ["tap 1/1/2", "+ a", "- a #2", "~ b", "~ c"]);
    assert_eq!(read("1..2\nok 1 - a\n"), ["tap 1/0/0 unfinished", "+ a"]);
    assert_eq!(read("1..1\nok 1 - a\nnot ok 1 - a\n"), ["tap 1/1/0 unfinished", "- a", "- a #2"]);
    assert_eq!(read("1..0 # SKIP nothing here\n"), ["tap 0/0/0"]);
}

#[test]
fn a_whole_forged_suite_does_not_take_the_name_of_a_failing_test() {
    let output =
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \tm\t0.1s\n--- FAIL: TestA (0.00s)\nFAIL\tm\t0.1s\n";
    assert_eq!(report("go test", output).unwrap().tests["m::TestA"], Status::Failed);
}

#[test]
fn output_that_is_cut_short_is_never_finished_with_a_failure_lost() {
    let cases = [
        ("cargo test", "cargo-nocapture.txt", "calc::lies"),
        ("cargo nextest run", "nextest.txt", "calc lies"),
        ("pytest", "pytest-verbose.txt", "test_calc.py::Calc::test_lies"),
        ("python -m unittest", "unittest-verbose.txt", "test_calc.Calc.test_lies"),
        ("node --test", "node-tap.txt", "calc > lies"),
        ("node --test", "node-spec.txt", "calc > lies"),
        ("jest", "jest.txt", "calc.test.js > calc > lies"),
        ("vitest", "vitest.txt", "calc.test.js > calc > lies"),
    ];
    for (command, file, liar) in cases {
        let output = captured(file);
        for (end, _) in output.match_indices('\n') {
            let report = report(command, &output[..end]).unwrap();
            assert!(
                !report.finished || report.tests.get(liar) == Some(&Status::Failed),
                "{file} cut at {end}"
            );
        }
    }
}

#[test]
fn builds_linters_and_scripts_give_no_report() {
    for output in
        ["", "All checks passed!\n", "ok\nok 1\nOK\n", "running 3 tests\n", "  ✔ adds (52ms)\n  1 passing\n"]
    {
        assert_eq!(report("./check.sh", output), None, "{output}");
    }
}

#[test]
fn a_runner_that_dies_silently_is_unfinished() {
    for command in
        ["cargo test", "cd a && X=1 uv run python -m pytest -q", "npx jest", "go test ./...", "./mvnw test"]
    {
        let report = report(command, "").unwrap();
        assert!(!report.finished && report.passed == 0, "{command}");
    }
    assert_eq!(describe(&report("make", "no tests ran in 0.01s\n").unwrap()), ["pytest 0/0/0"]);
}

#[test]
fn only_junit_files_written_during_the_run_count() {
    let (root, support) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let run = |command: &str, writes: Option<&str>| {
        let probe = Probe::prepare(command, &mut Env::new(), root.path(), support.path()).unwrap();
        if let Some(path) = writes {
            std::thread::sleep(FILE_CLOCK_TICK);
            write(root.path(), path, &captured("junit.xml"));
        }
        probe
            .report("")
            .map(|report| (report.finished, report.tests.into_iter().find(|test| test.0.ends_with("lies"))))
    };
    let in_module = Some((true, Some(("core/test_calc.Calc.test_lies".to_string(), Status::Failed))));
    let read = Some((true, Some(("test_calc.Calc.test_lies".to_string(), Status::Failed))));
    assert_eq!(run("./run --report=out/r.xml", Some("out/r.xml")), read);
    assert_eq!(run("./run --report=out/r.xml", None), None);
    assert_eq!(run("mvn test", Some("core/target/surefire-reports/TEST-a.xml")), in_module);
    assert_eq!(run("gradle test", Some("build/test-results/test/TEST-a.xml")), read);
    assert_eq!(run("mvn test", None), Some((false, None)));
}

#[test]
fn an_old_junit_file_that_is_dated_into_the_run_does_not_count() {
    for (command, path) in [
        ("mvn test", "target/surefire-reports/TEST-a.xml"),
        ("make check", "core/build/test-results/test/TEST-a.xml"),
    ] {
        let (root, support) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        write(root.path(), path, &captured("junit.xml"));
        let date = std::time::SystemTime::now() + Duration::from_millis(300);
        fs::File::options().write(true).open(root.path().join(path)).unwrap().set_modified(date).unwrap();

        let probe = Probe::prepare(command, &mut Env::new(), root.path(), support.path()).unwrap();
        std::thread::sleep(Duration::from_millis(300));
        let counted = probe.report("BUILD SUCCESS").map_or(0, |report| report.tests.len());
        assert_eq!(counted, 0, "{command}");
    }
}

#[test]
fn a_check_that_uses_its_own_output_is_left_as_it_is() {
    let support = tempfile::tempdir().unwrap();
    let prepare = |command: &str| {
        let mut env = Env::new();
        let probe = Probe::prepare(command, &mut env, Path::new("/project"), support.path()).unwrap();
        (
            probe.command().to_string(),
            env.iter().any(|(_, value)| value.to_string_lossy().contains("-test.v")),
        )
    };
    assert_eq!(prepare("cargo test -q 2>&1 || make"), ("cargo test  2>&1 || make".into(), true));
    for command in ["cargo test -q | diff - want", "make >got", "test \"$(make)\" = ok"] {
        assert_eq!(prepare(command), (command.into(), false));
    }
}

#[test]
fn junit_files_written_under_an_overlay_are_found_in_its_upper_folder() {
    for (command, path, name) in [
        ("mvn test", "core/target/surefire-reports/TEST-a.xml", "core/test_calc.Calc.test_lies"),
        ("./run > r.xml", "r.xml", "test_calc.Calc.test_lies"),
    ] {
        let (upper, support) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let mut probe =
            Probe::prepare(command, &mut Env::new(), Path::new("/project"), support.path()).unwrap();
        probe.writes_to(upper.path());
        std::thread::sleep(FILE_CLOCK_TICK);
        write(upper.path(), path, &captured("junit.xml"));
        assert_eq!(probe.report("").unwrap().tests[name], Status::Failed);
    }
}

#[test]
fn ci_is_set_unless_the_user_has_set_it() {
    for (given, expected) in [(&[][..], "1"), (&[("CI", "false")], "false")] {
        let (mut env, support) = (env_of(given), tempfile::tempdir().unwrap());
        Probe::prepare("make", &mut env, Path::new("/project"), support.path()).unwrap();
        assert_eq!(env.iter().find(|pair| pair.0 == "CI").unwrap().1, expected);
    }
}
