//! The loopback server between runs, which enqueue commands, and the extension, which polls for them.

mod guard;
mod queue;
mod side_chat;
mod workbench;

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, FromRequest, Query, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router, middleware};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use self::queue::Queue;
pub use self::side_chat::SideChat;
pub(crate) use self::workbench::ports as workbench_ports;
use crate::{CommandError, Health, Token, extension};

/// Room for the largest upload, in base64.
const MAX_BODY: usize = 32 << 20;
const POLL_WAIT: Duration = Duration::from_secs(25);
const USUAL_TIMEOUT_S: f64 = 120.0;
const LONGEST_TIMEOUT_S: f64 = 600.0;

pub struct Bridge {
    listener: TcpListener,
    hub: Arc<Hub>,
}

struct Hub {
    port: u16,
    token: Token,
    queue: Arc<Queue>,
    rejected: AtomicU64,
    side_chat: Option<SideChat>,
}

impl Bridge {
    /// Port 0 takes any.
    pub async fn bind(port: u16, token: Token, side_chat: Option<SideChat>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let port = listener.local_addr()?.port();
        let side_chat = side_chat.map(|chat| chat.beside(port));
        let hub = Hub { port, token, queue: Arc::new(Queue::new()), rejected: AtomicU64::new(0), side_chat };
        Ok(Self { listener, hub: Arc::new(hub) })
    }

    pub fn port(&self) -> u16 {
        self.hub.port
    }

    /// Serves until it is dropped.
    pub async fn serve(self) -> io::Result<()> {
        let routes = Router::new()
            .route("/health", get(health))
            .route("/enqueue", post(enqueue))
            .route("/hold", get(hold))
            .route("/poll", get(poll))
            .route("/result", post(result))
            .route("/chat/ask", post(side_chat::ask))
            .route("/chat/approve", post(side_chat::approve))
            .fallback(async || refusal(StatusCode::NOT_FOUND, "there is no such route."))
            .layer(DefaultBodyLimit::max(MAX_BODY))
            .layer(middleware::from_fn_with_state(self.hub.clone(), guard::guard))
            .with_state(self.hub);
        axum::serve(self.listener.tap_io(|stream| drop(stream.set_nodelay(true))), routes).await
    }
}

fn refusal(status: StatusCode, error: impl ToString) -> Response {
    (status, Json(json!({"ok": false, "error": error.to_string()}))).into_response()
}

/// A body that is read as JSON whatever its content type says, as `curl -d` needs.
pub(super) struct JsonBody<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        let unreadable = |cause| refusal(StatusCode::BAD_REQUEST, format!("cannot read the body: {cause}."));
        serde_json::from_slice(&bytes).map(Self).map_err(unreadable)
    }
}

#[derive(Deserialize)]
struct Challenge {
    challenge: Option<String>,
}

async fn health(State(hub): State<Arc<Hub>>, Query(asked): Query<Challenge>) -> Json<Health> {
    let (presence, absence) = (hub.queue.presence(), hub.queue.absence());
    Json(Health {
        ok: true,
        extension_connected: absence.is_none(),
        extension_version: presence.as_ref().map(|seen| seen.version.clone()),
        expected_version: extension::VERSION.into(),
        auth_required: true,
        rejected_unauthorized: hub.rejected.load(Ordering::Relaxed),
        last_poll_secs_ago: presence.map(|seen| seen.heard.elapsed().as_secs()),
        absence,
        proof: asked.challenge.map(|challenge| hub.token.proof(hub.port, &challenge)),
    })
}

#[derive(Deserialize)]
struct Order {
    action: String,
    space: Option<String>,
    timeout: Option<f64>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

async fn enqueue(State(hub): State<Arc<Hub>>, JsonBody(order): JsonBody<Order>) -> Response {
    let Order { action, space, timeout, mut rest } = order;
    let timeout = Duration::from_secs_f64(timeout.unwrap_or(USUAL_TIMEOUT_S).clamp(0.1, LONGEST_TIMEOUT_S));
    rest.insert("action".into(), action.into());
    let answer = hub.queue.ask(space.as_deref().unwrap_or("default"), rest, timeout).await;
    match answer {
        Ok(data) if data["error"].is_string() => {
            refusal(StatusCode::OK, data["error"].as_str().unwrap_or_default())
        }
        Ok(data) => Json(json!({"ok": true, "data": data})).into_response(),
        Err(CommandError::Failed(error)) => refusal(StatusCode::OK, error),
        Err(CommandError::Unanswered(error)) => {
            Json(json!({"ok": false, "error": error, "unanswered": true})).into_response()
        }
    }
}

#[derive(Deserialize)]
struct Held {
    space: String,
}

/// Never ends. When the caller goes, however it goes, its space is released.
async fn hold(State(hub): State<Arc<Hub>>, Query(held): Query<Held>) -> Body {
    let lease = hub.queue.lease(&held.space);
    let for_ever = stream::once(async move {
        let _lease = lease;
        std::future::pending().await
    });
    Body::from_stream(stream::iter([Ok::<_, Infallible>("held\n")]).chain(for_ever))
}

#[derive(Deserialize)]
struct Poll {
    #[serde(default)]
    v: String,
    #[serde(default)]
    browser: String,
    wait: Option<u64>,
}

async fn poll(State(hub): State<Arc<Hub>>, Query(poll): Query<Poll>) -> Response {
    let Some(polling) = hub.queue.begin_poll(&poll.browser, &poll.v) else {
        return refusal(StatusCode::CONFLICT, "another browser is connected to this bridge.");
    };
    let wait = poll.wait.map_or(POLL_WAIT, Duration::from_secs).min(POLL_WAIT);
    Json(tokio::time::timeout(wait, polling.next()).await.unwrap_or_default()).into_response()
}

#[derive(Deserialize)]
struct Answered {
    id: String,
    #[serde(default)]
    data: Value,
}

async fn result(State(hub): State<Arc<Hub>>, JsonBody(answered): JsonBody<Answered>) -> Json<Value> {
    hub.queue.answer(&answered.id, answered.data);
    Json(json!({"ok": true}))
}
