//! Records which changes in a workspace are one run's own, and saves whatever those changes destroy.
//!
//! The run's file tools, and its commands where the system can watch them, announce each change before it is
//! made (`announced`). Around any other command the whole folder is compared (`unwatched`). Whatever else
//! differs from the start is someone else's (`account`).

mod account;
mod announced;
mod earlier;
mod generated;
#[cfg(all(test, unix))]
mod interleaving;
mod links;
mod named;
mod other_writers;
mod recorder;
mod unwatched;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

pub use self::account::Account;
use self::announced::Pending;
pub use self::announced::Writer;
use self::generated::Generated;
use self::links::Links;
use self::named::Named;
use self::other_writers::OtherWriters;
pub use self::recorder::Recorder;
use self::unwatched::Inventory;
pub use self::unwatched::Unwatched;
use crate::content::CopyAllowance;
use crate::disk::Lock;
use crate::edits::{Edit, Edits, Event, log_of};
use crate::error::{IoContext, Result};
use crate::ignored::is_a_tools_cache;
use crate::state::State;
use crate::{CheckpointId, Tree, Workspace, name};

/// Clones share everything. Nothing is written to disk before [`Recording::begin`] or the first change.
#[derive(Clone)]
pub struct Recording(Arc<Mutex<RecordingState>>);

/// All that a recording knows.
pub(crate) struct RecordingState {
    workspace: Workspace,
    session: String,
    label: String,
    held_by: Option<String>,
    /// The files as the run found them.
    found: Tree,
    /// Those files without the work that is not part of the run's starting point.
    start: Tree,
    /// Edits by earlier runs that are judged with this one, though they are undone by themselves.
    inherited: BTreeMap<String, Edit>,
    /// Files of the earlier runs that someone edited before this one began. It goes on from their version.
    taken_over: HashSet<String>,
    /// The checkpoints of runs that had ended when this one began. None if other runs are not to be left out.
    ended_before: Option<HashSet<CheckpointId>>,
    edits: Edits,
    checkpoint: Option<CheckpointId>,
    /// Open from [`Recording::begin`] to [`Recording::finish`].
    log: Option<Lock>,
    pending: HashMap<String, Pending>,
    writers: u64,
    generated: Generated,
    named: Named,
    links: Links,
    other_writers: OtherWriters,
    /// Folders such as `.hg` from which something was removed.
    other_histories: HashSet<String>,
    /// None until something runs unwatched.
    inventory: Option<Inventory>,
    room: CopyAllowance,
    refusals: Vec<String>,
    /// A watched command has announced a write in the workspace since this was last asked.
    has_written: bool,
}

impl Workspace {
    /// Starts to record a run of `session`. `found` is the latest snapshot.
    pub fn record(&self, session: &str, label: &str, found: Tree) -> Recording {
        Recording(Arc::new(Mutex::new(RecordingState {
            workspace: self.clone(),
            session: session.into(),
            label: label.into(),
            held_by: None,
            start: found.clone(),
            found,
            inherited: BTreeMap::new(),
            taken_over: HashSet::new(),
            ended_before: None,
            edits: Edits::default(),
            checkpoint: None,
            log: None,
            pending: HashMap::new(),
            writers: 0,
            generated: Generated::default(),
            named: Named::default(),
            links: Links::default(),
            other_writers: OtherWriters::default(),
            other_histories: HashSet::new(),
            inventory: None,
            room: CopyAllowance { most: self.0.limits.saved_bytes, used: 0 },
            refusals: Vec::new(),
            has_written: false,
        })))
    }
}

impl Recording {
    pub fn found(&self) -> Tree {
        self.notes().found.clone()
    }

    /// The tree that the run's change is measured from, as far as is known without another look.
    pub fn start(&self) -> Tree {
        self.notes().start.clone()
    }

    /// Opens the run's checkpoint, which shows other runs that this one is at work.
    pub fn begin(&self) -> Result<()> {
        self.notes().begin()
    }

    /// Says that the run means to change these paths, which may hold wildcards. A change to one is then its own
    /// even if nothing watched it, and is listed even if git ignores it.
    pub fn name(&self, paths: &[PathBuf]) {
        let notes = &mut *self.notes();
        paths.iter().filter_map(|path| notes.workspace.inside(path)).for_each(|path| notes.named.add(&path));
    }

    /// Whether the run may have written at or below the ignored entry `path`.
    pub fn may_have_touched(&self, path: &str) -> bool {
        let notes = self.notes();
        let below = notes.edits.by_path.range(format!("{path}/")..format!("{path}0")).next();
        notes.inventory.is_some()
            || notes.generated.was_touched(path)
            || notes.edits.by_path.contains_key(path)
            || below.is_some()
    }

    /// Whether a command may have written any file, ignored or not, since the last call.
    pub fn take_has_written(&self) -> bool {
        let mut notes = self.notes();
        std::mem::take(&mut notes.has_written) || notes.inventory.is_some() || notes.log.is_none()
    }

    /// Why changes were refused since the last call, each as a sentence.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.notes().refusals)
    }

    /// Closes the checkpoint, or drops it if nothing in it is worth an undo. A later change opens it again.
    pub fn finish(&self) -> Result<Option<CheckpointId>> {
        let mut notes = self.notes();
        if notes.log.is_none() {
            return Ok(notes.checkpoint);
        }
        notes.stop_comparing()?;
        notes.settle(|_| true)?;
        notes.close()
    }

    /// Opens a checkpoint that a plain `undo` passes over.
    pub(crate) fn begin_undone(&self) -> Result<()> {
        let mut notes = self.notes();
        notes.begin()?;
        notes
            .checkpoint
            .iter()
            .try_for_each(|id| notes.workspace.0.data.checkpoints.update(*id, |it| it.undone = true))
    }

    pub(crate) fn workspace(&self) -> Workspace {
        self.notes().workspace.clone()
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, RecordingState> {
        self.0.lock()
    }
}

impl RecordingState {
    fn begin(&mut self) -> Result<()> {
        if self.log.is_some() {
            return Ok(());
        }
        let checkpoints = &self.workspace.0.data.checkpoints;
        let (id, log) = match self.checkpoint.filter(|id| checkpoints.update(*id, |it| it.end = None).is_ok())
        {
            Some(id) => (id, checkpoints.open_edits(id)?),
            None => {
                let held_by = self.held_by.as_deref();
                let begun =
                    self.workspace.begin_checkpoint(&self.session, &self.label, &self.start, held_by)?;
                append(&self.workspace, &begun.1, self.edits.events())?;
                begun
            }
        };
        (self.checkpoint, self.log) = (Some(id), Some(log));
        Ok(())
    }

    /// Content goes to disk before the events that speak of it.
    pub(crate) fn note(&mut self, events: Vec<Event>) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        self.begin()?;
        self.workspace.0.data.store.flush()?;
        self.log.iter().try_for_each(|log| append(&self.workspace, log, events.iter().cloned()))?;
        events.into_iter().for_each(|event| self.edits.apply(event));
        Ok(())
    }

    fn close(&mut self) -> Result<Option<CheckpointId>> {
        let Some(id) = self.checkpoint else { return Ok(None) };
        let account = self.account()?;
        let checkpoints = &self.workspace.0.data.checkpoints;
        if self.is_worth_an_undo(&account) {
            let (start, end) = (self.workspace.keep(&account.start)?, self.workspace.keep(&account.end)?);
            checkpoints.write_edits(id, &self.edits)?;
            checkpoints.update(id, |checkpoint| (checkpoint.start, checkpoint.end) = (start, Some(end)))?;
        } else {
            checkpoints.remove(id)?;
            self.checkpoint = None;
        }
        self.log = None;
        Ok(self.checkpoint)
    }

    /// A run that only left new ignored files behind, as a build does, would stand between `undo` and real work.
    fn is_worth_an_undo(&self, account: &Account) -> bool {
        let matters = |(path, edits): (&String, &Vec<Edit>)| {
            let was_there = edits.iter().any(|edit| edit.before != State::Absent);
            let is_only_a_cache =
                is_a_tools_cache(name::split(path).1) && self.workspace.path_of(path).is_file();
            (was_there && !is_only_a_cache) || account.end.get(path).is_some() || self.named.is_exactly(path)
        };
        !self.edits.moved.is_empty() || self.edits.by_path.iter().any(matters)
    }
}

fn append(workspace: &Workspace, log: &Lock, events: impl Iterator<Item = Event>) -> Result<()> {
    let dir = &workspace.0.data.dir;
    (&log.0).write_all(&log_of(events).doing("write to", dir)?).doing("write to", dir)
}
