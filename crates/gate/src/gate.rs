//! One gate serves one run: it holds the starting tree, and remembers every check that it has run.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use collie_protocol::text::some_of;
use collie_protocol::{CancellationToken, CheckSource, EventKind, TreeRole, Verdict};
use collie_workspace::{Change, Entry, Scratch, Touched, Tree, Workspace};

use crate::judgement::{Finding, Judgement};
use crate::runner::{Place, Runner};
use crate::split::names;
use crate::trial::Trial;
use crate::view::{Project, View};
use crate::{Check, CheckRun, Conditions, GateError, blocking};

#[derive(Clone)]
pub struct Setup {
    pub workspace: Arc<Workspace>,
    pub conditions: Conditions,
    /// A folder of Collie's that checks may write to, for reports and caches.
    pub support_dir: PathBuf,
    /// For one run of a check.
    pub timeout: Duration,
    pub cancel: CancellationToken,
    pub emit: Arc<dyn Fn(EventKind) + Send + Sync>,
}

/// What to judge by. The user's check, if there is one, decides alone.
#[derive(Debug, Clone, Default)]
pub struct Checks {
    pub user: Option<Check>,
    pub project: Option<Check>,
    /// In the order that they were named.
    pub reproductions: Vec<Check>,
    /// Lets the final tests judge in place of the starting ones.
    pub allow_test_changes: bool,
}

pub struct Gate {
    pub(crate) runner: Runner,
    pub(crate) start: Tree,
    /// The workspace as it was last seen.
    seen: Tree,
    /// What checks have left in the workspace, such as a report or a lock file. It is not part of the change.
    by_products: HashMap<String, Option<Entry>>,
    /// When a worker last had the workspace handed to it. None while it has not.
    handed_over: Option<SystemTime>,
    /// The ignored files that a worker has changed.
    pub(crate) touched: Touched,
}

impl Gate {
    pub fn new(setup: Setup, start: Tree) -> Self {
        let (by_products, touched) = Default::default();
        Self {
            runner: Runner::new(setup),
            seen: start.clone(),
            start,
            by_products,
            handed_over: None,
            touched,
        }
    }

    /// Keeps these variables from the checks that a model names. The user's and the project's still get them.
    pub fn withholding(mut self, variables: Vec<String>) -> Self {
        self.runner.withheld = variables;
        self
    }

    /// Runs checks in this copy of its workspace. Otherwise it takes one when it first needs it.
    pub fn with_scratch(mut self, scratch: Scratch) -> Self {
        self.runner.scratch = Some(scratch);
        self
    }

    /// Notes that from now on, a worker may be changing the workspace, its ignored files included.
    pub fn hand_over(&mut self) -> Result<(), GateError> {
        if self.handed_over.is_none() {
            self.handed_over = Some(self.workspace().now()?);
        }
        Ok(())
    }

    /// Looks at the workspace again, and returns what differs from the start.
    pub async fn look(&mut self) -> Result<Vec<Change>, GateError> {
        let (workspace, start) = (self.workspace(), self.start.clone());
        self.seen = blocking(move || workspace.snapshot_after(&start)).await?;
        Ok(self.changes())
    }

    /// Judges against an earlier tree from now on.
    pub fn go_back_to(&mut self, start: Tree) {
        self.start = start;
    }

    /// Takes `tree`, which the caller has just read, as the state of the workspace.
    pub fn saw(&mut self, tree: Tree) -> Vec<Change> {
        self.seen = tree;
        self.changes()
    }

    /// The project's own check for the folder `dir`: as it was at the start, or else as it is now.
    pub fn detect(&self, dir: &str) -> Option<Check> {
        self.detect_in(&self.start, dir).or_else(|| self.detect_in(&self.seen, dir))
    }

    /// Runs `check` in the workspace before any work is done, which spares running it in a copy later.
    pub async fn run_at_start(&mut self, check: &Check) -> Result<Arc<CheckRun>, GateError> {
        let run = self.runner.run(check, &self.final_tree(), TreeRole::Start, Place::Workspace).await?;
        self.settle().await?;
        Ok(run)
    }

    /// Runs `check` in the workspace as it was last seen, and judges nothing.
    pub async fn run_as_final(&mut self, check: &Check) -> Result<Arc<CheckRun>, GateError> {
        self.runner.run(check, &self.final_tree(), TreeRole::Final, Place::Workspace).await
    }

    /// Gives the verdict on the workspace as it was last seen. Nothing else may be writing to it.
    pub async fn judge(&mut self, checks: &Checks) -> Result<Judgement, GateError> {
        let mut rewritten = Vec::new();
        // A check may rewrite code, as a formatter does. Its result is then about a tree that is gone.
        for _ in 0..2 {
            let changes = self.changes();
            self.note_touched().await?;
            if changes.is_empty() && checks.user.is_none() {
                return Ok(self.without_a_check("No file changed."));
            }
            self.distrust_newly_named(&changes);
            let runs_before = self.runner.runs_in_workspace();
            let finding = Trial::new(self, &changes).decide(checks).await?;
            if self.runner.runs_in_workspace() > runs_before {
                rewritten = self.settle().await?;
            } else {
                rewritten.clear();
            }
            if rewritten.is_empty() || finding.verdict != Verdict::Verified {
                return Ok(self.conclude(finding));
            }
        }
        let reason = format!(
            "{} changed each time the check ran, so no result is about the final files.",
            some_of(&rewritten)
        );
        Ok(self.conclude(Finding::bare(Verdict::Unproven, reason)))
    }

    /// Tries a reproduction in mid-run, and says what it shows so far.
    pub async fn try_reproduction(&mut self, check: &Check) -> Result<Judgement, GateError> {
        let changes = self.look().await?;
        self.note_touched().await?;
        let finding = Trial::new(self, &changes).reproduce(check).await?;
        self.settle().await?;
        Ok(self.conclude(finding))
    }

    /// The verdict when no check could be run, for the cause given in `reason`.
    pub fn without_a_check(&self, reason: &str) -> Judgement {
        self.conclude(match self.changes().is_empty() {
            true if self.touched.files.is_empty() => Finding::bare(Verdict::Unchanged, "No file changed."),
            true => Finding::bare(
                Verdict::Unchanged,
                format!(
                    "Only ignored files changed, which undo does not cover: {}.",
                    some_of(&self.touched.files)
                ),
            ),
            false => Finding::bare(Verdict::Unproven, reason),
        })
    }

    /// The verdict when the check that the user named could not be run.
    pub fn unproven(&self, reason: &str) -> Judgement {
        self.conclude(Finding::bare(Verdict::Unproven, reason))
    }

    pub(crate) fn workspace(&self) -> Arc<Workspace> {
        self.runner.setup.workspace.clone()
    }

    /// The workspace as it was last seen, less the by-products.
    pub(crate) fn final_tree(&self) -> Tree {
        let left = self.by_products.iter().filter(|(path, entry)| self.seen.get(path) == **entry);
        self.seen.with(left.map(|(path, _)| (path.clone(), self.start.get(path))))
    }

    pub(crate) fn detect_in(&self, tree: &Tree, dir: &str) -> Option<Check> {
        let Setup { workspace, conditions, .. } = &self.runner.setup;
        let project = Project { view: View { workspace, tree }, environment: &conditions.environment };
        let found = collie_checks::detect(&project, dir)?;
        Some(Check { command: found.command, dir: found.dir, source: CheckSource::Project })
    }

    fn conclude(&self, finding: Finding) -> Judgement {
        Judgement { finding, changes: self.changes(), start: self.start.digest(), tree: self.seen.clone() }
    }

    fn changes(&self) -> Vec<Change> {
        let mut changes = self.start.diff(&self.seen);
        changes.retain(|change| self.by_products.get(&change.path) != Some(&change.after));
        changes
    }

    /// Looks again after a check has run in the workspace. What it merely left behind is set aside. The
    /// paths that are returned are code, tests or the work itself, and so bear on the check's result.
    async fn settle(&mut self) -> Result<Vec<String>, GateError> {
        let earlier = self.seen.clone();
        let work: HashSet<String> = self.changes().into_iter().map(|change| change.path).collect();
        self.look().await?;
        let mut rewritten = Vec::new();
        for Change { path, after, .. } in earlier.diff(&self.seen) {
            let matters = names::is_code(&path) || names::is_test(&path) || names::is_set_up(&path);
            let is_work = work.contains(&path);
            if (matters && is_work) || (self.start.get(&path).is_some() && (matters || is_work)) {
                rewritten.push(path);
            } else if !is_work {
                self.by_products.insert(path, after);
            }
        }
        Ok(rewritten)
    }

    /// An ignored file that the change starts to name is part of the change, whenever it was written.
    fn distrust_newly_named(&mut self, changes: &[Change]) {
        let workspace = self.workspace();
        let view = View { workspace: &workspace, tree: &self.seen };
        let is_plain =
            |path: &&String| workspace.path_of(path).is_file() && !self.touched.files.contains(path);
        let mut ignored: Vec<&String> = self.seen.ignored().iter().filter(is_plain).collect();
        for change in changes.iter().filter(|change| names::is_code(&change.path)) {
            if ignored.is_empty() {
                break;
            }
            let [old, new] = [change.before, change.after].map(|entry| view.text_of(&entry?));
            let names = |text: &Option<String>, path: &str| {
                let name = names::file_name(path);
                text.iter().any(|text| {
                    ['"', '\'', '/'].iter().any(|opening| text.contains(&format!("{opening}{name}")))
                })
            };
            self.touched
                .files
                .extend(ignored.extract_if(.., |path| names(&new, path) && !names(&old, path)).cloned());
        }
    }

    async fn note_touched(&mut self) -> Result<(), GateError> {
        let Some(since) = self.handed_over.take() else { return Ok(()) };
        let (workspace, tree) = (self.workspace(), self.seen.clone());
        let new = blocking(move || Ok::<_, GateError>(workspace.touched_ignored(&tree, since))).await?;
        for (all, new) in [
            (&mut self.touched.files, new.files),
            (&mut self.touched.dependencies, new.dependencies),
            (&mut self.touched.builds, new.builds),
        ] {
            if !new.is_empty() {
                self.runner.expire();
            }
            all.extend(new);
            all.sort();
            all.dedup();
        }
        Ok(())
    }
}
