//! Finds the files that show which toolchains a project uses.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;
use std::path::Path;

/// The first command waits for this search.
const MAX_ENTRIES: usize = 1000;
const MAX_DEPTH: usize = 2;

/// The names in `root` and in the nearest folders below it.
pub(super) fn names_near_the_top(root: &Path) -> HashSet<OsString> {
    let (mut waiting, mut names) = (VecDeque::from([(root.to_path_buf(), 0)]), Vec::new());
    while let Some((folder, depth)) = waiting.pop_front().filter(|_| names.len() < MAX_ENTRIES) {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
            let name = entry.file_name();
            let is_the_projects = name != "node_modules" && !name.as_encoded_bytes().starts_with(b".");
            if depth < MAX_DEPTH && is_the_projects && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                waiting.push_back((entry.path(), depth + 1));
            }
            names.push(name);
        }
    }
    names.into_iter().collect()
}
