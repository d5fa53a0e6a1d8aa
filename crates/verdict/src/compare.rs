//! What two runs of one check say when they are laid side by side.

use std::collections::{BTreeMap, BTreeSet};

use crate::names::{Likeness, aliases};
use crate::{CheckEvidence, Role, Run, Status, Step, TestEdits};

/// One thing that fails in a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure<'a> {
    Test(&'a str),
    /// A file or package whose tests could not be built or loaded.
    File(&'a str),
    /// A step that fails and names no test or file.
    Step(&'a str),
}

impl<'a> Failure<'a> {
    pub fn name(self) -> &'a str {
        let (Self::Test(name) | Self::File(name) | Self::Step(name)) = self;
        name
    }

    pub fn is_test(self) -> bool {
        matches!(self, Self::Test(_))
    }
}

pub(crate) fn failures(run: &Run) -> Vec<Failure<'_>> {
    let tests = run.with_status(Status::Failed).map(Failure::Test);
    let files = run.unloadable.iter().map(|name| Failure::File(name));
    let names_any = run.failing().next().is_some();
    let is_bare = |step: &&Step| step.fails() && (step.timed_out || !step.names_a_failure() || !names_any);
    tests.chain(files).chain(run.steps.iter().filter(is_bare).map(|step| Failure::Step(&step.name))).collect()
}

/// The tests that pass on the final files, and that failed or could not be loaded without the change. They have the
/// names of the final run.
pub fn mended_tests(check: &CheckEvidence) -> BTreeSet<&str> {
    let (Some(end), Some(sides)) = (check.runs.get(&Role::Final), &check.sides) else {
        return BTreeSet::new();
    };
    let mut mended = BTreeSet::new();
    for red in [Role::Start, Role::Before].iter().filter_map(|role| check.runs.get(role)) {
        let with_final = Comparison::new(red, end, &sides.edits);
        for failure in failures(red).into_iter().filter(|failure| with_final.passes_there(*failure)) {
            match failure {
                Failure::Test(name) => drop(mended.insert(with_final.name_there(name))),
                _ => mended.extend(with_final.passing_only_there()),
            }
        }
    }
    mended
}

/// How the things of `run` fared in `other`.
pub(crate) struct Comparison<'a> {
    run: &'a Run,
    other: &'a Run,
    aliases: BTreeMap<&'a str, (&'a str, Likeness)>,
    other_names_only_failures: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(run: &'a Run, other: &'a Run, edits: &TestEdits) -> Self {
        let other_names_only_failures = other.names_only_failures();
        Self { run, other, aliases: aliases(run, other, edits), other_names_only_failures }
    }

    /// The name that `other` has for a test of `run`.
    pub fn name_there(&self, test: &'a str) -> &'a str {
        self.aliases.get(test).map_or(test, |(name, _)| name)
    }

    pub fn status_there(&self, test: &'a str) -> Option<Status> {
        let named = self.other.tests.get(self.name_there(test)).copied();
        named.or(self.other_names_only_failures.then_some(Status::Passed))
    }

    pub fn is_only_similar(&self, test: &str) -> bool {
        self.aliases.get(test).is_some_and(|(_, likeness)| *likeness == Likeness::Similar)
    }

    pub fn fails_there(&self, failure: Failure<'a>) -> bool {
        match failure {
            Failure::Test(name) => self.status_there(name) == Some(Status::Failed),
            Failure::File(name) => self.other.unloadable.contains(name),
            // A step that used to fail by its tests and now fails without naming one is failing anew.
            Failure::Step(name) => {
                let there = self.other.step(name).filter(|there| there.fails());
                there.zip(self.run.step(name)).is_some_and(|(there, here)| fails_no_worse(here, there))
            }
        }
    }

    /// What fails in `run` and does not fail in `other`.
    pub fn worse(&self) -> Vec<Failure<'a>> {
        failures(self.run).into_iter().filter(|failure| !self.fails_there(*failure)).collect()
    }

    /// Whether `other` shows that this can work. Being absent from it is not enough.
    pub fn passes_there(&self, failure: Failure<'a>) -> bool {
        match failure {
            Failure::Test(name) => self.status_there(name) == Some(Status::Passed),
            Failure::File(_) => !self.fails_there(failure) && !self.passing_only_there().is_empty(),
            Failure::Step(name) => {
                let got_further = !self.fails_there(failure) && !self.passing_only_there().is_empty();
                self.other.passes_step(name) || got_further
            }
        }
    }

    /// The tests that pass in `other`, and that `run` never got to.
    pub fn passing_only_there(&self) -> Vec<&'a str> {
        let aliased: Vec<&str> = self.aliases.values().map(|(name, _)| *name).collect();
        let is_unknown_here = |name: &&str| !self.run.tests.contains_key(*name) && !aliased.contains(name);
        self.other.with_status(Status::Passed).filter(is_unknown_here).collect()
    }

    /// The tests that ran in `run`, and are missing or skipped in `other`.
    pub fn not_run_there(&self) -> Vec<&'a str> {
        // Results that came by a private channel, and now only as printed text, were not printed by the runner.
        let is_forged = self.run.is_private && !self.other.is_private;
        let is_gone = |test: &&'a str| matches!(self.status_there(test), None | Some(Status::Skipped));
        self.tests_that_ran().filter(|test| is_forged || is_gone(test)).collect()
    }

    pub fn tests_that_ran(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.run.with_status(Status::Passed).chain(self.run.with_status(Status::Failed))
    }
}

/// Whether a failing step has no complaint that it did not have as `earlier`.
fn fails_no_worse(step: &Step, earlier: &Step) -> bool {
    let failed = |step: &Step| step.tests.map_or(0, |tests| tests.failed);
    let is_old = |(line, times)| earlier.complaints.get(line).is_some_and(|then| then >= times);
    (step.timed_out, step.names_a_failure()) == (earlier.timed_out, earlier.names_a_failure())
        && failed(step) <= failed(earlier)
        && step.complaints.iter().all(is_old)
}
