//! What is stored about each workspace, how much room it takes, and freeing it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use collie_host::disk::Advisory;
use collie_host::disk::paths_in;

use crate::copy;
use crate::data::{self, Data, Marker, VERSION};
use crate::disk::{self, Lock};
use crate::error::{IoContext, Result};
use crate::ignored::Maker;

/// The folders in which copies for checks are kept.
const COPIES: &[&str] = &["overlays", "copies", "scratch", "staging"];
/// The folders that undo needs.
const HISTORY: &[&str] = &["checkpoints", "store", "large"];

/// One workspace's folder in the state folder.
#[derive(Debug, Clone)]
pub struct Stored {
    pub root: PathBuf,
    dir: PathBuf,
    folder_mark: Option<String>,
    is_a_worktree: bool,
}

impl Stored {
    /// By root.
    pub fn all(state_dir: &Path) -> Vec<Self> {
        let mut all: Vec<_> = paths_in(&state_dir.join("workspaces")).filter_map(Self::read).collect();
        all.sort_by(|a, b| a.root.cmp(&b.root));
        all
    }

    pub fn of(root: &Path, state_dir: &Path) -> Option<Self> {
        Self::read(data::dir_of(root, state_dir))
    }

    /// Data that a newer Collie wrote is left alone.
    fn read(dir: PathBuf) -> Option<Self> {
        let Marker { root, folder, main_checkout, .. } =
            Marker::read(&dir).filter(|it| it.version <= VERSION)?;
        Some(Self { root, dir, folder_mark: folder, is_a_worktree: main_checkout.is_some() })
    }

    /// Whether the folder has gone. One that was only renamed, or lies in a folder that was, has not.
    pub fn is_gone(&self) -> bool {
        let is_renamed = || {
            let missing = self.root.ancestors().take_while(|folder| !folder.exists()).last()?;
            let (rest, mark) = (self.root.strip_prefix(missing).ok()?, self.folder_mark.as_ref()?);
            let mut beside = fs::read_dir(missing.parent()?).ok()?.flatten();
            beside.find(|other| data::mark_of(&other.path().join(rest)).as_ref() == Some(mark))
        };
        matches!(self.root.try_exists(), Ok(false)) && is_renamed().is_none()
    }

    pub fn is_in_use(&self) -> bool {
        self.hold_alone().is_none()
    }

    pub fn bytes_of_copies(&self) -> u64 {
        self.copies().map(|folder| bytes_on_disk(&folder)).sum()
    }

    pub fn bytes_of_history(&self) -> u64 {
        HISTORY.iter().map(|name| bytes_on_disk(&self.dir.join(name))).sum()
    }

    /// False if the workspace is in use, and then nothing is removed. The same holds for the next two.
    pub fn free_copies(&self) -> Result<bool> {
        self.free(|| self.copies().try_for_each(|folder| disk::remove(&folder)))
    }

    pub fn free_history(&self) -> Result<bool> {
        self.free(|| HISTORY.iter().try_for_each(|name| disk::remove(&self.dir.join(name))))
    }

    /// A worktree's marker stays, since it leads the worktree's sessions to the main checkout.
    pub fn free_all(&self) -> Result<bool> {
        match self.is_a_worktree {
            true => Ok(self.free_copies()? && self.free_history()?),
            false => self.free(|| Data::remove(&self.dir)),
        }
    }

    fn free(&self, remove: impl FnOnce() -> io::Result<()>) -> Result<bool> {
        let Some(_alone) = self.hold_alone() else { return Ok(false) };
        remove().doing("clear", &self.dir).map(|()| true)
    }

    /// Those outside come first, since the folders inside say where they are.
    fn copies(&self) -> impl Iterator<Item = PathBuf> {
        copy::outside_copies(&self.dir).chain(COPIES.iter().map(|name| self.dir.join(name)))
    }

    /// Whoever has the workspace open holds a shared lock on this file, and whoever comes now waits.
    fn hold_alone(&self) -> Option<Lock> {
        let file = File::options().read(true).write(true).open(self.dir.join("format")).ok()?;
        file.try_hold().ok().map(|()| Lock(file))
    }
}

/// The sizes of the files at and below `top`, added up. No link is followed.
pub fn bytes_on_disk(top: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(top).follow_root_links(false).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).filter(|it| !it.is_dir()).map(|it| it.len()).sum()
}

/// Whether `path` is certainly a tool's cache, build or installed packages, and so holds nobody's own files.
pub fn is_made_by_a_tool(path: &Path) -> bool {
    Maker::of(path).is_some()
}
