//! The wallpaper's widgets, and word of what it should be showing.

use std::collections::BTreeSet;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use collie_host::settings;
use collie_morning::SavedReports;
use collie_protocol::EventKind;
use collie_wallpaper::{Control, Error, Forecaster, LayoutFile};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Shared, morning};
use crate::Identity;
use crate::app::App;
use crate::failure::{Body, Failure, Params, Reply, ok};

const SESSIONS_LOOKED_AT: u32 = 20;

fn failure(error: Error) -> Failure {
    match error {
        Error::Refused(_) => Failure::bad(error),
        Error::Failed(_) => Failure::new(StatusCode::BAD_GATEWAY, error),
        _ => Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error),
    }
}

pub(super) async fn overview(State(app): Shared) -> Reply {
    let (host, mut layout) = (app.host()?, LayoutFile::of(app.paths()).read());
    let morning = morning::scene(&host, &layout).unwrap_or_else(|error| {
        layout.faults.push(error.to_string());
        Value::Null
    });
    // Any process may be at work, so it is the journal that knows.
    let running = match host.settings.is_on(settings::WALLPAPER_CODE_MAP) {
        true => running(&app).unwrap_or_default(),
        false => Vec::new(),
    };
    Ok(Json(json!({
        "name": Identity::resolve(&host, app.options.name.as_deref()).name,
        "home": host.paths.home.to_string_lossy(),
        "config": layout,
        "morning": morning,
        "running": running,
    })))
}

/// The runs that are under way anywhere, each with the files that it has lately edited.
fn running(app: &App) -> Result<Vec<Value>, Failure> {
    let (journal, mut running) = (app.journal()?, Vec::new());
    for session in journal.list(None, SESSIONS_LOOKED_AT)? {
        if session.verdict.is_some() || !journal.is_live(&session.id) {
            continue;
        }
        let edits = journal.latest_edits(&session.id)?.into_iter();
        let edited: BTreeSet<String> = edits
            .filter_map(|edit| if let EventKind::Edit { path, .. } = edit { Some(path) } else { None })
            .collect();
        running.push(json!({"session": session.id, "workspace": session.workspace, "edited": edited}));
    }
    Ok(running)
}

pub(super) async fn config(State(app): Shared) -> Reply {
    Ok(Json(json!(LayoutFile::of(app.paths()).read())))
}

#[derive(Deserialize)]
pub(super) struct Change {
    widgets: Map<String, Value>,
}

pub(super) async fn change(State(app): Shared, Body(Change { widgets }): Body<Change>) -> Reply {
    let file = LayoutFile::of(app.paths());
    let was_on = file.read().is_on("morning");
    file.change(widgets).map_err(failure)?;
    let layout = file.read();
    if layout.is_on("morning") != was_on {
        SavedReports::of(app.paths()).show_again()?;
    }
    Ok(Json(json!(layout)))
}

pub(super) async fn weather(State(app): Shared) -> Reply {
    let layout = LayoutFile::of(app.paths()).read();
    let Some((place, unit)) = layout.weather_wanted() else { return Ok(Json(json!({"weather": null}))) };
    let weather = app.desk.forecaster.current(app.environment(), &place, unit).await.map_err(failure)?;
    Ok(Json(json!({ "weather": weather })))
}

#[derive(Deserialize)]
pub(super) struct Search {
    name: String,
    language: Option<String>,
}

pub(super) async fn places(State(app): Shared, Params(search): Params<Search>) -> Reply {
    let language = search.language.as_deref().and_then(|tag| tag.split('-').next()).unwrap_or("en");
    let places =
        Forecaster::search(app.environment(), search.name.trim(), language).await.map_err(failure)?;
    Ok(Json(json!({ "places": places })))
}

pub(super) async fn music(State(app): Shared) -> Json<Value> {
    Json(json!({"playing": app.desk.music.playing(app.environment()).await}))
}

#[derive(Deserialize)]
pub(super) struct Press {
    control: Control,
}

pub(super) async fn control(State(app): Shared, Body(press): Body<Press>) -> Reply {
    app.desk.music.control(app.environment(), press.control).await.map_err(failure)?;
    ok()
}

#[derive(Deserialize)]
pub(super) struct Choice {
    path: String,
}

pub(super) async fn launch(State(app): Shared, Body(choice): Body<Choice>) -> Reply {
    let host = app.host()?;
    let chosen = LayoutFile::of(&host.paths).read().app(&choice.path).map_err(failure)?;
    chosen.launch(&host.paths, &host.secrets().withhold_from(&host.environment)).map_err(failure)?;
    ok()
}
