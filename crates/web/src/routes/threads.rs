//! The sessions in the journal, whichever surface they came from.

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::changes::Checkpoints;
use super::{Routes, Shared};
use crate::failure::{Params, Reply, blocking};
use crate::transcript;

const THREADS: u32 = 200;
const TURNS_AT_ONCE: usize = 40;

pub(super) fn routes() -> Routes {
    Router::new().route("/api/threads", get(list)).route("/api/threads/{id}", get(show))
}

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    q: String,
}

async fn list(State(app): Shared, Params(search): Params<Search>) -> Reply {
    blocking(move || {
        let threads = match search.q.trim() {
            "" => app.journal()?.list(None, THREADS)?,
            words => app.journal()?.search(words, THREADS)?,
        };
        Ok(Json(json!({ "threads": threads })))
    })
    .await
}

#[derive(Deserialize)]
struct Page {
    /// Gives the turns that come before this one.
    before: Option<usize>,
    /// A run that the page wants to watch from its start, even if it is over by now.
    run: Option<String>,
}

/// The latest turns, up to where a run that is under way takes over.
async fn show(State(app): Shared, Path(id): Path<String>, Params(page): Params<Page>) -> Reply {
    blocking(move || {
        let journal = app.journal()?;
        let thread = journal.find(&id)?;
        let finished =
            app.runs.latest_of(&thread.id).filter(|run| run.is_over() && page.run.as_ref() != Some(&run.id));
        let mut entries = collie_runtime::Transcript::read(&app.host()?, &journal, &thread.id)?.entries;
        // A run that ended while the entries were being read counts as under way: they may hold half of it.
        let live =
            app.runs.latest_of(&thread.id).filter(|run| finished.as_ref().is_none_or(|old| old.id != run.id));
        live.iter().for_each(|run| entries.truncate(run.place.entries_before));

        let turns = transcript::turns(entries);
        let checkpoints = Checkpoints::of(&app, &thread).matched_to(&turns);
        let (total, end) = (turns.len(), page.before.unwrap_or(usize::MAX).min(turns.len()));
        let shown =
            turns.into_iter().zip(checkpoints).enumerate().take(end).skip(end.saturating_sub(TURNS_AT_ONCE));
        let shown = shown.map(|(index, (turn, checkpoint))| {
            json!({"index": index, "prompt": turn.prompt, "events": turn.events, "checkpoint": checkpoint})
        });
        Ok(Json(json!({
            "thread": thread,
            "turns": shown.collect::<Vec<Value>>(),
            "total": total,
            "under_review": live.is_none() && finished.is_some_and(|run| run.is_under_review()),
            "live": live.map(|run| run.summary()),
        })))
    })
    .await
}
