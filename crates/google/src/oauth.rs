//! Signing in on loopback with PKCE, trading the grant for access tokens, and revoking it.

use std::time::Duration;

use collie_net::{Callback, StatusCode, Url, cause_of, header};
use collie_protocol::text::one_line;
use oauth2::basic::{BasicClient, BasicRequestTokenError, BasicTokenResponse};
use oauth2::{
    AuthType, AuthUrl, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, RefreshToken,
    RequestTokenError, Scope, TokenResponse, TokenUrl,
};

use crate::api::{RETRIES, wait_after};
use crate::connection::{Grant, Saved};
use crate::{Access, Client, Connection, Error, Google, Result};

const TOKEN_HOST: &str = "oauth2.googleapis.com";
pub(crate) const TIMEOUT: Duration = Duration::from_secs(20);

/// A client that knows where to sign in and where to get tokens.
type Endpoints = BasicClient<EndpointSet, EndpointNotSet, EndpointNotSet, EndpointNotSet, EndpointSet>;

/// A sign-in that is waiting for the user.
pub struct SignIn {
    connection: Connection,
    client: Client,
    callback: Callback,
    endpoints: Endpoints,
    state: CsrfToken,
    verifier: PkceCodeVerifier,
    address: Url,
}

fn unfinished(cause: String) -> Error {
    Error::Other(format!("Google was not connected: {}.", one_line(&cause, 200)))
}

impl Connection {
    /// With no `client`, the one that was last used. Nothing is stored until the sign-in is finished.
    pub async fn sign_in(&self, client: Option<Client>) -> Result<SignIn> {
        let client = client.or(self.saved()?.client).ok_or(Error::NotSetUp)?;
        let callback = Callback::listen("127.0.0.1", 0).await.map_err(unfinished)?;
        let redirect =
            RedirectUrl::new(callback.address.clone()).map_err(|cause| unfinished(cause.to_string()))?;
        let endpoints = self.endpoints(&client)?.set_redirect_uri(redirect);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (address, state) = endpoints
            .authorize_url(CsrfToken::new_random)
            .add_scope(Scope::new(Access::wanted()))
            .set_pkce_challenge(challenge)
            .add_extra_param("access_type", "offline")
            // So that access which was refused last time is offered again.
            .add_extra_param("prompt", "select_account consent")
            .url();
        Ok(SignIn { connection: self.clone(), client, callback, endpoints, state, verifier, address })
    }

    fn endpoints(&self, client: &Client) -> Result<Endpoints> {
        Ok(BasicClient::new(ClientId::new(client.client_id.clone()))
            .set_client_secret(ClientSecret::new(client.client_secret.clone()))
            .set_auth_type(AuthType::RequestBody)
            .set_auth_uri(AuthUrl::from_url(self.url("accounts.google.com", &["o", "oauth2", "v2", "auth"])?))
            .set_token_uri(TokenUrl::from_url(self.url(TOKEN_HOST, &["token"])?)))
    }

    pub(crate) async fn refresh(&self, client: &Client, grant: &Grant) -> Result<BasicTokenResponse> {
        let (endpoints, token) = (self.endpoints(client)?, RefreshToken::new(grant.refresh_token.clone()));
        endpoints.exchange_refresh_token(&token).request_async(&send).await.map_err(refusal)
    }

    /// Not through `oauth2`, which revokes only at an https address and so could not be tested on loopback.
    async fn revoke(&self, grant: &Grant) -> Result<()> {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("token", &grant.refresh_token)
            .finish();
        let reply = post_form(&self.url(TOKEN_HOST, &["revoke"])?, form.into()).await?;
        let body: serde_json::Value = serde_json::from_slice(reply.body()).unwrap_or_default();
        if reply.status().is_success() || body["error"] == "invalid_token" {
            return Ok(());
        }
        Err(Error::Other(format!("Google answered {}.", reply.status())))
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

/// The HTTP client that `oauth2` is given. It rides out passing faults.
async fn send(request: HttpRequest) -> Result<HttpResponse> {
    let url = Url::parse(&request.uri().to_string()).map_err(|cause| Error::Other(cause.to_string()))?;
    let mut tries = 0;
    loop {
        let reply = post_form(&url, request.body().clone()).await?;
        let is_passing = reply.status() == StatusCode::TOO_MANY_REQUESTS || reply.status().is_server_error();
        if !is_passing {
            return Ok(reply);
        }
        if tries == RETRIES {
            return Err(Error::Other(format!("Google gave no token: {}.", reply.status())));
        }
        tokio::time::sleep(wait_after(tries)).await;
        tries += 1;
    }
}

async fn post_form(url: &Url, form: Vec<u8>) -> Result<HttpResponse> {
    let http = collie_net::client_for(url).map_err(|cause| Error::Other(cause.to_string()))?;
    let request = http.post(url.clone()).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded");
    let response = request.body(form).timeout(TIMEOUT).send().await.map_err(unreachable)?;
    let status = response.status();
    let mut reply = HttpResponse::new(response.bytes().await.map_err(unreachable)?.into());
    *reply.status_mut() = status;
    Ok(reply)
}

/// A space apart. None if Google did not say.
pub(crate) fn scopes_in(reply: &BasicTokenResponse) -> Option<String> {
    Some(reply.scopes()?.iter().map(|scope| scope.as_str()).collect::<Vec<_>>().join(" "))
}

fn refusal(error: BasicRequestTokenError<Error>) -> Error {
    let cause = match error {
        RequestTokenError::Request(error) => return error,
        RequestTokenError::ServerResponse(reply) => reply.error().to_string(),
        _ => "its reply cannot be read".into(),
    };
    match cause.as_str() {
        "invalid_grant" => Error::Lapsed,
        "invalid_client" | "deleted_client" | "unauthorized_client" => Error::ClientRefused,
        _ => Error::Other(format!("Google gave no token: {}.", one_line(&cause, 100))),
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
        let Self { connection, client, callback, endpoints, state, verifier, .. } = self;
        let answer = callback.wait(state.secret()).await.map_err(unfinished)?;
        let code =
            answer.query_pairs().find(|(name, _)| name == "code").map(|(_, code)| code).unwrap_or_default();
        let exchange =
            endpoints.exchange_code(AuthorizationCode::new(code.into())).set_pkce_verifier(verifier);
        let reply = exchange.request_async(&send).await.map_err(|error| match refusal(error) {
            Error::Lapsed => unfinished("the sign-in had expired".into()),
            error => error,
        })?;
        let lasting =
            reply.refresh_token().ok_or_else(|| unfinished("Google gave no lasting access".into()))?;
        let refresh_token = lasting.secret().clone();
        let scopes = scopes_in(&reply).unwrap_or_else(Access::wanted);
        let mut grant = Grant { refresh_token, scopes, account: None };
        // An API that is not enabled yet should not cost the user their sign-in.
        grant.account = Google::with(&connection, client.clone(), grant.clone(), reply.access_token())
            .account()
            .await
            .ok();
        let earlier = connection.file.replace(Saved { client: Some(client), grant: Some(grant.clone()) })?;
        // For the same account, revoking the old token would take the new one with it.
        let is_another =
            |old: &Grant| old.account.as_ref().zip(grant.account.as_ref()).is_some_and(|(a, b)| a != b);
        if let Some(old) = earlier.grant.filter(is_another) {
            let _ = connection.revoke(&old).await;
        }
        Ok(())
    }
}
