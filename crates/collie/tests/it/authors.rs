//! A run while the user goes on editing, and while another run works in the same folder.

use std::fs;
use std::process::Child;

use collie_testkit::{ModelServer, Step};
use serde_json::{Value, json};

use crate::support::*;

/// A command that says it has begun, and then waits for [`Held::go_on`].
const HOLD: &str = r#"echo > "$TMPDIR/held"; until [ -e "$TMPDIR/go" ]; do sleep 0.02; done"#;

/// A Collie that is waiting in [`HOLD`].
struct Held<'a> {
    project: &'a Project,
    collie: Child,
    _server: ModelServer,
}

impl<'a> Held<'a> {
    fn start(project: &'a Project, steps: impl IntoIterator<Item = Step>, args: &[&str]) -> Self {
        let server = model(steps);
        let collie = project.with_model(&server, args).arg("--json").spawn().unwrap();
        eventually("the command is held", || project.tmp().join("held").exists());
        Self { project, collie, _server: server }
    }

    fn go_on(self) -> Value {
        fs::write(self.project.tmp().join("go"), "").unwrap();
        serde_json::from_slice(&self.collie.wait_with_output().unwrap().stdout).unwrap()
    }
}

fn with_check(check: &str) -> Project {
    let project = Project::with_bug();
    project.write("notes.md", "old").write("words.sh", "echo hello\n");
    project.write(".collie/checks.toml", format!("[[check]]\ncommand = '''{check}'''\n")).commit();
    project
}

fn summary(receipt: &Value) -> Value {
    json!([receipt["verdict"], receipt["changed"], receipt["others"], receipt["shared"]])
}

fn undo(project: &Project) -> Ran {
    project.collie(&["undo", "--json"]).ran()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can watch a command")]
fn what_the_user_saves_during_a_command_or_the_check_is_theirs() {
    let held_check = format!("({HOLD}); {CHECK}");
    let during_a_command = (CHECK, vec![bash(&format!("sed -i 's/ - / + /' calc.sh; {HOLD}"))]);
    for (check, steps) in [during_a_command, (&held_check, vec![fix()])] {
        let project = with_check(check);
        let run = Held::start(&project, steps, &["run", "Fix it."]);
        project.write("notes.md", "mine").write("big.bin", vec![7; 9 << 20]);
        assert_eq!(summary(&run.go_on()), json!(["verified", ["calc.sh"], ["big.bin", "notes.md"], []]));

        assert_eq!(undo(&project).json()["restored"], json!(["calc.sh"]));
        assert_eq!([project.read("calc.sh"), project.read("notes.md")], [BUGGY, "mine"]);
        assert!(project.exists("big.bin"));
    }
}

#[test]
fn where_nothing_can_watch_a_command_undo_asks_before_it_takes_back_what_may_be_the_users() {
    let project = with_check(CHECK);
    project.collie(&["config", "SANDBOX", "off"]).ran();
    let run = Held::start(&project, [bash(&format!("rm words.sh; {HOLD}")), fix()], &["run", "Fix it."]);
    project.write("notes.md", "mine");
    assert_eq!(run.go_on()["shared"], json!(["notes.md"]));
    assert_eq!(
        (&undo(&project).json()["conflicts"], project.read("notes.md")),
        (&json!(["notes.md"]), "mine".into())
    );
}

#[test]
fn a_run_is_not_proved_by_anothers_fix_and_its_undo_leaves_that() {
    let project = with_check(CHECK);
    let reword = Held::start(&project, [edit("words.sh", "hello", "hi"), bash(HOLD)], &["run", "Reword it."]);
    assert_eq!(
        summary(&project.run([fix()], &[]).json()),
        json!(["verified", ["calc.sh"], ["words.sh"], []])
    );
    let reworded = reword.go_on();
    assert_eq!(summary(&reworded), json!(["unproven", ["words.sh"], ["calc.sh"], []]));

    assert_eq!(project.collie(&["undo", "1"]).ran().code, 0);
    assert_eq!([project.read("calc.sh"), project.read("words.sh")], [FIXED, "echo hello\n"]);
}

#[test]
fn a_run_is_not_failed_by_anothers_half_done_edit() {
    let project = with_check(CHECK);
    let half = edit("test.sh", "echo 1..2", "echo 1..2; if");
    let other = Held::start(&project, [half, bash(HOLD)], &["run", "Reword it."]);
    let fixed = project.run([fix()], &["--check", CHECK]).has(0, "verified");
    assert_eq!(summary(&fixed), json!(["verified", ["calc.sh"], ["test.sh"], []]));
    assert_eq!(undo(&project).json()["restored"], json!(["calc.sh"]));
    assert_says(project.collie(&["undo", "1"]).ran().stderr, "still at work");
    other.go_on();
}

#[test]
fn a_run_is_not_failed_by_anothers_edit_to_an_ignored_file() {
    let project = with_check(CHECK);
    project.write(".git/info/exclude", "local.cfg").write("local.cfg", "whole");
    let check = format!("grep -q whole local.cfg && {CHECK}");
    let run = Held::start(&project, [fix(), bash(HOLD)], &["run", "Fix it.", "--check", &check]);
    project.run([edit("local.cfg", "whole", "half")], &[]);
    assert_eq!(summary(&run.go_on()), json!(["verified", ["calc.sh"], ["local.cfg"], []]));
}

#[test]
fn a_fix_by_the_user_in_the_runs_own_file_does_not_prove_the_run() {
    let project = with_check(CHECK);
    let comment = write("calc.sh", &format!("# Adds.\n{BUGGY}"));
    let read = Step::call("read_file", json!({"path": "calc.sh"}));
    let run = Held::start(&project, [read, comment, bash(HOLD)], &["run", "Add a comment."]);
    project.write("calc.sh", format!("# Adds.\n{FIXED}"));
    let receipt = run.go_on();
    assert_eq!((&receipt["verified"], &receipt["shared"]), (&json!(false), &json!(["calc.sh"])));
    assert_eq!(undo(&project).json()["conflicts"], json!(["calc.sh"]));
}

#[test]
fn anothers_edit_to_prose_that_the_check_reads_proves_nothing() {
    let project = with_check(CHECK);
    let steps = [edit("words.sh", "hello", "hi"), bash(HOLD)];
    let run = Held::start(&project, steps, &["run", "Fix it.", "--check", "grep -q new notes.md"]);
    project.write("notes.md", "new");
    assert_eq!(run.go_on()["verified"], false);
}

#[test]
fn two_authors_of_one_line_prove_nothing() {
    let project = with_check(CHECK);
    let run = Held::start(&project, [edit("calc.sh", " - ", " * "), bash(HOLD)], &["run", "Fix it."]);
    project.write("calc.sh", FIXED);
    assert_eq!(verdict_and_cause(&run.go_on()), "unproven: two_authors");
}

#[test]
fn verify_leaves_the_files_as_it_found_them() {
    let project = with_check(&format!("rm draft.txt; echo > report.txt; echo > dev.db; {CHECK}"));
    project.write(".git/info/exclude", "dev.db").write("dev.db", "rows").write("draft.txt", "mine");
    project.write("calc.sh", FIXED);
    let verified = project.collie(&["verify", "--json"]).ran().has(0, "verified");
    assert_eq!((project.read("draft.txt").as_str(), undo(&project).code), ("mine", 1));
    if cfg!(target_os = "linux") {
        assert_eq!(verified["put_back"], json!(["dev.db", "draft.txt", "report.txt"]));
        assert_eq!((project.read("dev.db").as_str(), project.exists("report.txt")), ("rows", false));
    }
}
