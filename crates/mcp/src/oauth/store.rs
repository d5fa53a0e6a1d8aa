//! Where sign-ins are kept.

use std::collections::BTreeMap;

use async_trait::async_trait;
use collie_host::{FileError, JsonFile, Paths};
use collie_net::Url;
use rmcp::transport::auth::{AuthError, CredentialRefreshGuard, CredentialStore, StoredCredentials};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Logins {
    servers: BTreeMap<String, Saved>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Saved {
    /// A token is for this address, whatever the server's name comes to stand for.
    url: String,
    pub credentials: Option<StoredCredentials>,
    /// From registering, where that gave one.
    pub client_secret: Option<String>,
    pub challenge: Option<String>,
}

#[derive(Clone)]
pub(super) struct Store {
    file: JsonFile,
    name: String,
    url: String,
}

fn file(paths: &Paths) -> JsonFile {
    JsonFile { path: paths.state.join("mcp_logins.json") }
}

/// Says whether there was a sign-in to forget.
pub fn logout(paths: &Paths, name: &str) -> Result<bool, FileError> {
    file(paths).update(|logins: &mut Logins| {
        Ok(logins.servers.remove(name).is_some_and(|saved| saved.credentials.is_some()))
    })
}

impl Store {
    pub fn new(paths: &Paths, name: &str, url: &Url) -> Self {
        Self { file: file(paths), name: name.into(), url: url.to_string() }
    }

    pub fn read(&self) -> Result<Saved, FileError> {
        Ok(self.take_from(&mut self.file.read()?))
    }

    pub fn change(&self, change: impl FnOnce(&mut Saved)) -> Result<(), FileError> {
        self.file.update(|logins: &mut Logins| {
            let mut saved = self.take_from(logins);
            change(&mut saved);
            logins.servers.insert(self.name.clone(), saved);
            Ok(())
        })
    }

    /// Only a new sign-in replaces one to another address: an editor's server, or a variable in the
    /// address, can give the name another meaning for one run.
    pub fn note_challenge(&self, challenge: String) -> Result<(), FileError> {
        self.file.update(|logins: &mut Logins| {
            let saved = logins.servers.entry(self.name.clone()).or_default();
            if saved.url != self.url && saved.credentials.is_none() {
                *saved = Saved { url: self.url.clone(), ..Saved::default() };
            }
            if saved.url == self.url {
                saved.challenge = Some(challenge);
            }
            Ok(())
        })
    }

    fn take_from(&self, logins: &mut Logins) -> Saved {
        let saved = logins.servers.remove(&self.name).filter(|saved| saved.url == self.url);
        saved.unwrap_or_else(|| Saved { url: self.url.clone(), ..Saved::default() })
    }
}

fn failed(error: impl ToString) -> AuthError {
    AuthError::CredentialStoreError(error.to_string())
}

#[async_trait]
impl CredentialStore for Store {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().map_err(failed)?.credentials)
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.change(|saved| saved.credentials = Some(credentials)).map_err(failed)
    }

    /// It is asked for when discovery finds another issuer, which a passing fault can cause. The token is
    /// then not used, and is kept for when the fault has passed.
    async fn clear(&self) -> Result<(), AuthError> {
        Ok(())
    }

    /// A refresh token may work only once, so processes take turns, and each reads the latest.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let file = self.file.clone();
        let lock = tokio::task::spawn_blocking(move || file.lock("refresh")).await.map_err(failed)?;
        Ok(Some(CredentialRefreshGuard::new(lock.map_err(failed)?)))
    }
}
