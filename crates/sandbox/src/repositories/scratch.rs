//! Lets a script delete a repository in a folder that git ignores, as test suites do with the ones they left last
//! time. It may just as well be the user's, so its git folder is kept first.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use collie_protocol::GuardAction;

use super::backup::{Backup, remove_older_than};
use super::survey::{Identity, is_ignored};
use super::{GuardedArea, State, search};
use crate::git;
use crate::paths::create_private_folder;

/// How long the repositories are kept that a suite replaces time after time.
const REPLACED_KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);

/// By each known `.git`, the ignored folder that holds it, if any does.
pub(super) type ScratchFolders = BTreeMap<PathBuf, Option<PathBuf>>;

/// A repository that a command has been allowed to delete or move.
#[derive(Debug)]
pub(super) struct Released {
    dot_git: PathBuf,
    identity: Identity,
    place: PathBuf,
    copy: Backup,
}

impl State {
    /// Decided when a repository is first seen, since a `.gitignore` may be deleted together with it.
    pub(super) fn note_scratch_places(&mut self, area: &GuardedArea) {
        self.places.retain(|dot_git, _| self.layout.entries.contains(dot_git));
        for dot_git in &self.layout.entries {
            self.places.entry(dot_git.clone()).or_insert_with(|| {
                // A submodule or a linked worktree belongs to the repository that holds its history.
                let own = git::own_folder(dot_git)?;
                scratch_place(own.ancestors().find(|above| above.ends_with(".git"))?, area)?;
                scratch_place(dot_git, area)
            });
        }
    }

    pub(super) fn scratch_place_of(&self, dot_git: &Path) -> Option<&PathBuf> {
        self.places.get(dot_git)?.as_ref()
    }

    /// Stops guarding each such repository that holds `path` or lies in it, once a copy is safe.
    #[cfg(target_os = "linux")]
    pub(super) fn release_scratch_at(&mut self, path: &Path, area: &GuardedArea) {
        let is_touched = |dot_git: &&PathBuf| path.starts_with(dot_git) || dot_git.starts_with(path);
        let touched = self.places.keys().filter(is_touched).filter(|it| !self.made.contains(*it));
        for dot_git in touched.filter(|it| self.scratch_place_of(it).is_some()).cloned().collect::<Vec<_>>() {
            let Some(identity) = Identity::of(&dot_git) else {
                self.made.insert(dot_git);
                continue;
            };
            if let Ok(copy) = Backup::whole_of(&dot_git, &area.backups()) {
                self.release(dot_git, identity, copy);
            }
        }
    }

    pub(super) fn release(&mut self, dot_git: PathBuf, identity: Identity, copy: Backup) {
        let Some(place) = self.scratch_place_of(&dot_git).cloned() else { return };
        self.made.insert(dot_git.clone());
        self.heard.insert(dot_git.clone());
        self.released.push(Released { dot_git, identity, place, copy });
    }

    /// Call this once the layout is up to date.
    pub(super) fn settle_released(&mut self, area: &GuardedArea) {
        let mut gone: BTreeMap<PathBuf, Vec<Released>> = BTreeMap::new();
        for released in std::mem::take(&mut self.released) {
            let survivor = self.layout.folders.iter().find(|(_, identity)| **identity == released.identity);
            match survivor.filter(|(folder, _)| !released.copy.shows_damage_to(folder)) {
                Some((folder, _)) => drop(self.made.remove(folder)),
                None => gone.entry(released.place.clone()).or_default().push(released),
            }
        }
        for (place, repositories) in gone {
            let is_refilled =
                self.layout.folders.keys().any(|it| it.starts_with(&place) && self.made.contains(it));
            match keep(&place, repositories, is_refilled, area) {
                Ok(None) => {}
                Ok(kept) => self.report(area, &place, GuardAction::Kept, kept),
                Err(_) => self.report(area, &place, GuardAction::NotPutBack, None),
            }
        }
    }
}

/// The outermost folder around `dot_git` that git ignores, or that is named as a build's or a temporary one.
fn scratch_place(dot_git: &Path, area: &GuardedArea) -> Option<PathBuf> {
    let top = area.tops().find(|top| dot_git.starts_with(top))?;
    let folders: Vec<&Path> = dot_git.ancestors().skip(1).take_while(|folder| folder != top).collect();
    if area.tops().any(|top| dot_git.parent() == Some(top)) {
        return None;
    }
    let git_dir = git::shared_folder(&git::own_folder(&top.join(".git")).unwrap_or_else(|| top.join(".git")));
    let is_scratch =
        |folder: &&Path| search::has_output_name(folder) || is_ignored(top, &git_dir, folder, true);
    folders.into_iter().rev().find(is_scratch).map(PathBuf::from)
}

/// Gives where they are kept, unless that is no news: a command that deletes the repositories in a folder and makes
/// new ones there, and not for the first time, is a suite at its usual work.
fn keep(
    place: &Path,
    repositories: Vec<Released>,
    is_refilled: bool,
    area: &GuardedArea,
) -> io::Result<Option<PathBuf>> {
    let mut name = DefaultHasher::new();
    place.hash(&mut name);
    let replaced = area.set_aside().join("replaced");
    let of_this_place = replaced.join(format!("{:016x}", name.finish()));
    let is_routine = is_refilled && of_this_place.is_dir();
    crate::paths::entries(&replaced).for_each(|entry| remove_older_than(&entry.path(), REPLACED_KEPT_FOR));
    if is_refilled {
        create_private_folder(&of_this_place)?;
    }
    let holder = if is_routine { of_this_place } else { area.set_aside() };
    create_private_folder(&holder)?;
    let kept = tempfile::Builder::new().prefix("").tempdir_in(holder)?.keep();
    for Released { dot_git, copy, .. } in repositories {
        let target =
            kept.join(dot_git.strip_prefix(place.parent().unwrap_or(place)).map_err(io::Error::other)?);
        fs::create_dir_all(&target)?;
        copy.restore(&dunce::canonicalize(target)?)?;
    }
    Ok((!is_routine).then_some(kept))
}
