//! Answers an agent's hooks. Claude Code and Codex send the same JSON, and the extension for Pi does as they do.
//!
//! Only a verdict ever holds an agent back. Any failure of Collie's lets it go, with a notice.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use async_trait::async_trait;
use collie_protocol::text::{label, one_line, plain};
use collie_protocol::{Answer, Approver, CancellationToken, Question, Receipt, Stop, Verdict};
use collie_runtime::checks::CHECKS_FILE;
use collie_runtime::verify::{Ending, GuardedTurn, MaskedPrompt, Stopping};
use collie_runtime::{Host, SessionChoice, StartError, Surface, Task};
use collie_session::{Command, Session, Thread, Use};
use collie_store::Journal;
use collie_words::verdict::badge;
use collie_workspace::beside;
use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Held, forget_old_conversations};

use crate::{GuardError, NOT_VERIFIED, Result, Site, State, Status, ToolName};

/// How long the agent waits for a hook. Collie gives up a minute sooner, so that it can still say so.
pub(crate) const HOOK_SECONDS: u64 = 3600;
pub const JUDGING_SECONDS: u64 = HOOK_SECONDS - 60;
/// The prompt waits for the baseline.
const BASELINE_TIME: Duration = Duration::from_secs(60);
/// The prompt by which the user accepts a turn. It never reaches the model.
const ACCEPT: &str = "collie accept";

#[derive(Deserialize)]
pub struct Input {
    hook_event_name: String,
    session_id: String,
    pub cwd: PathBuf,
    prompt: Option<String>,
    last_assistant_message: Option<String>,
    model: Option<String>,
    /// Set for a helper, whose work is part of its parent's turn.
    agent_id: Option<String>,
    #[serde(default)]
    background_tasks: Vec<BackgroundTask>,
}

#[derive(Deserialize)]
struct BackgroundTask {
    r#type: String,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    /// For the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
    /// For the model if a stop is refused, and for the user if a prompt is.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl Reply {
    pub fn failure(error: impl ToString) -> Self {
        Self::saying(failure(&error.to_string()))
    }

    fn saying(line: String) -> Self {
        Self { system_message: Some(line).filter(|line| !line.is_empty()), ..Self::default() }
    }

    fn refusing(self, reason: String) -> Self {
        Self { decision: Some("block"), reason: Some(reason), ..self }
    }
}

/// One call of a hook.
pub struct Hook {
    pub host: Host,
    pub site: Site,
    pub tool: ToolName,
    pub input: Input,
    pub time_limit: Duration,
}

/// What is left to do after a quick look.
pub enum Step {
    Done(Reply),
    /// Checks have to run, which takes an async runtime.
    Judge(Box<Judging>),
}

pub struct Judging {
    hook: Hook,
    held: Held,
    conversation: Conversation,
}

/// The project's files, as another thread reads them for a baseline.
type Reading = mpsc::Receiver<Result<GuardedTurn, StartError>>;

impl Hook {
    pub fn begin(self) -> Result<Step> {
        // Collie may be running another agent's hooks as its own, and then it judges the turn anyway.
        let is_inside_collie = self.host.environment.get("COLLIE_PROJECT_DIR").is_some();
        if is_inside_collie || self.input.agent_id.is_some() || self.site.defers_to_the_user(self.tool) {
            return Ok(Step::Done(Reply::default()));
        }
        if self.input.hook_event_name == "ConfigChange" {
            return Ok(Step::Done(self.settings_changed()));
        }
        let Some(held) = Held::take(&self.host.paths, self.tool, &self.input.session_id)? else {
            return Ok(Step::Done(Reply::default()));
        };
        let line = match (self.input.hook_event_name.as_str(), held.read()) {
            ("UserPromptSubmit", Some(conversation)) if self.is_acceptance() => {
                return Ok(Step::Judge(Box::new(Judging { hook: self, held, conversation })));
            }
            ("UserPromptSubmit", None) if self.is_acceptance() => {
                return Ok(Step::Done(Reply::default().refusing(NOTHING_TO_ACCEPT.into())));
            }
            ("UserPromptSubmit", earlier) => self.prompt_sent(&held, earlier)?,
            ("Stop", Some(mut conversation)) => match self.stop_without_checks(&held, &mut conversation)? {
                Some(line) => line,
                None => return Ok(Step::Judge(Box::new(Judging { hook: self, held, conversation }))),
            },
            ("Stop", None) if !self.site.is_a_project() => {
                format!("Collie guards only git repositories, {NOT_VERIFIED}.")
            }
            ("Stop", None) => format!("Collie did not see this turn begin, {NOT_VERIFIED}."),
            _ => String::new(),
        };
        Ok(Step::Done(Reply::saying(line)))
    }

    fn is_acceptance(&self) -> bool {
        self.input.prompt.as_deref().is_some_and(|prompt| prompt.trim().eq_ignore_ascii_case(ACCEPT))
    }

    /// A turn that is still open goes on, since the prompt is steering or follows an interruption. A new baseline would
    /// pass its half-done work unjudged.
    fn prompt_sent(&self, held: &Held, earlier: Option<Conversation>) -> Result<String> {
        let was_abandoned = earlier.as_ref().is_some_and(Conversation::is_abandoned);
        let masked_in =
            |root: &Path| self.input.prompt.as_ref().map(|text| MaskedPrompt::new(&self.host, root, text));
        let (prompt, mut conversation) = match earlier {
            Some(earlier) if earlier.is_open() => (masked_in(&earlier.turn.root), earlier),
            _ if !self.site.is_a_project() => return held.clear().map(|()| String::new()),
            earlier => {
                // If no baseline can be taken, the last turn's must not stand in for it.
                held.clear()?;
                let here = earlier.filter(|earlier| earlier.turn.root == self.site.root);
                let reading = self.start_reading(&self.input.cwd, here.and_then(|it| it.turn.session))?;
                (masked_in(&self.site.root), self.baseline_from(reading)?)
            }
        };
        if let Some(prompt) = prompt {
            conversation.turn.add_prompt(prompt);
        }
        conversation.set_open(true);
        held.save(&conversation)?;
        Ok(if was_abandoned {
            "Collie: the last turn was cut short, and was never judged.".into()
        } else {
            String::new()
        })
    }

    fn start_reading(&self, cwd: &Path, session: Option<String>) -> Result<Reading> {
        let ((sender, reading), host, cwd) = (mpsc::channel(), self.host.clone(), cwd.to_owned());
        let read = move || sender.send(GuardedTurn::begin(&host, &cwd, session)).is_ok();
        beside(|parent| std::thread::Builder::new().spawn(move || parent.leave_and(read)))?;
        Ok(reading)
    }

    fn baseline_from(&self, reading: Reading) -> Result<Conversation> {
        let (was_on, settings) = (self.is_on(), self.settings_digest());
        let turn = reading.recv_timeout(BASELINE_TIME.min(self.time_limit));
        let turn =
            turn.map_err(|_| GuardError::Usage("the project's files took too long to read.".into()))??;
        Ok(Conversation::new(turn, was_on, settings))
    }

    /// The line for the user, or None if there is a change to judge.
    fn stop_without_checks(&self, held: &Held, conversation: &mut Conversation) -> Result<Option<String>> {
        // A shell task may be a server that never ends, so only other agents are waited for.
        let is_a_helper = |task: &BackgroundTask| ["subagent", "workflow"].contains(&task.r#type.as_str());
        if conversation.is_open() && self.input.background_tasks.iter().any(is_a_helper) {
            return Ok(Some("Collie: nothing is verified yet, as helpers are still at work.".into()));
        }
        let Some(reason) = conversation.turn.end_if_idle(&self.host)? else { return Ok(None) };
        let line = verdict_line(reason.verdict(), &reason.word(self.host.language()));
        let line = line + &self.warnings(conversation);
        conversation.set_open(false);
        held.save(conversation)?;
        Ok(Some(line))
    }

    /// Keeps the guard in the running agent until the turn has been judged. The user then hears of the change.
    fn settings_changed(&self) -> Reply {
        let conversation = Conversation::read(&self.host.paths, self.tool, &self.input.session_id);
        match conversation.is_some_and(|it| it.is_open() && it.was_on) && !self.is_on() {
            true => Reply::default().refusing("Collie's guard stays on until this turn ends.".into()),
            false => Reply::default(),
        }
    }

    /// A sentence for each way in which the turn has got out from under the guard, or changed it.
    fn warnings(&self, conversation: &Conversation) -> String {
        let (turn, mut text) = (&conversation.turn, String::new());
        if conversation.was_on && self.site.root == turn.root && !self.is_on() {
            text += " The guard was switched off during this turn: see `collie guard status`.";
        }
        if conversation.settings != self.settings_digest() {
            text += " Collie's settings changed during this turn: see `collie config`.";
        }
        if turn.has_arrivals {
            text += " What a pull or a change of branch brought in was not judged.";
        }
        if turn.has_changed_the_checks() {
            text += &format!(" This turn changed {CHECKS_FILE}, by which later turns are judged.");
        }
        if !self.site.root.starts_with(&turn.root) || self.is_in_another_worktree(&turn.root) {
            text += &format!(" The agent moved to {}, where nothing was verified.", self.site.root.display());
        }
        text
    }

    /// Claude Code makes worktrees inside the project, in a folder that git ignores.
    fn is_in_another_worktree(&self, root: &Path) -> bool {
        let repository = collie_workspace::Repository::at(&self.site.root).filter(|_| self.site.root != root);
        repository.is_some_and(|repository| repository.git_dir != repository.common_dir)
    }

    fn is_on(&self) -> bool {
        Status::of(&self.site, self.tool).state == State::On
    }

    fn settings_digest(&self) -> String {
        blake3::hash(&collie_host::input::read_document(&self.host.paths.settings).unwrap_or_default())
            .to_string()
    }
}

const NOTHING_TO_ACCEPT: &str = "Collie: no turn of this conversation is waiting to be accepted.";

impl Judging {
    pub async fn finish(mut self, cancel: CancellationToken) -> Result<Reply> {
        let surface = Surface { cancel, ..Surface::new(|_| {}) };
        if !self.hook.is_acceptance() {
            return self.judge(surface, true).await;
        }
        let line = self.accept(surface).await.unwrap_or_else(|error| failure(&error.to_string()));
        Ok(Reply::default().refusing(line))
    }

    async fn judge(&mut self, surface: Surface, may_hand_back: bool) -> Result<Reply> {
        let Self { hook, held, conversation } = self;
        let stopping = Stopping {
            runner: hook.tool.tool().agent().map_or("", |agent| agent.runner),
            model: hook.input.model.as_deref().unwrap_or("unknown"),
            answer: hook.input.last_assistant_message.as_deref().unwrap_or_default(),
            may_hand_back,
            time_limit: hook.time_limit,
        };
        // If this fails, it would fail again, so the next prompt has to start afresh.
        conversation.set_open(false);
        held.save(conversation)?;
        let stopped = conversation.turn.stop(&hook.host, stopping, surface)?;
        conversation.set_open(true);
        held.save(conversation)?;
        let ending = stopped.judge(&mut conversation.turn).await;
        conversation.set_open(ending.as_ref().err().is_none_or(StartError::is_cancelled));
        held.save(conversation)?;
        match ending? {
            Ending::HandedBack { verdict, reason, message } => {
                Ok(Reply::saying(verdict_line(verdict, &reason) + " Handed back.").refusing(message))
            }
            Ending::Over(receipt) => {
                let line = receipt_line(&receipt) + &hook.warnings(conversation);
                held.clear()?;
                let reading = hook.start_reading(&conversation.turn.root, Some(receipt.session.clone()))?;
                *conversation = hook.baseline_from(reading)?;
                held.save(conversation)?;
                let standing = Thread::read(&hook.host, &receipt.session)?.info.verdict;
                Journal::open(&hook.host.paths.journal())?.save_verdict(&receipt.session, standing)?;
                forget_old_conversations(&hook.host.paths);
                Ok(Reply::saying(line))
            }
        }
    }

    async fn accept(&mut self, surface: Surface) -> Result<String> {
        // The user may have interrupted the agent as it was being asked about its edit.
        if self.conversation.is_open() && self.conversation.turn.end_if_idle(&self.hook.host)?.is_none() {
            self.judge(surface.clone(), false).await?;
        }
        let host = &self.hook.host;
        let is_waiting = |id: &String| Thread::read(host, id).is_ok_and(|it| it.acceptance(None).is_some());
        let Some(id) = self.conversation.turn.session.clone().filter(is_waiting) else {
            return Ok(NOTHING_TO_ACCEPT.into());
        };
        let session =
            Session::open(host, &Task { session: SessionChoice::Id(id), ..Task::default() }, Use::Headless)?;
        let surface = Surface { approver: Some(Arc::new(Consent)), ..surface };
        let receipt = session.carry_out(host, Command::Accept(None), surface, None).await?;
        Ok(receipt_line(&receipt))
    }
}

/// An acceptance runs only the project's checks, which the user agreed to when they installed the guard.
struct Consent;

#[async_trait]
impl Approver for Consent {
    async fn ask(&self, _: Question<'_>) -> Answer {
        Answer::AllowOnce
    }
}

fn receipt_line(receipt: &Receipt) -> String {
    let line = verdict_line(receipt.verdict, &receipt.reason);
    match receipt.stop {
        Stop::Error => failure(&receipt.error),
        _ if receipt.verdict.needs_review() => format!("{line} If you asked for that, send “{ACCEPT}”."),
        _ => line,
    }
}

fn verdict_line(verdict: Verdict, reason: &str) -> String {
    format!("Collie: {}: {}", plain(&badge(verdict)), label(reason))
}

pub fn failure(cause: &str) -> String {
    format!("Collie failed, {NOT_VERIFIED}: {}", one_line(&plain(cause), 400))
}
