//! Brings a change that was made elsewhere into the user's files.

use crate::error::{Error, Result};
use crate::state::{PathStatus, State};
use crate::write::WritePlan;
use crate::{Change, Workspace, name};

#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Applied {
    Done,
    /// These paths were changed by someone else meanwhile. Nothing was written.
    Conflicts(Vec<String>),
}

impl Workspace {
    /// Makes each path its `after`, with content from `content_from`, and removes the folders that this empties.
    /// If a path is now neither its `before` nor its `after`, or something else is in its way, nothing changes.
    /// A symlink in place of a folder is never followed.
    ///
    /// It leaves a checkpoint of `session` for undo. After a kill, the same call finishes the job.
    pub fn apply(
        &self,
        changes: &[Change],
        content_from: &Workspace,
        session: &str,
        label: &str,
    ) -> Result<Applied> {
        let is_bad = |path: &str| !name::is_valid(path) || self.inside(&self.path_of(path)).is_none();
        if let Some(bad) = changes.iter().find(|change| is_bad(&change.path)) {
            return Err(Error::BadPath(bad.path.clone()));
        }
        let _turn = self.lock_for_writing()?;
        let recording = self.record(session, label, self.snapshot()?);
        let (mut plan, mut conflicts) = (WritePlan::default(), Vec::new());
        for Change { path, before, after } in changes {
            let now = self.examine(path, self.status(path)).entry();
            if now != *after {
                conflicts.extend((now != *before).then(|| path.clone()));
                // A new file keeps the mode that it was made with, which may be private.
                let made = now.is_none().then(|| content_from.examine(path, content_from.status(path)));
                let mode = made.filter(|made| made.entry() == *after).and_then(State::mode);
                let target = after.map_or(State::Absent, |entry| State::File { entry, mode, modified: None });
                plan.targets.insert(path.clone(), target);
            }
        }
        let deleted = changes.iter().filter(|change| change.after.is_none());
        for folder in deleted.flat_map(|change| name::parents(&change.path)) {
            if !plan.targets.contains_key(folder) && matches!(self.status(folder), PathStatus::Folder { .. })
            {
                plan.targets.insert(folder.into(), State::Absent);
            }
        }
        conflicts.extend(self.blocked(&plan));
        if !conflicts.is_empty() {
            conflicts.sort();
            conflicts.dedup();
            return Ok(Applied::Conflicts(conflicts));
        }
        let written = self.write_plan(&plan, content_from, &recording);
        written.and(recording.finish()).map(|_| Applied::Done)
    }
}
