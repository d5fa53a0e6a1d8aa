//! Runs a check on the final files with one of them altered, within a deadline.

use std::sync::Arc;
use std::time::{Duration, Instant};

use collie_checks::Selection;
use collie_syntax::{Hunk, SourceChange};
use collie_verdict::{Role, Status};
use collie_workspace::Tree;

use super::Witness;
use crate::executor::RunRequest;
use crate::stage::Location;
use crate::view::View;
use crate::{CheckRun, Gate, GateError};

pub(super) enum Response {
    /// By these tests, if the check names any.
    Noticed(Vec<String>),
    Unnoticed,
    /// Time ran out, the tests hung, or they fail there on the final files too.
    Unknown,
}

pub(super) struct Trial<'a> {
    gate: &'a mut Gate,
    tree: &'a Tree,
    pub witness: &'a Witness,
    deadline: Instant,
}

impl<'a> Trial<'a> {
    pub fn new(gate: &'a mut Gate, tree: &'a Tree, witness: &'a Witness, deadline: Instant) -> Self {
        Self { gate, tree, witness, deadline }
    }

    pub fn view(&self) -> View<'_> {
        View { workspace: &self.gate.executor.setup.workspace, tree: self.tree }
    }

    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// Damaged code can do what no author meant, such as ignore a dry run, so it only runs in a sandbox.
    pub fn may_damage(&self) -> bool {
        self.gate.executor.setup.conditions.is_confined()
    }

    pub fn faults(&self, change: &SourceChange<'_>, hunk: &Hunk) -> Vec<String> {
        if self.may_damage() { change.damaged(hunk) } else { Vec::new() }
    }

    /// Runs `selection` with `text` as the file `path`. With `loading_counts`, tests notice it by not even loading.
    pub async fn try_version(
        &mut self,
        path: &str,
        text: &str,
        selection: Option<&Arc<Selection>>,
        loading_counts: bool,
    ) -> Result<Response, GateError> {
        let altered = self.with(vec![(path.into(), text.into())])?;
        let Some(run) = self.run(&altered, selection, self.time_left()).await? else {
            return Ok(Response::Unknown);
        };
        let end = &self.witness.end.data;
        let broken =
            run.data.with_status(Status::Failed).filter(|name| end.tests.get(*name) != Some(&Status::Failed));
        let broken: Vec<&str> = broken.collect();
        let is_unloadable = run.data.unloadable.iter().any(|name| !end.unloadable.contains(name));
        let fails_whole =
            is_unloadable || (run.data.fails() && run.data.failing().next().is_none() && end.passed());
        let names_tests = end.with_status(Status::Passed).next().is_some();
        if broken.is_empty() && !(fails_whole && (loading_counts || !names_tests)) {
            return Ok(Response::Unnoticed);
        }
        // The tests ran elsewhere and perhaps without their neighbours, either of which could be the cause.
        let Some(control) = self.run(self.tree, selection, self.time_left()).await? else {
            return Ok(Response::Unknown);
        };
        let passes = |name: &&str| control.data.tests.get(*name) == Some(&Status::Passed);
        let noticed: Vec<String> = broken.into_iter().filter(passes).map(String::from).collect();
        let is_noticed = !noticed.is_empty()
            || (!names_tests && control.passed())
            || (fails_whole && loading_counts && self.loads(&control));
        Ok(if is_noticed { Response::Noticed(noticed) } else { Response::Unknown })
    }

    /// Runs the whole check with `files` in place. With `is_due`, it may take as long as any check.
    pub async fn run_marked(
        &mut self,
        files: Vec<(String, String)>,
        is_due: bool,
    ) -> Result<Option<Arc<CheckRun>>, GateError> {
        let limit = if is_due { self.gate.executor.setup.timeout } else { self.time_left() };
        if limit < Duration::from_millis(self.witness.end.wall_ms) {
            return Ok(None);
        }
        let marked = self.with(files)?;
        self.run(&marked, None, limit).await
    }

    pub fn is_no_worse(&self, run: &CheckRun) -> bool {
        let end = &self.witness.end.data;
        let mut passing = end.with_status(Status::Passed);
        run.data.tests_run() >= end.tests_run()
            && passing.all(|name| run.data.tests.get(name) != Some(&Status::Failed))
            && (run.passed() || !end.passed())
    }

    fn loads(&self, run: &CheckRun) -> bool {
        run.data.tests_run() > 0
            && run.data.unloadable.is_subset(&self.witness.end.data.unloadable)
            && (run.passed() || run.data.failing().next().is_some())
    }

    fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn with(&self, files: Vec<(String, String)>) -> Result<Tree, GateError> {
        let (mut edits, mut like) = (Vec::new(), None);
        for (path, text) in files {
            like = self.tree.get(&path).or(like);
            let stored = like.map(|like| self.view().workspace.store(text.as_bytes(), &like)).transpose()?;
            edits.push((path, stored));
        }
        Ok(self.tree.with(edits))
    }

    /// None if it did not end in time.
    async fn run(
        &mut self,
        tree: &Tree,
        selection: Option<&Arc<Selection>>,
        limit: Duration,
    ) -> Result<Option<Arc<CheckRun>>, GateError> {
        let place = Location::Elsewhere { leave_out: self.gate.touched.files.clone() };
        let request = RunRequest {
            selection: selection.cloned(),
            trial_limit: Some(limit),
            ..RunRequest::new(&self.witness.check, tree, Role::Control, place)
        };
        let run = match self.gate.executor.reusable(&request) {
            None if limit.is_zero() => return Ok(None),
            None => self.gate.executor.run(&request).await?,
            Some(run) => run,
        };
        Ok(Some(run).filter(|run| !run.data.timed_out()))
    }
}
