use super::*;

impl Night {
    /// Starts `args`, and kills it once the server has had its call.
    fn die_inside_send(&self, args: &[&str]) -> Value {
        let driver = self.background(args);
        eventually("the effect happens", || !self.sent().is_empty());
        assert_eq!(self.json(&["recovery", "ls"])["recovery"], json!([]), "a live run's call is no doubt");
        drop(driver);
        self.json(&["recovery", "ls"])["recovery"][0].clone()
    }
}

#[test]
fn a_run_that_died_inside_a_tool_is_listed_and_told_what_its_user_found() {
    let night = Night::new([send("hang")]);
    let session = text(&night.die_inside_send(&["run", "Send.", "--mode", "auto"])["session"]);
    assert_says(night.command(&["recovery", "show", &session]).ran().stdout, "\"text\": \"hang\"");
    assert_eq!(night.json(&["activity"])["runs"][0]["state"], "interrupted");
    let reconcile =
        ["recovery", "reconcile", &session, "--resolution", "completed", "--note", "It is in Sent.", "--yes"];
    night.refuses(&reconcile[..7], "add --yes");
    night.refuses(&["recovery", "reconcile", &session, "--yes"], "--resolution");
    night.json(&reconcile);
    night.refuses(&reconcile, "no such uncertain call");
    night.json(&["run", "--resume", &session]);
    assert_says(night.last_request(), "it took effect. Do not repeat it. It is in Sent.");
    assert_eq!(night.sent().len(), 1);
}

#[test]
fn a_mission_that_died_inside_an_action_goes_nowhere_until_it_is_reconciled() {
    let night = Night::new([send("hang"), send("hang")]);
    let id = night.start(&[]);
    assert_eq!(night.die_inside_send(&["mission", "run", &id])["item"], *id);
    assert_eq!(night.mission("status", &id, &[], "recovery_required")["actions"][0]["state"], "executing");
    for verb in ["run", "continue", "check", "resume", "accept"] {
        night.refuses(&["mission", verb, &id], "is recovery_required");
    }
    let mistyped = ["mission", "reconcile", &id, "--resolution", "cancel", "--call", "other", "--yes"];
    night.refuses(&mistyped, "no such uncertain call");
    for _ in 0..2 {
        night.mission("reconcile", &id, &["--resolution", "completed", "--yes"], "queued");
    }
    night.mission("run", &id, &[], "needs_you");
    assert_eq!(night.sent().len(), 1);
}

#[test]
fn an_action_that_the_journal_lost_in_a_power_cut_is_still_in_doubt() {
    let night = Night::new([send("hang")]);
    let id = night.start(&[]);
    let driver = night.background(&["mission", "run", &id]);
    eventually("the effect happens", || !night.sent().is_empty());
    drop(driver);
    night.db("journal.db").execute("DELETE FROM intents", []).unwrap();
    assert_eq!(night.json(&["recovery", "ls"])["recovery"][0]["args"]["text"], "hang");
    night.mission("reconcile", &id, &["--resolution", "cancel", "--yes"], "cancelled");
    assert_eq!(night.json(&["recovery", "ls"])["recovery"], json!([]));
}

#[test]
fn an_action_that_times_out_needs_recovery_and_may_be_tried_again_if_it_did_not_fire() {
    let night = Night::new([send("hang"), send("hang")]);
    night.command(&["config", "MCP_CALL_TIMEOUT", "4"]).ran();
    let id = night.start(&[]);
    night.mission("run", &id, &[], "recovery_required");
    let status = night.mission(
        "reconcile",
        &id,
        &["--resolution", "not_fired", "--yes", "--run"],
        "recovery_required",
    );
    assert_eq!(
        (&status["actions"][0]["state"], &status["actions"][1]["state"]),
        (&json!("refused"), &json!("executing"))
    );
}

#[test]
fn a_run_that_died_inside_another_agents_own_tool_is_listed() {
    let project = Project::with_bug();
    let frame = |kind: &str, id: &str| {
        let item = json!({"id": id, "type": "command_execution", "command": format!("make {id}"), "exit_code": 0, "status": "completed"});
        format!("echo '{}'\n", json!({"type": kind, "item": item}))
    };
    let frames =
        [frame("item.started", "build"), frame("item.completed", "build"), frame("item.started", "deploy")];
    project.fake("codex", "99.0.0", &format!("{}sleep 600", frames.concat()));
    let mut run = Background(
        project.with_fakes(&["run", "Ship.", "--runner", "codex-exec", "--stream-json"]).spawn().unwrap(),
    );
    let mut events = std::io::BufRead::lines(std::io::BufReader::new(run.0.stdout.take().unwrap()));
    assert!(events.any(|event| event.unwrap().contains("make deploy")));
    drop(run);
    let listed = project.collie(&["recovery", "ls", "--json"]).ran().json()["recovery"].clone();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["args"]["command"]), (1, &json!("make deploy")));
}

#[test]
fn a_pause_outlasts_a_crash_inside_the_call_that_it_was_waiting_for() {
    let night = Night::new([send("hang")]);
    let id = night.start(&[]);
    let driver = night.background(&["mission", "run", &id]);
    eventually("the effect happens", || !night.sent().is_empty());
    night.mission("pause", &id, &[], "pausing");
    drop(driver);
    night.mission("status", &id, &[], "recovery_required");
    night.mission("reconcile", &id, &["--resolution", "completed", "--yes"], "paused");
    night.mission("resume", &id, &["--run"], "needs_you");
}
