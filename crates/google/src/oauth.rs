//! Signing in on loopback with PKCE, trading the grant for access tokens, and revoking it.

use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use collie_net::{Callback, StatusCode, Url, cause_of, header};
use collie_protocol::text::one_line;
use serde::Deserialize;
use serde_json::Value;

use crate::api::{RETRIES, wait_after};
use crate::connection::{Grant, Saved};
use crate::{Access, Client, Connection, Error, Google, Result};

const TOKEN_HOST: &str = "oauth2.googleapis.com";
pub(crate) const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub(crate) struct Tokens {
    pub access_token: String,
    refresh_token: Option<String>,
    pub scope: Option<String>,
}

/// A sign-in that is waiting for the user.
pub struct SignIn {
    connection: Connection,
    client: Client,
    callback: Callback,
    state: String,
    verifier: String,
    address: Url,
}

fn random_word() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|cause| Error::Other(format!("cannot make a secret: {cause}.")))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

fn unfinished(cause: String) -> Error {
    Error::Other(format!("Google was not connected: {}.", one_line(&cause, 200)))
}

impl Connection {
    /// With no `client`, the one that was last used. Nothing is stored until the sign-in is finished.
    pub async fn sign_in(&self, client: Option<Client>) -> Result<SignIn> {
        let client = client.or(self.saved()?.client).ok_or(Error::NotSetUp)?;
        let callback = Callback::listen("127.0.0.1", 0).await.map_err(unfinished)?;
        let (state, verifier) = (random_word()?, random_word()?);
        let challenge =
            URL_SAFE_NO_PAD.encode(ring::digest::digest(&ring::digest::SHA256, verifier.as_bytes()));
        let mut address = self.url("accounts.google.com", &["o", "oauth2", "v2", "auth"])?;
        address.query_pairs_mut().extend_pairs([
            ("client_id", client.client_id.as_str()),
            ("redirect_uri", &callback.address),
            ("response_type", "code"),
            ("scope", &Access::wanted()),
            ("state", &state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("access_type", "offline"),
            // So that access which was refused last time is offered again.
            ("prompt", "select_account consent"),
        ]);
        Ok(SignIn { connection: self.clone(), client, callback, state, verifier, address })
    }

    async fn post_form(&self, path: &str, fields: &[(&str, &str)]) -> Result<(StatusCode, Value)> {
        let url = self.url(TOKEN_HOST, &[path])?;
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let http = collie_net::client_for(&url).map_err(|cause| Error::Other(cause.to_string()))?;
        let request = http.post(url).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
        let response = request.body(body).timeout(TIMEOUT).send().await.map_err(unreachable)?;
        let status = response.status();
        Ok((
            status,
            serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).unwrap_or_default(),
        ))
    }

    async fn tokens(&self, client: &Client, fields: &[(&str, &str)]) -> Result<Tokens> {
        let identity = [("client_id", client.client_id.as_str()), ("client_secret", &client.client_secret)];
        let (fields, mut tries) = ([fields, &identity].concat(), 0);
        let (status, body) = loop {
            let (status, body) = self.post_form("token", &fields).await?;
            if tries == RETRIES || !(status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()) {
                break (status, body);
            }
            tokio::time::sleep(wait_after(tries)).await;
            tries += 1;
        };
        match body["error"].as_str() {
            Some("invalid_grant") => Err(Error::Lapsed),
            Some("invalid_client" | "deleted_client" | "unauthorized_client") => Err(Error::ClientRefused),
            error => Tokens::deserialize(&body).map_err(|_| {
                Error::Other(format!(
                    "Google gave no token: {}.",
                    one_line(error.unwrap_or(&status.to_string()), 100)
                ))
            }),
        }
    }

    pub(crate) async fn refresh(&self, client: &Client, grant: &Grant) -> Result<Tokens> {
        self.tokens(client, &[("grant_type", "refresh_token"), ("refresh_token", &grant.refresh_token)]).await
    }

    async fn revoke(&self, grant: &Grant) -> Result<()> {
        match self.post_form("revoke", &[("token", &grant.refresh_token)]).await? {
            (status, body) if status.is_success() || body["error"] == "invalid_token" => Ok(()),
            (status, _) => Err(Error::Other(format!("Google answered {status}."))),
        }
    }

    /// Revokes the grant and then forgets it. False if there was none. Unless `regardless`, a grant that
    /// could not be revoked is kept, so that this can be tried again.
    pub async fn disconnect(&self, regardless: bool) -> Result<bool> {
        let Some(grant) = self.saved()?.grant else { return Ok(false) };
        let revoked = self.revoke(&grant).await;
        if revoked.is_ok() || regardless {
            self.file.update(|saved: &mut Saved| Ok::<_, Error>(saved.grant.take()))?;
        }
        revoked.map(|()| true)
    }
}

pub(crate) fn unreachable(cause: collie_net::HttpError) -> Error {
    Error::Unreachable(cause_of(&cause))
}

impl SignIn {
    /// Google's page, for the user's browser.
    pub fn address(&self) -> &str {
        self.address.as_str()
    }

    pub async fn finish(self) -> Result<()> {
        let Self { connection, client, callback, state, verifier, .. } = self;
        let answer = callback.wait(&state).await.map_err(unfinished)?;
        let code =
            answer.query_pairs().find(|(name, _)| name == "code").map(|(_, code)| code).unwrap_or_default();
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &verifier),
            ("redirect_uri", &callback.address),
        ];
        let Tokens { access_token, refresh_token, scope } =
            connection.tokens(&client, &fields).await.map_err(|error| match error {
                Error::Lapsed => unfinished("the sign-in had expired".into()),
                error => error,
            })?;
        let refresh_token =
            refresh_token.ok_or_else(|| unfinished("Google gave no lasting access".into()))?;
        let mut grant = Grant { refresh_token, scopes: scope.unwrap_or_else(Access::wanted), account: None };
        // An API that is not enabled yet should not cost the user their sign-in.
        grant.account =
            Google::with(&connection, client.clone(), grant.clone(), access_token).account().await.ok();
        let now = Saved { client: Some(client), grant: Some(grant.clone()) };
        let earlier =
            connection.file.update(|saved: &mut Saved| Ok::<_, Error>(std::mem::replace(saved, now)))?;
        // For the same account, revoking the old token would take the new one with it.
        let is_another =
            |old: &Grant| old.account.as_ref().zip(grant.account.as_ref()).is_some_and(|(a, b)| a != b);
        if let Some(old) = earlier.grant.filter(is_another) {
            let _ = connection.revoke(&old).await;
        }
        Ok(())
    }
}
