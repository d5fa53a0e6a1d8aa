//! Each call starts from an open folder, so that no path is walked twice.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
pub(crate) use std::os::fd::{AsFd as Within, BorrowedFd as Parent, OwnedFd as Opened};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, chown};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags};
pub(crate) use rustix::fs::{CWD, FileType, Stat};

use super::{SECOND, Stamp};
use crate::name;
use crate::node::Kind;

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the types of these fields differ between systems")]
    pub fn of(stat: &Stat) -> Self {
        let nanos = |seconds: u64, rest: u64| seconds.wrapping_mul(SECOND).wrapping_add(rest);
        Self {
            size: stat.st_size as u64,
            mtime: nanos(stat.st_mtime as u64, stat.st_mtime_nsec as u64),
            ctime: nanos(stat.st_ctime as u64, stat.st_ctime_nsec as u64),
            inode: stat.st_ino as u64,
        }
    }
}

/// `None` for a folder, a FIFO, a socket or a device.
pub(crate) fn kind_of(stat: &Stat) -> Option<Kind> {
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile if stat.st_mode & 0o100 != 0 => Some(Kind::Executable),
        FileType::RegularFile => Some(Kind::File),
        FileType::Symlink => Some(Kind::Symlink),
        _ => None,
    }
}

pub(crate) fn stat_in(dir: impl Within, file: &str) -> io::Result<Stat> {
    Ok(rustix::fs::statat(dir, &*name::to_os(file), AtFlags::SYMLINK_NOFOLLOW)?)
}

pub(crate) fn open_dir(parent: impl Within, path: &OsStr) -> io::Result<(Opened, Stat)> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let dir = rustix::fs::openat(parent, path, flags, Mode::empty())?;
    let stat = rustix::fs::fstat(&dir)?;
    Ok((dir, stat))
}

/// The names in `dir`, sorted, each with its type.
pub(crate) fn list(dir: &Opened) -> io::Result<Vec<(Box<str>, FileType)>> {
    let mut names = Vec::new();
    for item in rustix::fs::Dir::read_from(dir)? {
        let item = item?;
        let name = name::from_bytes(item.file_name().to_bytes());
        let file_type = match item.file_type() {
            FileType::Unknown => {
                stat_in(dir, &name).map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode))
            }
            known => known,
        };
        if name != "." && name != ".." {
            names.push((Box::<str>::from(name), file_type));
        }
    }
    names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(names)
}

/// Opens a regular file. It never waits, even if a FIFO has just taken the file's place.
pub(super) fn open_file(dir: impl Within, path: &OsStr) -> io::Result<(File, u64)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(dir, path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata.len())) } else { Err(io::ErrorKind::NotFound.into()) }
}

pub(crate) fn borrow(dir: &Opened) -> Parent<'_> {
    dir.as_fd()
}

pub(crate) fn restat(dir: &Opened) -> io::Result<Stat> {
    Ok(rustix::fs::fstat(dir)?)
}

pub(crate) fn stat_at(path: &Path) -> io::Result<Stat> {
    Ok(rustix::fs::lstat(path)?)
}

pub(super) fn read_link(dir: impl Within, path: &OsStr) -> io::Result<Vec<u8>> {
    Ok(rustix::fs::readlinkat(dir, path, Vec::new())?.into_bytes())
}

pub(super) fn create_file(path: &Path, kind: Kind) -> io::Result<File> {
    let mode = if kind == Kind::Executable { 0o777 } else { 0o666 };
    File::options().write(true).create_new(true).mode(mode).open(path)
}

/// Whether a folder's owner can list, enter and change it.
pub(crate) fn is_usable(folder: &Stat) -> bool {
    folder.st_mode & 0o700 == 0o700
}

pub(super) fn open_up(folder: &Path, found: &Metadata) -> io::Result<()> {
    if found.mode() & 0o700 == 0o700 {
        Ok(())
    } else {
        fs::set_permissions(folder, Permissions::from_mode(0o755))
    }
}

pub(crate) fn is_folder(stat: &Stat) -> bool {
    FileType::from_raw_mode(stat.st_mode) == FileType::Directory
}

#[allow(clippy::unnecessary_cast, reason = "the type of this field differs between systems")]
pub(crate) fn mode_of(stat: &Stat) -> u32 {
    stat.st_mode as u32 & 0o7777
}

/// `path` must not be a link.
pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// Gives `staged` the mode and the owner of the file that it will replace, or else the owner of its folder.
pub(crate) fn take_after(
    staged: &Path,
    kind: Kind,
    old: Option<&Metadata>,
    folder: Option<&Metadata>,
) -> io::Result<()> {
    if let Some(owned) = old.or(folder) {
        // Only root may give a file away, but others may choose among their own groups.
        let _ = chown(staged, Some(owned.uid()), Some(owned.gid()))
            .or_else(|_| chown(staged, None, Some(owned.gid())));
    }
    old.map_or(Ok(()), |old| match (kind, old.mode() & 0o777) {
        (Kind::Executable, mode) if mode & 0o100 != 0 => set_mode(staged, mode),
        (Kind::Executable, mode) => set_mode(staged, mode | 0o100 | (mode & 0o044) >> 2),
        (_, mode) => set_mode(staged, mode & !0o111),
    })
}

/// Linux grants a read lease only on a file that nobody has open for writing. None where it cannot be asked.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub(crate) fn is_open_for_writing(path: &Path) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Some(false);
    }
    let (opened, _) = open_file(CWD, path.as_os_str()).ok()?;
    let file = std::os::fd::AsRawFd::as_raw_fd(&opened);
    // SAFETY: the descriptor is open, and no call takes a pointer. A writer that comes while the lease is held
    // raises a signal here, so one that is ignored is chosen first.
    let is_granted = unsafe {
        libc::fcntl(file, F_SETSIG, libc::SIGURG) == 0
            && libc::fcntl(file, libc::F_SETLEASE, libc::F_RDLCK) == 0
            && libc::fcntl(file, libc::F_SETLEASE, libc::F_UNLCK) == 0
    };
    if is_granted {
        Some(false)
    } else {
        (io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock).then_some(true)
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_open_for_writing(_: &Path) -> Option<bool> {
    None
}
