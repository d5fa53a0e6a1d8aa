//! Finds the repositories in a folder.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use crate::git;
use crate::paths::{entries, is_folder, is_present, small_text};

/// The search goes level by level, and gives up after this many folders.
const MAX_FOLDERS: usize = 50_000;
/// A folder with one of these names or marks holds installed packages, and is too large to search.
const THROW_AWAY_NAMES: &[&str] = &["node_modules", ".tox", ".nox", "__pycache__"];
const THROW_AWAY_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];
/// Builds, tests and package managers clone into these, but people also work in such clones.
const DOWNLOAD_NAMES: &str =
    "build _build .build _deps deps vendor out dist target Pods .terraform .dart_tool tmp .tmp .cache";
/// How the reflog starts an entry that adds no commit of the user's.
const ONLY_MOVES: &[&str] = &["clone:", "checkout:", "branch:", "reset:", "fetch", "pull: Fast-forward"];

/// The `.git` of each repository at or beneath `path` that a person may care about. `root` is the workspace.
pub fn repositories_at(root: &Path, path: &Path) -> Vec<PathBuf> {
    let mut on_the_way = path.ancestors().take_while(|folder| folder.starts_with(root) && *folder != root);
    if on_the_way.any(is_throw_away) || path.is_symlink() {
        return Vec::new();
    }
    search(path).into_iter().filter(|dot_git| !is_a_download(root, dot_git)).collect()
}

fn search(start: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), VecDeque::from([start.to_path_buf()]));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        let (mut inner, mut is_marked) = (Vec::new(), false);
        for entry in entries(&folder) {
            let name = entry.file_name();
            if name == ".git" {
                found.push(entry.path());
            } else if is_folder(&entry) && !THROW_AWAY_NAMES.iter().any(|known| name == *known) {
                inner.push(entry.path());
            }
            is_marked |= THROW_AWAY_MARKS.iter().any(|mark| name == *mark);
        }
        if !is_marked || folder == start {
            folders.extend(inner);
        }
    }
    found
}

/// Whether `inner`, a path from the top of a workspace, leads through a folder that tools fill and empty.
#[cfg(target_os = "linux")]
pub(super) fn has_throw_away_name(inner: &Path) -> bool {
    inner.iter().any(|name| THROW_AWAY_NAMES.iter().any(|known| name == *known))
}

pub(super) fn has_output_name(folder: &Path) -> bool {
    DOWNLOAD_NAMES.split_whitespace().any(|name| folder.ends_with(name))
}

fn is_throw_away(folder: &Path) -> bool {
    THROW_AWAY_NAMES.iter().any(|name| folder.ends_with(name))
        || THROW_AWAY_MARKS.iter().any(|mark| is_present(&folder.join(mark)))
}

/// A clone in a build's folder, in which nobody has made a commit or a stash.
fn is_a_download(root: &Path, dot_git: &Path) -> bool {
    if !dot_git.strip_prefix(root).is_ok_and(|inner| inner.ancestors().any(has_output_name)) {
        return false;
    }
    let Some(log) = small_text(&dot_git.join("logs/HEAD")) else { return false };
    let mut messages = log.lines().filter_map(|line| line.split_once('\t')).map(|(_, message)| message);
    messages.all(|message| ONLY_MOVES.iter().any(|start| message.starts_with(start)))
        && git::config::read(&dot_git.join("config")).iter().any(|setting| setting.section == "remote")
        && !is_present(&dot_git.join("refs/stash"))
}
