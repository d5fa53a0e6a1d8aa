//! Finds what is stored about a project whose folder has been renamed, or whose worktree has been removed.

use std::fs;
use std::path::{Path, PathBuf};

use crate::data::{self, Marker};

/// Data that was stored under a path where the project no longer is.
pub struct Moved {
    /// The path that the project had.
    pub from: PathBuf,
    old_dir: PathBuf,
    new_dir: PathBuf,
}

impl Moved {
    /// Some if nothing is stored about `root`, and the same folder is known under a path that it has left.
    pub fn to(root: &Path, state_dir: &Path) -> Option<Self> {
        let new_dir = data::dir_of(root, state_dir);
        let mark = (!new_dir.exists()).then(|| data::mark_of(root))??;
        markers(state_dir).find_map(|(old_dir, marker)| {
            let has_left =
                marker.folder.as_ref() == Some(&mark) && data::mark_of(&marker.root).as_ref() != Some(&mark);
            has_left.then(|| Self { from: marker.root, old_dir, new_dir: new_dir.clone() })
        })
    }

    /// Files the data under the new path. If that fails, the next [`Moved::to`] finds it again.
    pub fn follow(self) {
        let _ = fs::rename(self.old_dir, self.new_dir);
    }
}

/// The linked worktrees that Collie has worked in and that are gone, each with its repository's main checkout.
pub fn removed_worktrees(state_dir: &Path) -> Vec<(PathBuf, PathBuf)> {
    let worktrees = markers(state_dir).filter_map(|(_, marker)| Some((marker.root, marker.main_checkout?)));
    worktrees.filter(|(root, main)| matches!(root.try_exists(), Ok(false)) && main.is_dir()).collect()
}

fn markers(state_dir: &Path) -> impl Iterator<Item = (PathBuf, Marker)> {
    let all = fs::read_dir(state_dir.join("workspaces")).into_iter().flatten().flatten();
    all.filter_map(|item| Some((item.path(), Marker::read(&item.path())?)))
}
