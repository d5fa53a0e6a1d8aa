//! Walks a folder in name order, as git sees it.
//!
//! The `ignore` crate's own walker opens whatever is named `.gitignore`, so a pipe or a link to
//! `/dev/zero` of that name would hang it. Only its matcher is used.

use std::fs::{DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};

use collie_protocol::CancellationToken;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Files, disk};

/// Skipped even where no ignore file says so, unless the walk starts inside one.
const NEVER_ENTERED: &[&str] = &[".git", ".hg", ".jj", "node_modules", "__pycache__", ".venv"];
const KERNEL_FOLDERS: &[&str] = &["/proc", "/sys", "/dev"];
/// From the weakest to the strongest.
const IGNORE_FILES: &[&str] = &[".git/info/exclude", ".gitignore", ".ignore"];
const MAX_IGNORE_BYTES: usize = 1 << 20;

impl Files {
    /// The files beneath the real path `start`, less those that are ignored or hidden. A link is listed
    /// but never followed, so the walk stays where policy allowed it.
    pub(crate) fn walk<'a>(
        &'a self,
        start: &Path,
        max_depth: Option<usize>,
        cancel: &'a CancellationToken,
    ) -> impl Iterator<Item = PathBuf> + use<'a> {
        let mut walk = Walk { files: self, cancel, max_depth: usize::MAX, folders: Vec::new() };
        let is_open = !self.is_hidden(start);
        if is_open && start.is_dir() {
            // Ignore files above the repository, such as one in the home folder, are not about it.
            let is_top = |folder: &Path| folder == self.0.root || folder.join(".git").exists();
            let above: Vec<&Path> =
                start.ancestors().skip(1).take(start.ancestors().position(is_top).unwrap_or(0)).collect();
            let passed = |folder: &&Path| Folder { rules: rules_in(folder), unvisited: Vec::new() };
            walk.folders.extend(above.iter().rev().map(passed));
            walk.max_depth = max_depth.map_or(usize::MAX, |depth| above.len() + depth);
            walk.enter(start);
        }
        (is_open && start.is_file()).then(|| start.to_path_buf()).into_iter().chain(walk)
    }

    /// Opens a path that a walk gave, if it is a regular file itself.
    pub(crate) fn open_walked(path: &Path) -> io::Result<File> {
        disk::ensure_regular(&path.symlink_metadata()?)?;
        disk::open(path)
    }
}

struct Walk<'a> {
    files: &'a Files,
    cancel: &'a CancellationToken,
    max_depth: usize,
    /// From the top of the repository down to the folder being read.
    folders: Vec<Folder>,
}

struct Folder {
    rules: Option<Gitignore>,
    /// In reverse order of name.
    unvisited: Vec<DirEntry>,
}

impl Walk<'_> {
    fn enter(&mut self, folder: &Path) {
        let mut unvisited: Vec<DirEntry> = folder.read_dir().into_iter().flatten().flatten().collect();
        unvisited.sort_by_cached_key(|entry| std::cmp::Reverse(entry.file_name()));
        self.folders.push(Folder { rules: rules_in(folder), unvisited });
    }

    fn skips(&self, path: &Path, is_folder: bool) -> bool {
        let rules = self.folders.iter().rev().filter_map(|folder| folder.rules.as_ref());
        let verdict = rules.map(|rules| rules.matched(path, is_folder)).find(|verdict| !verdict.is_none());
        verdict.is_some_and(|verdict| verdict.is_ignore())
            || path.file_name().is_some_and(|name| NEVER_ENTERED.iter().any(|skipped| name == *skipped))
            || KERNEL_FOLDERS.iter().any(|folder| path.as_os_str() == *folder)
            || self.files.is_hidden(path)
    }
}

impl Iterator for Walk<'_> {
    type Item = PathBuf;

    fn next(&mut self) -> Option<PathBuf> {
        while !self.cancel.is_cancelled() {
            let Some(entry) = self.folders.last_mut()?.unvisited.pop() else {
                self.folders.pop();
                continue;
            };
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if self.skips(&path, is_folder) {
                continue;
            }
            if !is_folder {
                return Some(path);
            }
            if self.folders.len() < self.max_depth {
                self.enter(&path);
            }
        }
        None
    }
}

fn rules_in(folder: &Path) -> Option<Gitignore> {
    let mut builder = None;
    for bytes in IGNORE_FILES.iter().flat_map(|name| disk::read(&folder.join(name), MAX_IGNORE_BYTES)) {
        let builder = builder.get_or_insert_with(|| GitignoreBuilder::new(folder));
        for line in collie_host::decode_lossy(&bytes).lines() {
            // Git passes over a malformed pattern too.
            let _ = builder.add_line(None, line);
        }
    }
    builder?.build().ok()
}
