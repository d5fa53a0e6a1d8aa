//! `--worktree`, `collie worktree`, `collie clean` and what a purge leaves.

use std::path::PathBuf;
use std::process::{Child, Command};

use collie_testkit::{ModelServer, Step, Terminal};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::chat::{open, say};
use crate::support::*;

impl Project {
    pub fn worktrees(&self) -> Vec<Value> {
        self.collie(&["worktree", "list", "--json"]).ran().json()["worktrees"].as_array().unwrap().clone()
    }

    fn fix_in(&self, name: &str) -> PathBuf {
        let receipt = self.run([fix()], &["--check", CHECK, "--worktree", name]).has(0, "verified");
        receipt["worktree"]["path"].as_str().unwrap().into()
    }

    /// A run that has written a file, and waits until `go` is made beside the project.
    fn run_at_work(&self, flags: &[&str]) -> (Child, ModelServer) {
        let root = self.root().display();
        let wait = bash(&format!("until [ -e {root}/go ]; do sleep 0.1; done"));
        let server = model([write("notes.md", "x"), wait]);
        let child = self.with_model(&server, &["run", "Wait here.", "--json"]).args(flags).spawn().unwrap();
        server.wait_for_requests(2);
        (child, server)
    }

    fn let_finish(&self, run: Child) {
        self.write(self.root().join("go"), "");
        assert_eq!(Ran::from(run.wait_with_output().unwrap()).code, 0);
    }
}

/// Whether `unshare` can give a command the rights of an ordinary user, whoever runs the tests.
pub fn has_user_namespaces() -> bool {
    Command::new("unshare").args(["-Ur", "true"]).output().is_ok_and(|output| output.status.success())
}

/// `command` as a user who is not root, and who may or may not make user namespaces.
pub fn as_ordinary_user(command: &Command, with_namespaces: bool) -> Command {
    // The limit is that of the outer namespace, and the inner one uses it up.
    let limit =
        ["-Ur", "sh", "-c", "echo 1 >/proc/sys/user/max_user_namespaces && exec \"$@\"", "-", "unshare"];
    let mut wrapped = Command::new(if has_user_namespaces() { "unshare" } else { "env" });
    if has_user_namespaces() {
        wrapped
            .args(if with_namespaces { &[][..] } else { &limit })
            .args(["--map-user=1000", "--map-group=1000"]);
    }
    wrapped
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap());
    wrapped.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped
}

#[test]
fn a_fix_is_made_apart_compared_brought_home_undone_and_dropped() {
    let project = Project::with_bug();
    let ran = project.with_model(&model([fix()]), &["run", "Fix it.", "--check", CHECK, "--worktree"]).ran();
    assert_says(&ran.stderr, "`collie worktree home fix-it` brings it home");
    assert_eq!((ran.code, project.read("calc.sh")), (0, BUGGY.into()));
    let listed = &project.worktrees()[0];
    assert_says(&ran.stderr, listed["path"].as_str().unwrap());
    let state = ["name", "branch", "verdict", "changed", "at_work"].map(|key| &listed[key]);
    assert_eq!(json!(state), json!(["fix-it", "collie/fix-it", "verified", ["calc.sh"], false]));
    assert_says(project.collie(&["worktree", "diff"]).ran().stdout, &format!("-{BUGGY}+{FIXED}"));

    assert_eq!(project.collie(&["worktree", "home", "--json"]).ran().json()["changed"], json!(["calc.sh"]));
    assert_eq!(project.read("calc.sh"), FIXED);
    assert_eq!((project.collie(&["undo"]).ran().code, project.read("calc.sh")), (0, BUGGY.into()));
    let refused = project.collie(&["worktree", "drop", "fix-it", "--json"]).ran();
    assert_eq!((refused.code, &refused.json()["unsaved"]["files"]), (1, &json!(["calc.sh"])));

    assert_says(project.collie(&["worktree", "home", "fix-it"]).ran().stdout, "Brought fix-it home");
    assert_eq!(project.collie(&["worktree", "drop", "fix-it"]).ran().code, 0);
    assert_eq!((project.worktrees(), project.read("calc.sh")), (Vec::new(), FIXED.into()));
}

#[test]
fn the_name_never_swallows_the_task() {
    let project = Project::with_bug();
    for (args, name, task) in [
        (&["run", "--worktree", "mend the bug"][..], "mend-the-bug", "mend the bug"),
        (&["run", "mend it", "--worktree"], "mend-it", "mend it"),
        (&["run", "--worktree", "fix-1", "mend it"], "fix-1", "mend it"),
        (&["run", "--worktree", "login", "mend it"], "login", "mend it"),
        (&["-p", "--worktree=two", "mend"], "two", "mend"),
        (&["run", "--worktree", "refactor"], "refactor", "refactor"),
        (&["run", "--worktree", "修复错误"], "work", "修复错误"),
        (&["loop", "--max", "1", "--worktree", "go on"], "go-on", "go on"),
    ] {
        let server = model([]);
        let receipt = project.with_model(&server, args).arg("--json").ran().json();
        assert_eq!(receipt["worktree"]["name"], name, "{args:?}");
        assert_says(last_message(&server, 0), task);
    }
    let piped =
        project.with_model(&model([]), &["run", "--json", "--worktree", "piped"]).ran_with_input(b"Mend it.");
    assert_eq!(piped.json()["worktree"]["name"], "piped");

    // A run that cannot start leaves no worktree behind.
    assert_eq!(project.with_model(&model([]), &["run", "--worktree=lone"]).ran().code, 2);
    assert!(project.worktrees().iter().all(|worktree| worktree["name"] != "lone"));
}

#[test]
fn a_session_goes_on_in_its_worktree() {
    let project = Project::with_bug();
    let first = project.run([write("one", "1")], &["--worktree", "w"]).json();
    let resume = ["--resume", first["session"].as_str().unwrap()];
    for flags in [&["--continue", "--worktree", "w"][..], &["--continue", "--worktree"], &resume] {
        let next = project.run([bash("cat one >> two")], flags).json();
        assert_eq!(
            (&next["session"], &next["worktree"]),
            (&first["session"], &first["worktree"]),
            "{flags:?}"
        );
    }
    assert_eq!(project.read(PathBuf::from(first["workspace"].as_str().unwrap()).join("two")), "111");
    project.run([bash("git add -A && git commit -qm Counted")], &["--worktree", "w"]);
    assert_eq!(project.git(&["log", "-1", "--format=%s", "collie/w"]), "Counted\n");
    assert_says(project.run([], &["--continue", "--worktree", "typo"]).stderr, "there is no worktree typo");
}

#[test]
fn a_conflict_says_what_to_do() {
    let project = Project::with_bug();
    project.fix_in("w");
    project.write("calc.sh", "add() { expr $1 + $2; }\n");
    let ran = project.collie(&["worktree", "home", "w", "--json"]).ran();
    assert_eq!((ran.code, &ran.json()["conflicts"]), (1, &json!(["calc.sh"])));
    assert_says(ran.stderr, "`collie worktree update w`");
    assert_eq!(
        project.collie(&["worktree", "update", "w", "--json"]).ran().json()["marked"],
        json!(["calc.sh"])
    );

    // Were the base not wound back with the undo, the worktree would now pass for the user's edit taken out.
    let folder = project.worktrees()[0]["path"].as_str().unwrap().to_owned();
    assert_eq!(project.collie(&["undo", "--cwd", &folder]).ran().code, 0);
    assert_eq!(project.collie(&["worktree", "home", "w"]).ran().code, 1);
    assert_says(project.read("calc.sh"), "expr");
}

#[test]
fn a_pack_and_a_mission_work_in_one_and_a_waiting_mission_keeps_it() {
    let project = Project::with_bug();
    let flags = ["pack", "Fix it.", "-n", "1", "--check", CHECK, "--worktree", "packed"];
    assert_eq!(project.with_model(&model([fix()]), &flags).ran().code, 0);
    let server = model([fix()]);
    let flags = ["mission", "start", "--worktree", "Mend the sum", "--check", CHECK, "--json"];
    let mission = project.with_model(&server, &flags).ran().json();
    assert_eq!(mission["worktree"]["name"], "mend-the-sum");

    project.collie(&["clean", "--yes", "--history"]).ran();
    assert_says(
        project.collie(&["worktree", "drop", "mend-the-sum", "--yes"]).ran().stderr,
        "a mission has yet",
    );
    let ran =
        project.with_model(&server, &["mission", "run", mission["id"].as_str().unwrap(), "--json"]).ran();
    assert_eq!(ran.json()["state"], "done_verified");
    let changed: Vec<Value> =
        project.worktrees().iter().map(|worktree| worktree["changed"].clone()).collect();
    assert_eq!((json!(changed), project.read("calc.sh")), (json!([["calc.sh"], ["calc.sh"]]), BUGGY.into()));
}

#[test]
fn a_second_run_in_a_folder_is_offered_a_worktree() {
    let project = Project::with_bug();
    let (other, _server) = project.run_at_work(&[]);
    let headless = project.run([], &[]);
    assert_eq!(headless.stderr.matches("--worktree").count(), 1, "{}", headless.stderr);
    assert_eq!(headless.json()["worktree"], Value::Null);

    let server = model([write("asked", "x")]);
    let mut terminal = Terminal::start(project.with_model(&server, &["run", "At a terminal"]), 200, 40);
    terminal.expect("“Wait here.”. Work in a worktree instead? [y/N]");
    terminal.press("y\r").expect("brings it home");
    assert!(terminal.wait().success());

    let server = model([write("chatted", "x")]);
    let terminal = open(&project, &server, &[]);
    terminal.press("In the chat\r").expect("Work in a worktree instead?");
    // Keys that come at once are taken for typing that was under way.
    std::thread::sleep(std::time::Duration::from_secs(1));
    say(&terminal, "y", "Done.");
    terminal.press("/quit\r").expect("home in-the-chat");
    project.let_finish(other);
    let changed: Vec<Value> =
        project.worktrees().iter().map(|worktree| worktree["changed"].clone()).collect();
    assert_eq!(json!(changed), json!([["asked"], ["chatted"]]));
}

#[test]
fn a_run_that_has_yet_to_write_counts_as_at_work() {
    let (project, server) = (Project::with_bug(), model([Step::stall()]));
    let thinking = project.with_model(&server, &["run", "Think."]).spawn().unwrap();
    server.wait_for_requests(1);
    assert_says(project.run([], &[]).stderr, "“Think.”. --worktree gives");
    signal(thinking, Signal::KILL);
    assert_eq!(project.run([], &[]).stderr, "");
}

#[test]
fn the_session_of_a_dropped_worktree_goes_on_in_the_checkout() {
    let project = Project::with_bug();
    let first = project.run([], &["--worktree", "w"]).json();
    project.collie(&["worktree", "drop", "w"]).ran();
    project.collie(&["clean", "--yes"]).ran();
    let next = project.run([], &["--continue"]).json();
    assert_eq!((&next["session"], &next["workspace"]), (&first["session"], &json!(project.project())));
}

#[test]
fn nothing_is_taken_from_a_run_at_work() {
    let project = Project::with_bug();
    let (run, _server) = project.run_at_work(&["--worktree", "busy"]);
    assert_eq!(project.worktrees()[0]["at_work"], true);
    for args in [&["worktree", "home", "busy"][..], &["worktree", "drop", "busy", "--yes"]] {
        let ran = project.collie(args).ran();
        assert!(ran.code == 1 && ran.stderr.contains("is at work in"), "{ran:?}");
    }
    let cleaned = project.collie(&["clean", "--yes", "--history", "--json"]).ran().json();
    let folder = project.worktrees()[0]["path"].clone();
    let of_the_run = cleaned["items"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["project"] == folder || it["name"] == "busy");
    assert_eq!(of_the_run.map(|item| item["kept"].clone()).collect::<Vec<_>>(), ["a run is using it"; 2]);
    project.let_finish(run);
    assert_eq!(project.collie(&["undo", "--cwd", folder.as_str().unwrap()]).ran().code, 0);
}

#[test]
fn clean_frees_what_is_safe_and_history_only_when_told() {
    let project = Project::with_bug();
    let (home, unfinished) = (project.fix_in("home"), project.fix_in("unfinished"));
    project.collie(&["worktree", "home", "home"]).ran();
    project.write(unfinished.join("more"), "x");
    project.write("../gone/a", "").write("../renamed/a", "");
    for folder in ["../gone", "../renamed"] {
        project.run([write("a", "1")], &["--cwd", folder]);
    }
    project.shell(
        "rm -r ../gone; mv ../renamed ../new-name; mkdir -p ~/collie-copies/left/locked ~/.collie/downloads
        echo x > ~/collie-copies/left/locked/file; chmod 555 ~/collie-copies/left/locked
        echo x > ~/.collie/downloads/deb",
    );
    let clean = |flags: &[&str]| as_ordinary_user(project.collie(&["clean"]).args(flags), true).ran();
    let spare = |flags: &[&str]| {
        let items = clean(&[flags, &["--json"]].concat()).json()["items"].as_array().unwrap().clone();
        let mut kinds: Vec<String> =
            items.iter().filter(|it| it["kept"].is_null()).map(|it| it["kind"].to_string()).collect();
        kinds.retain(|kind| kind != "\"cache\"");
        kinds.join(" ").replace('"', "")
    };
    assert_says(clean(&[]).stdout, "it holds changes that are not home (more)");
    assert_eq!(spare(&[]), "worktree copies removed_project download");
    assert!(home.exists());

    assert_eq!((clean(&["--yes"]).code, spare(&[])), (0, String::new()));
    assert!(
        !home.exists() && unfinished.join("more").exists() && !project.home().join("collie-copies").exists()
    );
    assert_eq!(project.collie(&["undo", "--cwd", "../new-name"]).ran().code, 0);
    assert_eq!(
        project.collie(&["undo", "--list", "--json"]).ran().json()["checkpoints"][0]["changed"],
        json!(["calc.sh"])
    );

    assert_says(clean(&["--yes", "--history"]).stdout, "Freed ");
    assert_says(project.collie(&["undo"]).ran().stderr, "nothing to undo");
    assert_eq!(project.collie(&["worktree", "home", "--json"]).ran().json()["changed"], json!(["more"]));
}

#[test]
fn a_purge_removes_read_only_folders_and_copies_and_keeps_a_worktrees_work() {
    let project = Project::with_bug();
    let unfinished = project.fix_in("unfinished");
    let spare =
        project.run([], &["--worktree", "spare"]).json()["workspace"].as_str().map(PathBuf::from).unwrap();
    project.shell(
        "for top in ~/.collie/checks ~/collie-copies/pack/run-1; do
        mkdir -p $top/locked; touch $top/locked/file; chmod 555 $top/locked; done",
    );
    let ran = as_ordinary_user(&project.collie(&["uninstall", "--purge", "--yes", "--json"]), true).ran();
    assert_eq!((ran.code, &ran.json()["kept_worktrees"]), (0, &json!([unfinished])), "{ran:?}");
    assert!(
        ![project.home().join(".collie"), project.home().join("collie-copies"), spare]
            .iter()
            .any(|it| it.exists())
    );
    assert_eq!(project.git(&["-C", unfinished.to_str().unwrap(), "status", "--short"]), " M calc.sh\n");
}
