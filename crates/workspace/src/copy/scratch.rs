//! The lasting copy that checks run in.

use std::fs::{self, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_host::disk::Advisory;

use super::checkout::{Contents, checkout};
use crate::disk::{self, Lock};
use crate::error::{Doing, Result};
use crate::{Tree, Workspace};

const RECORD: &str = "contents";

/// A copy of the project in the state folder, held for one user until it is dropped. It stays on disk, so
/// the next user finds the same path and warm build outputs.
pub struct Scratch {
    workspace: Workspace,
    slot: PathBuf,
    root: PathBuf,
    contents: Option<Contents>,
    _held: Lock,
}

impl Workspace {
    /// The first scratch copy that nobody holds. Its last component is named like the root's.
    pub fn scratch(&self) -> Result<Scratch> {
        let mut number = 0;
        loop {
            let slot = self.0.data.dir.join(format!("scratch/{number}"));
            let root = slot.join("copy").join(self.root().file_name().unwrap_or("root".as_ref()));
            disk::create_private_dirs(&slot.join("copy")).doing("create", &slot)?;
            let lock = disk::open_or_create(&slot.join("lock")).doing("open", &slot)?;
            match lock.try_hold() {
                Err(TryLockError::WouldBlock) => number += 1,
                locked => {
                    locked.doing("lock", &slot)?;
                    disk::force_dir(&root).doing("create", &root)?;
                    return Ok(Scratch {
                        workspace: self.clone(),
                        contents: Contents::load(&slot.join(RECORD)),
                        slot,
                        root,
                        _held: Lock(lock),
                    });
                }
            }
        }
    }
}

impl Scratch {
    pub fn root(&self) -> &Path {
        &self.root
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
    /// | `node_modules` | A folder of links, in which those back into the project lead to the copy |
    /// | A virtual environment, or anything large | A symlink, so only a sandbox stops writes through it |
    /// | Anything else | Copied, and dated long ago so that `make` never takes it for up to date |
    ///
    /// A repository's copy has a `.git` of its own, which borrows the user's objects and has no remotes.
    pub fn checkout(&mut self, tree: &Tree, leave_out: &[String]) -> Result<()> {
        let (record, aside) = (self.slot.join(RECORD), self.slot.join("contents.aside"));
        let old = self.contents.take();
        // With the record out of the way, a checkout that is cut short makes the next one trust nothing.
        let was_recorded = fs::rename(&record, &aside).is_ok();
        let new = checkout(&self.workspace, tree, &self.root, leave_out, old.as_ref())?;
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
