//! One run of a check on one tree: the data that the verdict reads, and what is kept to show a person.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use collie_checks::{Pick, Report, Selection};
use collie_protocol::text::abridge;
use collie_protocol::{EventKind, RunRecord, StepRecord, TestCounts};
use collie_verdict::{Role, Run, Status, StepTests};
use collie_workspace::Change;

use crate::Check;
use crate::reproduction::{misses_a_name, misses_new_file};
use crate::stage::JobResult;
use crate::tasks::{MAKE_TARGET, Step, StepKind};

const KEPT_OUTPUT: usize = 6000;

#[derive(Debug, Clone, Default)]
pub struct CheckRun {
    pub(crate) tree: String,
    /// `workspace`, `overlay` or `copy`.
    pub(crate) place: &'static str,
    pub(crate) data: Arc<Run>,
    pub(crate) steps: Vec<StepRecord>,
    pub(crate) wall_ms: u64,
    pub(crate) test_files: BTreeSet<String>,
    pub(crate) loaded: BTreeSet<String>,
    pub(crate) test_runner_names: BTreeSet<String>,
    pub(crate) test_runner: Option<&'static str>,
    /// By each marked hunk's id, the tests that ran it.
    pub(crate) reached: BTreeMap<usize, BTreeSet<String>>,
}

impl CheckRun {
    /// Adds what came of one more step. `changes` are those under judgement.
    pub(crate) fn add(&mut self, step: &Step, ran: JobResult, changes: &[Change]) {
        let JobResult { exit, timed_out, report, output, wall_ms, reached } = ran;
        self.reached.extend(reached);
        let data = Arc::make_mut(&mut self.data);
        // Two lines of one check may read the same.
        let repeats = self.steps.iter().filter(|earlier| earlier.command == step.name).count();
        let name = if repeats == 0 { step.name.clone() } else { format!("{} #{}", step.name, repeats + 1) };
        let may_stop_early = match (step.kind, &report) {
            (_, Some(report)) if report.stopped_early => true,
            (StepKind::KeepsGoing, _) | (StepKind::Program, None) => false,
            (StepKind::Opaque | StepKind::Program, _) => true,
        };
        let tests = report.as_ref().map(counts);
        let mut result =
            collie_verdict::Step { name, exit, timed_out, tests, may_stop_early, ..Default::default() };
        if result.fails() {
            data.misses_new_file |= misses_new_file(&output, changes);
            data.misses_new_name |= misses_a_name(&output);
            result.complaints = if result.names_a_failure() { BTreeMap::new() } else { complaints(&output) };
        }
        data.steps.push(result);
        if let Some(report) = report {
            for (name, status) in report.tests {
                let name =
                    if data.tests.contains_key(&name) { format!("{name} ({})", step.name) } else { name };
                data.tests.insert(name, status);
            }
            data.unloadable.extend(report.broken);
            data.is_private |= report.is_private;
            self.test_runner = Some(report.test_runner);
            self.test_files.extend(report.test_files);
            self.loaded.extend(report.loaded);
            self.test_runner_names.extend(report.test_runner_names);
        }
        let output = abridge(&output, KEPT_OUTPUT).into_owned();
        self.steps.push(StepRecord { command: step.name.clone(), exit, output });
        self.wall_ms = self.wall_ms.saturating_add(wall_ms);
    }

    /// Whether it exited 0 and, if it is a test runner, ran some tests to the end and failed none.
    pub fn passed(&self) -> bool {
        self.data.passed()
    }

    /// Whether a runner got far enough to say which tests failed, or which files of them did not load.
    pub(crate) fn names_its_tests(&self) -> bool {
        self.data.steps.iter().all(|step| step.tests.is_some() && (!step.fails() || step.names_a_failure()))
            && !self.data.timed_out()
    }

    /// Whether this run of `check` named each of its tests, and its runner can be kept to some of them.
    pub(crate) fn can_be_narrowed(&self, check: &Check) -> bool {
        self.data.with_status(Status::Passed).next().is_some()
            && self.data.steps.iter().all(|step| step.tests.is_none_or(|tests| tests.finished))
            && self.test_runner.is_some_and(|runner| Selection::is_possible(&check.command, runner))
    }

    /// Some of this run's tests.
    pub(crate) fn selection(&self, picks: BTreeSet<Pick>) -> Arc<Selection> {
        Arc::new(Selection { picks, test_files: self.test_files.clone() })
    }

    /// The start and the end of what it printed. Of a check that was run step by step, the steps that failed.
    pub fn output(&self) -> String {
        if let [only] = self.steps.as_slice() {
            return only.output.clone();
        }
        let failing = self.steps.iter().zip(&self.data.steps).filter(|(_, result)| !result.passed());
        let text: String =
            failing.map(|(step, _)| format!("$ {}\n{}\n", step.command, step.output)).collect();
        abridge(&text, KEPT_OUTPUT).into_owned()
    }

    pub fn record(&self) -> RunRecord {
        let Self { data, .. } = self;
        let counted = || data.steps.iter().filter_map(|step| step.tests);
        let sum = |part: fn(StepTests) -> usize| counted().map(part).fold(0, usize::saturating_add);
        let tests = counted().next().map(|_| TestCounts {
            passed: sum(|tests| tests.passed),
            failed: sum(|tests| tests.failed),
            skipped: sum(|tests| tests.skipped),
            unloadable: data.unloadable.len(),
            failing: data.failing().take(100).map(str::to_owned).collect(),
        });
        let (tree, wall_ms) = (self.tree.clone(), self.wall_ms);
        RunRecord {
            exit: data.exit(),
            tests,
            tree,
            passed: data.passed(),
            timed_out: data.timed_out(),
            wall_ms,
            partial: data.is_partial,
        }
    }

    pub(crate) fn event(&self, check: &Check, role: Role) -> EventKind {
        let RunRecord { exit, tests, tree, passed, timed_out, wall_ms, partial } = self.record();
        let (cmd, source, on) = (check.command.clone(), check.source, role.tree());
        let (asserted, output) = (self.data.tests_run() > 0, self.output());
        EventKind::Repro {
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
            output,
            partial,
        }
    }

    /// Whether this step-by-step run found everything that `whole`, one run on the same files, found.
    pub(crate) fn agrees_with(&self, whole: &Self) -> bool {
        let agrees = |(name, status)| self.data.tests.get(name).is_none_or(|now| now == status);
        let is_not_found = |run: &Self| run.steps.iter().any(|step| step.exit == 127);
        self.data.fails()
            && self.data.tests_run() >= whole.data.tests_run()
            && whole.data.tests.iter().all(agrees)
            && (is_not_found(whole) || !is_not_found(self))
    }
}

fn counts(report: &Report) -> StepTests {
    let Report { passed, failed, skipped, finished, .. } = *report;
    StepTests { passed, failed, skipped, unloadable: report.broken.len(), finished }
}

/// The lines of `output`, counted, less what differs from run to run and when code moves: numbers and spacing.
fn complaints(output: &str) -> BTreeMap<String, usize> {
    let mut lines = BTreeMap::new();
    // Make says which of its lines failed, and names a temporary file in doing so.
    for line in output.lines().filter(|line| !line.contains(MAKE_TARGET)) {
        let words = line.split(|c: char| !c.is_alphanumeric());
        let words: Vec<&str> =
            words.filter(|word| !word.is_empty() && !word.contains(char::is_numeric)).collect();
        if !words.is_empty() {
            *lines.entry(words.join(" ")).or_default() += 1;
        }
    }
    lines
}
