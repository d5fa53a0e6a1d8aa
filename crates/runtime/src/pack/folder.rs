//! The folder that a pack's attempts work in. It goes when the pack ends, or after a crash, at the next pack.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use collie_host::disk;

pub(super) struct AttemptsFolder {
    path: PathBuf,
    _lock: File,
}

impl AttemptsFolder {
    pub fn open(copies: &Path) -> io::Result<Self> {
        // Another pack that is just ending may take the empty folder away.
        Self::open_in(&copies.join("pack")).or_else(|_| Self::open_in(&copies.join("pack")))
    }

    fn open_in(parent: &Path) -> io::Result<Self> {
        collie_host::create_private_dir(parent)?;
        // Held until the new folder is locked. Otherwise another pack could take it for abandoned, and remove it.
        let turn = disk::lock_of_folder(parent)?;
        turn.lock()?;
        for other in fs::read_dir(parent)?.flatten() {
            if disk::lock_of_folder(&other.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
                remove(&other.path());
            }
        }
        let path = tempfile::Builder::new().prefix("run-").tempdir_in(parent)?.keep();
        let lock = disk::lock_of_folder(&path)?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }

    pub fn of_attempt(&self, attempt: usize) -> PathBuf {
        self.path.join(attempt.to_string())
    }
}

impl Drop for AttemptsFolder {
    fn drop(&mut self) {
        remove(&self.path);
        if let [_, parent, copies, ..] = self.path.ancestors().collect::<Vec<_>>()[..] {
            let _ = fs::remove_dir(parent);
            // The gate may have made copies of the attempts.
            collie_workspace::remove_orphaned_copies(copies);
        }
    }
}

/// If this fails, the next pack tries again.
fn remove(folder: &Path) {
    let _ = disk::remove(folder);
}
