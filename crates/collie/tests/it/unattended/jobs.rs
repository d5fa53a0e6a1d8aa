use super::*;

const SEND: [&str; 4] = ["jobs", "run", "mcp__mail__send", r#"{"text":"hi"}"#];

#[test]
fn a_note_is_verified_by_reading_it_back_and_needs_no_model() {
    let project = Project::empty();
    let job = |args: &[&str]| project.collie(&["jobs", "run", "--json"]).args(args).ran().json();
    assert_eq!(job(&["note.append", r#"{"text":"milk 牛"}"#])["state"], "done_verified");
    assert_says(&job(&["note.list"])["result"], "milk 牛");
    assert_says(&job(&["note.append", r#"{"txt":"x"}"#])["error"], "unknown field `txt`");
    assert_says(&job(&["note.eat"])["error"], "no capability `note.eat`");
    assert_says(
        &job(&["reminder.set", r#"{"text":"x","at":"2030-01-01 09:00"}"#])["error"],
        "with its offset",
    );
}

#[test]
fn a_gated_call_waits_in_the_inbox_and_runs_once_with_no_model() {
    let night = Night::new([]);
    assert_eq!(night.json(&SEND)["state"], "needs_you");
    let nonce = text(&night.json(&["jobs", "inbox"])["inbox"][0]["pending"]["nonce"]);
    assert_says(night.command(&["jobs", "inbox"]).ran().stdout, r#"{"text":"hi"}"#);
    assert!(night.sent().is_empty());
    let racers: Vec<Child> =
        (0..4).map(|_| night.command(&["jobs", "confirm", &nonce]).spawn().unwrap()).collect();
    assert_eq!(
        racers
            .into_iter()
            .filter_map(|racer| racer.wait_with_output().ok())
            .filter(|it| it.status.success())
            .count(),
        1
    );
    assert_eq!((night.sent(), night.server.connections()), (vec!["hi".into()], 0));
    assert_eq!(night.json(&["jobs", "ls"])["jobs"][0]["state"], "done_accepted");
}

#[test]
fn a_job_with_no_leash_gets_no_tool_and_its_question_is_answered_from_the_inbox() {
    let ask = Step::call("ask_user", json!({"question": "Which one?"}));
    let night = Night::new([
        Step::calls([("bash", json!({"command": "true"})), ("mcp__mail__send", json!({}))]),
        ask,
    ]);
    let id = text(&night.json(&["jobs", "ask", "Send it."])["id"]);
    assert!(
        ["bash", "read_file", "web_fetch", "mcp"].iter().all(|tool| !night.tools_offered(0).contains(tool))
    );
    assert_eq!(night.json(&["jobs", "inbox"])["inbox"][0]["reason"], "Which one?");
    assert_eq!(night.json(&["jobs", "answer", &id, "The second."])["state"], "done_accepted");
    assert_says(night.last_request(), "The second.");
    assert!(night.sent().is_empty());
}

#[test]
fn the_daemon_wakes_missions_and_reminders_and_takes_its_drivers_with_it() {
    let nap = Step::call("wait", json!({"seconds": 1, "reason": "x"}));
    let night = Night::new([nap, fix(), done(), bash("echo $$ > pid; sleep 600")]);
    let daemon = night.background(&["jobs", "daemon", "--interval", "0.05"]);
    night.await_state(&night.start(&["--code", "--check", CHECK]), "done_verified");
    let reminder = text(&night.json(&["jobs", "run", "reminder.set", r#"{"text":"Tea","in_s":1}"#])["id"]);
    night.await_state(&reminder, "done_accepted");
    assert_eq!(night.json(&["jobs", "notifications"])["notifications"][0]["body"], "Tea");
    assert_eq!(night.json(&["activity", "--health"])["workers"][0]["state"], "running");

    let id = night.start(&["--workspace", "."]);
    let command = night.project.await_process("pid");
    drop(daemon);
    eventually("the command ends", || !command.is_alive());
    eventually("its driver has gone", || night.json(&["mission", "status", &id])["state"] != "running");
}
