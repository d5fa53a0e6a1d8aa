//! A scratch folder to try a worker in, with just enough of a harness around it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use collie_host::{Environment, Paths};
use collie_protocol::{
    CancellationToken, Control, Effect, EventKind, Halt, Message, Mode, Money, Outcome, Stop, Tool, ToolCall,
    ToolOutput, Usage, Worker,
};
use collie_sandbox::{Hidden, Reach};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::Notify;

use crate::{Admitted, External, Pricing, Setup};

const PATIENCE: Duration = Duration::from_secs(180);
const MAX_REQUESTS: u32 = 8;

pub(super) struct Bench {
    pub root: PathBuf,
    worker: External,
    cancel: CancellationToken,
    _folder: TempDir,
}

/// What to do once the worker shows its first sign of work.
pub(crate) enum Cue {
    Nothing,
    Cancel,
    Steer(String),
}

#[derive(Default)]
pub(super) struct Seen {
    pub usage: Usage,
    pub notices: Vec<String>,
    pub rulings: u32,
    requests: u32,
    cue: Option<Cue>,
    steering: Vec<String>,
}

pub(crate) struct BenchControl {
    root: PathBuf,
    cancel: CancellationToken,
    seen: Mutex<Seen>,
    steered: Notify,
}

impl Bench {
    pub fn new(worker: Admitted, model: Option<&str>, cancel: &CancellationToken) -> Result<Self, String> {
        let paths = worker.machine.paths.clone();
        let folder =
            TempDir::with_prefix_in("collie-compat-", &paths.temp).map_err(|cause| cause.to_string())?;
        let root = folder.path().to_path_buf();
        let setup = setup(&root, paths, &worker.machine.environment, model);
        let worker = External::new(worker, setup).map_err(|cause| cause.to_string())?;
        Ok(Self { root, worker, cancel: cancel.clone(), _folder: folder })
    }

    /// One turn, in a new process and the same conversation.
    pub async fn ask(&mut self, prompt: &str, cue: Cue) -> (Result<Outcome, Halt>, Seen) {
        let control = BenchControl::new(&self.root, self.cancel.child_token(), cue);
        let ended = tokio::time::timeout(PATIENCE, self.worker.work(Message::user(prompt), &control)).await;
        let ended =
            ended.unwrap_or_else(|_| Err(Halt::error(format!("no answer in {} s", PATIENCE.as_secs()))));
        (ended, std::mem::take(&mut control.seen.lock()))
    }
}

pub(crate) fn setup(root: &Path, paths: Paths, environment: &Environment, model: Option<&str>) -> Setup {
    let variables = environment.variables.clone();
    let reach = Reach { variables, ..Reach::new(root.into(), paths.home, paths.temp, paths.state) };
    Setup {
        root: root.into(),
        cwd: root.into(),
        mode: Mode::Project,
        hidden: Hidden::of(reach.clone()),
        reach: Some(reach),
        processes: collie_host::Processes::default(),
        model: model.map(str::to_owned),
        effort: None,
        retries: 0,
        pricing: Pricing { given: None, catalogue: |_, _| None, ceiling: None },
        tools: Vec::new(),
        rules: Vec::new(),
        goal: None,
    }
}

impl BenchControl {
    pub fn new(root: &Path, cancel: CancellationToken, cue: Cue) -> Self {
        let seen = Mutex::new(Seen { cue: Some(cue), ..Seen::default() });
        Self { root: root.into(), cancel, seen, steered: Notify::new() }
    }
}

#[async_trait]
impl Control for BenchControl {
    fn emit(&self, event: EventKind) {
        let mut seen = self.seen.lock();
        match event {
            EventKind::Notice { text } => seen.notices.push(text),
            EventKind::Text { .. } | EventKind::ToolStart { .. } => match seen.cue.take() {
                Some(Cue::Cancel) => self.cancel.cancel(),
                Some(Cue::Steer(text)) => {
                    seen.steering.push(text);
                    self.steered.notify_one();
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn cancel(&self) -> &CancellationToken {
        &self.cancel
    }

    fn take_steering(&self) -> Vec<String> {
        std::mem::take(&mut self.seen.lock().steering)
    }

    async fn steered(&self) {
        self.steered.notified().await;
    }

    fn admit(&self, _new_turn: bool) -> Result<(), Halt> {
        let mut seen = self.seen.lock();
        seen.requests += 1;
        match seen.requests {
            _ if self.cancel.is_cancelled() => Err(Halt::cancelled()),
            ..=MAX_REQUESTS => Ok(()),
            _ => Err(Halt::new(Stop::MaxTurns, format!("it was not done after {MAX_REQUESTS} requests"))),
        }
    }

    fn spend(&self, usage: Usage, _cost: Option<Money>) {
        self.seen.lock().usage += usage;
    }

    async fn ready_to_write(&self) -> Result<(), Halt> {
        Ok(())
    }

    async fn approve(&self, _tool: &str, effect: &Effect) -> Result<(), String> {
        self.seen.lock().rulings += 1;
        match effect {
            Effect::Read { path } | Effect::Write { path, .. }
                if path.starts_with(&self.root) && !path.iter().any(|part| part == "..") =>
            {
                Ok(())
            }
            Effect::Command { unconfined: false, .. } => Ok(()),
            _ => Err("this check stays inside its own folder.".into()),
        }
    }

    async fn call(&self, tool: &dyn Tool, _call: &ToolCall) -> Result<ToolOutput, Halt> {
        Ok(ToolOutput::denied(format!("{} is not lent during this check.", tool.name())))
    }
}
