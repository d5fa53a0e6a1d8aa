//! One prompt, from its task to the reason that it stopped.

use std::sync::Arc;

use agent_client_protocol::v1::schema::{PromptResponse, SessionId, StopReason};
use agent_client_protocol::{Error, ErrorCode};
use collie_protocol::{CancellationToken, EventKind, Stop};
use collie_runtime::{Host, SessionChoice, Surface, Task};
use serde_json::{Map, json};
use tempfile::NamedTempFile;

use crate::editor::Remote;
use crate::refusal;
use crate::sessions::Sessions;

pub(crate) struct Turn {
    pub id: SessionId,
    pub host: Host,
    pub task: Task,
    pub remote: Remote,
    pub cancel: CancellationToken,
    pub _images: Vec<NamedTempFile>,
}

impl Turn {
    pub async fn play(self, sessions: &Sessions) -> Result<PromptResponse, Error> {
        let remote = Arc::new(self.remote);
        let record_alias =
            (self.task.session == SessionChoice::New).then(|| sessions.alias_recorder(&self.id));
        let watcher = remote.clone();
        let mut surface = Surface::new(move |event| {
            // At the start, so that a session can be loaded even if this run never ends.
            if let (EventKind::Start { session, .. }, Some(record)) = (&event.kind, &record_alias)
                && let Err(error) = record(session)
            {
                watcher.show(&EventKind::notice(format!(
                    "the editor will not be able to reload this session: {error}"
                )));
            }
            watcher.show(&event.kind);
        });
        surface.cancel = self.cancel.clone();
        surface.approver = Some(remote.clone());
        surface.editor = Some(remote);

        let running = async {
            let config = collie_runtime::RunConfig::resolve(&self.host)?;
            collie_runtime::run(&self.host, &config, &self.task, surface).await
        };
        let receipt = running.await.map(|finished| finished.receipt);
        sessions.end(&self.id, receipt.as_ref().ok().map(|receipt| receipt.session.clone()));
        let receipt = receipt.map_err(|error| refusal(ErrorCode::INTERNAL_ERROR, error))?;
        let reason = match receipt.stop {
            _ if self.cancel.is_cancelled() => StopReason::Cancelled,
            Stop::Cancelled | Stop::Suspended => StopReason::Cancelled,
            // To an editor, a refusal means that the prompt is dropped from the conversation.
            Stop::Done | Stop::Blocked | Stop::Stuck => StopReason::EndTurn,
            Stop::Budget => StopReason::MaxTokens,
            Stop::MaxTurns => StopReason::MaxTurnRequests,
            Stop::Error => {
                return Err(
                    refusal(ErrorCode::INTERNAL_ERROR, &receipt.error).data(json!({"receipt": receipt}))
                );
            }
        };
        Ok(PromptResponse::new(reason).meta(Map::from_iter([("collie".into(), json!({"receipt": receipt}))])))
    }
}
