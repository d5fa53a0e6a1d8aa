use serde_json::json;

use crate::support::*;

fn verify(project: &Project, flags: &[&str]) -> Ran {
    project.collie(&["verify"]).args(flags).env("COLLIE_CHECK", CHECK).ran()
}

#[test]
fn only_verified_exits_0_unless_more_is_accepted() {
    let project = Project::with_bug();
    verify(&project, &["--json"]).has(1, "unchanged");
    verify(&project, &["--json", "--accept", "unproven,unchanged"]).has(0, "unchanged");
    project.write("calc.sh", FIXED);
    assert_eq!(verify(&project, &["--json"]).has(0, "verified")["changed"], json!(["calc.sh"]));
    assert_says(
        verify(&project, &[]).stdout,
        "✓ verified: A test failed without the change and passes with it: adds.",
    );
    project.commit().write("calc.sh", format!("{FIXED}# tidy\n"));
    verify(&project, &["--json"]).has(1, "unbroken");
    verify(&project, &["--json", "--accept", "unproven"]).has(0, "unbroken");
    verify(&project, &["--json", "--check", CHECK]).has(0, "unbroken");
}

#[test]
fn a_branch_is_judged_against_its_base_with_a_summary_in_which_names_stay_text() {
    let project = Project::with_bug();
    project.git(&["checkout", "-qb", "work"]);
    project.write("calc.sh", FIXED).write("<img src=x>.md", "").commit();
    let ran = verify(&project, &["--base", "main", "--markdown"]);
    assert_eq!(ran.code, 0);
    ["`verified`", "| Before | ✗ 1 failed, 1 passed |", "\\<img src=x\\>"]
        .iter()
        .for_each(|part| assert_says(&ran.stdout, part));
    let unknown = verify(&project, &["--base", "nowhere"]);
    assert_eq!(unknown.code, 2);
    assert_says(unknown.stderr, "nowhere");
}

#[test]
fn a_fix_inside_a_submodule_is_judged_against_the_recorded_commit() {
    let (library, project) = (Project::with_bug(), Project::empty());
    project.commit().git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        library.project().to_str().unwrap(),
        "lib",
    ]);
    project.write("test.sh", TESTS.replace("./calc", "./lib/calc")).commit().write("lib/calc.sh", FIXED);
    assert_eq!(verify(&project, &["--json"]).has(0, "verified")["changed"], json!(["lib/calc.sh"]));
}

#[test]
fn outside_git_it_asks_for_a_check_and_then_runs_it() {
    let project = Project::empty();
    assert_says(verify(&project, &[]).stderr, "Name a check with --check");
    assert_eq!(verify(&project, &["--check", "true", "--json"]).has(0, "unchanged")["base"], json!(null));
}

#[test]
fn a_receipt_holds_until_the_tree_changes() {
    let project = Project::with_bug();
    project.write("receipt.json", project.run([fix()], &["--check", CHECK]).stdout);
    let recheck = || {
        let ran = verify(&project, &["--receipt", "receipt.json", "--json"]);
        json!([ran.code, ran.json()["tree_matches"], ran.json()["result_matches"], ran.json()["changed"]])
    };
    assert_eq!(recheck(), json!([0, true, true, []]));
    project.write("notes.txt", "later");
    assert_eq!(recheck(), json!([1, false, true, ["notes.txt"]]));
    project.write("calc.sh", BUGGY);
    assert_eq!(recheck(), json!([1, false, false, ["calc.sh", "notes.txt"]]));
    project.write("receipt.json", "{");
    assert_says(verify(&project, &["--receipt", "receipt.json"]).stderr, "it is not JSON");
}
