//! One run: brief the worker, let it work, judge the result, and go round again while that may help.

pub(crate) mod announce;
mod approval;
mod authorship;
pub(crate) mod baseline;
pub(crate) mod briefing;
mod buffers;
pub(crate) mod chat;
mod guarding;
mod harness;
mod hooks;
pub(crate) mod log;
pub(crate) mod overseen;
pub(crate) mod prefix;
mod receipt;
mod rounds;
mod start;
mod unmasking;
mod unstored;
mod verify_tool;

use std::sync::Arc;
use std::time::Instant;

use collie_gate::{Checks, GateError, Judgement};
use collie_host::Processes;
use collie_protocol::{
    Cause, Control, Effect, EventKind, Halt, Message, Mode, Outcome, Stop, Verdict, Worker,
};
use collie_verdict::Reason;

use self::baseline::{Unsettled, on_disk};
use self::briefing::Briefing;
use self::harness::Harness;
pub use self::receipt::Finished;
use self::rounds::{Coach, Next};
use self::verify_tool::Verify;
use crate::budget::Spending;
use crate::extensions::Recall;
use crate::site::Site;
use crate::{Acceptance, Host, Purpose, RunConfig, StartError, Surface, Task, WorkerChoice};

pub async fn run(
    host: &Host,
    config: &RunConfig,
    task: &Task,
    surface: Surface,
) -> Result<Finished, StartError> {
    let (mut site, earlier) = start::locate(host, config, task)?;
    site.chat.clone_from(&surface.chat);
    if let Some(overseer) = surface.overseer.clone() {
        // An external worker runs tools of its own, which no overseer would see.
        Arc::make_mut(&mut site.config).worker = WorkerChoice::Own;
        let terms = Arc::new(overseer.terms());
        site.conditions.reach.iter_mut().for_each(|reach| reach.network &= !terms.commands_offline);
        site.oversight = Some((overseer, terms));
    }
    let (run, briefing) = Run::assemble(site, earlier, task, Spending::of(config.budget), surface)?;
    Ok(run.drive(briefing).await)
}

pub(crate) struct Run {
    site: Site,
    purpose: Purpose,
    worker: Box<dyn Worker>,
    harness: Harness,
    processes: Processes,
    lasting: Processes,
    verify: Arc<Verify>,
    checks: Checks,
    coach: Coach,
    unsettled: Option<Unsettled>,
    recalls: Vec<Recall>,
    recalled: usize,
    session: String,
    sandbox: &'static str,
    route: Option<String>,
    started: Instant,
}

/// How far a run has got.
#[derive(Default)]
struct Standing {
    outcome: Outcome,
    halt: Option<Halt>,
    /// None while nothing can have changed, and there is no check to run.
    judgement: Option<Judgement>,
}

impl Standing {
    fn stop(&self) -> Stop {
        let ended = if self.outcome.blocked { Stop::Blocked } else { Stop::Done };
        self.halt.as_ref().map_or(ended, |halt| halt.stop)
    }
}

impl Run {
    pub(crate) async fn drive(mut self, briefing: Briefing) -> Finished {
        let (mut standing, log) = (Standing::default(), self.harness.log.clone());
        let played = tokio::select! {
            played = self.pursue(briefing, &mut standing) => played,
            never = log.keep_storing() => match never {},
        };
        for source in &self.site.extensions.sources {
            source.end_run().await;
        }
        if let Err(halt) = played {
            self.processes.end_all().await;
            standing.judgement = self.give_up().await;
            let overseer = self.harness.overseer.as_ref().filter(|_| halt.stop == Stop::Cancelled);
            let suspension = overseer.and_then(|overseer| overseer.suspension());
            standing.halt = Some(suspension.map_or(halt, |reason| Halt::new(Stop::Suspended, reason)));
        }
        self.lasting.end_all().await;
        self.finish(standing).await
    }

    async fn pursue(&mut self, briefing: Briefing, standing: &mut Standing) -> Result<(), Halt> {
        match std::mem::take(&mut self.purpose) {
            Purpose::Work => self.play(briefing, standing).await,
            Purpose::Compact => self.worker.shorten(&self.harness).await,
            Purpose::Accept(acceptance) => self.accept(*acceptance, standing).await,
        }
    }

    async fn accept(&mut self, acceptance: Acceptance, standing: &mut Standing) -> Result<(), Halt> {
        let Acceptance { receipt, reproductions, .. } = acceptance;
        let since = receipt.start_tree.unwrap_or_default();
        self.harness.baseline.secure().await?.workspace.load(&since).map_err(|_| {
            Halt::error(
                "the files that this turn started from are no longer kept, so it cannot be judged again.",
            )
        })?;
        self.unsettled = Some(Unsettled { since, sessions: vec![receipt.session], is_always_due: true });
        self.checks.allow_test_changes =
            receipt.allow_test_changes || receipt.verdict == Verdict::TestsChanged;
        self.checks.allow_suspect = receipt.allow_suspect || receipt.verdict == Verdict::Suspect;
        reproductions.into_iter().for_each(|command| drop(self.verify.name(command)));
        standing.outcome.answer = receipt.answer;
        self.processes.end_all().await;
        standing.judgement = self.judge().await?;
        Ok(())
    }

    /// An error means that no verdict could be reached. A worker's own halt is not one: its work is judged.
    async fn play(&mut self, briefing: Briefing, standing: &mut Standing) -> Result<(), Halt> {
        self.open_overseen().await?;
        let request = briefing.request().to_owned();
        let mut prompt = self.brief(briefing).await?;
        self.harness.hook_start(&mut prompt, &request).await?;
        let mut prompt = self.harness.log.record(prompt)?;
        loop {
            standing.halt = None;
            match self.set_to_work(prompt).await {
                Ok(outcome) => standing.outcome = outcome,
                Err(halt) if halt.stop.is_interruption() => return Err(halt),
                Err(halt) => standing.halt = Some(halt),
            }
            if standing.halt.is_none() {
                match self.harness.hook_stop(&standing.outcome).await {
                    Ok(None) => {}
                    Ok(Some(more)) => {
                        prompt = self.harness.record(more)?;
                        continue;
                    }
                    Err(halt) if halt.stop.is_interruption() => return Err(halt),
                    Err(halt) => standing.halt = Some(halt),
                }
            }
            if self.is_quiet_turn(standing).await? {
                return Ok(());
            }
            // Nothing that the worker started may touch the files, or answer a test, from here on.
            self.processes.end_all().await;
            let judgement = match self.judge().await? {
                Some(judgement) => standing.judgement.insert(judgement).clone(),
                None => return Ok(()),
            };
            let next = match self.coach.next(standing.stop(), &standing.outcome.answer, &judgement) {
                Next::Finish(why) => {
                    why.into_iter().for_each(|why| self.harness.emit(EventKind::notice(why)));
                    return Ok(());
                }
                Next::Reply { notice, prompt } => {
                    self.harness.emit(EventKind::notice(notice));
                    prompt
                }
                Next::Afresh { notice, prompt } => {
                    self.harness.emit(EventKind::notice(notice));
                    self.harness.replace_history(&[])?;
                    self.worker.restore(Vec::new(), None);
                    prompt
                }
            };
            prompt = self.harness.record(next)?;
        }
    }

    /// Another agent writes with tools of its own. Where those cannot be watched, its whole turn is one command.
    async fn set_to_work(&mut self, prompt: Message) -> Result<Outcome, Halt> {
        let is_own = !self.worker.info().is_external;
        let is_seen = self.harness.baseline.is_watched || is_own;
        if !is_own {
            self.harness.guard.before_commands().await;
        }
        if is_seen || self.site.mode == Mode::Plan {
            return self.worker.work(prompt, &self.harness).await;
        }
        let recording = self.harness.baseline.secure().await?.recording.clone();
        let unwatched = on_disk(move || recording.unwatched()).await?;
        let worked = self.worker.work(prompt, &self.harness).await;
        on_disk(move || unwatched.end()).await.and(worked)
    }

    async fn brief(&mut self, mut briefing: Briefing) -> Result<Message, Halt> {
        self.recall_for(&mut briefing).await;
        if let Some(check) = &self.checks.user {
            let ready = self.harness.baseline.secure().await?;
            self.harness.guard.before_commands().await;
            let run = ready.gate.lock().await.run_at_start(check).await.map_err(halt)?;
            self.harness.guard.review().await;
            briefing.add_check(check, &run, &ready.start);
        }
        Ok(briefing.message())
    }

    /// A memory that cannot be read is no reason to refuse the work.
    async fn recall_for(&mut self, briefing: &mut Briefing) {
        for recall in std::mem::take(&mut self.recalls) {
            let task = briefing.request().to_owned();
            let found = tokio::task::spawn_blocking(move || recall(&task)).await;
            let notice = match found.map_err(|cause| cause.to_string()).flatten() {
                Ok(None) => continue,
                Ok(Some((notes, text))) => {
                    briefing.add_notes(text);
                    self.recalled += notes;
                    format!("recalled {}", collie_protocol::text::count(notes, "note"))
                }
                Err(cause) => format!("nothing was recalled: {cause}"),
            };
            self.harness.emit(EventKind::notice(notice));
        }
    }

    async fn judge(&mut self) -> Result<Option<Judgement>, Halt> {
        let has_baseline = self.unsettled.as_ref().is_some_and(|unsettled| unsettled.is_always_due);
        if !self.harness.baseline.may_have_changed() && !self.coach.goes_on_regardless() {
            return Ok(None);
        }
        let ready = self.harness.baseline.ready().await?;
        let mut gate = ready.gate.lock().await;
        let mut changes = gate.look().await.map_err(halt)?;
        // Otherwise resuming would be enough to have a weakened test, or a broken one, taken as given.
        let is_due = self.checks.is_named || has_baseline || !changes.is_empty();
        if let Some(Unsettled { since, mut sessions, .. }) = self.unsettled.take_if(|_| is_due)
            && let Ok(since) = ready.workspace.load(&since)
        {
            sessions.push(self.session.clone());
            // A session's checkpoints age away, and those of unattended work do not.
            if !ready.recording.include(&sessions, &since).map_err(Halt::error)?
                && self.site.oversight.is_none()
            {
                ready.recording.include_all(&since);
            }
            changes = gate.look().await.map_err(halt)?;
        }
        self.checks.reproductions = self.verify.named();
        if self.checks.user.is_none() && !changes.is_empty() {
            self.checks.project = self.site.project_checks(&gate).map_err(halt)?;
            // Nobody named these commands, so they get no more authority than one that the worker chose. No hook
            // fires for them, since it could change the files that are about to be judged.
            for check in &self.checks.project {
                let effect = Effect::Command { command: check.command.clone(), unconfined: false };
                if let Err(why) = self.harness.approve_without_hooks(EventKind::CHECK_ID, &effect).await {
                    let cause =
                        if why == approval::DECLINED { Cause::CheckDeclined } else { Cause::CheckRefused };
                    return Ok(Some(gate.unproven(Reason::new(cause).quoting(&why))));
                }
            }
        }
        if self.checks.user.is_some()
            || !self.checks.project.is_empty()
            || !self.checks.reproductions.is_empty()
        {
            self.harness.guard.before_commands().await;
        }
        let judged = self.judge_unless_skipped(&mut gate).await;
        self.harness.guard.review().await;
        judged.map(Some).map_err(halt)
    }

    /// Says what changed, though no check can be run on it.
    async fn give_up(&self) -> Option<Judgement> {
        if !self.harness.baseline.may_have_changed() {
            return None;
        }
        let ready = self.harness.baseline.ready().await.ok()?;
        let mut gate = ready.gate.lock().await;
        let is_known = gate.look().await.is_ok() && !self.checks.is_named;
        let cause = Cause::Interrupted;
        Some(if is_known { gate.without_a_check(cause) } else { gate.unproven(Reason::new(cause)) })
    }
}

fn halt(error: GateError) -> Halt {
    match error {
        GateError::Cancelled => Halt::cancelled(),
        error => Halt::error(error),
    }
}

pub(crate) fn millis_since(start: Instant) -> u64 {
    u64::try_from(start.elapsed().as_millis()).unwrap_or(u64::MAX)
}
