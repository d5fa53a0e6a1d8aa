//! Reads git's own files. Git itself is never run in a repository, as it would obey whatever a command had planted.

pub(crate) mod config;
pub(crate) mod index;
pub(crate) mod objects;
pub(crate) mod references;

use std::path::{Path, PathBuf};

use crate::paths::small_text;

/// What git writes to outside `root`, if `root` is a linked worktree or a submodule.
///
/// A command may have rewritten the workspace's `.git` file, so that file proves nothing. A folder counts only
/// if it points back at the workspace, which takes write access to that folder already.
pub(crate) fn outside_folders(root: &Path) -> Vec<PathBuf> {
    let Some(git_dir) = pointed_at(&root.join(".git")) else { return Vec::new() };
    let repository = common_folder(root, &git_dir).or_else(|| submodule_folder(root, &git_dir));
    repository.into_iter().filter(|folder| is_git_folder(folder)).collect()
}

pub(crate) fn is_git_folder(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && folder.join("objects").is_dir()
}

/// The folder that a `.git` file names.
pub(crate) fn pointed_at(file: &Path) -> Option<PathBuf> {
    follow(file.parent()?, small_text(file)?.strip_prefix("gitdir:")?)
}

/// The git folder that `dot_git` is, links to or names.
pub(crate) fn own_folder(dot_git: &Path) -> Option<PathBuf> {
    pointed_at(dot_git).or_else(|| dunce::canonicalize(dot_git).ok().filter(|folder| folder.is_dir()))
}

/// The folder with the objects, hooks and settings of `git_dir`, which a linked worktree shares.
pub(crate) fn shared_folder(git_dir: &Path) -> PathBuf {
    let named = small_text(&git_dir.join("commondir")).and_then(|text| follow(git_dir, &text));
    named.unwrap_or_else(|| git_dir.into())
}

/// The main repository, which holds a linked worktree's own folder at `worktrees/NAME`.
fn common_folder(root: &Path, git_dir: &Path) -> Option<PathBuf> {
    let back = follow(git_dir, &small_text(&git_dir.join("gitdir"))?)?;
    let common = follow(git_dir, &small_text(&git_dir.join("commondir"))?)?;
    (back == root.join(".git") && git_dir.parent()? == common.join("worktrees")).then_some(common)
}

fn submodule_folder(root: &Path, git_dir: &Path) -> Option<PathBuf> {
    let settings = config::read(&git_dir.join("config"));
    (follow(git_dir, config::last(&settings, "core", "worktree")?)? == root).then(|| git_dir.into())
}

fn follow(base: &Path, written: &str) -> Option<PathBuf> {
    dunce::canonicalize(base.join(written.trim())).ok()
}
