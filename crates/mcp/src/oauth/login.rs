//! The authorization-code flow, with PKCE.

use collie_net::{Callback, Url};
use collie_protocol::CancellationToken;
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
    InMemoryCredentialStore, WWWAuthenticateParams,
};

use super::store::{Saved, Store};
use super::{cause, discover};
use crate::connection::Failure;
use crate::{Context, Server, ServerConfig, http};

/// A sign-in that is waiting for the user. An earlier one stays as it is until this one succeeds.
pub struct Login {
    /// For the user's browser. It is https, or http on loopback.
    pub address: Url,
    session: AuthorizationSession,
    callback: Callback,
    received: InMemoryCredentialStore,
    registered_secret: Option<String>,
    /// Later runs find the authorization server by it.
    challenge: Option<String>,
    store: Store,
}

impl Login {
    pub async fn begin(server: &Server, cancel: &CancellationToken) -> Result<Self, String> {
        let (name, config, context) = server.parts();
        let url = http::address(config, context)?;
        let store = Store::new(&context.paths, name, &url);
        let listed = server.list(cancel).await;
        server.close().await;
        let mut saved = store.read().map_err(|error| error.to_string())?;
        if let Err(Failure::Challenge(challenge)) = listed {
            saved.challenge = Some(challenge);
        }
        let mut manager = discover(&url, saved.challenge.as_deref(), context).await?;
        let received = InMemoryCredentialStore::new();
        manager.set_credential_store(received.clone());

        let host = config.redirect_host.as_deref().unwrap_or("127.0.0.1");
        if !["127.0.0.1", "localhost"].contains(&host) {
            return Err("its `redirect_host` must be 127.0.0.1 or localhost".into());
        }
        let callback = Callback::listen(host, config.redirect_port.unwrap_or(0)).await?;
        let scopes = scopes(&manager, config, &saved, &url).await;
        let mut request =
            AuthorizationRequest::new(&callback.address).with_scopes(&scopes).with_initial_scope_selection();
        let registered_secret = identify(&mut request, &mut manager, config, context).await?;
        let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| cause(error))?;
        let is_safe =
            |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && collie_net::is_loopback(url));
        let address = Url::parse(session.get_authorization_url()).ok().filter(is_safe);
        let address = address.ok_or("its sign-in page is not at an https address")?;
        Ok(Self {
            address,
            session,
            callback,
            received,
            registered_secret,
            challenge: saved.challenge,
            store,
        })
    }

    /// Waits for the browser to come back, and saves the token.
    pub async fn finish(self) -> Result<(), String> {
        let state = self.address.query_pairs().find(|(key, _)| key == "state").unwrap_or_default().1;
        let answer = self.callback.wait(&state).await?;
        self.session.handle_callback_url(answer.as_str()).await.map_err(cause)?;
        let credentials = self.received.load().await.map_err(cause)?;
        let save = |saved: &mut Saved| {
            (saved.credentials, saved.client_secret) = (credentials, self.registered_secret);
            saved.challenge = self.challenge;
        };
        self.store.change(save).map_err(|error| error.to_string())
    }
}

/// What the user set or the server asks for, with what was granted before, so that a step up loses nothing.
async fn scopes(
    manager: &AuthorizationManager,
    config: &ServerConfig,
    saved: &Saved,
    url: &Url,
) -> Vec<String> {
    let words = |text: &str| {
        text.split([' ', ',']).filter(|word| !word.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    let mut scopes = match &config.scope {
        Some(scope) => words(scope),
        None => manager.select_initial_scopes(&[]).await,
    };
    let challenge = WWWAuthenticateParams::parse(saved.challenge.as_deref().unwrap_or_default(), url);
    if let Some(credentials) = saved.credentials.as_ref().filter(|_| config.scope.is_none()) {
        scopes.extend(credentials.granted_scopes.clone());
        scopes.extend(words(&challenge.scope.unwrap_or_default()));
    }
    scopes.sort();
    scopes.dedup();
    scopes
}

/// Names the client in `request`, registering one if the entry gives none. Returns a secret that this gave.
async fn identify(
    request: &mut AuthorizationRequest,
    manager: &mut AuthorizationManager,
    config: &ServerConfig,
    context: &Context,
) -> Result<Option<String>, String> {
    let expand = |text: &Option<String>| text.as_deref().map(|text| context.expand(text)).transpose();
    request.client_name = Some("Collie".into());
    request.client_id = expand(&config.client_id)?;
    request.client_secret = expand(&config.client_secret)?;
    request.client_metadata_url = expand(&config.client_metadata_url)?;
    if request.client_id.is_some() || request.client_metadata_url.is_some() {
        return Ok(None);
    }
    let scopes: Vec<&str> = request.scopes.iter().map(String::as_str).collect();
    let client = manager.register_client("Collie", &request.redirect_uri, &scopes).await;
    let client = client.map_err(|error| {
        format!("{}. If you have a `client_id` for it, add that to its entry", cause(error))
    })?;
    request.client_id = Some(client.client_id);
    request.client_secret.clone_from(&client.client_secret);
    Ok(client.client_secret)
}
