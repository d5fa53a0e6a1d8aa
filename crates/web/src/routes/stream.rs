//! A run's events, as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde::Deserialize;

use super::{Shared, runs};
use crate::app::App;
use crate::failure::{Failure, Params};
use crate::guard::Caller;
use crate::runs::{Feed, Request, Run};

const PING_AFTER: Duration = Duration::from_secs(10);
const PING: &str = "event: ping\ndata: {\"type\":\"ping\"}\n\n";

#[derive(Deserialize)]
pub(super) struct Resume {
    run: Option<String>,
    #[serde(default)]
    after: usize,
    #[serde(default)]
    items: bool,
}

pub(super) async fn listen(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Params(resume): Params<Resume>,
    Params(request): Params<Request>,
    method: Method,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let feed = if resume.items { Feed::Items } else { Feed::Events };
    // An EventSource reconnects to the address that it began with, and that must not start the task again.
    let last_event = headers.get("last-event-id").and_then(|id| {
        let (run, seq) = id.to_str().ok()?.split_once('.')?;
        Some((run.to_owned(), seq.parse().ok()?))
    });
    let (run, seq) = match last_event.or(resume.run.map(|run| (run, resume.after))) {
        Some((id, seq)) => {
            let gone = || Failure::missing("that run is no longer kept. Its session has what it did.");
            (app.runs.find(&id).ok_or_else(gone)?, seq)
        }
        None if method == Method::HEAD => return Ok(StatusCode::NO_CONTENT.into_response()),
        None => (runs::begin(app.clone(), request).await?, 0),
    };
    // This status is what tells an EventSource to stop reconnecting.
    if run.is_over() && !run.has_news_after(feed, seq) {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    Ok(([(header::CONTENT_TYPE, "text/event-stream")], events(app, caller, run, feed, seq)).into_response())
}

fn events(app: Arc<App>, caller: Caller, run: Arc<Run>, feed: Feed, seq: usize) -> Body {
    let chunks = stream::unfold((run, seq), move |(run, seq)| async move {
        match tokio::time::timeout(PING_AFTER, run.frames_after(feed, seq)).await {
            Ok(frames) => frames.map(|frames| (Bytes::from(frames.concat()), (run, seq + frames.len()))),
            Err(_) => Some((Bytes::from(PING), (run, seq))),
        }
    });
    Body::from_stream(chunks.take_until(async move { caller.revoked(&app).await }).map(Ok::<_, Infallible>))
}
