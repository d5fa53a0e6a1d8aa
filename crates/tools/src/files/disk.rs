//! Reading that cannot block, and the real name of a path.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Opens a regular file for reading. Even opening a pipe or a device can block or act.
pub(super) fn open(path: &Path) -> io::Result<File> {
    ensure_regular(&path.metadata()?)?;
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;

        use rustix::fs::OFlags;
        options.custom_flags((OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed());
    }
    let file = options.read(true).open(path)?;
    ensure_regular(&file.metadata()?)?;
    Ok(file)
}

pub(super) fn ensure_regular(metadata: &Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder")),
        _ => Err(io::Error::new(ErrorKind::InvalidInput, "it is a pipe, a socket or a device, not a file")),
    }
}

pub(super) fn read(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    collie_host::input::read_opened(open(path)?, max_bytes as u64)
}

/// The absolute `path` with its links followed, even dangling ones and past folders yet to be made.
#[cfg(unix)]
pub(super) fn real_path(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut links = MAX_LINKS;
    path.canonicalize().unwrap_or_else(|_| follow(PathBuf::new(), path, &mut links))
}

/// One that cannot be followed stays as it is, and policy refuses it.
#[cfg(windows)]
pub(super) fn real_path(path: &Path) -> PathBuf {
    collie_host::disk::destination(path).unwrap_or_else(|| path.into())
}

#[cfg(unix)]
fn follow(mut real: PathBuf, path: &Path, links: &mut usize) -> PathBuf {
    for name in path.iter().filter(|name| *name != ".") {
        if name == ".." {
            real.pop();
            continue;
        }
        real.push(name);
        if *links > 0
            && let Ok(target) = real.read_link()
        {
            *links -= 1;
            real.pop();
            real = follow(real, &target, links);
        }
    }
    real
}
