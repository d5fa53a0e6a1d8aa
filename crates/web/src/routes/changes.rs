//! What a turn did to the files: its diff, and taking it back.

use axum::Json;
use axum::extract::{Path, State};
use collie_protocol::text::head;
use collie_runtime::undo::{CheckpointId, History};
use collie_runtime::{SessionChoice, Task};
use collie_session::{Session, Use, undo_chain};
use collie_store::SessionInfo;
use serde::Deserialize;
use serde_json::json;

use super::Shared;
use crate::app::App;
use crate::failure::{Body, Failure, Reply};

const MAX_FILE_DIFF: usize = 512 << 10;
const MAX_WHOLE_DIFF: usize = 8 << 20;

fn history(app: &App, thread: &SessionInfo) -> Result<History, Failure> {
    Ok(History::of(&app.host()?, thread.workspace.as_ref())?)
}

fn not_kept() -> Failure {
    Failure::missing("that change is no longer kept.")
}

pub(super) async fn diff(State(app): Shared, Path((id, checkpoint)): Path<(String, u64)>) -> Reply {
    let session = app.journal()?.find(&id)?;
    let (history, secrets) = (history(&app, &session)?, app.host()?.secrets_in(session.workspace.as_ref()));
    secrets.refresh();
    let checkpoint =
        history.checkpoints()?.into_iter().find(|each| each.id.0 == checkpoint).ok_or_else(not_kept)?;
    let mut room = MAX_WHOLE_DIFF;
    let files = history.changes_in(&checkpoint)?.into_iter().map(|(file, patch)| {
        let patch = secrets.redacted(&patch);
        let shown = head(&patch, room.min(MAX_FILE_DIFF));
        room -= shown.len();
        let mut row = json!(file);
        row["diff"] = shown.into();
        row["cut"] = (shown.len() < patch.len()).into();
        row
    });
    Ok(Json(json!({"files": files.collect::<Vec<_>>()})))
}

#[derive(Deserialize)]
pub(super) struct Wish {
    /// The state that is wanted, so that two pages asking at once do not cancel each other out.
    undone: bool,
    #[serde(default)]
    overwrite: bool,
}

pub(super) async fn undo(
    State(app): Shared,
    Path((id, checkpoint)): Path<(String, u64)>,
    Body(wish): Body<Wish>,
) -> Reply {
    let thread = app.journal()?.find(&id)?;
    if app.runs.under_way().iter().any(|run| run.workspace == thread.workspace) {
        return Err(Failure::conflict("a run is at work in this project. Wait for it, or stop it."));
    }
    let history = history(&app, &thread)?;
    let (last, is_undone) = undo_chain(&history.checkpoints()?, CheckpointId(checkpoint));
    if is_undone == wish.undone {
        return Ok(Json(json!({"done": true, "restored": [], "not_kept": []})));
    }
    let plan = history.plan(Some(last))?.ok_or_else(not_kept)?;
    if !plan.conflicts().is_empty() && !wish.overwrite {
        return Ok(Json(json!({"done": false, "conflicts": plan.conflicts()})));
    }
    let (host, task) = (app.host()?, Task { session: SessionChoice::Id(thread.id), ..Task::default() });
    Session::open(&host, &task, Use::Headless)?.undo(&host, &history, &plan, None)?;
    app.runs.pulse.beat();
    let restored: Vec<&str> = plan.diffstat.iter().map(|file| file.path.as_str()).collect();
    Ok(Json(json!({"done": true, "restored": restored, "not_kept": plan.undo.not_kept})))
}
