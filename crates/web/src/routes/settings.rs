//! The table that `collie config` reads, as data for a form.

use axum::Json;
use axum::extract::{Path, State};
use collie_host::Settings;
use collie_host::settings::{self, Key, Kind};
use collie_i18n::Language;
use collie_runtime::oversight::model_of;
use collie_runtime::{Host, RunConfig};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use crate::failure::{Body, Failure, Reply};
use crate::identity;

pub(super) async fn list(State(app): Shared) -> Reply {
    let host = app.host()?;
    let all: Vec<Value> = settings::ALL.iter().map(|key| describe(&host.settings, key)).collect();
    let path = host.paths.settings.to_string_lossy();
    Ok(Json(json!({"path": path, "settings": all, "unpriced_model": unpriced_model(&host)})))
}

/// The model in force, if there is a limit on cost and its cost cannot be counted. No run starts then.
fn unpriced_model(host: &Host) -> Option<String> {
    RunConfig::unchecked(host)
        .budget
        .cost
        .filter(|_| host.settings.text(settings::RUNNER) == Some("collie"))?;
    model_of(host).ok().filter(|model| model.price.is_none()).map(|model| model.id)
}

fn describe(settings: &Settings, key: &Key) -> Value {
    // A key command may spell out a key or a token, and paired devices read this table too.
    let (is_hidden, value) = (key == settings::KEY_COMMAND, settings.shown(key));
    let control = match (choices(key), key.kind) {
        _ if is_hidden => "secret",
        (Some(_), _) => "choice",
        (_, Kind::Switch) => "switch",
        (_, Kind::Secret | Kind::Headers) => "secret",
        (_, Kind::Whole { .. } | Kind::Decimal { .. }) => "number",
        _ => "text",
    };
    json!({
        "key": key.name,
        "group": key.group,
        "control": control,
        "choices": choices(key),
        "value": if is_hidden && !value.is_empty() { "********" } else { &value },
        "default": key.default,
        "source": settings.source(key),
        "variable": key.variable(),
        "help": key.help(),
        "error": settings.fault(key),
    })
}

/// The table of settings cannot know the names that other crates own.
fn choices(key: &Key) -> Option<Vec<&'static str>> {
    match key.kind {
        Kind::Choice(names) => Some(names.to_vec()),
        _ if key == settings::PROVIDER => {
            Some([collie_llm::provider_names(), vec![collie_runners::AGENT_SDK]].concat())
        }
        _ if key == settings::LANG => Some([&["auto"][..], &Language::ALL.map(<&str>::from)].concat()),
        _ if key == settings::RUNNER => Some(collie_runtime::runner_names()),
        _ => None,
    }
}

#[derive(Deserialize)]
pub(super) struct Change {
    value: String,
}

pub(super) async fn save(State(app): Shared, Path(name): Path<String>, Body(change): Body<Change>) -> Reply {
    let key = Key::named(&name).ok_or_else(|| Failure::missing(format!("there is no setting {name}.")))?;
    let value = change.value.trim().to_owned();
    if !value.is_empty() {
        if let Some(names) = choices(key).filter(|names| !names.contains(&value.to_lowercase().as_str())) {
            return Err(Failure::bad(format!("{} must be one of {}.", key.name, names.join(", "))));
        }
        // An address is shown with its password masked, and saving the mask would lose the password.
        if key.kind == Kind::Url && value.contains(":********@") {
            return Err(Failure::bad("the password in this address is hidden. Type it again."));
        }
        if key == settings::COMPANION_NAME {
            identity::checked(&value)?;
        }
    }
    let host = app.host()?;
    match key == settings::API_KEY && !value.is_empty() {
        true => host.settings.save_pasted_key(&value)?,
        false => host.settings.save(key, &value)?,
    }
    collie_morning::SavedReports::of(&host.paths).setting_changed(key);
    app.runs.pulse.beat();
    list(State(app)).await
}
