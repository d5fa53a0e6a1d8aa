//! The file calls that everything else here is built on. None of them follows a final symlink.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use collie_host::create_private_dir as create_private_dirs;
use collie_host::disk::{Advisory, link, open_private, remove_file};
pub(crate) use collie_host::disk::{is_real_dir, remove};

pub(crate) use self::system::{
    CWD, FileType, Opened, Parent, Stat, borrow, is_folder, is_open_for_writing, is_usable, kind_of, list,
    mode_of, open_dir, restat, set_mode, stat_at, stat_in, take_after,
};
use self::system::{Within, create_file, open_file, open_up, read_link};
use crate::name;
use crate::node::{Entry, Hash, Kind};

pub(crate) const SECOND: u64 = 1_000_000_000;

/// What changes whenever a file does. Times are in nanoseconds; the default matches no file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub size: u64,
    pub mtime: u64,
    pub ctime: u64,
    pub inode: u64,
}

impl Stamp {
    pub fn at(path: &Path) -> Self {
        stat_at(path).map(|stat| Self::of(&stat)).unwrap_or_default()
    }

    /// Whether any write after `moment` is sure to change this stamp. File times advance in ticks, so a
    /// second write within the same tick would leave it as it is.
    pub fn is_settled(&self, moment: u64) -> bool {
        let tick = if self.ctime.is_multiple_of(SECOND) { 2 * SECOND } else { SECOND / 50 };
        self.ctime.saturating_add(tick) < moment
    }

    pub fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(
            [self.size, self.mtime, self.ctime, self.inode].map(u64::to_le_bytes).as_flattened(),
        );
        bytes
    }
}

pub(crate) fn nanos(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// A file's bytes, or a link's target.
pub(crate) fn content(dir: impl Within, path: &OsStr, kind: Kind) -> io::Result<Vec<u8>> {
    if kind == Kind::Symlink {
        return read_link(dir, path);
    }
    let (file, size) = open_file(dir, path)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of a settings file, through any link; none if it is missing or no regular file.
pub(crate) fn read_or_empty(path: &Path) -> Vec<u8> {
    if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() }
}

/// A file's entry, without holding its content in memory.
pub(crate) fn digest(dir: impl Within, path: &OsStr, kind: Kind) -> io::Result<Entry> {
    if kind == Kind::Symlink {
        return Ok(Entry::of(kind, &content(dir, path, kind)?));
    }
    let (file, size) = open_file(dir, path)?;
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(file.take(size))?;
    Ok(Entry { kind, size: hasher.count(), hash: Hash(hasher.finalize().into()) })
}

/// Makes a file or link where nothing is.
pub(crate) fn create(path: &Path, kind: Kind, content: &[u8], modified: SystemTime) -> io::Result<()> {
    if kind == Kind::Symlink {
        return link(Path::new(&name::to_os(&name::from_bytes(content))), path);
    }
    create_from(path, kind, content, modified)
}

/// Makes a file where nothing is.
pub(crate) fn create_from(
    path: &Path,
    kind: Kind,
    mut content: impl Read,
    modified: SystemTime,
) -> io::Result<()> {
    let mut file = create_file(path, kind)?;
    io::copy(&mut content, &mut file)?;
    file.set_modified(modified)
}

/// Copies a file to where nothing is, with its mode and its time.
pub(crate) fn copy_exactly(original: &Path, copy: &Path) -> io::Result<()> {
    copy_from(File::open(original)?, copy, None)
}

/// The same, with `modified` for its time if one is given. A file that has gone, cannot be read or is not a regular
/// file is passed over.
pub fn copy_file(original: &Path, copy: &Path, modified: Option<SystemTime>) -> io::Result<()> {
    let source = original.is_file().then(|| File::open(original).ok()).flatten();
    source.map_or(Ok(()), |source| copy_from(source, copy, modified))
}

/// The mode is set first, as the content may be secret.
fn copy_from(mut source: File, copy: &Path, modified: Option<SystemTime>) -> io::Result<()> {
    let (metadata, mut target) = (source.metadata()?, File::create_new(copy)?);
    target.set_permissions(metadata.permissions())?;
    io::copy(&mut source, &mut target)?;
    target.set_modified(modified.map_or_else(|| metadata.modified(), Ok)?)
}

pub fn open_or_create(path: &Path) -> io::Result<File> {
    open_private(path, File::options().read(true).write(true))
}

/// Makes `path` a folder that its owner can use, whatever is there now.
pub(crate) fn force_dir(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => open_up(path, &found),
        Ok(_) => remove_file(path).and_then(|()| fs::create_dir(path)),
        Err(_) => fs::create_dir(path),
    }
}

/// A held lock. It is released by hand, since a child between fork and exec shares the descriptor.
#[derive(Debug)]
pub struct Lock(pub File);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.release();
    }
}
