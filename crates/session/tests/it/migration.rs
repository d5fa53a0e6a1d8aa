//! A journal of version 1 had messages, and only some events.

use collie_protocol::{Receipt, Stop, Verdict};
use collie_session::Thread;
use serde_json::{Value, json};

use crate::rig::Rig;

fn said(role: &str, texts: &[&str]) -> (&'static str, Value) {
    let blocks: Vec<Value> = texts.iter().map(|text| json!({"type": "text", "text": text})).collect();
    ("message", json!({"role": role, "blocks": blocks}))
}

fn receipt(verdict: Verdict, allow_test_changes: bool) -> (&'static str, Value) {
    let changed = Vec::from_iter((verdict != Verdict::Unchanged).then(|| "calc.sh".into()));
    let mut event = json!(Receipt {
        verdict,
        allow_test_changes,
        changed,
        cause: None,
        stop: Stop::Done,
        ..Receipt::refused(String::new())
    });
    (event["type"], event["seq"]) = ("receipt".into(), 9.into());
    ("event", event)
}

#[test]
fn its_prompts_steering_calls_and_acceptances_become_the_same_items() {
    let rig = Rig::new();
    std::fs::create_dir_all(&rig.host.paths.state).unwrap();
    let db = rusqlite::Connection::open(rig.host.paths.journal()).unwrap();
    db.execute_batch(include_str!("../../../store/src/migrations/1.sql")).unwrap();
    db.execute_batch(
        "INSERT INTO sessions (id, workspace, title, created_ms, updated_ms, runner, verdict)
         VALUES ('old', '/project', '', 1, 1, 'collie', 'unchanged');
         PRAGMA user_version = 1;",
    )
    .unwrap();
    let call = json!({"type": "call", "id": "1", "name": "bash", "args": {"command": "ls"}});
    let rows = [
        said("user", &["The file a.txt: …", "Fix it.\n@\"/tmp/collie-upload-x/a.txt\""]),
        ("message", json!({"role": "assistant", "blocks": [call]})),
        (
            "message",
            json!({"role": "user", "blocks": [{"type": "result", "call_id": "1", "text": "calc.sh"}]}),
        ),
        ("event", json!({"type": "steer", "text": "Be brief.", "seq": 3})),
        said("user", &["Be brief."]),
        said("user", &["Your reply was empty."]),
        said("assistant", &["Done."]),
        receipt(Verdict::TestsChanged, false),
        receipt(Verdict::Verified, true),
        said("user", &["Why?\n\nBefore this, I ran `ls` myself (exit 0)."]),
        receipt(Verdict::Unchanged, false),
    ];
    for (kind, body) in &rows {
        db.execute(
            "INSERT INTO entries (session, kind, body) VALUES ('old', ?1, ?2)",
            [kind, &*body.to_string()],
        )
        .unwrap();
    }

    let thread = Thread::read(&rig.host, "old").unwrap();
    assert_eq!(thread.info.verdict, Some(Verdict::Verified));
    let items = json!(thread.into_items());
    let shown = items.as_array().unwrap().iter().map(|item| {
        let words = item["text"].as_str().or(item["output"].as_str()).or(item["receipt"]["verdict"].as_str());
        format!("{} {} {}", item["turn"], item["kind"].as_str().unwrap(), words.unwrap())
    });
    let expected = [
        "0 prompt Fix it.",
        "0 call calc.sh",
        "0 steering Be brief.",
        "0 told Your reply was empty.",
        "0 reply Done.",
        "0 outcome tests_changed",
        "0 outcome verified",
        "1 prompt Why?",
        "1 outcome unchanged",
    ];
    assert_eq!(shown.collect::<Vec<_>>(), expected);
    assert_eq!(items[0]["attachments"], json!(["a.txt"]));
    let messages: u32 =
        db.query_one("SELECT count(*) FROM entries WHERE kind = 'message'", [], |row| row.get(0)).unwrap();
    assert_eq!(messages as usize, rows.iter().filter(|(kind, _)| *kind == "message").count());
    assert_eq!(db.query_one("SELECT verdict FROM sessions", [], |row| row.get(0)), Ok("verified".to_owned()));
}
