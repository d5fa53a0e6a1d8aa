//! The entry point: opening a folder, taking snapshots of it and reading their content.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use collie_host::RealPath;
use parking_lot::Mutex;

use crate::codec::mix;
use crate::data::Data;
use crate::error::{IoContext, Result};
use crate::folder::Folder;
use crate::git::{self, Repository};
use crate::limits::Limits;
use crate::node::Hash;
use crate::scan::{Rules, Scan};
use crate::tree::{Outside, Tree};
use crate::{disk, name};

/// A project's folder, and what Collie has stored about it. Clones share everything.
///
/// Any number of threads and processes may use the same folder. Garbage is collected by
/// [`Workspace::open`] when nobody else has it open, so a long-lived process should open it for each run.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub root: PathBuf,
    pub state_dir: PathBuf,
    /// The part of the root that is Collie's own.
    pub excluded: Option<String>,
    global_excludes: Option<PathBuf>,
    pub limits: Limits,
    pub data: Data,
    /// The last scan by the ignore rules alone. Its lock lets one scan run at a time.
    cache: Mutex<Option<Scanned>>,
    latest: Mutex<Option<Scanned>>,
}

#[derive(Clone)]
pub(crate) struct Scanned {
    pub folder: Arc<Folder>,
    pub tree: Tree,
    /// A path for each content. It is made when first asked for.
    by_content: Arc<OnceLock<HashMap<Hash, String>>>,
}

impl Scanned {
    fn new(folder: Arc<Folder>) -> Self {
        let tree = Tree { top: folder.dir.clone(), outside: Arc::new(Outside::of(&folder)) };
        Self { tree, folder, by_content: Arc::default() }
    }

    /// The path of a file that had this content.
    pub fn locate(&self, hash: Hash) -> Option<&str> {
        let index = || self.tree.files().map(|(path, entry)| (entry.hash, path)).collect();
        self.by_content.get_or_init(index).get(&hash).map(String::as_str)
    }
}

impl Workspace {
    /// Data goes in `state_dir/workspaces/<id>`. `state_dir` is never part of a tree, even under `root`.
    pub fn open(root: &Path, state_dir: &Path) -> Result<Self> {
        Self::open_with(root, state_dir, Limits::new(root.join(".git").exists()))
    }

    pub(crate) fn open_with(root: &Path, state_dir: &Path, limits: Limits) -> Result<Self> {
        let root = root.real_path().doing("open", root)?;
        disk::create_private_dirs(state_dir).doing("create", state_dir)?;
        let state_dir = state_dir.real_path().doing("open", state_dir)?;
        let own = if state_dir == root { state_dir.join("workspaces") } else { state_dir.clone() };
        Ok(Self(Arc::new(Shared {
            excluded: own.strip_prefix(&root).ok().map(name::of_path),
            global_excludes: git::global_excludes(Repository::at(&root).as_ref()),
            data: Data::open(&root, &state_dir, limits)?,
            cache: Mutex::default(),
            latest: Mutex::default(),
            root,
            state_dir,
            limits,
        })))
    }

    /// Absolute, with symlinks resolved.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// Where a path of a tree is on disk.
    pub fn path_of(&self, path: &str) -> PathBuf {
        name::under(self.root(), path)
    }

    /// The files as they are now. Their content is stored, so the tree outlives a `kill -9`.
    ///
    /// It leaves out what git would ignore, in or out of a repository, unless git tracks it. Dependency
    /// folders, virtual environments, tool caches and untracked files over 64 MiB count as ignored
    /// without a rule; Python's test set-up files never do. Unreadable and special files are passed over.
    pub fn snapshot(&self) -> Result<Tree> {
        let store = &self.0.data.store;
        let mut cache = self.0.cache.lock();
        let old = cache.as_ref().map(|old| old.folder.clone()).or_else(|| Data::load_scan(store));
        let folder = self.scan(old.as_ref(), None)?;
        if old.is_none_or(|old| !Arc::ptr_eq(&old, &folder)) {
            Data::save_scan(store, &folder);
            *cache = None;
        }
        Ok(self.remember(cache.get_or_insert_with(|| Scanned::new(folder)).clone()))
    }

    /// Like [`Workspace::snapshot`], but a change of ignore rules since `start` neither hides a file that
    /// `start` holds nor brings in anything that it left out.
    pub fn snapshot_after(&self, start: &Tree) -> Result<Tree> {
        if start.complete() {
            let now = self.snapshot()?;
            let mut left_out = start.outside.ignored.iter().chain(&start.outside.unread);
            if now.complete()
                && !now.ignored().iter().any(|path| start.holds(path))
                && !left_out.any(|path| now.holds(path))
            {
                return Ok(now);
            }
        }
        let old = self.latest().map(|latest| latest.folder).or_else(|| Data::load_scan(&self.0.data.store));
        Ok(self.remember(Scanned::new(self.scan(old.as_ref(), Some(start))?)))
    }

    /// Deletes all that is stored about this folder, scratch copies and checkpoints too, and leaves the
    /// folder itself alone. For a one-off copy that is about to be removed.
    pub fn discard(self) -> Result<()> {
        Data::remove(&self.0.data.dir).doing("remove", &self.0.data.dir)
    }

    pub(crate) fn latest(&self) -> Option<Scanned> {
        self.0.latest.lock().clone()
    }

    pub(crate) fn latest_or_scan(&self) -> Result<Scanned> {
        loop {
            match self.latest() {
                Some(latest) => return Ok(latest),
                None => self.snapshot()?,
            };
        }
    }

    fn remember(&self, scanned: Scanned) -> Tree {
        self.0.latest.lock().insert(scanned).tree.clone()
    }

    fn scan(&self, old: Option<&Arc<Folder>>, start: Option<&Tree>) -> Result<Arc<Folder>> {
        let Shared { root, excluded, global_excludes, .. } = &*self.0;
        let mut rules = Rules::at_top(root, global_excludes.as_deref());
        rules.key = mix(rules.key, excluded.as_deref().unwrap_or_default().as_bytes());
        Scan::new(&self.0, start).run(rules, old)
    }
}

/// The top of the git repository that holds `cwd`, found without running git. It is `cwd` itself outside
/// git, when the repository is `home` or above it, and when the repository ignores `cwd`.
pub fn find_root(cwd: &Path, home: &Path) -> PathBuf {
    let [cwd, home] = [cwd, home].map(|path| path.real_path().unwrap_or_else(|_| path.into()));
    let repository = cwd.ancestors().find_map(Repository::at);
    match repository.filter(|repository| !home.starts_with(&repository.top)) {
        Some(repository) if !is_ignored(&repository, &cwd) => repository.top,
        _ => cwd,
    }
}

fn is_ignored(repository: &Repository, folder: &Path) -> bool {
    let path = name::from_os(folder.strip_prefix(&repository.top).unwrap_or(folder).as_os_str());
    if path.is_empty() {
        return false;
    }
    let global_excludes = git::global_excludes(Some(repository));
    let mut rules = Rules::at_top(&repository.top, global_excludes.as_deref());
    rules.add_repository("", repository.clone());
    let ignored = name::parents(&path).chain([&*path]).any(|step| {
        let parent = name::split(step).0;
        rules.add_patterns(
            parent,
            disk::read_or_empty(&name::under(&repository.top, parent).join(".gitignore")),
        );
        rules.ignores(step, true)
    });
    ignored && !rules.tracks_below(&path)
}
