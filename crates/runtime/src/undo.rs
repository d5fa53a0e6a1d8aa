//! Puts back what a run changed.

use std::collections::HashSet;
use std::path::Path;

use collie_workspace::{Applied, Change, Tree, Workspace};
pub use collie_workspace::{Checkpoint, CheckpointId};

use crate::{FileStat, Host, StartError};

/// The checkpoints of one workspace.
pub struct History {
    workspace: Workspace,
}

/// An undo that has been worked out and not yet done.
pub struct Plan {
    pub checkpoint: Checkpoint,
    /// What undoing would do to each file.
    pub diffstat: Vec<FileStat>,
    /// Files that were edited after the run, or may have been, and would lose those edits.
    pub overwritten: Vec<String>,
    /// Files that cannot come back, because they were too large to keep.
    pub not_kept: Vec<String>,
    changes: Vec<Change>,
    now: Tree,
}

impl History {
    pub fn of(host: &Host, cwd: &Path) -> Result<Self, StartError> {
        Ok(Self { workspace: Workspace::open(&host.locate(cwd)?.0, &host.paths.state)? })
    }

    /// Newest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>, StartError> {
        Ok(self.workspace.checkpoints()?)
    }

    /// The files that a run changed. None if it never finished.
    pub fn files(&self, checkpoint: &Checkpoint) -> Option<Vec<String>> {
        let (start, end) = (
            self.workspace.load(&checkpoint.start).ok()?,
            self.workspace.load(checkpoint.end.as_ref()?).ok()?,
        );
        Some(start.diff(&end).into_iter().map(|change| change.path).collect())
    }

    /// Each file that `sessions` changed, with unified hunks from before their first change to now.
    pub fn changes_of(&self, sessions: &[String]) -> Result<Vec<(FileStat, String)>, StartError> {
        let mut checkpoints = self.checkpoints()?;
        checkpoints.retain(|checkpoint| sessions.contains(&checkpoint.session));
        let Some(first) = checkpoints.last() else { return Ok(Vec::new()) };
        let theirs: HashSet<String> =
            checkpoints.iter().filter_map(|each| self.files(each)).flatten().collect();
        let start = self.workspace.load(&first.start)?;
        let mut changes = start.diff(&self.workspace.snapshot_after(&start)?);
        changes.retain(|change| theirs.contains(&change.path));
        self.describe(changes)
    }

    /// Each file that one run changed, with unified hunks. Empty if it never finished.
    pub fn changes_in(&self, checkpoint: &Checkpoint) -> Result<Vec<(FileStat, String)>, StartError> {
        let Some(end) = &checkpoint.end else { return Ok(Vec::new()) };
        self.describe(self.workspace.load(&checkpoint.start)?.diff(&self.workspace.load(end)?))
    }

    fn describe(&self, changes: Vec<Change>) -> Result<Vec<(FileStat, String)>, StartError> {
        let described = self.workspace.diffstat(&changes)?.into_iter().zip(changes).map(|(file, change)| {
            let patch = if file.binary { Vec::new() } else { self.workspace.patch(&[change])? };
            Ok((file, String::from_utf8_lossy(&patch).into_owned()))
        });
        described.collect()
    }

    /// Plans to undo checkpoint `id`, or else the latest that has not been. None if there is none.
    pub fn plan(&self, id: Option<CheckpointId>) -> Result<Option<Plan>, StartError> {
        let wanted = |checkpoint: &Checkpoint| id.map_or(!checkpoint.undone, |id| checkpoint.id == id);
        for checkpoint in self.checkpoints()?.into_iter().filter(wanted) {
            let plan = self.plan_for(checkpoint)?;
            // A run that was killed before its first write leaves a checkpoint with nothing in it.
            if id.is_some() || plan.checkpoint.end.is_some() || !plan.changes.is_empty() {
                return Ok(Some(plan));
            }
        }
        id.map_or(Ok(None), |id| {
            Err(StartError::Usage(format!("there is no checkpoint {id}. See `collie undo --list`.")))
        })
    }

    /// Carries `plan` out, and returns a checkpoint that takes the undo itself back.
    pub fn undo(&self, plan: &Plan) -> Result<Option<CheckpointId>, StartError> {
        let label = format!("undo of {}", plan.checkpoint.id);
        let redo = self.workspace.begin_checkpoint(&plan.checkpoint.session, &label, &plan.now)?;
        // It is marked at once, so that a second `undo` goes further back instead of forward again.
        self.workspace.mark_undone(redo)?;
        if let Applied::Conflicts(paths) = self.workspace.apply(&plan.changes, &self.workspace, false)? {
            self.workspace.finish_checkpoint(redo, &plan.now)?;
            let paths = collie_protocol::text::some_of(&paths);
            return Err(StartError::Usage(format!(
                "nothing was undone: {paths} changed just now, or something is in the way."
            )));
        }
        let end = plan.now.with(plan.changes.iter().map(|change| (change.path.clone(), change.after)));
        self.workspace.finish_checkpoint(redo, &end)?;
        self.workspace.mark_undone(plan.checkpoint.id)?;
        Ok((!plan.changes.is_empty()).then_some(redo))
    }

    fn plan_for(&self, checkpoint: Checkpoint) -> Result<Plan, StartError> {
        let start = self.workspace.load(&checkpoint.start)?;
        let end = checkpoint.end.as_ref().map(|end| self.workspace.load(end)).transpose()?;
        let now = self.workspace.snapshot_after(&start)?;
        let (mut changes, mut overwritten, mut not_kept) = (Vec::new(), Vec::new(), Vec::new());
        for Change { path, before, after } in start.diff(end.as_ref().unwrap_or(&now)) {
            let current = now.get(&path);
            if current == before {
                continue;
            }
            if before.is_some_and(|entry| !self.workspace.has(&entry)) {
                not_kept.push(path);
                continue;
            }
            // After a crash there is no telling the run's edits from later ones.
            if current != after || end.is_none() {
                overwritten.push(path.clone());
            }
            changes.push(Change { path, before: current, after: before });
        }
        Ok(Plan {
            checkpoint,
            diffstat: self.workspace.diffstat(&changes)?,
            overwritten,
            not_kept,
            changes,
            now,
        })
    }
}
