use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::support::*;

fn undo(project: &Project, args: &[&str]) -> Ran {
    project.collie(&["undo"]).args(args).ran()
}

#[test]
fn undo_restores_what_tools_and_commands_changed_and_leaves_git_alone() {
    let project = Project::with_bug();
    project.write("staged.txt", "staged").git(&["add", "staged.txt"]);
    project.write("文 untracked\u{202f}.txt", "mine").write("inner/file", "nested");
    project.git(&["-C", "inner", "init", "-q"]);
    let git_state = || {
        [&["status", "--short"][..], &["stash", "list"], &["for-each-ref"], &["count-objects"]]
            .map(|args| project.git(args))
    };
    let before = git_state();
    project.run(
        [
            fix(),
            bash("rm 文*; chmod +x test.sh; mkdir -p new/deep; echo x > new/deep/file; echo y > inner/file"),
        ],
        &[],
    );

    assert_eq!(undo(&project, &["--json"]).json()["restored"].as_array().unwrap().len(), 5);
    assert_eq!(
        ["calc.sh", "文 untracked\u{202f}.txt", "inner/file"].map(|path| project.read(path)),
        [BUGGY, "mine", "nested"]
    );
    assert_eq!(project.project().join("test.sh").metadata().unwrap().permissions().mode() & 0o111, 0);
    assert_eq!((project.exists("new"), git_state()), (false, before));
    assert_eq!(undo(&project, &[]).code, 1);
}

#[test]
fn undo_goes_back_run_by_run_and_can_itself_be_undone() {
    let project = Project::empty();
    project.run([write("a.txt", "one")], &[]);
    project.run([bash("ls")], &[]);
    project.run([bash("echo two > a.txt")], &[]);
    assert_eq!(undo(&project, &["--list", "--json"]).json()["checkpoints"].as_array().unwrap().len(), 2);
    undo(&project, &[]);
    assert_eq!(project.read("a.txt"), "one");
    let redo = undo(&project, &["--json"]).json()["redo"].to_string();
    assert!(!project.exists("a.txt"));
    undo(&project, &[&redo]);
    assert_eq!(project.read("a.txt"), "one");
}

#[test]
fn later_edits_are_overwritten_only_with_the_users_word() {
    let project = Project::with_bug();
    project.run([fix(), write("new.txt", "x")], &[]);
    project.write("calc.sh", "later").write("other.txt", "also later");
    let refused = undo(&project, &["--json"]);
    assert_eq!(
        (refused.code, &refused.json()["conflicts"], project.exists("new.txt")),
        (1, &json!(["calc.sh"]), true)
    );
    assert_eq!(undo(&project, &["--yes"]).code, 0);
    assert_eq!([project.read("calc.sh"), project.read("other.txt")], [BUGGY, "also later"]);
}

#[test]
fn a_run_that_was_killed_can_be_undone() {
    let (project, server) = (Project::with_bug(), model([bash("rm calc.sh; echo $$ > pid; sleep 600")]));
    let collie = project.with_model(&server, &["run", "x"]).spawn().unwrap();
    project.await_process("pid");
    signal(collie, Signal::KILL);
    assert_says(undo(&project, &[]).stderr, "did not finish");
    undo(&project, &["--yes"]);
    assert_eq!((project.read("calc.sh").as_str(), project.exists("pid")), (BUGGY, false));
}

fn with_ignored_files() -> Project {
    let project = Project::with_bug();
    project.write(".gitignore", ".env*\n*.db\napp/uploads/\n").write("app/main.sh", "true").commit();
    project.write(".env", "PORT=1\n").write("dev.db", "rows").write("app/uploads/photo", "pixels");
    project.shell("chmod 600 .env; head -c 70000000 /dev/zero > dump.bin");
    project
}

fn every_file(project: &Project) -> String {
    let each =
        r#"while read -r f; do ls -ld "$f" | cut -c1-10; echo "$f"; test -d "$f" || cksum < "$f"; done"#;
    project.shell(&format!("find . -name .git -prune -o -print | sort | {each}")).stdout
}

#[test]
fn ignored_and_large_files_come_back_with_their_modes_and_go_again_on_redo() {
    for sandbox in ["on", "off"] {
        let project = with_ignored_files();
        project.collie(&["config", "SANDBOX", sandbox]).ran();
        let before = every_file(&project);
        let steps = ["git mv app server", "mv .env .env.local", "rm dev.db dump.bin"].map(bash);
        let changed = project.run(steps, &[]).json()["changed"].to_string();
        ["\".env\"", "dev.db", "dump.bin"].iter().for_each(|path| assert_says(&changed, path));
        let after = every_file(&project);

        let redo = undo(&project, &["--json"]).json()["redo"].to_string();
        assert_eq!(every_file(&project), before, "sandbox {sandbox}");
        assert_eq!((undo(&project, &[&redo]).code, every_file(&project)), (0, after));
    }
}

#[test]
fn a_change_to_an_ignored_file_alone_is_a_change() {
    let project = with_ignored_files();
    let receipt =
        project.run([edit(".env", "PORT=1", "PORT=2")], &[]).gives("unproven: only_ignored_changed");
    assert_eq!(receipt["changed"], json!([".env"]));
    assert_eq!((undo(&project, &[]).code, project.read(".env").as_str()), (0, "PORT=1\n"));
}

#[test]
fn a_file_name_cannot_forge_a_line_of_the_report() {
    let project = Project::empty();
    project.run([write("a\nUndid it", "x")], &[]);
    assert_eq!(undo(&project, &[]).stdout.lines().filter(|line| line.starts_with("Undid")).count(), 1);
}

#[test]
fn sessions_and_undo_follow_a_renamed_folder() {
    let project = Project::with_bug();
    let session = project.run([fix()], &[]).json()["session"].clone();
    let renamed = project.root().join("renamed");
    std::fs::rename(project.project(), &renamed).unwrap();
    let continued =
        project.with_model(&model([]), &["run", "More.", "--continue", "--json"]).current_dir(&renamed).ran();
    assert_eq!(continued.json()["session"], session);
    assert_eq!(project.collie(&["undo"]).current_dir(&renamed).ran().code, 0);
    assert_eq!(project.read(renamed.join("calc.sh")), BUGGY);
}

#[test]
fn a_session_of_a_removed_worktree_goes_on_in_the_main_checkout() {
    for flag in ["--continue", "--resume"] {
        let project = Project::with_bug();
        project.git(&["worktree", "add", "-q", "../side"]);
        let session = project.run([fix()], &["--cwd", "../side"]).json()["session"].clone();
        project.git(&["worktree", "remove", "--force", "../side"]);
        let id = session.as_str().filter(|_| flag == "--resume");
        let receipt = project.run([], &Vec::from_iter([flag].into_iter().chain(id))).json();
        assert_eq!((&receipt["session"], &receipt["workspace"]), (&session, &json!(project.project())));
    }
}
