use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::{Advisory, RealPath, Stamp};

/// Creates `path`, and any missing parents, for its owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Makes a file, where none is, that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

/// Opens a file, which is made for its owner alone if it is missing.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(0o600).open(path)
}

/// Whether other users are kept out.
pub fn is_private(path: &Path) -> io::Result<bool> {
    Ok(path.metadata()?.mode() & 0o077 == 0)
}

/// Whether `path` is a real folder that is this user's, and closed to all others.
pub fn is_own_folder(path: &Path) -> bool {
    let me = rustix::process::geteuid().as_raw();
    path.symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == me && found.mode() & 0o077 == 0)
}

/// Whether the owner's executable bit is set.
pub fn is_executable(file: &Metadata) -> bool {
    file.mode() & 0o100 != 0
}

pub fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// For whoever may read it.
pub fn make_executable(path: &Path) -> io::Result<()> {
    let mode = path.metadata()?.mode();
    fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Lets the owner change a file, or what a folder holds.
pub fn make_writable(path: &Path) -> io::Result<()> {
    let found = path.metadata()?;
    fs::set_permissions(
        path,
        Permissions::from_mode(found.mode() | if found.is_dir() { 0o700 } else { 0o200 }),
    )
}

pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Removes a file, or a link to anything.
pub fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

/// What to lock, in order to have a folder to oneself.
pub fn lock_of_folder(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether a file of this name would be just that. Only Windows has names that are not.
pub fn is_ordinary_name(_name: &str) -> bool {
    true
}

/// Whether `path` names a file in the plain way, for someone who works in `root`. Only Windows has others.
pub fn is_ordinary_path(_path: &Path, _root: &Path) -> bool {
    true
}

impl Stamp {
    /// Of what `path` leads to.
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(stamp(&path.metadata()?))
    }

    /// Spares a second look at `path` where its metadata says enough.
    pub fn with(metadata: &Metadata, _path: &Path) -> io::Result<Self> {
        Ok(stamp(metadata))
    }

    pub fn of(file: &File) -> io::Result<Self> {
        Ok(stamp(&file.metadata()?))
    }
}

fn stamp(file: &Metadata) -> Stamp {
    Stamp {
        size: file.len(),
        inode: file.ino(),
        links: file.nlink(),
        changed: (file.ctime(), file.ctime_nsec()),
    }
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
    }
}

impl Advisory for File {
    fn hold(&self) -> io::Result<()> {
        self.lock()
    }

    fn hold_shared(&self) -> io::Result<()> {
        self.lock_shared()
    }

    fn try_hold(&self) -> Result<(), TryLockError> {
        self.try_lock()
    }

    fn try_hold_shared(&self) -> Result<(), TryLockError> {
        self.try_lock_shared()
    }

    fn release(&self) -> io::Result<()> {
        self.unlock()
    }
}
