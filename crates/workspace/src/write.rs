//! Writes into the user's own files: the only code in this crate that does. Whatever it is about to remove or
//! overwrite is first saved in a checkpoint of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

use collie_host::disk::{Advisory, link, remove_file};

use crate::disk::{self, Lock};
use crate::edits::Event;
use crate::error::{Error, IoContext, Result};
use crate::git::Repository;
use crate::recording::{Recording, Writer};
use crate::state::{PathStatus, State};
use crate::{Kind, Workspace, ignored, name};

/// What the root is to become.
#[derive(Default)]
pub(crate) struct WritePlan {
    /// A folder is removed only if that leaves it empty. A file gets the time in its state, or else the present.
    pub targets: BTreeMap<String, State>,
    /// Each is passed over if it is missing, or its new place is taken.
    pub moves: Vec<(String, String)>,
}

impl Workspace {
    /// Lets one plan at a time look at the files and write them.
    pub(crate) fn lock_for_writing(&self) -> Result<Lock> {
        let path = self.0.data.dir.join("apply");
        let lock = Lock(disk::open_or_create(&path).doing("open", &path)?);
        lock.0.hold().doing("lock", &path).map(|()| lock)
    }

    /// The paths at which a file or a folder would take the place of something that `plan` does not remove.
    pub(crate) fn blocked(&self, plan: &WritePlan) -> Vec<String> {
        let is_replaced = |path: &str| plan.targets.contains_key(path);
        let is_blocked = |path: &str, target: State| {
            let in_the_way =
                name::parents(path).find(|parent| matches!(self.status(parent), PathStatus::File { .. }));
            match in_the_way {
                Some(file) => !is_replaced(file),
                None => {
                    !target.is_folder()
                        && disk::is_real_dir(&self.path_of(path))
                        && !self.is_emptied(path, plan)
                }
            }
        };
        let made = plan.targets.iter().filter(|(_, target)| **target != State::Absent);
        made.filter(|(path, target)| is_blocked(path, **target)).map(|(path, _)| path.clone()).collect()
    }

    /// All content is written out before the first file is replaced, so a full disk or [`Error::NotKept`] changes
    /// nothing. It waits in the state folder, so a kill leaves nothing of Collie's in the project.
    pub(crate) fn write_plan(
        &self,
        plan: &WritePlan,
        content_from: &Workspace,
        recording: &Recording,
    ) -> Result<()> {
        let mut writer = PlanWriter { workspace: self, writer: recording.writer(), opened: BTreeMap::new() };
        let staging = self.0.data.dir.join("staging");
        let written = writer.save(plan).and_then(|()| {
            let staged = writer.stage(plan, content_from, &staging)?;
            writer.write(plan, &staged, recording)
        });
        let _ = disk::remove(&staging);
        let is_written = written.is_ok();
        written.and(writer.set_folder_modes(plan, is_written))
    }

    fn is_emptied(&self, folder: &str, plan: &WritePlan) -> bool {
        fs::read_dir(self.path_of(folder)).is_ok_and(|items| {
            items.flatten().all(|item| {
                let path = name::join(folder, &name::from_os(&item.file_name()));
                is_a_cache(&item.path())
                    || plan.moves.iter().any(|(from, _)| *from == path)
                    || match disk::is_real_dir(&item.path()) {
                        true => self.is_emptied(&path, plan),
                        false => plan.targets.get(&path) == Some(&State::Absent),
                    }
            })
        })
    }
}

struct PlanWriter<'a> {
    workspace: &'a Workspace,
    writer: Writer,
    /// The folders that had to be made writable, with the modes that they had.
    opened: BTreeMap<String, u32>,
}

impl PlanWriter<'_> {
    fn save(&mut self, plan: &WritePlan) -> Result<()> {
        let moved = || plan.moves.iter().flat_map(|(from, to)| [from, to]);
        let above = plan.targets.keys().chain(moved()).flat_map(|path| name::parents(path));
        let targets = plan.targets.keys().map(String::as_str);
        for path in above.chain(targets).chain([""]).collect::<BTreeSet<_>>() {
            let found = self.workspace.status(path);
            let closed = match found {
                PathStatus::Folder { mode, .. } if mode & 0o700 != 0o700 => Some(mode),
                _ => None,
            };
            if closed.is_some() || found == PathStatus::Absent || plan.targets.contains_key(path) {
                self.writer.will_change(path)?;
            }
            // A folder that is someone else's may still be open to all.
            if let Some(mode) =
                closed.filter(|mode| disk::set_mode(&self.path_of(path), mode | 0o700).is_ok())
            {
                self.opened.insert(path.into(), mode);
            }
        }
        Ok(())
    }

    fn stage<'l>(
        &self,
        plan: &'l WritePlan,
        from: &Workspace,
        staging: &Path,
    ) -> Result<Vec<(&'l str, PathBuf)>> {
        disk::remove(staging).and_then(|()| disk::create_private_dirs(staging)).doing("create", staging)?;
        let (mut staged, mut lost) = (Vec::new(), Vec::new());
        for (path, target) in &plan.targets {
            let State::File { entry, mode, modified } = *target else { continue };
            let (draft, full) = (staging.join(staged.len().to_string()), self.path_of(path));
            let modified =
                modified.map_or_else(SystemTime::now, |nanos| UNIX_EPOCH + Duration::from_nanos(nanos));
            if !from.write_out(&entry, &draft, modified).doing("write", &full)? {
                lost.push(path.clone());
                continue;
            }
            if entry.kind != Kind::Symlink {
                let old = full.symlink_metadata().ok().filter(fs::Metadata::is_file);
                let folder = full.ancestors().skip(1).find_map(|folder| folder.symlink_metadata().ok());
                disk::take_after(&draft, entry.kind, old.as_ref(), folder.as_ref()).doing("write", &full)?;
                mode.map_or(Ok(()), |mode| disk::set_mode(&draft, mode)).doing("write", &full)?;
            }
            staged.push((path.as_str(), draft));
        }
        if lost.is_empty() { Ok(staged) } else { Err(Error::NotKept(lost)) }
    }

    fn write(&mut self, plan: &WritePlan, staged: &[(&str, PathBuf)], recording: &Recording) -> Result<()> {
        for (path, target) in &plan.targets {
            if target.entry().is_none() && matches!(self.workspace.status(path), PathStatus::File { .. }) {
                remove_file(&self.path_of(path)).doing("remove", &self.path_of(path))?;
            }
            if target.is_folder() {
                self.make_folders(name::parents(path).chain([path.as_str()]))?;
            }
        }
        for (from, to) in &plan.moves {
            if self.workspace.status(from) != PathStatus::Absent
                && self.workspace.status(to) == PathStatus::Absent
            {
                recording.notes().note(vec![Event::Moved { from: from.clone(), to: to.clone() }])?;
                self.make_folders(name::parents(to))?;
                let submodule = self
                    .path_of(from)
                    .parent()
                    .filter(|_| name::split(from).1 == ".git")
                    .and_then(|top| Repository::at(top)?.resolved());
                fs::rename(self.path_of(from), self.path_of(to)).doing("move", &self.path_of(from))?;
                submodule.map(|it| it.follow_to(&self.path_of(name::split(to).0))).transpose()?;
            }
        }
        for (path, target) in plan.targets.iter().rev().filter(|(_, target)| !target.is_folder()) {
            let is_folder = matches!(self.workspace.status(path), PathStatus::Folder { .. });
            if is_folder && remove_if_empty(&self.path_of(path), target.entry().is_some()) {
                self.opened.remove(path);
            }
        }
        for (path, draft) in staged {
            self.make_folders(name::parents(path))?;
            move_into_place(draft, &self.path_of(path)).doing("write", &self.path_of(path))?;
        }
        Ok(())
    }

    fn make_folders<'p>(&self, folders: impl Iterator<Item = &'p str>) -> Result<()> {
        let mut missing =
            folders.map(|folder| self.path_of(folder)).filter(|folder| !disk::is_real_dir(folder));
        missing.try_for_each(|folder| fs::create_dir(&folder).doing("create", &folder))
    }

    /// The innermost first, as closing a folder puts what is inside it out of reach.
    fn set_folder_modes(&mut self, plan: &WritePlan, is_written: bool) -> Result<()> {
        let folders = plan.targets.iter().filter(|(_, target)| is_written && target.is_folder());
        self.opened.extend(folders.filter_map(|(path, target)| Some((path.clone(), target.mode()?))));
        self.opened.iter().rev().try_for_each(|(path, mode)| match self.workspace.status(path) {
            PathStatus::Folder { mode: now, .. } if now != *mode => {
                disk::set_mode(&self.path_of(path), *mode).doing("set the mode of", &self.path_of(path))
            }
            _ => Ok(()),
        })
    }

    fn path_of(&self, path: &str) -> PathBuf {
        self.workspace.path_of(path)
    }
}

fn is_a_cache(path: &Path) -> bool {
    let name = name::from_os(path.file_name().unwrap_or_default());
    ignored::is_throwaway(&name) || (ignored::is_a_tools_cache(&name) && ignored::is_tagged_cache(path))
}

/// Caches such as `__pycache__` do not keep a folder, and nor do empty folders if a file needs its place.
fn remove_if_empty(folder: &Path, with_empty_folders: bool) -> bool {
    let items: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    let may_go = |item: &fs::DirEntry| {
        is_a_cache(&item.path())
            || (with_empty_folders && disk::is_real_dir(&item.path()) && remove_if_empty(&item.path(), true))
    };
    items.iter().all(may_go)
        && items.iter().all(|item| disk::remove(&item.path()).is_ok())
        && fs::remove_dir(folder).is_ok()
}

/// On Windows a file keeps the access list of the private folder that it was made in, so there it is copied too.
fn move_into_place(draft: &Path, target: &Path) -> io::Result<()> {
    match if cfg!(windows) { Err(io::ErrorKind::CrossesDevices.into()) } else { fs::rename(draft, target) } {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
        moved => return moved,
    }
    let beside = target.with_file_name(name::STAGING);
    disk::remove(&beside)?;
    let copied = match fs::read_link(draft) {
        Ok(leads_to) => link(&leads_to, &beside),
        Err(_) => disk::copy_exactly(draft, &beside),
    };
    // Windows renames nothing over a read-only file, or over a link to a folder.
    let is_stubborn =
        target.symlink_metadata().is_ok_and(|old| old.is_symlink() || old.permissions().readonly());
    let cleared =
        copied.and_then(|()| if cfg!(windows) && is_stubborn { remove_file(target) } else { Ok(()) });
    cleared.and_then(|()| fs::rename(&beside, target)).inspect_err(|_| drop(disk::remove(&beside)))
}
