//! Runs a check on a tree: in the user's folder if that is the tree it holds, else in a scratch copy.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use collie_checks::{Probe, relocate};
use collie_host::{Ending, Processes, Script};
use collie_protocol::text::abridge;
use collie_protocol::{CheckSource, EventKind, RunRecord, TreeRole};
use collie_workspace::{Scratch, Tree};

use crate::run::{CheckRun, TIMED_OUT};
use crate::{Check, GateError, Passes, Setup, blocking};

/// Reports are read from the output, so nearly all of it is needed until they have been.
const MAX_OUTPUT: usize = 48 << 20;
const KEPT_OUTPUT: usize = 6000;
const BROKEN_PIPE: i32 = 141;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Place {
    Workspace,
    /// A copy that is lent the workspace's ignored files, bar these.
    Scratch {
        leave_out: Vec<String>,
    },
}

struct Remembered {
    check: Check,
    place: Place,
    run: Arc<CheckRun>,
    /// Nothing outside the tree is known to have changed since.
    current: bool,
}

pub(crate) struct Runner {
    pub setup: Setup,
    pub scratch: Option<Scratch>,
    history: Vec<Remembered>,
    pub passes: Passes,
    pub withheld: Vec<String>,
}

impl Runner {
    pub fn new(setup: Setup) -> Self {
        Self { setup, scratch: None, history: Vec::new(), passes: Passes::default(), withheld: Vec::new() }
    }

    /// An earlier run of `check` on `tree`: in `place` if one is given, else anywhere.
    pub fn known(&self, check: &Check, tree: &Tree, place: Option<&Place>) -> Option<Arc<CheckRun>> {
        let here = |known: &&Remembered| place.is_none_or(|place| known.current && known.place == *place);
        let run = self.runs_on(check, tree.digest()).find(here).map(|known| known.run.clone());
        run.or_else(|| self.passes.find(check, tree).filter(|_| place.is_none()))
    }

    pub fn runs_in_workspace(&self) -> usize {
        self.history.iter().filter(|known| known.place == Place::Workspace).count()
    }

    /// What lies outside the trees has changed, so the next question about any of them runs again.
    pub fn expire(&mut self) {
        self.history.iter_mut().for_each(|known| known.current = false);
    }

    /// Whether `check` has both passed and failed on `tree` in one place.
    pub fn is_flaky(&self, check: &Check, tree: &Tree) -> bool {
        let runs: Vec<_> = self.runs_on(check, tree.digest()).collect();
        runs.iter().any(|a| runs.iter().any(|b| a.place == b.place && a.run.passed() != b.run.passed()))
    }

    fn runs_on(&self, check: &Check, digest: String) -> impl Iterator<Item = &Remembered> {
        let same = |known: &Check| (&known.command, &known.dir) == (&check.command, &check.dir);
        self.history.iter().filter(move |known| same(&known.check) && known.run.tree == digest)
    }

    pub async fn run(
        &mut self,
        check: &Check,
        tree: &Tree,
        on: TreeRole,
        place: Place,
    ) -> Result<Arc<CheckRun>, GateError> {
        if let Some(run) = self.known(check, tree, Some(&place)) {
            return Ok(run);
        }
        let (cmd, source) = (check.command.clone(), check.source);
        (self.setup.emit)(EventKind::ReproStart { cmd: cmd.clone(), source, on });
        let root = match &place {
            Place::Workspace => self.setup.workspace.root().to_owned(),
            Place::Scratch { leave_out } => self.check_out(tree, leave_out).await?,
        };
        let run = Arc::new(self.execute(check, tree, &root).await?);
        let RunRecord { exit, tests, tree, passed, timed_out, wall_ms } = run.record();
        let asserted = run.tests_run() > 0;
        (self.setup.emit)(EventKind::Repro {
            cmd,
            source,
            on,
            passed,
            asserted,
            exit,
            timed_out,
            tests,
            tree,
            wall_ms,
        });
        if place == Place::Workspace {
            self.passes.note(check, &run);
        }
        self.history.push(Remembered { check: check.clone(), place, run: run.clone(), current: true });
        Ok(run)
    }

    async fn check_out(&mut self, tree: &Tree, leave_out: &[String]) -> Result<PathBuf, GateError> {
        let (held, workspace) = (self.scratch.take(), self.setup.workspace.clone());
        let (tree, leave_out) = (tree.clone(), leave_out.to_vec());
        let scratch = blocking(move || {
            let mut scratch = held.map_or_else(|| workspace.scratch(), Ok)?;
            scratch.checkout(&tree, &leave_out).map(|()| scratch)
        });
        Ok(self.scratch.insert(scratch.await?).root().to_owned())
    }

    async fn execute(&self, check: &Check, tree: &Tree, root: &Path) -> Result<CheckRun, GateError> {
        let Setup { workspace, support_dir, timeout, cancel, emit, .. } = &self.setup;
        let mut conditions = self.setup.conditions.clone();
        if check.source == CheckSource::Model {
            self.withheld.iter().for_each(|name| conditions.environment.unset(name));
        }
        let cwd = root.join(&check.dir);
        conditions.environment.set("PWD", cwd.components().as_path());
        let variables = &mut conditions.environment.variables;
        let is_copy = root != workspace.root();
        collie_host::create_private_dir(support_dir)?;
        let command = match is_copy {
            true => relocate(&check.command, variables, workspace.root(), root, support_dir)?,
            false => check.command.clone(),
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
        let finished = shell.run(script, *timeout, cancel, &progress).await?;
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
        let mut output = abridge(&finished.output, KEPT_OUTPUT).into_owned();
        if let (true, Some(copy), Some(original)) = (is_copy, root.to_str(), workspace.root().to_str()) {
            output = output.replace(copy, original);
        }
        let (timed_out, report) = (finished.ending == Ending::TimedOut, probe.report(&finished.output));
        Ok(CheckRun { tree: tree.digest(), exit, timed_out, report, output, wall_ms })
    }
}
