//! What Collie keeps on disk, and which of it is safe to lose.

use std::fs;
use std::path::{Path, PathBuf};

use collie_host::{Paths, disk};
use collie_runtime::Host;
use collie_work::{Work, WorkError};
use collie_workspace::{Stored, bytes_on_disk, stray_copies};
use collie_worktree::{Worktree, Worktrees};
use serde::Serialize;

/// Folders in the state folder that every project shares, and that are made again when they are needed.
const SHARED: &[(&str, Kind)] = &[
    ("checks", Kind::Cache),
    ("codemap", Kind::Cache),
    ("tool-caches", Kind::Cache),
    ("git-backups", Kind::Cache),
    ("browser-profiles", Kind::Cache),
    ("downloads", Kind::Download),
];
const IN_USE: &str = "a run is using it";
const MISSION: &str = "unfinished work is to go on there";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Worktree,
    Copies,
    UndoHistory,
    RemovedProject,
    Cache,
    Download,
    Other,
}

#[derive(Debug, Serialize)]
pub struct Item {
    pub kind: Kind,
    /// The project that it belongs to, if it belongs to one.
    pub project: Option<PathBuf>,
    /// A worktree's name, or that of a folder in the state folder.
    pub name: Option<String>,
    pub bytes: u64,
    /// Why it stays. `None` if it is safe to lose.
    pub kept: Option<String>,
    #[serde(skip)]
    place: Storage,
}

#[derive(Debug)]
enum Storage {
    Worktree(Box<Worktree>),
    Workspace(Stored),
    Folders(Vec<PathBuf>),
}

impl Item {
    /// False if it has to stay, which is asked again in case a run has started since the survey.
    pub fn free(&self) -> Result<bool, String> {
        let text = |error: &dyn std::error::Error| error.to_string();
        match (&self.place, self.kind) {
            _ if self.kept.is_some() => Ok(false),
            (Storage::Worktree(worktree), _) => match worktree.clone().remove(false) {
                Err(collie_worktree::Error::AtWork(_) | collie_worktree::Error::Unsaved(_)) => Ok(false),
                removed => removed.map(|_| true).map_err(|error| text(&error)),
            },
            (Storage::Workspace(stored), Kind::Copies) => stored.free_copies().map_err(|error| text(&error)),
            (Storage::Workspace(stored), Kind::UndoHistory) => {
                stored.free_history().map_err(|error| text(&error))
            }
            (Storage::Workspace(stored), _) => stored.free_all().map_err(|error| text(&error)),
            (Storage::Folders(folders), _) => {
                for folder in folders {
                    disk::remove(folder)
                        .map_err(|cause| format!("cannot remove {}: {cause}", folder.display()))?;
                }
                Ok(true)
            }
        }
    }
}

/// Everything that takes up room, by kind and then by project. Undo history is safe to lose only `with_history`.
pub fn survey(
    host: &Host,
    with_history: bool,
) -> Result<Vec<Item>, Box<dyn std::error::Error + Send + Sync>> {
    let (paths, unfinished) = (&host.paths, folders_of_unfinished_work(host)?);
    let awaits_work = |root: &Path| unfinished.iter().any(|folder| folder == root);
    let mut items = Vec::new();
    let mut spare_folders = Vec::new();
    for worktree in Worktrees::new(paths).all()? {
        let kept = if worktree.is_at_work() {
            Some(IN_USE.into())
        } else if awaits_work(worktree.folder()) {
            Some(MISSION.into())
        } else {
            Some(worktree.unsaved())
                .filter(|unsaved| !unsaved.is_empty())
                .map(|unsaved| format!("it holds {unsaved}"))
        };
        spare_folders.extend(kept.is_none().then(|| worktree.folder().to_owned()));
        let (project, name) = (Some(worktree.checkout().into()), Some(worktree.name().into()));
        let (bytes, place) = (worktree.bytes_on_disk(), Storage::Worktree(worktree.into()));
        items.push(Item { kind: Kind::Worktree, project, name, bytes, kept, place });
    }

    let mut is_anything_running = false;
    for stored in Stored::all(&paths.state) {
        let (copies, history) = (stored.bytes_of_copies(), stored.bytes_of_history());
        let in_use = stored.is_in_use().then_some(IN_USE);
        is_anything_running |= in_use.is_some();
        let item = |kind, bytes, kept: Option<&str>| {
            let (project, place) = (Some(stored.root.clone()), Storage::Workspace(stored.clone()));
            Item { kind, project, name: None, bytes, kept: kept.map(String::from), place }
        };
        // A mission is judged against a tree in the history.
        let is_needed = in_use.or(awaits_work(&stored.root).then_some(MISSION));
        if spare_folders.contains(&stored.root) {
            let owner =
                |item: &&mut Item| matches!(&item.place, Storage::Worktree(it) if it.folder() == stored.root);
            items.iter_mut().filter(owner).for_each(|worktree| worktree.bytes += copies + history);
        } else if stored.is_gone() {
            items.push(item(Kind::RemovedProject, copies + history, is_needed));
        } else {
            items.push(item(Kind::Copies, copies, in_use));
            items.push(item(
                Kind::UndoHistory,
                history,
                is_needed.or((!with_history).then_some("--history frees it")),
            ));
        }
    }
    items.extend(shared_items(paths, is_anything_running));
    items.retain(|item| item.bytes > 0 || item.kind == Kind::Worktree);
    items.sort_by(|a, b| (a.kind, &a.project, &a.name).cmp(&(b.kind, &b.project, &b.name)));
    Ok(items)
}

fn shared_items(paths: &Paths, is_anything_running: bool) -> Vec<Item> {
    let item = |kind, name: &str, folders: Vec<PathBuf>, kept: Option<&str>| {
        let bytes = folders.iter().map(|folder| bytes_on_disk(folder)).sum();
        let (name, kept) = (Some(name.into()), kept.map(String::from));
        Item { kind, project: None, name, bytes, kept, place: Storage::Folders(folders) }
    };
    let in_use = is_anything_running.then_some(IN_USE);
    let strays = folders_of_copies(&paths.home).iter().flat_map(|folder| stray_copies(folder)).collect();
    let mut items = vec![item(Kind::Copies, "left by runs that have ended", strays, in_use)];
    for (name, kind) in SHARED {
        let folder = paths.state.join(name);
        // A browser holds its profile for as long as it is open, which may be between runs.
        let is_held =
            |inner: PathBuf| disk::lock_of_folder(&inner).is_ok_and(|lock| lock.try_lock().is_err());
        let held = (*name == "browser-profiles" && disk::paths_in(&folder).any(is_held)).then_some(IN_USE);
        items.push(item(*kind, name, vec![folder], held.or(in_use.filter(|_| *kind == Kind::Cache))));
    }
    let is_counted = |path: &PathBuf| {
        SHARED
            .iter()
            .map(|(name, _)| *name)
            .chain(["workspaces", "worktrees"])
            .any(|name| path.ends_with(name))
    };
    let rest = disk::paths_in(&paths.state).filter(|path| !is_counted(path)).collect();
    items.push(item(Kind::Other, "sessions, memory, models and settings", rest, Some("it is your data")));
    items
}

/// Removes the copies that belong to no project, and then the folders for copies if they are empty.
pub fn remove_stray_copies(home: &Path) -> std::io::Result<()> {
    folders_of_copies(home)
        .iter()
        .flat_map(|folder| stray_copies(folder))
        .try_for_each(|stray| disk::remove(&stray))?;
    remove_empty_folders_of_copies(home);
    Ok(())
}

pub fn remove_empty_folders_of_copies(home: &Path) {
    for folder in folders_of_copies(home) {
        let _ = fs::remove_dir(folder);
    }
}

/// Removes the folders that Collie makes in the home for other programs' sake, where they hold nothing.
pub fn remove_empty_folders_in_the_home(paths: &Paths) {
    collie_sandbox::remove_unused_caches(&paths.state);
    let profiles = disk::paths_in(&paths.home.join("snap")).map(|snap| snap.join("common/collie-profiles"));
    profiles.for_each(|folder| drop(fs::remove_dir(folder)));
    remove_while_empty(&paths.home.join(".local/share/collie/side-chat"), &paths.home);
}

/// Removes `folder` and then those above it, up to the first that holds something. `home` itself stays.
pub(crate) fn remove_while_empty(folder: &Path, home: &Path) {
    let mut inside = folder.ancestors().take_while(|above| above.starts_with(home) && *above != home);
    inside.all(|above| fs::remove_dir(above).is_ok());
}

/// The folders of the missions, jobs and automations' runs that have not ended.
pub fn folders_of_unfinished_work(host: &Host) -> Result<Vec<PathBuf>, WorkError> {
    if Work::path(host).exists() { Work::open(host)?.folders_in_use() } else { Ok(Vec::new()) }
}

/// Anyone can make a folder of that name in `/var/tmp`.
fn folders_of_copies(home: &Path) -> Vec<PathBuf> {
    let mut folders = collie_sandbox::folders_for_copies(home);
    folders
        .retain(|folder| disk::is_own_folder(folder) || (folder.starts_with(home) && !folder.is_symlink()));
    folders
}
