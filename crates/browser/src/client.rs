//! Collie's end of a bridge.

use std::time::Duration;

use collie_net::{Response, Url, cause_of};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CommandError, Token};

const HEALTH_TIMEOUT: Duration = Duration::from_secs(10);

/// What `GET /health` says.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub ok: bool,
    pub extension_connected: bool,
    pub extension_version: Option<String>,
    pub expected_version: String,
    pub auth_required: bool,
    pub rejected_unauthorized: u64,
    pub last_poll_secs_ago: Option<u64>,
    /// Since when the extension has not been connected, as a sentence.
    pub absence: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<String>,
}

/// Every error is a sentence for a person or a model.
pub struct Client {
    port: u16,
    token: Token,
    base: Url,
    http: collie_net::Client,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    data: Value,
    error: Option<String>,
    #[serde(default)]
    unanswered: bool,
}

impl Client {
    pub fn new(port: u16, token: Token) -> Result<Self, String> {
        let base = Url::parse(&format!("http://127.0.0.1:{port}")).map_err(|cause| cause.to_string())?;
        let http = collie_net::client_for(&base).map_err(|cause| cause.to_string())?;
        Ok(Self { port, token, base, http })
    }

    /// Any program can listen on the port, so this also makes sure that it is the user's bridge.
    pub async fn health(&self) -> Result<Health, String> {
        let challenge = Token::random().map_err(|cause| cause.to_string())?;
        let request = self.http.get(format!("{}health?challenge={}", self.base, challenge.reveal()));
        let response =
            request.timeout(HEALTH_TIMEOUT).send().await.map_err(|cause| self.unreachable(&cause))?;
        let mut health: Health = self.read(response).await.unwrap_or_default();
        if health.proof.take() != Some(self.token.proof(self.port, challenge.reveal())) {
            return Err(format!("what listens on port {} is not your browser bridge.", self.port));
        }
        Ok(health)
    }

    /// The space is released when the response is dropped.
    pub(crate) async fn hold(&self, space: &str) -> Result<Response, String> {
        let mut url = self.base.join("hold").map_err(|cause| cause.to_string())?;
        url.query_pairs_mut().append_pair("space", space);
        let request = self.http.get(url).header("x-collie-bridge", "1").bearer_auth(self.token.reveal());
        request.send().await.map_err(|cause| self.unreachable(&cause))
    }

    pub(crate) async fn enqueue(&self, command: &Value) -> Result<Value, CommandError> {
        let request = self.http.post(format!("{}enqueue", self.base)).header("x-collie-bridge", "1");
        let request = request.bearer_auth(self.token.reveal()).header("content-type", "application/json");
        let response =
            request.body(command.to_string()).send().await.map_err(|cause| self.unreachable(&cause))?;
        let Reply { data, error, unanswered } = self.read(response).await?;
        error
            .map(if unanswered { CommandError::Unanswered } else { CommandError::Failed })
            .map_or(Ok(data), Err)
    }

    async fn read<T: DeserializeOwned>(&self, response: Response) -> Result<T, String> {
        let body = response.bytes().await.map_err(|cause| self.unreachable(&cause))?;
        serde_json::from_slice(&body)
            .map_err(|cause| format!("cannot read the browser bridge's answer: {cause}."))
    }

    fn unreachable(&self, cause: &collie_net::HttpError) -> String {
        let (port, cause) = (self.port, cause_of(cause));
        format!("no browser bridge answers on port {port}: {cause}. `collie browser-bridge` starts it.")
    }
}
