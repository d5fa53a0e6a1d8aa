use super::*;

fn specialist(args: Value) -> Step {
    Step::call("specialist", args)
}

#[test]
fn a_specialist_works_within_narrower_authority_and_reports_back() {
    let night = Night::new([
        specialist(json!({"action": "spawn", "text": "Look.", "domains": ["b.test"]})),
        specialist(
            json!({"action": "spawn", "text": "Look.", "domains": ["x.a.test"], "tools": ["read_file"]}),
        ),
        specialist(json!({"action": "wait"})),
        Step::calls([("bash", json!({"command": "touch made"})), ("mcp__mail__send", json!({"text": "a"}))]),
        Step::say("The minus should be a plus."),
        fix(),
    ]);
    let id = night.start(&["--code", "--verify-command", CHECK, "--domains", "*.a.test"]);
    let status = night.mission("run", &id, &[], "done_verified");
    assert_says(last_message(&night.server, 1), "must be among yours");
    assert!(!night.tools_offered(3).contains("bash") && !night.tools_offered(3).contains("specialist"));
    assert!(!night.project.exists("made") && night.sent().is_empty());
    assert_says(last_message(&night.server, 5), "The minus should be a plus.");
    assert_eq!((&status["specialists"][0]["state"], &status["steps"]), (&json!("done_accepted"), &json!(7)));
}

#[test]
fn a_specialist_spends_its_missions_budget_and_cannot_repeat_its_actions() {
    let spawn = specialist(json!({"action": "spawn", "text": "Send.", "max_steps": 1000}));
    let night = Night::new([send("a"), spawn, done(), send("a"), bash("true"), bash("false")]);
    let status = night.mission("run", &night.start(&["--max-steps", "5"]), &[], "needs_you");
    assert_eq!((night.server.requests().len(), night.sent().len()), (5, 1));
    assert_eq!(status["specialists"][0]["state"], "failed");
}

#[test]
fn a_specialists_action_is_reviewed_as_its_missions_would_be_and_ends_with_it() {
    let night = Night::new([specialist(json!({"action": "spawn", "text": "Send."})), done(), send("a")]);
    let id = night.start(&["--review"]);
    night.mission("run", &id, &[], "waiting");
    assert_eq!(night.json(&["jobs", "inbox"])["inbox"][0]["parent"], *id);
    let status = night.mission("cancel", &id, &[], "cancelled");
    assert_eq!(
        (&status["specialists"][0]["state"], &status["actions"][0]["state"]),
        (&json!("cancelled"), &json!("refused"))
    );
    assert!(night.sent().is_empty());
}

#[test]
fn an_action_that_a_mission_and_its_specialist_both_hold_fires_once() {
    let spawn = specialist(json!({"action": "spawn", "text": "Send."}));
    let night = Night::new([send("first"), spawn, send("a"), send("a")]);
    let id = night.start(&["--actions-per-hour", "1"]);
    let helper = text(&night.mission("run", &id, &[], "waiting")["specialists"][0]["id"]);
    for (id, state) in [(&id, "waiting"), (&helper, "done_accepted")] {
        let an_hour_on =
            "UPDATE actions SET fired_ms = fired_ms - 3600000, created_ms = created_ms - 3600000";
        night.db("work.db").execute(an_hour_on, []).unwrap();
        night.mission("check", id, &["--run"], state);
    }
    assert_eq!(night.sent(), ["first", "a"]);
}

#[test]
fn a_mission_says_what_its_specialist_needs() {
    let ask = Step::call("ask_user", json!({"question": "Which one?"}));
    let night = Night::new([specialist(json!({"action": "spawn", "text": "Pick."})), done(), ask]);
    let ran = night.command(&["mission", "run", &night.start(&[])]).ran();
    assert_says(&ran.stdout, "Which one?");
    assert_says(&ran.stdout, "collie mission continue s-");
    assert_eq!(ran.code, 1);
}

#[test]
fn reconciling_a_mission_never_passes_over_an_uncertain_call_in_silence() {
    let night = Night::new([specialist(json!({"action": "spawn", "text": "Send."})), done(), send("hang")]);
    let id = night.start(&[]);
    let driver = night.background(&["mission", "run", &id]);
    eventually("the effect happens", || !night.sent().is_empty());
    drop(driver);
    let helper = text(&night.mission("cancel", &id, &[], "cancelled")["specialists"][0]["id"]);
    let finding = ["--resolution", "completed", "--yes"];
    night.refuses(&[&["mission", "reconcile", &id][..], &finding].concat(), &helper);
    night.mission("reconcile", &helper, &finding, "cancelled");
    assert_eq!(night.json(&["recovery", "ls"])["recovery"], json!([]));
}
