//! A repository's branches, tags and stash entries.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::paths::small_text;

pub(crate) const STASH: &str = "refs/stash";

/// Object ids, by names such as `refs/heads/main`.
pub(crate) type References = BTreeMap<String, String>;

pub(crate) fn all(git_dir: &Path) -> References {
    let mut references = packed(git_dir);
    let names = files_in(&git_dir.join("refs")).into_iter().filter_map(|file| name_of(git_dir, &file));
    references.extend(names.filter_map(|name| Some((name.clone(), loose(git_dir, &name)?))));
    references
}

pub(crate) fn packed(git_dir: &Path) -> References {
    let text = text_of(&git_dir.join("packed-refs"));
    let is_plain = |name: &str| Path::new(name).components().all(|it| matches!(it, Component::Normal(_)));
    let pairs = text.lines().filter_map(|line| line.split_once(' '));
    pairs
        .filter(|(id, name)| is_id(id) && is_plain(name))
        .map(|(id, name)| (name.into(), id.into()))
        .collect()
}

pub(crate) fn loose(git_dir: &Path, name: &str) -> Option<String> {
    Some(small_text(&git_dir.join(name))?.trim().to_string()).filter(|id| is_id(id))
}

pub(crate) fn name_of(git_dir: &Path, file: &Path) -> Option<String> {
    Some(file.strip_prefix(git_dir).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Each entry's id and its line in the stash's log, oldest first.
pub(crate) fn stash(git_dir: &Path) -> Vec<(String, String)> {
    let log = text_of(&git_dir.join("logs").join(STASH));
    let entry = |line: &str| Some((line.split(' ').nth(1).filter(|id| is_id(id))?.into(), line.into()));
    log.lines().filter_map(entry).collect()
}

/// Empty for anything but a regular file.
pub(crate) fn text_of(file: &Path) -> String {
    let bytes = file.is_file().then(|| fs::read(file).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = WalkDir::new(folder).min_depth(1).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    files
        .map(DirEntry::into_path)
        .filter(|file| file.extension().is_none_or(|ending| ending != "lock"))
        .collect()
}

fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
