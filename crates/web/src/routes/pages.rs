//! The pages themselves, which hold nothing private.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use collie_host::settings;
use collie_i18n::Language;
use rust_embed::Embed;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use crate::failure::{Failure, Params};

#[derive(Embed)]
#[folder = "pages"]
struct Pages;

pub(super) async fn health() -> Json<Value> {
    Json(json!({"ok": true, "app": "collie-web", "version": env!("CARGO_PKG_VERSION")}))
}

pub(super) async fn asset(Path(path): Path<String>, headers: HeaderMap) -> Result<Response, Failure> {
    file(&path, &headers)
}

#[derive(Deserialize)]
pub(super) struct Arrival {
    launch: Option<String>,
}

pub(super) async fn home(
    State(app): Shared,
    Params(arrival): Params<Arrival>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    match arrival.launch {
        Some(ticket) if app.launch.redeem(&ticket) => {
            Redirect::to(&format!("{}?token={}", uri.path(), app.token)).into_response()
        }
        _ if uri.path() == "/wallpaper" => file("wallpaper/index.html", &headers).into_response(),
        _ => file("index.html", &headers).into_response(),
    }
}

pub(super) fn file(path: &str, headers: &HeaderMap) -> Result<Response, Failure> {
    let file = Pages::get(path).ok_or_else(|| Failure::missing("there is no such page."))?;
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    let tag = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..12]));
    let about =
        [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-cache"), (header::ETAG, &tag)];
    Ok(match headers.get(header::IF_NONE_MATCH) {
        Some(known) if *known == tag => (StatusCode::NOT_MODIFIED, about).into_response(),
        _ => (about, file.data).into_response(),
    })
}

/// The first page, with `data` in it for its script to find.
pub(super) fn home_with(data: &Value) -> Result<String, Failure> {
    let page = Pages::get("index.html").ok_or_else(|| Failure::missing("there is no such page."))?;
    let data = data.to_string().replace('<', "\\u003c");
    Ok(String::from_utf8_lossy(&page.data).replacen(">null</script>", &format!(">{data}</script>"), 1))
}

/// The pages' words. Unless `LANG` names a language, they are in the browser's, or else this computer's.
pub(super) async fn words(State(app): Shared, headers: HeaderMap) -> Json<Value> {
    let accepted = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
    let browsers = accepted.unwrap_or_default().split([',', ';']).find_map(Language::of_locale);
    let language = app.host().ok().and_then(|host| {
        let setting = host.settings.text(settings::LANG).unwrap_or_default();
        let is_named = !setting.eq_ignore_ascii_case("auto");
        (is_named || browsers.is_none())
            .then(|| Language::choose(setting, |name| host.environment.text(name)))
    });
    let language = language.or(browsers).unwrap_or_default();
    Json(json!({"language": language.tag(), "source": language.web_source()}))
}
