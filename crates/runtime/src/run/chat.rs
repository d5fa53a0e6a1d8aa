//! A chat: one run after another, and what they hand on.

use std::sync::{Arc, Mutex};

use collie_gate::{Gate, GateError, Judgement, Passes};
use collie_host::Processes;
use collie_protocol::{Cause, Halt, Outcome, Verdict};
use collie_sandbox::Sandbox;
use collie_tools::Jobs;
use collie_verdict::Reason;
use tokio::sync::Notify;

use super::briefing::Briefing;
use super::log::lock;
use super::{Finished, Run, Standing, halt, start};
use crate::budget::{Budget, Meter};
use crate::{Host, StartError, Surface, Task};

/// Each turn is a run of its own, judged against the tree that it started from.
pub struct Chat {
    handle: ChatHandle,
    /// The last turn and its verdict, while that awaits the user's word. It holds the session.
    under_review: Option<(Run, Outcome, Verdict)>,
}

/// What the turns of a chat share. A surface keeps one, to reach a turn that is under way.
#[derive(Clone, Default)]
pub struct ChatHandle {
    pub(super) processes: Processes,
    pub(super) jobs: Jobs,
    pub(super) passes: Passes,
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

    pub(super) fn keep(&self, sandbox: Option<&Arc<Sandbox>>) {
        let mut sandboxes = lock(&self.sandboxes);
        if self.running_jobs() == 0 {
            sandboxes.clear();
        }
        sandboxes.extend(sandbox.cloned());
    }
}

impl Chat {
    pub fn new(handle: ChatHandle) -> Self {
        Self { handle, under_review: None }
    }

    pub async fn turn(&mut self, host: &Host, task: &Task, surface: Surface) -> Result<Finished, StartError> {
        let (mut run, briefing) = self.assemble(host, task, surface)?;
        let finished = run.carry_out(briefing).await;
        self.hold_for_review(run, &finished);
        Ok(finished)
    }

    /// Accepts what the last verdict asked the user to review, and judges that turn again. It reports to that
    /// turn's surface, and asks no model.
    pub async fn accept(&mut self) -> Result<Finished, StartError> {
        let nothing = || StartError::Usage("the last turn left nothing to accept.".into());
        let (mut run, outcome, verdict) = self.under_review.take().ok_or_else(nothing)?;
        run.checks.allow_test_changes |= verdict == Verdict::TestsChanged;
        run.checks.allow_suspect |= verdict == Verdict::Suspect;
        // The first receipt has already accounted for what was spent.
        *lock(&run.harness.meter) = Meter::for_worker(&run.worker.info());
        run.started = std::time::Instant::now();
        let standing = match run.judge().await {
            Ok(judgement) => Standing { outcome, halt: None, judgement },
            Err(halt) => Standing { outcome, judgement: run.give_up().await, halt: Some(halt) },
        };
        let finished = run.finish(standing).await;
        self.hold_for_review(run, &finished);
        Ok(finished)
    }

    fn hold_for_review(&mut self, run: Run, Finished { receipt, .. }: &Finished) {
        let outcome = Outcome { answer: receipt.answer.clone(), blocked: false };
        self.under_review = receipt.verdict.needs_review().then_some((run, outcome, receipt.verdict));
    }

    /// Has the worker summarise the session that `task` names.
    pub async fn compact(
        &mut self,
        host: &Host,
        task: &Task,
        surface: Surface,
    ) -> Result<Finished, StartError> {
        let task = Task { text: "Summarise the conversation.".into(), input: None, ..task.clone() };
        let (mut run, _) = self.assemble(host, &task, surface)?;
        let halt = run.worker.shorten(&run.harness).await.err();
        run.lasting.end_all().await;
        Ok(run.finish(Standing { halt, ..Standing::default() }).await)
    }

    /// Ends the background jobs, and lets go of the session.
    pub async fn leave(&mut self) {
        self.under_review = None;
        self.handle.processes.end_all().await;
        lock(&self.handle.sandboxes).clear();
    }

    fn assemble(
        &mut self,
        host: &Host,
        task: &Task,
        surface: Surface,
    ) -> Result<(Run, Briefing), StartError> {
        self.under_review = None;
        let (mut site, earlier) = start::locate(host, task)?;
        site.chat = Some(self.handle.clone());
        Run::assemble(site, earlier, task, Budget::from_settings(&host.settings), surface)
    }
}

impl Run {
    /// Whether this is a turn of a chat that left nothing to judge, so that its jobs may go on running.
    pub(super) async fn is_quiet_turn(&self, standing: &mut Standing) -> Result<bool, Halt> {
        if self.site.chat.is_none() || self.coach.goes_on_regardless() {
            return Ok(false);
        }
        // An external worker starts again each turn, so nothing of it may be left over.
        if self.worker.info().runner != "collie" {
            return Ok(false);
        }
        if !self.harness.baseline.may_have_changed() {
            return Ok(true);
        }
        let ready = self.harness.baseline.ready().await?;
        let mut gate = ready.gate.lock().await;
        let is_quiet = gate.look().await.map_err(halt)?.is_empty();
        if is_quiet {
            standing.judgement = Some(gate.without_a_check(Cause::NoChange));
        }
        Ok(is_quiet)
    }

    pub(super) async fn judge_unless_skipped(&self, gate: &mut Gate) -> Result<Judgement, GateError> {
        let Some(chat) = &self.site.chat else { return gate.judge(&self.checks).await };
        // Dropping the check ends its processes.
        tokio::select! {
            biased;
            () = chat.skip.notified() => {}
            judgement = gate.judge(&self.checks) => return judgement,
        }
        Ok(gate.unproven(Reason::new(Cause::CheckSkipped)))
    }
}
