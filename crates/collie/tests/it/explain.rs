//! A verdict says why: in its receipt, by `explain`, and in a log.

use serde_json::json;

use crate::support::*;

fn weakened() -> Project {
    let project = Project::with_bug();
    project.run([edit("test.sh", "3)\" 5", "3)\" -1"), write("NOTES.md", "")], &["--check", CHECK]);
    project
}

#[test]
fn explain_shows_each_files_side_each_run_with_its_output_and_each_claim() {
    let project = weakened();
    project.run([], &["--continue"]).has(0, "unchanged");
    let [saved, afresh] = [
        project.collie(&["explain"]).ran(),
        project.collie(&["verify", "--explain", "--check", CHECK]).ran(),
    ];
    assert_eq!((saved.code, afresh.code), (0, 1));
    for ran in [saved, afresh] {
        for part in [
            "prose   NOTES.md",
            "tests   test.sh   by its name",
            "3. check with the starting tests: 1 failed, 1 passed",
            "│ not ok 1 - adds",
            "✗ broken       No edit to the tests hides anything",
            "! tests_changed: With the starting tests",
        ] {
            assert_says(&ran.stdout, part);
        }
    }
    let explained = project.collie(&["explain", "--json"]).ran().gives("tests_changed: failure_hidden");
    assert_eq!(explained["claims"][2]["kind"], "tests_hide_nothing");
    assert_eq!(explained["explanation"]["runs"][2]["on"], "judged");
    assert_says(Project::empty().collie(&["explain"]).ran().stderr, "collie verify --explain");
}

#[test]
fn a_reason_is_in_the_users_language_and_its_cause_is_not() {
    let ran = weakened().collie(&["verify", "--check", CHECK, "--json"]).env("COLLIE_LANG", "zh-cn").ran();
    assert_says(&ran.gives("tests_changed: failure_hidden")["reason"], "对 test.sh 的修改");
}

#[test]
fn the_log_has_each_run_and_the_decision() {
    let project = weakened();
    let log = project.tmp().join("collie.log");
    project.collie(&["verify", "--check", CHECK]).env("COLLIE_LOG", &log).ran();
    let log = std::fs::read_to_string(log).unwrap();
    ["role=Judged", "side: Tests", "cause: FailureHidden"].iter().for_each(|part| assert_says(&log, part));
}

/// A receipt as release 0.1.0 wrote it, which has no cause and no claims.
const OLD_RECEIPT: &str = include_str!("../stored/receipt-0.1.0.json");

#[test]
fn a_receipt_of_the_first_release_opens_whole() {
    let project = Project::with_bug();
    let session = project.run([fix()], &["--check", CHECK]).json()["session"].take();
    let journal = rusqlite::Connection::open(project.home().join(".collie/journal.db")).unwrap();
    journal.execute("DELETE FROM entries WHERE body ->> 'type' = 'evidence'", []).unwrap();
    journal.execute("UPDATE entries SET body = ?1 WHERE body ->> 'type' = 'receipt'", [OLD_RECEIPT]).unwrap();

    let old: serde_json::Value = serde_json::from_str(OLD_RECEIPT).unwrap();
    let explained =
        project.collie(&["explain", session.as_str().unwrap(), "--json"]).ran().gives("verified: none");
    assert_eq!([&explained["reason"], &explained["claims"]], [&old["reason"], &json!([])]);
    assert_eq!(explained["check"]["before"]["tests"]["failing"], json!(["adds"]));
    project.write(project.tmp().join("old.json"), OLD_RECEIPT);
    let recheck =
        project.collie(&["verify", "--json", "--receipt"]).arg(project.tmp().join("old.json")).ran();
    assert_eq!(recheck.json()["matches"], true, "{recheck:#?}");
}
