//! Signing in to a server. Only `collie mcp login` opens a browser: a run uses what that saved.

mod login;
mod store;

use std::time::Duration;

use collie_net::Url;
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig};

pub use self::login::Login;
use self::store::Store;
pub use self::store::logout;
use crate::{Context, Server, ServerConfig, http};

/// A demand for more scope comes in the middle of a run, and the next sign-in has to answer it.
pub(crate) fn remember_challenge(server: &Server, challenge: String) {
    let (name, config, context) = server.parts();
    if let Ok(url) = http::address(config, context) {
        // Without it, a sign-in still finds its way by discovery.
        let _ = Store::new(&context.paths, name, &url).note_challenge(challenge);
    }
}

/// What adds and refreshes the token, if the user has signed in to this address.
pub(crate) async fn signed_in(
    name: &str,
    url: &Url,
    config: &ServerConfig,
    context: &Context,
) -> Result<Option<AuthorizationManager>, String> {
    let store = Store::new(&context.paths, name, url);
    let saved = store.read().map_err(|error| error.to_string())?;
    let Some(credentials) = saved.credentials else { return Ok(None) };
    let secret = config.client_secret.as_deref().map(|secret| context.expand(secret)).transpose()?;
    let mut manager = discover(url, saved.challenge.as_deref(), context).await?;
    manager.set_credential_store(store);
    if !manager.initialize_from_store().await.map_err(cause)? {
        return Ok(None);
    }
    if let Some(secret) = secret.or(saved.client_secret) {
        let client = OAuthClientConfig::new(credentials.client_id, url.as_str()).with_client_secret(secret);
        manager.configure_client(client).map_err(cause)?;
    }
    Ok(Some(manager))
}

async fn discover(
    url: &Url,
    challenge: Option<&str>,
    context: &Context,
) -> Result<AuthorizationManager, String> {
    // The manager builds its own client, which keeps a public server from steering it to a private address.
    #[allow(deprecated, reason = "ring is the provider that the rest of Collie uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let manager = match context.allow_private_addresses {
        true => AuthorizationManager::new_allowing_private_addresses(url.clone()).await,
        false => AuthorizationManager::new(url.clone()).await,
    };
    let mut manager = manager.map_err(cause)?;
    let challenge = challenge.filter(|challenge| !challenge.is_empty());
    let metadata = match manager.resolve_metadata_from_challenge(challenge).await {
        Ok(found) => found.metadata,
        Err(error) => own_metadata(url, &error).await.ok_or_else(|| cause(error))?,
    };
    manager.set_metadata(metadata);
    Ok(manager)
}

/// Revision 2025-03-26 puts the metadata at the server's root, even when the issuer has a path. That is
/// taken only while the issuer is on the server's own origin, so that no server can speak for another.
async fn own_metadata(url: &Url, error: &AuthError) -> Option<AuthorizationMetadata> {
    let AuthError::AuthorizationServerMismatch { expected_issuer, received_issuer } = error else {
        return None;
    };
    let is_own = |issuer: &str| Url::parse(issuer).is_ok_and(|issuer| issuer.origin() == url.origin());
    if Url::parse(expected_issuer).ok()? != url.join("/").ok()? || !is_own(received_issuer) {
        return None;
    }
    let request =
        collie_net::client_for(url).ok()?.get(url.join("/.well-known/oauth-authorization-server").ok()?);
    let body = request.timeout(Duration::from_secs(30)).send().await.ok()?.bytes().await.ok()?;
    let metadata: AuthorizationMetadata = serde_json::from_slice(&body).ok()?;
    (metadata.issuer.as_ref() == Some(received_issuer)).then_some(metadata)
}

fn cause(error: AuthError) -> String {
    match std::error::Error::source(&error) {
        Some(inner) => format!("{error} ({})", crate::connection::root_cause(inner)),
        None => error.to_string(),
    }
}
