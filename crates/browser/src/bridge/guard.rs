//! Who may talk to the bridge: no web page, and no program without the token.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::{Hub, refusal};

pub(super) async fn guard(State(hub): State<Arc<Hub>>, request: Request, next: Next) -> Response {
    match objection(&hub, &request) {
        Some((status, error)) => refusal(status, error),
        None => next.run(request).await,
    }
}

fn objection(hub: &Hub, request: &Request) -> Option<(StatusCode, &'static str)> {
    let text = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST.as_str()).unwrap_or_default();
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    if !["127.0.0.1", "localhost", "[::1]"].contains(&name) {
        return Some((StatusCode::FORBIDDEN, "the Host is not this computer."));
    }
    if text(header::ORIGIN.as_str()).is_some_and(|origin| !origin.starts_with("chrome-extension://")) {
        return Some((StatusCode::FORBIDDEN, "web pages may not use the bridge."));
    }
    if request.uri().path() != "/health" {
        if text("x-collie-bridge").is_none_or(str::is_empty) {
            return Some((StatusCode::FORBIDDEN, "the X-Collie-Bridge header is missing."));
        }
        let given = text(header::AUTHORIZATION.as_str()).and_then(|value| value.strip_prefix("Bearer "));
        if !given.is_some_and(|given| hub.token.is(given.trim())) {
            hub.rejected.fetch_add(1, Ordering::Relaxed);
            return Some((
                StatusCode::UNAUTHORIZED,
                "the token is missing or wrong. `collie browser-bridge token` prints it.",
            ));
        }
    }
    None
}
