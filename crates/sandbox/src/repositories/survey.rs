//! Where a workspace's repositories keep what git runs, and what is there now.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata, Permissions};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ignore::gitignore::Gitignore;

use super::GuardedArea;
use crate::git::{self, config};
use crate::paths::{entries, is_folder, real, written_in};

/// Beyond this a file is known by its size and time, and cannot be put back.
const MAX_KEPT_BYTES: u64 = 16 << 20;
const MAX_DEPTH: usize = 12;
/// In each git folder.
const STEERING_FILES: [&str; 5] = ["config", "config.worktree", "commondir", "info/attributes", "hooks"];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Content {
    File { bytes: Vec<u8>, permissions: Permissions },
    Link(PathBuf),
    Other { size: u64, modified: Option<SystemTime> },
}

impl Content {
    /// Of a file's mode, only whether it is executable matters to git.
    pub fn runs_like(&self, other: &Self) -> bool {
        #[cfg(unix)]
        if let (Self::File { bytes, permissions }, Self::File { bytes: theirs, permissions: their_mode }) =
            (self, other)
        {
            use std::os::unix::fs::PermissionsExt;
            return bytes == theirs && (permissions.mode() ^ their_mode.mode()) & 0o100 == 0;
        }
        self == other
    }
}

pub(super) type Contents = BTreeMap<PathBuf, Content>;

/// Tells a folder from a new one of the same name, and survives a rename.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Identity(u64, Option<SystemTime>);

impl Identity {
    pub fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.symlink_metadata().ok().filter(Metadata::is_dir)?;
        #[cfg(unix)]
        let number = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(windows)]
        let number = 0;
        Some(Self(number, metadata.created().ok()))
    }
}

/// All paths are real ones.
#[derive(Debug, Clone, Default)]
pub(super) struct Layout {
    /// Every `.git`: a folder, a file or a link.
    pub entries: BTreeSet<PathBuf>,
    /// The git folders that hold history. Those of submodules and linked worktrees are inside them.
    pub folders: BTreeMap<PathBuf, Identity>,
    /// Hooks outside the git folders that git ignores, so that a change to them would be in no diff.
    pub unseen_hooks: BTreeSet<PathBuf>,
    /// Hooks that are ordinary files of the project.
    pub project_hooks: BTreeSet<PathBuf>,
    /// Files of settings that the repositories' own include.
    pub included: BTreeSet<PathBuf>,
}

impl Layout {
    pub fn of(entries: BTreeSet<PathBuf>, area: &GuardedArea) -> Self {
        let mut layout = Self::default();
        let of_the_user = config::Included::of_the_user(&area.reach);
        for dot_git in
            entries.into_iter().filter(|entry| real(entry.parent().unwrap_or(entry)).join(".git") == *entry)
        {
            let Some(own) = git::own_folder(&dot_git) else { continue };
            let shared = git::shared_folder(&own);
            let mut settings = of_the_user.clone();
            settings.add(&shared.join("config"), &area.reach.home);
            settings.add(&own.join("config.worktree"), &area.reach.home);
            layout.add_hooks(dot_git.parent().unwrap_or(&dot_git), &shared, &settings, area);
            let included =
                settings.files.into_iter().filter(|file| !file.starts_with(&shared) || !is_config(file));
            layout.included.extend(included.filter(|file| area.holds(file)));
            // The `.git` folder itself counts even if its `commondir` leads elsewhere.
            let holding = [shared, dot_git.clone()].into_iter().filter(|folder| git::is_git_folder(folder));
            layout
                .folders
                .extend(holding.filter_map(|folder| Some((folder.clone(), Identity::of(&folder)?))));
            layout.entries.insert(dot_git);
        }
        let all: Vec<PathBuf> = layout.folders.keys().cloned().collect();
        layout
            .folders
            .retain(|folder, _| !all.iter().any(|outer| outer != folder && folder.starts_with(outer)));
        layout
    }

    fn add_hooks(&mut self, top: &Path, git_dir: &Path, included: &config::Included, area: &GuardedArea) {
        let named = included.settings.iter().filter(|setting| setting.is("core", "hookspath"));
        let named = named.map(|setting| written_in(top, &area.reach.home, &setting.value));
        let usual = git_dir.join("hooks");
        for folder in named.chain([usual.clone()]).map(|folder| real(&folder)).filter(|folder| folder != top)
        {
            let links = entries(&folder).filter(|entry| entry.path().is_symlink());
            let targets = links.map(|link| real(&link.path())).map(|target| (target.clone(), target));
            for (path, sample) in targets.chain([(folder.clone(), folder.join("pre-commit"))]) {
                if path.starts_with(&usual) || !area.holds(&path) {
                    continue;
                }
                if !path.starts_with(top)
                    || path.starts_with(git_dir)
                    || is_ignored(top, git_dir, &sample, false)
                {
                    // Husky's ignored hooks only call the project's own, in the folder above.
                    self.project_hooks
                        .extend(path.parent().filter(|_| path.ends_with("_")).map(PathBuf::from));
                    self.unseen_hooks.insert(path);
                } else {
                    self.project_hooks.insert(path);
                }
            }
        }
    }

    pub fn contents(&self) -> Contents {
        let mut contents = Contents::new();
        for git_dir in self.folders.keys().flat_map(|folder| git_folders_in(folder)) {
            STEERING_FILES.iter().for_each(|name| record(&git_dir.join(name), &mut contents));
        }
        let pointers = self.entries.iter().filter(|entry| Identity::of(entry).is_none());
        pointers.chain(&self.unseen_hooks).chain(&self.included).for_each(|path| record(path, &mut contents));
        contents
    }

    /// Follows a folder that has been renamed.
    pub fn rebase(&mut self, from: &Path, to: &Path) {
        let moved = |path: PathBuf| rebased(&path, from, to).unwrap_or(path);
        for paths in [&mut self.entries, &mut self.unseen_hooks, &mut self.project_hooks, &mut self.included]
        {
            *paths = std::mem::take(paths).into_iter().map(moved).collect();
        }
        self.folders =
            std::mem::take(&mut self.folders).into_iter().map(|(path, id)| (moved(path), id)).collect();
    }

    pub fn is_settings(&self, file: &Path) -> bool {
        let is_in_git_folder = || self.folders.keys().any(|folder| file.starts_with(folder));
        let is_a_hook =
            file.parent().is_some_and(|above| above.ends_with("hooks") && !above.join("HEAD").exists());
        self.included.contains(file) || (is_config(file) && !is_a_hook && is_in_git_folder())
    }
}

pub(super) fn rebased(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.join(path.strip_prefix(from).ok()?).components().collect())
}

fn is_config(file: &Path) -> bool {
    file.ends_with("config") || file.ends_with("config.worktree")
}

/// `git_dir`, and those of its submodules and linked worktrees.
pub(super) fn git_folders_in(git_dir: &Path) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![git_dir.to_path_buf()]);
    while let Some(folder) = pending.pop().filter(|_| found.len() < 10_000) {
        let is_git_folder = folder == git_dir || folder.join("HEAD").is_file();
        let holding = if is_git_folder {
            vec![folder.join("modules"), folder.join("worktrees")]
        } else {
            vec![folder.clone()]
        };
        let inner = holding.iter().filter(|it| !it.is_symlink()).flat_map(|it| entries(it)).filter(is_folder);
        pending.extend(inner.map(|entry| entry.path()));
        found.extend(is_git_folder.then_some(folder));
    }
    found
}

/// Never looks through a link: one on the way to `path` is recorded in its place. Otherwise a planted link
/// would have Collie move or overwrite whatever it led to.
pub(super) fn record(path: &Path, contents: &mut Contents) {
    let link = path.ancestors().skip(1).filter(|above| above.is_symlink()).last();
    record_beneath(link.unwrap_or(path), contents, 0);
}

fn record_beneath(path: &Path, contents: &mut Contents, depth: usize) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if metadata.is_dir() {
        let inner =
            entries(path).map(|entry| entry.path()).filter(|inner| depth < MAX_DEPTH && !is_sample(inner));
        return inner.for_each(|inner| record_beneath(&inner, contents, depth + 1));
    }
    let is_small = metadata.is_file() && metadata.len() <= MAX_KEPT_BYTES;
    let file = is_small.then(|| fs::read(path).ok()).flatten();
    let content = match file {
        Some(bytes) => Content::File { bytes, permissions: metadata.permissions() },
        None => fs::read_link(path).map_or_else(
            |_| Content::Other { size: metadata.len(), modified: metadata.modified().ok() },
            Content::Link,
        ),
    };
    contents.insert(path.into(), content);
}

/// Git copies these into every new repository, and never runs them.
pub(super) fn is_sample(hook: &Path) -> bool {
    hook.extension().is_some_and(|ending| ending == "sample")
}

pub(super) fn is_ignored(top: &Path, git_dir: &Path, file: &Path, is_folder: bool) -> bool {
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    let lists = folders
        .map(|folder| (folder, folder.join(".gitignore")))
        .chain([(top, git_dir.join("info/exclude"))]);
    let says_so = |(folder, list): (&Path, PathBuf)| {
        let mut rules = ignore::gitignore::GitignoreBuilder::new(folder);
        for line in crate::paths::small_text(&list).unwrap_or_default().trim_start_matches('\u{feff}').lines()
        {
            // Git passes over a malformed pattern too.
            let _ = rules.add_line(None, line);
        }
        let rules = rules.build().unwrap_or_else(|_| Gitignore::empty());
        rules.matched_path_or_any_parents(file, is_folder).is_ignore()
    };
    lists.into_iter().any(says_so)
}
