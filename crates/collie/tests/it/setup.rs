use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use collie_testkit::{ModelServer, Step, Terminal};
use serde_json::{Value, json};

use crate::chat::{IDLE, say};
use crate::support::*;

pub const KEY: &str = "dummy-key-for-the-test";

/// All of the addresses that set-up looks at are `server`'s.
pub fn collie(project: &Project, server: &ModelServer, args: &[&str]) -> Command {
    let mut command = project.collie(args);
    command.env("OLLAMA_HOST", server.url()).env("LLAMA_ARG_PORT", server.address().port().to_string());
    command.env("HF_ENDPOINT", server.url()).env("COLLIE_KEYRING", "off");
    command
}

fn ollama() -> ModelServer {
    ModelServer::answering(|request| match request.path.as_str() {
        "/api/tags" => Step::raw(json!({"models": [{"name": "small"}, {"name": "large"}]}).to_string()),
        _ => done(),
    })
}

pub fn answer(terminal: &Terminal, question: &str, answer: &str) {
    terminal.until(question, |screen| screen.trim_end().ends_with(question));
    terminal.press(&format!("{answer}\r"));
}

pub fn saved(project: &Project) -> Value {
    serde_json::from_str(&project.read(project.home().join(".collie/settings.json"))).unwrap()
}

#[test]
fn the_first_run_finds_ollama_tries_a_model_and_opens_the_chat() {
    let (project, server) = (Project::empty(), ollama());
    let terminal = Terminal::start(collie(&project, &server, &[]), 80, 40);
    terminal.expect("Number [1]:");
    insta::assert_snapshot!(terminal.press("\r").expect("Number or name"));
    assert_says(terminal.press("2\r").expect("Download that model now (223 MB)?"), "✓ large answered");
    terminal.press("\r").expect(IDLE);
    say(&terminal, "Hello.", "Done.");
    assert_eq!(server.requests().last().unwrap().json()["model"], "large");
    assert_eq!(saved(&project), json!({"PROVIDER": "ollama", "MODEL": "large", "SETTINGS_VERSION": 1}));
}

#[test]
fn a_pasted_key_is_never_shown_and_is_saved_for_its_owner_once_it_works() {
    let (project, local) = (Project::empty(), ModelServer::start([]));
    let server = ModelServer::answering(|request| match request.header("authorization") {
        Some(given) if !given.ends_with(KEY) => Step::error(401, "bad key"),
        _ if request.path == "/v1/models" => Step::raw(json!({"data": [{"id": "only"}]}).to_string()),
        _ => done(),
    });
    let path = project.home().join(".collie/settings.json");
    let mut terminal = Terminal::start(collie(&project, &local, &["setup"]), 200, 60);
    let answer = |question: &str, typed: &str| answer(&terminal, question, typed);
    for (key, question) in [("a-wrong-key", "Model:"), (KEY, "Number or name [1]:")] {
        answer("Number [1]:", "2");
        assert!(!path.exists());
        answer("/v1:", &server.base_url());
        answer("(not shown):", key);
        answer(question, "only");
    }
    answer("[n]:", "y");
    terminal.expect("cannot download the memory model");
    assert!(terminal.wait().success());
    assert!(!terminal.output().contains(KEY));
    assert_eq!(saved(&project)["ROUTES"][0]["api_key"], KEY);
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn check_only_diagnoses_and_sends_no_key_to_a_local_server() {
    let (project, local, server) = (Project::empty(), ollama(), model([]));
    let ran = collie(&project, &local, &["setup", "--check"]).ran();
    assert_eq!(ran.code, 1);
    assert_says(&ran.stdout, "✓ Ollama: running, with 2 models");
    assert_says(&ran.stdout, "Memory model: not here");

    let mut command = collie(&project, &local, &["setup", "--check", "--json"]);
    command.env("GROQ_API_KEY", KEY).env("COLLIE_API_KEY", KEY).env("COLLIE_BASE_URL", server.base_url());
    let ran = command.ran();
    assert_eq!(
        (ran.code, &ran.json()["ok"], &ran.json()["sources"][0]["name"]),
        (0, &json!(true), &json!("groq"))
    );
    assert!(local.requests().iter().all(|request| request.header("authorization").is_none()));
    assert!(!ran.stdout.contains(KEY) && !project.home().join(".collie").exists());
}

#[test]
fn a_saved_key_does_not_follow_a_flag_to_another_provider() {
    let (project, server) = (Project::empty(), model([]));
    let settings = json!({"PROVIDER": "anthropic", "API_KEY": KEY});
    project.write(project.home().join(".collie/settings.json"), settings.to_string());
    let ran = collie(&project, &server, &["repl", "--provider", "ollama", "--model", "m"])
        .ran_with_input(b"Hello.");
    assert_says(ran.stdout, "Done.");
    assert_eq!(server.requests()[0].header("authorization"), None);
}
