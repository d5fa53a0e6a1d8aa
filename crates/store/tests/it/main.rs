#![allow(clippy::unwrap_used)]

use std::fs;

use collie_protocol::{Block, Effect, Message, Role, ToolCall, ToolResult};
use collie_store::{Journal, Session, StoreError};
use serde_json::json;
use tempfile::TempDir;

fn open(folder: &TempDir) -> Journal {
    Journal::open(&folder.path().join("journal.db")).unwrap()
}

fn start(folder: &TempDir) -> Session {
    open(folder).start_session("/project", "title", "collie").unwrap()
}

fn call(id: &str) -> ToolCall {
    ToolCall::new(id, "bash", json!({}))
}

#[test]
fn after_a_crash_every_call_has_a_truthful_result_in_order() {
    let folder = TempDir::new().unwrap();
    let session = start(&folder);
    let calls = ["running", "finished", "waiting"].map(|id| Block::Call(call(id)));
    session.add_message(&Message { role: Role::Assistant, blocks: calls.into() }).unwrap();
    session.begin_call(&call("running"), &Effect::Internal).unwrap();
    session.begin_call(&call("finished"), &Effect::Internal).unwrap();
    session.finish_call(ToolResult::error("finished", "exit 1")).unwrap();
    session.finish_call(ToolResult::error("a sub-task's call", "stray")).unwrap();
    let id = session.info().id.clone();
    drop(session);

    assert_eq!(open(&folder).calls_in_flight(&id).unwrap(), [call("running")]);
    let history = open(&folder).resume(&id).unwrap().history().unwrap();
    let results = history.iter().flat_map(Message::results);
    let sentences: Vec<_> = results.map(|result| result.text.split('.').next().unwrap()).collect();
    assert_eq!(sentences, ["ERROR: outcome unknown", "exit 1", "ERROR: not run"]);
}

#[test]
fn a_compaction_shortens_the_history_and_not_the_record() {
    let folder = TempDir::new().unwrap();
    let session = start(&folder);
    session.add_message(&Message::user("long")).unwrap();
    session.replace_history(&[Message::user("summary")]).unwrap();
    session.add_message(&Message::assistant("next")).unwrap();
    assert_eq!(session.history().unwrap(), [Message::user("summary"), Message::assistant("next")]);
    assert_eq!(open(&folder).entries(&session.info().id).unwrap().len(), 3);
}

#[test]
fn a_session_has_one_writer_and_a_fork_goes_its_own_way() {
    let folder = TempDir::new().unwrap();
    let session = start(&folder);
    session.add_message(&Message::user("shared")).unwrap();
    let id = &session.info().id;
    assert!(matches!(open(&folder).resume(id), Err(StoreError::SessionInUse(_))));

    let fork = open(&folder).resume(&open(&folder).fork(id).unwrap().id).unwrap();
    fork.add_message(&Message::assistant("only here")).unwrap();
    assert_eq!((session.history().unwrap().len(), fork.history().unwrap().len()), (1, 2));
    assert!(matches!(open(&folder).find(&id[..2]), Err(StoreError::AmbiguousSession(_))));
    assert!(matches!(open(&folder).find("%"), Err(StoreError::UnknownSession(_))));
}

#[test]
fn a_workers_state_goes_back_only_to_that_worker_and_the_goal_stands() {
    let folder = TempDir::new().unwrap();
    let mut session = start(&folder);
    session.begin_run("collie", Some("stay small")).unwrap();
    session.save_worker_state("state").unwrap();
    assert_eq!(session.begin_run("collie", None).unwrap().as_deref(), Some("state"));
    assert_eq!(session.begin_run("another", None).unwrap(), None);
    assert_eq!(session.info().goal.as_deref(), Some("stay small"));
}

#[test]
fn a_newer_or_damaged_journal_is_refused_untouched() {
    let folder = TempDir::new().unwrap();
    let (newer, damaged) = (folder.path().join("newer.db"), folder.path().join("damaged.db"));
    rusqlite::Connection::open(&newer).unwrap().pragma_update(None, "user_version", 99).unwrap();
    fs::write(&damaged, "not a database ".repeat(100)).unwrap();
    for (path, advice) in [(newer, "Update Collie"), (damaged, "Move the file away")] {
        let before = fs::read(&path).unwrap();
        let message = Journal::open(&path).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
        assert_eq!(fs::read(&path).unwrap(), before);
    }
}

#[test]
fn many_first_runs_at_once_all_get_a_session() {
    let folder = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| start(&folder).add_message(&Message::user("hello")).unwrap());
        }
    });
    assert_eq!(open(&folder).list(Some("/project"), 100).unwrap().len(), 8);
}

#[test]
fn a_version_1_journal_keeps_its_order_and_from_then_on_the_clock_cannot_upset_it() {
    let folder = TempDir::new().unwrap();
    let db = rusqlite::Connection::open(folder.path().join("journal.db")).unwrap();
    db.execute_batch(include_str!("../../src/migrations/1.sql")).unwrap();
    db.execute_batch(
        "INSERT INTO sessions (id, workspace, title, created_ms, updated_ms, runner)
         VALUES ('ahead', '/project', '', 1, 9000000000000, 'collie'), ('old', '/project', '', 2, 2, 'collie');
         PRAGMA user_version = 1;",
    )
    .unwrap();
    let order =
        || open(&folder).list(Some("/project"), 9).unwrap().into_iter().map(|it| it.id).collect::<Vec<_>>();
    assert_eq!(order(), ["ahead", "old"]);
    let new = start(&folder).info().id.clone();
    assert_eq!(order(), [&new, "ahead", "old"]);
    open(&folder).resume("old").unwrap().begin_run("collie", None).unwrap();
    assert_eq!(order(), ["old", &new, "ahead"]);
}
