//! The fuzz target for workers' frames. Nothing that a frame asks for is run. See CONTRIBUTING.md.

use std::cell::RefCell;
use std::io;
use std::path::Path;
use std::time::Duration;

use collie_host::{Environment, Paths};
use collie_protocol::{Billing, CancellationToken, Halt, Message};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use crate::agent_sdk::Incoming;
use crate::compat::bench::{self, BenchControl, Cue};
use crate::memory::Memory;
use crate::pipe::{Invocation, Pipe};
use crate::probe::program::Program;
use crate::turn::Turn;
use crate::worker::{Dialect, Flow, dialect_of};
use crate::{Admitted, Kind, Machine, Setup};

/// What a turn needs around it. Starting a process for each input would take most of the time.
struct Stage {
    worker: Admitted,
    setup: Setup,
    /// To a program that has gone, so what is sent is dropped.
    pipe: Option<Pipe>,
    _home: TempDir,
}

thread_local! {
    static STAGE: RefCell<io::Result<(Stage, Runtime)>> = RefCell::new(Stage::new());
}

/// Gives the lines of `bytes` to each worker's dialect, and to the SDK's. True if any finished its turn.
pub fn worker_frames(bytes: &[u8]) -> bool {
    let lines = bytes.split(|byte| *byte == b'\n');
    let frames: Vec<Value> = lines.flat_map(serde_json::from_slice).filter(Value::is_object).collect();
    let mut incoming = Incoming::new("claude-x", false, &[], &|_| {});
    let last =
        frames.iter().map(|frame| incoming.hear(frame)).find(|heard| !matches!(heard, Ok(Flow::Working)));
    assert!(incoming.into_reply().message.calls().all(|call| call.args.is_object()));
    let mut has_finished = matches!(last, Some(Ok(Flow::Finished)));
    STAGE.with_borrow_mut(|stage| {
        assert_eq!(stage.as_ref().err().map(ToString::to_string), None);
        for (stage, runtime) in stage.iter_mut() {
            for kind in [Kind::CodexExec, Kind::CodexAppServer, Kind::CodexSdk, Kind::ClaudeCode, Kind::Pi] {
                has_finished |= runtime.block_on(stage.play(kind, &frames));
            }
        }
    });
    has_finished
}

impl Stage {
    fn new() -> io::Result<(Self, Runtime)> {
        let (runtime, home) = (Builder::new_current_thread().enable_all().build()?, TempDir::new()?);
        let environment = Environment::from_iter([("HOME", home.path())]);
        let paths = Paths::resolve(&environment)?;
        let (setup, patience) =
            (bench::setup(home.path(), paths.clone(), &environment, None), Duration::from_secs(1));
        let program = Path::new("/bin/sh");
        let invocation = Invocation::new(program, environment.clone());
        let mut pipe = runtime
            .block_on(async { Pipe::open(invocation, home.path(), None, &setup.processes, patience) })?;
        pipe.close_input();
        runtime.block_on(pipe.end());
        let worker = Admitted {
            kind: Kind::Pi,
            machine: Machine { environment, paths, route: None, patience },
            program: Program { path: program.into(), cli: program.into() },
            billing: Billing::Local,
        };
        Ok((Self { worker, setup, pipe: Some(pipe), _home: home }, runtime))
    }

    async fn play(&mut self, kind: Kind, frames: &[Value]) -> bool {
        let Some(pipe) = self.pipe.take() else { return false };
        self.worker.kind = kind;
        let control = BenchControl::new(&self.setup.root, CancellationToken::new(), Cue::Nothing);
        let (mut dialect, mut memory) = (dialect_of(kind), Memory::new(None, Billing::Local));
        let mut turn = Turn::new(&self.worker, &self.setup, &mut memory, &control, pipe);
        let flow = hear(dialect.as_mut(), &mut turn, frames).await;
        dialect.interrupt(&turn);
        dialect.settle(&mut turn);
        turn.close();
        self.pipe = Some(turn.pipe);
        flow == Ok(Flow::Finished)
    }
}

async fn hear(dialect: &mut dyn Dialect, turn: &mut Turn<'_>, frames: &[Value]) -> Result<Flow, Halt> {
    dialect.begin(turn, Message::user("Fix it.")).await?;
    for frame in frames {
        if dialect.hear(turn, frame).await? == Flow::Finished {
            return Ok(Flow::Finished);
        }
    }
    Ok(Flow::Working)
}

#[test]
fn the_seeds_are_read() {
    collie_testkit::assert_seeds_are_read("worker_frames", worker_frames);
}
