//! What Collie asks Google for, and what it turns out to have.

use serde::Serialize;

use crate::{Connection, Error, Google, Result};

const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[strum(to_string = "read your mail")]
    ReadMail,
    #[strum(to_string = "write drafts")]
    WriteDrafts,
    #[strum(to_string = "read your events")]
    ReadEvents,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::ReadMail, Self::WriteDrafts, Self::ReadEvents];

    /// The scopes that would serve. Only the first, the narrowest, is asked for.
    fn scopes(self) -> &'static [&'static str] {
        match self {
            Self::ReadMail => &["gmail.readonly", "gmail.modify"],
            Self::WriteDrafts => &["gmail.drafts.create", "gmail.drafts", "gmail.compose", "gmail.modify"],
            Self::ReadEvents => {
                &["calendar.events.owned.readonly", "calendar.events.readonly", "calendar.readonly"]
            }
        }
    }

    pub(crate) fn wanted() -> String {
        Self::ALL.map(|access| format!("{SCOPE_PREFIX}{}", access.scopes()[0])).join(" ")
    }

    pub(crate) fn is_in(self, granted: &str) -> bool {
        granted
            .split(' ')
            .filter_map(|scope| scope.strip_prefix(SCOPE_PREFIX))
            .any(|name| self.scopes().contains(&name))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Connected,
    Partial,
    NeedsReconnect,
    NotConnected,
    NotSetUp,
}

#[derive(Debug, Clone, Serialize)]
pub struct Status {
    pub state: State,
    /// Whether a report could read anything.
    pub usable: bool,
    pub account: Option<String>,
    pub allowed: Vec<Access>,
    pub missing: Vec<Access>,
}

impl Connection {
    /// Asks Google. If it cannot be reached, that is an error and not a state.
    pub async fn status(&self) -> Result<Status> {
        let (state, allowed) = match Google::open(self).await {
            Ok(google) => {
                let allowed: Vec<Access> =
                    Access::ALL.into_iter().filter(|access| google.may(*access)).collect();
                (if allowed == Access::ALL { State::Connected } else { State::Partial }, allowed)
            }
            Err(Error::Lapsed) => (State::NeedsReconnect, Vec::new()),
            Err(Error::NotConnected) => (State::NotConnected, Vec::new()),
            Err(Error::NotSetUp | Error::ClientRefused) => (State::NotSetUp, Vec::new()),
            Err(error) => return Err(error),
        };
        Ok(Status {
            state,
            usable: allowed.iter().any(|access| *access != Access::WriteDrafts),
            account: self.saved()?.grant.and_then(|grant| grant.account),
            missing: Access::ALL.into_iter().filter(|access| !allowed.contains(access)).collect(),
            allowed,
        })
    }
}
