//! Finds what is stored about a project whose folder has been renamed, or whose worktree has been removed.

use std::fs;
use std::path::{Path, PathBuf};

use collie_host::disk::paths_in;

use crate::data::{self, Marker};

/// Data that was stored under a path where the project no longer is.
pub struct Moved {
    /// The path that the project had.
    pub from: PathBuf,
    pub to: PathBuf,
    state_dir: PathBuf,
}

impl Moved {
    /// Some if `root` is known under a path that it has left, or if the folder that is known as `root` has been
    /// renamed to make room for another.
    pub fn find(root: &Path, state_dir: &Path) -> Option<Self> {
        let mark = data::mark_of(root)?;
        let (from, to) = match Marker::read(&data::dir_of(root, state_dir)) {
            Some(known) => {
                let old = known.folder.filter(|old| *old != mark)?;
                let is_it =
                    |other: &PathBuf| !other.is_symlink() && data::mark_of(other).as_ref() == Some(&old);
                (root.into(), paths_in(root.parent()?).find(is_it)?)
            }
            None => {
                let has_left = |known: &Marker| {
                    known.folder.as_ref() == Some(&mark) && data::mark_of(&known.root).as_ref() != Some(&mark)
                };
                (markers(state_dir).find(has_left)?.root, root.into())
            }
        };
        (!data::dir_of(&to, state_dir).exists()).then(|| Self { from, to, state_dir: state_dir.into() })
    }

    /// Files the data under the new path. If that fails, the next [`Moved::find`] finds it again.
    pub fn follow(self) {
        if fs::rename(data::dir_of(&self.from, &self.state_dir), data::dir_of(&self.to, &self.state_dir))
            .is_ok()
        {
            // Opening it puts the new path in its marker.
            let _ = crate::Workspace::open(&self.to, &self.state_dir);
        }
    }
}

/// The linked worktrees that Collie has worked in and that are gone, each with its repository's main checkout.
pub fn removed_worktrees(state_dir: &Path) -> Vec<(PathBuf, PathBuf)> {
    let worktrees = markers(state_dir).filter_map(|marker| Some((marker.root, marker.main_checkout?)));
    worktrees.filter(|(root, main)| matches!(root.try_exists(), Ok(false)) && main.is_dir()).collect()
}

fn markers(state_dir: &Path) -> impl Iterator<Item = Marker> {
    paths_in(&state_dir.join("workspaces")).filter_map(|dir| Marker::read(&dir))
}
