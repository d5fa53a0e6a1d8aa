//! The tables of what is reported to people: the outbox, workers' heartbeats, and notes.

use rusqlite::{Params, params};

use super::{Db, text};
use crate::Result;
use crate::activity::Heartbeat;
use crate::outbox::{Counts, Notification};

const NOTIFICATIONS_KEPT: i64 = 1000;

impl Db<'_> {
    pub fn post(&self, id: &str, title: &str, body: &str) -> Result<()> {
        let sql = "INSERT INTO outbox (item, title, body, next_ms) VALUES (?1, ?2, ?3, 0) RETURNING id";
        let newest = self.number(sql, [id, title, body])?;
        self.run("DELETE FROM outbox WHERE id <= ?1", [newest - NOTIFICATIONS_KEPT]).map(drop)
    }

    fn notifications(&self, clauses: &str, params: impl Params) -> Result<Vec<Notification>> {
        self.rows(&format!("SELECT * FROM outbox WHERE {clauses}"), params, |row| {
            Ok(Notification {
                id: row.get("id")?,
                item: text(row, "item")?,
                title: text(row, "title")?,
                body: text(row, "body")?,
                state: text(row, "state")?,
                attempts: row.get("attempts")?,
                error: text(row, "error")?,
            })
        })
    }

    pub fn latest_notifications(&self, limit: u32) -> Result<Vec<Notification>> {
        self.notifications("TRUE ORDER BY id DESC LIMIT ?1", [limit])
    }

    pub fn due_notifications(&self) -> Result<Vec<Notification>> {
        self.notifications("state = 'pending' AND next_ms <= ?1 ORDER BY id LIMIT 20", [self.now])
    }

    pub fn count_notifications(&self) -> Result<Counts> {
        let count = |state: &str| self.number("SELECT count(*) FROM outbox WHERE state = ?1", [state]);
        Ok(Counts { pending: count("pending")?, dead: count("dead")? })
    }

    /// Counts an attempt and sets the time of the next. False if another process has taken this attempt.
    pub fn begin_delivery(&self, due: &Notification, next_ms: i64) -> Result<bool> {
        let sql = "UPDATE outbox SET attempts = attempts + 1, next_ms = ?3
                   WHERE id = ?1 AND attempts = ?2 AND state = 'pending'";
        Ok(self.run(sql, [due.id, due.attempts, next_ms])? == 1)
    }

    pub fn end_delivery(&self, due: &Notification, state: &str, error: &str) -> Result<()> {
        self.run("UPDATE outbox SET state = ?2, error = ?3 WHERE id = ?1", params![due.id, state, error])
            .map(drop)
    }

    pub fn revive_dead_letters(&self) -> Result<usize> {
        self.run("UPDATE outbox SET state = 'pending', attempts = 0, next_ms = 0 WHERE state = 'dead'", [])
    }

    pub fn heartbeats(&self) -> Result<Vec<Heartbeat>> {
        self.rows("SELECT * FROM heartbeats ORDER BY worker", [], |row| {
            let state = text(row, "state")?;
            let is_silent = state != "stopped" && row.get::<_, i64>("until_ms")? < self.now;
            Ok(Heartbeat {
                worker: text(row, "worker")?,
                pid: row.get("pid").unwrap_or_default(),
                version: text(row, "version")?,
                state: if is_silent { "silent".into() } else { state },
                detail: text(row, "detail")?,
                at_ms: row.get("at_ms")?,
            })
        })
    }

    pub fn put_heartbeat(&self, worker: &str, state: &str, detail: &str, until_ms: i64) -> Result<()> {
        let (pid, version) = (std::process::id(), env!("CARGO_PKG_VERSION"));
        let sql = "INSERT OR REPLACE INTO heartbeats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
        self.run(sql, params![worker, pid, version, state, detail, self.now, until_ms]).map(drop)
    }

    /// A job that is run again after a crash adds nothing more.
    pub fn add_note(&self, job: &str, text: &str) -> Result<()> {
        self.run("INSERT OR IGNORE INTO notes VALUES (?1, ?2, ?3)", params![job, self.now, text]).map(drop)
    }

    /// The time and the text of every note, or of one job's.
    pub fn notes(&self, job: Option<&str>) -> Result<Vec<(i64, String)>> {
        let sql = "SELECT at_ms, text FROM notes WHERE ?1 IS NULL OR job = ?1 ORDER BY rowid";
        self.rows(sql, [job], |row| Ok((row.get("at_ms")?, text(row, "text")?)))
    }
}
