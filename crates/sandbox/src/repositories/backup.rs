//! A second copy of a git folder, for where nothing can stop a command from deleting the first.
//!
//! Git never rewrites an object, so objects are hard links and take no room.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use tempfile::TempDir;

use crate::git;
use crate::paths::{entries, is_present, small_text};

/// A backup that has not been refreshed for this long was left by a Collie that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

/// Each file's size and time, by its path from the git folder.
type Listing = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

#[derive(Debug)]
pub(super) struct Backup {
    folder: TempDir,
    files: Listing,
}

impl Backup {
    pub fn new_in(holder: &Path) -> io::Result<Self> {
        crate::paths::create_private_folder(holder)?;
        remove_older_than(holder, ABANDONED_AFTER);
        Ok(Self { folder: tempfile::tempdir_in(holder)?, files: Listing::new() })
    }

    #[cfg(target_os = "linux")]
    pub fn of(git_dir: &Path, holder: &Path) -> io::Result<Self> {
        let mut backup = Self::new_in(holder)?;
        backup.refresh(git_dir);
        Ok(backup)
    }

    /// Fails unless every file could be copied.
    #[cfg(target_os = "linux")]
    pub fn whole_of(git_dir: &Path, holder: &Path) -> io::Result<Self> {
        let backup = Self::of(git_dir, holder)?;
        let is_whole = list(git_dir).keys().all(|file| backup.files.contains_key(file));
        is_whole.then_some(backup).ok_or_else(|| io::Error::other("some files could not be copied"))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// A file that cannot be copied is left out. It has most likely just been removed by git.
    pub fn refresh(&mut self, git_dir: &Path) {
        let mut now = list(git_dir);
        for (file, _) in self.files.iter().filter(|(file, stamp)| now.get(*file) != Some(stamp)) {
            let _ = fs::remove_file(self.folder.path().join(file));
        }
        now.retain(|file, stamp| {
            self.files.get(file) == Some(stamp) || copy(git_dir, self.folder.path(), file).is_ok()
        });
        self.files = now;
    }

    /// Whether history has gone from `git_dir` in a way that git's own housekeeping does not explain.
    pub fn shows_damage_to(&self, git_dir: &Path) -> bool {
        let now = list(git_dir);
        let mut missing = self.files.keys().filter(|file| !now.contains_key(*file));
        let was_repacked = |objects: &Path| {
            let mut packs = now.iter().filter(|(file, _)| file.starts_with(objects.join("pack")));
            // A `git gc` in the background may have written its pack before the last refresh.
            let was_collecting = self.files.contains_key(&objects.with_file_name("gc.pid"));
            was_collecting || packs.any(|(file, stamp)| self.files.get(file) != Some(stamp))
        };
        let head = small_text(&git_dir.join("HEAD")).unwrap_or_default();
        let (branch, packed) = (Path::new(head.trim_start_matches("ref:").trim()), Path::new("packed-refs"));
        let mut holders: Vec<&Path> = missing.clone().filter_map(|file| objects_folder_of(file)).collect();
        holders.dedup();
        !git::is_git_folder(git_dir)
            || !git_dir.join("refs").is_dir()
            || holders.into_iter().any(|objects| !was_repacked(objects))
            || missing
                .any(|file| file == packed || (file == branch && now.get(packed) == self.files.get(packed)))
    }

    /// Brings back what is missing, and overwrites nothing.
    pub fn restore(&self, git_dir: &Path) -> io::Result<()> {
        ["objects", "refs"].iter().try_for_each(|name| fs::create_dir_all(git_dir.join(name)))?;
        copy_missing(self.folder.path(), git_dir, &self.files)
    }
}

pub(super) fn remove_older_than(holder: &Path, limit: Duration) {
    for entry in entries(holder) {
        let age = entry.metadata().and_then(|folder| folder.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > limit) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Brings back the objects and packs that `backup` has and `git_dir` has lost.
pub(super) fn restore_objects(backup: &Path, git_dir: &Path) -> io::Result<()> {
    let is_of_a_pack = |file: &Path| file.extension().is_some_and(|it| it == "idx" || it == "promisor");
    let mut files = list(backup);
    files.retain(|file, _| {
        file.starts_with("objects") && (objects_folder_of(file).is_some() || is_of_a_pack(file))
    });
    copy_missing(backup, git_dir, &files)
}

fn copy_missing(backup: &Path, git_dir: &Path, files: &Listing) -> io::Result<()> {
    files.keys().filter(|file| !is_present(&git_dir.join(file))).try_for_each(|file| {
        super::ensure_no_link_leads_to(&git_dir.join(file))?;
        copy(backup, git_dir, file)
    })
}

/// The `objects` folder of which `file` is a loose object or a pack.
fn objects_folder_of(file: &Path) -> Option<&Path> {
    let group = file.parent()?;
    let is_object = group.file_name()?.len() == 2 || file.extension().is_some_and(|ending| ending == "pack");
    group.parent().filter(|objects| is_object && objects.ends_with("objects"))
}

fn list(git_dir: &Path) -> Listing {
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(git_dir).ok().filter(|path| !super::is_passing(path))?;
        let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some((path.into(), (file.len(), file.modified().ok())))
    };
    walkdir::WalkDir::new(git_dir).min_depth(1).into_iter().flatten().filter_map(describe).collect()
}

fn copy(from: &Path, to: &Path, file: &Path) -> io::Result<()> {
    let (source, target) = (from.join(file), to.join(file));
    target.parent().map_or(Ok(()), fs::create_dir_all)?;
    if file.iter().any(|name| name == "objects") && fs::hard_link(&source, &target).is_ok() {
        return Ok(());
    }
    fs::copy(source, target).map(drop)
}
