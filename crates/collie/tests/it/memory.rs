use collie_testkit::Step;
use serde_json::{Value, json};

use crate::support::*;

const NOTE: &str = "Deploys go out on Thursdays.";

impl Project {
    fn mem(&self, args: &[&str]) -> Value {
        let ran = self.collie(&["mem", "--json"]).args(args).ran();
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.json()
    }

    fn notes_in(&self, folder: &str) -> usize {
        self.mem(&["list", "--cwd", folder])["notes"].as_array().unwrap().len()
    }
}

#[test]
fn notes_follow_the_repository_and_not_the_name_of_its_folder() {
    let project = Project::empty();
    let shell = |script: &str| assert_eq!(project.shell(script).code, 0, "{script}");
    shell("mkdir app");
    project.mem(&["add", NOTE, "--cwd", "app"]);
    shell("cd app && git init -q && echo 1 > f && git add f && git commit -qm one");
    assert_eq!(project.notes_in("app"), 1);
    shell("git -C app worktree add -q ../tree && git clone -q app clone && mkdir tree/inner");
    assert_eq!([project.notes_in("tree/inner"), project.notes_in("clone")], [1, 1]);
    shell("git -C app commit -q --amend -m amended && mv app renamed");
    shell("mkdir app && cd app && git init -q && git commit -q --allow-empty -m other");
    assert_eq!([project.notes_in("renamed"), project.notes_in("app")], [1, 0]);
}

#[test]
fn notes_are_added_found_exported_forgotten_and_imported() {
    let project = Project::with_bug();
    assert_eq!(project.notes_in("."), 0);
    assert!(!project.home().join(".collie/memory.db").exists());
    let id = project.mem(&["add", NOTE, "--keys", "release"])["id"].to_string();
    assert_says(project.collie(&["mem", "search", "releases"]).ran().stdout, NOTE);
    let exported = project.collie(&["mem", "export"]).ran().stdout;
    assert_eq!(project.mem(&["forget", &id])["forgotten"][0]["text"], NOTE);
    assert_eq!((project.notes_in("."), project.collie(&["mem", "forget", &id]).ran().code), (0, 2));
    assert_says(
        project.collie(&["mem", "import", "-"]).ran_with_input(exported.as_bytes()).stdout,
        "Added 1 note",
    );
    assert_eq!(project.collie(&["mem", "export"]).ran().stdout, exported);
}

#[test]
fn what_one_run_remembers_the_next_is_given_once_and_after_the_cached_prefix() {
    let project = Project::with_bug();
    let server = model([Step::call("remember", json!({ "text": NOTE }))]);
    let run =
        |flags: &[&str]| project.with_model(&server, &["run", "Hello.", "--json"]).args(flags).ran().json();
    assert_eq!(
        [&run(&[]), &run(&[]), &run(&["--continue"])].map(|receipt| receipt["mem_recalls"].clone()),
        [0, 1, 0]
    );
    let [first, _, second, third] = [0, 1, 2, 3].map(|index| server.requests()[index].json());
    assert_eq!((&first["tools"], &first["messages"][0]), (&second["tools"], &second["messages"][0]));
    assert_says(&second["messages"][1], NOTE);
    assert_eq!((&third["messages"][1], third.to_string().matches(NOTE).count()), (&second["messages"][1], 1));
    let ran = project.with_model(&server, &["run", "Hello.", "--json"]).env("COLLIE_RECALL", "off").ran();
    assert_eq!(ran.json()["mem_recalls"], 0);
}

#[test]
fn of_many_notes_only_those_that_match_are_recalled_and_the_rest_can_be_searched() {
    let project = Project::with_bug();
    project.write("notes.md", format!("{NOTE}\none\ntwo\nthree\nfour\nfive\n"));
    project.mem(&["import", "notes.md"]);
    let server = model([Step::call("memory_search", json!({"query": "four"}))]);
    let ran = project.with_model(&server, &["run", "Can we deploy?", "--json"]).ran();
    assert_eq!((&ran.json()["mem_recalls"], last_message(&server, 1).as_str()), (&json!(1), "- four"));
}

#[test]
fn a_model_cannot_remember_a_key_nor_anything_in_plan_mode_nor_unasked_in_interactive_mode() {
    let project = Project::with_bug();
    for (mode, text, answer) in [
        ("project", "the password is hunter22", "a key or a password"),
        ("plan", NOTE, "no tool named `remember`"),
        ("interactive", NOTE, "DENIED"),
    ] {
        let server = model([Step::call("remember", json!({ "text": text }))]);
        project.with_model(&server, &["run", "Hello.", "--mode", mode]).ran();
        assert_eq!(project.notes_in("."), 0, "{mode}: {}", last_message(&server, 1));
        assert_says(last_message(&server, 1), answer);
    }
    let ran = project.collie(&["mem", "add", "use dummy-key"]).env("OPENAI_API_KEY", "dummy-key").ran();
    assert_says(ran.stderr, "a key or a password");
}

#[test]
fn a_damaged_memory_is_reported_and_stops_no_run() {
    let project = Project::with_bug();
    project.write(project.home().join(".collie/memory.db"), [7; 4096]);
    let ran = project.with_model(&model([]), &["run", "Hello."]).ran();
    assert_eq!(ran.code, 0);
    assert_says(ran.stderr, "nothing was recalled: cannot use memory.db");
}

#[test]
fn the_model_is_downloaded_only_when_agreed_and_a_refusal_is_explained() {
    let (project, hub) = (Project::empty(), model([Step::http(404, "")]));
    let reembed =
        |flags: &[&str]| project.collie(&["mem", "reembed"]).args(flags).env("HF_ENDPOINT", hub.url()).ran();
    assert_says(reembed(&[]).stderr, "Add --yes");
    assert!(hub.requests().is_empty());
    assert_says(reembed(&["--yes"]).stderr, "answers 404");
    assert_says(&hub.requests()[0].path, "granite-embedding-107m-multilingual/resolve/main/");
}

#[test]
fn the_chat_adds_shows_and_forgets_notes_in_the_chosen_language() {
    let (project, server) = (Project::with_bug(), model([fix()]));
    let typed = "/memory add 周四发布\n/memory 发布\n/memory forget 1\n/memory\nFix it.\n";
    let mut command = project.with_model(&server, &["repl", "--check", CHECK]);
    let shown = command.env("LANG", "zh_TW.UTF-8").ran_with_input(typed.as_bytes()).stdout;
    for expected in
        ["已記住，編號 1", "   1 周四发布", "已忘記：周四发布", "這裡還沒有記憶", "編輯 calc.sh", "✓ 已驗證"]
    {
        assert_says(&shown, expected);
    }
    assert!(server.requests().iter().all(|request| !request.text().contains(|c| c > '\u{2fff}')));
}
