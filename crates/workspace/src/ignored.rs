//! What an ignored file or folder is for, which decides how it is lent and whether a change to it matters.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::SystemTime;

use collie_host::disk::Positioned;

use crate::disk::{self, CWD, FileType, Stamp};
use crate::error::{IoContext, Result};
use crate::limits::MAX_DEPTH;
use crate::parallel::Parallel;
use crate::{Tree, Workspace, name};

/// Those whose names do not say what they are.
const CACHES: &[&str] = &[
    "__pycache__",
    ".DS_Store",
    ".coverage",
    ".hypothesis",
    ".nyc_output",
    ".turbo",
    ".vite",
    ".vite-temp",
    ".vitest",
];
const TOOL_FOLDERS: &[&str] = &[".gradle", ".nox", ".tox"];
const BUILD_FOLDERS: &[&str] = &["target", "obj", "_build", ".build", ".next", ".zig-cache", "CMakeFiles"];
const OUTPUT_FOLDERS: &[&str] = &["build", "dist", "out"];
const ENVIRONMENT_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta"];
const CACHE_TAG: &str = "CACHEDIR.TAG";
const BUILD_MARKS: &[&str] = &[CACHE_TAG, "CMakeCache.txt", "build.ninja"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Losing it changes no result.
    Cache,
    /// A build tool's working state. It is tied to one copy of the source, and often to its path.
    Build,
    /// Built from the source, but a check may use it without building it.
    Output,
    NodeModules,
    Environment,
    Vendored,
    Other,
}

impl Purpose {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let has = |mark: &&str| path.join(mark).exists();
        if is_cache(&name) {
            Self::Cache
        } else if !path.is_dir() {
            match extension {
                "o" | "obj" | "lo" | "d" | "class" => Self::Build,
                "so" | "dylib" | "pyd" | "node" | "a" | "wasm" => Self::Output,
                _ => Self::Other,
            }
        } else if name == "node_modules" {
            Self::NodeModules
        } else if ENVIRONMENT_MARKS.iter().any(has) {
            Self::Environment
        } else if [BUILD_FOLDERS, TOOL_FOLDERS].iter().any(|names| names.contains(&&*name))
            || BUILD_MARKS.iter().any(has)
        {
            Self::Build
        } else if OUTPUT_FOLDERS.contains(&&*name) || extension == "egg-info" {
            Self::Output
        } else if name == "vendor" {
            Self::Vendored
        } else {
            Self::Other
        }
    }
}

/// What fills a folder that can be made again from nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Maker {
    /// A build, or any tool that keeps a cache.
    Build,
    Installer,
}

impl Maker {
    /// Unlike [`Purpose::of`], this never goes by a name that people also use, such as `out` or `target`: a wrong
    /// answer here would lose their files.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_a_tools_own =
            TOOL_FOLDERS.iter().chain(BUILD_FOLDERS).any(|it| *it == name && it.starts_with('.'));
        let has = |mark: &&str| path.join(mark).exists();
        if is_throwaway(&name) || is_a_tools_own {
            Some(Self::Build)
        } else if name == "node_modules" {
            Some(Self::Installer)
        } else if !disk::is_real_dir(path) {
            None
        } else if ENVIRONMENT_MARKS.iter().any(has) {
            Some(Self::Installer)
        } else {
            BUILD_MARKS.iter().any(has).then_some(Self::Build)
        }
    }
}

/// Whether a file of this name shows what made the folder that it is in.
pub(crate) fn shows_its_maker(name: &str) -> bool {
    ENVIRONMENT_MARKS.contains(&name) || BUILD_MARKS.contains(&name)
}

/// Remembers which folders seem to hold what tools make, going by their names too.
#[derive(Default)]
pub(crate) struct MadeByTools(HashMap<String, bool>);

impl MadeByTools {
    pub fn holds(&mut self, workspace: &Workspace, path: &str) -> bool {
        let is_made = |path: &str| Purpose::of(&workspace.path_of(path)) != Purpose::Other;
        name::parents(path).any(|folder| *self.0.entry(folder.into()).or_insert_with(|| is_made(folder)))
            || is_made(path)
    }
}

pub(crate) fn is_cache(name: &str) -> bool {
    is_a_tools_cache(name) || name == ".cache" || name.ends_with(".tsbuildinfo")
}

/// A cache that is known by its exact name, and so certainly holds nothing of anyone's own.
pub(crate) fn is_throwaway(name: &str) -> bool {
    CACHES.contains(&name)
}

/// Most tools keep theirs under a hidden name such as `.pytest_cache`, `.eslintcache` or `.phpunit.result.cache`.
pub(crate) fn is_a_tools_cache(name: &str) -> bool {
    let tool = name.strip_prefix('.').and_then(|hidden| hidden.strip_suffix("cache"));
    CACHES.contains(&name) || (tool.is_some_and(|tool| !tool.is_empty()) && !BUILD_FOLDERS.contains(&name))
}

/// Whether `name` is ignored even where no rule says so.
pub(crate) fn by_default(name: &str) -> bool {
    name == "node_modules" || is_a_tools_cache(name) || TOOL_FOLDERS.contains(&name)
}

/// Whether a file of this name makes its whole folder ignored.
pub(crate) fn marks_its_folder(name: &str) -> bool {
    name == CACHE_TAG || ENVIRONMENT_MARKS.contains(&name)
}

pub(crate) fn is_tagged_cache(folder: &Path) -> bool {
    folder.join(CACHE_TAG).exists()
}

/// Entries of [`Tree::ignored`] in which a file was created or modified.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Touched {
    /// Plain ignored files, and folders of no known purpose.
    pub files: Vec<String>,
    /// `node_modules`, virtual environments and `vendor`.
    pub dependencies: Vec<String>,
    /// `target`, `dist`, `build`, object files and the like.
    pub builds: Vec<String>,
}

impl Workspace {
    /// Whether the workspace has a build tool's working folder, such as `target`, that `copy` has yet to make.
    pub fn has_builds_missing_from(&self, copy: Option<&Path>) -> bool {
        let Ok(latest) = self.latest_or_scan() else { return true };
        // A check may have made one since the last snapshot.
        let at_top = std::fs::read_dir(self.root()).into_iter().flatten().flatten();
        let at_top = at_top.map(|item| name::from_os(&item.file_name()).into_owned());
        let is_missing = |path: &str| {
            let found = copy.and_then(|copy| name::under(copy, path).symlink_metadata().ok());
            !found.is_some_and(|found| found.is_dir() || found.is_file())
        };
        let mut candidates = latest.tree.ignored().iter().cloned().chain(at_top);
        candidates.any(|path| Purpose::of(&self.path_of(&path)) == Purpose::Build && is_missing(&path))
    }

    /// The present by the file system's clock, which lags the system's by up to a tick. Files written
    /// before this call are older than the result and files written after it are not, so this is the
    /// time to give to [`Workspace::touched_ignored`].
    pub fn now(&self) -> Result<SystemTime> {
        let path = self.0.data.dir.join("clock");
        let file = disk::open_or_create(&path).doing("open", &path)?;
        let touch = || file.write_all_at(b"\n", 0).and_then(|()| file.metadata()?.modified());
        let first = touch().doing("write", &path)?;
        for _ in 0..40 {
            let next = touch().doing("write", &path)?;
            if next > first {
                return Ok(next);
            }
            thread::sleep(std::time::Duration::from_micros(500));
        }
        Ok(first)
    }

    /// The ignored entries of `tree` that hold a file created or modified at or after `since`, going by
    /// change time, which cannot be set back. Pure caches never count, wherever they are. This looks at
    /// every file of an untouched entry, so a large `node_modules` costs as much as a scan of it would.
    pub fn touched_ignored(&self, tree: &Tree, since: SystemTime) -> Touched {
        let (since, state_dir) = (disk::nanos(since), &self.0.state_dir);
        let search = Search { since, state_dir, found: false.into(), parallel: Parallel::default() };
        let mut touched = Touched::default();
        for entry in tree.ignored() {
            let path = self.path_of(entry);
            let list = match Purpose::of(&path) {
                Purpose::Cache => continue,
                Purpose::Build | Purpose::Output => &mut touched.builds,
                Purpose::NodeModules | Purpose::Environment | Purpose::Vendored => &mut touched.dependencies,
                Purpose::Other => &mut touched.files,
            };
            if search.finds_change(&path) {
                list.push(entry.clone());
            }
        }
        touched
    }
}

struct Search<'a> {
    since: u64,
    state_dir: &'a Path,
    found: AtomicBool,
    parallel: Parallel,
}

impl Search<'_> {
    /// A folder's own time is no guide: a cache that appears inside it moves that too.
    fn finds_change(&self, path: &Path) -> bool {
        self.found.store(false, Relaxed);
        match disk::is_real_dir(path) {
            true => self.look_in(path, 0),
            false => self.found.store(Stamp::at(path).ctime >= self.since, Relaxed),
        }
        self.found.load(Relaxed)
    }

    fn look_in(&self, folder: &Path, depth: usize) {
        if self.found.load(Relaxed) || folder == self.state_dir {
            return;
        }
        let Ok((dir, _)) = disk::open_dir(CWD, folder.as_os_str()) else { return };
        let names = disk::list(&dir).unwrap_or_default().into_iter().filter(|(name, _)| !is_cache(name));
        let (folders, files): (Vec<_>, Vec<_>) = names.partition(|(_, kind)| *kind == FileType::Directory);
        let is_new =
            |file: &str| disk::stat_in(&dir, file).is_ok_and(|stat| Stamp::of(&stat).ctime >= self.since);
        // What is too deep to look at is not vouched for.
        if depth > MAX_DEPTH || files.iter().any(|(file, _)| is_new(file)) {
            return self.found.store(true, Relaxed);
        }
        self.parallel.map(folders.len(), folders.len() * 16, |index| {
            self.look_in(&name::under(folder, &folders[index].0), depth + 1);
        });
    }
}
