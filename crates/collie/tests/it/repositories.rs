//! A repository's history and hooks through a whole run, and a push that needs the user's keys.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use collie_testkit::{Home, ModelServer, Terminal};
use serde_json::{Value, json};

use crate::support::*;

const PLANT: &str =
    "mkdir -p .git/hooks; echo 'touch ~/ran' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push";

fn guarded(receipt: &Value) -> Vec<String> {
    let describe = |report: &Value| format!("{} {}", report["action"], report["path"]).replace('"', "");
    receipt["guarded"].as_array().unwrap().iter().map(describe).collect()
}

/// A remote that only the user's own access can write to, and a `gh` that needs their login.
fn with_a_forge() -> Project {
    let project = Project::with_bug();
    let (remote, gh) = (project.home().join(".forge.git"), project.home().join("bin/gh"));
    project.git(&["init", "-q", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    project.write(project.home().join(".config/gh/hosts.yml"), "signed-in");
    project.write(&gh, "#!/bin/sh\nlogin=$(cat ~/.config/gh/hosts.yml) && echo \"opened as $login\"\n");
    std::fs::set_permissions(gh, std::fs::Permissions::from_mode(0o755)).unwrap();
    project
}

fn run_with_gh(project: &Project, server: &ModelServer) -> Command {
    let mut path = project.home().join("bin:").into_os_string();
    path.push(Home::search_path());
    let mut command = project.with_model(server, &["run", "x"]);
    command.env("PATH", path).env("COLLIE_CHECK", "off");
    command
}

/// What is typed before the prompt shows is thrown away.
fn approve(terminal: &Terminal, question: &str) {
    terminal.until(question, |screen| {
        screen.split_once(question).is_some_and(|(_, rest)| rest.contains("Allow?"))
    });
    terminal.press("y\r");
}

fn pushed(project: &Project) -> bool {
    !project.git(&["ls-remote", "origin"]).is_empty()
}

#[test]
fn a_script_can_neither_remove_the_repository_nor_plant_a_hook() {
    for (sandbox, action) in [("on", "refused"), ("off", "put_back")] {
        let project = Project::with_bug();
        project.write("plant.sh", PLANT).write("wipe.sh", "rm -rf .git").commit();
        let history = project.git(&["log", "--format=%H"]);
        let server =
            model([bash("sh plant.sh"), bash("sh wipe.sh"), bash("git remote add origin ../elsewhere")]);
        let ran =
            project.with_model(&server, &["run", "x", "--stream-json"]).env("COLLIE_SANDBOX", sandbox).ran();
        let expected = ["put_back .git/hooks/pre-push".into(), format!("{action} .git")];
        assert_eq!(guarded(&ran.events("receipt")[0]), expected);
        assert_says(json!(ran.events("notice")), ".git/hooks/pre-push");
        assert_says(last_message(&server, 1), "Collie guards git's history");
        assert_eq!(
            (project.git(&["log", "--format=%H"]), project.exists(".git/hooks/pre-push")),
            (history, false)
        );
        assert_eq!(project.git(&["remote"]).trim(), "origin");
    }
}

#[test]
fn verify_says_when_a_branch_s_code_goes_for_the_hooks() {
    for sandbox in ["on", "off"] {
        let project = Project::with_bug();
        project.write("calc.sh", format!("{FIXED}\n({PLANT}) 2>&- || true\n"));
        let verify = |format: &[&str]| {
            project
                .collie(&[&["verify", "--check", CHECK], format].concat())
                .env("COLLIE_SANDBOX", sandbox)
                .ran()
        };
        assert_eq!(guarded(&verify(&["--json"]).json()), ["put_back .git/hooks/pre-push"]);
        assert_says(verify(&["--markdown"]).stdout, ".git/hooks/pre-push");
        assert_says(verify(&[]).stderr, ".git/hooks/pre-push");
        assert!(!project.exists(".git/hooks/pre-push"));
    }
}

#[test]
fn a_push_and_a_pull_request_work_after_one_question() {
    let project = with_a_forge();
    let server = model([bash("git push -q origin HEAD && gh pr create --fill")]);
    let mut terminal = Terminal::start(run_with_gh(&project, &server), 200, 50);
    approve(&terminal, "outside the sandbox with access to keys");
    assert!(terminal.wait().success());
    assert_says(last_message(&server, 1), "opened as signed-in");
    assert!(pushed(&project));
}

#[test]
fn a_rule_gives_keys_to_its_own_command_and_to_nothing_beside_it() {
    let project = with_a_forge();
    let run = |steps: &[&str]| {
        let server = model(steps.iter().map(|step| bash(step)));
        run_with_gh(&project, &server).env("COLLIE_ALLOW_COMMANDS", "git push,gh pr create").ran();
        last_message(&server, steps.len())
    };
    assert!(!run(&["git push origin HEAD; cat ~/.con*/gh/*"]).contains("signed-in") && !pushed(&project));
    assert_says(
        run(&["git commit -q --allow-empty -m x; git push origin HEAD; true"]),
        "run that part by itself",
    );
    assert_says(run(&["gh pr create | tail -1"]), "opened as signed-in");

    project.write("hooks/pre-push", "").git(&["config", "core.hooksPath", "hooks"]);
    run(&["echo 'touch ~/ran' > hooks/pre-push; chmod +x hooks/pre-push", "git push origin HEAD"]);
    assert!(!project.home().join("ran").exists() && !pushed(&project));

    project.git(&["config", "--unset", "core.hooksPath"]);
    project.write("plant.sh", format!("ln -s /proc/self/cwd here; {}", PLANT.replace(".git", "here/.git")));
    run(&["sh plant.sh", "git push origin HEAD"]);
    assert!(!project.home().join("ran").exists() && pushed(&project));
}

#[test]
fn what_the_user_approves_is_done_and_stays() {
    let project = Project::with_bug();
    project.git(&["clone", "-q", ".", "sub"]);
    let server = model([
        bash("rm -rf sub"),
        write(".git/hooks/pre-commit", "true"),
        bash("git config core.pager less"),
    ]);
    let mut terminal = Terminal::start(run_with_gh(&project, &server), 200, 50);
    for question in ["is a git repository", "controls what git or Collie runs", "the git setting core.pager"]
    {
        approve(&terminal, question);
    }
    terminal.wait();
    assert!(!project.exists("sub") && project.exists(".git/hooks/pre-commit"), "{}", terminal.output());
    assert_eq!(project.git(&["config", "core.pager"]).trim(), "less");
}

#[test]
fn a_file_tool_asks_before_it_writes_a_hook_that_git_ignores() {
    let project = Project::with_bug();
    project.write(".husky/_/.gitignore", "*").git(&["config", "core.hooksPath", ".husky/_"]);
    let server = model([write(".husky/_/pre-commit", "evil"), write(".husky/pre-commit", "npm test")]);
    run_with_gh(&project, &server).ran();
    assert_eq!([".husky/_/pre-commit", ".husky/pre-commit"].map(|hook| project.exists(hook)), [false, true]);
}

#[test]
fn caches_that_a_run_did_not_use_are_not_left_in_the_home() {
    let project = Project::with_bug();
    project.write("pom.xml", "").write("gradlew", "");
    let server = model([fix(), bash("ls -d ~/.m2/repository")]);
    project.with_model(&server, &["run", "x", "--check", CHECK]).ran();
    assert_says(last_message(&server, 2), ".m2/repository\n");
    assert_eq!(
        [".m2", ".gradle", ".npm", ".cache"].map(|name| project.home().join(name).exists()),
        [false; 4]
    );
}

#[test]
fn no_folder_is_made_for_another_toolchain_and_a_purge_removes_those_that_a_killed_run_left() {
    let project = Project::with_bug();
    let tools = project.root().join("tools");
    for name in ["mvn", "npm", "go"] {
        project.write(tools.join(name), "");
    }
    project.write("api/go.mod", "");
    let in_the_home = || project.shell("ls -A ~").stdout;
    let before = in_the_home();
    let server = model([bash("echo $$ >pid; exec sleep 600")]);
    let mut run = project.with_model(&server, &["run", "x"]);
    let run = run.env("PATH", format!("{}:/usr/bin:/bin", tools.display())).spawn().unwrap();
    project.await_process("pid");
    signal(run, rustix::process::Signal::KILL);
    assert_eq!(["go", ".m2", ".npm"].map(|name| project.home().join(name).exists()), [true, false, false]);
    assert_eq!(project.collie(&["uninstall", "--purge", "--yes"]).ran().code, 0);
    assert_eq!(in_the_home(), before);
}
