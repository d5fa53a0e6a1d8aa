//! Copies of a tree on disk, for running checks and attempts away from the user's files.

mod checkout;
mod git_state;
mod lend;
mod mask;
mod outside;
mod packages;
mod plug_n_play;
mod private_git;
mod saved;
mod scratch;
mod surroundings;

use std::fs;
use std::io::{self, BufRead};
use std::path::Path;

use collie_host::RealPath;

use self::lend::Layout;
pub(crate) use self::outside::outside_copies;
pub use self::outside::{remove_orphaned_copies, stray_copies};
pub use self::packages::Packages;
pub use self::plug_n_play::repoint_package_map;
pub use self::saved::SavedTrees;
pub use self::scratch::Scratch;
use crate::error::{IoContext, Result};
use crate::{Tree, Workspace, disk, name};

/// Writes `tree` into `into`, which must be missing or empty, and gives it ignored things as
/// [`Scratch::checkout`] does. A [`Workspace`] opened on the copy gives the same digest.
pub fn isolate(source: &Workspace, tree: &Tree, into: &Path, packages: Packages) -> Result<()> {
    fs::create_dir_all(into).doing("create", into)?;
    if fs::read_dir(into).doing("read", into)?.next().is_some() {
        return Err(io::Error::from(io::ErrorKind::DirectoryNotEmpty)).doing("copy the workspace into", into);
    }
    let into = into.real_path().doing("open", into)?;
    let contents = checkout::checkout(source, tree, &into, Layout::Apart(packages), &[], None)?;

    // The ignore rules alone would not do: `.venv/` matches no symlink, and the tree may hold ignored files.
    let empty_folders = source.latest_or_scan()?.tree.outside.empty_folders.clone();
    let lent = contents.lent.keys().filter(|path| empty_folders.binary_search(path).is_err());
    let mut marker: String = lent.map(|path| pattern_for(path)).collect();
    marker.push('\0');
    marker.extend(tree.files().map(|(path, _)| path + "\0"));
    let path = into.join(name::COPY_MARKER);
    fs::write(&path, name::to_bytes(&marker)).doing("write", &path)
}

/// The marker starts with an ignore pattern for each lent path.
pub(crate) fn marked_as_lent(marker: &Path) -> Vec<u8> {
    let first_part =
        fs::File::open(marker).ok().and_then(|file| io::BufReader::new(file).split(0).next()?.ok());
    first_part.unwrap_or_default()
}

/// After the patterns come the tree's paths, each part ending in a NUL.
pub(crate) fn marked_as_tracked(marker: &Path) -> Vec<String> {
    name::from_bytes(&disk::read_or_empty(marker)).split_terminator('\0').skip(1).map(String::from).collect()
}

/// A line of an ignore file that matches this one path.
fn pattern_for(path: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\r' => "?".into(),
        '*' | '?' | '[' | ']' | '{' | '}' | '\\' | ' ' => format!("\\{c}"),
        c => c.to_string(),
    };
    format!("/{}\n", path.chars().map(escape).collect::<String>())
}
