//! The connection to Google, for Settings.

use std::path::Path;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use collie_google::{Client, Connection, Error};
use serde::Deserialize;
use serde_json::json;

use super::{Shared, window};
use crate::Errand;
use crate::app::App;
use crate::desk::SignInState;
use crate::failure::{Body, Failure, Reply};

fn failure(error: Error) -> Failure {
    match error {
        Error::Other(_) | Error::Unreachable(_) | Error::ClientRefused => {
            Failure::new(StatusCode::BAD_GATEWAY, error)
        }
        _ => Failure::bad(error),
    }
}

fn connection(app: &App) -> Result<Connection, Failure> {
    Connection::of(app.paths(), app.environment()).map_err(failure)
}

pub(super) async fn status(State(app): Shared) -> Reply {
    Ok(Json(json!(connection(&app)?.status().await.map_err(failure)?)))
}

/// Asks nothing of Google, so a page can wait on it.
pub(super) async fn sign_in_state(State(app): Shared) -> Reply {
    Ok(Json(match &*app.desk.sign_in.lock() {
        SignInState::Idle => json!({}),
        SignInState::Waiting { address, .. } => json!({ "address": address }),
        SignInState::Failed(cause) => json!({ "failure": cause }),
    }))
}

#[derive(Deserialize)]
pub(super) struct Start {
    /// The text of the OAuth client's file. With none, the client that was last used.
    client: Option<String>,
}

pub(super) async fn sign_in(State(app): Shared, Body(start): Body<Start>) -> Reply {
    let client = start.client.map(|text| Client::from_bytes(Path::new("that file"), text.as_bytes()));
    let sign_in = connection(&app)?.sign_in(client.transpose().map_err(failure)?).await.map_err(failure)?;
    let (address, shared) = (sign_in.address().to_owned(), app.clone());
    let finishing = tokio::spawn(async move {
        let failure = sign_in.finish().await.err();
        *shared.desk.sign_in.lock() =
            failure.map_or(SignInState::Idle, |it| SignInState::Failed(it.to_string()));
    });
    replace_sign_in(&app, SignInState::Waiting { address: address.clone(), task: finishing.abort_handle() });
    window::opened(&app, Errand::Browser(address.clone()), &address)
}

fn replace_sign_in(app: &App, state: SignInState) {
    if let SignInState::Waiting { task, .. } = std::mem::replace(&mut *app.desk.sign_in.lock(), state) {
        task.abort();
    }
}

pub(super) async fn give_up(State(app): Shared) -> Reply {
    replace_sign_in(&app, SignInState::Idle);
    Ok(Json(json!({})))
}

#[derive(Deserialize)]
pub(super) struct Parting {
    /// Delete the connection even if it cannot be revoked.
    #[serde(default)]
    force: bool,
}

pub(super) async fn disconnect(State(app): Shared, Body(Parting { force }): Body<Parting>) -> Reply {
    replace_sign_in(&app, SignInState::Idle);
    match connection(&app)?.disconnect(force).await {
        Err(Error::Other(_) | Error::Unreachable(_)) if force => Ok(Json(json!({"revoked": false}))),
        outcome => Ok(Json(json!({"revoked": outcome.map_err(failure)?}))),
    }
}
