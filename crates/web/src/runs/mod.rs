//! The runs that this server has started. They belong to it and not to any connection.

mod news;
mod order;
mod run;
#[cfg(test)]
mod typescript_tests;

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use collie_runtime::Surface;
use collie_session::{Command, Session, Use};
use parking_lot::Mutex;
use tokio::sync::watch;

pub(crate) use self::news::{RunNews, RunSummary};
pub(crate) use self::order::{Order, Request, Upload};
pub(crate) use self::run::{Feed, Run};
use crate::failure::Failure;

const MAX_AT_ONCE: usize = 64;
/// Each holds file descriptors, and perhaps MCP servers.
const MAX_IDLE_SESSIONS: usize = 8;
/// How long an idle session keeps its MCP servers and its last run.
const IDLE: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(crate) struct Runs {
    /// Each session's latest run, oldest first. One that is over stays a while, for listeners that are late.
    known: Mutex<Vec<Arc<Run>>>,
    pub pulse: Pulse,
}

/// Counts the changes that every open page should hear of.
#[derive(Clone, Default)]
pub(crate) struct Pulse(watch::Sender<u64>);

impl Pulse {
    pub fn beat(&self) {
        self.0.send_modify(|count| *count += 1);
    }

    pub fn count(&self) -> u64 {
        *self.0.borrow()
    }

    pub async fn after(&self, seen: u64) {
        let _ = self.0.subscribe().wait_for(|count| *count != seen).await;
    }
}

impl Runs {
    pub fn start(self: &Arc<Self>, order: Order) -> Result<Arc<Run>, Failure> {
        let Order { host, mut task, earlier, workspace, choices, accepts, entered } = order;
        let mut known = self.known.lock();
        let last = earlier.as_ref().and_then(|id| known.iter().position(|run| run.is_of(id)));
        if last.is_some_and(|at| !known[at].is_over()) {
            return Err(Failure::conflict("this thread is already at work. Steer it, or stop it first."));
        }
        if known.iter().filter(|run| !run.is_over()).count() >= MAX_AT_ONCE {
            let advice = format!("{MAX_AT_ONCE} runs are under way. Wait for one, or stop one.");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, advice));
        }
        let session = match last {
            Some(at) => known[at].session.clone(),
            None => Session::open(&host, &task, Use::Conversation)?,
        };
        session.choose(&host, |own| own.update(choices))?;
        // The workbench runs a thread's own check before each turn too, and shows it to the model.
        if let Some(check) = session.choices().check {
            task.check = Some(check);
        }
        let run = Run::new(&host, session.clone(), workspace, accepts.is_some(), self.pulse.clone())?;
        let (on_event, on_change) = (run.clone(), run.clone());
        let mut surface = Surface::new(move |event| on_event.report(&event.kind));
        surface.approver = Some(run.clone());
        (surface.cancel, surface.steering) = (run.cancel.clone(), run.steering.clone());
        let command =
            accepts.map_or_else(|| Command::Prompt(task.into()), |turn| Command::Accept(Some(turn)));
        let sent =
            session.send(&host, command, surface, Arc::new(move |change| on_change.report_change(change)));
        let (runs, own) = (self.clone(), run.clone());
        tokio::spawn(async move {
            let outcome = sent.await;
            if let Some(entered) = entered {
                let has_started = outcome.is_ok();
                let _ = tokio::task::spawn_blocking(move || entered.leave(has_started)).await;
            }
            own.end(outcome.map_err(Into::into));
            runs.forget_once_idle(own).await;
        });

        last.map(|at| known.remove(at));
        let idle = known.iter().rev().filter(|run| run.is_over() && run.session.running_jobs() == 0);
        idle.skip(MAX_IDLE_SESSIONS).for_each(|run| drop(run.session.rest()));
        known.push(run.clone());
        self.pulse.beat();
        Ok(run)
    }

    pub fn find(&self, id: &str) -> Option<Arc<Run>> {
        self.known.lock().iter().find(|run| run.id == id).cloned()
    }

    pub fn latest_of(&self, session: &str) -> Option<Arc<Run>> {
        self.known.lock().iter().rfind(|run| run.is_of(session)).cloned()
    }

    pub fn under_way(&self) -> Vec<Arc<Run>> {
        self.known.lock().iter().filter(|run| !run.is_over()).cloned().collect()
    }

    pub async fn stop_all(&self) {
        let runs = self.under_way();
        runs.iter().for_each(|run| run.cancel.cancel());
        for run in runs {
            run.until(Run::is_over).await;
        }
    }

    pub fn forget(&self, run: &Run) {
        self.known.lock().retain(|other| other.id != run.id);
        self.pulse.beat();
    }

    async fn forget_once_idle(&self, run: Arc<Run>) {
        // A later run of its session replaces it, and its events should not outlast that.
        let watched = Arc::downgrade(&run);
        drop(run);
        loop {
            tokio::time::sleep(IDLE).await;
            let Some(run) = watched.upgrade() else { return };
            if run.session.running_jobs() == 0 {
                return self.forget(&run);
            }
        }
    }
}
