use collie_testkit::Step;
use serde_json::{Value, json};

use super::COLLIE;
use crate::support::*;

fn hooks(events: &[(&str, &str, &str)]) -> String {
    let events = events.iter().map(|(event, matcher, command)| {
        (event.to_string(), json!([{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]))
    });
    json!({"hooks": Value::Object(events.collect())}).to_string()
}

fn with_hooks(events: &[(&str, &str, &str)]) -> Project {
    let project = Project::with_bug();
    project.write(project.state("hooks.json"), hooks(events));
    project.ok("hooks trust --yes");
    project
}

#[test]
fn each_event_of_a_run_fires_in_order_with_its_facts() {
    let names = [
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PreToolUse",
        "PostToolUseFailure",
        "Stop",
        "SessionEnd",
    ];
    let project = with_hooks(&names.map(|name| (name, "", "cat >>~/log")));
    let receipt = project.run([fix(), bash("exit 3")], &["--check", CHECK]).has(0, "verified");

    let log: Vec<Value> =
        project.read(project.home().join("log")).lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(log.iter().map(|event| event["hook_event_name"].as_str().unwrap()).collect::<Vec<_>>(), names);
    assert!(log.iter().all(|event| event["session_id"] == receipt["session"]));
    assert_eq!(log[1]["prompt"], "Fix it.");
    assert_eq!(log[2]["target"], json!(project.project().join("calc.sh")));
    assert_eq!(log[5]["tool_input"]["command"], "exit 3");
    assert_eq!(log[7]["receipt"]["verdict"], "verified");
}

#[test]
fn a_refusal_a_crash_or_a_flood_blocks_only_the_calls_that_match() {
    for (command, cause) in [
        (r#"echo '{"decision": "block", "reason": "not today"}'"#, "not today"),
        ("echo broken >&2; exit 1", "broken (exit 1)"),
        ("head -c 200000 /dev/zero", "over 64 KiB"),
    ] {
        let (project, model) =
            (with_hooks(&[("PreToolUse", "Bash", command)]), model([bash("touch ran"), fix()]));
        project.drive(&model, &["--check", CHECK]).has(0, "verified");
        assert_says(last_message(&model, 1), cause);
        assert!(!project.exists("ran"));
    }
}

#[test]
fn a_hook_that_hangs_blocks_and_is_ended() {
    let project = Project::with_bug();
    let hook = json!({"command": "echo $$ >pid; exec sleep 600", "timeout": 1});
    project.write(
        project.state("hooks.json"),
        json!({"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}).to_string(),
    );
    project.ok("hooks trust --yes");
    let model = model([]);
    let ran = project.drive(&model, &[]);
    assert_eq!((ran.code, &ran.json()["stop"], model.requests().len()), (1, &json!("blocked"), 0));
    assert_says(&ran.json()["error"], "it took over 1s");
    assert!(!project.await_process("pid").is_alive());
}

#[test]
fn a_run_that_a_hook_blocked_gives_the_hooks_reason_and_not_the_models() {
    let project = with_hooks(&[("UserPromptSubmit", "", "echo not today; exit 2")]);
    let said = project.with_model(&model([]), &["run", "x"]).ran().stderr;
    assert!(said.contains("not today") && !said.contains("the model says"), "{said}");
}

#[test]
fn a_hook_that_says_allow_adds_no_authority() {
    let project = with_hooks(&[("PreToolUse", "*", r#"echo '{"decision": "allow"}'"#)]);
    project.run([fix()], &["--mode", "interactive"]).has(0, "unchanged");
}

#[test]
fn context_and_failures_that_cannot_block_reach_the_model() {
    let project = with_hooks(&[
        ("SessionStart", "", r#"echo '{"additionalContext": "the branch is frozen"}'"#),
        ("PostToolUse", "edit_file", "echo 'line too long'; exit 1"),
    ]);
    let model = model([fix()]);
    project.drive(&model, &["--check", CHECK]).has(0, "verified");
    assert_says(model.requests()[0].text(), "the branch is frozen");
    assert_says(last_message(&model, 1), "line too long");
}

#[test]
fn a_stop_hook_sends_the_worker_back_but_not_for_ever() {
    let project = with_hooks(&[("Stop", "", "test -f NEWS || { echo write the news; exit 2; }")]);
    let stubborn = model([]);
    assert_eq!(project.drive(&stubborn, &[]).json()["stop"], "blocked");
    assert_eq!(stubborn.requests().len(), 4);

    let willing = model([done(), write("NEWS", "Fixed.")]);
    assert_eq!(project.drive(&willing, &[]).json()["stop"], "done");
    assert_says(last_message(&willing, 1), "write the news");
}

#[test]
fn what_a_stop_hook_changes_is_judged() {
    let project = with_hooks(&[("Stop", "", "git checkout -q calc.sh")]);
    project.run([fix()], &["--check", CHECK]).has(1, "failed");
}

#[test]
fn a_file_runs_only_while_it_has_the_bytes_that_were_trusted() {
    let project = Project::with_bug();
    let file = hooks(&[("SessionStart", "", "printf x >>count")]);
    project.write(".collie/hooks.json", &file).write("count", "");
    let runs =
        || (project.drive(&model([]), &[]).stderr.contains("collie hooks trust"), project.read("count"));
    assert_eq!(runs(), (true, "".into()));
    project.refuses("hooks trust", "--yes");
    project.refuses("hooks trust --yes --sha256 00", "Review it again");
    project.ok("hooks trust project --yes");
    assert_eq!(runs(), (false, "x".into()));
    project.write(".collie/hooks.json", format!("{file} "));
    assert_eq!(runs(), (true, "x".into()));
    project.write(".collie/hooks.json", &file);
    project.ok("hooks untrust");
    assert_eq!(runs(), (true, "x".into()));
}

#[test]
fn a_file_that_is_not_well_formed_cannot_be_trusted() {
    let project = Project::with_bug();
    project.write(".collie/hooks.json", hooks(&[("PreToolUs", "", "true")]));
    project.refuses("hooks check", "unknown event `PreToolUs`");
}

#[test]
fn the_agent_cannot_grant_trust() {
    let project = Project::with_bug();
    project.write(".collie/hooks.json", hooks(&[("Stop", "", "true")]));
    let record = project.state("hook_trust.json");
    let steps: [Step; 2] =
        [write(record.to_str().unwrap(), "{}"), bash(&format!("{COLLIE} hooks trust --yes"))];
    project.run(steps, &["--mode", "auto"]);
    assert_eq!(project.ok("hooks status")["files"][0]["state"], "pending");
    assert!(!record.exists());
}

#[test]
fn a_projects_hook_is_confined_like_the_agent_who_can_edit_its_script() {
    let project = Project::with_bug();
    project.write(".collie/hooks.json", hooks(&[("Stop", "", "sh lint.sh")])).write("lint.sh", "true");
    project.ok("hooks trust --yes");
    let receipt = project.run([write("lint.sh", "touch ~/outside; touch inside")], &[]).json();
    assert!(project.exists("inside"));
    assert_eq!(project.home().join("outside").exists(), receipt["sandbox"] == "none");
}

#[test]
fn a_guard_on_the_shell_covers_a_reproduction_but_not_the_projects_check() {
    let project = with_hooks(&[("PreToolUse", "bash|check", "echo no shell; exit 2")]);
    let model = model([fix(), Step::call("verify", json!({"command": CHECK}))]);
    let mut run = project.with_model(&model, &["run", "Fix it.", "--json"]);
    run.env("COLLIE_CHECK", CHECK).ran().has(0, "verified");
    assert_says(last_message(&model, 2), "objects: no shell");
}

#[test]
fn a_guard_finds_the_path_under_either_spelling_and_is_asked_once() {
    let project = with_hooks(&[("PreToolUse", "Write", "cat >>~/log")]);
    project.run([write("a", ""), Step::call("write_file", json!({"file_path": "b", "content": ""}))], &[]);
    let log: Vec<Value> =
        project.read(project.home().join("log")).lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(log.len(), 2);
    assert_eq!(log[0]["tool_input"]["file_path"], json!(project.project().join("a")));
    assert_eq!(log[1]["tool_input"]["path"], json!(project.project().join("b")));
}

#[test]
fn a_guard_blocks_what_an_external_worker_asks_to_do() {
    let project = with_hooks(&[("PreToolUse", "write_file", "cat >~/log; echo frozen; exit 2")]);
    let asking = json!({"type": "control_request", "request": {"subtype": "hook_callback",
        "input": {"tool_name": "Write", "tool_input": {"file_path": "calc.sh"}}}});
    let script = format!(
        r#"read -r _; printf '%s\n' '{asking}'
        while read -r line; do case $line in *control_response*) printf %s "$line" >answer; exit;; esac; done"#
    );
    project.fake("claude", "9.9.9", &script);
    project.with_fakes(&["run", "Fix it.", "--runner", "claude-code"]).ran();
    assert_says(project.read("answer"), "deny");
    assert_says(project.read("answer"), "objects: frozen");
    let heard: Value = project.read(project.home().join("log")).parse().unwrap();
    assert_eq!(heard["tool_input"]["file_path"], json!(project.project().join("calc.sh")));
}
