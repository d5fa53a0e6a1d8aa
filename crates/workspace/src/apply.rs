//! Writes changes into the user's own files: the only code in this crate that does.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use collie_host::disk::{Advisory, link, remove_file};

use crate::disk::{self, Lock};
use crate::error::{Doing, Error, Result};
use crate::{Change, Entry, Kind, Workspace, ignored, name};

#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Applied {
    Done,
    /// These paths were changed by someone else meanwhile. Nothing was written.
    Conflicts(Vec<String>),
}

impl Workspace {
    /// Makes each path its `after`, with content from `content_from`, and prunes the folders that this
    /// empties. If a path is now neither its `before` nor its `after`, or something else is in its way,
    /// nothing changes unless `force` is set. A symlink in place of a folder is never followed.
    ///
    /// All content is written out before the first file is replaced, so a full disk or
    /// [`Error::NotKept`] changes nothing; filter by [`Workspace::has`] to apply the rest. After a kill,
    /// the same call finishes the job.
    pub fn apply(&self, changes: &[Change], content_from: &Workspace, force: bool) -> Result<Applied> {
        let is_own = |path: &str| self.0.excluded.as_ref().is_some_and(|own| name::is_within(path, own));
        if let Some(bad) = changes.iter().find(|change| !name::is_valid(&change.path) || is_own(&change.path))
        {
            return Err(Error::BadPath(bad.path.clone()));
        }
        let lock_path = self.0.data.dir.join("apply");
        let lock = Lock(disk::open_or_create(&lock_path).doing("open", &lock_path)?);
        lock.0.hold().doing("lock", &lock_path)?;

        let deleted = changes.iter().filter(|change| change.after.is_none());
        let deleted: HashSet<&str> = deleted.map(|change| change.path.as_str()).collect();
        let (mut due, mut conflicts) = (Vec::new(), Vec::new());
        for change in changes {
            let now = self.entry_now(&change.path);
            if now.as_ref().is_ok_and(|now| *now == change.after) {
                continue;
            }
            let is_blocked = change.after.is_some() && self.is_blocked(&change.path, &deleted);
            if is_blocked || !now.is_ok_and(|now| now == change.before) {
                conflicts.push(change.path.clone());
            }
            due.push(change);
        }
        if !conflicts.is_empty() && !force {
            return Ok(Applied::Conflicts(conflicts));
        }
        let lost = due.iter().filter(|change| change.after.is_some_and(|entry| !content_from.has(&entry)));
        let lost: Vec<_> = lost.map(|change| change.path.clone()).collect();
        if !lost.is_empty() {
            return Err(Error::NotKept(lost));
        }
        let staging = self.root().join(name::STAGING);
        let landed = self.stage(&due, content_from, &staging).and_then(|()| self.land(&due, &staging));
        let _ = disk::remove(&staging);
        landed.map(|()| Applied::Done)
    }

    /// The first folder on the way to `path` that is something else on disk, or nothing.
    fn first_non_folder<'p>(&self, path: &'p str) -> Option<&'p str> {
        name::parents(path).find(|parent| !disk::is_real_dir(&self.path_of(parent)))
    }

    fn entry_now(&self, path: &str) -> io::Result<Option<Entry>> {
        if self.first_non_folder(path).is_some() || disk::is_real_dir(&self.path_of(path)) {
            return Ok(None);
        }
        match disk::entry_at(&self.path_of(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            entry => entry.map(Some),
        }
    }

    /// Whether a file at `path` would replace something that the changes do not delete.
    fn is_blocked(&self, path: &str, deleted: &HashSet<&str>) -> bool {
        match self.first_non_folder(path) {
            Some(parent) => self.path_of(parent).symlink_metadata().is_ok() && !deleted.contains(parent),
            None => disk::is_real_dir(&self.path_of(path)) && !self.is_emptied(path, deleted),
        }
    }

    fn is_emptied(&self, folder: &str, deleted: &HashSet<&str>) -> bool {
        fs::read_dir(self.path_of(folder)).is_ok_and(|items| {
            items.flatten().all(|item| {
                let path = name::join(folder, &name::from_os(&item.file_name()));
                ignored::is_cache(name::split(&path).1)
                    || if disk::is_real_dir(&item.path()) {
                        self.is_emptied(&path, deleted)
                    } else {
                        deleted.contains(&*path)
                    }
            })
        })
    }

    fn stage(&self, due: &[&Change], content_from: &Workspace, staging: &Path) -> Result<()> {
        disk::remove(staging).and_then(|()| disk::create_staging(staging)).doing("create", staging)?;
        for (number, change) in due.iter().enumerate() {
            let Some(entry) = change.after else { continue };
            let (staged, target) = (staging.join(number.to_string()), self.path_of(&change.path));
            let content = content_from.read_named(&change.path, &entry)?;
            disk::create(&staged, entry.kind, &content, SystemTime::now()).doing("write", &target)?;
            if let Some(old) =
                target.symlink_metadata().ok().filter(|old| old.is_file() && entry.kind != Kind::Symlink)
            {
                disk::take_after(&staged, entry.kind, &old).doing("write", &target)?;
            }
        }
        Ok(())
    }

    fn land(&self, due: &[&Change], staging: &Path) -> Result<()> {
        let deletions = || due.iter().filter(|change| change.after.is_none());
        for change in deletions() {
            remove_file(&self.path_of(&change.path)).doing("remove", &self.path_of(&change.path))?;
        }
        for (number, change) in due.iter().enumerate().filter(|(_, change)| change.after.is_some()) {
            let target = self.path_of(&change.path);
            while let Some(parent) = self.first_non_folder(&change.path) {
                disk::force_dir(&self.path_of(parent)).doing("create", &self.path_of(parent))?;
            }
            if disk::is_real_dir(&target) {
                disk::remove(&target).doing("replace", &target)?;
            }
            move_into_place(&staging.join(number.to_string()), &target).doing("write", &target)?;
        }
        for change in deletions().filter(|change| self.first_non_folder(&change.path).is_none()) {
            let _ =
                name::parents(&change.path).rev().try_for_each(|parent| fs::remove_dir(self.path_of(parent)));
        }
        Ok(())
    }
}

fn move_into_place(staged: &Path, target: &Path) -> io::Result<()> {
    match fs::rename(staged, target) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            let beside = target.with_file_name(name::STAGING);
            disk::remove(&beside)?;
            match fs::read_link(staged) {
                Ok(leads_to) => link(&leads_to, &beside)?,
                Err(_) => drop(fs::copy(staged, &beside)?),
            }
            fs::rename(beside, target)
        }
        // Windows renames nothing over a read-only file, or over a link to a folder.
        Err(_)
            if cfg!(windows)
                && target
                    .symlink_metadata()
                    .is_ok_and(|old| old.is_symlink() || old.permissions().readonly()) =>
        {
            remove_file(target).and_then(|()| fs::rename(staged, target))
        }
        moved => moved,
    }
}
