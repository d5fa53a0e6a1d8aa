//! A folder is known by its path. A junction counts as a link, and no file as executable.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use collie_host::disk as host;

use super::{SECOND, Stamp, nanos};
use crate::name;
use crate::node::Kind;

const READ_ATTRIBUTES: u32 = 0x80;
/// `FILE_FLAG_BACKUP_SEMANTICS`, which opens folders too, and `FILE_FLAG_OPEN_REPARSE_POINT`.
const THE_ENTRY_ITSELF: u32 = 0x0200_0000 | 0x0020_0000;

pub(crate) type Opened = PathBuf;
pub(crate) type Parent<'a> = &'a (dyn AsRef<Path> + Sync);
pub(crate) const CWD: Parent = &"";

pub(crate) trait Within: AsRef<Path> {}
impl<T: AsRef<Path>> Within for T {}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileType {
    Directory,
    RegularFile,
    Symlink,
}

pub(crate) struct Stat {
    file_type: FileType,
    is_read_only: bool,
    stamp: Stamp,
}

impl From<fs::FileType> for FileType {
    fn from(file_type: fs::FileType) -> Self {
        match file_type {
            link if link.is_symlink() => Self::Symlink,
            folder if folder.is_dir() => Self::Directory,
            _ => Self::RegularFile,
        }
    }
}

impl Stamp {
    pub fn of(stat: &Stat) -> Self {
        stat.stamp
    }
}

/// `None` for a folder.
pub(crate) fn kind_of(stat: &Stat) -> Option<Kind> {
    match stat.file_type {
        FileType::Directory => None,
        FileType::RegularFile => Some(Kind::File),
        FileType::Symlink => Some(Kind::Symlink),
    }
}

pub(crate) fn stat_at(path: &Path) -> io::Result<Stat> {
    // Other tools can make a file called `nul` or `a.`, which by that name is a device or another file.
    let last = path.as_os_str().to_string_lossy();
    if last
        .rsplit(['\\', '/'])
        .next()
        .is_some_and(|last| !host::is_ordinary_name(last) || last.contains('\u{fffd}'))
    {
        return Err(ErrorKind::InvalidFilename.into());
    }
    let entry = File::options().access_mode(READ_ATTRIBUTES).custom_flags(THE_ENTRY_ITSELF).open(path)?;
    let (metadata, found) = (entry.metadata()?, host::Stamp::of(&entry)?);
    let ctime = (found.changed.0 as u64).wrapping_mul(SECOND).wrapping_add(found.changed.1 as u64);
    let stamp = Stamp { size: found.size, mtime: nanos(metadata.modified()?), ctime, inode: found.inode };
    Ok(Stat {
        file_type: metadata.file_type().into(),
        is_read_only: metadata.permissions().readonly(),
        stamp,
    })
}

pub(crate) fn stat_in(dir: impl Within, file: &str) -> io::Result<Stat> {
    stat_at(&dir.as_ref().join(name::to_os(file)))
}

pub(crate) fn open_dir(parent: impl Within, path: &OsStr) -> io::Result<(Opened, Stat)> {
    let dir = parent.as_ref().join(path);
    let mut stat = stat_at(&dir)?;
    if stat.file_type != FileType::Directory {
        return Err(ErrorKind::NotADirectory.into());
    }
    stat.stamp = UNTRUSTED;
    Ok((dir, stat))
}

/// A folder's times do not always follow its names here, on FAT never. So each is listed every time.
const UNTRUSTED: Stamp = Stamp { size: 0, mtime: 0, ctime: u64::MAX, inode: 0 };

pub(crate) fn restat(_: &Opened) -> io::Result<Stat> {
    Ok(Stat { file_type: FileType::Directory, is_read_only: false, stamp: UNTRUSTED })
}

pub(crate) fn borrow(dir: &Opened) -> Parent<'_> {
    dir
}

/// The names in `dir`, sorted, each with its type.
pub(crate) fn list(dir: &Opened) -> io::Result<Vec<(Box<str>, FileType)>> {
    let describe =
        |item: fs::DirEntry| Ok((name::from_os(&item.file_name()).into(), item.file_type()?.into()));
    let mut names: Vec<(Box<str>, FileType)> =
        fs::read_dir(dir)?.map(|item| describe(item?)).collect::<io::Result<_>>()?;
    names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(names)
}

pub(super) fn open_file(dir: impl Within, path: &OsStr) -> io::Result<(File, u64)> {
    let path = dir.as_ref().join(path);
    if !path.symlink_metadata()?.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    Ok((file, size))
}

pub(super) fn read_link(dir: impl Within, path: &OsStr) -> io::Result<Vec<u8>> {
    Ok(host::slashed(&fs::read_link(dir.as_ref().join(path))?).into_bytes())
}

pub(super) fn create_file(path: &Path, _: Kind) -> io::Result<File> {
    File::create_new(path)
}

/// Whether a folder's owner can list, enter and change it.
pub(crate) fn is_usable(_: &Stat) -> bool {
    true
}

pub(super) fn open_up(folder: &Path, found: &Metadata) -> io::Result<()> {
    if found.permissions().readonly() { host::make_writable(folder) } else { Ok(()) }
}

pub(crate) fn is_folder(stat: &Stat) -> bool {
    stat.file_type == FileType::Directory
}

/// Only a file's read-only mark is a mode here. On a folder that mark keeps nobody out.
pub(crate) fn mode_of(stat: &Stat) -> u32 {
    if stat.is_read_only && !is_folder(stat) { 0o555 } else { 0o777 }
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

/// Makes `staged` read-only if the file that it will replace is.
pub(crate) fn take_after(
    staged: &Path,
    _: Kind,
    old: Option<&Metadata>,
    _: Option<&Metadata>,
) -> io::Result<()> {
    old.map_or(Ok(()), |old| fs::set_permissions(staged, old.permissions()))
}

/// No command is watched here, so nothing depends on the answer but a wait.
pub(crate) fn is_open_for_writing(_: &Path) -> Option<bool> {
    None
}
