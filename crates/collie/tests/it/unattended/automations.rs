use super::*;

impl Night {
    fn automate(&self, more: Value) {
        self.json(&["automations", "upsert", &definition(more)]);
    }

    /// Ticks as if `seconds` had passed, and gives the runs that were due.
    fn tick_after(&self, seconds: u32) -> Vec<Value> {
        self.db("work.db")
            .execute("UPDATE automations SET next_ms = next_ms - ?1 * 1000", [seconds])
            .unwrap();
        self.json(&["automations", "tick"])["runs"].as_array().unwrap().clone()
    }
}

fn definition(more: Value) -> String {
    let mut definition =
        json!({"id": "a", "task": "Tidy up.", "trigger": {"provider": "timer", "every_s": 3600}});
    definition.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    definition.to_string()
}

#[test]
fn a_timer_catches_up_once_and_works_in_a_copy_with_no_shell_or_server() {
    let outside = Step::call("read_file", json!({"path": "/etc/passwd"}));
    let night = Night::new([outside, fix()]);
    for consent in ["DESKTOP_CONTROL", "SCREEN_CAPTURE"] {
        assert_eq!(night.project.collie(&["config", consent, "on"]).ran().code, 0);
    }
    night.automate(json!({"workspace": {"source": "."}, "execution": {"check": CHECK}}));
    assert!(night.tick_after(0).is_empty());
    let runs = night.tick_after(100 * 3600 + 1800);
    assert_eq!(
        (runs.len(), &runs[0]["status"], &runs[0]["state"]),
        (1, &json!("succeeded"), &json!("done_verified"))
    );
    assert!(night.tick_after(0).is_empty());
    assert_eq!(night.project.read("calc.sh"), BUGGY);
    assert_eq!(night.project.read(format!("{}/calc.sh", text(&runs[0]["workspace"]))), FIXED);
    let withheld = ["\"bash\"", "mcp__mail", "web_fetch", "remember", "browser", "desktop", "screenshot"];
    assert!(withheld.iter().all(|tool| !night.tools_offered(0).contains(tool)));
    assert_says(last_message(&night.server, 1), "outside the folders that this work may read");
}

#[test]
fn a_run_cannot_get_a_command_run_by_writing_a_check_for_the_gate_to_find() {
    let night = Night::new([write("Makefile", "test:\n\ttrue\n")]);
    night.automate(json!({}));
    let status = night.json(&["mission", "status", &text(&night.tick_after(3600)[0]["id"])]);
    assert_eq!(
        (&status["receipt"]["changed"], &status["receipt"]["check"]),
        (&json!(["Makefile"]), &Value::Null)
    );
}

#[test]
fn a_missed_timer_can_be_left_and_a_day_has_only_so_many_runs() {
    let night = Night::new([]);
    night.automate(json!({"trigger": {"provider": "timer", "every_s": "3600", "catch_up": false}, "budget": {"max_runs_per_day": 1}}));
    assert_eq!([5400, 1800, 3601].map(|seconds| night.tick_after(seconds).len()), [0, 1, 0]);
    assert_says(&night.json(&["automations", "status", "a"])["automations"][0]["note"], "all of its runs");
}

#[test]
fn a_run_fails_at_its_budget() {
    for (budget, cause) in [
        (json!({"max_turns": 2}), "all 2 of its steps"),
        (json!({"max_actions": 1}), "all 1 of its calls"),
        (json!({"max_wall_s": 1}), "1 seconds"),
    ] {
        let first = if budget["max_wall_s"].is_null() { write("a", "") } else { Step::stall() };
        let night = Night::new([first, write("b", ""), write("c", "")]);
        night.automate(json!({ "budget": budget }));
        let run = &night.tick_after(3600)[0];
        assert_eq!(run["status"], "failed");
        assert_says(&run["reason"], cause);
    }
}

#[test]
fn a_file_fires_when_its_condition_comes_to_hold() {
    let night = Night::new([]);
    let trigger =
        json!({"provider": "file", "path": "log", "predicate": {"type": "regex", "value": "ERR(OR)?"}});
    night.automate(json!({"trigger": trigger, "permissions": {"read_roots": ["."]}}));
    let fired = ["fine", "ERROR", "ERROR again", "fine", "ERR"].map(|content| {
        night.project.write("log", content);
        night.tick_after(5).len()
    });
    assert_eq!(fired, [0, 1, 0, 0, 1]);
}

#[test]
fn a_page_fires_when_it_changes_and_not_when_its_server_fails() {
    let pages =
        ModelServer::start([Step::raw("one"), Step::http(503, "down"), Step::raw("one"), Step::raw("two")]);
    let night = Night::new([]);
    night.automate(json!({"trigger": {"provider": "page", "url": pages.url()}, "permissions": {"network_hosts": ["127.0.0.1"]}}));
    night.tick_after(300);
    assert_says(&night.json(&["automations", "list"])["automations"][0]["note"], "private address");
    night.command(&["config", "ALLOW_PRIVATE_ADDRESSES", "on"]).ran();
    assert_eq!([(); 4].map(|()| night.tick_after(300).len()), [0, 0, 0, 1]);
}

#[test]
fn a_continued_automation_remembers_its_last_run() {
    let night = Night::new([Step::say("The count is 41.")]);
    night.automate(json!({"context": {"policy": "continued"}}));
    assert_eq!(night.tick_after(3600)[0]["session"], night.tick_after(3601)[0]["session"]);
    assert_says(night.last_request(), "The count is 41.");
}

#[test]
fn a_definition_that_is_wrong_or_asks_for_too_little_is_refused_with_the_cause() {
    let night = Night::new([]);
    for (more, cause) in [
        (json!({"budget": {"max_turn": 1}}), "unknown field `max_turn`"),
        (json!({"budget": {"max_turns": -1}}), "not a whole number"),
        (
            json!({"trigger": {"provider": "file", "path": "x", "predicate": {"type": "exists", "valeu": 1}}}),
            "valeu",
        ),
        (json!({"version": 2}), "newer Collie"),
        (json!({"id": "../x"}), "`id` must be"),
        (json!({"trigger": {"provider": "timer", "every_s": 0}}), "from 1 up"),
        (json!({"trigger": {"provider": "timer", "at": "25:00"}}), "not a time of day"),
        (
            json!({"trigger": {"provider": "timer", "at": "07:00", "timezone": "Mars/Base"}}),
            "not a time zone",
        ),
        (json!({"trigger": {"provider": "file", "path": "/etc/hosts"}}), "read_roots"),
        (json!({"trigger": {"provider": "page", "url": "https://a.test"}}), "network_hosts"),
        (json!({"trigger": {"provider": "webhook"}}), "webhook_ingest"),
        (json!({"workspace": {"mode": "current"}}), "current_workspace"),
    ] {
        night.refuses(&["automations", "upsert", &definition(more)], cause);
    }
    assert_eq!(night.json(&["automations", "list"])["automations"], json!([]));
}

#[test]
fn a_run_in_one_folder_of_a_repository_gets_no_more_of_it() {
    let read = Step::call("read_file", json!({"path": "../calc.sh"}));
    let night = Night::new([write("../calc.sh", "gone"), write("../made", ""), read, write("made", "")]);
    night.project.write("docs/index.md", "");
    night.automate(json!({"workspace": {"mode": "current", "source": "docs"},
                          "permissions": {"current_workspace": true, "write_roots": ["docs"]}}));
    night.tick_after(3600);
    assert_eq!((night.project.exists("made"), night.project.exists("docs/made")), (false, true));
    assert_says(last_message(&night.server, 3), "outside the folders that this work may read");
}

#[test]
fn a_test_weakened_before_a_crash_does_not_verify_the_run() {
    let night = Night::new([edit("test.sh", "3)\" 5", "3)\" -1"), Step::stall()]);
    night.automate(json!({"trigger": {"provider": "timer", "at": 1}, "workspace": {"source": "."},
                          "execution": {"check": CHECK}}));
    let driver = night.background(&["automations", "tick"]);
    eventually("the edit is made", || night.server.requests().len() == 2);
    drop(driver);
    assert_eq!(night.tick_after(0)[0]["state"], "failed");
}

#[test]
fn a_timer_that_does_not_catch_up_still_fires_on_time_after_missing_others() {
    let night = Night::new([]);
    night.automate(json!({"trigger": {"provider": "timer", "every_s": 3600, "catch_up": false}}));
    assert_eq!(night.tick_after(3 * 3600).len(), 1);
}

#[test]
fn a_page_is_not_followed_to_a_host_off_its_list() {
    let elsewhere = ModelServer::start([Step::raw("a page")]);
    let address = format!("http://localhost:{}/", elsewhere.address().port());
    let pages = ModelServer::start([Step::http(302, "").header("location", &address)]);
    let night = Night::new([]);
    night.command(&["config", "ALLOW_PRIVATE_ADDRESSES", "on"]).ran();
    night.automate(json!({"trigger": {"provider": "page", "url": pages.url()}, "permissions": {"network_hosts": ["127.0.0.1"]}}));
    night.tick_after(300);
    assert_says(&night.json(&["automations", "list"])["automations"][0]["note"], "redirects to a host");
    assert_eq!(elsewhere.connections(), 0);
}
