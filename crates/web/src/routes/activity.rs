//! Unattended work: what it is doing, a person's answers to it, and the webhooks that set automations off.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use collie_work::automation::Firing;
use collie_work::recovery::Resolution;
use collie_work::{Work, WorkError};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use crate::app::App;
use crate::failure::{Body, Failure, Reply};

/// How many finished ones of each kind a page is sent.
const SHOWN: u32 = 10;

fn with_work<T>(app: &App, act: impl FnOnce(&Work) -> collie_work::Result<T>) -> Result<T, Failure> {
    Work::open(&app.host()?).and_then(|work| act(&work)).map_err(|error| match error {
        WorkError::Refused(_) => Failure::conflict(error),
        WorkError::Unknown(_) => Failure::missing(error),
        WorkError::Journal(error) => error.into(),
        error => Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error),
    })
}

pub(super) async fn activity(State(app): Shared) -> Reply {
    with_work(&app, |work| Ok(Json(json!(work.activity(SHOWN)?))))
}

pub(super) async fn status(State(app): Shared, Path(id): Path<String>) -> Reply {
    with_work(&app, |work| Ok(Json(json!(work.status(&id)?))))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    /// Names the action that the page showed, so that no later one is approved in its place.
    nonce: Option<String>,
    #[serde(default)]
    note: String,
    max_steps: Option<u32>,
    max_actions: Option<u32>,
}

pub(super) async fn control(
    State(app): Shared,
    Path((id, verb)): Path<(String, String)>,
    Body(answer): Body<Answer>,
) -> Reply {
    if matches!(verb.as_str(), "confirm" | "deny") && answer.nonce.is_none() {
        return Err(Failure::bad("name the action by its `nonce`."));
    }
    with_work(&app, |work| {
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
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finding {
    session: String,
    call_id: Option<String>,
    resolution: Resolution,
    #[serde(default)]
    note: String,
}

pub(super) async fn reconcile(State(app): Shared, Body(finding): Body<Finding>) -> Reply {
    let Finding { session, call_id, resolution, note } = finding;
    with_work(&app, |work| {
        Ok(Json(json!({"reconciled": work.reconcile(&session, call_id.as_deref(), resolution, &note)?})))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Delivery {
    automation_id: String,
    event_id: Option<String>,
    #[serde(default)]
    payload: Value,
}

/// Answers once the event is on the disk. The automations daemon does the run.
pub(super) async fn webhook(
    State(app): Shared,
    Body(delivery): Body<Delivery>,
) -> Result<(StatusCode, Json<Firing>), Failure> {
    let Delivery { automation_id, event_id, payload } = delivery;
    match with_work(&app, |work| work.webhook(&automation_id, event_id.as_deref(), &payload))? {
        Firing::OverDailyLimit => {
            Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, "it has had all of its runs for the day."))
        }
        firing @ Firing::Queued(_) => Ok((StatusCode::ACCEPTED, Json(firing))),
        firing => Ok((StatusCode::OK, Json(firing))),
    }
}
