//! Undo and redo, as part of a session's record.

use collie_protocol::{EventKind, UndoRecord};
use collie_runtime::undo::{Checkpoint, CheckpointId, History, Plan, Undone};
use collie_runtime::{Host, StartError};

use crate::session::{journal, save_standing};
use crate::{OnChange, Session};

impl Session {
    /// Carries `plan` out. This session records it, and so do those that hold the undone run, so that their models
    /// are told and their verdicts follow.
    pub fn undo(
        &self,
        host: &Host,
        history: &History,
        plan: &Plan,
        on_change: Option<OnChange>,
    ) -> Result<Undone, StartError> {
        let (checkpoints, journal) = (history.checkpoints()?, journal(host)?);
        let show = on_change.map(|on_change| self.item_maker(host, on_change)).transpose()?;
        let undone = history.undo(plan)?;
        // Undoing an undo puts the run's change back.
        let earlier = |later: &&Checkpoint| checkpoints.iter().find(|each| Some(each.id) == later.undoes());
        let chain: Vec<&Checkpoint> =
            std::iter::successors(Some(&plan.undo.checkpoint), earlier).take(checkpoints.len() + 1).collect();
        let run = chain.last().copied().unwrap_or(&plan.undo.checkpoint);
        let event = EventKind::Undo(UndoRecord {
            undone: chain.len() % 2 == 1,
            label: run.label.clone(),
            checkpoint: run.id.0,
            files: plan.diffstat.clone(),
            redo: undone.redo.map(|id| id.0),
        });
        show.iter().for_each(|show| show(event.clone()));
        self.store(host, event.clone())?;
        let mut others = journal.sessions_with_run(&run.session, run.id.0)?;
        others.retain(|id| Some(id) != self.id().as_ref());
        others.iter().try_for_each(|id| journal.add_event(id, event.clone()))?;
        self.id().iter().chain(&others).try_for_each(|id| save_standing(host, id))?;
        Ok(undone)
    }
}

/// An undo can itself be undone. Gives the end of that chain, and whether it leaves `id` undone.
pub fn undo_chain(checkpoints: &[Checkpoint], id: CheckpointId) -> (CheckpointId, bool) {
    let (mut last, mut is_undone) = (id, false);
    while let Some(undo) = checkpoints.iter().find(|each| each.id > last && each.undoes() == Some(last)) {
        (last, is_undone) = (undo.id, !is_undone);
    }
    (last, is_undone)
}
