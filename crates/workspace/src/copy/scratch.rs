//! The lasting copy that checks run in.

use std::fs::{self, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_host::disk::Advisory;

use super::checkout::{Contents, checkout};
use super::lend::Layout;
use super::{Packages, outside, surroundings};
use crate::disk::{self, Lock};
use crate::error::{IoContext, Result};
use crate::{Tree, Workspace};

const RECORD: &str = "contents";

/// A copy of the project, held for one user until it is dropped. It stays on disk, so the next user finds the
/// same path and warm build outputs.
pub struct Scratch {
    workspace: Workspace,
    layout: Layout,
    /// Holds the copy and its record.
    folder: PathBuf,
    root: PathBuf,
    contents: Option<Contents>,
    _held: Lock,
}

impl Workspace {
    /// A copy in the state folder, to be laid over the workspace as the upper folder of an overlay. It is of
    /// no use by itself, as it lacks what shows through.
    pub fn scratch_for_overlay(&self) -> Result<Scratch> {
        let (slot, held) = self.free_slot("overlays")?;
        let root = slot.join("upper");
        disk::force_dir(&root).doing("create", &root)?;
        Ok(Scratch::open(self, Layout::Overlay, slot, root, held))
    }

    /// A copy somewhere in the folder `copies`. Its path ends in the workspace's whole path, and the folders
    /// above it link to what lies above the workspace.
    pub fn scratch_in(&self, copies: &Path) -> Result<Scratch> {
        let (slot, held) = self.free_slot(outside::SLOTS)?;
        let folder = outside::claim(&slot, copies).doing("make a copy in", copies)?;
        let root = surroundings::place_under(&folder.join("top"), self.root());
        Ok(Scratch::open(self, Layout::Apart(Packages::Copied), folder, root, held))
    }

    /// The first of the numbered folders in `kind` that nobody holds.
    fn free_slot(&self, kind: &str) -> Result<(PathBuf, Lock)> {
        let mut number = 0;
        loop {
            let slot = self.0.data.dir.join(kind).join(number.to_string());
            disk::create_private_dirs(&slot).doing("create", &slot)?;
            let lock = disk::open_or_create(&slot.join("lock")).doing("open", &slot)?;
            match lock.try_hold() {
                Err(TryLockError::WouldBlock) => number += 1,
                locked => return locked.doing("lock", &slot).map(|()| (slot, Lock(lock))),
            }
        }
    }
}

impl Scratch {
    fn open(workspace: &Workspace, layout: Layout, folder: PathBuf, root: PathBuf, held: Lock) -> Self {
        let contents = Contents::load(&folder.join(RECORD));
        Self { workspace: workspace.clone(), layout, folder, root, contents, _held: held }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that holds the copy and all that goes with it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The files that the last checkout could not give the tree's content, because they were too large to
    /// store and have changed since. Each is as the workspace now has it, or missing if it has none.
    pub fn inexact(&self) -> &[String] {
        self.contents.as_ref().map_or(&[], |contents| &contents.inexact)
    }

    /// Makes the copy equal `tree`, whatever a check or a kill did to it. Only what differs is written,
    /// with the present time, so that build tools redo exactly that. Strays are removed, bar the copy's
    /// own build outputs. Nothing may be running in the copy meanwhile.
    ///
    /// The ignored entries of the workspace's latest snapshot are lent, except those in `leave_out`:
    ///
    /// | Entry | In the copy |
    /// |---|---|
    /// | Caches, `target`, object files, a configured CMake or Ninja folder | Never lent |
    /// | `dist`, `build`, `out`, `*.egg-info` | Copied unless large, and again when the user's change |
    /// | `node_modules` | Shows through an overlay, and is else copied. Its caches are left out |
    /// | A virtual environment, or anything large | Shows through an overlay, and is else a symlink |
    /// | Anything else | Copied, and dated long ago so that `make` never takes it for up to date |
    ///
    /// A repository's copy has a `.git` of its own, which borrows the user's objects and has no remotes. Where
    /// the user's index or `HEAD` has the workspace's version of a file, the copy's has the tree's, so git reports
    /// no difference there that it does not report in the workspace.
    pub fn checkout(&mut self, tree: &Tree, leave_out: &[String]) -> Result<()> {
        let (record, aside) = (self.folder.join(RECORD), self.folder.join("contents.aside"));
        let old = self.contents.take();
        // With the record out of the way, a checkout that is cut short makes the next one trust nothing.
        let was_recorded = fs::rename(&record, &aside).is_ok();
        if self.layout != Layout::Overlay {
            disk::force_dir(&self.folder.join("top")).doing("create", &self.folder)?;
            surroundings::mirror(self.workspace.root(), &self.root).doing("create", &self.root)?;
        }
        let new = checkout(&self.workspace, tree, &self.root, self.layout, leave_out, old.as_ref())?;
        if was_recorded && old.is_some_and(|old| Arc::ptr_eq(&old.top, &new.top) && old.same_loans(&new)) {
            fs::rename(&aside, &record).doing("write", &record)?;
        } else {
            let _ = fs::remove_file(&aside);
            new.save(&record).doing("write", &record)?;
        }
        self.contents = Some(new);
        Ok(())
    }
}
