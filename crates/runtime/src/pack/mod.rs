//! Best of N: attempts in isolated copies, of which the one with the best evidence wins.

mod apply;
mod folder;
mod rank;
mod reason;
mod rivals;
mod roster;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_protocol::{CancellationToken, CheckSource, Event, HunkStatus, Money, Receipt, TreeRole};
use collie_workspace::{Tree, Workspace, isolate};
use futures_util::StreamExt;
use serde::Serialize;

use self::folder::AttemptsFolder;
use self::rank::Entrant;
pub use self::rank::{NewTest, WonBy};
use self::rivals::Work;
use self::roster::Entry;
use crate::budget::Spending;
use crate::context::RunContext;
use crate::run::baseline::LoadedBaseline;
use crate::run::{Finished, Run};
use crate::{Host, RunConfig, StartError, Surface, Task};

/// Called with an attempt's index and each of its events.
pub type OnEvent = dyn Fn(usize, &Event) + Send + Sync;

/// Called with an attempt's index, as it faces the new tests of the attempt `author`, which may be itself.
pub type OnTrial = dyn Fn(usize, Trial) + Send + Sync;

pub enum Trial {
    Began { author: usize },
    Ended { author: usize, error: Option<String> },
}

pub struct Pack {
    pub task: Task,
    pub attempts: usize,
    pub parallel: usize,
    /// `provider[:model]` or `worker[:model]` entries, which the attempts take in turn.
    pub roster: Vec<String>,
    pub apply: bool,
    pub cancel: CancellationToken,
    pub on_event: Arc<OnEvent>,
    pub on_trial: Arc<OnTrial>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Outcome {
    pub n: usize,
    pub winner: Option<usize>,
    pub won_by: Option<WonBy>,
    pub reason: String,
    pub applied: bool,
    /// Where the winning change is kept, if it was not applied.
    pub patch: Option<PathBuf>,
    /// Why `--apply` was refused; empty if it was not.
    pub error: String,
    pub attempts: Vec<Attempt>,
    pub new_tests: Vec<NewTest>,
    pub roster: Vec<String>,
    pub parallel: usize,
    pub total_cost_usd: Option<Money>,
    #[serde(flatten)]
    pub winning: Option<Winner>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Winner {
    pub answer: String,
    pub winner_provider: String,
    pub winner_model: String,
    pub changed: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Attempt {
    pub idx: usize,
    pub provider: String,
    /// Whether the check exits 0 on its final files, which is less than being verified.
    pub check_pass: bool,
    /// Lines added and removed.
    pub lines_changed: usize,
    #[serde(flatten)]
    pub receipt: Receipt,
}

pub async fn pack(host: &Host, config: &RunConfig, pack: Pack) -> Result<Outcome, StartError> {
    let context = RunContext::new(host, config, pack.task.cwd.as_deref().unwrap_or(Path::new(".")))?;
    let entries = roster::read(host, config, &pack.roster)?;
    let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
    let start = workspace.snapshot()?;
    if !start.complete() {
        return Err(StartError::Usage(
            "this folder is too large to copy. Run pack in the project's own folder.".into(),
        ));
    }
    let shared = Shared {
        folder: AttemptsFolder::open(&collie_gate::stage::folder_for_copies(
            &host.paths.home,
            &context.root,
        )?)?,
        budget: Spending::of(config.budget),
        context,
        workspace,
        start,
        pack,
    };

    let assigned = entries.iter().cycle().take(shared.pack.attempts).enumerate();
    let running = futures_util::stream::iter(assigned).map(|(index, entry)| shared.attempt(index, entry));
    let mut results: Vec<_> = running.buffer_unordered(shared.pack.parallel.max(1)).collect().await;
    results.sort_by_key(|(attempt, _)| attempt.idx);
    let (attempts, mut works): (Vec<Attempt>, Vec<_>) = results.into_iter().unzip();
    if works.iter().all(Result::is_err) {
        works.drain(..).try_for_each(|work| work.map(drop))?;
    }
    let works: Vec<Option<Work>> = works.into_iter().map(|work| work.ok().flatten()).collect();

    let entrants = entrants(&attempts, &works);
    let contenders = rank::contenders(&entrants);
    let judged: Vec<_> = contenders.iter().filter_map(|at| Some((*at, works[*at].as_ref()?))).collect();
    let mut new_tests = shared.try_new_tests(&judged).await;
    rank::weigh(&mut new_tests, &contenders);
    let win = rank::pick(&entrants, &new_tests).filter(|_| !shared.pack.cancel.is_cancelled());
    let best = win.map(|win| attempts[win.winner].clone());
    let mut costs =
        attempts.iter().filter(|attempt| attempt.receipt.turns > 0).map(|attempt| attempt.receipt.cost_usd);
    let mut outcome = Outcome {
        n: attempts.len(),
        winner: best.as_ref().map(|best| best.idx),
        won_by: win.map(|win| win.by),
        reason: win
            .map_or_else(|| reason::of_no_win(&attempts), |win| reason::of_win(win, &entrants, &new_tests)),
        roster: shared.pack.roster.clone(),
        parallel: shared.pack.parallel,
        total_cost_usd: costs.try_fold(Money::default(), |sum, cost| Some(sum + cost?)),
        attempts,
        new_tests,
        ..Outcome::default()
    };
    if let Some(Attempt { idx, provider, receipt, .. }) = best {
        if let Some(Work { baseline, judgement }) = &works[idx] {
            shared.apply_or_keep(&baseline.workspace, judgement.changes(), &receipt.session, &mut outcome)?;
        }
        let Receipt { answer, model, changed, .. } = receipt;
        outcome.winning = Some(Winner { answer, winner_provider: provider, winner_model: model, changed });
    }
    Ok(outcome)
}

/// What every attempt shares.
struct Shared {
    pack: Pack,
    context: RunContext,
    workspace: Arc<Workspace>,
    start: Tree,
    budget: Spending,
    folder: AttemptsFolder,
}

impl Shared {
    async fn attempt(&self, idx: usize, entry: &Entry) -> (Attempt, Result<Option<Work>, StartError>) {
        let finished = self.run_in_copy(idx, entry).await;
        let receipt = finished
            .as_ref()
            .map_or_else(|error| Receipt::refused(error.to_string()), |(run, _)| run.receipt.clone());
        let lines =
            finished.iter().flat_map(|(run, _)| &run.diffstat).map(|file| (file.added + file.removed).max(1));
        let after = receipt.check.as_ref().and_then(|check| check.after.as_ref());
        let check_pass = after.is_some_and(|run| run.exit == 0);
        (
            Attempt {
                idx,
                provider: entry.provider.clone(),
                check_pass,
                lines_changed: lines.sum(),
                receipt,
            },
            finished.map(|(run, baseline)| Some(Work { baseline: baseline?, judgement: run.judgement? })),
        )
    }

    async fn run_in_copy(
        &self,
        index: usize,
        entry: &Entry,
    ) -> Result<(Finished, Option<Arc<LoadedBaseline>>), StartError> {
        if self.pack.cancel.is_cancelled() {
            return Err(collie_gate::GateError::Cancelled.into());
        }
        let folder = self.folder.of_attempt(index);
        let root = folder.join("copy").join(self.context.root.file_name().unwrap_or("project".as_ref()));
        let (workspace, start, into) = (self.workspace.clone(), self.start.clone(), root.clone());
        tokio::task::spawn_blocking(move || {
            isolate(&workspace, &start, &into, collie_workspace::Packages::Copied)
        })
        .await
        .map_err(std::io::Error::from)??;

        let mut context = RunContext {
            config: Arc::new(entry.config.clone()),
            cwd: root.join(self.context.dir()),
            root,
            data: folder.join("data"),
            ..self.context.clone()
        };
        let support = context.support_dir();
        for folder in [&context.cwd, &support] {
            collie_host::create_private_dir(folder)?;
        }
        let mut task = self.pack.task.clone();
        let (variables, check) = (&mut context.conditions.environment.variables, task.check.as_deref());
        let moved = collie_checks::relocate(
            check.unwrap_or_default(),
            variables,
            &self.context.root,
            &context.root,
            &support,
        )?;
        task.check = check.map(|_| moved);
        if let Some(reach) = &mut context.conditions.reach {
            reach.readable.push(std::mem::replace(&mut reach.root, context.root.clone()));
            reach.writable.push(support);
        }

        let on_event = self.pack.on_event.clone();
        let surface =
            Surface { cancel: self.pack.cancel.clone(), ..Surface::new(move |event| on_event(index, event)) };
        let (run, briefing) = Run::assemble(context, None, &task, self.budget.clone(), surface)?;
        let baseline = run.baseline();
        let finished = run.drive(briefing).await;
        Ok((finished, baseline.ready().await.ok()))
    }
}

/// The attempts as the ranking sees them. Old failures are compared only in the checks that every attempt ran.
fn entrants(attempts: &[Attempt], works: &[Option<Work>]) -> Vec<Entrant> {
    let failures: Vec<_> =
        works.iter().map(|work| work.as_ref().map(failures_by_folder).unwrap_or_default()).collect();
    let entrant = |Attempt { receipt, lines_changed, .. }: &Attempt| Entrant {
        verdict: receipt.verdict,
        stop: receipt.stop,
        still_failing: 0,
        hunks_not_proven: receipt.hunks.iter().filter(|hunk| hunk.status != HunkStatus::Proven).count(),
        lines_changed: *lines_changed,
        files_changed: receipt.changed.len(),
    };
    let mut entrants: Vec<Entrant> = attempts.iter().map(entrant).collect();
    let contenders = rank::contenders(&entrants);
    let is_common = |dir: &str| contenders.iter().all(|at| failures[*at].contains_key(dir));
    for (entrant, failures) in entrants.iter_mut().zip(&failures) {
        entrant.still_failing =
            failures.iter().filter(|(dir, _)| is_common(dir)).map(|(_, count)| count).sum();
    }
    entrants
}

/// How many of the project's tests fail on the final files, by the folder of their check.
fn failures_by_folder(work: &Work) -> BTreeMap<&str, usize> {
    let (runs, mut failures) = (&work.judgement.explanation().runs, BTreeMap::new());
    for run in runs.iter().filter(|run| run.on == TreeRole::Final && run.source != CheckSource::Model) {
        let failing = run.result.tests.as_ref().map_or(0, |tests| tests.failed + tests.unloadable);
        *failures.entry(run.dir.as_str()).or_default() += failing;
    }
    failures
}
