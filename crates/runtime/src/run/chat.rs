//! A chat: one run after another, and what they hand on.

use std::any::Any;
use std::sync::Arc;

use collie_gate::{Gate, GateError, Judgement, PassingRuns};
use collie_host::Processes;
use collie_library::SkillCopies;
use collie_protocol::{Cause, Control, Effect, EventKind, Halt, Kept, Mode};
use collie_sandbox::Sandbox;
use collie_tools::{Jobs, Lasting, Suspended};
use collie_verdict::Reason;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::control::Controller;
use super::separation::Separation;
use super::{Progress, Run, halt};

/// What the turns of a chat share. A surface keeps one, to reach a turn that is under way.
#[derive(Clone, Default)]
pub struct ChatHandle {
    pub(super) processes: Processes,
    pub(super) lasting: Lasting,
    pub(crate) separation: Separation,
    pub(crate) skill_copies: SkillCopies,
    pub(super) passes: PassingRuns,
    kept: Arc<Mutex<Vec<Arc<dyn Kept>>>>,
    skip: Arc<Notify>,
    mode: Arc<Mutex<Option<Mode>>>,
    /// A sandbox may own the temporary folder and the caches of a job that is still running.
    sandboxes: Arc<Mutex<Vec<Arc<Sandbox>>>>,
}

impl ChatHandle {
    /// Ends the check that is judging a turn, which is then `unproven`. At any other time it does nothing.
    pub fn skip_check(&self) {
        self.skip.notify_waiters();
    }

    /// A turn that is under way asks whatever `mode` would, as well as whatever its own mode does.
    pub fn choose_mode(&self, mode: Option<Mode>) {
        *self.mode.lock() = mode;
    }

    pub(super) fn chosen_mode(&self) -> Option<Mode> {
        *self.mode.lock()
    }

    pub fn jobs(&self) -> &Jobs {
        &self.lasting.jobs
    }

    /// The chat's one `T`, which is made when it is first asked for.
    pub fn kept<T: Kept + Default>(&self) -> Arc<T> {
        let mut all = self.kept.lock();
        let found = all.iter().find_map(|kept| (kept.clone() as Arc<dyn Any + Send + Sync>).downcast().ok());
        found.unwrap_or_else(|| {
            let new = Arc::new(T::default());
            all.push(new.clone());
            new
        })
    }

    /// Ends the jobs, and whatever else the turns have left running.
    pub async fn end_jobs(&self) {
        let all = std::mem::take(&mut *self.kept.lock());
        for kept in all {
            kept.end().await;
        }
        self.jobs().clear();
        self.processes.end_all().await;
        self.sandboxes.lock().clear();
    }

    pub(super) fn keep(&self, sandbox: Option<&Arc<Sandbox>>) {
        let mut sandboxes = self.sandboxes.lock();
        if self.jobs().running() == 0 {
            sandboxes.clear();
        }
        sandboxes.extend(sandbox.cloned());
    }
}

impl Run {
    /// Whether this is a turn of a chat that left nothing to judge, so that all that it started may go on running.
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

    /// Ends all that the worker started, but for the jobs of a chat. Says whether anything else was still running.
    pub(super) async fn end_commands(&self) -> bool {
        let jobs = &self.control.jobs;
        if self.context.chat.is_none() || self.worker.info().is_external {
            jobs.stop_for_check(false).await;
        }
        let spared: Vec<_> = jobs.children().into_iter().map(|(child, _)| child).collect();
        self.control.guard.processes.end_all_but(&spared).await
    }

    pub(super) async fn judge_unless_skipped(&self, gate: &mut Gate) -> Result<Judgement, GateError> {
        let Some(chat) = &self.context.chat else { return gate.judge(&self.checks).await };
        let has_jobs = self.separator.has_jobs();
        let judging = async {
            if !self.has_checks() {
                return gate.judge(&self.checks).await;
            }
            let looking_again = async {
                // A job may have written since the last look.
                if has_jobs {
                    gate.look().await?;
                }
                gate.judge(&self.checks).await
            };
            self.separator.around(looking_again).await
        };
        // Dropping the check ends its processes.
        tokio::select! {
            biased;
            () = chat.skip.notified() => {}
            judgement = Box::pin(judging) => return judgement,
        }
        Ok(gate.unproven(Reason::new(Cause::CheckSkipped)))
    }
}

impl Controller {
    /// Starts again the jobs that were stopped for a check, and tells the user of any that have ended.
    pub(super) async fn tend_jobs(&self) {
        for Suspended { id, command, unconfined } in self.jobs.suspended() {
            // Its script may have changed since it was approved, so the policy rules on it again.
            let is_allowed =
                self.approval.decide("job", &Effect::Command { command, unconfined }).await.is_ok();
            if self.jobs.restart(id, is_allowed) {
                let notice = format!(
                    "job {id} was stopped so that it could not affect the check, and has started again"
                );
                self.notes
                    .add_news(format!("[{notice}. A check or a reproduction has to start its own server.]"));
                self.emit(EventKind::notice(notice));
            }
        }
        self.jobs.take_ends_for_user().into_iter().for_each(|end| self.emit(EventKind::notice(end.summary)));
    }
}
