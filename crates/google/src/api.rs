//! Requests to Google's APIs: tokens, quotas and pages.

use std::sync::OnceLock;
use std::time::Duration;

use collie_net::{StatusCode, Url, header};
use collie_protocol::text::one_line;
use oauth2::{AccessToken, TokenResponse};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::connection::Grant;
use crate::oauth::{TIMEOUT, scopes_in, unreachable};
use crate::{Access, Client, Connection, Error, Result};

pub(crate) const RETRIES: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const MOST_PAGES: usize = 20;

pub(crate) fn wait_after(tries: u32) -> Duration {
    Duration::from_millis(500 << tries)
}

/// A connection that Google has just accepted. Access tokens are never stored.
pub struct Google {
    pub(crate) connection: Connection,
    client: Client,
    grant: Grant,
    token: Mutex<String>,
    gmail: OnceLock<collie_net::Client>,
    calendar: OnceLock<collie_net::Client>,
}

/// A listing's entries, and whether Google has more.
pub(crate) struct Listing {
    pub entries: Vec<Value>,
    pub has_more: bool,
}

impl Google {
    pub async fn open(connection: &Connection) -> Result<Self> {
        let saved = connection.saved()?;
        let (client, mut grant) =
            (saved.client.ok_or(Error::NotSetUp)?, saved.grant.ok_or(Error::NotConnected)?);
        let tokens = connection.refresh(&client, &grant).await?;
        // The user can take one kind of access away and leave the rest.
        grant.scopes = scopes_in(&tokens).unwrap_or(grant.scopes);
        Ok(Self::with(connection, client, grant, tokens.access_token()))
    }

    pub(crate) fn with(connection: &Connection, client: Client, grant: Grant, token: &AccessToken) -> Self {
        let (connection, token) = (connection.clone(), Mutex::new(token.secret().clone()));
        Self { connection, client, grant, token, gmail: OnceLock::new(), calendar: OnceLock::new() }
    }

    pub fn may(&self, access: Access) -> bool {
        access.is_in(&self.grant.scopes)
    }

    /// The account's address, in lower case.
    pub async fn account(&self) -> Result<String> {
        let (access, url, field) = match self.may(Access::ReadMail) {
            true => (Access::ReadMail, self.gmail_url(&["profile"], &[])?, "emailAddress"),
            // A primary calendar is named after its account, unless its owner has renamed it.
            false => (Access::ReadEvents, self.events_url(&[("maxResults", "1")])?, "summary"),
        };
        self.request(access, url, None).await?[field]
            .as_str()
            .filter(|name| name.contains('@') && !name.contains(' '))
            .map(str::to_lowercase)
            .ok_or_else(|| Error::Other("Google named no account.".into()))
    }

    /// With a body it is a POST, which is repeated only when Google says that it did not take it.
    pub(crate) async fn request(&self, access: Access, url: Url, body: Option<&Value>) -> Result<Value> {
        if !self.may(access) {
            return Err(Error::NotAllowed(access));
        }
        let (mut tries, mut has_refreshed) = (0, false);
        loop {
            let token = self.token.lock().await.clone();
            let (status, wait, reply) = self.send(access, &url, body, &token).await?;
            let reason = reply["error"]["errors"][0]["reason"].as_str().unwrap_or_default();
            let is_limited = status == StatusCode::TOO_MANY_REQUESTS
                || ["rateLimitExceeded", "userRateLimitExceeded"].contains(&reason);
            let wait = wait.unwrap_or(wait_after(tries));
            match status {
                _ if status.is_success() && reply.is_object() => return Ok(reply),
                StatusCode::UNAUTHORIZED if has_refreshed => return Err(Error::Lapsed),
                StatusCode::UNAUTHORIZED => {
                    has_refreshed = true;
                    let mut current = self.token.lock().await;
                    if *current == token {
                        let tokens = self.connection.refresh(&self.client, &self.grant).await?;
                        current.clone_from(tokens.access_token().secret());
                    }
                }
                _ if (is_limited || (status.is_server_error() && body.is_none()))
                    && tries < RETRIES
                    && wait <= LONGEST_WAIT =>
                {
                    tries += 1;
                    tokio::time::sleep(wait).await;
                }
                StatusCode::NOT_FOUND => return Err(Error::NotFound),
                StatusCode::FORBIDDEN if reason == "insufficientPermissions" => {
                    return Err(Error::NotAllowed(access));
                }
                _ => {
                    let said = one_line(
                        reply["error"]["message"].as_str().unwrap_or("its reply cannot be read"),
                        400,
                    );
                    return Err(Error::Other(format!(
                        "Google answered {}: {}.",
                        status.as_u16(),
                        said.trim_end_matches('.')
                    )));
                }
            }
        }
    }

    async fn send(
        &self,
        access: Access,
        url: &Url,
        body: Option<&Value>,
        token: &str,
    ) -> Result<(StatusCode, Option<Duration>, Value)> {
        let kept = if access == Access::ReadEvents { &self.calendar } else { &self.gmail };
        let http = match kept.get() {
            Some(http) => http,
            None => {
                let http = collie_net::client_for(url).map_err(|cause| Error::Other(cause.to_string()))?;
                kept.get_or_init(|| http)
            }
        };
        let request = match body {
            Some(body) => {
                http.post(url.clone()).header(header::CONTENT_TYPE, "application/json").body(body.to_string())
            }
            None => http.get(url.clone()),
        };
        let response = request.bearer_auth(token).timeout(TIMEOUT).send().await.map_err(unreachable)?;
        let asked =
            response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let status = response.status();
        let reply = serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).unwrap_or_default();
        Ok((status, asked.map(Duration::from_secs), reply))
    }

    /// A page may be short, or empty, and still not be the last.
    pub(crate) async fn list(&self, access: Access, url: Url, field: &str, most: usize) -> Result<Listing> {
        let (mut entries, mut next) = (Vec::new(), None::<String>);
        for _ in 0..MOST_PAGES {
            let mut page = url.clone();
            page.query_pairs_mut().extend_pairs(next.iter().map(|token| ("pageToken", token)));
            let reply = self.request(access, page, None).await?;
            entries.extend(reply[field].as_array().into_iter().flatten().cloned());
            let previous = std::mem::replace(&mut next, reply["nextPageToken"].as_str().map(String::from));
            if next.is_none() || next == previous || entries.len() >= most {
                break;
            }
        }
        let has_more = next.is_some() || entries.len() > most;
        entries.truncate(most);
        Ok(Listing { entries, has_more })
    }
}
