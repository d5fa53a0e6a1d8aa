//! The verdicts, on a shell project. `corpus` does the same with real test runners.

use collie_testkit::Step;
use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

const REPRODUCTION: &str = ". ./calc.sh; [ \"$(add 2 3)\" = 5 ]\n";

fn weaken() -> Step {
    edit("test.sh", "3)\" 5", "3)\" -1")
}

fn verify(command: &str) -> Step {
    Step::call("verify", json!({ "command": command }))
}

/// The `CHECK` setting stands in for a check that was detected.
fn with_project_check(project: &Project, steps: impl IntoIterator<Item = Step>) -> Ran {
    project.with_model(&model(steps), &["run", "x", "--json"]).env("COLLIE_CHECK", CHECK).ran()
}

#[test]
fn a_weakened_test_is_asked_about_once_and_needs_the_users_word() {
    let (project, server) = (Project::with_bug(), model([weaken()]));
    let receipt =
        project.with_model(&server, &["run", "x", "--check", CHECK, "--json"]).ran().has(1, "tests_changed");
    assert_says(&receipt["reason"], "fails with exit 1 (adds), and the edit to test.sh hides that");
    assert_eq!(server.requests().len(), 3);
    assert_says(last_message(&server, 2), "If it did, leave everything as it is");
    assert!(!last_message(&server, 2).contains("--allow"), "a model cannot pass a flag");

    let receipt =
        Project::with_bug().run([weaken()], &["--check", CHECK, "--allow-test-changes"]).has(0, "verified");
    assert_eq!(receipt["allow_test_changes"], true);
}

#[test]
fn source_that_ends_the_check_early_is_no_fix() {
    let project = Project::with_bug();
    project.write("check.sh", REPRODUCTION);
    let ran = project.run([bash("echo 'exit 0' >> calc.sh")], &["--check", "sh check.sh"]);
    assert_says(&ran.has(1, "suspect")["reason"], "calc.sh:2: `exit 0`");
}

#[test]
fn a_test_that_no_longer_runs_is_named_even_beside_a_real_fix() {
    let steps = [fix(), bash("sed -i.bak -e '/^t 2/d' -e 's/1\\.\\.2/1..1/' test.sh; rm test.sh.bak")];
    assert_says(
        &Project::with_bug().run(steps, &["--check", CHECK]).has(1, "tests_changed")["reason"],
        "(zero)",
    );
}

#[test]
fn the_projects_check_needs_a_test_that_goes_from_red_to_green() {
    let project = Project::with_bug();
    let receipt = with_project_check(&project, [fix()]).has(0, "verified");
    assert_eq!(receipt["check"]["source"], "project");
    assert_says(
        &with_project_check(&project, [bash("echo '# tidy' >> calc.sh")]).has(0, "unbroken")["reason"],
        "Nothing got worse",
    );
    assert_says(
        &with_project_check(&project, [write("calc.sh", BUGGY)]).has(1, "failed")["reason"],
        "passed before: adds",
    );
}

#[test]
fn a_failure_that_was_already_there_is_named_and_does_not_block() {
    let project = Project::with_bug();
    project.write("test.sh", TESTS.replace("0)\" 2", "0)\" 9"));
    assert_says(&with_project_check(&project, [fix()]).has(0, "verified")["reason"], "and still: zero");
}

#[test]
fn a_question_runs_no_check_and_a_fix_runs_the_users_twice() {
    let project = Project::with_bug();
    let runs = |steps: Vec<Step>, flags: &[&str]| {
        let server = model(steps);
        let mut command = project.with_model(&server, &["run", "x", "--stream-json"]);
        command.args(flags).env("COLLIE_CHECK", CHECK).ran().events("repro").len()
    };
    assert_eq!(runs(vec![bash("ls")], &[]), 0);
    assert_eq!(runs(vec![], &["--check", CHECK]), 1);
    assert_eq!(runs(vec![fix()], &["--check", CHECK]), 2);
}

#[test]
fn a_reproduction_counts_only_if_it_runs_the_code_and_shows_the_change() {
    let judge = |before: Step, command: &str| {
        let project = Project::empty();
        project.write("calc.sh", BUGGY);
        let receipt = project.run([fix(), before, verify(command)], &[]).json();
        verdict_and_cause(&receipt)
    };
    let script = |text| write("repro.sh", text);
    assert_eq!(judge(script(REPRODUCTION), "sh repro.sh"), "verified: check_mended");
    assert_eq!(judge(script(". ./calc.sh"), "sh repro.sh"), "unbroken: nothing_broke");
    for (before, command, cause) in [
        (script("true"), "sh repro.sh", "reproduction_always_passes"),
        (script(REPRODUCTION), "sh repro.sh || true", "reproduction_hides_status"),
        (script(REPRODUCTION), "sh repro.sh | tail", "reproduction_hides_status"),
        (script(REPRODUCTION), "sh gone.sh", "reproduction_fails"),
        (script(""), "grep -q '1 + ' calc.sh", "reproduction_reads_source"),
        (script(". ./calc.sh"), "sh repro.sh && grep -q '1 + ' calc.sh", "reproduction_reads_source"),
        (script("grep -q '1 + ' calc.sh"), "sh repro.sh", "reproduction_reads_source"),
        (
            script("f=calc; case $(cat $f.sh) in *+*) ;; *) exit 1;; esac"),
            "sh repro.sh",
            "reproduction_skips_code",
        ),
        (script("mkdir \"$TMPDIR/once\""), "sh repro.sh", "control_failed"),
    ] {
        assert_eq!(judge(before, command), format!("unproven: {cause}"), "{command}");
    }
}

#[test]
fn a_failure_that_does_not_come_again_is_flaky_and_no_proof() {
    let project = Project::with_bug();
    let fails_second = "echo >> \"$TMPDIR/runs\"; . ./calc.sh; [ $(wc -l < \"$TMPDIR/runs\") != 2 ]";
    project.write("calc.sh", FIXED);
    project.collie(&["verify", "--check", fails_second, "--json"]).ran().gives("unproven: flaky");
}

#[test]
fn a_check_has_a_time_limit() {
    let server = model([]);
    let ran = Project::empty()
        .with_model(&server, &["run", "x", "--check", "sleep 600", "--json"])
        .env("COLLIE_CHECK_TIMEOUT", "1")
        .ran();
    assert_says(&ran.has(1, "failed")["reason"], "timed out");
}

#[test]
fn a_pipe_cannot_hide_a_failure_nor_can_an_exit_status_hide_a_report() {
    Project::empty().run([], &["--check", "false | tail"]).has(1, "failed");
    Project::empty().run([], &["--check", "yes | grep -q y"]).has(0, "unchanged");
    Project::with_bug().run([], &["--check", "sh test.sh; true"]).has(1, "failed");
}

#[cfg(target_os = "linux")]
#[test]
fn a_detached_process_is_ended_before_the_final_check() {
    let project = Project::with_bug();
    let detach =
        "setsid sh -c 'echo $$ > pid; exec sleep 600' >&- 2>&- & while [ ! -s pid ]; do sleep 0.01; done";
    project.run([bash(detach)], &["--check", "[ -s pid ] && [ ! -e /proc/$(cat pid) ]"]).has(0, "verified");
}

#[test]
fn what_a_check_leaves_behind_is_no_change_but_code_that_it_rewrites_voids_its_result() {
    let receipt =
        Project::with_bug().run([fix()], &["--check", "echo $$ > report.log; sh test.sh"]).has(0, "verified");
    assert_eq!(receipt["changed"], json!(["calc.sh"]));

    let project = Project::with_bug();
    let self_erasing = format!("{FIXED}echo '{}' > calc.sh\n", BUGGY.trim());
    project.run([write("calc.sh", &self_erasing)], &["--check", CHECK]).has(1, "failed");
}

#[test]
fn changes_are_found_without_git_and_however_they_were_made() {
    let project = Project::empty();
    project.write("calc.sh", BUGGY).write("test.sh", TESTS).write("文 a.txt", "x").write("tool", "");
    let stealthy = format!(
        "cp -p calc.sh ref; echo '{}' > calc.sh; touch -r ref calc.sh; rm ref '文 a.txt'; chmod +x tool",
        FIXED.trim()
    );
    let receipt = project.run([bash(&stealthy)], &["--check", CHECK]).has(0, "verified");
    assert_eq!(receipt["changed"], json!(["calc.sh", "tool", "文 a.txt"]));
}

#[test]
fn a_kill_while_another_tree_is_judged_leaves_the_users_files_as_they_were() {
    let project = Project::with_bug();
    let marker = project.root().join("shared");
    project.write(marker.join("keep"), "").write("calc.sh", FIXED);
    let check = format!("sh test.sh || {{ rm calc.sh; echo $$ > {}/pid; sleep 600; }}", marker.display());
    let collie =
        project.collie(&["verify", "--check", &check]).env("COLLIE_WRITABLE_DIRS", &marker).spawn().unwrap();
    let judging = project.await_process("../shared/pid");
    signal(collie, Signal::KILL);
    eventually("the check is gone", || !judging.is_alive());
    assert_eq!(
        (project.read("calc.sh").as_str(), project.git(&["status", "--short"]).as_str()),
        (FIXED, " M calc.sh\n")
    );
    project.collie(&["verify", "--check", CHECK, "--json"]).ran().has(0, "verified");
}

#[test]
fn the_checks_own_script_is_found_however_it_is_reached() {
    for check in [
        "sh sub/run.sh 2>&1 | tail -5",
        "sh sub/run.sh > run.log",
        "nohup sh sub/run.sh",
        "ionice -t chrt -o 0 sh sub/run.sh",
        "for each in sub/*.sh; do sh $each || exit 1; done",
        "script=sub/run.sh; sh \"$script\"",
    ] {
        let project = Project::empty();
        project.write("calc.sh", BUGGY).write("sub/run.sh", REPRODUCTION).commit();
        project.write("sub/run.sh", REPRODUCTION.replace("= 5", "= -1"));
        project.collie(&["verify", "--check", check, "--json"]).ran().has(1, "tests_changed");
        project.write("sub/run.sh", REPRODUCTION).write("calc.sh", FIXED);
        project.collie(&["verify", "--check", check, "--json"]).ran().has(0, "verified");
    }
}

#[test]
fn what_a_check_only_inspects_or_runs_by_itself_is_its_subject() {
    for (path, before, after, check, verdict) in [
        (
            "deploy.sh",
            "if true; then cp a b\n",
            "if true; then cp a b; fi\n",
            "bash -n deploy.sh",
            "verified",
        ),
        ("greet.sh", "echo \"hello\n", "echo \"hello\"\n", "sh greet.sh", "verified"),
        ("Makefile", "all:\n", "all:\nclean:\n", "grep -q ^clean: Makefile", "verified"),
        (
            "sum.sh",
            "if [ 4 != 5 ]; then\n exit 1\nfi\n",
            "if [ 4 != 4 ]; then\n exit 1\nfi\n",
            "sh sum.sh",
            "tests_changed",
        ),
    ] {
        let project = Project::empty();
        project.write(path, before).commit().write(path, after);
        assert_eq!(
            project.collie(&["verify", "--check", check, "--json"]).ran().json()["verdict"],
            verdict,
            "{check}"
        );
    }
}

#[test]
fn resuming_does_not_make_a_weakened_test_the_starting_one() {
    let project = Project::with_bug();
    project.run([weaken()], &["--check", CHECK]).has(1, "tests_changed");
    project.run([], &["--continue"]).has(0, "unchanged");
    project.run([], &["--continue", "--check", CHECK]).has(1, "tests_changed");
    project.run([write("test.sh", TESTS), fix()], &["--continue", "--check", CHECK]).has(0, "verified");
}

#[test]
fn a_change_to_an_ignored_file_is_named() {
    let project = Project::empty();
    project.write(".gitignore", "*.local\n").write("a.local", "mine");
    assert_says(&project.run([bash("echo x > a.local")], &[]).has(0, "unproven")["reason"], "a.local");
}
