//! Reading files that people type, and writing Collie's own.

use std::io::{self, Write};
use std::path::Path;

use crate::{RealPath, disk};

/// Replaces `path` whole or not at all, with a file that only its owner can read. A symlink is
/// followed, so that a file kept with the user's dotfiles stays there.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.real_path().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    disk::create_private_dir(folder)?;
    let mut staged = tempfile::Builder::new().make_in(folder, disk::create_private)?;
    staged.write_all(bytes)?;
    staged.as_file().sync_all()?;
    staged.persist(&path)?;
    Ok(())
}

/// UTF-8, or whatever a byte-order mark says. None if the bytes are not valid in that encoding.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.into_owned())
}

/// As [`decode_text`], with U+FFFD in place of bytes that are not valid.
pub fn decode_lossy(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
