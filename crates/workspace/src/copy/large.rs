//! Finds the content of a file that was too large to store, and has since been changed.

use std::fs::File;
use std::io::Read;

use crate::git::Repository;
use crate::node::Entry;
use crate::{Workspace, name};

/// Looks at the start of the present file, which is all that a log needs, and then asks git.
pub(super) fn recover(workspace: &Workspace, path: &str, entry: &Entry) -> Option<Vec<u8>> {
    let is_right = |content: &Vec<u8>| Entry::of(entry.kind, content) == *entry;
    let from_start = || {
        let file = Some(workspace.path_of(path)).filter(|file| file.is_file())?;
        let mut content = Vec::new();
        File::open(file).ok()?.take(entry.size).read_to_end(&mut content).ok()?;
        Some(content)
    };
    from_start().filter(is_right).or_else(|| {
        let (repository, inner) = name::parents(path).rev().chain([""]).find_map(|folder| {
            Some((Repository::at(&workspace.path_of(folder))?, path[folder.len()..].trim_start_matches('/')))
        })?;
        [":0", "HEAD"]
            .iter()
            .find_map(|source| repository.blob(&format!("{source}:{inner}")).filter(is_right))
    })
}
