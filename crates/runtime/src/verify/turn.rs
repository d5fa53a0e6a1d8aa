//! A turn of an agent that Collie does not drive. The agent calls Collie when a prompt is sent, and each time that it
//! is about to stop. Each call is a process of its own, so the turn is a value that the caller stores in between.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use collie_gate::{CHECKS_FILE, Checks, Judgement};
use collie_protocol::text::{abridge, one_line};
use collie_protocol::{
    Author, Block, Cause, EventKind, Explanation, Message, Mode, Outcome, Prompt, Receipt, Role, Stop,
    Verdict,
};
use collie_store::{Journal, StoreError};
use collie_verdict::Reason;
use collie_workspace::{Bookmark, CheckpointId, Tree, Workspace};
use serde::{Deserialize, Serialize};

use super::{Verification, Verifier};
use crate::context::RunContext;
use crate::run::log::Log;
use crate::run::rounds::{ABOUT_SOURCE, ABOUT_TESTS, REPAIR, finding};
use crate::{Host, ProjectCheck, RunConfig, StartError, Surface};

/// With the three other questions, this stays under the eight stops that Claude Code lets a hook refuse.
const MAX_REPAIRS: u32 = 4;
/// The agents cut a longer message from a hook, or move it to a file.
const MAX_FINDING_BYTES: usize = 6000;
const ABOUT_PROOF: &str = "Nothing proves the change yet. Add a test that fails without it and passes with it, \
    where the project's check runs it. If it cannot be tested, leave everything as it is and say why.";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GuardedTurn {
    pub root: PathBuf,
    /// The session that holds the conversation's turns. None until one of them has changed a file.
    pub session: Option<String>,
    /// A pull or a change of branch has brought in other people's work, which is not judged.
    pub has_arrivals: bool,
    cwd: PathBuf,
    start: Bookmark,
    /// These two are as they were at the start, so that the agent cannot choose its own judge.
    check: ProjectCheck,
    checks_file: Option<String>,
    /// The prompts that are not in the journal yet, with their secrets masked.
    prompts: Vec<String>,
    /// How many events of this turn are in the journal.
    events: u64,
    label: String,
    checkpoint: Option<CheckpointId>,
    handed_back: Vec<Verdict>,
}

/// A prompt that is safe to store. Making one searches the project, which can be done while its baseline is taken.
pub struct MaskedPrompt(String);

impl MaskedPrompt {
    pub fn new(host: &Host, root: &Path, text: &str) -> Self {
        Self(host.secrets_in(root).redacted(text.trim()).into_owned())
    }
}

/// What the agent reports as it is about to stop.
pub struct Stopping<'a> {
    /// The key of the worker that could go on with the session.
    pub runner: &'a str,
    pub model: &'a str,
    pub answer: &'a str,
    pub may_hand_back: bool,
    pub time_limit: Duration,
}

pub enum Ending {
    /// The agent is to go on, and to be told `message`.
    HandedBack {
        verdict: Verdict,
        reason: String,
        message: String,
    },
    Over(Box<Receipt>),
}

/// A turn whose change is in the journal and can be undone, and has yet to be judged.
pub struct Stopped<'a> {
    verifier: Verifier,
    stopping: Stopping<'a>,
    start: Tree,
    now: Tree,
}

impl GuardedTurn {
    /// Takes the baseline. That is one look at the files, and nothing is stored in the journal.
    pub fn begin(host: &Host, cwd: &Path, session: Option<String>) -> Result<Self, StartError> {
        let (root, cwd) = host.locate(cwd)?;
        let start = Workspace::open(&root, &host.paths.state)?.bookmark()?;
        Ok(Self {
            checks_file: checks_file_in(&root),
            start,
            check: host.project_check(),
            root,
            session,
            has_arrivals: false,
            cwd,
            prompts: Vec::new(),
            events: 0,
            label: String::new(),
            checkpoint: None,
            handed_back: Vec::new(),
        })
    }

    pub fn began(&self) -> SystemTime {
        self.start.made
    }

    pub fn add_prompt(&mut self, prompt: MaskedPrompt) {
        self.prompts.push(prompt.0);
    }

    /// Ends the turn if it has left nothing to check or to store, and then gives the reason for its verdict. That costs
    /// one `stat` for each file, unless one has changed.
    pub fn end_if_idle(&mut self, host: &Host) -> Result<Option<Reason>, StartError> {
        if self.events > 0 {
            return Ok(None);
        }
        let workspace = Workspace::open(&self.root, &host.paths.state)?;
        let on_disk = workspace.snapshot()?;
        let is_idle = on_disk.digest() == self.start.digest || {
            let (start, now) = self.trees(&workspace)?;
            start == now
        };
        if !is_idle {
            return Ok(None);
        }
        self.prompts.clear();
        Ok(Some(self.reason_for_equal_trees(&workspace, &on_disk)))
    }

    /// No tree holds an ignored file, so equal trees do not show that nothing changed.
    fn reason_for_equal_trees(&self, workspace: &Workspace, now: &Tree) -> Reason {
        let ignored = workspace.ignored_changes_since(&self.start, now);
        Reason::new(if ignored.is_empty() { Cause::NoChange } else { Cause::OnlyIgnoredChanged })
            .files(&ignored)
    }

    /// The tree that the turn is measured from, and the files as they are.
    fn trees(&mut self, workspace: &Workspace) -> Result<(Tree, Tree), StartError> {
        let (start, now) = workspace.since_bookmark(&self.start)?;
        self.has_arrivals = start.digest() != self.start.digest;
        Ok((start, now))
    }

    /// Whether the turn has changed the checks by which later turns will be judged.
    pub fn has_changed_the_checks(&self) -> bool {
        self.checks_file != checks_file_in(&self.root)
    }

    /// Stores the turn so far, with a checkpoint. The caller saves the turn before it goes on to the checks, which may
    /// be long, so that a kill loses nothing.
    pub fn stop<'a>(
        &mut self,
        host: &Host,
        stopping: Stopping<'a>,
        surface: Surface,
    ) -> Result<Stopped<'a>, StartError> {
        let mut config = RunConfig::resolve(host)?;
        config.check = self.check.clone();
        let cwd = if self.cwd.is_dir() { &self.cwd } else { &self.root };
        let mut context = RunContext::new(host, &config, cwd)?;
        context.watch_commands();
        let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
        let (start, now) = self.trees(&workspace)?;

        let secrets = context.secrets();
        if self.label.is_empty() {
            let task = self.prompts.first().map_or("work after the last turn", String::as_str);
            self.label = one_line(&secrets.refresh().redacted(task), 80);
        }
        let session = self.open_session(host, stopping.runner)?;
        let id = session.info().id.clone();
        let log =
            Arc::new(Log::new(surface.on_event.clone(), Some(session), secrets).after_events(self.events));
        let verifier = Verifier { context, workspace, log, surface, started: Instant::now() };
        self.store_conversation(&verifier, &id, &stopping)?;
        if let Some(earlier) = self.checkpoint.take() {
            verifier.workspace.withdraw_checkpoint(&id, earlier)?;
        }
        self.checkpoint = verifier.workspace.checkpoint_between(&id, &self.label, &start, &now)?;
        Ok(Stopped { verifier, stopping, start, now })
    }

    /// The user may have deleted the conversation's session, and then it gets a new one.
    fn open_session(&mut self, host: &Host, runner: &str) -> Result<collie_store::Session, StartError> {
        let journal = || Journal::open(&host.paths.journal());
        let mut session = match self.session.as_deref().map(|id| journal()?.resume(id)) {
            None | Some(Err(StoreError::UnknownSession(_))) => {
                self.events = 0;
                journal()?.start_session(&self.root.to_string_lossy(), &self.label, runner)?
            }
            Some(resumed) => resumed?,
        };
        session.begin_run(runner, None)?;
        self.session = Some(session.info().id.clone());
        Ok(session)
    }

    fn store_conversation(
        &mut self,
        verifier: &Verifier,
        id: &str,
        stopping: &Stopping,
    ) -> Result<(), StartError> {
        let (log, mut prompts) = (&verifier.log, std::mem::take(&mut self.prompts).into_iter());
        if self.events == 0 {
            let (text, author) =
                prompts.next().map_or((self.label.clone(), Author::Collie), |text| (text, Author::Person));
            record(log, Role::User, &text)?;
            log.emit(EventKind::Start {
                session: id.into(),
                model: stopping.model.into(),
                runner: stopping.runner.into(),
                mode: Mode::Project,
                sandbox: verifier.sandbox()?.into(),
                workspace: self.root.display().to_string(),
                prompt: Some(Prompt { text, attachments: Vec::new(), author }),
                accepts: None,
            });
        }
        for text in prompts {
            record(log, Role::User, &text)?;
            log.emit(EventKind::Steer { text });
        }
        if !stopping.answer.is_empty() {
            record(log, Role::Assistant, stopping.answer)?;
            log.emit(EventKind::Text { text: stopping.answer.into() });
        }
        self.events = log.events_so_far();
        Ok(())
    }

    /// What to ask of the agent, if it is to go on. Only a failure is handed back more than once.
    fn request_for(&self, judgement: &Judgement, repairs: u32) -> Option<&'static str> {
        let verdict = judgement.verdict();
        let is_beyond_the_agent = self.check == ProjectCheck::Off
            || matches!(
                judgement.reason().cause,
                Cause::ControlFailed | Cause::TooLarge | Cause::TestsNotKept
            );
        let (request, most) = match verdict {
            Verdict::Failed => (REPAIR, MAX_REPAIRS),
            Verdict::TestsChanged => (ABOUT_TESTS, 1),
            Verdict::Suspect => (ABOUT_SOURCE, 1),
            Verdict::Unproven if !is_beyond_the_agent => (ABOUT_PROOF, 1),
            _ => return None,
        };
        let so_far = self.handed_back.iter().filter(|earlier| **earlier == verdict).count();
        (so_far < most.min(repairs) as usize).then_some(request)
    }
}

impl Stopped<'_> {
    /// If Collie fails or runs out of time, the turn is over, and its receipt has the error. An error here means that
    /// the turn is still open, as when the user interrupts the check.
    pub async fn judge(mut self, turn: &mut GuardedTurn) -> Result<Ending, StartError> {
        let judged = self.run_checks(turn).await;
        let log = &self.verifier.log;
        turn.events = log.events_so_far();
        let (mut verification, judgement) = match judged {
            Ok(judged) => judged,
            Err(error) if error.is_cancelled() => return Err(error),
            Err(error) => return self.end(turn, Err(error.to_string())),
        };
        if verification.cause == Cause::NoChange {
            let reason = turn.reason_for_equal_trees(&self.verifier.workspace, &self.now);
            (verification.verdict, verification.cause) = (reason.verdict(), reason.cause);
            verification.reason = reason.word(self.verifier.context.config.language);
        }
        let may_hand_back = self.stopping.may_hand_back && !Outcome::says_blocked(self.stopping.answer);
        let request = turn.request_for(&judgement, self.verifier.context.config.repair_rounds);
        let Some(request) = request.filter(|_| may_hand_back) else {
            return self.end(turn, Ok(verification));
        };
        let found = log.secrets.redacted(&finding(&judgement)).into_owned();
        let message = format!("{}\n\n{request}", abridge(&found, MAX_FINDING_BYTES));
        record(log, Role::User, &message)?;
        log.emit(EventKind::Told { text: message.clone() });
        turn.events = log.events_so_far();
        turn.handed_back.push(verification.verdict);
        Ok(Ending::HandedBack { verdict: verification.verdict, reason: verification.reason, message })
    }

    async fn run_checks(&mut self, turn: &GuardedTurn) -> Result<(Verification, Judgement), StartError> {
        let (by_the_user, time_limit) = (self.verifier.surface.cancel.clone(), self.stopping.time_limit);
        let out_of_time = by_the_user.child_token();
        self.verifier.surface.cancel = out_of_time.clone();
        let timer = tokio::spawn(async move {
            tokio::time::sleep(time_limit).await;
            out_of_time.cancel();
        });
        let (gate, recording) = self.verifier.open_gate(self.now.clone(), &self.now);
        let checks_file = turn.checks_file.clone().map(String::into_bytes);
        let gate = gate.measuring_from(self.start.clone()).after_work_since(turn.began(), checks_file);
        let judged = self.verifier.judge(gate, &recording, &self.now, Checks::default()).await;
        timer.abort();
        judged.map_err(|error| match error.is_cancelled() && !by_the_user.is_cancelled() {
            true => StartError::Usage(format!("the checks took more than {} seconds.", time_limit.as_secs())),
            false => error,
        })
    }

    fn end(&self, turn: &GuardedTurn, judged: Result<Verification, String>) -> Result<Ending, StartError> {
        let Verifier { context, workspace, log, .. } = &self.verifier;
        let changes = self.start.diff(&self.now);
        let changed: Vec<String> = changes.iter().map(|change| change.path.clone()).collect();
        let unjudged = Receipt {
            verdict: Verdict::Unproven,
            cause: Some(Cause::Interrupted),
            reason: Reason::new(Cause::Interrupted).word(context.config.language),
            answer: self.stopping.answer.into(),
            shared: changed.clone(),
            changed,
            start_tree: Some(self.start.digest()),
            workspace: context.root.display().to_string(),
            worktree: context.inside.as_ref().map(|inside| crate::worktrees::record_of(&inside.worktree)),
            session: turn.session.clone().unwrap_or_default(),
            model: self.stopping.model.into(),
            runner: self.stopping.runner.into(),
            sandbox: self.verifier.sandbox()?.into(),
            rounds: turn.handed_back.len() as u32 + 1,
            wall_ms: turn.began().elapsed().map_or(0, |time| time.as_millis() as u64),
            ..Receipt::default()
        };
        let (receipt, explanation) = match judged {
            Err(error) => (Receipt { stop: Stop::Error, error, ..unjudged }, Explanation::default()),
            Ok(verification) => {
                let Verification { verified, verdict, reason, claims, hunks, check, others, guarded, .. } =
                    verification;
                let stop =
                    if Outcome::says_blocked(self.stopping.answer) { Stop::Blocked } else { Stop::Done };
                let cause = Some(verification.cause);
                (
                    Receipt {
                        verified,
                        verdict,
                        cause,
                        reason,
                        claims,
                        hunks,
                        check,
                        others,
                        guarded,
                        stop,
                        ..unjudged
                    },
                    Explanation { output: verification.check_output, ..verification.explanation },
                )
            }
        };
        let (diffstat, checkpoint) = (workspace.diffstat(&changes)?, turn.checkpoint.map(|id| id.0));
        log.emit(EventKind::Evidence(Box::new(Explanation { diffstat, checkpoint, ..explanation })));
        let receipt = Box::new(log.masked(&receipt));
        log.emit(EventKind::Receipt(receipt.clone()));
        Ok(Ending::Over(receipt))
    }
}

fn checks_file_in(root: &Path) -> Option<String> {
    collie_host::input::read_document(root.join(CHECKS_FILE))
        .ok()
        .map(|bytes| collie_host::decode_lossy(&bytes))
}

/// With the messages, the session can be searched, and resumed on any worker.
fn record(log: &Log, role: Role, text: &str) -> Result<(), StartError> {
    let recorded = log.record(Message { role, blocks: vec![Block::text(text)] });
    recorded.map(drop).map_err(|halt| StartError::Usage(halt.reason))
}
