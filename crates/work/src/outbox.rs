//! Notifications. Each is saved with the change that it tells of, and delivered at least once or kept as a dead letter.

use std::ffi::OsString;
use std::time::Duration;

use collie_hooks::Event;
use collie_host::{Environment, Launch, Processes, settings};
use collie_protocol::text::plain;
use rusqlite::{Params, params};
use serde::Serialize;
use serde_json::json;

use crate::clock::SECOND;
use crate::store::{Db, text};
use crate::{Result, Work};

const KEPT: i64 = 1000;
const MAX_ATTEMPTS: i64 = 5;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Notification {
    pub id: i64,
    pub item: String,
    pub title: String,
    pub body: String,
    /// `pending`, `delivered` or `dead`.
    pub state: String,
    pub attempts: i64,
    pub error: String,
}

#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Counts {
    pub pending: i64,
    pub dead: i64,
}

impl Db<'_> {
    pub fn post(&self, item: &str, title: &str, body: &str) -> Result<()> {
        let sql = "INSERT INTO outbox (item, title, body, next_ms) VALUES (?1, ?2, ?3, 0) RETURNING id";
        let id = self.number(sql, [item, title, body])?;
        self.run("DELETE FROM outbox WHERE id <= ?1", [id - KEPT]).map(drop)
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
}

impl Work {
    pub fn notify(&self, title: &str, body: &str) -> Result<()> {
        self.write(|db| db.post("", title, body))
    }

    /// The latest first.
    pub fn notifications(&self, limit: u32) -> Result<Vec<Notification>> {
        self.read(|db| db.notifications("TRUE ORDER BY id DESC LIMIT ?1", [limit]))
    }

    pub fn outbox(&self) -> Result<Counts> {
        self.read(|db| {
            let count = |state: &str| db.number("SELECT count(*) FROM outbox WHERE state = ?1", [state]);
            Ok(Counts { pending: count("pending")?, dead: count("dead")? })
        })
    }

    /// Gives dead letters a new set of attempts, and says how many there were.
    pub fn retry_dead_letters(&self) -> Result<usize> {
        self.write(|db| {
            db.run("UPDATE outbox SET state = 'pending', attempts = 0, next_ms = 0 WHERE state = 'dead'", [])
        })
    }

    /// Makes one attempt at each notification that is due, up to twenty.
    pub async fn deliver(&self) -> Result<()> {
        for due in self.read(|db| {
            db.notifications("state = 'pending' AND next_ms <= ?1 ORDER BY id LIMIT 20", [db.now])
        })? {
            // Putting the next attempt off is the lease: if this process dies, that attempt takes over.
            let take = "UPDATE outbox SET attempts = attempts + 1, next_ms = ?3 WHERE id = ?1 AND attempts = ?2 AND state = 'pending'";
            let wait = (30 * SECOND) << (2 * due.attempts.clamp(0, MAX_ATTEMPTS));
            if self.write(|db| db.run(take, params![due.id, due.attempts, db.now + wait]))? == 0 {
                continue;
            }
            if due.attempts == 0 && due.error.is_empty() {
                let workspace =
                    self.read(|db| db.item(&due.item)).map(|item| item.workspace).unwrap_or_default();
                let fields = json!({"task_id": due.item, "title": due.title, "message": due.body});
                let _ = collie_runtime::announce(
                    &self.host,
                    &self.hook_folder(&workspace),
                    Event::Notification,
                    fields,
                )
                .await;
            }
            let (state, error) = match self.show(&due).await {
                Ok(()) => ("delivered", String::new()),
                Err(error) => (if due.attempts + 1 >= MAX_ATTEMPTS { "dead" } else { "pending" }, error),
            };
            self.write(|db| {
                db.run(
                    "UPDATE outbox SET state = ?2, error = ?3 WHERE id = ?1",
                    params![due.id, state, error],
                )
            })?;
        }
        Ok(())
    }

    async fn show(&self, notification: &Notification) -> std::result::Result<(), String> {
        if !self.host.settings.is_on(settings::NOTIFICATIONS) {
            return Ok(());
        }
        let environment = &mut self.host.secrets().withhold_from(&self.host.environment);
        let words = command(environment, &plain(&notification.title), &plain(&notification.body))?;
        let child = Processes::default()
            .spawn(Launch::silent(words, &self.host.paths.state, environment))
            .map_err(|error| format!("{NOTIFIER} could not start: {error}"))?;
        let exit = tokio::time::timeout(PATIENCE, child.exited()).await;
        child.end().await;
        match exit {
            Ok(0) => Ok(()),
            Ok(exit) => Err(format!("{NOTIFIER} exited with {exit}; is a desktop session running?")),
            Err(_) => Err(format!("{NOTIFIER} did not answer")),
        }
    }
}

/// The program that shows a notification here.
pub const NOTIFIER: &str = match () {
    () if cfg!(windows) => "powershell",
    () if cfg!(target_os = "macos") => "osascript",
    () => "notify-send",
};

/// The words are arguments or variables, and never part of a script.
fn command(
    environment: &mut Environment,
    title: &str,
    body: &str,
) -> std::result::Result<Vec<OsString>, String> {
    let program = environment.find_program(NOTIFIER).ok_or_else(|| format!("{NOTIFIER} is not on PATH"))?;
    // Notification servers read a body as markup.
    let escaped = body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let args = match cfg!(target_os = "macos") {
        true => vec![
            "-e",
            "on run a",
            "-e",
            "display notification (item 2 of a) with title (item 1 of a)",
            "-e",
            "end run",
            "--",
            title,
            body,
        ],
        false if cfg!(windows) => {
            environment.set("COLLIE_TITLE", title);
            environment.set("COLLIE_BODY", body);
            vec!["-NoProfile", "-NonInteractive", "-Command", include_str!("toast.ps1")]
        }
        false => vec!["--app-name=Collie", "--", title, &escaped],
    };
    Ok(std::iter::once(program.into()).chain(args.into_iter().map(OsString::from)).collect())
}
