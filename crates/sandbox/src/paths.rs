//! Small questions about paths and files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

const MAX_SMALL_FILE_BYTES: u64 = 1 << 20;

/// `path` with the links resolved in as much of it as exists.
pub(crate) fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|start| {
        let mut whole = dunce::canonicalize(start).ok()?;
        for name in path.strip_prefix(start).ok()?.components() {
            match name {
                Component::ParentDir => drop(whole.pop()),
                name => whole.push(name),
            }
        }
        Some(whole)
    });
    resolved.unwrap_or_else(|| path.into())
}

/// Where names ignore case, a folder that is yet to be made may be spelt either way.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    if cfg!(target_os = "linux") {
        // This is asked of every file in a search, and comparing bytes first is much cheaper than comparing names.
        return path.as_os_str().as_encoded_bytes().starts_with(folder.as_os_str().as_encoded_bytes())
            && path.starts_with(folder);
    }
    let mut names = path.iter();
    folder.iter().all(|name| names.next().is_some_and(|own| own.eq_ignore_ascii_case(name)))
}

/// Empty if `folder` cannot be listed.
pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub(crate) fn is_folder(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}

pub(crate) fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The text of a regular file of settings. A pipe or a device would never end, and so gives `None`.
pub(crate) fn small_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SMALL_FILE_BYTES)?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_SMALL_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A path as a file of settings writes it: from the home folder after a `~`, or else from `base`.
pub(crate) fn written_in(base: &Path, home: &Path, text: &str) -> PathBuf {
    match text.strip_prefix('~') {
        Some("") => home.into(),
        Some(rest) if rest.starts_with(std::path::is_separator) => home.join(&rest[1..]),
        _ => base.join(text),
    }
}

pub(crate) fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
