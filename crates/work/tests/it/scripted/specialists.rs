use super::*;

fn specialist(args: Value) -> Step {
    Step::call("specialist", args)
}

#[test]
fn a_specialist_works_within_narrower_authority_and_reports_back() {
    let setup = Setup::new([
        specialist(json!({"action": "spawn", "text": "Look.", "domains": ["b.test"]})),
        specialist(
            json!({"action": "spawn", "text": "Look.", "domains": ["x.a.test"], "tools": ["read_file"]}),
        ),
        specialist(json!({"action": "wait"})),
        Step::calls([("bash", json!({"command": "touch made"})), ("mcp__mail__send", json!({"text": "a"}))]),
        Step::say("The minus should be a plus."),
        fix(),
    ]);
    let id = setup.start(Mission { domains: vec!["*.a.test".into()], ..setup.for_code() });
    let status = setup.run(&id, "done_verified");
    assert_says(setup.last_message(1), "must be among yours");
    assert!(!setup.tools_offered(3).contains("bash") && !setup.tools_offered(3).contains("specialist"));
    assert!(!setup.exists("made") && setup.sent().is_empty());
    assert_says(setup.last_message(5), "The minus should be a plus.");
    assert_eq!((&status["specialists"][0]["state"], &status["steps"]), (&json!("done_accepted"), &json!(7)));
}

#[test]
fn a_specialist_spends_its_missions_budget_and_cannot_repeat_its_actions() {
    let spawn = specialist(json!({"action": "spawn", "text": "Send.", "max_steps": 1000}));
    let setup = Setup::new([send("a"), spawn, done(), send("a"), bash("true"), bash("false")]);
    let status = setup.run(&setup.start(Mission { max_steps: Some(5), ..plain() }), "needs_you");
    assert_eq!((setup.server.requests().len(), setup.sent().len()), (5, 1));
    assert_eq!(status["specialists"][0]["state"], "failed");
}

#[test]
fn a_specialists_action_is_reviewed_as_its_missions_would_be_and_ends_with_it() {
    let setup = Setup::new([specialist(json!({"action": "spawn", "text": "Send."})), done(), send("a")]);
    let id = setup.start(reviewed());
    setup.run(&id, "waiting");
    assert_eq!(setup.work().inbox().unwrap()[0].parent.as_ref(), Some(&id));
    let status = setup.cancel(&id);
    assert_eq!(
        (&status["specialists"][0]["state"], &status["actions"][0]["state"]),
        (&json!("cancelled"), &json!("refused"))
    );
    assert!(setup.sent().is_empty());
}

#[test]
fn an_action_that_a_mission_and_its_specialist_both_hold_fires_once() {
    let spawn = specialist(json!({"action": "spawn", "text": "Send."}));
    let setup = Setup::new([send("first"), spawn, send("a"), send("a")]);
    let id = setup.start(Mission { actions_per_hour: Some(1), ..plain() });
    let helper = text(&setup.run(&id, "waiting")["specialists"][0]["id"]);
    for (id, state) in [(&id, "waiting"), (&helper, "done_accepted")] {
        let an_hour_on =
            "UPDATE actions SET fired_ms = fired_ms - 3600000, created_ms = created_ms - 3600000";
        setup.db().execute(an_hour_on, []).unwrap();
        setup.wake(id, state);
    }
    assert_eq!(setup.sent(), ["first", "a"]);
}
