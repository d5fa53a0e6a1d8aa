//! What a page needs to draw its frame, and word of when that has changed.

use std::path::Path;
use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use collie_host::settings;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Shared, setup};
use crate::Identity;
use crate::failure::{Params, Reply};
use crate::guard::Caller;

/// Sessions that a terminal adds raise no pulse, so a page looks again this often anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const SESSIONS_FOR_PROJECTS: u32 = 500;

pub(super) async fn state(State(app): Shared, Extension(caller): Extension<Caller>) -> Reply {
    let host = app.host()?;
    let (model, needs_setup) = setup::standing(&host);
    Ok(Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "identity": Identity::resolve(&host, app.options.name.as_deref()),
        "owner": caller == Caller::Owner,
        "lan": app.options.lan,
        "home": host.paths.home.to_string_lossy(),
        "cwd": app.cwd.to_string_lossy(),
        "workspace": host.locate(&app.cwd).map_or(app.cwd.clone(), |(root, _)| root).to_string_lossy(),
        "needs_setup": needs_setup,
        "defaults": {
            "model": model,
            "runner": host.settings.text(settings::RUNNER),
            "mode": host.settings.text(settings::MODE),
            "check": app.options.task.check.as_deref().map(|check| host.secrets().redacted(check).into_owned()),
            "project_check": host.settings.text(settings::CHECK),
            "allow_test_changes": app.options.task.allow_test_changes,
        },
    })))
}

#[derive(Deserialize)]
pub(super) struct Seen {
    after: Option<u64>,
}

pub(super) async fn pulse(State(app): Shared, Params(seen): Params<Seen>) -> Json<Value> {
    if let Some(seen) = seen.after {
        let _ = tokio::time::timeout(LONGEST_WAIT, app.runs.pulse.after(seen)).await;
    }
    let count = app.runs.pulse.count();
    let runs: Vec<Value> = app.runs.under_way().iter().map(|run| run.summary()).collect();
    Json(json!({"pulse": count, "runs": runs}))
}

#[derive(Deserialize)]
pub(super) struct Typed {
    path: Option<String>,
}

/// The folders that have been worked in, or the one that `path` names.
pub(super) async fn projects(State(app): Shared, Params(typed): Params<Typed>) -> Reply {
    let mut folders =
        vec![app.host()?.locate(&app.folder(typed.path.as_deref()))?.1.to_string_lossy().into_owned()];
    if typed.path.is_none() {
        for session in app.journal()?.list(None, SESSIONS_FOR_PROJECTS)? {
            if !folders.contains(&session.workspace) && Path::new(&session.workspace).is_dir() {
                folders.push(session.workspace);
            }
        }
    }
    Ok(Json(json!({ "projects": folders })))
}

pub(super) async fn workers(State(app): Shared) -> Reply {
    Ok(Json(json!({"workers": app.host()?.machine().probe_all()})))
}
