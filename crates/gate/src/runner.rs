//! Runs a check on a tree, tells the surface, and remembers the run so that it is made only once.

use std::sync::Arc;
use std::time::Duration;

use collie_protocol::{CheckSource, EventKind, RunRecord};
use collie_verdict::Role;
use collie_workspace::{Change, Recording, Tree, Unwatched};
use tracing::Instrument;

use crate::stage::{Job, Place, Stage};
use crate::tasks::{self, Step, StepKind};
use crate::view::View;
use crate::{Check, CheckRun, GateError, Passes, Setup, blocking};

/// Another tree gets this many times as long as the slowest run so far, and this much more.
const SLOWDOWN: u32 = 5;
const GRACE: Duration = Duration::from_secs(30);

/// One run that is asked for.
#[derive(Clone)]
pub(crate) struct Order<'a> {
    pub check: &'a Check,
    pub tree: &'a Tree,
    pub role: Role,
    pub place: Place,
    /// Each step is run, whatever came of the ones before it.
    pub is_stepwise: bool,
    pub changes: &'a [Change],
}

struct Remembered {
    check: Check,
    place: Place,
    is_stepwise: bool,
    run: Arc<CheckRun>,
    /// Nothing outside the tree is known to have changed since.
    is_current: bool,
}

pub(crate) struct Runner {
    pub setup: Setup,
    pub recording: Recording,
    stage: Stage,
    history: Vec<Remembered>,
    runs_in_workspace: usize,
    pub passes: Passes,
    pub withheld: Vec<String>,
}

impl Runner {
    pub fn new(setup: Setup, recording: Recording) -> Self {
        let (history, runs_in_workspace, passes, withheld) = Default::default();
        Self {
            stage: Stage::new(setup.clone()),
            setup,
            recording,
            history,
            runs_in_workspace,
            passes,
            withheld,
        }
    }

    /// An earlier run on the order's tree, wherever and whenever it was made.
    pub fn known_anywhere(&self, order: &Order<'_>) -> Option<Arc<CheckRun>> {
        let fits = |known: &&Remembered| known.is_stepwise == order.is_stepwise || known.run.passed();
        let run = self.runs_on(order.check, order.tree).find(fits).map(|known| known.run.clone());
        run.or_else(|| self.passes.find(order.check, order.tree))
    }

    pub fn runs_in_workspace(&self) -> usize {
        self.runs_in_workspace
    }

    /// Those runs may have seen other files than their trees say.
    pub fn forget_runs_in_workspace(&mut self) {
        self.history.retain(|known| known.place != Place::Workspace);
        self.passes.clear();
    }

    pub fn forget_all(&mut self) {
        self.history.clear();
        self.passes.clear();
    }

    /// What lies outside the trees has changed, so the next question about any of them runs again.
    pub fn expire(&mut self) {
        self.history.iter_mut().for_each(|known| known.is_current = false);
    }

    /// Whether `check` has both passed and failed on `tree` in one place.
    pub fn is_flaky(&self, check: &Check, tree: &Tree) -> bool {
        let is_comparable = |known: &&Remembered| !known.is_stepwise && !known.run.data.timed_out();
        let runs: Vec<_> = self.runs_on(check, tree).filter(is_comparable).collect();
        runs.iter().any(|a| runs.iter().any(|b| a.place == b.place && a.run.passed() != b.run.passed()))
    }

    pub fn steps_of(&self, check: &Check, tree: &Tree) -> Vec<Step> {
        tasks::steps(check, View { workspace: &self.setup.workspace, tree })
    }

    pub async fn run(&mut self, order: &Order<'_>) -> Result<Arc<CheckRun>, GateError> {
        let Order { check, tree, role, ref place, is_stepwise, .. } = *order;
        let is_same = |known: &&Remembered| {
            known.is_current && known.place == *place && known.is_stepwise == is_stepwise && !role.is_repeat()
        };
        if let Some(known) = self.runs_on(check, tree).find(is_same) {
            tracing::debug!(?role, check = check.command, "reusing an earlier run");
            return Ok(known.run.clone());
        }
        let (cmd, source, on) = (check.command.clone(), check.source, role.tree());
        (self.setup.emit)(EventKind::ReproStart { cmd: cmd.clone(), source, on });
        let span =
            tracing::info_span!("run", ?role, check = check.command, dir = check.dir, tree = tree.digest());
        let run = match place {
            Place::Workspace => self.execute_in_workspace(order).instrument(span).await,
            Place::Elsewhere { .. } => self.execute(order).instrument(span).await,
        };
        let run = Arc::new(run?);
        let RunRecord { exit, tests, tree, passed, timed_out, wall_ms } = run.record();
        let (asserted, output) = (run.data.tests_run() > 0, run.output());
        let event = EventKind::Repro {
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
        };
        (self.setup.emit)(event);
        if *place == Place::Workspace && !is_stepwise {
            self.passes.note(check, &run);
        }
        let (check, place) = (check.clone(), place.clone());
        self.history.push(Remembered { check, place, is_stepwise, run: run.clone(), is_current: true });
        Ok(run)
    }

    fn runs_of(&self, check: &Check) -> impl Iterator<Item = &Remembered> {
        self.history
            .iter()
            .filter(|known| (&known.check.command, &known.check.dir) == (&check.command, &check.dir))
    }

    fn runs_on(&self, check: &Check, tree: &Tree) -> impl Iterator<Item = &Remembered> {
        let digest = tree.digest();
        self.runs_of(check).filter(move |known| known.run.tree == digest)
    }

    /// What a check writes in the workspace is recorded like the rest of the run's work.
    async fn execute_in_workspace(&mut self, order: &Order<'_>) -> Result<CheckRun, GateError> {
        self.runs_in_workspace += 1;
        let (recording, is_watched) = (self.recording.clone(), self.setup.conditions.is_watched());
        let begin =
            move || recording.begin().and_then(|()| (!is_watched).then(|| recording.unwatched()).transpose());
        let unwatched = blocking(begin).await?;
        let run = self.execute(order).await;
        blocking(move || unwatched.map(Unwatched::end).transpose()).await?;
        self.recording.take_refusals().into_iter().for_each(|why| {
            (self.setup.emit)(EventKind::notice(format!("the check was kept from changing a file: {why}")));
        });
        run
    }

    async fn execute(&mut self, order: &Order<'_>) -> Result<CheckRun, GateError> {
        let Order { check, tree, ref place, .. } = *order;
        let mut steps = self.steps_of(check, tree);
        if !order.is_stepwise {
            let kind = if let [only] = steps.as_slice() { only.kind } else { StepKind::Opaque };
            steps = vec![Step { name: check.command.clone(), command: check.command.clone(), kind }];
        }
        self.stage.set(tree, place).await?;
        let is_in_place = *place == Place::Workspace;
        let place = self.stage.method().filter(|_| !is_in_place).unwrap_or("workspace");
        let data = Arc::new(collie_verdict::Run {
            is_in_place,
            stand_ins: self.stage.inexact().to_vec(),
            ..Default::default()
        });
        let mut run = CheckRun { tree: tree.digest(), place, data, ..CheckRun::default() };
        let withheld = if check.source == CheckSource::Model { &self.withheld[..] } else { &[] };
        let limit = self.time_limit(order);
        for step in &steps {
            let timeout = limit.saturating_sub(Duration::from_millis(run.wall_ms));
            let ran =
                self.stage.run(Job { command: &step.command, dir: &check.dir, timeout, withheld }).await?;
            let (exit, timed_out, wall_ms) = (ran.exit, ran.timed_out, ran.wall_ms);
            let tests = ran.report.as_ref().map(|report| (report.runner, report.passed, report.failed));
            tracing::info!(step = step.name, kind = ?step.kind, place, ?timeout, exit, ?tests, wall_ms, "ran");
            run.add(step, ran, order.changes);
            if timed_out {
                break;
            }
        }
        Ok(run)
    }

    /// A tree that hangs is given up on long before the user's limit, which is meant for the slowest project.
    fn time_limit(&self, order: &Order<'_>) -> Duration {
        let finished = self.runs_of(order.check).filter(|known| !known.run.data.timed_out());
        let slowest = finished.map(|known| Duration::from_millis(known.run.wall_ms)).max();
        let is_predictable =
            order.place != Place::Workspace && !order.role.is_repeat() && !self.stage.builds_cold();
        let scaled =
            slowest.filter(|_| is_predictable).map(|slowest| slowest.saturating_mul(SLOWDOWN) + GRACE);
        scaled.map_or(self.setup.timeout, |scaled| scaled.min(self.setup.timeout))
    }
}
