//! The runs that this server has started. They belong to it and not to any connection.

mod engine;
mod order;
mod run;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use tokio::sync::watch;

use self::engine::{Engine, Work};
pub(crate) use self::order::{Order, Prompt, Request};
pub(crate) use self::run::{Place, Run};
use crate::failure::Failure;
use crate::lock;

const MAX_AT_ONCE: usize = 64;
/// Each holds file descriptors, and perhaps MCP servers.
const MAX_IDLE_ENGINES: usize = 8;

#[derive(Default)]
pub(crate) struct Runs {
    /// Each engine's latest run, oldest first. One that is over stays a while, for listeners that are late.
    known: Mutex<Vec<(Arc<Run>, Engine)>>,
    /// What the model should be told with a session's next task.
    asides: Mutex<HashMap<String, Vec<String>>>,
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
    pub fn start(self: &Arc<Self>, mut order: Order) -> Result<Arc<Run>, Failure> {
        let mut known = lock(&self.known);
        let session = order.place.session.clone();
        let earlier = session.as_deref().and_then(|session| latest(&known, session));
        if earlier.as_ref().is_some_and(|(run, _)| !run.is_over()) {
            return Err(Failure::conflict("this thread is already at work. Steer it, or stop it first."));
        }
        if known.iter().filter(|(run, _)| !run.is_over()).count() >= MAX_AT_ONCE {
            let advice = format!("{MAX_AT_ONCE} runs are under way. Wait for one, or stop one.");
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, advice));
        }
        let asides = session.and_then(|session| lock(&self.asides).remove(&session));
        order.task.input = asides.map(|asides| asides.join("\n"));
        let run = Run::new(order.place.clone(), Some(order.prompt.clone()), self.pulse.clone())?;
        let work = Work::Turn(Box::new(order));
        let taken = match earlier {
            Some((_, engine)) => engine.offer(&run, work).map(|()| engine),
            None => Err(work),
        };
        let engine = taken.or_else(|work| Engine::start(self, &run, work))?;
        Ok(self.enrol(&mut known, run, engine))
    }

    /// Judges a session's last turn again, by the tests as it left them.
    pub fn accept_tests(&self, place: Place) -> Result<Arc<Run>, Failure> {
        let mut known = lock(&self.known);
        let too_late = || {
            Failure::conflict(
                "that change to the tests can no longer be accepted here. Send the task again with test changes allowed.",
            )
        };
        let earlier = place.session.as_deref().and_then(|session| latest(&known, session));
        let (earlier, engine) = earlier.filter(|(run, _)| run.close_review()).ok_or_else(too_late)?;
        let run = earlier.sequel(place)?;
        engine.offer(&run, Work::AcceptTests).map_err(|_| too_late())?;
        Ok(self.enrol(&mut known, run, engine))
    }

    fn enrol(&self, known: &mut Vec<(Arc<Run>, Engine)>, run: Arc<Run>, engine: Engine) -> Arc<Run> {
        known.retain(|(_, other)| *other != engine);
        for (run, engine) in known.iter().rev().filter(|(run, _)| run.is_over()).skip(MAX_IDLE_ENGINES) {
            run.close_review();
            engine.dismissal.cancel();
        }
        known.push((run.clone(), engine));
        self.pulse.beat();
        run
    }

    pub fn find(&self, id: &str) -> Option<Arc<Run>> {
        lock(&self.known).iter().find(|(run, _)| run.id == id).map(|(run, _)| run.clone())
    }

    pub fn latest_of(&self, session: &str) -> Option<Arc<Run>> {
        latest(&lock(&self.known), session).map(|(run, _)| run)
    }

    pub fn under_way(&self) -> Vec<Arc<Run>> {
        lock(&self.known).iter().map(|(run, _)| run).filter(|run| !run.is_over()).cloned().collect()
    }

    /// Notes that a session's files were changed behind its back, which also ends any review of them.
    pub fn note_aside(&self, session: &str, aside: String) {
        lock(&self.asides).entry(session.into()).or_default().push(aside);
        self.latest_of(session).inspect(|run| _ = run.close_review());
        self.pulse.beat();
    }

    pub async fn stop_all(&self) {
        let runs = self.under_way();
        runs.iter().for_each(|run| run.cancel.cancel());
        for run in runs {
            run.until(Run::is_over).await;
        }
    }

    fn forget(&self, retired: &Engine) {
        lock(&self.known).retain(|(_, engine)| engine != retired);
        self.pulse.beat();
    }
}

fn latest(known: &[(Arc<Run>, Engine)], session: &str) -> Option<(Arc<Run>, Engine)> {
    known.iter().rfind(|(run, _)| run.session().as_deref() == Some(session)).cloned()
}
