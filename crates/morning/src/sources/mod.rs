//! The sources, read side by side. One that fails or is slow is reported as that, and holds up no other.

mod calendar;
pub(crate) mod github;
pub(crate) mod gmail;
mod local;
pub(crate) mod own_work;
mod program;

use std::time::Duration;

use collie_google::{Error, Google};
use collie_host::settings;
use collie_protocol::text::{one_line, plain};
use collie_runtime::Host;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::{Question, Signal};

const MOST_SIGNALS: usize = 60;
/// Long enough that a report which is built late one day and early the next leaves no gap.
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(36);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Partial,
    Unavailable,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub status: Health,
    /// Why it is not `ok`.
    pub reason: String,
    pub signals: usize,
}

impl Source {
    pub fn label(&self) -> &str {
        match self.name.as_str() {
            "collie" => "Collie's work",
            "gmail" => "Gmail",
            "calendar" => "Calendar",
            "github" => "GitHub",
            "local" => "local repositories",
            other => other,
        }
    }
}

/// What one source found, and what it knows that it missed.
#[derive(Default)]
struct Found {
    signals: Vec<Signal>,
    gap: Option<String>,
}

pub(crate) struct Gathered {
    pub signals: Vec<Signal>,
    pub sources: Vec<Source>,
    pub inbox: Option<gmail::Inbox>,
}

pub(crate) async fn gather<'a, Connecting>(
    host: &Host,
    now: &ZonedDateTime,
    questions: &[Question],
    connect: impl Fn() -> Connecting,
) -> Gathered
where
    Connecting: Future<Output = &'a Result<Google, Error>>,
{
    let since = now.timestamp().checked_sub(LOOK_BACK).unwrap_or(Timestamp::UNIX_EPOCH);
    let limit = Duration::from_secs(host.settings.get(settings::REPORT_TIMEOUT).unwrap_or(30));
    let google = async || connect().await.as_ref().map_err(Error::to_string);
    let mut inbox = None;
    let read = tokio::join!(
        within(limit, "collie", own_work::read(host, since, questions)),
        within(limit, "gmail", async {
            gmail::read(google().await?, since, &mut inbox).await.map_err(|cause| cause.to_string())
        }),
        within(limit, "calendar", async { calendar::read(google().await?, now).await }),
        within(limit, "github", github::read(host, since)),
        within(limit, "local", local::read(host, now.timestamp())),
    );
    let (sources, signals): (Vec<Source>, Vec<Vec<Signal>>) = <[_; 5]>::from(read).into_iter().unzip();
    Gathered { signals: signals.concat(), sources, inbox }
}

async fn within(
    limit: Duration,
    name: &str,
    reading: impl Future<Output = Result<Found, String>>,
) -> (Source, Vec<Signal>) {
    let late = |_| Err(format!("it did not answer in {} seconds.", limit.as_secs()));
    let (status, reason, mut signals) = match tokio::time::timeout(limit, reading).await.unwrap_or_else(late)
    {
        Err(reason) => (Health::Unavailable, reason, Vec::new()),
        Ok(Found { signals, gap: Some(gap) }) => (Health::Partial, gap, signals),
        Ok(Found { signals, .. }) if signals.len() > MOST_SIGNALS => {
            (Health::Partial, format!("only {MOST_SIGNALS} of {} things were kept.", signals.len()), signals)
        }
        Ok(Found { signals, .. }) => (Health::Ok, String::new(), signals),
    };
    signals.sort_by_key(|signal| signal.kind);
    signals.truncate(MOST_SIGNALS);
    (
        Source { name: name.into(), status, reason: one_line(&plain(&reason), 500), signals: signals.len() },
        signals,
    )
}
