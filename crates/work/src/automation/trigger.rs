//! What sets an automation off.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use collie_net::AddressFilter;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::definition::Count;
use super::timer::Timer;
use crate::clock::SECOND;
use crate::error::refuse;
use crate::{Result, WorkError};

const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "provider", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum Trigger {
    Timer(Timer),
    File(FileWatch),
    Page(PageWatch),
    Webhook(Webhook),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileWatch {
    pub path: PathBuf,
    #[serde(default)]
    pub predicate: Predicate,
    poll_s: Option<Count>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PageWatch {
    pub url: String,
    #[serde(default)]
    pub predicate: Predicate,
    poll_s: Option<Count>,
    timeout_s: Option<Count>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Webhook {
    predicate: Option<FieldIs>,
    #[serde(default)]
    persist_fields: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FieldIs {
    field: String,
    equals: Value,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(tag = "type", content = "value", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Predicate {
    Exists,
    Contains(String),
    NotContains(String),
    Regex(String),
    #[default]
    Changed,
}

/// The start of a file or a page, and a digest that changes when any of it does. None if it does not exist.
pub(super) type Content = Option<(String, String)>;

impl Trigger {
    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(file) = self { Some(&mut file.path) } else { None }
    }

    pub fn check(&self) -> Result<()> {
        match self {
            Self::Timer(timer) => timer.first(0).map(drop),
            Self::File(FileWatch { predicate, .. }) | Self::Page(PageWatch { predicate, .. }) => {
                predicate.read(&None).map(drop)
            }
            Self::Webhook(_) => Ok(()),
        }
    }

    pub fn first(&self, now: i64) -> Result<Option<i64>> {
        match self {
            Self::Timer(timer) => timer.first(now),
            Self::File(_) | Self::Page(_) => Ok(Some(now)),
            Self::Webhook(_) => Ok(None),
        }
    }

    pub fn after(&self, due: i64, now: i64) -> Result<Option<i64>> {
        let poll = |given: Option<Count>, usual: i64| {
            Ok(Some(now + given.map_or(usual, |count| count.0).max(1) * SECOND))
        };
        match self {
            Self::Timer(timer) => timer.after(due, now),
            Self::File(file) => poll(file.poll_s, 5),
            Self::Page(page) => poll(page.poll_s, 300),
            Self::Webhook(_) => Ok(None),
        }
    }
}

impl Predicate {
    /// What is kept of one look, to compare with the next.
    pub fn read(&self, content: &Content) -> Result<String> {
        let text = content.as_ref().map(|(text, _)| text);
        let holds = match self {
            Self::Changed => return Ok(content.as_ref().map_or("missing", |(_, digest)| digest).into()),
            Self::Exists => text.is_some(),
            Self::Contains(value) => text.is_some_and(|text| text.contains(value)),
            Self::NotContains(value) => text.is_some_and(|text| !text.contains(value)),
            Self::Regex(pattern) => {
                let pattern = regex::Regex::new(pattern)
                    .map_err(|error| WorkError::Refused(format!("the predicate's pattern: {error}")))?;
                text.is_some_and(|text| pattern.is_match(text))
            }
        };
        Ok(holds.to_string())
    }

    /// A condition fires when it comes to hold. A change needs something earlier to differ from.
    pub fn fires(&self, earlier: Option<&str>, now: &str) -> bool {
        earlier != Some(now) && if matches!(self, Self::Changed) { earlier.is_some() } else { now == "true" }
    }
}

impl FileWatch {
    pub fn look(&self) -> Result<Content> {
        let stamp = match self.path.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            found => found?,
        };
        let mut bytes = Vec::new();
        // Opening a pipe would wait for ever.
        if stamp.is_file() {
            File::open(&self.path)?.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
        }
        let is_whole = stamp.is_file() && bytes.len() < MAX_BYTES;
        let rest =
            if is_whole { String::new() } else { format!(" {} {:?}", stamp.len(), stamp.modified().ok()) };
        Ok(Some((collie_host::decode_lossy(&bytes), format!("{}{rest}", blake3::hash(&bytes)))))
    }
}

impl PageWatch {
    /// A server that is failing says nothing about its page, so that is an error and not a change.
    pub async fn look(
        &self,
        filter: AddressFilter,
        may_read: impl Fn(&str) -> bool + Sync,
    ) -> Result<Content> {
        let limit = Duration::from_secs(self.timeout_s.map_or(10, |count| count.0.unsigned_abs()));
        let listed = |host: &str| may_read(&format!("http://{host}"));
        let page = match tokio::time::timeout(limit, filter.get(&self.url, MAX_BYTES, &listed)).await {
            Ok(page) => page.map_err(|error| WorkError::Refused(error.to_string()))?,
            Err(_) => return refuse(format!("no answer within {} s", limit.as_secs())),
        };
        match page.status {
            _ if !may_read(&page.url) => {
                refuse("it redirects to a host that is not in permissions.network_hosts")
            }
            200..300 => {
                Ok(Some((collie_host::decode_lossy(&page.body), blake3::hash(&page.body).to_string())))
            }
            404 | 410 => Ok(None),
            status => refuse(format!("it answered with status {status}")),
        }
    }
}

impl Webhook {
    /// The fields of `payload` that a run may see. None if the predicate does not hold.
    pub fn admit(&self, payload: &Value) -> Option<Map<String, Value>> {
        let at = |field: &str| field.split('.').try_fold(payload, |value, name| value.get(name));
        let kept = self.persist_fields.iter().filter_map(|field| Some((field.clone(), at(field)?.clone())));
        self.predicate
            .as_ref()
            .is_none_or(|wanted| at(&wanted.field) == Some(&wanted.equals))
            .then(|| kept.collect())
    }
}
