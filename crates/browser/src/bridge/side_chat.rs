//! The extension's side chat. Its runs are the web workbench's, reached from here, so that the
//! workbench's token never enters the browser.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use collie_host::{Environment, Launch, Paths, Processes, pipe, settings};
use futures_util::stream;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::sync::Mutex;

use super::workbench::{Workbench, json_of};
use super::{Hub, JsonBody, refusal};
use crate::Fence;

pub struct SideChat {
    program: PathBuf,
    paths: Paths,
    environment: Environment,
    fence: Fence,
    /// Locked while a workbench is looked for, so that two questions do not start two.
    started: Mutex<Processes>,
}

impl SideChat {
    /// `program` is Collie itself, for starting a workbench when none of this version is running.
    pub fn new(program: PathBuf, paths: Paths, environment: Environment, fence: Fence) -> Self {
        Self { program, paths, environment, fence, started: Mutex::default() }
    }

    /// A workbench that is started from here uses this bridge, whichever port the settings name.
    pub(super) fn beside(mut self, port: u16) -> Self {
        self.environment.set(settings::BROWSER_BRIDGE_PORT.variable(), port.to_string());
        self
    }

    /// A question about a page has no business in whichever project a workbench was started in.
    fn folder(&self) -> Result<PathBuf, String> {
        let folder = self.paths.home.join(".local/share/collie/side-chat");
        collie_host::create_private_dir(&folder)
            .map_err(|cause| format!("cannot make {}: {cause}.", folder.display()))?;
        Ok(folder)
    }

    async fn workbench(&self) -> Result<Workbench, String> {
        let processes = self.started.lock().await;
        if let Some(running) = Workbench::find(&self.paths.state).await {
            return Ok(running);
        }
        let unstarted = |cause: &dyn std::fmt::Display| format!("cannot start `collie web`: {cause}");
        let (complaints, stderr) = std::io::pipe().map_err(|cause| unstarted(&cause))?;
        let mut complaints = pipe::receiver(complaints).map_err(|cause| unstarted(&cause))?;
        let (words, folder) =
            (vec![self.program.clone().into(), "web".into(), "--no-open".into()], self.folder()?);
        let launch = Launch { stderr: stderr.into(), ..Launch::silent(words, &folder, &self.environment) };
        let child = processes.spawn(launch).map_err(|cause| unstarted(&cause))?;
        let mut said = tokio::spawn(async move {
            let mut text = String::new();
            let _ = complaints.read_to_string(&mut text).await;
            text
        });
        for _ in 0..600 {
            if let Ok(text) = tokio::time::timeout(Duration::from_millis(50), &mut said).await {
                return Err(unstarted(&text.unwrap_or_default().trim()));
            }
            if let Some(running) = Workbench::find(&self.paths.state).await {
                return Ok(running);
            }
        }
        child.end().await;
        Err(unstarted(&"it did not answer in time."))
    }
}

#[derive(Deserialize)]
pub(super) struct Question {
    text: String,
    session: Option<String>,
    /// The tab that the user is looking at.
    tab_id: Option<i64>,
    page: Option<String>,
    selection: Option<String>,
}

impl Question {
    /// A page's words go as fenced attachments. In the task itself they would pass for the user's.
    fn into_run(self, chat: &SideChat) -> Result<Value, String> {
        let hint = self
            .tab_id
            .map(|id| format!("\nThe user has this open in tab {id}; browser_tabs can attach to it."));
        let attach = |name: &str, text: Option<String>| {
            let content = (chat.fence)(&text?) + hint.as_deref().unwrap_or_default();
            Some(json!({"name": name, "base64": STANDARD.encode(content)}))
        };
        let attachments: Vec<Value> =
            [attach("page.txt", self.page), attach("selection.txt", self.selection)]
                .into_iter()
                .flatten()
                .collect();
        Ok(
            json!({"text": self.text, "session": self.session, "cwd": chat.folder()?, "attachments": attachments}),
        )
    }
}

/// Stops the run when its listener goes, which gives the browser back.
struct Listener {
    workbench: Workbench,
    /// None once the run has ended by itself.
    session: Option<Value>,
}

impl Drop for Listener {
    fn drop(&mut self) {
        let workbench = self.workbench.clone();
        if let (Some(session), Ok(runtime)) = (self.session.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(
                async move { workbench.request("/api/stop", Some(&json!({"session": session}))).await },
            );
        }
    }
}

fn chat_of(hub: &Hub) -> Result<&SideChat, String> {
    hub.side_chat.as_ref().ok_or_else(|| "this bridge has no side chat.".into())
}

pub(super) async fn ask(State(hub): State<Arc<Hub>>, JsonBody(question): JsonBody<Question>) -> Response {
    // On a task of its own, so that a run which starts as its asker leaves is still stopped.
    match tokio::spawn(start(hub, question)).await {
        Ok(Ok(events)) => ([(header::CONTENT_TYPE, "text/event-stream")], events).into_response(),
        Ok(Err(cause)) => refusal(StatusCode::BAD_GATEWAY, cause),
        Err(cause) => refusal(StatusCode::INTERNAL_SERVER_ERROR, cause),
    }
}

async fn start(hub: Arc<Hub>, question: Question) -> Result<Body, String> {
    let chat = chat_of(&hub)?;
    let workbench = chat.workbench().await?;
    let run = json_of(workbench.request("/api/runs", Some(&question.into_run(chat)?)).await?).await?;
    let listener = Listener { workbench, session: Some(run["session"].clone()) };
    let path = format!("/api/stream?run={}", run["run"].as_str().unwrap_or_default());
    let events = listener.workbench.request(&path, None).await?;
    Ok(Body::from_stream(stream::unfold((events, listener), async |(mut events, mut listener)| {
        let Some(chunk) = events.chunk().await.transpose() else {
            listener.session.take();
            return None;
        };
        Some((chunk, (events, listener)))
    })))
}

pub(super) async fn approve(State(hub): State<Arc<Hub>>, JsonBody(answer): JsonBody<Value>) -> Response {
    let relayed = async {
        json_of(chat_of(&hub)?.workbench().await?.request("/api/approve", Some(&answer)).await?).await
    };
    relayed
        .await
        .map_or_else(|cause| refusal(StatusCode::BAD_GATEWAY, cause), |body| axum::Json(body).into_response())
}
