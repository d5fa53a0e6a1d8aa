//! Runs one change's new tests on the source of another change, made from the same start. No verdict rests on this.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use collie_checks::Selection;
use collie_protocol::CheckSource;
use collie_verdict::{Ending, Role, Status};
use collie_workspace::{Change, Entry, Tree, Workspace};

use crate::executor::RunRequest;
use crate::pattern::Pattern;
use crate::shortcuts::MAX_PICKS;
use crate::split::{Split, SplitInput};
use crate::stage::Location;
use crate::view::View;
use crate::{Check, CheckRun, Gate, GateError, Judgement};

/// JavaScript finds a name missing only as a test runs, and reports a failure like any other.
static MISSING_IN_JAVASCRIPT: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r"\bis not (?:a function|a constructor|defined)\b"));

/// How a test fared on some source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fared {
    Passed,
    Failed,
    /// It did not load, lacked a name that it uses, was skipped or ran out of time.
    CouldNotRun,
}

/// The tests that one change added or edited, and that were seen to pass on its own source.
pub struct NewTests {
    workspace: Arc<Workspace>,
    /// What turns the starting tests into these.
    edits: Vec<Change>,
    /// The whole change, to tell when a test needs a file that only it has.
    changes: Vec<Change>,
    check: Check,
    selection: Option<Arc<Selection>>,
    /// Empty if the check names no tests, and so counts as one.
    names: BTreeSet<String>,
    /// Old tests that may have been edited, where the edit could not be narrowed down.
    maybe_edited: BTreeSet<String>,
}

impl NewTests {
    /// The tests that are surely new or edited. [`Gate::face`] may give results for more.
    pub fn names(&self) -> Vec<String> {
        if self.is_one_whole() {
            vec![self.check.command.clone()]
        } else {
            self.names.iter().cloned().collect()
        }
    }

    fn is_one_whole(&self) -> bool {
        self.names.is_empty() && self.maybe_edited.is_empty()
    }

    fn results_in(&self, run: &CheckRun) -> BTreeMap<String, Fared> {
        let (lacks_a_name, run) = (MISSING_IN_JAVASCRIPT.is_in(&run.output()), &run.data);
        let lacks_something =
            lacks_a_name || run.misses_new_file || run.misses_new_name || run.ending() == Ending::NotFound;
        let failure = if lacks_something || run.timed_out() { Fared::CouldNotRun } else { Fared::Failed };
        if self.is_one_whole() {
            return [(self.check.command.clone(), if run.passed() { Fared::Passed } else { failure })].into();
        }
        let fared = |name: &String| match run.tests.get(name) {
            Some(Status::Passed) => Fared::Passed,
            Some(Status::Failed) => failure,
            Some(Status::Skipped) | None => Fared::CouldNotRun,
        };
        self.names.iter().chain(&self.maybe_edited).map(|name| (name.clone(), fared(name))).collect()
    }
}

impl Gate {
    /// The new tests of the change that `judgement` is about. None if it has none that pass in another place, which
    /// is where they would run for a rival.
    pub async fn new_tests(&mut self, judgement: &Judgement) -> Result<Option<NewTests>, GateError> {
        let (Some(check), Some(end)) = (&judgement.finding.check, &judgement.finding.after) else {
            return Ok(None);
        };
        let tree = self.final_tree();
        let split = self.split_between(&self.start, &tree, judgement, check)?;
        let edits = self.start.diff(&split.before);
        if edits.is_empty() && check.source != CheckSource::Model {
            return Ok(None);
        }
        let mut tests = NewTests {
            workspace: self.workspace(),
            edits,
            changes: judgement.changes().to_vec(),
            check: check.clone(),
            selection: None,
            names: BTreeSet::new(),
            maybe_edited: BTreeSet::new(),
        };
        let may_narrow = check.source != CheckSource::Model && end.can_be_narrowed(check);
        if let Some(scope) = split.scope.filter(|scope| may_narrow && scope.picks().len() <= MAX_PICKS) {
            tests.selection = Some(end.selection(scope.picks()));
            let control = self.run_tests(&tests, check, &tree).await?;
            let passed = control.data.with_status(Status::Passed);
            tests.names = passed.filter(|name| scope.has(name)).map(String::from).collect();
            if !tests.names.is_empty() {
                return Ok(Some(tests));
            }
            tests.selection = None;
        }
        let (control, start) = (self.run_tests(&tests, check, &tree).await?, self.known_start(check));
        let mut passed = control.data.with_status(Status::Passed).peekable();
        let names_its_tests = passed.peek().is_some();
        for name in passed {
            match start.as_ref().and_then(|start| start.data.tests.get(name)) {
                // Every change has faced it already.
                Some(Status::Failed) => false,
                Some(Status::Passed) => tests.maybe_edited.insert(name.into()),
                Some(Status::Skipped) | None => tests.names.insert(name.into()),
            };
        }
        let has_any = if names_its_tests { !tests.is_one_whole() } else { control.passed() };
        Ok(has_any.then_some(tests))
    }

    /// Runs a rival's `tests` on the source of the change that `judgement` is about.
    pub async fn face(
        &mut self,
        judgement: &Judgement,
        tests: &NewTests,
    ) -> Result<BTreeMap<String, Fared>, GateError> {
        let own = judgement.finding.check.as_ref().unwrap_or(&tests.check);
        let source = self.split_between(&self.start, &self.final_tree(), judgement, own)?.judged;
        let check = self.counterpart(own, tests);

        let (mut edits, mut overlapping) = (Vec::new(), Vec::new());
        for Change { path, before, after } in &tests.edits {
            let copy = |entry: Entry| self.workspace().store(&tests.workspace.read(&entry)?, &entry);
            let edit = (path.clone(), after.map(copy).transpose()?);
            if source.get(path) == *before { edits.push(edit) } else { overlapping.push(edit) }
        }
        // Such a file holds both source and tests, and only its tests are taken from the rival.
        let grafted = self.split_between(&source, &source.with(overlapping), judgement, &check)?.before;
        let run = self.run_tests(tests, &check, &grafted.with(edits)).await?;
        Ok(tests.results_in(&run))
    }

    /// The rival's check as it reads in this workspace.
    fn counterpart(&self, own: &Check, tests: &NewTests) -> Check {
        if (own.source, tests.check.source) == (CheckSource::User, CheckSource::User) {
            return own.clone();
        }
        let workspace = self.workspace();
        let [theirs, ours] = [tests.workspace.root(), workspace.root()].map(|root| root.to_string_lossy());
        Check { command: tests.check.command.replace(&*theirs, &ours), ..tests.check.clone() }
    }

    fn known_start(&self, check: &Check) -> Option<Arc<CheckRun>> {
        self.executor.known_anywhere(&RunRequest::new(check, &self.start, Role::Start, Location::Workspace))
    }

    fn split_between(
        &self,
        start: &Tree,
        end: &Tree,
        judgement: &Judgement,
        check: &Check,
    ) -> Result<Split, GateError> {
        let (workspace, at_start) = (self.workspace(), self.known_start(check));
        Split::of(&SplitInput {
            start: View { workspace: &workspace, tree: start },
            end: View { workspace: &workspace, tree: end },
            changes: &start.diff(end),
            check,
            declared: &self.declared()?,
            at_start: at_start.as_deref(),
            at_end: judgement.finding.after.as_deref(),
            is_start_unseen: at_start.is_none() && check.source != CheckSource::Model,
        })
    }

    async fn run_tests(
        &mut self,
        tests: &NewTests,
        check: &Check,
        tree: &Tree,
    ) -> Result<Arc<CheckRun>, GateError> {
        let place = Location::Elsewhere { leave_out: self.touched.files.clone() };
        let request = RunRequest {
            changes: &tests.changes,
            selection: tests.selection.clone(),
            trial_limit: Some(self.executor.setup.timeout),
            ..RunRequest::new(check, tree, Role::Control, place)
        };
        self.executor.run(&request).await
    }
}
