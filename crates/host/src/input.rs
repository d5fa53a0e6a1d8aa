//! Reads what a user names, a file or standard input, up to a limit. Larger input is refused before it fills memory.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// For settings, definitions, receipts and other documents that are parsed whole.
pub const MAX_DOCUMENT_BYTES: u64 = 16 << 20;

/// [`read_opened`], for the file at `path`.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_opened(File::open(path)?, limit)
}

/// A file that says it is over `limit` is not read at all. A pipe or a device is read no further than the limit.
pub fn read_opened(file: File, limit: u64) -> io::Result<Vec<u8>> {
    match file.metadata()?.len() {
        size if size > limit => Err(too_large(limit)),
        size => read_up_to(file, size, limit),
    }
}

/// [`read_file`] with the usual limit.
pub fn read_document(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    read_file(path.as_ref(), MAX_DOCUMENT_BYTES)
}

/// The name `-` stands for standard input.
pub fn read_file_or_stdin(path: impl AsRef<Path>, limit: u64) -> io::Result<Vec<u8>> {
    let path = path.as_ref();
    if path == Path::new("-") { read_up_to(io::stdin(), 0, limit) } else { read_file(path, limit) }
}

fn read_up_to(source: impl Read, likely_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(likely_size.min(MAX_DOCUMENT_BYTES) as usize);
    source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    let size = if limit >= 1 << 20 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
    io::Error::new(ErrorKind::FileTooLarge, format!("it is over the limit of {size}"))
}
