//! The folders that Collie made for work which has ended.
//!
//! What a mission wrote there may be its whole result, so a folder with a file in it goes only when a person says so.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_workspace::Workspace;
use serde::Serialize;

use crate::clock::DAY;
use crate::drive::own_folder;
use crate::error::refuse;
use crate::item::OPEN;
use crate::{Result, Work};

/// Until then its session can be resumed, which needs the folder.
const KEEP_EMPTY: Duration = Duration::from_millis(30 * DAY.unsigned_abs());

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Leftover {
    pub id: String,
    pub goal: String,
    pub folder: PathBuf,
    pub ended_ms: i64,
}

impl Work {
    /// The folders of work that ended at least `age` ago, bar any that unfinished work was pointed at.
    pub fn leftovers(&self, age: Duration) -> Result<Vec<Leftover>> {
        let names = fs::read_dir(self.folder("folders")).into_iter().flatten().flatten();
        let ids: Vec<String> = names.flat_map(|entry| entry.file_name().into_string()).collect();
        self.read(|db| {
            let latest = db.now.saturating_sub(i64::try_from(age.as_millis()).unwrap_or(i64::MAX));
            let ended = "id IN (SELECT value FROM json_each(?1)) AND updated_ms <= ?2 ORDER BY updated_ms";
            let ended = db.items(ended, rusqlite::params![serde_json::to_string(&ids)?, latest])?;
            let open = db.items(OPEN, [])?;
            let leftovers = ended.into_iter().filter(|item| item.state.is_final()).map(|item| Leftover {
                folder: own_folder(self, &item.id),
                id: item.id,
                goal: item.goal,
                ended_ms: item.updated_ms,
            });
            let is_in_use =
                |folder: &Path| open.iter().any(|item| Path::new(&item.workspace).starts_with(folder));
            Ok(leftovers.filter(|leftover| !is_in_use(&leftover.folder)).collect())
        })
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
