//! Gives `node_modules` to a copy at another path. Links that lead back into the project, such as those to a
//! monorepo's own packages, are made to lead to the copy's code.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::{fs, io};

use super::lend::{Roots, ensure_link};
use crate::disk::{self, Stamp};
use crate::parallel::Parallel;
use crate::{ignored, name};

/// How a copy gets the packages in `node_modules`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packages {
    /// Commands can write among them, and what a package imports is found in the copy too.
    Copied,
    /// This takes next to no room, but a package runs from the user's folder.
    Linked,
}

/// Whether this entry of `node_modules` holds tools' state, which could serve another tree's code.
/// TypeScript's templates keep theirs in `.tmp`.
pub(super) fn is_cache(name: &str) -> bool {
    ignored::is_cache(name) || name == ".tmp"
}

pub(super) struct PackageCopier<'a> {
    pub roots: Roots<'a>,
    pub packages: Packages,
    /// When commands were last free to write to the copy.
    pub handed_over: u64,
    pub parallel: Parallel,
}

impl PackageCopier<'_> {
    /// Makes `copy` equal `original`, writing only what differs.
    pub fn folder(&self, original: &Path, copy: &Path) -> io::Result<()> {
        disk::force_dir(copy)?;
        let is_top = original.ends_with("node_modules");
        let mut items: Vec<_> = fs::read_dir(original).into_iter().flatten().flatten().collect();
        items.retain(|item| !(is_top && is_cache(&name::from_os(&item.file_name()))));
        let names: HashSet<_> = items.iter().map(fs::DirEntry::file_name).collect();
        for stray in fs::read_dir(copy)?.flatten().filter(|item| !names.contains(&item.file_name())) {
            disk::remove(&stray.path())?;
        }
        let lend = |index: usize| self.item(&items[index], &copy.join(items[index].file_name()));
        self.parallel.map(items.len(), items.len() * 4, lend).into_iter().collect()
    }

    fn item(&self, item: &fs::DirEntry, copy: &Path) -> io::Result<()> {
        let (original, file_type) = (item.path(), item.file_type()?);
        if let Some(target) = file_type.is_symlink().then(|| self.roots.target_in_copy(&original)).flatten() {
            ensure_link(&target, copy)
        } else if !file_type.is_dir() {
            self.file(&original, copy)
        } else if self.packages == Packages::Copied || holds_links(&item.file_name()) {
            self.folder(&original, copy)
        } else {
            ensure_link(&original, copy)
        }
    }

    /// A hard link would be cheaper, but a write through it would reach the user's file.
    fn file(&self, original: &Path, copy: &Path) -> io::Result<()> {
        let (theirs, ours) = (Stamp::at(original), Stamp::at(copy));
        let is_alike = (theirs.size, theirs.mtime) == (ours.size, ours.mtime);
        if is_alike && theirs.ctime < ours.ctime && ours.ctime <= self.handed_over {
            return Ok(());
        }
        disk::remove(copy)?;
        disk::copy_file(original, copy, None)
    }
}

fn holds_links(name: &OsStr) -> bool {
    name == ".bin" || name.as_encoded_bytes().starts_with(b"@")
}
