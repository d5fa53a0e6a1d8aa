//! The folders that Collie made for work which has ended.
//!
//! What a mission wrote there may be its whole result, so a folder with a file in it goes only when a person says so.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use collie_workspace::Workspace;
use serde::Serialize;

use crate::clock::DAY;
use crate::drive::own_folder;
use crate::error::refuse;
use crate::{Result, Work};

/// Until then its session can be resumed, which needs the folder.
const KEEP_EMPTY: Duration = Duration::from_millis(30 * DAY.unsigned_abs());

#[derive(Debug, Clone, Serialize)]
pub struct Leftover {
    pub id: String,
    pub goal: String,
    pub folder: PathBuf,
    pub ended_ms: i64,
}

impl Work {
    /// The folders of work that ended at least `age` ago, except any that unfinished work is using.
    pub fn leftovers(&self, age: Duration) -> Result<Vec<Leftover>> {
        let names = fs::read_dir(self.folder("folders")).into_iter().flatten().flatten();
        let ids: Vec<String> = names.flat_map(|entry| entry.file_name().into_string()).collect();
        let age = i64::try_from(age.as_millis()).unwrap_or(i64::MAX);
        let old = self.read(|db| db.untouched_since(&ids, db.now.saturating_sub(age)))?;
        let in_use = self.folders_in_use()?;
        let leftovers = old.into_iter().filter(|record| record.state.is_final()).map(|record| Leftover {
            folder: own_folder(self, &record.id),
            id: record.id,
            goal: record.goal,
            ended_ms: record.updated_ms,
        });
        Ok(leftovers
            .filter(|leftover| !in_use.iter().any(|used| used.starts_with(&leftover.folder)))
            .collect())
    }

    /// Deletes the folder and its checkpoints. The work and its session stay on record.
    pub fn prune(&self, leftover: &Leftover) -> Result<()> {
        self.delete_folder(&leftover.id)
            .or_else(|cause| refuse(format!("cannot delete {}: {cause}.", leftover.folder.display())))
    }

    pub(crate) fn prune_empty_folders(&self) -> Result<()> {
        for leftover in self.leftovers(KEEP_EMPTY)? {
            if fs::read_dir(&leftover.folder).is_ok_and(|mut entries| entries.next().is_none()) {
                let _ = self.delete_folder(&leftover.id);
            }
        }
        Ok(())
    }

    pub(crate) fn delete_folder(&self, id: &str) -> std::io::Result<()> {
        let folder = own_folder(self, id);
        // A link in its place leads to a workspace that is not Collie's to discard.
        if !folder.is_symlink() {
            let _ = Workspace::open(&folder, &self.host.paths.state).map(Workspace::discard);
        }
        collie_host::disk::remove(&folder)
    }
}
