//! One view of all that is going on, and of the processes that keep it going. Its cost does not grow with history.

use collie_store::SessionInfo;
use rusqlite::params;
use serde::Serialize;

use crate::automation::Automation;
use crate::outbox::Counts;
use crate::recovery::Uncertain;
use crate::store::text;
use crate::view::Summary;
use crate::{Kind, Result, Work};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Activity {
    pub inbox: Vec<Summary>,
    pub recovery: Vec<Uncertain>,
    pub missions: Vec<Summary>,
    pub specialists: Vec<Summary>,
    pub jobs: Vec<Summary>,
    pub automations: Vec<Automation>,
    pub runs: Vec<Run>,
    pub health: Health,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Run {
    #[serde(flatten)]
    pub session: SessionInfo,
    /// `running`, `interrupted`, or its verdict.
    pub state: &'static str,
}

/// Holds no prompt, result or token, so that it can be pasted into a bug report.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Health {
    pub workers: Vec<Heartbeat>,
    pub notifications: Counts,
    pub queued: i64,
    pub running: i64,
    pub waiting: i64,
    pub needs_you: i64,
    pub recovery_required: i64,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Heartbeat {
    pub worker: String,
    pub pid: u32,
    pub version: String,
    /// As the worker last reported it, or `silent` if that report has run out.
    pub state: String,
    pub detail: String,
    pub at_ms: i64,
}

impl Health {
    pub fn is_running(&self, worker: &str) -> bool {
        self.workers.iter().any(|it| it.worker == worker && it.state == "running")
    }
}

impl Work {
    pub fn activity(&self, limit: u32) -> Result<Activity> {
        let (recovery, journal) = (self.uncertain()?, self.journal()?);
        let runs = journal.list(None, limit)?.into_iter().map(|session| {
            let unfinished = || if journal.is_live(&session.id) { "running" } else { "interrupted" };
            Run { state: session.verdict.map_or_else(unfinished, |verdict| verdict.name()), session }
        });
        Ok(Activity {
            inbox: self.inbox()?,
            recovery,
            missions: self.list(Kind::Mission, limit)?,
            specialists: self.list(Kind::Specialist, limit)?,
            jobs: self.list(Kind::Job, limit)?,
            automations: self.automations(None, 1)?,
            runs: runs.collect(),
            health: self.health()?,
        })
    }

    pub fn health(&self) -> Result<Health> {
        let notifications = self.outbox()?;
        self.read(|db| {
            let count = |state: &str| db.number("SELECT count(*) FROM items WHERE state = ?1", [state]);
            let workers = db.rows("SELECT * FROM heartbeats ORDER BY worker", [], |row| {
                let state = text(row, "state")?;
                let is_silent = state != "stopped" && row.get::<_, i64>("until_ms")? < db.now;
                Ok(Heartbeat {
                    worker: text(row, "worker")?,
                    pid: row.get("pid").unwrap_or_default(),
                    version: text(row, "version")?,
                    state: if is_silent { "silent".into() } else { state },
                    detail: text(row, "detail")?,
                    at_ms: row.get("at_ms")?,
                })
            })?;
            Ok(Health {
                workers,
                notifications,
                queued: count("queued")?,
                running: count("running")? + count("pausing")?,
                waiting: count("waiting")?,
                needs_you: count("needs_you")?,
                recovery_required: count("recovery_required")?,
            })
        })
    }

    /// Reports on `worker`, from this process. The report holds for `lasts`.
    pub fn beat(&self, worker: &str, state: &str, detail: &str, lasts: std::time::Duration) -> Result<()> {
        let (version, lasts) =
            (env!("CARGO_PKG_VERSION"), i64::try_from(lasts.as_millis()).unwrap_or(i64::MAX));
        self.write(|db| {
            let values = params![
                worker,
                std::process::id(),
                version,
                state,
                detail,
                db.now,
                db.now.saturating_add(lasts)
            ];
            db.run("INSERT OR REPLACE INTO heartbeats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", values).map(drop)
        })
    }
}
