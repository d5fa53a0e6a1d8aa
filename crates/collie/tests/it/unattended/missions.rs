use super::*;

const CODE: [&str; 3] = ["--code", "--verify-command", CHECK];

#[test]
fn starting_saves_a_mission_and_asks_no_model_and_the_gate_verifies_it() {
    let night = Night::new([fix()]);
    let id = night.start(&CODE);
    night.mission("status", &id[..8], &[], "queued");
    assert!(night.server.requests().is_empty());
    let status = night.mission("run", &id, &[], "done_verified");
    assert_eq!(status["receipt"]["changed"], json!(["calc.sh"]));
    assert_eq!(status["receipt"]["check"]["after"]["exit"], 0);
    assert_eq!(night.json(&["mission", "ls"])["missions"][0]["id"], *id);
    night.refuses(&["mission", "pause", &id], "has ended as done_verified");
}

#[test]
fn a_reviewed_action_waits_for_its_nonce_and_then_fires_once_as_it_was_shown() {
    let night = Night::new([send("hello"), send("hello"), done()]);
    let id = night.start(&["--review"]);
    let action = night.mission("run", &id, &[], "needs_you")["pending"].clone();
    assert_eq!((&action["args"], night.sent().len()), (&json!({"text": "hello"}), 0));
    night.refuses(&["mission", "confirm", &id], "nothing was approved");
    night.refuses(&["mission", "continue", &id], "confirm, deny, cancel");

    let nonce = text(&action["nonce"]);
    night.mission("confirm", &id, &[&nonce], "queued");
    night.refuses(&["jobs", "confirm", &nonce], "no such action is waiting");
    night.mission("run", &id, &[], "needs_you");
    assert_eq!(night.sent(), ["hello"]);
    assert_says(last_message(&night.server, 2), "Not run again");
    assert_eq!(night.json(&["jobs", "receipts"])["receipts"][0]["output"], "sent hello");
}

#[test]
fn an_undone_mission_stands_as_unchanged_though_the_user_edited_between_its_runs() {
    let night = Night::new([write("notes.sh", ""), send("hello"), fix()]);
    let id = night.start(&[&CODE[..], &["--review"]].concat());
    let nonce = text(&night.mission("run", &id, &[], "needs_you")["pending"]["nonce"]);
    night.project.write("mine", "");
    night.mission("confirm", &id, &[&nonce, "--run"], "done_verified");
    let verdict = || night.json(&["sessions"])["sessions"][0]["verdict"].clone();
    assert_eq!(verdict(), "verified");
    assert_eq!(night.command(&["undo", "--yes"]).ran().code, 0);
    assert_eq!((verdict(), night.project.exists("notes.sh")), (json!("unchanged"), false));
}

#[test]
fn the_saved_autonomy_mode_applies_unless_a_flag_says_otherwise() {
    let night = Night::new([send("a"), send("b")]);
    night.command(&["config", "MISSION_AUTONOMY", "review"]).ran();
    let reviewed = night.start(&[]);
    night.mission("run", &reviewed, &[], "needs_you");
    night.mission("run", &night.start(&["--auto"]), &[], "needs_you");
    assert_eq!(night.sent(), ["b"]);
    night.mission("deny", &reviewed, &["--run"], "needs_you");
    assert_says(night.last_request(), "The user denied");
    assert_eq!(night.sent(), ["b"]);
}

#[test]
fn a_pause_waits_for_the_call_in_hand_and_a_cancel_does_not() {
    let held = |name: &str| bash(&format!("echo $$ > {name}; until [ -e {name}.go ]; do sleep 0.05; done"));
    let night = Night::new([held("first"), held("second")]);
    let id = night.start(&["--workspace", "."]);
    let mut driver = night.background(&["mission", "run", &id]);
    night.project.await_process("first");
    night.mission("pause", &id, &[], "pausing");
    night.refuses(&["mission", "resume", &id], "is pausing");
    night.project.write("first.go", "");
    driver.0.wait().unwrap();
    night.mission("status", &id, &[], "paused");
    assert_eq!(night.server.requests().len(), 1);

    let mut driver = night.background(&["mission", "resume", &id, "--run"]);
    let command = night.project.await_process("second");
    night.mission("cancel", &id, &[], "cancelled");
    driver.0.wait().unwrap();
    assert!(!command.is_alive());
}

#[test]
fn a_mission_keeps_its_model_whatever_the_settings_become() {
    let (night, other) = (Night::new([]), model([]));
    let id = night.start(&["--model", "frozen"]);
    let mut run = night.command(&["mission", "run", &id]);
    run.env("COLLIE_BASE_URL", other.base_url())
        .env("COLLIE_API_KEY", "the-other-key")
        .env("COLLIE_PROVIDER", "openai")
        .ran();
    assert_eq!(
        (night.server.requests()[0].json()["model"].as_str(), other.connections()),
        (Some("frozen"), 0)
    );
    assert_eq!(night.server.requests()[0].header("authorization"), None);
}

#[test]
fn eight_processes_racing_for_one_mission_make_one_driver() {
    let night = Night::new([bash("echo $$ >> drivers; until [ -e go ]; do sleep 0.05; done"), send("once")]);
    let id = night.start(&["--workspace", "."]);
    let mut racers: Vec<Child> =
        (0..8).map(|_| night.command(&["mission", "run", &id]).spawn().unwrap()).collect();
    eventually("seven give up", || {
        racers.iter_mut().filter_map(|racer| racer.try_wait().unwrap()).count() == 7
    });
    night.project.write("go", "");
    let ended: Vec<Ran> = racers.into_iter().map(|racer| racer.wait_with_output().unwrap().into()).collect();
    assert_eq!(
        ended.iter().filter(|ran| ran.stderr.contains("already has a driver")).count(),
        7,
        "{ended:#?}"
    );
    assert_eq!((night.project.read("drivers").lines().count(), night.sent()), (1, vec!["once".into()]));
}

#[test]
fn missions_fire_their_hooks_and_one_can_hold_back_completion() {
    let night = Night::new([fix(), done(), write("CHANGES", "fixed")]);
    let log = night.project.root().join("heard");
    let hook = |more: &str| json!([{"hooks": [{"type": "command", "command": format!("cat >> {}; {more}", log.display())}]}]);
    let events = json!({
        "TaskCreated": hook("true"),
        "TaskCompleted": hook("test -e CHANGES || { echo write CHANGES >&2; exit 2; }"),
        "Notification": hook("true"),
    });
    night.project.write(night.state("hooks.json"), json!({ "hooks": events }).to_string());
    night.json(&["hooks", "trust", "--yes"]);
    let id = night.start(&CODE);
    night.mission("run", &id, &[], "done_verified");
    assert_says(night.last_request(), "write CHANGES");
    let heard: Vec<Value> =
        night.project.read(&log).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let names: Vec<String> = heard.iter().map(|event| text(&event["hook_event_name"])).collect();
    assert_eq!(names, ["TaskCreated", "TaskCompleted", "TaskCompleted", "Notification"]);
    assert!(heard.iter().all(|event| event["task_id"] == *id));
}

#[test]
fn the_key_of_the_usual_provider_is_not_sent_to_another_that_work_names() {
    let night = Night::new([]);
    let collie = |usual: &str, args: &[&str]| {
        let mut command = night.command(args);
        command.env_remove("COLLIE_BASE_URL").env("OLLAMA_HOST", night.server.url());
        command.env("COLLIE_PROVIDER", usual).env("COLLIE_API_KEY", format!("key-of-{usual}")).ran()
    };
    let id = text(&collie("ollama", &["mission", "start", "x", "--json"]).json()["id"]);
    let automation = json!({"id": "a", "task": "x", "execution": {"provider": "ollama", "model": "m"},
                            "trigger": {"provider": "timer", "at": 1}});
    collie("ollama", &["automations", "upsert", &automation.to_string()]);
    for args in [
        &["mission", "run", &id][..],
        &["mission", "start", "x", "--provider", "ollama", "--run"],
        &["automations", "tick"],
    ] {
        let before = night.server.requests().len();
        collie("openai-compat", args);
        assert_eq!(night.server.requests()[before].header("authorization"), None, "{args:?}");
    }
}

#[test]
fn undo_does_not_take_the_users_own_work_back_to_a_missions_baseline() {
    let night = Night::new([]);
    night.start(&CODE);
    night.project.write("mine.txt", "x");
    night.command(&["undo", "--yes"]).ran();
    assert!(night.project.exists("mine.txt"));
}

#[test]
fn the_diff_and_the_undo_of_a_mission_cover_all_of_its_stretches_and_nothing_of_the_users() {
    let nap = Step::call("wait", json!({"seconds": 600, "reason": "The build is slow."}));
    let night = Night::new([write("plan.md", "x"), nap, fix()]);
    let id = night.start(&CODE);
    night.mission("run", &id, &[], "waiting");
    night.project.write("mine.txt", "x");
    let changed = night.mission("check", &id, &["--run"], "done_verified")["receipt"]["changed"].clone();
    assert_eq!(changed, json!(["calc.sh", "plan.md"]));
    assert_eq!(night.json(&["undo"])["restored"], json!(["calc.sh", "plan.md"]));
    assert!(night.project.exists("mine.txt"));
}

#[test]
fn a_ceiling_on_cost_needs_a_price_at_the_start_and_then_holds() {
    let night = Night::new([bash("true").usage(2_000_000, 0), bash("false")]);
    night.refuses(&["mission", "start", "x", "--max-cost", "1"], "no known price");
    assert_says(
        &night.json(&["jobs", "ask", "x", "--leash", r#"{"spend_max_usd":2}"#])["reason"],
        "is $2.00,",
    );
    for price in ["PRICE_INPUT", "PRICE_OUTPUT"] {
        night.command(&["config", price, "1"]).ran();
    }
    let id = night.start(&["--max-cost", "1"]);
    assert_eq!(night.mission("run", &id, &[], "needs_you")["reason"], "It has spent its $1.00.");
}

#[test]
fn an_old_empty_folder_goes_by_itself_and_one_with_a_result_only_when_the_user_says_so() {
    let night = Night::new([write("result.txt", "42"), done(), write("other.txt", "1")]);
    let [full, lent, empty, unfinished, recent] = [(); 5].map(|()| night.start(&[]));
    for id in [&full, &lent, &empty, &unfinished, &recent] {
        night.mission("run", id, &[], "needs_you");
    }
    let folder = |id: &str| night.state("work/folders").join(id);
    night.start(&["--workspace", folder(&lent).to_str().unwrap()]);
    for id in [&full, &lent, &empty] {
        night.mission("accept", id, &[], "done_accepted");
    }
    night.db("work.db").execute("UPDATE items SET updated_ms = updated_ms - 31 * 86400000", []).unwrap();
    night.mission("accept", &recent, &[], "done_accepted");
    let kept = || [&full, &lent, &empty, &unfinished, &recent].map(|id| folder(id).exists());
    assert_eq!(kept(), [true, true, false, true, true]);

    night.refuses(&["mission", "prune"], "Add --yes to delete 1 folder");
    assert_eq!(night.project.read(folder(&full).join("result.txt")), "42");
    assert_eq!(night.json(&["mission", "prune", "--yes"])["pruned"][0]["id"], *full);
    assert_eq!(kept(), [false, true, false, true, true]);
    night.mission("status", &full, &[], "done_accepted");
}

#[test]
fn the_flags_of_start_and_continue_set_a_missions_authority_and_limits() {
    let night = Night::new([]);
    let flags = "--review --domains a.test,*.b.test --repeatable mcp__docs__* --actions-per-hour 2 --max-actions 3 \
                 --max-steps 4 --max-total-tokens 5000";
    let id = night.start(&flags.split(' ').collect::<Vec<_>>());
    let status = night.mission("run", &id, &[], "needs_you");
    let given = ["irreversible", "domains", "repeatable"].map(|key| &status["authority"][key]);
    assert_eq!(json!(given), json!(["confirm", ["a.test", "*.b.test"], ["mcp__docs__*"]]));
    let limits = |status: &Value| {
        json!(
            ["actions_per_hour", "max_actions", "max_steps", "max_tokens"].map(|key| &status["limits"][key])
        )
    };
    assert_eq!(limits(&status), json!([2, 3, 4, 5000]));
    let raised = ["--max-actions", "6", "--max-steps", "7", "--note", "Go on.", "--run"];
    assert_eq!(limits(&night.mission("continue", &id, &raised, "needs_you")), json!([2, 6, 7, 5000]));
    assert_says(night.last_request(), "\"Go on.\"");
}
