//! A chat: one run after another, and what they hand on.

use std::sync::Arc;

use collie_gate::{Gate, GateError, Judgement, PassingRuns};
use collie_host::Processes;
use collie_protocol::{Cause, Halt};
use collie_sandbox::Sandbox;
use collie_tools::Jobs;
use collie_verdict::Reason;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Progress, Run, halt};

/// What the turns of a chat share. A surface keeps one, to reach a turn that is under way.
#[derive(Clone, Default)]
pub struct ChatHandle {
    pub(super) processes: Processes,
    pub(super) jobs: Jobs,
    pub(super) passes: PassingRuns,
    skip: Arc<Notify>,
    /// A sandbox may own the temporary folder and the caches of a job that is still running.
    sandboxes: Arc<Mutex<Vec<Arc<Sandbox>>>>,
}

impl ChatHandle {
    /// Ends the check that is judging a turn, which is then `unproven`. At any other time it does nothing.
    pub fn skip_check(&self) {
        self.skip.notify_waiters();
    }

    pub fn running_jobs(&self) -> usize {
        self.jobs.running()
    }

    pub async fn end_jobs(&self) {
        self.processes.end_all().await;
        self.sandboxes.lock().clear();
    }

    pub(super) fn keep(&self, sandbox: Option<&Arc<Sandbox>>) {
        let mut sandboxes = self.sandboxes.lock();
        if self.running_jobs() == 0 {
            sandboxes.clear();
        }
        sandboxes.extend(sandbox.cloned());
    }
}

impl Run {
    /// Whether this is a turn of a chat that left nothing to judge, so that its jobs may go on running.
    pub(super) async fn is_unchanged_turn(&self, progress: &mut Progress) -> Result<bool, Halt> {
        if self.context.chat.is_none() || self.planner.repeats_without_a_change() {
            return Ok(false);
        }
        // An external worker starts again each turn, so nothing of it may be left over.
        if self.worker.info().is_external {
            return Ok(false);
        }
        if !self.control.baseline.may_have_changed() {
            return Ok(true);
        }
        let ready = self.control.baseline.ready().await?;
        let mut gate = ready.gate.lock().await;
        let is_quiet = gate.look().await.map_err(halt)?.is_empty();
        if is_quiet {
            progress.judgement = Some(gate.without_a_check(Cause::NoChange));
        }
        Ok(is_quiet)
    }

    pub(super) async fn judge_unless_skipped(&self, gate: &mut Gate) -> Result<Judgement, GateError> {
        let Some(chat) = &self.context.chat else { return gate.judge(&self.checks).await };
        // Dropping the check ends its processes.
        tokio::select! {
            biased;
            () = chat.skip.notified() => {}
            judgement = gate.judge(&self.checks) => return judgement,
        }
        Ok(gate.unproven(Reason::new(Cause::CheckSkipped)))
    }
}
