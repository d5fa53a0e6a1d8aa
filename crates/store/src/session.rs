//! Writing to one session.

use std::cell::Cell;

use collie_protocol::{Effect, Event, EventKind, Message, Receipt, ToolCall, ToolResult};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::Serialize;

use crate::error::{Fault, StoreError};
use crate::history;
use crate::journal::{Entry, Journal, SessionInfo};
use crate::lock::Lock;
use crate::manage::insert_event;

const MESSAGES_IN_A_SYNC: usize = 8;

#[derive(Debug)]
pub struct Session {
    pub(crate) journal: Journal,
    pub(crate) info: SessionInfo,
    pub(crate) messages_added: Cell<usize>,
    pub(crate) _lock: Lock,
}

impl Session {
    pub fn info(&self) -> &SessionInfo {
        &self.info
    }

    /// The conversation since the last compaction, ready to send.
    pub fn history(&self) -> Result<Vec<Message>, StoreError> {
        let since_compaction = "kind IN ('message', 'history') AND id >= \
            (SELECT coalesce(max(id), 0) FROM entries WHERE session = ?1 AND kind = 'history')";
        let mut messages = Vec::new();
        for entry in self.journal.entries_where(since_compaction, &self.info.id)? {
            match entry {
                Entry::Message(message) => messages.push(message),
                Entry::History(history) => messages = history,
                Entry::Event(_) => {}
            }
        }
        let in_flight = self.journal.calls_in_flight(&self.info.id)?;
        Ok(history::mend(messages, &in_flight.into_iter().map(|call| call.id).collect()))
    }

    /// The receipt of the latest run that had something to judge.
    pub fn last_judged(&self) -> Result<Option<Receipt>, StoreError> {
        let judged = "kind = 'receipt' AND body ->> 'verdict' != 'unchanged'";
        Ok(match self.journal.events_where(judged, &self.info.id)?.pop() {
            Some(EventKind::Receipt(receipt)) => Some(*receipt),
            _ => None,
        })
    }

    /// What the user has done since the last prompt that reached the conversation.
    pub fn events_since_prompt(&self) -> Result<Vec<EventKind>, StoreError> {
        let since =
            "kind IN ('undo', 'shell', 'rewind', 'errand') AND id > (SELECT coalesce(max(id), 0) FROM entries
            WHERE session = ?1 AND kind = 'start' AND body ->> 'prompt' IS NOT NULL AND id < (
                SELECT max(id) FROM entries
                WHERE session = ?1 AND kind = 'message' AND body ->> '$.blocks[0].type' != 'result'))";
        self.journal.events_where(since, &self.info.id)
    }

    /// Marks the start of a run, and returns the state that `runner` saved in the last one. A `goal`
    /// replaces the standing one.
    pub fn begin_run(&mut self, runner: &str, goal: Option<&str>) -> Result<Option<String>, StoreError> {
        let sql = "UPDATE sessions
                   SET worker_state = iif(runner = ?2, worker_state, NULL), runner = ?2, verdict = NULL,
                       goal = coalesce(?3, goal), updated_ms = ?4
                   WHERE id = ?1 RETURNING worker_state, goal";
        let values = params![self.info.id, runner, goal, Timestamp::now().as_millisecond()];
        let (state, goal) =
            self.journal.with(|db| Ok(db.query_one(sql, values, |row| Ok((row.get(0)?, row.get(1)?)))?))?;
        self.info.goal = goal;
        Ok(state)
    }

    pub fn save_worker_state(&self, state: &str) -> Result<(), StoreError> {
        self.journal.set(&self.info.id, "worker_state", Some(state))
    }

    pub fn add_message(&self, message: &Message) -> Result<(), StoreError> {
        self.journal.with(|db| self.append(db, "message", message))?;
        self.messages_added.update(|count| count + 1);
        if cfg!(unix) && self.messages_added.get().is_multiple_of(MESSAGES_IN_A_SYNC) {
            self.journal.start_syncing();
        }
        Ok(())
    }

    pub fn replace_history(&self, history: &[Message]) -> Result<(), StoreError> {
        self.journal.with(|db| self.append(db, "history", &history))
    }

    /// A receipt also sets the session's verdict.
    pub fn add_events(&self, events: &[Event]) -> Result<(), StoreError> {
        self.journal.with(|db| {
            let transaction = db.unchecked_transaction()?;
            for event in events {
                insert_event(db, &self.info.id, event)?;
                if let EventKind::Receipt(receipt) = &event.kind {
                    let values =
                        params![self.info.id, receipt.verdict.into_str(), Timestamp::now().as_millisecond()];
                    db.execute("UPDATE sessions SET verdict = ?2, updated_ms = ?3 WHERE id = ?1", values)?;
                }
            }
            Ok(transaction.commit()?)
        })
    }

    /// Commits that `call` is about to run. If it reaches outside the project, where nothing can be
    /// undone, the record is on the disk itself before this returns.
    pub fn begin_call(&self, call: &ToolCall, effect: &Effect) -> Result<(), StoreError> {
        let sync = |level| self.journal.with(|db| Ok(db.pragma_update(None, "synchronous", level)?));
        match effect.risk() {
            risk @ "external" => {
                sync("FULL")?;
                self.begin_foreign_call(call, risk)?;
                sync("NORMAL")
            }
            risk => self.begin_foreign_call(call, risk),
        }
    }

    /// Commits a result, and with it the end of its call.
    pub fn finish_call(&self, result: ToolResult) -> Result<(), StoreError> {
        self.journal.with(|db| {
            let transaction = db.unchecked_transaction()?;
            db.prepare_cached("DELETE FROM intents WHERE session = ?1 AND call_id = ?2")?
                .execute([&self.info.id, &result.call_id])?;
            self.append(db, "message", &Message::result(result))?;
            Ok(transaction.commit()?)
        })
    }

    fn append(&self, db: &Connection, kind: &str, body: &impl Serialize) -> Result<(), Fault> {
        let mut insert =
            db.prepare_cached("INSERT INTO entries (session, kind, body) VALUES (?1, ?2, ?3)")?;
        insert.execute([&self.info.id, kind, &serde_json::to_string(body)?])?;
        Ok(())
    }
}
