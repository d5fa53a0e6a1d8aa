//! A file is written in place, which keeps its access list, its streams and its other names, and works while an
//! editor or an indexer has it open.

use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::NamedTempFile;

use super::overwrite;
use crate::files::disk;

pub(crate) fn replace(real: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    if disk::open(real)?.metadata()?.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    overwrite(real, old, new)
}

/// A `mode` that admits others means whatever the folder passes on.
pub(super) fn spare_file(folder: &Path, prefix: &str, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    match mode & 0o077 {
        0 => builder.prefix(prefix).make_in(folder, collie_host::disk::create_private),
        _ => builder.prefix(prefix).tempfile_in(folder),
    }
}
