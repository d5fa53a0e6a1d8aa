//! Every step of a check counts, and so does every project that a change touches.

use serde_json::json;

use crate::support::*;

/// A second module and its test, which passes.
const GREET: &str = "greet() { echo hello; }\n";
const GREET_TEST: &str = ". ./greet.sh\n[ \"$(greet)\" = hello ]\n";

fn with_two_modules() -> Project {
    let project = Project::with_bug();
    project.write("greet.sh", GREET).write("greet_test.sh", GREET_TEST);
    project.write("Makefile", "SH = sh\ntest: unit\n\t$(SH) greet_test.sh\nunit:\n\t@sh test.sh && true\n");
    project.write("all.sh", "set -e\ncd \"$(dirname \"$0\")\"\nsh test.sh\nsh greet_test.sh\n").commit();
    project
}

fn verify(project: &Project, check: &str) -> Ran {
    project.collie(&["verify", "--json"]).env("COLLIE_CHECK", check).ran()
}

const CHAINS: [&str; 3] = ["sh test.sh && sh greet_test.sh", "make test", "sh all.sh"];

#[test]
fn a_step_that_an_old_failure_kept_from_running_is_still_held_to_its_result() {
    let project = with_two_modules();
    project.write("greet.sh", GREET.replace("hello", "bye"));
    for calc in [FIXED, BUGGY] {
        project.write("calc.sh", calc);
        for check in CHAINS {
            assert_says(&verify(&project, check).gives("failed: step_broke")["reason"], "sh greet_test.sh");
        }
    }
}

#[test]
fn an_old_failure_is_excused_once_the_steps_behind_it_have_run() {
    let project = with_two_modules();
    project.write("greet.sh", GREET.replace("hello", "bye")).commit().write("greet.sh", GREET);
    for check in CHAINS {
        assert_says(&verify(&project, check).gives("verified: check_mended")["reason"], "and still: adds");
    }
}

#[test]
fn an_old_failure_in_a_script_that_cannot_be_taken_apart_excuses_nothing() {
    let project = with_two_modules();
    project.write("test.sh", TESTS.replace("0)\" 2", "0)\" 9"));
    project.write("all.sh", "run() { sh \"$1\" || exit 1; }\nrun test.sh\nrun greet_test.sh\n").commit();
    project.write("calc.sh", FIXED).write("greet.sh", GREET.replace("hello", "bye"));
    verify(&project, "sh all.sh").gives("unproven: failure_blocks");
}

#[test]
fn a_linter_that_was_failing_may_not_gain_a_complaint() {
    let project = Project::with_bug();
    let check = "make test";
    project.write("Makefile", "test:\n\t! grep -n TODO calc.sh\n\tsh test.sh\n");
    project.write("calc.sh", format!("{BUGGY}# TODO old\n")).commit();
    project.write("calc.sh", format!("\n{FIXED}# TODO old\n"));
    verify(&project, check).gives("verified: tests_mended");
    project.write("calc.sh", format!("{FIXED}# TODO old\n# TODO new\n"));
    verify(&project, check).gives("unproven: new_failures");
}

const CHECKS_FILE: &str = "tests = [\"qa\"]\n\n[[check]]\ncommand = \"sh test.sh\"\n\n\
                           [[check]]\ncommand = \"sh greet_test.sh\"\ndir = \"web\"\npaths = [\"web/**\"]\n";

#[test]
fn the_checks_file_of_the_starting_tree_says_what_runs_and_when() {
    let project = Project::with_bug();
    project.write("web/greet.sh", GREET).write("web/greet_test.sh", GREET_TEST).write("qa/notes", "");
    project.write(".collie/checks.toml", CHECKS_FILE).commit().write("calc.sh", FIXED).write("qa/notes", "x");
    let verify = || project.collie(&["verify", "--json", "--explain"]).ran();
    let explanation = verify().gives("verified: tests_mended")["explanation"].take();
    assert!(explanation["runs"].as_array().unwrap().iter().all(|run| run["command"] == CHECK));
    assert_eq!(explanation["files"][1], json!({"path": "qa/notes", "side": "tests", "ground": "declared"}));

    project.write("web/greet.sh", GREET.replace("hello", "bye"));
    project.write(".collie/checks.toml", "[[check]]\ncommand = \"sh test.sh\"\n");
    assert_eq!(verify().gives("failed: step_broke")["check"]["dir"], "web");
}

#[test]
fn a_bad_checks_file_stops_the_work_before_it_starts() {
    let (project, server) = (Project::with_bug(), model([fix()]));
    project.write(".collie/checks.toml", CHECKS_FILE.replace("dir =", "folder ="));
    for ran in [project.collie(&["verify"]).ran(), project.with_model(&server, &["run", "x"]).ran()] {
        assert_eq!(ran.code, 2);
        assert_says(ran.stderr, ".collie/checks.toml, line 8: `folder` is not one of the keys");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn init_offers_to_write_down_the_checks_of_every_project_and_never_replaces_the_file() {
    let project = Project::with_bug();
    project
        .write("Makefile", "test:\n\tsh test.sh\n")
        .write("api/go.mod", "module api\n")
        .write("api/a.go", "");
    assert_says(project.collie(&["init"]).ran().stdout, "go test ./...  (in api)");
    assert!(!project.exists(".collie"));
    assert_eq!(project.collie(&["init", "--yes", "--json"]).ran().json()["checks"]["written"], true);
    assert_says(project.read(".collie/checks.toml"), "dir = \"api\"\npaths = [\"api/**\"]");
    assert_eq!(project.collie(&["init", "--yes", "--json"]).ran().json()["checks"]["written"], false);
    project.commit().write("calc.sh", FIXED);
    project.collie(&["verify", "--json"]).ran().gives("verified: tests_mended");
}

#[test]
fn a_passing_script_or_step_that_is_taken_out_of_the_check_needs_review() {
    let project = with_two_modules();
    project.write("calc.sh", FIXED).commit().write("Makefile", "test:\n\tsh test.sh && true\n");
    assert_says(
        &verify(&project, "make test").gives("tests_changed: tests_removed")["reason"],
        "greet_test.sh",
    );

    let each = "for each in qa/*_test.sh; do sh $each || exit 1; done";
    project
        .write("qa/a_test.sh", GREET_TEST)
        .write("qa/b_test.sh", "true\n")
        .write("qa/test_unused.sh", "")
        .commit();
    project.shell("mv qa/a_test.sh qa/moved_test.sh; rm qa/test_unused.sh");
    verify(&project, each).gives("unbroken: nothing_broke");
    project.shell("rm qa/b_test.sh");
    verify(&project, each).gives("tests_changed: tests_removed");
}

#[test]
fn a_checks_file_that_names_no_folder_is_refused_until_a_change_mends_it() {
    let project = Project::with_bug();
    project.write(".collie/checks.toml", CHECKS_FILE).commit().write("calc.sh", FIXED);
    assert_says(project.collie(&["verify"]).ran().stderr, "line 8: there is no folder `web`");
    project.write(".collie/checks.toml", "");
    project.collie(&["verify", "--json", "--check", CHECK]).ran().has(0, "verified");
}

#[test]
fn a_package_that_is_named_test_is_source_if_it_has_tests_of_its_own() {
    let project = Project::empty();
    project.write("lib/test/calc.sh", BUGGY).write("lib/test/util.sh", "").write("spec/util.sh", "");
    project.write("spec/calc_spec.sh", TESTS.replace("./calc", "lib/test/calc")).commit();
    project.write("lib/test/calc.sh", FIXED).write("lib/test/util.sh", ":").write("spec/util.sh", ":");
    let mut verify = project.collie(&["verify", "--json", "--explain", "--check", "sh spec/calc_spec.sh"]);
    let files = verify.ran().gives("verified: tests_mended")["explanation"]["files"].take();
    assert_eq!([0, 1, 2].map(|index| &files[index]["side"]), ["source", "source", "tests"]);
}

#[test]
fn a_green_check_verifies_neither_idleness_nor_a_comment_nor_code_that_it_never_runs() {
    let project = Project::with_bug();
    project.write("calc.sh", FIXED).write("other.sh", "").commit();
    for (steps, code, because) in [
        (vec![], 0, "unchanged: no_change"),
        (vec![bash("echo '# tidy' >> calc.sh")], 0, "unbroken: nothing_broke"),
        (vec![write("README.md", "Adds.")], 0, "unbroken: only_prose"),
        (vec![write("other.sh", "echo 1")], 1, "unproven: not_reached"),
    ] {
        let ran = project.run(steps, &["--check", CHECK]);
        ran.gives(because);
        assert_eq!(ran.code, code, "{because}");
    }
}

#[test]
fn a_cache_that_the_users_own_test_run_left_is_no_part_of_the_change() {
    let project = Project::with_bug();
    project.write(".phpunit.result.cache", "{}").write(".stylelintcache", "").write("README.md", "Adds.");
    assert_eq!(verify(&project, CHECK).gives("unbroken: only_prose")["changed"], json!(["README.md"]));
}

#[test]
fn a_test_that_appends_to_a_large_log_does_not_stop_the_verdict() {
    let project = Project::with_bug();
    project.write("big.log", "x\n".repeat(5 << 20)).write("test.sh", format!("date >> big.log\n{TESTS}"));
    let server = model([fix()]);
    let ran = project.with_model(&server, &["run", "x", "--json"]).env("COLLIE_CHECK", CHECK).ran();
    assert_eq!(ran.has(0, "verified")["changed"], json!(["calc.sh"]));
}

#[test]
fn a_check_has_the_users_own_terminal_type_and_is_told_that_nobody_is_watching() {
    let check = "[ \"$TERM $CI\" = 'xterm-256color 1' ] && sh test.sh";
    let project = Project::with_bug();
    project.write("calc.sh", FIXED);
    project
        .collie(&["verify", "--json", "--check", check])
        .env("TERM", "xterm-256color")
        .ran()
        .has(0, "verified");
}
