//! Showing a pairing code, trading one for a token, and the devices that have.

use axum::Json;
use axum::extract::{ConnectInfo, Path, State};
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Response};
use collie_host::settings;
use serde::Deserialize;
use serde_json::json;

use super::{Shared, pages};
use crate::failure::{Body, Failure, Params, Reply, blocking};
use crate::guard::{Link, PASS_COOKIE};
use crate::pairing::{OFFER_LIFE, Refusal, codes};

pub(super) async fn page(app: Shared) -> Result<Html<String>, Failure> {
    pages::home_with(&offer(app).await?.0).map(Html)
}

pub(super) async fn offer(State(app): Shared) -> Reply {
    let offer = app.offer()?;
    Ok(Json(json!({
        "reachable": !offer.host.is_loopback(),
        "seconds": OFFER_LIFE.as_secs(),
        "secret": hex::encode(offer.secret),
        "ring": hex::encode(codes::ring(&offer)),
        "app_address": offer.app_address(),
        "browser_address": offer.browser_address(),
        "browser_qr": codes::qr_rows(&offer.browser_address())?,
    })))
}

#[derive(Deserialize)]
pub(super) struct Part {
    part: Option<String>,
}

/// The page on which a phone's browser pairs. This is the one path that it may load before it has.
pub(super) async fn doorstep(
    app: Shared,
    Params(wanted): Params<Part>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let path = match wanted.part.as_deref() {
        None => "doorstep/index.html",
        Some("script") => "doorstep/doorstep.js",
        Some("style") => "doorstep/doorstep.css",
        Some("tokens") => "styles/tokens.css",
        Some("mark") => "mark.svg",
        Some("hmac") => "vendor/hmac.js",
        Some("fluent") => "vendor/fluent.js",
        Some("words") => return Ok(pages::words(app, headers).await.into_response()),
        Some(_) => return Err(Failure::missing("there is no such page.")),
    };
    pages::file(path, &headers)
}

#[derive(Deserialize)]
pub(super) struct Claim {
    nonce: String,
    proof: String,
    name: Option<String>,
}

pub(super) async fn pair(
    State(app): Shared,
    ConnectInfo(link): ConnectInfo<Link>,
    headers: HeaderMap,
    claim: Result<Body<Claim>, Failure>,
) -> Result<Response, Failure> {
    let Body(claim) = claim.map_err(|failure| Failure::bad(failure.message))?;
    let handshake = app.offers.redeem(&claim.nonce, &claim.proof).map_err(|refusal| {
        Failure::forbidden(match refusal {
            Refusal::Wrong => "that code is wrong, used or expired. Show a new one on the computer.",
            Refusal::TooManyTries => "too many wrong codes. Wait a minute.",
        })
    })?;
    blocking(move || {
        let agent = headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok());
        let granted = app.devices.admit(claim.name.as_deref().or(agent).unwrap_or_default(), link.peer)?;
        app.runs.pulse.beat();
        let cookie = format!(
            "{PASS_COOKIE}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Lax",
            granted.pass, granted.life_seconds
        );
        let answer = json!({
            "server_proof": handshake.server_proof(),
            "sealed_token": handshake.seal(&granted.token),
            "cwd": app.cwd.to_string_lossy(),
            "provider": app.host()?.settings.shown(settings::PROVIDER),
        });
        Ok(([(header::SET_COOKIE, cookie)], Json(answer)).into_response())
    })
    .await
}

pub(super) async fn list(State(app): Shared) -> Reply {
    Ok(Json(json!({"devices": app.devices.list()?})))
}

pub(super) async fn revoke(State(app): Shared, Path(id): Path<String>) -> Reply {
    let revoked = app.devices.revoke(&id)?;
    app.runs.pulse.beat();
    Ok(Json(json!({ "revoked": revoked})))
}
