//! What a page, or a second `collie app`, asks of the windows.

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

use super::{Routes, Shared};
use crate::Errand;
use crate::app::App;
use crate::failure::{Body, Failure, Reply, blocking};

pub(super) fn routes() -> Routes {
    let raise = async |State(app): Shared| order(&app, Errand::Raise(app.launch_address(app.first_page())?));
    Router::new()
        .route("/api/window/raise", post(raise))
        .route("/api/window/quit", post(async |State(app): Shared| order(&app, Errand::Quit)))
        .route("/api/window/app", post(open_app))
}

fn order(app: &App, errand: Errand) -> Reply {
    let refusal = || Failure::conflict("this server has no window.");
    app.send(errand).then(|| Json(json!({"ok": true}))).ok_or_else(refusal)
}

/// A server with no windows leaves it to the page to open `address`.
pub(super) fn opened(app: &App, errand: Errand, address: &str) -> Reply {
    Ok(Json(json!({"opened": app.send(errand), "address": address})))
}

#[derive(Deserialize)]
struct Thread {
    session: Option<String>,
}

async fn open_app(State(app): Shared, Body(thread): Body<Thread>) -> Reply {
    blocking(move || {
        let place = match thread.session {
            Some(session) => format!("#/chat/{}", app.journal()?.find(&session)?.id),
            None => String::new(),
        };
        opened(&app, Errand::App(app.launch_address("/")? + &place), &format!("/{place}"))
    })
    .await
}
