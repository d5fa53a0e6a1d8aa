//! Writes a file so that neither a crash nor a full disk loses what it held.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use collie_host::disk::Positioned;
use tempfile::NamedTempFile;

pub(super) use self::system::replace;
use self::system::spare_file;

pub(super) fn create(real: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(real))?;
    // The umask narrows this, as it does for any new file.
    let mut draft = spare_file(folder_of(real), ".collie-", 0o666)?;
    fill(&mut draft, bytes)?;
    draft.persist_noclobber(real).map(drop).map_err(|failure| failure.error)
}

/// Keeps the inode, and so its other names. That cannot be atomic, so the old bytes are saved first.
fn overwrite(real: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let file = File::options().write(true).open(real)?;
    let mut backup = spare_file(folder_of(real), ".collie-backup-", 0o600)?;
    fill(&mut backup, old)?;
    let put = |bytes: &[u8]| {
        // Growing comes first, so that a full disk is met before any old byte has gone.
        let (start, growth) = bytes.split_at(old.len().min(bytes.len()));
        file.write_all_at(growth, old.len() as u64)?;
        file.write_all_at(start, 0)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    let Err(cause) = put(new) else { return Ok(()) };
    if put(old).is_ok() {
        return Err(cause);
    }
    backup.disable_cleanup(true);
    Err(io::Error::new(cause.kind(), format!("{cause}; its old text is in {}", backup.path().display())))
}

fn fill(draft: &mut NamedTempFile, bytes: &[u8]) -> io::Result<()> {
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()
}

fn folder_of(real: &Path) -> &Path {
    real.parent().unwrap_or(real)
}
