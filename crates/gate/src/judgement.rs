//! The gate's answer.

use std::sync::Arc;

use collie_protocol::{CheckRecord, Claim, Explanation, HunkRecord, RunRecord, Verdict};
use collie_verdict::Reason;
use collie_workspace::{Account, Change, Tree};

use crate::{Check, CheckRun};

/// The gate's answer about one final tree. Its fields are private so that nothing else can forge one.
#[derive(Debug, Clone)]
pub struct Judgement {
    pub(crate) finding: Finding,
    pub(crate) changes: Vec<Change>,
    pub(crate) ignored_changes: Vec<Change>,
    pub(crate) ignored_by_others: Vec<String>,
    pub(crate) start: String,
    pub(crate) account: Account,
}

/// A decision and the runs behind it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Finding {
    pub reason: Reason,
    pub claims: Vec<Claim>,
    pub hunks: Vec<HunkRecord>,
    /// The check that the reason is about, and its runs without and with the change.
    pub check: Option<Check>,
    pub before: Option<Arc<CheckRun>>,
    pub after: Option<Arc<CheckRun>>,
    /// The run whose output bears the reason out.
    pub shown: Option<Arc<CheckRun>>,
    /// Why the latest reproduction proves nothing, and the run that shows it.
    pub shortfall: Option<(Reason, Option<Arc<CheckRun>>)>,
    pub explanation: Explanation,
}

impl Finding {
    /// For a reason that rests on no run.
    pub fn bare(reason: Reason) -> Self {
        Self { reason, ..Self::default() }
    }
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        self.finding.reason.verdict()
    }

    pub fn reason(&self) -> &Reason {
        &self.finding.reason
    }

    pub fn claims(&self) -> &[Claim] {
        &self.finding.claims
    }

    pub fn hunks(&self) -> &[HunkRecord] {
        &self.finding.hunks
    }

    pub fn explanation(&self) -> &Explanation {
        &self.finding.explanation
    }

    /// The run's own change, less the files that running a check left behind.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The same with its changes to ignored files, sorted by path.
    pub fn all_changes(&self) -> Vec<Change> {
        let mut all = [&self.changes[..], &self.ignored_changes].concat();
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all
    }

    /// Ignored files and folders that only someone else changed. No tree can leave those changes out.
    pub fn ignored_by_others(&self) -> &[String] {
        &self.ignored_by_others
    }

    /// Who had changed what when the verdict was given.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The start with the run's own change. The verdict says nothing about any other tree.
    pub fn tree(&self) -> &Tree {
        &self.account.end
    }

    /// The digest of the tree that the change was judged against.
    pub fn start(&self) -> &str {
        &self.start
    }

    pub fn check(&self) -> Option<CheckRecord> {
        let Finding { check, before, after, .. } = &self.finding;
        let Check { command, dir, source } = check.clone()?;
        let after = after.as_deref().map(|run| RunRecord { tree: self.tree().digest(), ..run.record() });
        Some(CheckRecord { command, source, dir, before: before.as_deref().map(CheckRun::record), after })
    }

    /// What was printed by the run that the reason speaks of. None if the reason needs no output to explain it.
    pub fn output(&self) -> Option<String> {
        self.finding.shown.as_deref().map(CheckRun::output)
    }

    /// Why the latest reproduction proves nothing, with the output that shows it.
    pub fn shortfall(&self) -> Option<(&Reason, String)> {
        let (reason, shown) = self.finding.shortfall.as_ref()?;
        Some((reason, shown.as_deref().map(CheckRun::output).unwrap_or_default()))
    }
}
