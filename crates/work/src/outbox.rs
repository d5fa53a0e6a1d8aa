//! Notifications. Each is saved with the change that it tells of, and delivered at least once or kept as a dead letter.

use std::ffi::OsString;
use std::time::Duration;

use collie_hooks::Event;
use collie_host::{Environment, Launch, Processes, settings};
use collie_protocol::text::plain;
use serde::Serialize;
use serde_json::json;

use crate::clock::SECOND;
use crate::{Result, Work};

const MAX_ATTEMPTS: i64 = 5;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Serialize)]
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
pub struct Counts {
    pub pending: i64,
    pub dead: i64,
}

impl Work {
    pub fn notify(&self, title: &str, body: &str) -> Result<()> {
        self.write(|db| db.post("", title, body))
    }

    /// The latest first.
    pub fn notifications(&self, limit: u32) -> Result<Vec<Notification>> {
        self.read(|db| db.latest_notifications(limit))
    }

    /// Gives dead letters a new set of attempts, and says how many there were.
    pub fn retry_dead_letters(&self) -> Result<usize> {
        self.write(|db| db.revive_dead_letters())
    }

    /// Makes one attempt at each notification that is due, up to twenty.
    pub async fn deliver(&self) -> Result<()> {
        for due in self.read(|db| db.due_notifications())? {
            // The next attempt is scheduled first, so that it still happens if this process dies.
            let wait = (30 * SECOND) << (2 * due.attempts.clamp(0, MAX_ATTEMPTS));
            if !self.write(|db| db.begin_delivery(&due, db.now + wait))? {
                continue;
            }
            if due.attempts == 0 && due.error.is_empty() {
                let fields = json!({"task_id": due.item, "title": due.title, "message": due.body});
                self.tell_hooks(&due.item, Event::Notification, fields).await;
            }
            let (state, error) = match self.show(&due).await {
                Ok(()) => ("delivered", String::new()),
                Err(error) => (if due.attempts + 1 >= MAX_ATTEMPTS { "dead" } else { "pending" }, error),
            };
            self.write(|db| db.end_delivery(&due, state, &error))?;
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
            "display notification (record 2 of a) with title (record 1 of a)",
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
