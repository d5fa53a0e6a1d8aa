//! Rules on one system call of a confined command, before it is made.
//!
//! Git has to delete objects and references to do its housekeeping, so it may, and other programs may not. A hook
//! may be written only for a moment. Git changes its settings by renaming a new file over the old, which is read
//! at that moment.

use std::path::{Path, PathBuf};

use collie_protocol::GuardAction;

use super::review::running_settings;
use super::survey::{is_sample, rebased};
use super::{GuardedArea, Repositories, State, installs, is_passing, search};
use crate::linux::watch::{Attempt, Caller};
use crate::paths::{entries, small_text};

/// What a path inside a git folder is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    /// The git folder itself, or one of the folders in it that hold hooks or settings.
    Holder,
    /// A hook, or `info/attributes`.
    Program,
    Settings,
    /// `commondir`, and whether it is a linked worktree's.
    Pointer(bool),
    History,
    Other,
}

const HISTORY: &str =
    "HEAD index logs objects refs packed-refs reftable shallow lfs modules worktrees gitdir";

impl Repositories {
    /// Whether the call may go on.
    pub(crate) fn allows(&self, attempt: &Attempt, caller: &Caller<'_>) -> bool {
        let (area, mut state) = (self.area(), self.lock());
        let Some(state) = &mut *state else { return true };
        if matches!(attempt, Attempt::Write(path) if path == "/dev/null" || path == "/dev/tty") {
            return true;
        }
        state.catch_up(area);
        let mut call = Call { guard: self, state, area, caller };
        let refused = match attempt {
            Attempt::Read(_) | Attempt::Attributes(_) => None,
            Attempt::Unknown => {
                call.state.doubt(area);
                None
            }
            Attempt::Mode(path) | Attempt::MakeFolder(path) => call.only_note(path),
            Attempt::Write(path) => call.write(path, None),
            Attempt::Link { from, to } => call.link(from).or_else(|| call.write(to, None)),
            // This is about to fail, as only an empty folder can be removed.
            Attempt::Remove(path)
                if path.ends_with(".git") && entries(&caller.sees(path)).next().is_some() =>
            {
                None
            }
            Attempt::Remove(path) => call.remove(path),
            Attempt::Move { from, to } => call
                .remove(from)
                .or_else(|| call.write(to, Some(from)))
                .or_else(|| call.move_folder(from, to)),
        };
        let Some(refused) = refused else { return true };
        // A process that races with this check is refused many times for each time that it wins.
        state.stop_allowing_hooks(area);
        state.doubt(area);
        state.report(area, &refused, GuardAction::Refused, None);
        false
    }

    /// The workspace whose repositories are guarded.
    pub(crate) fn root(&self) -> &Path {
        &self.area().reach.root
    }
}

/// Each method gives the path to report if the call is refused.
struct Call<'a> {
    guard: &'a Repositories,
    state: &'a mut State,
    area: &'a GuardedArea,
    caller: &'a Caller<'a>,
}

impl Call<'_> {
    fn write(&mut self, path: &Path, source: Option<&Path>) -> Option<PathBuf> {
        self.only_note(path);
        if self.state.permit.covers(path) {
            return None;
        }
        let exists = || self.caller.sees(path).symlink_metadata().is_ok();
        if self.is_guarded_entry(path) {
            return (!self.caller.is_git()).then(|| path.into());
        }
        // Installs write the same hooks again, and fail if they cannot. The review sees whether any differs.
        if self.state.layout.unseen_hooks.iter().any(|hooks| path.starts_with(hooks)) {
            let is_generated_anew = !self.state.contents.keys().any(|known| known.parent() == path.parent());
            let is_allowed =
                self.state.contents.contains_key(path) || is_generated_anew || self.allow_briefly(path);
            return (!is_allowed).then(|| path.into());
        }
        let (folder, part) = self.place_of(path)?;
        if part != Part::Program
            && path.extension().is_some_and(|it| it == "lock")
            && !self.is_in_a_copy(path)
        {
            self.state.note_lock(&folder, path, || applies_a_stash(self.caller));
        }
        let is_allowed = match part {
            Part::Holder => false,
            Part::Program => is_sample(path) || (is_a_hook(path) && self.allow_briefly(path)),
            Part::Settings => {
                self.state.permit.settings
                    || source.is_some_and(|new| {
                        self.runs_the_same(path, new) || self.drop_runnable_settings(path, new)
                    })
            }
            Part::Pointer(is_of_worktree) => is_of_worktree && self.caller.is_git(),
            Part::History => {
                let is_from_lock = source.is_some_and(is_passing);
                let is_a_log = path.starts_with(folder.join("logs"));
                is_passing(path) || is_from_lock || is_a_log || !exists() || self.caller.is_git()
            }
            Part::Other => true,
        };
        (!is_allowed).then(|| if part == Part::History { folder } else { path.into() })
    }

    fn remove(&mut self, path: &Path) -> Option<PathBuf> {
        if self.state.permit.covers(path) {
            return None;
        }
        self.only_note(path);
        let is_housekeeping = || is_in_dot_git(path) && (is_passing(path) || self.caller.is_git());
        if self.state.places.values().any(Option::is_some) && !self.is_in_a_copy(path) && !is_housekeeping() {
            self.state.release_scratch_at(path, self.area);
        }
        if self.is_guarded_entry(path) {
            let is_of_the_workspace = path.parent() == Some(&self.area.reach.root);
            return (is_of_the_workspace || !self.caller.is_git()).then(|| path.into());
        }
        let (folder, part) = self.place_of(path)?;
        let file = self.caller.sees(path).symlink_metadata().ok()?;
        let is_new = file.modified().is_ok_and(|modified| Some(modified) >= self.state.started);
        let is_allowed = if self.caller.is_git() {
            if !is_passing(path) {
                self.state.note_removal(&folder, path, self.area);
            }
            let is_of_worktree = path.starts_with(folder.join("worktrees"));
            path != folder
                && (is_of_worktree || !self.state.contents.keys().any(|known| known.starts_with(path)))
        } else {
            is_passing(path)
                || (part == Part::Other && is_new && !file.is_dir())
                || (part == Part::Program && is_a_hook(path) && !is_sample(path) && self.allow_briefly(path))
        };
        (!is_allowed).then_some(folder)
    }

    fn allow_briefly(&mut self, hook: &Path) -> bool {
        self.guard.allow_briefly(self.state, hook)
    }

    fn drop_runnable_settings(&mut self, settings: &Path, lock: &Path) -> bool {
        let is_disarmed = self.caller.is_git()
            && installs::drop_runnable_settings(settings, lock, |it| self.caller.sees(it), self.area);
        if is_disarmed {
            self.state.report(self.area, settings, GuardAction::Refused, None);
        }
        is_disarmed
    }

    /// Whether the caller has a file of its own in place of the project's `path`.
    fn is_in_a_copy(&self, path: &Path) -> bool {
        path.starts_with(&self.area.reach.root) && self.caller.sees(path) != path
    }

    fn is_guarded(&self, dot_git: &Path) -> bool {
        let is_copied_scratch =
            || self.state.scratch_place_of(dot_git).is_some() && self.is_in_a_copy(dot_git);
        !self.state.made.contains(dot_git) && !is_copied_scratch()
    }

    /// A second name for a hook would let it be rewritten under that name.
    fn link(&mut self, from: &Path) -> Option<PathBuf> {
        (self.state.contents.contains_key(from) && !self.state.permit.covers(from)).then(|| from.into())
    }

    /// A repository may move with its folder, but not to where it would be unguarded.
    fn move_folder(&mut self, from: &Path, to: &Path) -> Option<PathBuf> {
        let stays_guarded = self.area.tops().any(|top| {
            to.strip_prefix(top)
                .is_ok_and(|inner| !search::has_throw_away_name(inner) && !is_in_dot_git(inner))
        });
        let held_by = |folder: &Path| {
            let names = self.guarded_entries().into_iter();
            names
                .filter(|entry| entry.starts_with(folder) && !self.state.permit.covers(entry))
                .find(|it| self.caller.sees(it).exists())
        };
        // Two folders can be exchanged in one call.
        let refused = held_by(to).or_else(|| held_by(from).filter(|_| !stays_guarded));
        if refused.is_none() && stays_guarded && self.caller.sees(from).is_dir() {
            self.state.moves.push((from.into(), to.into()));
        }
        refused
    }

    /// Has the review take a change at `path` for the run's, if that could make git run something.
    fn only_note(&mut self, path: &Path) -> Option<PathBuf> {
        let layout = &self.state.layout;
        let mut elsewhere = layout.unseen_hooks.iter().chain(&layout.included);
        let mut matters = elsewhere.any(|known| known.starts_with(path) || path.starts_with(known));
        if let Some(dot_git) = path.ancestors().find(|above| above.ends_with(".git")) {
            let is_new_module = path.starts_with(dot_git.join("modules")) && !self.caller.sees(path).exists();
            let part = self.part_of(dot_git, path);
            matters |= !matches!(part, Part::History | Part::Other) || (is_new_module && part == Part::Other);
            // Git makes sure of its folder at each `init`, which changes nothing.
            matters &= part != Part::Holder || !self.caller.sees(path).is_dir();
        } else if let Some((_, part)) = self.place_of(path) {
            matters |= !matches!(part, Part::History | Part::Other);
        }
        let is_guarded = self.area.holds(path) || self.place_of(path).is_some();
        if matters && is_guarded && !self.area.tops().any(|top| top == path) {
            self.state.heard.insert(path.into());
        }
        None
    }

    fn runs_the_same(&self, file: &Path, replacement: &Path) -> bool {
        let running = |text: &str| running_settings(file, text, self.area).0;
        let (old, new) = (self.caller.sees(file), self.caller.sees(replacement));
        let old = small_text(&old).unwrap_or_default();
        !new.is_symlink() && small_text(&new).is_some_and(|new| running(&new) == running(&old))
    }

    /// A `.git` that is a file or a link.
    fn is_guarded_entry(&self, path: &Path) -> bool {
        path.ends_with(".git")
            && self.guarded_entries().iter().any(|entry| entry == path)
            && self.place_of(path).is_none()
    }

    fn guarded_entries(&self) -> Vec<PathBuf> {
        let known = self.state.layout.entries.iter().chain(self.state.layout.folders.keys());
        known.filter(|entry| self.is_guarded(entry)).flat_map(|entry| self.names_of(entry)).collect()
    }

    /// `path`, and each name that it may have been given since by a move.
    fn names_of(&self, path: &Path) -> Vec<PathBuf> {
        let mut names = vec![path.to_path_buf()];
        for (from, to) in &self.state.moves {
            let moved: Vec<PathBuf> = names.iter().filter_map(|name| rebased(name, from, to)).collect();
            names.extend(moved);
            names.sort();
            names.dedup();
        }
        names
    }

    /// The guarded git folder that holds `path`.
    fn place_of(&self, path: &Path) -> Option<(PathBuf, Part)> {
        let has_dot_git = is_in_dot_git(path);
        let mut folders = self.state.layout.folders.keys().filter(|folder| self.is_guarded(folder));
        let folder = folders.find_map(|folder| match has_dot_git {
            true => self.names_of(folder).into_iter().find(|name| path.starts_with(name)),
            false => path.starts_with(folder).then(|| folder.clone()),
        })?;
        let part = self.part_of(&folder, path);
        Some((folder, part))
    }

    fn part_of(&self, git_dir: &Path, path: &Path) -> Part {
        let names: Vec<&str> =
            path.iter().skip(git_dir.iter().count()).map(|name| name.to_str().unwrap_or("?")).collect();
        match names[..] {
            [] | ["hooks" | "info" | "modules" | "worktrees"] => Part::Holder,
            ["hooks", ..] | ["info", "attributes"] => Part::Program,
            ["config" | "config.worktree"] => Part::Settings,
            ["commondir"] => {
                Part::Pointer(git_dir.parent().is_some_and(|above| above.ends_with("worktrees")))
            }
            ["worktrees", name, ..] => self.part_of(&git_dir.join("worktrees").join(name), path),
            ["modules", ..] => {
                // A submodule's name may have slashes in it.
                let inner = path.ancestors().take_while(|above| *above != git_dir.join("modules"));
                let own = inner.filter(|above| self.caller.sees(&above.join("HEAD")).is_file()).last();
                own.map_or(Part::Other, |own| self.part_of(own, path))
            }
            [first, ..] if HISTORY.split_whitespace().any(|name| name == first) => Part::History,
            _ => Part::Other,
        }
    }
}

fn is_a_hook(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("hooks"))
}

fn applies_a_stash(caller: &Caller<'_>) -> bool {
    let line = caller.process.command_line();
    let mut after = line.split(|byte| *byte == 0).skip_while(|word| *word != b"stash").skip(1);
    matches!(after.next(), Some(b"pop" | b"apply" | b"branch"))
}

fn is_in_dot_git(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}
