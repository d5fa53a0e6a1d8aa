//! The starting tree. It is read while the first request is in flight, and nothing may write until it has been.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use collie_gate::Gate;
use collie_protocol::text::some_of;
use collie_protocol::{CancellationToken, EventKind, Halt};
use collie_workspace::{CheckpointId, Tree, Workspace};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::sync::Mutex;

use super::git_watch::GitWatch;
use super::log::Log;
use crate::site::Site;

const TOO_LARGE: &str =
    "this folder is too large to record whole, so changes may be missed and cannot all be undone";

pub(crate) struct Baseline {
    reading: Shared<BoxFuture<'static, Result<Arc<Ready>, Halt>>>,
    cancel: CancellationToken,
    log: Arc<Log>,
    session: String,
    label: String,
    checkpoint: Mutex<Option<(CheckpointId, GitWatch)>>,
    may_have_changed: AtomicBool,
}

pub(crate) struct Ready {
    pub workspace: Arc<Workspace>,
    pub start: Tree,
    pub gate: Mutex<Gate>,
}

impl Baseline {
    pub fn start_reading(
        site: &Site,
        session: &str,
        label: &str,
        log: &Arc<Log>,
        cancel: &CancellationToken,
    ) -> Self {
        let (site, events, gate_cancel) = (site.clone(), log.clone(), cancel.clone());
        let reading = tokio::task::spawn_blocking(move || {
            let workspace = Arc::new(Workspace::open(&site.root, &site.data).map_err(Halt::error)?);
            let start = workspace.snapshot().map_err(Halt::error)?;
            let setup =
                site.gate_setup(workspace.clone(), gate_cancel, Arc::new(move |event| events.emit(event)));
            let passes = site.chat.map(|chat| chat.passes).unwrap_or_default();
            let gate =
                Gate::new(setup, start.clone()).sharing(passes).withholding(site.extensions.withheld.clone());
            Ok(Arc::new(Ready { gate: Mutex::new(gate), workspace, start }))
        });
        Self {
            reading: reading.map(|joined| joined.map_err(Halt::error).flatten()).boxed().shared(),
            cancel: cancel.clone(),
            log: log.clone(),
            session: session.into(),
            label: label.into(),
            checkpoint: Mutex::default(),
            may_have_changed: AtomicBool::new(false),
        }
    }

    pub async fn ready(&self) -> Result<Arc<Ready>, Halt> {
        tokio::select! {
            biased;
            ready = self.reading.clone() => ready,
            () = self.cancel.cancelled() => Err(Halt::cancelled()),
        }
    }

    /// Makes the starting tree something that `undo` can go back to, even after a crash.
    pub async fn secure(&self) -> Result<Arc<Ready>, Halt> {
        let ready = self.ready().await?;
        let mut checkpoint = self.checkpoint.lock().await;
        if checkpoint.is_none() {
            let begun = ready.workspace.begin_checkpoint(&self.session, &self.label, &ready.start);
            *checkpoint = Some((begun.map_err(Halt::error)?, GitWatch::start(ready.workspace.root())));
            self.may_have_changed.store(true, Ordering::Relaxed);
            if !ready.start.complete() {
                self.log.emit(EventKind::notice(TOO_LARGE));
            }
        }
        Ok(ready)
    }

    /// Secures the starting tree, and tells the gate that a worker is about to write.
    pub async fn hand_over(&self) -> Result<(), Halt> {
        self.secure().await?.gate.lock().await.hand_over().map_err(Halt::error)
    }

    /// False for a run that has only read, which then needs no second look at the workspace.
    pub fn may_have_changed(&self) -> bool {
        self.may_have_changed.load(Ordering::Relaxed)
    }

    pub async fn close(&self, end: &Tree) -> Result<(), Halt> {
        let Some((checkpoint, git)) = self.checkpoint.lock().await.take() else { return Ok(()) };
        if let changed @ [_, ..] = git.changed().as_slice() {
            let advice = "Git runs that outside the sandbox, and undo does not cover it, so read it first";
            self.log.emit(EventKind::notice(format!("the run changed {}. {advice}", some_of(changed))));
        }
        self.ready().await?.workspace.finish_checkpoint(checkpoint, end).map_err(Halt::error)
    }
}
