//! Runs a command line with nobody at the keyboard.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use collie_protocol::{CancellationToken, Confinement};
use tokio::io::AsyncReadExt;

use super::capture::{Capture, LiveLines};
use super::{Child, CommandLine, Dialect, Interpreter, Job, Launch, Processes};
use crate::{Environment, pipe};

/// Anything that would wait for a person prints instead, or fails at once.
const UNATTENDED: &[(&str, &str)] = &[
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    ("GIT_EDITOR", "false"),
    ("GIT_SEQUENCE_EDITOR", "false"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("TERM", "dumb"),
];

/// How long to keep reading after the shell exits, when something it started still holds the pipe. On
/// Windows the last output has still to cross a thread.
pub(super) const DRAIN: Duration = Duration::from_millis(if cfg!(windows) { 500 } else { 100 });

#[derive(Debug, Clone)]
pub struct Shell {
    interpreter: Interpreter,
    environment: Arc<Environment>,
    confinement: Option<Arc<dyn Confinement>>,
    processes: Processes,
}

#[derive(Debug, Clone, Copy)]
pub struct Script<'a> {
    pub command: &'a str,
    pub cwd: &'a Path,
    pub unconfined: bool,
    /// A pipeline fails if any of its stages does.
    pub pipefail: bool,
    /// Beyond this many bytes, the middle of the output is dropped.
    pub max_output: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    pub ending: Ending,
    /// Standard output and error as they were interleaved, as plain text.
    pub output: String,
    /// The status of each stage, if the command ended with a pipeline.
    pub stages: Vec<i32>,
}

impl Shell {
    /// `environment` must already be free of secrets.
    pub fn new(
        mut environment: Environment,
        confinement: Option<Arc<dyn Confinement>>,
        processes: Processes,
    ) -> Self {
        for (name, value) in UNATTENDED {
            environment.set(name, value);
        }
        // Containers often leave this out, and bash then looks the user up before every command.
        if cfg!(unix) && environment.get("SHELL").is_none() {
            environment.set("SHELL", Interpreter::find(&environment).program);
        }
        Self::with_exact_environment(environment, confinement, processes)
    }

    /// Sets no variable, for a project's tests, which can notice any. With no input and no terminal, a prompt
    /// still fails and no pager starts.
    pub fn with_exact_environment(
        environment: Environment,
        confinement: Option<Arc<dyn Confinement>>,
        processes: Processes,
    ) -> Self {
        let interpreter = Interpreter::find(&environment);
        Self { interpreter, environment: Arc::new(environment), confinement, processes }
    }

    pub fn dialect(&self) -> Dialect {
        self.interpreter.dialect
    }

    pub fn is_confined(&self) -> bool {
        self.confinement.is_some()
    }

    /// Returns when the shell exits. What it left in the background goes on until [`Processes::end_all`];
    /// after a timeout or a cancel, nothing does.
    pub async fn run(
        &self,
        script: Script<'_>,
        timeout: Duration,
        cancel: &CancellationToken,
        progress: &(dyn Fn(&str) + Send + Sync),
    ) -> io::Result<Finished> {
        Ok(self.run_and_follow(script, timeout, cancel, progress, false).await?.0)
    }

    /// Like [`Self::run`]. If `follows`, whatever the command leaves running becomes a job.
    pub async fn run_and_follow(
        &self,
        script: Script<'_>,
        timeout: Duration,
        cancel: &CancellationToken,
        progress: &(dyn Fn(&str) + Send + Sync),
        follows: bool,
    ) -> io::Result<(Finished, Option<Job>)> {
        let (child, mut output, line) = self.spawn(script)?;
        let (mut capture, mut live) = (Capture::new(script.max_output), LiveLines::default());
        let (ending, pipe_is_held) = {
            let mut reading = std::pin::pin!(async {
                let mut buffer = Vec::with_capacity(16 << 10);
                while let Ok(1..) = output.read_buf(&mut buffer).await {
                    capture.push(&buffer);
                    live.push(&buffer, progress);
                    buffer.clear();
                }
            });
            let mut deadline = std::pin::pin!(tokio::time::sleep(timeout));
            let mut open = true;
            let ending = loop {
                tokio::select! {
                    () = &mut reading, if open => open = false,
                    exit = child.exited() => break Ending::Exited(exit),
                    () = &mut deadline => break Ending::TimedOut,
                    () = cancel.cancelled() => break Ending::Cancelled,
                }
            };
            if !matches!(ending, Ending::Exited(_)) {
                child.end().await;
            }
            (ending, open && tokio::time::timeout(DRAIN, reading).await.is_err())
        };
        let finished = Finished { ending, output: capture.take(), stages: line.stages() };
        if follows && tokio::time::timeout(DRAIN, child.gone()).await.is_err() {
            return Ok((finished, Some(Job::follow((child, output, line), script.max_output, true))));
        }
        if pipe_is_held {
            tokio::spawn(discard(output));
        }
        Ok((finished, None))
    }

    /// Starts a command and returns at once. A job that `outlasts_shell` runs until all that it started has gone.
    pub fn start(&self, script: Script<'_>, outlasts_shell: bool) -> io::Result<Job> {
        Ok(Job::follow(self.spawn(script)?, script.max_output, outlasts_shell))
    }

    fn spawn(&self, script: Script<'_>) -> io::Result<(Child, pipe::Receiver, CommandLine)> {
        let (output, sink) = io::pipe()?;
        let mut line = self.interpreter.prepare_fully(script.command, script.pipefail, &self.environment)?;
        let child = self.processes.spawn(Launch {
            words: std::mem::take(&mut line.words),
            cwd: script.cwd,
            environment: line.environment.as_ref().unwrap_or(&self.environment),
            confinement: self.confinement.as_deref().filter(|_| !script.unconfined),
            stdin: Stdio::null(),
            stdout: sink.try_clone()?.into(),
            stderr: sink.into(),
            inherit: line.inherit.take(),
        })?;
        Ok((child, pipe::receiver(output)?, line))
    }
}

/// Closing the pipe would kill a background server at its next line of log. Reading slowly keeps it
/// alive, and makes a flood wait.
async fn discard(mut output: pipe::Receiver) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(1..) = output.read(&mut buffer).await {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
