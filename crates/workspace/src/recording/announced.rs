//! Changes that are announced before they are made. The path's state is saved at once, and the path is then
//! pending: whatever happens to it is the run's doing until its new state has been noted.

use std::path::Path;

use collie_host::RealPath;
use collie_protocol::FileChange;

use super::generated::Treatment;
use super::other_writers::Opened;
use super::{Recording, RecordingState};
use crate::disk::{self, CWD};
use crate::edits::Event;
use crate::error::{Error, Result};
use crate::ignored::Maker;
use crate::limits::MAX_DEPTH;
use crate::state::{PathStatus, State};
use crate::{Workspace, name};

pub(super) struct Pending {
    writers: Vec<u64>,
    /// As it was at the latest announcement.
    status: PathStatus,
    /// The call that was announced last may not have been made yet.
    is_in_flight: bool,
    /// Some for a file that was there already, for as long as commands have only opened it.
    opened: Option<Opened>,
}

/// One tool call or command. Its paths stay pending no longer than it lives.
pub struct Writer {
    pub(super) recording: Recording,
    id: u64,
    /// It changed something without saying what, so the whole folder is compared until it ends.
    is_unwatched: bool,
}

impl Recording {
    pub fn writer(&self) -> Writer {
        let mut notes = self.notes();
        notes.writers += 1;
        Writer { recording: self.clone(), id: notes.writers, is_unwatched: false }
    }

    /// Whether no path is pending.
    pub fn is_settled(&self) -> bool {
        self.notes().pending.is_empty()
    }

    /// Notes the new state of each path that a command has finished writing, though the command may go on.
    pub fn catch_up(&self) -> Result<()> {
        self.notes().settle_written()
    }
}

impl Writer {
    /// Saves the file at `path`, wherever that is, before a tool writes it and makes the folders above it. After
    /// an error the path is recorded all the same, so the write may go on if the user accepts the loss.
    pub fn will_write(&mut self, path: &Path) -> Result<()> {
        let mut notes = self.recording.notes();
        let existing = path
            .ancestors()
            .find_map(|start| Some((start.real_path().ok()?, path.strip_prefix(start).ok()?)));
        let real = existing.map(|(start, rest)| start.components().chain(rest.components()).collect());
        let Some(path) = notes.workspace.inside(&real.unwrap_or_else(|| path.to_path_buf())) else {
            return Ok(());
        };
        notes.named.add(&path);
        let full = notes.workspace.path_of(&path);
        notes.names_of(&full, true).iter().try_for_each(|name| notes.announce(self.id, name))?;
        notes.announce_with_parents(self.id, &path).inspect_err(|_| {
            let status = PathStatus::at(&notes.workspace.path_of(&path));
            let _ = notes.hold_pending(self.id, &path, status, status.unread());
        })
    }

    /// Claims whatever next happens to the source files that the run has changed, as for a formatter of the user's.
    pub fn will_rewrite_own_files(&mut self) -> Result<()> {
        let notes = &mut *self.recording.notes();
        let is_source = |path: &&String| {
            let left = notes.edits.left_at(path).and_then(State::entry);
            left.is_some_and(|entry| !notes.workspace.is_large(entry.size)) && !notes.found.ignores(path)
        };
        let own: Vec<String> = notes.edits.by_path.keys().filter(is_source).cloned().collect();
        own.iter().try_for_each(|path| notes.announce(self.id, path))
    }

    /// Saves what is at `path` of the workspace.
    pub(crate) fn will_change(&mut self, path: &str) -> Result<()> {
        let mut notes = self.recording.notes();
        notes.named.add(path);
        notes.announce_with_parents(self.id, path)
    }

    /// As a watched command announces it.
    pub fn announce(&mut self, change: &FileChange) -> Result<()> {
        let mut notes = self.recording.notes();
        let adds_to_workspace = match change {
            FileChange::Write(path)
            | FileChange::Link { to: path, .. }
            | FileChange::Move { to: path, .. } => path.starts_with(notes.workspace.root()),
            FileChange::Mode(_) | FileChange::Remove(_) => false,
            FileChange::Unknown => true,
        };
        notes.has_written |= adds_to_workspace;
        match change {
            // `mkdir -p` tries to make folders that are there already.
            FileChange::Write(path) if disk::is_real_dir(path) => Ok(()),
            FileChange::Write(path) => notes.announce_write(self.id, path),
            FileChange::Link { from, to } => {
                notes.will_link(from, to);
                notes.announce_entry(self.id, to)
            }
            FileChange::Mode(path) | FileChange::Remove(path)
                if PathStatus::at(path) == PathStatus::Absent =>
            {
                Ok(())
            }
            FileChange::Mode(path) => notes.announce_in_place(self.id, path).map(drop),
            FileChange::Remove(path) => match notes.in_other_history(path) {
                Some(path) => notes.announce(self.id, &path),
                None => notes.announce_entry(self.id, path),
            },
            FileChange::Move { from, to } => {
                // Two folders can be exchanged.
                if disk::is_real_dir(to) {
                    notes.announce_move(self.id, to, from, 0)?;
                }
                notes.announce_move(self.id, from, to, 0)
            }
            FileChange::Unknown if self.is_unwatched => Ok(()),
            FileChange::Unknown => notes.start_comparing().map(|_| self.is_unwatched = true),
        }
    }

    /// Every call that this writer has announced has been made. Returns whether it still has a file open.
    pub fn has_paused(&self) -> Result<bool> {
        let mut notes = self.recording.notes();
        notes.other_writers.catch_up();
        let own = notes.pending.values_mut().filter(|pending| pending.writers == [self.id]);
        own.for_each(|pending| pending.is_in_flight = false);
        notes
            .settle_written()
            .map(|()| notes.pending.values().any(|pending| pending.writers.contains(&self.id)))
    }
}

impl Drop for Writer {
    /// What cannot be noted now stays pending, and is tried again when the recording finishes.
    fn drop(&mut self) {
        let mut notes = self.recording.notes();
        notes.pending.values_mut().for_each(|pending| pending.writers.retain(|id| *id != self.id));
        let _ = notes.settle(|pending| pending.writers.is_empty());
        if self.is_unwatched {
            let _ = notes.end_comparing();
        }
    }
}

impl RecordingState {
    fn announce_entry(&mut self, writer: u64, path: &Path) -> Result<()> {
        self.workspace.inside(path).map_or(Ok(()), |path| self.announce_unless_generated(writer, &path))
    }

    /// For a change that leaves the same file at `path`. Gives its path in the workspace, if that is recorded.
    fn announce_in_place(&mut self, writer: u64, path: &Path) -> Result<Option<String>> {
        let Some(inner) = self.workspace.inside(path) else { return Ok(None) };
        let earlier = self.pending.get_mut(&inner).map(|pending| pending.opened.take());
        self.announce_unless_generated(writer, &inner)?;
        let Some(pending) = self.pending.get_mut(&inner) else { return Ok(None) };
        pending.opened = earlier.unwrap_or_else(|| self.other_writers.watch(path, pending.status));
        Ok(Some(inner))
    }

    fn announce_write(&mut self, writer: u64, path: &Path) -> Result<()> {
        self.other_writers.catch_up();
        let inner = self.announce_in_place(writer, path)?;
        let opened = inner.as_ref().and_then(|path| self.pending.get_mut(path)?.opened.as_mut());
        opened.into_iter().for_each(|opened| opened.count += 1);
        let names = self.names_of(path, inner.is_some());
        names
            .iter()
            .filter(|name| Some(*name) != inner.as_ref())
            .try_for_each(|name| self.announce(writer, name))
    }

    /// The path, if it is in the records of another version control system than git, which has a guard of its own.
    fn in_other_history(&mut self, path: &Path) -> Option<String> {
        let path = self.workspace.relative(path)?;
        let folder =
            name::parents(&path).chain([&*path]).find(|folder| name::is_reserved(name::split(folder).1))?;
        name::OTHER_HISTORIES
            .contains(&name::split(folder).1)
            .then(|| self.other_histories.insert(folder.into()))?;
        Some(path)
    }

    fn announce_unless_generated(&mut self, writer: u64, path: &str) -> Result<()> {
        if self.pending.contains_key(path) {
            return self.announce(writer, path);
        }
        match self.generated.treatment(&self.workspace, &self.found, path) {
            Treatment::Record => self.announce(writer, path),
            Treatment::Skip => Ok(()),
            Treatment::GiveUp(folder) => {
                self.pending.retain(|path, _| !name::is_within(path, &folder));
                self.note(vec![Event::GaveUp { folder }])
            }
        }
    }

    fn announce_with_parents(&mut self, writer: u64, path: &str) -> Result<()> {
        for parent in name::parents(path) {
            if !disk::is_real_dir(&self.workspace.path_of(parent)) {
                self.announce(writer, parent)?;
            }
        }
        self.announce(writer, path)
    }

    /// Everything in a folder that moves is announced in both places, bar what is only noted as moved.
    fn announce_move(&mut self, writer: u64, from: &Path, to: &Path, depth: usize) -> Result<()> {
        let [source, target] = [from, to].map(|path| self.workspace.relative(path));
        let is_folder = disk::is_real_dir(from);
        let mut around = |path: &Option<String>| {
            let (folder, maker) = self.generated.around(&self.workspace, &self.found, path.as_ref()?)?;
            Some((Some(folder) == path.as_deref(), maker))
        };
        let (around_source, around_target) = (around(&source), around(&target));
        let is_repository = from.file_name().is_some_and(|file| name::is_reserved(&name::from_os(file)));
        if let (Some(from), Some(to)) = (&source, &target)
            && (is_repository || (is_folder && around_source.is_some_and(|(is_top, _)| is_top)))
        {
            self.generated.will_move(from, to);
            let is_new = !is_repository
                && self.edits.by_path.get(from).is_some_and(|it| it[0].before == State::Absent);
            return self.note(Vec::from_iter(
                (!is_new).then(|| Event::Moved { from: from.clone(), to: to.clone() }),
            ));
        }
        let [source, target] = [from, to].map(|path| self.workspace.inside(path));
        for path in source.iter().chain(&target) {
            self.announce_unless_generated(writer, path)?;
        }
        let is_skipped = |path: &Option<String>, around: Option<(bool, Maker)>| {
            let is_given_up = |path: &String| self.edits.given_up.iter().any(|it| name::is_within(path, it));
            path.as_ref().is_none_or(is_given_up) || around.is_some_and(|(_, maker)| maker == Maker::Build)
        };
        if !is_folder
            || depth > MAX_DEPTH
            || (is_skipped(&source, around_source) && is_skipped(&target, around_target))
        {
            return Ok(());
        }
        let names = disk::open_dir(CWD, from.as_os_str()).and_then(|(dir, _)| disk::list(&dir));
        names.unwrap_or_default().iter().try_for_each(|(child, _)| {
            self.announce_move(writer, &name::under(from, child), &name::under(to, child), depth + 1)
        })
    }

    fn announce(&mut self, writer: u64, path: &str) -> Result<()> {
        let status = self.workspace.status(path);
        if let Some(pending) = self.pending.get_mut(path) {
            pending.writers.extend(Some(writer).filter(|writer| !pending.writers.contains(writer)));
            // The run may now be putting another file at the path.
            if let Some(opened) = pending.opened.take() {
                self.other_writers.had_another_writer(&opened, status);
            }
            (pending.status, pending.is_in_flight) = (status, true);
            return Ok(());
        }
        // What the run itself left there needs no saving.
        let own = self.edits.left_at(path).filter(|left| left.is_same(self.workspace.examine(path, status)));
        let before = own.map_or_else(|| self.save_even_if_closed(path, status), Ok)?;
        self.hold_pending(writer, path, status, before)
    }

    fn hold_pending(&mut self, writer: u64, path: &str, status: PathStatus, before: State) -> Result<()> {
        self.note(vec![Event::Began { path: path.into(), before }])?;
        self.pending
            .insert(path.into(), Pending { writers: vec![writer], status, is_in_flight: true, opened: None });
        Ok(())
    }

    /// A file can be deleted by an owner who has taken away their own right to read it.
    fn save_even_if_closed(&mut self, path: &str, status: PathStatus) -> Result<State> {
        let (saved, full) = (self.workspace.save(path, status, &mut self.room), self.workspace.path_of(path));
        match (&saved, status) {
            (Err(Error::Io { .. }), PathStatus::File { mode, .. })
                if mode & 0o400 == 0 && disk::set_mode(&full, mode | 0o400).is_ok() =>
            {
                let saved = self.workspace.save(path, status, &mut self.room);
                let _ = disk::set_mode(&full, mode);
                saved
            }
            _ => saved,
        }
    }

    /// Settles the paths whose announced change has been made, and that nothing has open for writing. A large file
    /// waits for its writer's end, as it may be read again each time.
    pub(super) fn settle_written(&mut self) -> Result<()> {
        let workspace = &self.workspace;
        let is_written = |(path, pending): &(&String, &Pending)| {
            let now = workspace.status(path);
            (now != pending.status || !pending.is_in_flight)
                && !workspace.is_large(now.size())
                && disk::is_open_for_writing(&workspace.path_of(path)) == Some(false)
        };
        let written = self.pending.iter().filter(is_written).map(|(path, _)| path.clone()).collect();
        self.settle_paths(written)
    }

    pub(super) fn settle(&mut self, is_due: impl Fn(&Pending) -> bool) -> Result<()> {
        let due = self.pending.iter().filter(|(_, pending)| is_due(pending));
        self.settle_paths(due.map(|(path, _)| path.clone()).collect())
    }

    fn settle_paths(&mut self, paths: Vec<String>) -> Result<()> {
        let mut events = Vec::with_capacity(paths.len());
        for path in &paths {
            let status = self.workspace.status(path);
            let after = self.state_left(path, status);
            let opened = self.pending.get_mut(path).and_then(|pending| pending.opened.take());
            let is_sure =
                !opened.is_some_and(|opened| self.other_writers.had_another_writer(&opened, status));
            self.inventory.iter_mut().for_each(|inventory| inventory.set(path, status, after, is_sure));
            events.push(Event::Ended { path: path.clone(), after, is_sure });
        }
        self.note(events)?;
        paths.iter().for_each(|path| drop(self.pending.remove(path)));
        Ok(())
    }

    /// The run's own version is saved where a verdict or a diff may need it after someone else has written over it.
    pub(super) fn state_left(&mut self, path: &str, status: PathStatus) -> State {
        let is_needed = !self.workspace.is_large(status.size())
            && (self.named.is_exactly(path) || !self.found.ignores(path));
        let saved = is_needed.then(|| self.workspace.save(path, status, &mut self.room).ok()).flatten();
        saved.unwrap_or_else(|| self.workspace.examine(path, status))
    }
}

impl Workspace {
    /// `path` as a tree would spell it, if it is in the root and may be recorded.
    pub(crate) fn inside(&self, path: &Path) -> Option<String> {
        self.relative(path).filter(|path| path.is_empty() || name::is_valid(path))
    }

    /// What is at `path`. Nothing is, if a link stands where one of its folders should.
    pub(crate) fn status(&self, path: &str) -> PathStatus {
        let found = PathStatus::at(&self.path_of(path));
        let is_link = |folder| self.path_of(folder).is_symlink();
        if found != PathStatus::Absent && name::parents(path).any(is_link) {
            PathStatus::Absent
        } else {
            found
        }
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let is_own = |path: &String| self.0.excluded.as_ref().is_some_and(|own| name::is_within(path, own));
        Some(name::of_path(path.strip_prefix(self.root()).ok()?)).filter(|path| !is_own(path))
    }
}
