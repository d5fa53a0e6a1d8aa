//! Decides who is asking, before any route sees the request.
//!
//! Loopback is not trusted: a web page can reach it, and so can a command that the agent runs.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Query, Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::serve::IncomingStream;
use serde::Deserialize;
use tokio::net::TcpListener;

use crate::app::App;
use crate::failure::Failure;
use crate::secret;

pub(crate) const MAX_BODY: usize = 2 << 20;
/// A task's attachments come with it, in base64.
pub(crate) const MAX_TASK_BODY: usize = 32 << 20;
pub(crate) const MAX_PAIR_BODY: usize = 4096;
/// Lets a paired browser load the pages, which cannot send a header for that. It opens no `/api/` route,
/// because a browser sends its cookies to every port of a host.
pub(crate) const PASS_COOKIE: &str = "collie_pages";

const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// The two ends of a connection.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub peer: IpAddr,
    own: IpAddr,
}

impl Connected<IncomingStream<'_, TcpListener>> for Link {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // Events are small and are wanted at once.
        let _ = stream.io().set_nodelay(true);
        let own = stream.io().local_addr().map_or(Ipv4Addr::LOCALHOST.into(), |address| address.ip());
        Self { peer: stream.remote_addr().ip(), own }
    }
}

/// Who is asking. A route takes it as an `Extension`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Caller {
    /// Has the server's own token, and is on this computer.
    Owner,
    /// Has the server's own token, and is somewhere else.
    Remote,
    Device {
        id: String,
    },
    /// Only reaches the routes that need no token.
    Stranger,
}

impl Caller {
    /// Resolves once this caller's pairing has been revoked, by this process or another.
    pub async fn revoked(&self, app: &App) {
        let Self::Device { id } = self else { return std::future::pending().await };
        while app.devices.find(|device| device.id == *id).is_some() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

pub(crate) async fn guard(
    State(app): State<Arc<App>>,
    ConnectInfo(link): ConnectInfo<Link>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match admit(&app, link, &request) {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// In front of whatever must not cross a network in the clear or be in the gift of a device, such as keys, the
/// user's mail and this computer's desktop.
pub(crate) async fn owner_only(
    Extension(caller): Extension<Caller>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    if caller != Caller::Owner {
        return Err(Failure::forbidden("this can only be done on the computer that Collie runs on."));
    }
    Ok(next.run(request).await)
}

fn admit(app: &App, link: Link, request: &Request) -> Result<Caller, Failure> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text(header::HOST).unwrap_or_default();
    if !is_own_host(host, link.own) {
        return Err(Failure::forbidden("this server does not answer to that host name."));
    }
    if text(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(Failure::forbidden("requests from other sites are refused."));
    }

    let (path, is_local) = (request.uri().path(), link.peer.is_loopback());
    let caller = identify(app, is_local, text(header::AUTHORIZATION), request.uri());
    let is_page = path != "/pair" && !path.starts_with("/api/");
    let is_open = path == "/api/pair" || (is_page && (is_local || has_pass(app, text(header::COOKIE))));
    match caller {
        Caller::Stranger if is_open => {}
        Caller::Stranger if is_local => {
            let advice = "the token is missing or wrong. Open the address that `collie web` printed.";
            return Err(Failure::new(StatusCode::UNAUTHORIZED, advice));
        }
        Caller::Stranger => {
            return Err(Failure::forbidden("this device is not paired. Pair it from Collie's settings."));
        }
        _ => {}
    }

    let (limit, status) = match path {
        "/api/pair" => (MAX_PAIR_BODY, StatusCode::BAD_REQUEST),
        "/api/runs" => (MAX_TASK_BODY, StatusCode::PAYLOAD_TOO_LARGE),
        _ => (MAX_BODY, StatusCode::PAYLOAD_TOO_LARGE),
    };
    if text(header::CONTENT_LENGTH).is_some_and(|length| !length.parse().is_ok_and(|n: usize| n <= limit)) {
        return Err(Failure::new(status, format!("the request is too large: at most {limit} bytes.")));
    }
    Ok(caller)
}

/// Any port is taken, so that a tunnel or a local proxy works. It is the name that an attacker would own.
fn is_own_host(host: &str, own: IpAddr) -> bool {
    let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
        return false;
    };
    let name = authority.host().to_ascii_lowercase();
    match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address == own,
        Err(_) => name == "localhost" || name == "collie.localhost",
    }
}

fn identify(app: &App, is_local: bool, authorization: Option<&str>, uri: &Uri) -> Caller {
    #[derive(Deserialize)]
    struct InQuery {
        token: String,
    }
    let bearer = authorization
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim().to_owned());
    match bearer.or_else(|| Query::<InQuery>::try_from_uri(uri).ok().map(|query| query.0.token)) {
        Some(token) if secret::same(&token, &app.token) && is_local => Caller::Owner,
        Some(token) if secret::same(&token, &app.token) => Caller::Remote,
        Some(token) => app.devices.holder_of(&token).map_or(Caller::Stranger, |id| Caller::Device { id }),
        None => Caller::Stranger,
    }
}

fn has_pass(app: &App, cookies: Option<&str>) -> bool {
    let mut cookies =
        cookies.unwrap_or_default().split(';').filter_map(|cookie| cookie.trim().split_once('='));
    cookies.any(|(name, pass)| name == PASS_COOKIE && app.devices.honours(pass))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_and_the_address_that_was_dialled_are_hosts() {
        let own = IpAddr::from([192, 168, 1, 5]);
        for host in [
            "127.0.0.1:8787",
            "localhost",
            "LOCALHOST:1",
            "collie.localhost:80",
            "[::1]:9",
            "192.168.1.5:8787",
        ] {
            assert!(is_own_host(host, own), "{host}");
        }
        for host in [
            "",
            "a.test",
            "localhost.a.test",
            "127.0.0.1.a.test",
            "a.test@localhost",
            "192.168.1.6",
            "0.0.0.0",
        ] {
            assert!(!is_own_host(host, own), "{host}");
        }
    }
}
