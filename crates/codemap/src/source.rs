//! Reading a project's files.

use std::fs::{self, Metadata};
use std::path::Path;

use collie_host::disk::Stamp;

/// A larger file is generated.
pub(crate) const MAX_BYTES: usize = 1 << 20;

/// None for anything but an ordinary file of a readable size. A link is never followed.
fn describe(path: &Path) -> Option<Metadata> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_BYTES as u64)
}

pub(crate) fn read(path: &Path) -> Option<String> {
    let bytes = describe(path).and_then(|_| fs::read(path).ok())?;
    Some(collie_host::decode_lossy(&bytes))
}

/// Changes whenever the file does. It is empty for a file so new that it could change again within the same
/// tick of the file system's clock.
pub(crate) fn stamp(path: &Path) -> Option<String> {
    let stamp = Stamp::with(&describe(path)?, path).ok()?;
    let Stamp { size, inode, changed: (seconds, nanos), .. } = stamp;
    Some(if stamp.is_settled() { format!("{size} {inode} {seconds} {nanos}") } else { String::new() })
}
