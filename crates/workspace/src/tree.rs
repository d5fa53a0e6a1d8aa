//! An immutable set of files, and the differences between two.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, iter};

use crate::name;
use crate::node::{Dir, Entry, Named, find};

/// The files of a workspace at one moment. Cloning is cheap, and two trees are equal when their digests
/// are.
///
/// Paths are relative, with `/` between components. Where a name is not UTF-8,
/// [`Workspace::path_of`](crate::Workspace::path_of) gives the real path.
#[derive(Clone)]
pub struct Tree {
    pub(crate) top: Arc<Dir>,
    pub(crate) outside: Arc<Outside>,
}

/// What a scan saw that is no part of the tree. Each list is sorted.
#[derive(Default)]
pub(crate) struct Outside {
    pub ignored: Vec<String>,
    /// Unreadable, or past a cap.
    pub unread: Vec<String>,
    pub empty_folders: Vec<String>,
    pub capped: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Tree {
    /// 64 hex digits that depend on paths, kinds and content, and on nothing else.
    pub fn digest(&self) -> String {
        self.top.hash.to_string()
    }

    pub fn get(&self, path: &str) -> Option<Entry> {
        let (dir, file) = name::split(path);
        find(&self.dir(dir)?.files, file).copied()
    }

    /// Every file: those of a folder by name, then those of its subfolders.
    pub fn files(&self) -> impl Iterator<Item = (String, Entry)> + '_ {
        self.dirs().flat_map(|(path, dir)| {
            dir.files.iter().map(move |(file, entry)| (name::join(&path, file), *entry))
        })
    }

    /// The names in `dir` (empty for the top), sorted, each with whether it is a folder.
    pub fn list(&self, dir: &str) -> Vec<(String, bool)> {
        let Some(dir) = self.dir(dir) else { return Vec::new() };
        let files = dir.files.iter().map(|(name, _)| (name.to_string(), false));
        let mut names: Vec<_> =
            files.chain(dir.dirs.iter().map(|(name, _)| (name.to_string(), true))).collect();
        names.sort();
        names
    }

    /// What turns this tree into `to`, sorted by path. Folders that are the same are not entered.
    pub fn diff(&self, to: &Tree) -> Vec<Change> {
        let mut changes = Vec::new();
        diff_dirs("", &self.top, &to.top, &mut changes);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes
    }

    /// This tree with some files set, or removed by `None`. A file replaces a folder of its name and the
    /// other way round. A path that no tree can hold (`../x`, `.git/config`) is passed over.
    #[must_use]
    pub fn with(&self, edits: impl IntoIterator<Item = (String, Option<Entry>)>) -> Tree {
        let edits: Vec<_> = edits.into_iter().filter(|(path, _)| name::is_valid(path)).collect();
        let edits = edits.iter().map(|(path, entry)| (path.as_str(), *entry)).collect();
        Tree { top: edit_dir(&self.top, edits), outside: self.outside.clone() }
    }

    /// The top-most ignored files and folders that the scan saw, sorted. A tree made from another keeps
    /// that one's list.
    pub fn ignored(&self) -> &[String] {
        &self.outside.ignored
    }

    /// The files and folders that the scan could not read, sorted.
    pub fn unread(&self) -> &[String] {
        &self.outside.unread
    }

    /// False when the scan stopped at a cap, so that files are missing from the tree.
    pub fn complete(&self) -> bool {
        !self.outside.capped
    }

    /// Whether `path` is one of the ignored entries that the scan saw, or inside one.
    pub(crate) fn ignores(&self, path: &str) -> bool {
        name::parents(path)
            .chain([path])
            .any(|it| self.ignored().binary_search_by(|other| (**other).cmp(it)).is_ok())
    }

    /// Whether `path` is a file or a folder of this tree.
    pub(crate) fn holds(&self, path: &str) -> bool {
        self.get(path).is_some() || self.dir(path).is_some()
    }

    pub(crate) fn dir(&self, path: &str) -> Option<&Arc<Dir>> {
        path.split('/').filter(|name| !name.is_empty()).try_fold(&self.top, |dir, name| find(&dir.dirs, name))
    }

    pub(crate) fn dirs(&self) -> impl Iterator<Item = (String, &Dir)> {
        let mut pending = vec![(String::new(), &*self.top)];
        iter::from_fn(move || {
            let (path, dir) = pending.pop()?;
            pending.extend(dir.dirs.iter().rev().map(|(child, dir)| (name::join(&path, child), &**dir)));
            Some((path, dir))
        })
    }
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        self.top.hash == other.top.hash
    }
}

impl Eq for Tree {}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tree({})", self.top.hash)
    }
}

/// Each name in either list, with its item on each side.
fn pair_up<'a, T>(
    left: &'a Named<T>,
    right: &'a Named<T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    iter::from_fn(move || {
        let order = match (left.peek(), right.peek()) {
            (Some(a), Some(b)) => a.0.cmp(&b.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (a, b) = (left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge()));
        Some((&*a.or(b)?.0, a.map(|item| &item.1), b.map(|item| &item.1)))
    })
}

fn diff_dirs(path: &str, from: &Dir, to: &Dir, changes: &mut Vec<Change>) {
    for (file, before, after) in pair_up(&from.files, &to.files).filter(|(_, a, b)| a != b) {
        changes.push(Change { path: name::join(path, file), before: before.copied(), after: after.copied() });
    }
    for (child, before, after) in pair_up(&from.dirs, &to.dirs) {
        if before.map(|dir| dir.hash) != after.map(|dir| dir.hash) {
            let [before, after] = [before, after].map(|dir| dir.cloned().unwrap_or_else(Dir::empty));
            diff_dirs(&name::join(path, child), &before, &after, changes);
        }
    }
}

fn edit_dir(dir: &Dir, edits: Vec<(&str, Option<Entry>)>) -> Arc<Dir> {
    let mut files: BTreeMap<_, _> = dir.files.iter().cloned().collect();
    let mut dirs: BTreeMap<_, _> = dir.dirs.iter().cloned().collect();
    let mut deeper: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (path, entry) in edits {
        match (path.split_once('/'), entry) {
            (Some((child, rest)), _) => deeper.entry(child).or_default().push((rest, entry)),
            (None, Some(entry)) => {
                dirs.remove(path);
                deeper.remove(path);
                files.insert(path.into(), entry);
            }
            (None, None) => {
                files.remove(path);
            }
        }
    }
    for (child, edits) in deeper {
        let edited = edit_dir(&dirs.remove(child).unwrap_or_else(Dir::empty), edits);
        if !edited.is_empty() {
            files.remove(child);
            dirs.insert(child.into(), edited);
        }
    }
    Dir::new(files.into_iter().collect(), dirs.into_iter().collect())
}
