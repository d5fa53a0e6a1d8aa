//! Makes missing cache folders, and removes those that no command has used.
//!
//! A confined tool cannot make its own cache, as the folder above is not writable. Another sandbox, in this process
//! or in another Collie, may be relying on the same empty folder. So each holds a shared lock on one list of what
//! has been made, and the last to end clears up.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::paths::{create_private_folder, is_present, real};

/// As the last name of a path in the list, it stands for the folder with all that is in it.
const EVERYTHING: &str = "*";

#[derive(Debug)]
pub(crate) struct Made {
    /// Paths, each ended by a NUL. None if the state folder cannot be written, and then nothing is cleared up.
    list: Option<File>,
}

impl Made {
    pub fn join(state_dir: &Path) -> Self {
        let open = || {
            create_private_folder(state_dir)?;
            let list =
                File::options().read(true).append(true).create(true).open(state_dir.join("made-caches"))?;
            list.lock_shared().map(|()| list)
        };
        Self { list: open().ok() }
    }

    /// Whether the folder is there now. One that cannot be made could not be written without a sandbox either.
    pub fn folder(&self, folder: &Path) -> bool {
        let missing: Vec<&Path> = folder.ancestors().take_while(|above| !is_present(above)).collect();
        missing.into_iter().for_each(|path| self.note(path));
        folder.is_dir() || create_private_folder(folder).is_ok()
    }

    /// A folder that goes again with all that is in it, unless it was there before.
    pub fn passing_folder(&self, folder: &Path) -> bool {
        if fs::create_dir(folder).is_ok() {
            self.note(&folder.join(EVERYTHING));
        }
        folder.is_dir() && !folder.is_symlink()
    }

    pub fn file(&self, file: &Path) -> bool {
        if File::create_new(file).is_ok() {
            self.note(file);
        }
        file.is_file()
    }

    fn note(&self, path: &Path) {
        if let Some(mut list) = self.list.as_ref() {
            let _ = list.write_all(&[path.as_os_str().as_bytes(), b"\0"].concat());
        }
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        let Some(list) = &mut self.list else { return };
        // A process that was forked meanwhile shares the lock, so closing the file would not give it up.
        if list.unlock().is_ok() && list.try_lock().is_ok() {
            let _ = clear_up(list);
            let _ = list.unlock();
        }
    }
}

fn clear_up(list: &mut File) -> io::Result<()> {
    let mut bytes = Vec::new();
    list.rewind()?;
    list.read_to_end(&mut bytes)?;
    let mut paths: Vec<PathBuf> =
        bytes.split(|byte| *byte == 0).map(|path| OsStr::from_bytes(path).into()).collect();
    paths.sort();
    for path in paths.iter().rev() {
        if let Some(folder) = path.parent().filter(|_| path.ends_with(EVERYTHING)) {
            // A command may since have put a link on the way.
            let _ = (real(folder) == folder).then(|| fs::remove_dir_all(folder));
            continue;
        }
        let is_unused_lock = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        // A folder that a tool has filled is not removed.
        let _ = if is_unused_lock { fs::remove_file(path) } else { fs::remove_dir(path) };
    }
    list.set_len(0)
}
