//! Unattended work: what it is doing, a person's answers to it, and the webhooks that set automations off.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use collie_work::automation::{Firing, MAX_WEBHOOK_BYTES};
use collie_work::recovery::Resolution;
use collie_work::{Work, WorkError};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Routes, Shared};
use crate::app::App;
use crate::failure::{Body, Failure, Reply, blocking};

/// How many finished ones of each kind a page is sent.
const SHOWN: u32 = 10;

pub(super) fn routes() -> Routes {
    Router::new()
        .route("/api/activity", get(activity))
        .route("/api/work/{id}", get(status))
        .route("/api/work/{id}/{verb}", post(control))
        .route("/api/recovery/reconcile", post(reconcile))
        .route("/api/automation/webhook", post(webhook).layer(DefaultBodyLimit::max(MAX_WEBHOOK_BYTES)))
}

async fn with_work<T: Send + 'static>(
    app: Arc<App>,
    act: impl FnOnce(&Work) -> collie_work::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    blocking(move || {
        Work::open(&app.host()?).and_then(|work| act(&work)).map_err(|error| match error {
            WorkError::Refused(_) => Failure::conflict(error),
            WorkError::Unknown(_) => Failure::missing(error),
            WorkError::Journal(error) => error.into(),
            error => Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error),
        })
    })
    .await
}

async fn activity(State(app): Shared) -> Reply {
    with_work(app, |work| Ok(Json(json!(work.activity(SHOWN)?)))).await
}

async fn status(State(app): Shared, Path(id): Path<String>) -> Reply {
    with_work(app, move |work| Ok(Json(json!(work.status(&id)?)))).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    /// Names the action that the page showed, so that no later one is approved in its place.
    nonce: Option<String>,
    #[serde(default)]
    note: String,
    max_steps: Option<u32>,
    max_actions: Option<u32>,
}

async fn control(
    State(app): Shared,
    Path((id, verb)): Path<(String, String)>,
    Body(answer): Body<Answer>,
) -> Reply {
    if matches!(verb.as_str(), "confirm" | "deny") && answer.nonce.is_none() {
        return Err(Failure::bad("name the action by its `nonce`."));
    }
    with_work(app, move |work| {
        match verb.as_str() {
            "pause" => work.pause(&id),
            "resume" => work.resume(&id),
            "cancel" => work.cancel(&id),
            "accept" => work.accept(&id),
            "check" => work.check(&id),
            "continue" => work.answer(&id, &answer.note, answer.max_steps, answer.max_actions),
            "confirm" | "deny" => {
                let action = work.pending_action(Some(&id), answer.nonce.as_deref())?;
                work.decide(&action.nonce, verb == "confirm", &answer.note)
            }
            _ => Err(WorkError::Unknown(format!("there is no control `{verb}`."))),
        }?;
        Ok(Json(json!(work.status(&id)?)))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Finding {
    session: String,
    call_id: Option<String>,
    resolution: Resolution,
    #[serde(default)]
    note: String,
}

async fn reconcile(State(app): Shared, Body(finding): Body<Finding>) -> Reply {
    let Finding { session, call_id, resolution, note } = finding;
    with_work(app, move |work| {
        Ok(Json(json!({"reconciled": work.reconcile(&session, call_id.as_deref(), resolution, &note)?})))
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Delivery {
    automation_id: String,
    event_id: Option<String>,
    #[serde(default)]
    payload: Value,
}

/// Answers once the event is on the disk. The automations daemon does the run.
async fn webhook(
    State(app): Shared,
    Body(delivery): Body<Delivery>,
) -> Result<(StatusCode, Json<Firing>), Failure> {
    let Delivery { automation_id, event_id, payload } = delivery;
    match with_work(app, move |work| work.webhook(&automation_id, event_id.as_deref(), &payload)).await? {
        Firing::OverDailyLimit => {
            Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "it has had all of its runs for the day."))
        }
        firing @ Firing::Queued(_) => Ok((StatusCode::ACCEPTED, Json(firing))),
        firing => Ok((StatusCode::OK, Json(firing))),
    }
}
