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
