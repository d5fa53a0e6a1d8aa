//! Starting a run, and reaching one that is under way.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::routing::post;
use axum::{Json, Router};
use collie_protocol::Answer;
use collie_runtime::MAX_TASK_BYTES;
use serde::Deserialize;
use serde_json::json;

use super::{Routes, Shared};
use crate::app::App;
use crate::failure::{Body, Failure, Reply, blocking};
use crate::guard::MAX_TASK_BODY;
use crate::runs::{Order, Request, Run};

pub(super) fn routes() -> Routes {
    Router::new()
        .route("/api/runs", post(start).layer(DefaultBodyLimit::max(MAX_TASK_BODY)))
        .route("/api/approve", post(approve))
        .route("/api/steer", post(steer))
        .route("/api/stop", post(stop))
        .route("/api/accept-tests", post(accept_tests))
}

pub(super) async fn begin(app: Arc<App>, request: Request) -> Result<Arc<Run>, Failure> {
    blocking(move || app.runs.start(request.prepare(&app)?)).await
}

async fn start(State(app): Shared, Body(request): Body<Request>) -> Reply {
    let run = begin(app, request).await?;
    run.started().await?;
    Ok(Json(run.summary()))
}

#[derive(Deserialize)]
struct Target {
    session: String,
}

#[derive(Deserialize)]
struct Approval {
    session: String,
    id: String,
    answer: Answer,
}

#[derive(Deserialize)]
struct Direction {
    session: String,
    text: String,
}

fn run_of(app: &App, session: &str) -> Result<Arc<Run>, Failure> {
    app.runs.latest_of(session).ok_or_else(|| Failure::missing("this server has no run in that session."))
}

async fn approve(State(app): Shared, Body(approval): Body<Approval>) -> Reply {
    run_of(&app, &approval.session)?.answer(&approval.id, approval.answer)?;
    Ok(Json(json!({"ok": true})))
}

async fn steer(State(app): Shared, Body(direction): Body<Direction>) -> Reply {
    let text = direction.text.trim();
    if text.is_empty() || text.len() > MAX_TASK_BYTES {
        return Err(Failure::bad("a direction must have some text, and at most 1 MiB."));
    }
    run_of(&app, &direction.session)?.steer(text)?;
    Ok(Json(json!({"ok": true})))
}

/// Answers once the run, and everything that it started, has ended.
async fn stop(State(app): Shared, Body(target): Body<Target>) -> Reply {
    let run = run_of(&app, &target.session)?;
    if !run.is_over() {
        run.cancel.cancel();
        run.until(Run::is_over).await;
    }
    Ok(Json(json!({"ok": true})))
}

#[derive(Deserialize)]
struct Acceptance {
    session: String,
    turn: Option<usize>,
}

async fn accept_tests(State(app): Shared, Body(Acceptance { session, turn }): Body<Acceptance>) -> Reply {
    let run = blocking(move || app.runs.start(Order::accepting(&app, &session, turn)?)).await?;
    run.started().await?;
    Ok(Json(run.summary()))
}
