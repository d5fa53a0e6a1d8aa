//! What a turn did to the files: its diff, and taking it back.

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use collie_protocol::text::{head, some_of};
use collie_runtime::undo::{Checkpoint, CheckpointId, History};
use collie_store::SessionInfo;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Routes, Shared};
use crate::app::App;
use crate::failure::{Body, Failure, Reply, blocking};
use crate::transcript::{PUT_BACK, Turn, UNDID};

const MAX_FILE_DIFF: usize = 512 << 10;
const MAX_WHOLE_DIFF: usize = 8 << 20;
const UNDO_LABEL: &str = "undo of ";

pub(super) fn routes() -> Routes {
    Router::new()
        .route("/api/threads/{id}/changes/{checkpoint}", get(diff))
        .route("/api/threads/{id}/changes/{checkpoint}/undo", post(undo))
}

/// Those of one project, newest first.
pub(super) struct Checkpoints(Vec<Checkpoint>);

impl Checkpoints {
    /// There are none if the project has gone, and its conversation can still be read.
    pub fn of(app: &App, thread: &SessionInfo) -> Self {
        Self(history(app, thread).and_then(|history| Ok(history.checkpoints()?)).unwrap_or_default())
    }

    /// Each turn's checkpoint, or null. Two turns can start from the same files, so order decides.
    pub fn matched_to(&self, turns: &[Turn]) -> Vec<Value> {
        let mut unmatched: Vec<&Checkpoint> =
            self.0.iter().filter(|each| !each.label.starts_with(UNDO_LABEL)).collect();
        let mut describe = |turn: &Turn| {
            let receipt = turn.receipt.as_ref().filter(|receipt| !receipt.changed.is_empty())?;
            let is_its = |each: &&Checkpoint| {
                each.session == receipt.session && Some(&each.start) == receipt.start_tree.as_ref()
            };
            let checkpoint = unmatched.remove(unmatched.iter().position(is_its)?);
            Some(json!({"id": checkpoint.id, "undone": self.last_word_on(checkpoint.id).1}))
        };
        let mut matched: Vec<Value> =
            turns.iter().rev().map(|turn| describe(turn).unwrap_or_default()).collect();
        matched.reverse();
        matched
    }

    /// An undo can itself be undone. Gives the end of that chain, and whether it leaves `id` undone.
    fn last_word_on(&self, id: CheckpointId) -> (CheckpointId, bool) {
        let (mut last, mut is_undone) = (id, false);
        while let Some(undo) =
            self.0.iter().find(|each| each.id.0 > last.0 && each.label == format!("{UNDO_LABEL}{last}"))
        {
            (last, is_undone) = (undo.id, !is_undone);
        }
        (last, is_undone)
    }
}

fn history(app: &App, thread: &SessionInfo) -> Result<History, Failure> {
    Ok(History::of(&app.host()?, thread.workspace.as_ref())?)
}

fn not_kept() -> Failure {
    Failure::missing("that change is no longer kept.")
}

async fn diff(State(app): Shared, Path((id, checkpoint)): Path<(String, u64)>) -> Reply {
    blocking(move || {
        let session = app.journal()?.find(&id)?;
        let (history, secrets) =
            (history(&app, &session)?, app.host()?.secrets_in(session.workspace.as_ref()));
        secrets.refresh();
        let checkpoint =
            history.checkpoints()?.into_iter().find(|each| each.id.0 == checkpoint).ok_or_else(not_kept)?;
        let mut room = MAX_WHOLE_DIFF;
        let files = history.changes_in(&checkpoint)?.into_iter().map(|(file, patch)| {
            let patch = secrets.redacted(&patch);
            let shown = head(&patch, room.min(MAX_FILE_DIFF));
            room -= shown.len();
            json!({
                "path": file.path,
                "added": file.added,
                "removed": file.removed,
                "binary": file.binary,
                "diff": shown,
                "cut": shown.len() < patch.len(),
            })
        });
        Ok(Json(json!({"files": files.collect::<Vec<_>>()})))
    })
    .await
}

#[derive(Deserialize)]
struct Wish {
    /// The state that is wanted, so that two pages asking at once do not cancel each other out.
    undone: bool,
    #[serde(default)]
    overwrite: bool,
}

async fn undo(
    State(app): Shared,
    Path((id, checkpoint)): Path<(String, u64)>,
    Body(wish): Body<Wish>,
) -> Reply {
    blocking(move || {
        let thread = app.journal()?.find(&id)?;
        if app.runs.under_way().iter().any(|run| run.place.workspace == thread.workspace) {
            return Err(Failure::conflict("a run is at work in this project. Wait for it, or stop it."));
        }
        let history = history(&app, &thread)?;
        let (last, is_undone) = Checkpoints(history.checkpoints()?).last_word_on(CheckpointId(checkpoint));
        if is_undone == wish.undone {
            return Ok(Json(json!({"done": true, "restored": [], "not_kept": []})));
        }
        let plan = history.plan(Some(last))?.ok_or_else(not_kept)?;
        if !plan.conflicts().is_empty() && !wish.overwrite {
            return Ok(Json(json!({"done": false, "conflicts": plan.conflicts()})));
        }
        history.undo(&plan)?;
        let restored: Vec<&str> = plan.diffstat.iter().map(|file| file.path.as_str()).collect();
        let lead = if wish.undone { UNDID } else { PUT_BACK };
        app.runs.note_aside(&thread.id, format!("{lead}{}.", some_of(&restored)));
        Ok(Json(json!({"done": true, "restored": restored, "not_kept": plan.undo.not_kept})))
    })
    .await
}
