//! Issues the receipt. Its verdict is the gate's and nobody else's.

use std::collections::BTreeSet;

use collie_gate::Judgement;
use collie_protocol::{Cause, Control, EventKind, Explanation, Receipt, Verdict};
use collie_verdict::Reason;
use collie_workspace::FileStat;

use super::authorship::remarks;
use super::{Progress, Run, millis_since};

pub struct Finished {
    pub receipt: Receipt,
    pub diffstat: Vec<FileStat>,
    pub(crate) judgement: Option<Judgement>,
}

impl Run {
    pub(super) async fn finish(&self, progress: Progress) -> Finished {
        let guarded = self.control.guard.close().await;
        let checkpoint = self.control.baseline.close().await.unwrap_or_else(|error| {
            self.control.emit(EventKind::notice(format!("the checkpoint could not be closed: {error}")));
            None
        });
        self.control.report_refusals();
        let mut diffstat = Vec::new();
        if let Some(judgement) = &progress.judgement
            && let Ok(ready) = self.control.baseline.ready().await
        {
            remarks(judgement).into_iter().for_each(|remark| self.control.emit(EventKind::notice(remark)));
            diffstat = ready.workspace.diffstat(&judgement.all_changes()).unwrap_or_default();
        }
        let secrets = &self.control.log.secrets;
        let output = progress.judgement.as_ref().and_then(Judgement::output);
        let explanation =
            progress.judgement.as_ref().map(Judgement::explanation).cloned().unwrap_or_default();
        let checkpoint = checkpoint.map(|id| id.0);
        let covers_earlier_runs = self.context.oversight.is_some() && progress.judgement.is_some();
        let explanation = Explanation {
            diffstat: diffstat.clone(),
            output,
            checkpoint,
            covers_earlier_runs,
            ..explanation
        };
        if explanation != Explanation::default() {
            self.control.emit(EventKind::Evidence(Box::new(explanation)));
        }
        let mut receipt = Receipt { guarded, ..self.receipt(&progress) };
        secrets.redact_all(&mut receipt);
        self.control.hook_end(&receipt).await;
        self.control.emit(EventKind::Receipt(Box::new(receipt.clone())));
        Finished { receipt, diffstat, judgement: progress.judgement }
    }

    fn receipt(&self, progress: &Progress) -> Receipt {
        let (worker, meter, judgement) =
            (self.worker.info(), self.control.meter.lock(), progress.judgement.as_ref());
        let reason = match judgement {
            Some(judgement) => judgement.reason().clone(),
            None => Reason::new(if self.checks.is_named { Cause::Interrupted } else { Cause::NoChange }),
        };
        let others: BTreeSet<&String> = judgement
            .iter()
            .flat_map(|it| it.account().others.iter().chain(it.ignored_by_others()))
            .collect();
        let accounts = judgement.iter().map(|judgement| judgement.account());
        let shared: BTreeSet<&String> = accounts.flat_map(|it| it.shared.iter().chain(&it.unsure)).collect();
        Receipt {
            verified: reason.verdict() == Verdict::Verified,
            verdict: reason.verdict(),
            cause: Some(reason.cause),
            reason: reason.word(self.context.config.language),
            claims: judgement.map(|judgement| judgement.claims().to_vec()).unwrap_or_default(),
            hunks: judgement.map(|judgement| judgement.hunks().to_vec()).unwrap_or_default(),
            check: judgement.and_then(Judgement::check),
            allow_test_changes: self.checks.allow_test_changes,
            allow_suspect: self.checks.allow_suspect,
            stop: progress.stop(),
            changed: judgement.iter().flat_map(|it| it.all_changes()).map(|change| change.path).collect(),
            others: others.into_iter().cloned().collect(),
            shared: shared.into_iter().cloned().collect(),
            guarded: Vec::new(),
            answer: progress.outcome.answer.clone(),
            error: progress.halt.as_ref().map(|halt| halt.reason.clone()).unwrap_or_default(),
            start_tree: judgement.map(|judgement| judgement.start().into()),
            workspace: self.context.root.display().to_string(),
            worktree: self
                .context
                .inside
                .as_ref()
                .map(|inside| crate::worktrees::record_of(&inside.worktree)),
            session: self.session.clone(),
            model: worker.model,
            runner: worker.runner,
            billing: worker.billing,
            route: self.route.clone(),
            sandbox: self.sandbox.into(),
            cost_usd: meter.cost,
            cache_waste_usd: meter.cache_waste(),
            prefix_tokens: worker.prefix_tokens,
            input_tokens: meter.usage.input,
            output_tokens: meter.usage.output,
            cache_read: meter.usage.cache_read,
            cache_creation: meter.usage.cache_write,
            total_tokens: meter.usage.total(),
            usage_estimated: meter.usage.estimated,
            cache_miss_tokens: meter.cache_miss_tokens,
            cache_misses: meter.cache_misses,
            rounds: self.planner.rounds_done.max(1),
            turns: meter.turns,
            tool_calls: meter.tool_calls,
            mem_recalls: self.recalled as u64,
            wall_ms: millis_since(self.started),
        }
    }
}
