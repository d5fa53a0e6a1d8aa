//! Drives any external program through one turn: start it, relay what it says, and stop it.

use std::io;
use std::time::Duration;

use async_trait::async_trait;
use collie_protocol::{Block, Confinement, Control, Halt, Message, Mode, Outcome, Worker, WorkerInfo};
use collie_sandbox::{Sandbox, SandboxError, Watched};
use serde_json::Value;
use tokio::time::{interval, timeout};

use crate::memory::{Memory, Thread};
use crate::pipe::{Invocation, Line, Pipe};
use crate::turn::Turn;
use crate::{Admitted, Kind, Setup, claude, codex, pi, recap};

/// How long a program has to answer an interrupt, or to exit by itself, before it is ended.
const GRACE: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(25);

#[derive(PartialEq, Eq)]
pub(crate) enum Flow {
    Working,
    Finished,
}

/// One program's protocol. A new one is made for each turn, as the process is.
#[async_trait]
pub(crate) trait Dialect: Send {
    fn invocation(&mut self, external: &External, prompt: &Message) -> io::Result<Invocation>;

    async fn begin(&mut self, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt>;

    async fn hear(&mut self, turn: &mut Turn<'_>, frame: &Value) -> Result<Flow, Halt>;

    /// Whether [`Self::steer`] would reach the model now.
    fn is_steerable(&self) -> bool {
        false
    }

    fn steer(&mut self, _turn: &mut Turn<'_>, _text: &str) {}

    /// The frame that asks the program to stop, if it has one.
    fn interrupt(&self, _turn: &Turn<'_>) -> Option<Value> {
        None
    }

    /// Called often, for what the program does not say on its output.
    fn look(&mut self, _turn: &mut Turn<'_>) -> Result<(), Halt> {
        Ok(())
    }

    /// Charges what is still to be charged, once the program has gone.
    fn settle(&mut self, _turn: &mut Turn<'_>) {}
}

pub struct External {
    pub(crate) worker: Admitted,
    pub(crate) setup: Setup,
    /// Confines the whole program. Only Pi needs that.
    sandbox: Option<Sandbox>,
    pub(crate) memory: Memory,
    /// A conversation that the program has not seen: another worker's, or a fork's.
    unseen: Vec<Message>,
}

impl External {
    pub fn new(worker: Admitted, setup: Setup) -> Result<Self, SandboxError> {
        let sandbox = if worker.kind == Kind::Pi { pi::sandbox(&worker.machine, &setup)? } else { None };
        let memory = Memory::new(setup.model.clone(), worker.billing);
        Ok(Self { worker, setup, sandbox, memory, unseen: Vec::new() })
    }

    /// What confines this worker, where that is not Collie's sandbox.
    pub fn own_sandbox(&self) -> Option<&'static str> {
        let is_codex = !matches!(self.worker.kind, Kind::ClaudeCode | Kind::Pi);
        (is_codex && codex::is_confined(&self.worker, &self.setup)).then_some("codex")
    }

    fn start(&self, dialect: &mut dyn Dialect, prompt: &Message) -> io::Result<Pipe> {
        let Self { worker, setup, sandbox, .. } = self;
        let mut invocation = dialect.invocation(self, prompt)?;
        for (name, value) in sandbox.iter().flat_map(Sandbox::env) {
            invocation.environment.set(name, value);
        }
        let watched = setup.reach.as_ref().and_then(|reach| reach.watcher.clone()).map(Watched);
        let watched = watched.as_ref().map(|watched| watched as &dyn Confinement);
        let confinement = sandbox.as_ref().map(|sandbox| sandbox as &dyn Confinement).or(watched);
        Pipe::open(invocation, &setup.cwd, confinement, &setup.processes, worker.machine.patience)
    }
}

#[async_trait]
impl Worker for External {
    fn info(&self) -> WorkerInfo {
        let Setup { pricing, model, .. } = &self.setup;
        // A default model, or an alias such as `opus`, is only known once the program has started.
        let takes_aliases =
            matches!(self.worker.kind, Kind::ClaudeCode | Kind::Pi) && self.worker.machine.route.is_none();
        let may_be_priced = takes_aliases || model.as_ref().is_none_or(|model| pricing.of(model).is_some());
        WorkerInfo {
            runner: self.worker.kind.key().into(),
            is_external: true,
            model: self.memory.model.clone().unwrap_or_else(|| "default".into()),
            billing: self.memory.billing,
            price: None,
            reports_cost: may_be_priced,
            prefix_tokens: 0,
            context_tokens: None,
        }
    }

    fn restore(&mut self, history: Vec<Message>, state: Option<String>) {
        self.memory.thread = state.and_then(|state| Thread::read(&state, &self.setup.cwd));
        self.unseen = history;
    }

    async fn work(&mut self, mut prompt: Message, control: &dyn Control) -> Result<Outcome, Halt> {
        control.admit(true)?;
        if self.memory.thread.is_none() && !self.unseen.is_empty() {
            prompt.blocks.insert(0, Block::text(recap::of(&self.unseen)));
        }
        let (key, mut dialect) = (self.worker.kind.key(), dialect_of(self.worker.kind));
        let pipe = self.start(dialect.as_mut(), &prompt);
        let pipe = pipe.map_err(|cause| Halt::error(format!("cannot start {key}: {cause}.")))?;
        let mut turn = Turn::new(&self.worker, &self.setup, &mut self.memory, control, pipe);

        let ended = converse(dialect.as_mut(), &mut turn, prompt).await;
        match &ended {
            Ok(()) => turn.pipe.let_finish(GRACE).await,
            Err(_) => wind_down(dialect.as_mut(), &mut turn).await,
        }
        turn.pipe.end().await;
        dialect.settle(&mut turn);
        let answer = turn.close();
        ended.map(|()| Outcome { blocked: Outcome::says_blocked(&answer), answer })
    }

    async fn shorten(&mut self, control: &dyn Control) -> Result<(), Halt> {
        let key = self.worker.kind.key();
        match (self.worker.kind, &self.memory.thread) {
            (Kind::Pi, Some(_)) => {
                self.work(Message::user(pi::COMPACT), control).await?;
                control.emit(collie_protocol::EventKind::Summarised);
                Ok(())
            }
            (Kind::Pi, None) => Err(Halt::error(format!("{key} has no thread here to compact yet."))),
            _ => Err(Halt::error(format!("{key} compacts its own context when that fills up."))),
        }
    }
}

pub(crate) fn dialect_of(kind: Kind) -> Box<dyn Dialect> {
    match kind {
        Kind::CodexExec => Box::<codex::Exec>::default(),
        Kind::CodexAppServer | Kind::CodexSdk => Box::<codex::AppServer>::default(),
        Kind::ClaudeCode => Box::<claude::ClaudeCode>::default(),
        Kind::Pi => Box::<pi::Pi>::default(),
    }
}

async fn converse(dialect: &mut dyn Dialect, turn: &mut Turn<'_>, prompt: Message) -> Result<(), Halt> {
    let control = turn.control;
    // Codex does not ask before every write, so the starting tree must be safe before it has a task.
    if !matches!(turn.worker.kind, Kind::ClaudeCode | Kind::Pi) && turn.setup.mode != Mode::Plan {
        control.ready_to_write().await?;
    }
    dialect.begin(turn, prompt).await?;
    let mut looks = interval(LOOK_EVERY);
    looks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        let can_steer = dialect.is_steerable();
        let line = tokio::select! {
            biased;
            () = control.cancel().cancelled() => return Err(Halt::cancelled()),
            () = control.steered(), if can_steer => {
                for text in control.take_steering() {
                    if let Some(mut message) = control.record_steering(text).await? {
                        // The user's own words go first here, since they may start with a command.
                        message.blocks.rotate_right(1);
                        dialect.steer(turn, &message.text());
                    }
                }
                continue;
            }
            _ = looks.tick() => {
                dialect.look(turn)?;
                continue;
            }
            line = turn.pipe.next() => line,
        };
        match line {
            Ok(Line::Frame(frame)) if dialect.hear(turn, &frame).await? == Flow::Finished => return Ok(()),
            Ok(Line::Frame(_)) => {}
            Ok(Line::Malformed(start)) => turn.skip("a line that is not a frame", &start),
            Err(ended) => return Err(turn.lost(&ended).await),
        }
    }
}

/// Asks the program to stop in its own way, so that its conversation can be resumed.
async fn wind_down(dialect: &mut dyn Dialect, turn: &mut Turn<'_>) {
    let Some(interrupt) = dialect.interrupt(turn).filter(|_| turn.begin_stopping()) else { return };
    turn.pipe.send(&interrupt);
    let _ = timeout(GRACE, async {
        while let Ok(Line::Frame(frame)) = turn.pipe.next().await
            && dialect.hear(turn, &frame).await == Ok(Flow::Working)
        {}
    })
    .await;
}
