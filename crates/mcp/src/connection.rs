//! A live session with one server.

use std::collections::HashSet;
use std::error::Error;
use std::time::Duration;

use collie_protocol::CancellationToken;
use rmcp::model::{ClientCapabilities, ClientConfig, ClientRequest, Implementation, ProtocolVersion};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RunningService,
};
use rmcp::transport::auth::AuthClient;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};

use crate::stdio::Program;
use crate::{Context, ServerConfig, http, oauth};

const MAX_PAGES: usize = 100;

type Service = RunningService<RoleClient, ClientConfig>;

#[derive(derive_more::From)]
pub(crate) enum Failure {
    /// The server wants a sign-in, on the terms of this `WWW-Authenticate` header.
    Challenge(String),
    /// The request went out, and no answer came.
    Unanswered(String),
    #[from]
    Other(String),
}

pub(crate) struct Connection {
    service: Service,
    program: Option<Program>,
}

impl Connection {
    pub async fn open(name: &str, config: &ServerConfig, context: &Context) -> Result<Self, Failure> {
        let mut lifecycle = ClientLifecycleMode::Initialize;
        loop {
            let (greeted, program) = Self::greet(name, config, context, lifecycle.clone()).await?;
            let cause = match greeted {
                Some(Ok(service)) => return Ok(Self { service, program }),
                // From revision 2026-07-28 a server need not know `initialize`.
                Some(Err(ClientInitializeError::JsonRpcError(_)))
                    if lifecycle == ClientLifecycleMode::Initialize =>
                {
                    lifecycle =
                        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                    continue;
                }
                Some(Err(error)) if error.is_authorization_required() || error.auth_challenge().is_some() => {
                    return Err(Failure::Challenge(error.auth_challenge().unwrap_or_default().into()));
                }
                Some(Err(ClientInitializeError::TransportError { error, .. })) if program.is_none() => {
                    root_cause(&error)
                }
                Some(Err(
                    ClientInitializeError::TransportError { .. } | ClientInitializeError::ConnectionClosed(_),
                )) => "it stopped before it answered".into(),
                Some(Err(error)) => error.to_string(),
                None => too_slow(context.start_timeout, "MCP_START_TIMEOUT"),
            };
            return Err(Failure::Other(explained(cause, program.as_ref()).await));
        }
    }

    async fn greet(
        name: &str,
        config: &ServerConfig,
        context: &Context,
        lifecycle: ClientLifecycleMode,
    ) -> Result<(Option<Result<Service, ClientInitializeError>>, Option<Program>), String> {
        let limit = context.start_timeout;
        if config.url.is_none() {
            let (program, pipes) = Program::start(config, context)?;
            return Ok((handshake(pipes, lifecycle, limit).await, Some(program)));
        }
        let url = http::address(config, context)?;
        let client = collie_net::client_for(&url).map_err(|error| error.to_string())?;
        let settings = http::transport_config(&url, config, context)?;
        let greeted = match oauth::signed_in(name, &url, config, context).await? {
            Some(manager) => {
                let transport =
                    StreamableHttpClientTransport::with_client(AuthClient::new(client, manager), settings);
                handshake(transport, lifecycle, limit).await
            }
            None => {
                handshake(StreamableHttpClientTransport::with_client(client, settings), lifecycle, limit)
                    .await
            }
        };
        Ok((greeted, None))
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_closed() || self.service.is_transport_closed()
    }

    pub async fn close(mut self) {
        let _ = self.service.close_with_timeout(Duration::from_secs(2)).await;
        if let Some(program) = &self.program {
            program.end().await;
        }
    }

    /// What the server says about itself, for a model.
    pub fn instructions(&self) -> String {
        self.service.peer_info().and_then(|info| info.instructions.clone()).unwrap_or_default()
    }

    /// Each tool as the server gave it, so that one odd tool cannot spoil the list.
    pub async fn list_tools(
        &self,
        context: &Context,
        cancel: &CancellationToken,
    ) -> Result<Vec<Value>, Failure> {
        let (mut tools, mut cursors, mut params) = (Vec::new(), HashSet::new(), json!({}));
        loop {
            let mut page = self.request("tools/list", params, context, cancel).await?;
            tools.append(page["tools"].as_array_mut().unwrap_or(&mut Vec::new()));
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.len() < MAX_PAGES && cursors.insert(cursor.to_owned()) => {
                    params = json!({ "cursor": cursor });
                }
                _ => return Ok(tools),
            }
        }
    }

    /// The result is always an object.
    pub async fn request(
        &self,
        method: &str,
        params: Value,
        context: &Context,
        cancel: &CancellationToken,
    ) -> Result<Value, Failure> {
        let request: ClientRequest = serde_json::from_value(json!({"method": method, "params": params}))
            .map_err(|error| error.to_string())?;
        let options = PeerRequestOptions::with_timeout(context.call_timeout).reset_timeout_on_progress();
        let answer = async {
            let pending = self.service.send_cancellable_request(request, options).await?;
            let withdrawal = serde_json::from_value(json!({"requestId": pending.id}));
            let answer = cancel.run_until_cancelled(pending.await_response()).await;
            if let (None, Ok(withdrawal)) = (&answer, withdrawal) {
                let _ =
                    tokio::time::timeout(Duration::from_secs(1), self.service.notify_cancelled(withdrawal))
                        .await;
            }
            answer.unwrap_or(Err(ServiceError::Cancelled { reason: None }))
        };
        Err(match answer.await {
            Ok(result) => match serde_json::to_value(result) {
                Ok(result) if result.is_object() => return Ok(result),
                _ => Failure::Other("its answer is not an object".into()),
            },
            Err(error) if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Failure::Challenge(error.auth_challenge().unwrap_or_default().into())
            }
            Err(ServiceError::McpError(error)) => Failure::Other(error.message.into()),
            Err(ServiceError::Cancelled { .. }) => Failure::Unanswered("the call was cancelled".into()),
            Err(ServiceError::Timeout { timeout }) => {
                Failure::Unanswered(too_slow(timeout, "MCP_CALL_TIMEOUT"))
            }
            Err(ServiceError::TransportClosed) => {
                let cause = "it stopped before it answered, so the outcome is unknown".into();
                Failure::Unanswered(explained(cause, self.program.as_ref()).await)
            }
            Err(error) => Failure::Unanswered(root_cause(&error)),
        })
    }
}

/// None if the server took too long.
async fn handshake<E: Error + Send + Sync + 'static, Adapter>(
    transport: impl IntoTransport<RoleClient, E, Adapter>,
    lifecycle: ClientLifecycleMode,
    limit: Duration,
) -> Option<Result<Service, ClientInitializeError>> {
    let collie = Implementation::new("collie", env!("CARGO_PKG_VERSION"));
    let client = ClientConfig::new(ClientCapabilities::default(), collie)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    tokio::time::timeout(limit, client.serve_with_lifecycle(transport, lifecycle)).await.ok()
}

async fn explained(cause: String, program: Option<&Program>) -> String {
    match program {
        Some(program) => program.explain(cause).await,
        None => cause,
    }
}

fn too_slow(limit: Duration, setting: &str) -> String {
    format!("it did not answer within {limit:?} (the setting {setting})")
}

/// The outer errors only say that sending failed, and may quote an address that holds a key.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    use rmcp::transport::streamable_http_client::StreamableHttpError;
    match (error.downcast_ref(), error.source()) {
        (Some(StreamableHttpError::<collie_net::HttpError>::Client(error)), _) => collie_net::cause_of(error),
        (_, Some(inner)) => root_cause(inner),
        (_, None) => error.to_string(),
    }
}
