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
    assert_eq!((runs.len(), &runs[0]["state"]), (1, &json!("done_verified")));
    assert!(night.tick_after(0).is_empty());
    assert_eq!(night.project.read("calc.sh"), BUGGY);
    assert_eq!(night.project.read(format!("{}/calc.sh", text(&runs[0]["workspace"]))), FIXED);
    let withheld = ["\"bash\"", "mcp__mail", "web_fetch", "remember", "browser", "desktop", "screenshot"];
    assert!(withheld.iter().all(|tool| !night.tools_offered(0).contains(tool)));
    assert_says(last_message(&night.server, 1), "outside the folders that this work may read");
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
