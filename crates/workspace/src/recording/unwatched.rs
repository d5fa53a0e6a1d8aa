//! Changes by a command that nothing watches. The folder is listed before and after it, and what differs is
//! taken for the run's, though without being sure. Whatever it might destroy has to be saved beforehand.

use std::collections::{HashMap, HashSet};

use super::{Recording, RecordingState};
use crate::disk::{self, CWD, Opened};
use crate::edits::{Edits, Event};
use crate::error::Result;
use crate::ignored::{MadeByTools, Maker, is_throwaway};
use crate::limits::MAX_DEPTH;
use crate::name;
use crate::state::{PathStatus, State};

/// Of the ignored and large files that the command does not name, only this many of the smallest are saved.
const MOST_FILES_SAVED: usize = 20_000;

#[derive(Default)]
pub(super) struct Inventory {
    known: HashMap<String, Known>,
    /// The generated folders and repositories, by inode. Only a move of one is noticed.
    sealed: HashMap<u64, String>,
    /// How many unwatched commands are running.
    commands: usize,
    /// When the folder was last listed, by the file system's clock.
    listed: u64,
    is_capped: bool,
}

#[derive(Clone, Copy)]
struct Known {
    status: PathStatus,
    state: State,
    is_saved: bool,
}

#[derive(Default)]
pub(super) struct Listing {
    pub found: HashMap<String, PathStatus>,
    sealed: HashMap<u64, String>,
    is_capped: bool,
}

impl Inventory {
    /// What is surely the run's own counts as saved, since nobody else would lose it.
    pub fn set(&mut self, path: &str, status: PathStatus, state: State, is_saved: bool) {
        match status {
            PathStatus::Absent => self.known.remove(path),
            _ => self.known.insert(path.into(), Known { status, state, is_saved }),
        };
    }

    /// A file that was written within a tick of the last listing may have changed since without a trace.
    fn is_unchanged_file(&self, path: &str, now: PathStatus) -> Option<Known> {
        let known = self.known.get(path).filter(|known| known.status == now)?;
        let is_racy = matches!(now, PathStatus::File { stamp, .. } if stamp.ctime >= self.listed);
        let is_unread = known.state == now.unread();
        (!is_racy || is_unread).then_some(*known)
    }
}

/// Lasts as long as a command that nothing watches. Dropping it ends it too.
pub struct Unwatched {
    recording: Option<Recording>,
    /// The files that the run has named and that could not be saved.
    pub at_risk: Vec<String>,
}

impl Recording {
    pub fn unwatched(&self) -> Result<Unwatched> {
        Ok(Unwatched { at_risk: self.notes().start_comparing()?, recording: Some(self.clone()) })
    }
}

impl Unwatched {
    pub fn end(mut self) -> Result<()> {
        self.recording.take().map_or(Ok(()), |recording| recording.notes().end_comparing())
    }
}

impl Drop for Unwatched {
    fn drop(&mut self) {
        let _ = self.recording.take().map(|recording| recording.notes().end_comparing());
    }
}

impl RecordingState {
    pub(super) fn start_comparing(&mut self) -> Result<Vec<String>> {
        self.compare()?;
        let (listed, listing) = (disk::nanos(self.workspace.now()?), self.list());
        let old = self.inventory.take().unwrap_or_default();
        let (mut known, mut unsaved) = (HashMap::with_capacity(listing.found.len()), Vec::new());
        for (path, status) in listing.found {
            let scanned = || {
                let entry = self.workspace.scanned_entry(&path, status)?;
                let is_saved = !self.workspace.is_large(entry.size) || self.workspace.has_saved(&entry);
                Some(Known { status, state: status.holding(entry), is_saved })
            };
            let unread = || Known {
                status,
                state: status.unread(),
                is_saved: !matches!(status, PathStatus::File { .. }),
            };
            let file = old.is_unchanged_file(&path, status).or_else(scanned).unwrap_or_else(unread);
            unsaved.extend((!file.is_saved).then(|| (status.size(), path.clone())));
            known.insert(path, file);
        }
        unsaved.sort();

        let (mut budget, mut at_risk) = (self.workspace.0.limits.saved_in_advance, Vec::new());
        for (index, (size, path)) in unsaved.into_iter().enumerate() {
            budget = budget.saturating_sub(size);
            let is_named = self.named.matches(&path);
            let is_source = !self.workspace.is_large(size) && !self.found.ignores(&path);
            let is_due = is_named || is_source || (budget > 0 && index < MOST_FILES_SAVED);
            let Some(file) = known.get_mut(&path).filter(|_| is_due) else { continue };
            match self.workspace.save(&path, file.status, &mut self.room) {
                Ok(state) => (file.state, file.is_saved) = (state, true),
                Err(_) => at_risk.extend(is_named.then_some(path)),
            }
        }
        let (sealed, is_capped) = (listing.sealed, listing.is_capped);
        self.inventory = Some(Inventory { known, sealed, commands: old.commands + 1, listed, is_capped });
        self.note(vec![Event::Unwatched(true)]).map(|()| at_risk)
    }

    pub(super) fn end_comparing(&mut self) -> Result<()> {
        self.compare()?;
        let Some(inventory) = self.inventory.as_mut().filter(|it| it.commands > 0) else { return Ok(()) };
        inventory.commands -= 1;
        if inventory.commands == 0 { self.note(vec![Event::Unwatched(false)]) } else { Ok(()) }
    }

    pub(super) fn stop_comparing(&mut self) -> Result<()> {
        self.inventory.iter_mut().for_each(|inventory| inventory.commands = inventory.commands.min(1));
        self.end_comparing()
    }

    /// If an unwatched command is running, takes what has changed since the last listing for its doing.
    pub(super) fn compare(&mut self) -> Result<()> {
        let Some(mut inventory) = self.inventory.take_if(|inventory| inventory.commands > 0) else {
            return Ok(());
        };
        let events = self.differences(&mut inventory);
        self.inventory = Some(inventory);
        self.note(events?)
    }

    fn differences(&mut self, inventory: &mut Inventory) -> Result<Vec<Event>> {
        let (listed, listing) = (disk::nanos(self.workspace.now()?), self.list());
        let by_other_runs = self.workspace.0.data.checkpoints.edits_since(inventory.listed, self.checkpoint);
        let gone = inventory.known.keys().filter(|path| !listing.found.contains_key(*path));
        // A listing also lacks what is past its cap, and what is in a folder that has become a generated one.
        let gone = gone.filter(|path| self.workspace.status(path) == PathStatus::Absent);
        let mut candidates: Vec<_> = gone.map(|path| (path.clone(), PathStatus::Absent)).collect();
        let is_suspect = |(path, status): &(String, PathStatus)| {
            let may_be_old = inventory.is_capped && !inventory.known.contains_key(path);
            let is_old = |status: &PathStatus| !matches!(status, PathStatus::File { stamp, .. } if stamp.ctime >= inventory.listed);
            inventory.is_unchanged_file(path, *status).is_none() && !(may_be_old && is_old(status))
        };
        candidates.extend(listing.found.into_iter().filter(is_suspect));
        candidates.retain(|(path, _)| !self.pending.contains_key(path));

        let mut events = self.moves(inventory, &listing.sealed, &mut candidates);
        let vanished = candidates.iter().filter(|(_, status)| *status == PathStatus::Absent);
        let vanished: HashSet<_> =
            vanished.filter_map(|(path, _)| inventory.known.get(path)?.status.identity()).collect();
        let mut made_by_tools = MadeByTools::default();
        for (path, status) in candidates {
            let before = inventory.known.get(&path).map_or(State::Absent, |known| known.state);
            let after = self.state_left(&path, status);
            let is_theirs = |theirs: &Edits| {
                let last = theirs.by_path.get(&path).and_then(|edits| edits.last());
                last.is_some_and(|last| last.is_sure && last.after.is_none_or(|left| left.is_same(after)))
            };
            let is_theirs = by_other_runs.iter().any(is_theirs);
            let has_moved =
                status == PathStatus::Absent || status.identity().is_some_and(|it| vanished.contains(&it));
            let is_sure = self.named.matches(&path)
                || (has_moved && self.named.covers(&path))
                || after.entry().or(before.entry()).is_none()
                || (before != State::Absent
                    && self.found.ignores(&path)
                    && made_by_tools.holds(&self.workspace, &path));
            let is_own = !is_theirs && !before.is_same(after);
            inventory.set(&path, status, after, (is_own && is_sure) || after.entry().is_none());
            if is_own {
                events.extend([
                    Event::Began { path: path.clone(), before },
                    Event::Ended { path, after, is_sure },
                ]);
            }
        }
        (inventory.listed, inventory.sealed) = (listed, listing.sealed);
        Ok(events)
    }

    /// What was not saved but has only moved. Files that did are taken out of `candidates`.
    fn moves(
        &mut self,
        inventory: &mut Inventory,
        sealed: &HashMap<u64, String>,
        candidates: &mut Vec<(String, PathStatus)>,
    ) -> Vec<Event> {
        let gone =
            candidates.iter().filter(|(_, status)| *status == PathStatus::Absent).filter_map(|(path, _)| {
                let known = inventory.known.get(path).filter(|known| !known.is_saved)?;
                Some((known.status.identity()?, path.clone())).filter(|_| self.found.get(path).is_none())
            });
        let gone: HashMap<_, _> = gone.collect();
        let mut moved = Vec::new();
        for (to, status) in
            candidates.iter().filter(|(path, _)| !gone.is_empty() && !inventory.known.contains_key(path))
        {
            moved.extend(
                status
                    .identity()
                    .and_then(|it| gone.get(&it))
                    .map(|from| (from.clone(), to.clone(), *status)),
            );
        }
        let ends: HashSet<&String> = moved.iter().flat_map(|(from, to, _)| [from, to]).collect();
        candidates.retain(|(path, _)| !ends.contains(path));
        let mut events = Vec::new();
        for (from, to, status) in moved {
            inventory.known.remove(&from);
            inventory.known.insert(to.clone(), Known { status, state: status.unread(), is_saved: false });
            events.push(Event::Moved { from, to });
        }
        for (inode, to) in sealed {
            // An inode's number is used again, so only a folder of the same name is taken for the same one.
            let is_it = |from: &&String| *from != to && name::split(from).1 == name::split(to).1;
            let from = inventory.sealed.get(inode).filter(is_it);
            events.extend(from.map(|from| Event::Moved { from: from.clone(), to: to.clone() }));
        }
        events
    }

    pub(super) fn list(&mut self) -> Listing {
        let mut listing = Listing::default();
        listing.found.insert(String::new(), PathStatus::at(self.workspace.root()));
        if let Ok((top, _)) = disk::open_dir(CWD, self.workspace.root().as_os_str()) {
            let mut ignored = Vec::new();
            self.list_folder(&top, "", 0, &mut listing, &mut Some(&mut ignored));
            // Ignored folders come last, so that a vast one cannot use up the cap before the source is listed.
            for folder in ignored {
                if let Ok((dir, _)) = disk::open_dir(CWD, self.workspace.path_of(&folder).as_os_str()) {
                    self.list_folder(&dir, &folder, 0, &mut listing, &mut None);
                }
            }
        }
        listing
    }

    fn list_folder(
        &mut self,
        dir: &Opened,
        folder: &str,
        depth: usize,
        listing: &mut Listing,
        for_later: &mut Option<&mut Vec<String>>,
    ) {
        if depth > MAX_DEPTH || listing.found.len() > self.workspace.0.limits.files {
            return listing.is_capped = true;
        }
        for (child, _) in disk::list(dir).unwrap_or_default() {
            let (path, status) = (name::join(folder, &child), PathStatus::of(disk::stat_in(dir, &child)));
            let is_reserved = name::is_reserved(&child) || self.workspace.0.excluded.as_ref() == Some(&path);
            match status {
                PathStatus::Folder { inode, .. } if is_reserved || self.is_sealed(&path) => {
                    listing.sealed.extend((inode != 0).then_some((inode, path)));
                    continue;
                }
                PathStatus::Folder { .. } => match for_later.as_mut().filter(|_| self.found.ignores(&path)) {
                    Some(later) => later.push(path.clone()),
                    None => {
                        if let Ok((inner, _)) = disk::open_dir(dir, &name::to_os(&child)) {
                            self.list_folder(&inner, &path, depth + 1, listing, for_later);
                        }
                    }
                },
                PathStatus::File { .. } if !is_reserved && !self.is_sealed_file(&path) => {}
                _ => continue,
            }
            listing.found.insert(path, status);
        }
    }

    /// Whether `path` is one that no listing has, so that its changes show only in a snapshot.
    pub(super) fn is_unlisted(&self, path: &str) -> bool {
        self.inventory.is_some()
            && (self.is_sealed_file(path) || name::parents(path).any(|it| self.is_sealed(it)))
    }

    fn is_sealed(&self, folder: &str) -> bool {
        !self.found.holds(folder) && Maker::of(&self.workspace.path_of(folder)).is_some()
    }

    fn is_sealed_file(&self, path: &str) -> bool {
        is_throwaway(name::split(path).1) && self.found.get(path).is_none()
    }
}
