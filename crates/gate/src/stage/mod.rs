//! Runs commands on a tree: in the user's folder if that is the tree it holds, and else in a copy.

use std::time::{Duration, Instant};

use collie_checks::{Probe, Report, relocate};
use collie_host::{Ending, Processes, Script};
use collie_protocol::EventKind;
use collie_workspace::{Scratch, Tree};

use crate::{GateError, Setup, blocking};

/// Reports are read from the output, so nearly all of it is needed.
const MAX_OUTPUT: usize = 48 << 20;
const BROKEN_PIPE: i32 = 141;
/// The status that `timeout(1)` gives, which scripts already know.
const TIMED_OUT: i32 = 124;

#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Workspace,
    /// Another tree, without these ignored files that a worker wrote.
    Elsewhere {
        leave_out: Vec<String>,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    pub command: &'a str,
    /// The folder it runs in, from the top of the tree; empty for the top.
    pub dir: &'a str,
    pub timeout: Duration,
    /// Variables that it does not get.
    pub withheld: &'a [String],
}

#[derive(Debug, Clone)]
pub struct Ran {
    /// 124 on a timeout.
    pub exit: i32,
    pub timed_out: bool,
    pub report: Option<Report>,
    /// Whole, as plain text, with a copy's path put back to the project's.
    pub output: String,
    pub wall_ms: u64,
}

pub struct Stage {
    setup: Setup,
    scratch: Option<Scratch>,
    is_elsewhere: bool,
    has_run_elsewhere: bool,
}

impl Stage {
    pub fn new(setup: Setup) -> Self {
        Self { setup, scratch: None, is_elsewhere: false, has_run_elsewhere: false }
    }

    /// Makes `tree` what the following jobs see. For [`Place::Workspace`] there is nothing to do.
    pub async fn set(&mut self, tree: &Tree, place: &Place) -> Result<(), GateError> {
        self.is_elsewhere = *place != Place::Workspace;
        let Place::Elsewhere { leave_out } = place else { return Ok(()) };
        let (held, workspace) = (self.scratch.take(), self.setup.workspace.clone());
        let (tree, leave_out) = (tree.clone(), leave_out.clone());
        let scratch = blocking(move || {
            let mut scratch = held.map_or_else(|| workspace.scratch(), Ok)?;
            scratch.checkout(&tree, &leave_out).map(|()| scratch)
        });
        self.scratch = Some(scratch.await?);
        Ok(())
    }

    /// Several jobs may follow one [`Stage::set`], and each sees what the earlier ones wrote.
    pub async fn run(&mut self, job: Job<'_>) -> Result<Ran, GateError> {
        let Setup { workspace, support_dir, cancel, emit, .. } = &self.setup;
        let is_copy = self.is_elsewhere;
        let root = match &self.scratch {
            _ if !is_copy => workspace.root(),
            Some(scratch) => scratch.root(),
            None => return Err(std::io::Error::other("the tree could not be laid out").into()),
        };
        let mut conditions = self.setup.conditions.clone();
        job.withheld.iter().for_each(|name| conditions.environment.unset(name));
        let cwd = root.join(job.dir);
        conditions.environment.set("PWD", cwd.components().as_path());
        let variables = &mut conditions.environment.variables;
        collie_host::create_private_dir(support_dir)?;
        let command = match is_copy {
            true => relocate(job.command, variables, workspace.root(), root, support_dir)?,
            false => job.command.to_owned(),
        };
        let probe = Probe::prepare(&command, variables, root, support_dir)?;
        if let Some(reach) = &mut conditions.reach {
            reach.writable.push(support_dir.clone());
            reach.readable.push(std::mem::replace(&mut reach.root, root.to_owned()));
            reach.read_only &= !is_copy;
        }
        if is_copy {
            std::fs::create_dir_all(&cwd)?;
        }

        let processes = Processes::default();
        let (shell, _sandbox) = conditions.shell(&processes)?;
        let script = Script {
            command: probe.command(),
            cwd: &cwd,
            unconfined: false,
            pipefail: true,
            max_output: MAX_OUTPUT,
        };
        let progress = |text: &str| emit(EventKind::Progress { id: "check".into(), text: text.into() });
        let started = Instant::now();
        let finished = shell.run(script, job.timeout, cancel, &progress).await?;
        let wall_ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        processes.end_all().await;

        // `prog | grep -q x` cuts `prog` off once it has its answer, which is no failure of either.
        let only_cut_off = finished.stages.last() == Some(&0)
            && finished.stages.iter().all(|stage| [0, BROKEN_PIPE].contains(stage));
        let exit = match finished.ending {
            Ending::Exited(BROKEN_PIPE) if only_cut_off => 0,
            Ending::Exited(exit) => exit,
            Ending::TimedOut => TIMED_OUT,
            Ending::Cancelled => return Err(GateError::Cancelled),
        };
        let (timed_out, report) = (finished.ending == Ending::TimedOut, probe.report(&finished.output));
        let mut output = finished.output;
        if let (true, Some(copy), Some(original)) = (is_copy, root.to_str(), workspace.root().to_str()) {
            output = output.replace(copy, original);
        }
        self.has_run_elsewhere |= is_copy;
        Ok(Ran { exit, timed_out, report, output, wall_ms })
    }

    /// Whether the next job elsewhere has to build from nothing, so that its time cannot be told from a run
    /// in the workspace.
    pub fn builds_cold(&self) -> bool {
        !self.has_run_elsewhere
    }

    /// "overlay" or "copy", once known.
    pub fn method(&self) -> Option<&'static str> {
        self.scratch.as_ref().map(|_| "copy")
    }
}
