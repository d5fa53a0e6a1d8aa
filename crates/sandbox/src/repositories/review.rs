//! Compares the repositories with how they were, and puts back what the run changed.
//!
//! Whatever is taken away is kept in the state folder first, because the change may have been the user's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use collie_protocol::GuardAction;

use super::survey::{Content, Identity, Layout, git_folders_in, rebased};
use super::{GuardedArea, Permit, State, ensure_no_link_leads_to, search};
use crate::git::config::{self, Setting};
use crate::git::{self, index};
use crate::paths::{create_private_folder, entries, is_present, real};

impl State {
    pub(super) fn review(&mut self, area: &GuardedArea) {
        if !self.is_surveyed {
            self.survey(area);
        }
        let found = self.look_for_repositories(area);
        self.follow_renames(&found);
        self.restore_history(area);
        self.restore_dropped(area);

        let mut entries = self.layout.entries.clone();
        let mut compared = self.layout.clone();
        for dot_git in
            found.into_iter().filter(|dot_git| !self.layout.entries.contains(dot_git)).collect::<Vec<_>>()
        {
            if self.is_made_by_the_run(&dot_git, area) {
                self.made.insert(dot_git.clone());
                self.heard.insert(dot_git.clone());
                compared.entries.insert(dot_git.clone());
                compared.folders.extend(Identity::of(&dot_git).map(|identity| (dot_git.clone(), identity)));
            }
            entries.insert(dot_git);
        }
        self.restore_steering(&compared, area);

        self.layout = Layout::of(entries, area);
        self.contents = self.layout.contents();
        self.settle_released(area);
        self.note_scratch_places(area);
        self.is_behind = false;
        // A repository in a throw-away folder is looked at only once git's index records it.
        let is_unseen = |path: &PathBuf| {
            let dot_git = path.ancestors().find(|above| above.ends_with(".git"));
            dot_git.is_some_and(|dot_git| !self.layout.entries.contains(dot_git) && is_present(dot_git))
                && !self.layout.folders.keys().any(|folder| path.starts_with(folder))
        };
        self.heard.retain(is_unseen);
        self.moves.clear();
        self.permit = Permit::default();
    }

    /// Where every change is heard, only the places that the run touched can hold a new repository.
    fn look_for_repositories(&self, area: &GuardedArea) -> BTreeSet<PathBuf> {
        let has_gone = self.layout.folders.iter().any(|(folder, then)| Identity::of(folder) != Some(*then));
        let mut found = BTreeSet::new();
        if self.is_in_doubt || has_gone || !area.is_watched() || !self.permit.paths.is_empty() {
            found.extend(area.tops().flat_map(|top| search::repositories_at(top, top)));
        }
        let touched =
            self.heard.iter().filter_map(|path| path.ancestors().find(|it| it.ends_with(".git"))?.parent());
        for folder in touched.chain(self.moves.iter().map(|(_, to)| to.as_path())).collect::<BTreeSet<_>>() {
            let Some(top) = area.tops().find(|top| folder.starts_with(top)) else { continue };
            if folder == top {
                found.insert(top.join(".git"));
            } else {
                found.extend(search::repositories_at(top, folder));
            }
        }
        if !self.heard.is_empty() || !found.is_empty() {
            found.extend(recorded_by(&found.union(&self.layout.entries).cloned().collect()));
        }
        found.retain(|dot_git| is_present(dot_git) && ensure_no_link_leads_to(dot_git).is_ok());
        found
    }

    fn follow_renames(&mut self, found: &BTreeSet<PathBuf>) {
        for (folder, identity) in self.layout.folders.clone() {
            let is_it = |dot_git: &&PathBuf| **dot_git != folder && Identity::of(dot_git) == Some(identity);
            let renamed = found.iter().filter(|_| Identity::of(&folder) != Some(identity)).find(is_it);
            let Some((from, to)) = folder.parent().zip(renamed.and_then(|dot_git| dot_git.parent())) else {
                continue;
            };
            // The workspace itself has not moved, so its history must not either.
            if to.starts_with(from) {
                continue;
            }
            let moved = |path: PathBuf| rebased(&path, from, to).unwrap_or(path);
            self.layout.rebase(from, to);
            self.contents =
                std::mem::take(&mut self.contents).into_iter().map(|(at, it)| (moved(at), it)).collect();
            self.backups =
                std::mem::take(&mut self.backups).into_iter().map(|(at, it)| (moved(at), it)).collect();
            self.made = std::mem::take(&mut self.made).into_iter().map(moved).collect();
        }
    }

    fn is_made_by_the_run(&self, dot_git: &Path, area: &GuardedArea) -> bool {
        let born =
            dot_git.symlink_metadata().and_then(|entry| entry.created().or_else(|_| entry.modified())).ok();
        let is_recent = !area.is_watched() || born >= self.active_since;
        let was_heard = self.heard.iter().any(|path| dot_git.starts_with(path) || path.starts_with(dot_git))
            || self.moves.iter().any(|(_, to)| dot_git.starts_with(to));
        !self.permit.covers(dot_git) && (was_heard || (self.is_in_doubt && is_recent))
    }

    fn is_the_runs(&self, path: &Path) -> bool {
        let was_heard = || path.ancestors().any(|above| self.heard.contains(above));
        !self.permit.covers(path) && (self.is_in_doubt || was_heard())
    }

    fn restore_history(&mut self, area: &GuardedArea) {
        for (folder, identity) in self.layout.folders.clone() {
            let is_permitted = self.permit.paths.iter().any(|path| path.starts_with(&folder));
            if self.made.contains(&folder) || is_permitted || !self.is_in_doubt || self.permit.covers(&folder)
            {
                continue;
            }
            let is_replaced = is_present(&folder) && Identity::of(&folder) != Some(identity);
            let is_gone = is_replaced || !git::is_git_folder(&folder);
            if is_gone
                && self.scratch_place_of(&folder).is_some()
                && let Some(backup) = self.backups.remove(&folder)
            {
                self.release(folder, identity, backup);
                continue;
            }
            let Some(backup) = self.backups.get(&folder) else {
                if is_gone {
                    self.report(area, &folder, GuardAction::NotPutBack, None);
                }
                continue;
            };
            if !is_replaced && !backup.shows_damage_to(&folder) {
                continue;
            }
            let restored = ensure_no_link_leads_to(&folder).and_then(|()| {
                let kept = is_replaced.then(|| set_aside(&folder, area)).transpose()?;
                backup.restore(&folder).map(|()| kept)
            });
            self.report_outcome(area, &folder, restored);
        }
    }

    fn restore_steering(&mut self, layout: &Layout, area: &GuardedArea) {
        let (before, now) = (std::mem::take(&mut self.contents), layout.contents());
        // In order of path, so that a planted link goes before the files that it stands in for come back.
        let paths: BTreeSet<&PathBuf> = before.keys().chain(now.keys()).collect();
        for path in paths.into_iter().filter(|path| before.get(*path) != now.get(*path)) {
            if !self.is_the_runs(path) {
                continue;
            }
            let (then, now) = (before.get(path), now.get(path));
            let wanted = match (then, now) {
                (Some(then), Some(now)) if then.runs_like(now) => continue,
                (_, None) if !self.is_missed(path, layout) => continue,
                (None | Some(Content::File { .. }), Some(Content::File { .. }))
                    if layout.is_settings(path) =>
                {
                    let Some(mended) =
                        mended_settings(path, then, now, area).filter(|_| !self.permit.settings)
                    else {
                        continue;
                    };
                    Some(mended)
                }
                (_, Some(Content::File { .. } | Content::Link(_))) if points_well(path, then, layout) => {
                    continue;
                }
                _ => then.cloned(),
            };
            let outcome = put(path, wanted.as_ref(), area);
            self.report_outcome(area, path, outcome);
        }
    }

    /// Git itself drops submodules and linked worktrees, and hooks that were generated can be generated again.
    fn is_missed(&self, path: &Path, layout: &Layout) -> bool {
        if path.ends_with(".git") {
            let is_in_use = path.parent().is_some_and(|folder| entries(folder).next().is_some());
            return is_in_use && !self.made.contains(path);
        }
        let Some(folder) = layout.folders.keys().find(|folder| path.starts_with(folder)) else {
            return false;
        };
        let mut owners = path.ancestors().skip(1).take_while(|above| above.starts_with(folder));
        let is_nested =
            path.starts_with(folder.join("worktrees")) || path.starts_with(folder.join("modules"));
        !self.made.contains(folder)
            && owners.any(|above| above.join("HEAD").is_file() && (above != folder) == is_nested)
    }

    pub(super) fn report_outcome(
        &mut self,
        area: &GuardedArea,
        path: &Path,
        outcome: io::Result<Option<PathBuf>>,
    ) {
        let action = if outcome.is_ok() { GuardAction::PutBack } else { GuardAction::NotPutBack };
        self.report(area, path, action, outcome.ok().flatten());
    }
}

/// The `.git` of each repository that one of `entries` has in its index.
pub(super) fn recorded_by(entries: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let of_one = |dot_git: &PathBuf| {
        let links = index::gitlinks(&git::own_folder(dot_git)?);
        let top = dot_git.parent()?;
        let inside = links.iter().map(|link| real(&top.join(link))).filter(|folder| folder.starts_with(top));
        Some(inside.map(|folder| folder.join(".git")).collect::<Vec<_>>())
    };
    entries.iter().filter_map(of_one).flatten().collect()
}

/// Whether `path` is a `.git` file or a `commondir` as git writes them, which lead into a guarded git folder.
fn points_well(path: &Path, then: Option<&Content>, layout: &Layout) -> bool {
    let Some(holder) = path.parent() else { return false };
    if path.ends_with("commondir") {
        let main = holder.parent().filter(|above| above.ends_with("worktrees")).and_then(Path::parent);
        return main == Some(&git::shared_folder(holder));
    }
    let is_guarded = |own: PathBuf| layout.folders.keys().any(|folder| git_folders_in(folder).contains(&own));
    let is_harmless =
        || git::own_folder(path).map_or_else(|| !path.is_symlink() && is_a_stale_pointer(path), is_guarded);
    path.ends_with(".git") && then.is_none() && is_harmless()
}

/// A submodule that was moved without git still names its old place in a `.git` folder, which no command can fill.
fn is_a_stale_pointer(file: &Path) -> bool {
    let text = crate::paths::small_text(file).unwrap_or_default();
    !text.starts_with("gitdir:") || (git::pointed_at(file).is_none() && text.contains("/.git/modules/"))
}

/// The settings that make git run something. A submodule's folder is not one, while it lies in the workspace.
pub(super) fn running_settings(file: &Path, text: &str, area: &GuardedArea) -> (Vec<Setting>, Vec<Setting>) {
    let is_own_folder = |setting: &Setting| {
        let folder = real(&file.parent().unwrap_or(file).join(&setting.value));
        let is_inside = area.holds(&folder) && !folder.iter().any(|name| name == ".git");
        setting.is("core", "worktree") && file.iter().any(|name| name == "modules") && is_inside
    };
    config::parse(text).into_iter().partition(|setting| setting.runs_code() && !is_own_folder(setting))
}

/// The file as it is now, with the settings that run something as they were. None if those have not changed.
pub(super) fn mended_settings(
    file: &Path,
    then: Option<&Content>,
    now: Option<&Content>,
    area: &GuardedArea,
) -> Option<Content> {
    let split = |content: Option<&Content>| match content {
        Some(Content::File { bytes, .. }) => running_settings(file, &String::from_utf8_lossy(bytes), area),
        _ => Default::default(),
    };
    let ((ran, other_then), (runs, other_now)) = (split(then), split(now));
    let Some(Content::File { permissions, .. }) = now.filter(|_| ran != runs) else { return None };
    let rewritten = || {
        let bytes = config::write(&[other_now.clone(), ran].concat()).into_bytes();
        Content::File { bytes, permissions: permissions.clone() }
    };
    Some(then.filter(|_| other_then == other_now).cloned().unwrap_or_else(rewritten))
}

/// Gives where the file that was there is kept.
pub(super) fn put(path: &Path, content: Option<&Content>, area: &GuardedArea) -> io::Result<Option<PathBuf>> {
    ensure_no_link_leads_to(path)?;
    let kept = is_present(path).then(|| set_aside(path, area)).transpose()?;
    let (Some(content), Some(folder)) = (content, path.parent()) else { return Ok(kept) };
    fs::create_dir_all(folder)?;
    write_new(path, content).map(|()| kept)
}

pub(super) fn write_new(path: &Path, content: &Content) -> io::Result<()> {
    match content {
        Content::File { bytes, permissions } => {
            let mut file = fs::File::create_new(path)?;
            io::Write::write_all(&mut file, bytes)?;
            file.set_permissions(permissions.clone())?;
        }
        #[cfg(unix)]
        Content::Link(target) => std::os::unix::fs::symlink(target, path)?,
        #[cfg(windows)]
        Content::Link(target) => std::os::windows::fs::symlink_file(target, path)?,
        Content::Other { .. } => return Err(io::Error::other("no copy of it was kept")),
    }
    Ok(())
}

fn set_aside(path: &Path, area: &GuardedArea) -> io::Result<PathBuf> {
    let holder = area.set_aside();
    create_private_folder(&holder)?;
    let kept = tempfile::Builder::new()
        .prefix("")
        .tempdir_in(holder)?
        .keep()
        .join(path.file_name().unwrap_or_default());
    // A command may have made the folder read-only to keep its file there.
    #[cfg(unix)]
    if let Some(folder) = path.parent() {
        use std::os::unix::fs::PermissionsExt;
        let mode = folder.metadata()?.permissions().mode();
        if mode & 0o300 != 0o300 {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode | 0o700))?;
        }
    }
    move_across(path, &kept)?;
    Ok(kept)
}

/// The state folder may be on another file system.
fn move_across(from: &Path, to: &Path) -> io::Result<()> {
    if fs::rename(from, to).is_ok() {
        return Ok(());
    }
    let metadata = from.symlink_metadata()?;
    if metadata.is_dir() {
        fs::create_dir(to)?;
        entries(from).try_for_each(|entry| move_across(&entry.path(), &to.join(entry.file_name())))?;
        return fs::remove_dir(from);
    }
    if metadata.is_file() {
        fs::copy(from, to)?;
    } else if let Ok(target) = fs::read_link(from) {
        fs::write(to, target.as_os_str().as_encoded_bytes())?;
    }
    fs::remove_file(from)
}
