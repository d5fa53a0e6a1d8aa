//! One run of a check on one tree, as data.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

pub use collie_protocol::TestStatus as Status;

use crate::Ending;

#[derive(Debug, Clone, Default)]
pub struct Run {
    /// It ran in the user's own folder.
    pub is_in_place: bool,
    /// Only the tests in question were run. Any other result in it is the final run's.
    pub is_partial: bool,
    /// It was not made, because the final run shows what it would have.
    pub is_inferred: bool,
    /// The whole check, or each of its steps if they were run one by one.
    pub steps: Vec<Step>,
    /// The tests of all steps that were named, which may be fewer than were counted.
    pub tests: BTreeMap<String, Status>,
    /// Files or packages whose tests could not be built or loaded.
    pub unloadable: BTreeSet<String>,
    /// Files whose content in this tree was too large to keep, so that it ran with the final one.
    pub stand_ins: Vec<String>,
    /// The results came by a channel that what tests print does not reach.
    pub is_private: bool,
    /// Its output says that a file which the change adds was not found.
    pub misses_new_file: bool,
    /// Its output says that a name which the tests use does not exist.
    pub misses_new_name: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Step {
    pub name: String,
    pub exit: i32,
    pub timed_out: bool,
    /// None if it is no test runner.
    pub tests: Option<StepTests>,
    /// If it failed, it may have stopped there and left more of the check unrun.
    pub may_stop_early: bool,
    /// If it failed and named no test, the lines that it printed, without their numbers.
    pub complaints: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StepTests {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub unloadable: usize,
    /// The runner got as far as its summary.
    pub finished: bool,
}

impl Step {
    /// Whether it exited 0 and, if it is a test runner, ran some tests to the end and failed none.
    pub fn passed(&self) -> bool {
        self.exit == 0 && self.tests.is_none_or(|tests| tests.finished && tests.passed > 0) && !self.fails()
    }

    /// A runner that found no test neither passes nor fails, whatever its exit status.
    pub fn fails(&self) -> bool {
        self.names_a_failure() || (self.exit != 0 && !self.found_no_tests())
    }

    pub fn names_a_failure(&self) -> bool {
        self.tests.is_some_and(|tests| tests.failed > 0 || tests.unloadable > 0)
    }

    pub fn found_no_tests(&self) -> bool {
        let is_empty = |tests: StepTests| tests.finished && tests.passed == 0;
        !self.timed_out && !self.names_a_failure() && self.tests.is_some_and(is_empty)
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        self.tests.is_some_and(|tests| !tests.finished)
    }

    pub fn ending(&self) -> Ending {
        match self.exit {
            _ if self.timed_out => Ending::TimedOut,
            0 if self.names_a_failure() => Ending::ReportsFailure,
            0 if self.is_unfinished() => Ending::Unfinished,
            _ if self.found_no_tests() => Ending::NoTests,
            127 => Ending::NotFound,
            exit => Ending::Exit(exit),
        }
    }
}

impl Run {
    pub fn passed(&self) -> bool {
        !self.steps.is_empty() && self.steps.iter().all(Step::passed)
    }

    /// The first status that is not 0.
    pub fn exit(&self) -> i32 {
        self.steps.iter().map(|step| step.exit).find(|exit| *exit != 0).unwrap_or(0)
    }

    pub fn timed_out(&self) -> bool {
        self.steps.iter().any(|step| step.timed_out)
    }

    pub fn fails(&self) -> bool {
        self.steps.iter().any(Step::fails)
    }

    pub fn tests_run(&self) -> usize {
        let counted = self.steps.iter().filter_map(|step| step.tests);
        counted.fold(0, |sum, tests| sum.saturating_add(tests.passed).saturating_add(tests.failed))
    }

    /// Whether a test runner ran, and had nothing to run.
    pub fn found_no_tests(&self) -> bool {
        self.tests_run() == 0 && !self.fails() && self.steps.iter().any(Step::found_no_tests)
    }

    /// Failed tests, then the files that could not even be loaded.
    pub fn failing(&self) -> impl Iterator<Item = &str> {
        self.with_status(Status::Failed).chain(self.unloadable.iter().map(String::as_str))
    }

    pub fn with_status(&self, wanted: Status) -> impl Iterator<Item = &str> {
        self.tests.iter().filter(move |(_, status)| **status == wanted).map(|(name, _)| name.as_str())
    }

    /// Some runners name only the tests that fail. A test that they leave out is then taken to have passed.
    pub(crate) fn names_only_failures(&self) -> bool {
        let counts_passes = |step: &Step| step.tests.is_some_and(|tests| tests.finished && tests.passed > 0);
        self.steps.iter().any(counts_passes) && self.with_status(Status::Passed).next().is_none()
    }

    pub(crate) fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    /// Whether the step `name` passed, as it has if the whole check did.
    pub(crate) fn passes_step(&self, name: &str) -> bool {
        self.step(name).map_or_else(|| self.passed(), Step::passed)
    }

    /// This partial run, with the results from `end` of the tests that it left out.
    pub fn completed(mut self, end: &Self, was_left_out: impl Fn(&str) -> bool) -> Self {
        let Some(counts) = self.steps.iter_mut().find_map(|step| step.tests.as_mut()) else { return self };
        for (name, status) in end.tests.iter().filter(|(name, _)| was_left_out(name)) {
            if let Entry::Vacant(missing) = self.tests.entry(name.clone()) {
                match missing.insert(*status) {
                    Status::Passed => counts.passed += 1,
                    Status::Failed => counts.failed += 1,
                    Status::Skipped => counts.skipped += 1,
                }
            }
        }
        self
    }

    /// What the starting tests would give, if all that `end` has beyond them is the tests that `is_new` picks.
    pub fn inferred(end: &Self, is_new: impl Fn(&str) -> bool) -> Self {
        let tests = Some(StepTests { finished: true, ..StepTests::default() });
        let steps =
            end.steps.iter().map(|step| Step { name: step.name.clone(), tests, ..Step::default() }).collect();
        let empty = Self {
            steps,
            is_partial: true,
            is_inferred: true,
            is_private: end.is_private,
            ..Self::default()
        };
        empty.completed(end, |name| !is_new(name))
    }

    pub fn ending(&self) -> Ending {
        self.steps.iter().find(|step| !step.passed()).map_or(Ending::Exit(0), Step::ending)
    }
}
