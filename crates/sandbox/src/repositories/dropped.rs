//! Puts back the branches, tags and stash entries that a command had git drop, if nothing else leads to their commits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

use collie_protocol::GuardAction;

use super::backup::Backup;
use super::survey::git_folders_in;
use super::{GuardedArea, State, ensure_no_link_leads_to};
use crate::git::objects::Objects;
use crate::git::references::{self, References, STASH};
use crate::git::{self, is_git_folder};
use crate::paths::real;

/// A file's time comes from a clock that can be this far behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// How one repository was before the command changed it.
#[derive(Debug, Default)]
pub(super) struct Before {
    /// None for a name that the command made.
    names: BTreeMap<String, Option<String>>,
    stash: Vec<(String, String)>,
    may_have_applied_a_stash: bool,
    /// Taken when git first deleted an object.
    copy: Option<Backup>,
    #[cfg(target_os = "linux")]
    packed: Option<References>,
}

#[cfg(target_os = "linux")]
impl State {
    /// Git locks a reference before it changes or deletes it. `folder` is the guarded one that holds `lock`.
    pub(super) fn note_lock(&mut self, folder: &Path, lock: &Path, applies_a_stash: impl Fn() -> bool) {
        let Some(git_dir) = git_folder_around(folder, lock) else { return };
        if lock.ends_with("index.lock") && applies_a_stash() {
            self.before.entry(git_dir.into()).or_default().may_have_applied_a_stash = true;
        }
        let name = references::name_of(git_dir, &lock.with_extension(""));
        let Some(name) = name.filter(|name| name == STASH || is_branch_or_tag(name)) else { return };
        let before = self.before.entry(git_dir.into()).or_default();
        if before.names.contains_key(&name) {
            return;
        }
        if name == STASH {
            before.stash = references::stash(git_dir);
        }
        let packed = || before.packed.get_or_insert_with(|| references::packed(git_dir)).get(&name).cloned();
        let id = references::loose(git_dir, &name).or_else(packed);
        before.names.insert(name, id);
    }

    /// Git is about to delete `file`, which may hold the commits of a name that it has dropped.
    pub(super) fn note_removal(&mut self, folder: &Path, file: &Path, area: &GuardedArea) {
        let holder = git_folder_around(folder, file).filter(|it| file.starts_with(it.join("objects")));
        if let Some(git_dir) = holder
            && let Some(before) = self.before.get_mut(git_dir).filter(|before| before.copy.is_none())
        {
            before.copy = Backup::of(git_dir, &area.backups()).ok();
        }
    }
}

#[cfg(target_os = "linux")]
fn git_folder_around<'a>(folder: &Path, file: &'a Path) -> Option<&'a Path> {
    file.ancestors().skip(1).take_while(|above| above.starts_with(folder)).find(|it| is_git_folder(it))
}

impl State {
    pub(super) fn restore_dropped(&mut self, area: &GuardedArea) {
        let mut all: Vec<_> = std::mem::take(&mut self.before).into_iter().map(|it| (it, None)).collect();
        if self.is_in_doubt && !area.is_watched() {
            all.clear();
            for (folder, backup) in self.backups.iter().filter(|(folder, _)| !self.made.contains(*folder)) {
                for copy in git_folders_in(backup.path()).into_iter().filter(|it| it.join("objects").is_dir())
                {
                    let names =
                        references::all(&copy).into_iter().map(|(name, id)| (name, Some(id))).collect();
                    let stash = references::stash(&copy);
                    let before = Before { names, stash, may_have_applied_a_stash: true, ..Before::default() };
                    let git_dir = super::survey::rebased(&copy, backup.path(), folder);
                    all.extend(git_dir.map(|git_dir| ((git_dir, before), Some(copy))));
                }
            }
        }
        for ((git_dir, before), copy) in all {
            if !self.permit.drops_commits && !self.permit.covers(&git_dir) && is_git_folder(&git_dir) {
                let copy = copy.or_else(|| before.copy.as_ref().map(|it| it.path().into()));
                self.restore_in(&git_dir, &before, copy.as_deref(), area);
            }
        }
    }

    fn restore_in(&mut self, git_dir: &Path, before: &Before, copy: Option<&Path>, area: &GuardedArea) {
        let names = before.names.iter().filter(|(name, _)| is_branch_or_tag(name));
        let mut names: Vec<(&String, &String)> =
            names.filter_map(|(name, id)| Some((name, id.as_ref()?))).collect();
        names.retain(|(name, id)| references::loose(git_dir, name).is_none_or(|now| now != **id));
        names.retain(|(name, id)| !has_only_moved_on(git_dir, name, id));
        let stash_now = if before.stash.is_empty() { Vec::new() } else { references::stash(git_dir) };
        let mut stash = before.stash.clone();
        stash.retain(|(id, _)| !stash_now.iter().any(|(now, _)| now == id));
        if names.is_empty() && stash.is_empty() {
            return;
        }
        let now = references::all(git_dir);
        names.retain(|(name, id)| now.get(*name) != Some(id));
        if names.is_empty() && stash.is_empty() {
            return;
        }

        // If git cannot be asked, all of it is put back.
        let lenders: Vec<PathBuf> = [git_dir].into_iter().chain(copy).map(PathBuf::from).collect();
        let tips: Vec<&String> = now.values().collect();
        let objects =
            installed_git(area).and_then(|git| Objects::of(git, &area.backups(), &lenders, &tips).ok());
        let is_reached = |id: &str| objects.as_ref().is_some_and(|objects| objects.is_reached(id));
        // A branch that was renamed has taken its log along.
        let logs = references::files_in(&git_dir.join("logs/refs/heads"));
        let logs: String = logs.iter().map(|log| references::text_of(log)).collect();
        names.retain(|(_, id)| !logs.contains(*id) && !is_reached(id));
        let was_applied = |id: &str| {
            let files = objects.as_ref().filter(|_| before.may_have_applied_a_stash);
            files.and_then(|it| it.files_of_stash(id)).is_some_and(|files| self.were_written(git_dir, &files))
        };
        stash.retain(|(id, _)| !was_applied(id) && !is_reached(id));
        if names.is_empty() && stash.is_empty() {
            return;
        }

        let has_objects = copy.is_none_or(|copy| super::backup::restore_objects(copy, git_dir).is_ok());
        let mut outcomes = Vec::new();
        for (name, id) in names {
            let free = free_name(name, id, &now);
            outcomes.push((write(&git_dir.join(&free), &format!("{id}\n")), name.as_str(), free));
        }
        if !stash.is_empty() {
            let entries = [stash, stash_now].concat();
            let log: String = entries.iter().map(|(_, line)| format!("{line}\n")).collect();
            let newest: String = entries.last().iter().map(|(id, _)| format!("{id}\n")).collect();
            let written = write(&git_dir.join("logs").join(STASH), &log);
            outcomes.push((written.and_then(|()| write(&git_dir.join(STASH), &newest)), STASH, STASH.into()));
        }
        for (written, name, now_named) in outcomes {
            let (action, kept) = match written.is_ok() && has_objects {
                true if name == now_named => (GuardAction::PutBack, None),
                true => (GuardAction::Kept, Some(now_named.into())),
                false => (GuardAction::NotPutBack, None),
            };
            self.report(area, &git_dir.join(name), action, kept);
        }
    }

    /// Whether the command wrote or deleted each of `files`, in one of the repository's working trees.
    fn were_written(&self, git_dir: &Path, files: &[String]) -> bool {
        let since = self.active_since.unwrap_or_else(SystemTime::now) - CLOCK_TICK;
        let is_its = |dot_git: &&PathBuf| {
            git::own_folder(dot_git).is_some_and(|it| git::shared_folder(&it) == git_dir)
        };
        let was_written = |file: PathBuf| {
            let nearest = file.ancestors().find_map(|path| path.symlink_metadata().ok());
            nearest.and_then(|it| it.modified().ok()).is_some_and(|modified| modified >= since)
        };
        let mut tops = self.layout.entries.iter().filter(is_its).filter_map(|dot_git| dot_git.parent());
        tops.any(|top| files.iter().all(|file| was_written(top.join(file))))
    }
}

fn is_branch_or_tag(name: &str) -> bool {
    name.starts_with("refs/heads/") || name.starts_with("refs/tags/")
}

/// A commit, an amend or a rebase leaves the old commit in the branch's log, in a repository that keeps logs.
fn has_only_moved_on(git_dir: &Path, name: &str, id: &str) -> bool {
    let log = git_dir.join("logs").join(name);
    let keeps_no_log = || name.starts_with("refs/heads/") && !log.exists() && git_dir.join(name).is_file();
    references::text_of(&log).contains(id) || keeps_no_log()
}

/// `name`, or one beside it if the command has put that to another use.
fn free_name(name: &str, id: &str, now: &References) -> String {
    let clashes = |used: &String| Path::new(used).starts_with(name) || Path::new(name).starts_with(used);
    if !now.keys().any(clashes) {
        return name.into();
    }
    let (kind, own) = name.split_at(name.match_indices('/').nth(1).map_or(0, |(at, _)| at + 1));
    format!("{kind}{}-kept-{}", own.replace('/', "-"), id.get(..7).unwrap_or(id))
}

fn write(file: &Path, text: &str) -> io::Result<()> {
    ensure_no_link_leads_to(file)?;
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let lock = file.with_added_extension("lock");
    io::Write::write_all(&mut fs::File::create_new(&lock)?, text.as_bytes())?;
    fs::rename(&lock, file).inspect_err(|_| drop(fs::remove_file(&lock)))
}

/// From a place that no command can have written.
fn installed_git(area: &GuardedArea) -> Option<PathBuf> {
    let (name, temp) = (format!("git{}", std::env::consts::EXE_SUFFIX), real(&area.reach.temp));
    let caches = crate::caches::locations(&area.reach);
    let is_plantable =
        |it: &Path| area.holds(it) || caches.iter().chain([&temp]).any(|open| it.starts_with(open));
    let programs = area.reach.paths_in("PATH").map(|folder| folder.join(&name));
    programs.filter(|it| it.is_file() && !is_plantable(it)).find(|it| !is_plantable(&real(it)))
}
