//! Best of N: attempts in isolated copies, of which the smallest verified one wins.

mod apply;
mod folder;
mod roster;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_protocol::{CancellationToken, Event, Money, Receipt, Stop, Verdict};
use collie_workspace::{Tree, Workspace, isolate};
use futures_util::StreamExt;
use serde::Serialize;
use strum::VariantNames;

use self::folder::AttemptsFolder;
use self::roster::Entry;
use crate::budget::Spending;
use crate::context::RunContext;
use crate::run::{Finished, Run};
use crate::{Host, RunConfig, StartError, Surface, Task};

/// Called with an attempt's index and each of its events.
pub type OnEvent = dyn Fn(usize, &Event) + Send + Sync;

pub struct Pack {
    pub task: Task,
    pub attempts: usize,
    pub parallel: usize,
    /// `provider[:model]` or `worker[:model]` entries, which the attempts take in turn.
    pub roster: Vec<String>,
    pub apply: bool,
    pub cancel: CancellationToken,
    pub on_event: Arc<OnEvent>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Outcome {
    pub n: usize,
    pub winner: Option<usize>,
    pub reason: String,
    pub applied: bool,
    /// Where the winning change is kept, if it was not applied.
    pub patch: Option<PathBuf>,
    /// Why `--apply` was refused; empty if it was not.
    pub error: String,
    pub attempts: Vec<Attempt>,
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

    // An `unbroken` attempt can win if none is verified. An attempt that changed nothing never wins.
    let may_win = |attempt: &&Attempt| {
        let Receipt { verdict, stop, .. } = attempt.receipt;
        (verdict == Verdict::Verified && stop != Stop::Blocked)
            || (verdict == Verdict::Unbroken && stop == Stop::Done)
    };
    let rank = |attempt: &&Attempt| {
        (!attempt.receipt.verified, attempt.lines_changed, attempt.receipt.changed.len())
    };
    let best = attempts.iter().filter(may_win).min_by_key(rank);
    let best = best.filter(|_| !shared.pack.cancel.is_cancelled()).cloned();
    let mut costs =
        attempts.iter().filter(|attempt| attempt.receipt.turns > 0).map(|attempt| attempt.receipt.cost_usd);
    let mut outcome = Outcome {
        n: attempts.len(),
        winner: best.as_ref().map(|best| best.idx),
        reason: reason(&attempts, best.as_ref()),
        roster: shared.pack.roster.clone(),
        parallel: shared.pack.parallel,
        total_cost_usd: costs.try_fold(Money::default(), |sum, cost| Some(sum + cost?)),
        attempts,
        ..Outcome::default()
    };
    if let Some(Attempt { idx, provider, receipt, .. }) = best {
        if let Some(Ok(Finished { work: Some((copy, changes)), .. })) = works.get(idx) {
            shared.apply_or_keep(copy, changes, &receipt.session, &mut outcome)?;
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
    async fn attempt(&self, idx: usize, entry: &Entry) -> (Attempt, Result<Finished, StartError>) {
        let finished = self.run_in_copy(idx, entry).await;
        let receipt = finished
            .as_ref()
            .map_or_else(|error| Receipt::refused(error.to_string()), |run| run.receipt.clone());
        let lines =
            finished.iter().flat_map(|run| &run.diffstat).map(|file| (file.added + file.removed).max(1));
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
            finished,
        )
    }

    async fn run_in_copy(&self, index: usize, entry: &Entry) -> Result<Finished, StartError> {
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
        Ok(run.drive(briefing).await)
    }
}

fn reason(attempts: &[Attempt], best: Option<&Attempt>) -> String {
    let with =
        |verdict: Verdict| attempts.iter().filter(|attempt| attempt.receipt.verdict == verdict).count();
    if let Some(best) = best {
        let size = collie_protocol::text::count(best.lines_changed, "line");
        let (number, verdict) = (best.idx + 1, best.receipt.verdict);
        let proof = if best.receipt.verified { "" } else { "No attempt was verified. " };
        let share = format!("{} of {} {verdict}", with(verdict), attempts.len());
        return format!("{proof}Attempt {number} is the smallest {verdict} change ({size}); {share}.");
    }
    let verdicts =
        Verdict::VARIANTS.iter().flat_map(|name| name.parse()).map(|verdict| (with(verdict), verdict));
    let tally: Vec<String> = verdicts
        .filter(|(count, _)| *count > 0)
        .map(|(count, verdict)| format!("{count} {verdict}"))
        .collect();
    format!("No attempt made a verified change ({}), so nothing was changed.", tally.join(", "))
}
