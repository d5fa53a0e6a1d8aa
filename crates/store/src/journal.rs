//! Opening the journal, and finding sessions in it.

use std::cell::Cell;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_protocol::{Event, EventKind, Message, Mode, ToolCall, Verdict};
use jiff::{Timestamp, ZonedDateTime};
use rusqlite::{Connection, Params, Row, TransactionBehavior, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Fault, StoreError};
use crate::lock::Lock;
use crate::migrations;
use crate::session::Session;

const SELECT_SESSIONS: &str = "SELECT id, workspace, title, created_ms, updated_ms, forked_from, goal, verdict, runner, choices FROM sessions";
const LATEST_FIRST: &str = "ORDER BY used DESC";

#[derive(Debug)]
pub struct Journal {
    pub(crate) connection: Connection,
    path: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct SessionInfo {
    pub id: String,
    pub workspace: String,
    pub title: String,
    pub created_ms: i64,
    pub updated_ms: i64,
    pub forked_from: Option<String>,
    pub goal: Option<String>,
    /// How its work stands. None while a run is under way, or if the last one died.
    pub verdict: Option<Verdict>,
    pub runner: String,
    pub choices: Choices,
}

/// What the user has chosen for one session. None leaves the matter to the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choices {
    pub mode: Option<Mode>,
    /// A command, or `off`.
    pub check: Option<String>,
    pub allow_test_changes: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "body", rename_all = "snake_case")]
pub enum Entry {
    Message(Message),
    Event(Event),
    /// A compaction: these messages stand in for all that came before.
    History(Vec<Message>),
}

impl Choices {
    /// Takes over whatever `newer` has chosen.
    pub fn update(&mut self, newer: Self) {
        self.mode = newer.mode.or(self.mode);
        self.check = newer.check.or(self.check.take());
        self.allow_test_changes = newer.allow_test_changes.or(self.allow_test_changes);
    }
}

impl Entry {
    pub(crate) fn parse(kind: &str, body: &str) -> serde_json::Result<Self> {
        Ok(match kind {
            "message" => Self::Message(serde_json::from_str(body)?),
            "history" => Self::History(serde_json::from_str(body)?),
            _ => Self::Event(serde_json::from_str(body)?),
        })
    }
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let connection = connect(path).map_err(|fault| fault.at(path))?;
        let mut journal = Self { connection, path: path.into() };
        let version: i64 =
            journal.with(|db| Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?))?;
        match usize::try_from(version).unwrap_or(usize::MAX) {
            version if version > migrations::VERSION => return Err(StoreError::Newer(path.into())),
            version if version < migrations::VERSION => {
                migrate(&mut journal).map_err(|fault| fault.at(path))?
            }
            _ => {}
        }
        // A commit survives a crash of Collie at once, and a power cut after the next full sync.
        journal.with(|db| Ok(db.pragma_update(None, "synchronous", "NORMAL")?))?;
        Ok(journal)
    }

    pub fn start_session(self, workspace: &str, title: &str, runner: &str) -> Result<Session, StoreError> {
        let id = self.with(|db| {
            insert_with_new_id(|id, now| {
                let sql =
                    "INSERT OR IGNORE INTO sessions (id, created_ms, updated_ms, workspace, title, runner)
                           VALUES (?1, ?2, ?2, ?3, ?4, ?5)";
                db.execute(sql, params![id, now, workspace, title, runner])
            })
        })?;
        self.resume(&id)
    }

    /// Takes a session for writing, until the result is dropped.
    pub fn resume(self, id: &str) -> Result<Session, StoreError> {
        let info = self.find(id)?;
        let lock = self.with(|_| Ok(Lock::take(self.lock_path(&info.id))?))?;
        let lock = lock.ok_or_else(|| StoreError::SessionInUse(info.id.clone()))?;
        Ok(Session { journal: self, info, messages_added: Cell::new(0), _lock: lock })
    }

    /// Finds a session by its id, or by a start of it that no other shares.
    pub fn find(&self, id: &str) -> Result<SessionInfo, StoreError> {
        let mut found = self.select("WHERE ?1 != '' AND id >= ?1 AND id < ?1 || '~' LIMIT 2", [id])?;
        match (found.pop(), found.pop()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(StoreError::UnknownSession(id.into())),
            (Some(_), Some(_)) => Err(StoreError::AmbiguousSession(id.into())),
        }
    }

    /// The most recently used first.
    pub fn list(&self, workspace: Option<&str>, limit: u32) -> Result<Vec<SessionInfo>, StoreError> {
        match workspace {
            Some(workspace) => self
                .select(&format!("WHERE workspace = ?2 {LATEST_FIRST} LIMIT ?1"), params![limit, workspace]),
            None => self.select(&format!("{LATEST_FIRST} LIMIT ?1"), [limit]),
        }
    }

    /// Files the sessions of the workspace `from` under `to`.
    pub fn move_workspace(&self, from: &str, to: &str) -> Result<(), StoreError> {
        self.with(|db| {
            Ok(db.execute("UPDATE sessions SET workspace = ?2 WHERE workspace = ?1", [from, to]).map(drop)?)
        })
    }

    /// The events that hold what the user and the model said, and those that end or void a reply.
    pub fn dialogue(&self, session: &str) -> Result<Vec<EventKind>, StoreError> {
        self.events_where("kind IN ('start', 'steer', 'text', 'usage', 'retry')", session)
    }

    pub fn count_events(&self, session: &str) -> Result<usize, StoreError> {
        let sql = "SELECT count(*) FROM entries WHERE session = ?1 AND kind NOT IN ('message', 'history')";
        let count: u32 = self.with(|db| Ok(db.query_one(sql, [session], |row| row.get(0))?))?;
        Ok(count as usize)
    }

    pub fn entries(&self, session: &str) -> Result<Vec<Entry>, StoreError> {
        self.entries_where("TRUE", session)
    }

    /// What the session showed, in order.
    pub fn events(&self, session: &str) -> Result<Vec<EventKind>, StoreError> {
        self.events_where("kind NOT IN ('message', 'history')", session)
    }

    pub(crate) fn events_where(&self, condition: &str, session: &str) -> Result<Vec<EventKind>, StoreError> {
        let events = self.entries_where(condition, session)?.into_iter().filter_map(|entry| match entry {
            Entry::Event(event) => Some(event.kind),
            Entry::Message(_) | Entry::History(_) => None,
        });
        Ok(events.collect())
    }

    /// The edits that the tools of the latest run have made.
    pub fn latest_edits(&self, session: &str) -> Result<Vec<EventKind>, StoreError> {
        let latest =
            "kind = 'edit' AND id > (SELECT max(id) FROM entries WHERE session = ?1 AND kind = 'start')";
        self.events_where(latest, session)
    }

    /// The calls that were started and never finished.
    pub fn calls_in_flight(&self, session: &str) -> Result<Vec<ToolCall>, StoreError> {
        let sql = "SELECT call FROM intents WHERE session = ?1";
        self.rows(sql, [session], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))
    }

    /// Copies a session, so that the two can go separate ways.
    /// A worker's thread cannot be shared, so its state is marked `forked`, or dropped if it is not JSON.
    pub fn fork(&self, id: &str) -> Result<SessionInfo, StoreError> {
        self.copy_up_to(&self.find(id)?.id, None)
    }

    /// Copies what came before a session's prompt number `prompt`, counted from 0. The worker's state is dropped.
    pub fn fork_before(&self, id: &str, prompt: u32) -> Result<SessionInfo, StoreError> {
        let sql =
            "SELECT id FROM entries WHERE session = ?1 AND kind = 'start' AND body ->> 'prompt' IS NOT NULL
                   ORDER BY id LIMIT 1 OFFSET ?2";
        self.copy_up_to(
            id,
            Some(self.with(|db| Ok(db.query_one(sql, params![id, prompt], |row| row.get(0))?))?),
        )
    }

    /// `end` is the first entry to leave out.
    fn copy_up_to(&self, original: &str, end: Option<i64>) -> Result<SessionInfo, StoreError> {
        let copy = self.with(|db| {
            let transaction = rusqlite::Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            let copy = insert_with_new_id(|id, now| {
                let sql = "INSERT OR IGNORE INTO sessions
                               (id, created_ms, updated_ms, forked_from, workspace, title, goal, verdict, runner, choices,
                     worker_state)
                           SELECT ?1, ?2, ?2, id, workspace, title, goal, verdict, runner, choices,
                               iif(json_valid(worker_state) AND ?4 IS NULL,
                                   json_set(worker_state, '$.forked', json('true')), NULL)
                           FROM sessions WHERE id = ?3";
                db.execute(sql, params![id, now, original, end])
            })?;
            for sql in [
                "INSERT INTO entries (session, kind, body)
                 SELECT ?1, kind, body FROM entries WHERE session = ?2 AND (?3 IS NULL OR id < ?3) ORDER BY id",
                "INSERT INTO intents SELECT ?1, call_id, call, risk FROM intents WHERE session = ?2 AND (?3 IS NULL
                     OR EXISTS (SELECT 1 FROM entries WHERE session = ?1 AND kind = 'tool_start' AND body ->> 'id' = call_id))",
            ] {
                db.execute(sql, params![copy, original, end])?;
            }
            transaction.commit()?;
            Ok(copy)
        })?;
        self.find(&copy)
    }

    pub(crate) fn lock_path(&self, session: &str) -> PathBuf {
        self.path.with_file_name(format!("{session}.lock"))
    }

    pub(crate) fn entries_where(&self, condition: &str, session: &str) -> Result<Vec<Entry>, StoreError> {
        let sql = format!("SELECT kind, body FROM entries WHERE session = ?1 AND {condition} ORDER BY id");
        self.rows(&sql, [session], |row| {
            Ok(Entry::parse(&row.get::<_, String>(0)?, &row.get::<_, String>(1)?)?)
        })
    }

    /// Has another thread write the commits so far to the disk, so that closing the journal has few left to wait for.
    pub(crate) fn start_syncing(&self) {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        // Closing syncs whatever this does not.
        drop(std::thread::Builder::new().spawn(move || File::open(log)?.sync_data()));
    }

    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Fault>,
    ) -> Result<T, StoreError> {
        work(&self.connection).map_err(|fault| fault.at(&self.path))
    }

    fn select(&self, clauses: &str, params: impl Params) -> Result<Vec<SessionInfo>, StoreError> {
        self.rows(&format!("{SELECT_SESSIONS} {clauses}"), params, session_info)
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T, Fault>,
    ) -> Result<Vec<T>, StoreError> {
        self.with(|db| db.prepare(sql)?.query_and_then(params, read)?.collect())
    }
}

fn connect(path: &Path) -> Result<Connection, Fault> {
    if !path.exists() {
        collie_host::create_private_dir(path.parent().unwrap_or(path))?;
        // SQLite would make it readable by all, and it holds the user's code and conversations.
        collie_host::disk::open_private(path, File::options().append(true))?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    Ok(connection)
}

fn migrate(journal: &mut Journal) -> Result<(), Fault> {
    // The version is read outside the migration's transaction, so two first runs must take turns.
    let turn = File::create(journal.path.with_extension("lock"))?;
    turn.lock()?;
    journal.connection.pragma_update(None, "journal_mode", "WAL")?;
    migrations::all().to_latest(&mut journal.connection)?;
    Ok(())
}

/// Calls `insert` with a fresh id and the time until it adds a row.
fn insert_with_new_id(insert: impl Fn(&str, i64) -> rusqlite::Result<usize>) -> Result<String, Fault> {
    for _ in 0..100 {
        let salt = getrandom::u32().map_err(|error| std::io::Error::other(error.to_string()))?;
        let id = format!("{}-{:04x}", ZonedDateTime::now().strftime("%Y%m%d-%H%M%S"), salt & 0xffff);
        if insert(&id, Timestamp::now().as_millisecond())? > 0 {
            return Ok(id);
        }
    }
    Err(std::io::Error::other("no session id is free").into())
}

fn session_info(row: &Row<'_>) -> Result<SessionInfo, Fault> {
    Ok(SessionInfo {
        id: row.get(0)?,
        workspace: row.get(1)?,
        title: row.get(2)?,
        created_ms: row.get(3)?,
        updated_ms: row.get(4)?,
        forked_from: row.get(5)?,
        goal: row.get(6)?,
        verdict: row.get::<_, Option<String>>(7)?.and_then(|verdict| verdict.parse().ok()),
        runner: row.get(8)?,
        choices: serde_json::from_str(&row.get::<_, String>(9)?).unwrap_or_default(),
    })
}
