//! What file systems do differently: who may read a file, links, locks, stamps and the spelling of paths.

#[cfg(windows)]
mod access_list;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(any(windows, test))]
mod windows_names;

use std::fs::{self, TryLockError};
use std::io;
#[cfg(unix)]
pub use std::os::unix::fs::FileExt as Positioned;
use std::path::{Component, Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

#[cfg(windows)]
pub use system::destination;
pub use system::{
    create_private, create_private_dir, is_executable, is_ordinary_name, is_ordinary_path, is_own_folder,
    is_private, is_program, link, lock_of_folder, make_executable, make_writable, open_private, remove_file,
};

pub trait RealPath {
    /// As `canonicalize`, but never with Windows' `\\?\`, which other programs refuse and other paths lack.
    fn real_path(&self) -> io::Result<PathBuf>;
}

/// Reads and writes at a place in a file, from any thread, as Unix does.
#[cfg(windows)]
pub trait Positioned {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()>;
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

/// Locks that keep out only other locks, for a file that is also read or written. On Windows the standard
/// library's keep out readers too. Taking one gives up the one that this `File` held.
pub trait Advisory {
    fn hold(&self) -> io::Result<()>;
    fn hold_shared(&self) -> io::Result<()>;
    fn try_hold(&self) -> Result<(), TryLockError>;
    fn try_hold_shared(&self) -> Result<(), TryLockError>;
    fn release(&self) -> io::Result<()>;
}

/// What tells one file from another, and changes whenever it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    /// How many names it has.
    pub links: u64,
    /// When its content or attributes last changed, in seconds and nanoseconds since 1970.
    pub changed: (i64, i64),
}

impl Stamp {
    /// False for what changed so lately that it could change again within one tick of the file system's clock.
    pub fn is_settled(&self) -> bool {
        let (seconds, nanos) = self.changed;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
        let tick = if nanos == 0 { 2.0 } else { 0.02 };
        (now - seconds as f64 - nanos as f64 / 1e9).abs() >= tick
    }
}

/// Removes whatever is at `path`, with the read-only folders that some tools leave. No link is followed.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            // A folder that is someone else's may still be open to all.
            let _ = make_writable(path);
            for item in fs::read_dir(path)? {
                remove(&item?.path())?;
            }
            fs::remove_dir(path)
        }),
        Ok(_) => remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

/// A relative path with `/` between its names, as trees, git and models write it.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) && path.is_relative() { text.replace('\\', "/") } else { text.into_owned() }
}

/// The paths of what `folder` holds, in no order. There are none if it cannot be listed.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A link to a folder is not one.
pub fn is_real_dir(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// `path` without its `..`, going by the names alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
