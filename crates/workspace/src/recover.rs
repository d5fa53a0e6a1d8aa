//! Finds the content of a large file that nothing saved, and that has since been changed.

use std::fs::File;
use std::io::Read;

use crate::git::Repository;
use crate::node::Entry;
use crate::{Workspace, name};

impl Workspace {
    /// Looks at the start of the present file, which is all that a log needs, and then asks git. What it finds
    /// is saved.
    pub(crate) fn recover(&self, path: &str, entry: &Entry) -> bool {
        let start_of_file = || {
            let file = Some(self.path_of(path)).filter(|file| file.is_file())?;
            Some(File::open(file).ok()?.take(entry.size))
        };
        let starts_right = start_of_file().is_some_and(|start| {
            blake3::Hasher::new().update_reader(start).is_ok_and(|read| read.finalize() == entry.hash.0)
        });
        let save = |content: &mut dyn Read| self.0.data.large.add(content, entry.kind);
        if starts_right
            && start_of_file().is_some_and(|mut start| save(&mut start).is_ok_and(|saved| saved == *entry))
        {
            return true;
        }
        let found = name::parents(path).rev().chain([""]).find_map(|folder| {
            Some((Repository::at(&self.path_of(folder))?, path[folder.len()..].trim_start_matches('/')))
        });
        let Some((repository, inner)) = found else { return false };
        [":0", "HEAD"].iter().any(|source| {
            let saved = repository
                .stream(&["cat-file", "blob", &format!("{source}:{inner}")], b"", |blob| save(blob));
            saved.is_ok_and(|saved| saved == *entry)
        })
    }
}
