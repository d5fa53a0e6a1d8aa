#![allow(unsafe_code)]

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, FileTypeExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Component, Path, PathBuf, Prefix};

use windows::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES,
    FileBasicInfo, GetFileInformationByHandle, GetFileInformationByHandleEx, LOCK_FILE_FLAGS,
    LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
};
use windows::Win32::System::IO::OVERLAPPED;

pub use super::access_list::{create_private, is_private};
pub use super::windows_names::is_ordinary_name;
use super::{Advisory, Positioned, RealPath, Stamp, access_list, windows_names};
use crate::win32::{failure, handle};

/// The upper half of the offset of the one byte that is locked, far past the end of any file.
const LOCKED_BYTE: u32 = 0x4000_0000;
const TICKS_PER_SECOND: i64 = 10_000_000;
const SECONDS_FROM_1601_TO_1970: i64 = 11_644_473_600;

/// Creates `path`, and any missing parents, for its owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.is_dir()).collect();
    missing.into_iter().rev().try_for_each(|folder| {
        access_list::create_private_dir(folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
    })
}

/// Opens a file, which is made for its owner alone if it is missing.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match create_private(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => options.open(path),
    }
}

/// Windows has no executable bit.
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// The aliases that the Store installs are links which only starting them can follow.
pub fn is_program(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| !file.is_dir())
}

/// On Windows a file's name says that, so this only checks that it is there.
pub fn make_executable(path: &Path) -> io::Result<()> {
    path.metadata().map(drop)
}

#[allow(clippy::permissions_set_readonly_false, reason = "here it clears an attribute, and admits nobody")]
pub fn make_writable(path: &Path) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

/// A symbolic link needs Developer Mode or an administrator. Failing that, a folder gets a junction.
pub fn link(target: &Path, link: &Path) -> io::Result<()> {
    let target: PathBuf = target.components().collect();
    let whole = std::path::absolute(link.parent().unwrap_or(link).join(&target))?;
    match whole.is_dir() {
        true => symlink_dir(&target, link).or_else(|_| create_junction(&whole, link)),
        false => symlink_file(&target, link),
    }
}

fn create_junction(target: &Path, link: &Path) -> io::Result<()> {
    // A failure leaves behind the empty folder that was to become the junction.
    junction::create(target, link).inspect_err(|error| {
        if error.kind() != ErrorKind::AlreadyExists {
            let _ = fs::remove_dir(link);
        }
    })
}

/// Removes a file, or a link to anything.
pub fn remove_file(path: &Path) -> io::Result<()> {
    let found = path.symlink_metadata()?;
    if found.file_type().is_symlink_dir() {
        return fs::remove_dir(path);
    }
    if found.is_file() && found.permissions().readonly() {
        make_writable(path)?;
    }
    fs::remove_file(path)
}

/// What to lock, in order to have a folder to oneself. Windows locks only files, so it is one inside.
pub fn lock_of_folder(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join(".collie-lock"))
}

/// Whether `path` names a file in the plain way, for someone who works in `root`. A device or a stream does not.
/// Nor does another share, which may be this disk by another name, or a computer that asks for a password.
pub fn is_ordinary_path(path: &Path, root: &Path) -> bool {
    path.components().all(|component| match component {
        Component::Prefix(prefix) => match prefix.kind() {
            Prefix::Disk(_) => path.has_root(),
            Prefix::UNC(..) => {
                root.iter().next().is_some_and(|own| own.eq_ignore_ascii_case(prefix.as_os_str()))
            }
            _ => false,
        },
        Component::Normal(name) => is_ordinary_name(&name.to_string_lossy()),
        _ => true,
    })
}

/// Where Windows would take `path`, past folders yet to be made: `..` goes first, and then links, junctions,
/// short names and case. None if a link dangles or a folder cannot be looked into.
pub fn destination(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let is_missing = |path: &&Path| {
        let kind = path.symlink_metadata().err().map(|cause| cause.kind());
        matches!(kind, Some(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename))
    };
    let found = path.ancestors().find(|ancestor| !is_missing(ancestor))?;
    let mut real = found.real_path().ok()?;
    real.extend(path.strip_prefix(found).ok()?);
    Some(real)
}

impl Stamp {
    pub fn at(path: &Path) -> io::Result<Self> {
        let flags = FILE_FLAG_BACKUP_SEMANTICS.0;
        Self::of(&File::options().access_mode(FILE_READ_ATTRIBUTES.0).custom_flags(flags).open(path)?)
    }

    pub fn with(_: &Metadata, path: &Path) -> io::Result<Self> {
        Self::at(path)
    }

    pub fn of(file: &File) -> io::Result<Self> {
        let (mut facts, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
        let size = size_of_val(&times) as u32;
        // SAFETY: the handle is open, and each structure is the one that its call fills.
        unsafe {
            GetFileInformationByHandle(handle(file), &mut facts).map_err(failure)?;
            GetFileInformationByHandleEx(handle(file), FileBasicInfo, (&raw mut times).cast(), size)
                .map_err(failure)?;
        }
        let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        // FAT keeps no change time.
        let ticks = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
        Ok(Self {
            size: join(facts.nFileSizeHigh, facts.nFileSizeLow),
            inode: join(facts.nFileIndexHigh, facts.nFileIndexLow),
            links: facts.nNumberOfLinks.into(),
            changed: (ticks / TICKS_PER_SECOND - SECONDS_FROM_1601_TO_1970, ticks % TICKS_PER_SECOND * 100),
        })
    }
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        let real = self.canonicalize()?;
        Ok(real.to_str().and_then(windows_names::without_verbatim).map_or(real, PathBuf::from))
    }
}

impl Positioned for File {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            match self.seek_read(&mut bytes[done..], offset.saturating_add(done as u64))? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                length => done += length,
            }
        }
        Ok(())
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            match self.seek_write(&bytes[done..], offset.saturating_add(done as u64))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                length => done += length,
            }
        }
        Ok(())
    }
}

impl Advisory for File {
    fn hold(&self) -> io::Result<()> {
        lock(self, LOCKFILE_EXCLUSIVE_LOCK)
    }

    fn hold_shared(&self) -> io::Result<()> {
        lock(self, LOCK_FILE_FLAGS(0))
    }

    fn try_hold(&self) -> Result<(), TryLockError> {
        try_lock(self, LOCKFILE_EXCLUSIVE_LOCK)
    }

    fn try_hold_shared(&self) -> Result<(), TryLockError> {
        try_lock(self, LOCK_FILE_FLAGS(0))
    }

    fn release(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        unsafe { UnlockFile(handle(self), 0, LOCKED_BYTE, 1, 0) }.map_err(failure)
    }
}

fn lock(file: &File, flags: LOCK_FILE_FLAGS) -> io::Result<()> {
    let _ = file.release();
    let mut place = OVERLAPPED::default();
    place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE;
    // SAFETY: the handle is open and synchronous, so `place` is not used after the call.
    unsafe { LockFileEx(handle(file), flags, None, 1, 0, &mut place) }.map_err(failure)
}

fn try_lock(file: &File, flags: LOCK_FILE_FLAGS) -> Result<(), TryLockError> {
    lock(file, flags | LOCKFILE_FAIL_IMMEDIATELY).map_err(|error| match error.raw_os_error() {
        Some(code) if code as u32 == ERROR_LOCK_VIOLATION.0 => TryLockError::WouldBlock,
        _ => TryLockError::Error(error),
    })
}

/// Whether `path` is a real folder that is closed to other users.
pub fn is_own_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir()) && is_private(path).unwrap_or(false)
}
