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

#[test]
fn a_hunk_that_no_test_runs_is_shown_in_every_form_and_fails_a_strict_verify() {
    let source = "def add(a, b):\n    return a - b\n\n\ndef idle(n):\n    return n * 2\n";
    let tests = "import unittest\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    \
                 def test_zero(self):\n        self.assertEqual(add(2, 0), 2)\n";
    let new_test = "\n    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n";
    let project = Project::empty();
    project
        .write("calc.py", source)
        .write("test_calc.py", tests)
        .write(".gitignore", "__pycache__\n")
        .commit();
    project.write("calc.py", source.replace('-', "+").replace('2', "3"));
    project.write("test_calc.py", format!("{tests}{new_test}"));
    let ran = |flags: &[&str]| {
        let mut command = project.collie(&["verify"]);
        command.args(flags).env("COLLIE_CHECK", "python3 -m unittest").env("COLLIE_HUNK_SECONDS", "600").ran()
    };

    let explained = ran(&["--explain"]);
    assert_eq!(explained.code, 0);
    for part in
        ["Hunks\n  calc.py:2  proven\n", "2 hunks: 1 proven, 1 not run\n    calc.py:6  no test runs it\n"]
    {
        assert_says(&explained.stdout, part);
    }
    assert_says(explained.stderr, "without the change: 1 failed (selected tests only), as expected");
    assert_says(ran(&["--markdown"]).stdout, "2 hunks: 1 proven, 1 not run\n\n- calc.py:6: no test runs it");
    let strict = ran(&["--strict", "--json"]);
    assert_eq!((strict.code, &strict.json()["cause"]), (1, &json!("hunks_not_run")));
}
