//! What one run did to each path. It is stored as the events that built it up, one line of JSON each, and each
//! is written before the change that it speaks of, so a run that is killed leaves a true record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::state::State;
use crate::{Change, Entry, Workspace, name};

/// A stretch in which only the run changed a path.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edit {
    pub before: State,
    /// None while the run may still be writing.
    pub after: Option<State>,
    /// False if it was made while a command that nothing watched was running, so that it may be anyone's.
    pub is_sure: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Event {
    Began {
        path: String,
        before: State,
    },
    Ended {
        path: String,
        after: State,
        is_sure: bool,
    },
    /// Something whose content is not recorded, such as a `node_modules`, was moved.
    Moved {
        from: String,
        to: String,
    },
    /// Too much has changed in this folder of installed packages to go on recording it.
    GaveUp {
        folder: String,
    },
    /// From now on, changes are or are no longer made without being announced.
    Unwatched(bool),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Edits {
    /// A path has several where someone else changed it in between, or may have.
    pub by_path: BTreeMap<String, Vec<Edit>>,
    pub moved: Vec<(String, String)>,
    pub given_up: Vec<String>,
    pub is_unwatched: bool,
}

/// The lines that [`Edits::parse`] reads.
pub(crate) fn log_of(events: impl Iterator<Item = Event>) -> serde_json::Result<Vec<u8>> {
    let lines = events.map(|event| Ok(serde_json::to_string(&event)? + "\n"));
    lines.collect::<Result<String, _>>().map(String::into_bytes)
}

impl Edits {
    /// A line that a kill cut short is passed over.
    pub fn parse(log: &[u8]) -> Self {
        let mut edits = Self::default();
        let events = log.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        events.for_each(|event| edits.apply(event));
        edits
    }

    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Began { path, before } => {
                let edits = self.by_path.entry(path).or_default();
                match edits.last_mut() {
                    Some(last) if last.after.is_none_or(|after| last.is_sure && after.is_same(before)) => {
                        last.after = None
                    }
                    _ => edits.push(Edit { before, after: None, is_sure: true }),
                }
            }
            Event::Ended { path, after, is_sure } => {
                let Some(edits) = self.by_path.get_mut(&path) else { return };
                if let Some(last) = edits.pop().filter(|last| !last.before.is_same(after)) {
                    edits.push(Edit { after: Some(after), is_sure: is_sure && last.is_sure, ..last });
                }
                if edits.is_empty() {
                    self.by_path.remove(&path);
                }
            }
            Event::Moved { from, to } => self.moved.push((from, to)),
            Event::GaveUp { folder } => {
                self.by_path.retain(|path, _| !name::is_within(path, &folder));
                self.given_up.push(folder);
            }
            Event::Unwatched(is_unwatched) => self.is_unwatched = is_unwatched,
        }
    }

    /// The fewest events that give these edits.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        let given_up = self.given_up.iter().map(|folder| Event::GaveUp { folder: folder.clone() });
        let edits = self.by_path.iter().flat_map(|(path, edits)| edits.iter().map(move |edit| (path, edit)));
        let edits = edits.flat_map(|(path, &Edit { before, after, is_sure })| {
            let ended = after.map(|after| Event::Ended { path: path.clone(), after, is_sure });
            [Event::Began { path: path.clone(), before }].into_iter().chain(ended)
        });
        let moved = self.moved.iter().map(|(from, to)| Event::Moved { from: from.clone(), to: to.clone() });
        given_up.chain(edits).chain(moved).chain(self.is_unwatched.then_some(Event::Unwatched(true)))
    }

    /// Adds changes that were only found by comparing trees. `had_folder` says which folders are not new.
    pub fn add_found(&mut self, changes: Vec<Change>, is_sure: bool, had_folder: impl Fn(&str) -> bool) {
        let mut add = |path: &str, before, after| {
            let edit = Edit { before, after: Some(after), is_sure };
            self.by_path.entry(path.into()).or_insert_with(|| vec![edit]);
        };
        for Change { path, before, after } in &changes {
            add(path, State::of(*before), State::of(*after));
        }
        for folder in changes.iter().flat_map(|change| name::parents(&change.path)) {
            if !had_folder(folder) {
                add(folder, State::Absent, State::Folder { mode: None });
            }
        }
    }

    /// What the run last left at `path`, if that is surely its own.
    pub fn left_at(&self, path: &str) -> Option<State> {
        self.by_path.get(path)?.last().filter(|last| last.is_sure)?.after
    }

    /// The content that undoing these edits needs, and what they left.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.by_path
            .values()
            .flatten()
            .flat_map(|edit| [Some(edit.before), edit.after])
            .flatten()
            .flat_map(State::entry)
    }
}

impl Workspace {
    /// The file `now` with `edits` taken out of it and others' lines left in. None if those cannot be told apart.
    pub(crate) fn without(&self, edits: &[Edit], now: Option<Entry>) -> Option<Option<Entry>> {
        edits.iter().rev().try_fold(now, |now, edit| {
            self.merge_lines(edit.after.map_or(now, State::entry), now, edit.before.entry())
        })
    }

    /// The same, or else the file as it was before the first of `edits`.
    pub(crate) fn without_or_before(&self, edits: &[Edit], now: Option<Entry>) -> Option<Entry> {
        self.without(edits, now).unwrap_or_else(|| edits.first()?.before.entry())
    }
}
