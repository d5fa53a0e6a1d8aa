//! Reading threads, and adding a draft to one.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE;
use collie_net::Url;
use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Access, Error, Google, Mail, Person, Result};

/// Gmail limits how many requests one user has in flight.
const AT_ONCE: usize = 4;

#[derive(Debug, Clone)]
pub struct Thread {
    pub id: String,
    /// Oldest first, with any drafts.
    pub mails: Vec<Mail>,
}

impl Thread {
    pub fn latest(&self) -> Option<&Mail> {
        self.mails.iter().rfind(|mail| !mail.is_draft)
    }
}

#[derive(Debug, Clone)]
pub struct Draft {
    pub id: String,
    pub thread_id: String,
    pub message_id: String,
}

impl Draft {
    fn of(entry: &Value) -> Option<Self> {
        let text = |value: &Value| value.as_str().map(String::from);
        Some(Self {
            id: text(&entry["id"])?,
            thread_id: text(&entry["message"]["threadId"])?,
            message_id: text(&entry["message"]["id"])?,
        })
    }
}

impl Google {
    pub(crate) fn gmail_url(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Url> {
        let mut url =
            self.connection.url("gmail.googleapis.com", &[&["gmail", "v1", "users", "me"], path].concat())?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    async fn read(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        self.request(Access::ReadMail, self.gmail_url(path, query)?, None).await
    }

    /// The newest threads in the inbox, bar promotions and social mail; and whether there are more.
    /// One that cannot be read is an error in its own place.
    pub async fn inbox(&self, since: Timestamp, most: usize) -> Result<(Vec<Result<Thread>>, bool)> {
        // A date in a search would mean midnight in California. Seconds mean the same everywhere.
        let search = format!("in:inbox after:{} -category:promotions -category:social", since.as_second());
        let url = self.gmail_url(&["threads"], &[("q", &search), ("maxResults", &most.to_string())])?;
        let listing = self.list(Access::ReadMail, url, "threads", most).await?;
        let ids: Vec<String> =
            listing.entries.iter().filter_map(|entry| entry["id"].as_str().map(String::from)).collect();
        let mut threads: Vec<Result<Thread>> =
            stream::iter(ids).map(|id| self.thread(id)).buffered(AT_ONCE).collect().await;
        // It was deleted between the two requests.
        threads.retain(|thread| !matches!(thread, Err(Error::NotFound)));
        Ok((threads, listing.has_more))
    }

    async fn thread(&self, id: String) -> Result<Thread> {
        let reply = self.read(&["threads", &id], &[("format", "full")]).await?;
        Ok(Thread { id, mails: reply["messages"].as_array().into_iter().flatten().map(Mail::of).collect() })
    }

    /// Gmail's search also matches parts of an address, so what it finds is looked at.
    pub async fn has_written_to(&self, person: &Person) -> Result<bool> {
        let search = format!("in:sent to:{}", person.address);
        let url = self.gmail_url(&["messages"], &[("q", &search), ("maxResults", "5")])?;
        let found = self.list(Access::ReadMail, url, "messages", 5).await?;
        for id in found.entries.iter().filter_map(|entry| entry["id"].as_str()) {
            let mail = Mail::of(&self.read(&["messages", id], &[("format", "metadata")]).await?);
            if mail.is_sent && mail.to.iter().chain(&mail.cc).any(|to| to.address == person.address) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// All of them or an error, since a draft that is not among them is taken to have been sent.
    pub async fn drafts(&self) -> Result<Vec<Draft>> {
        let url = self.gmail_url(&["drafts"], &[("maxResults", "500")])?;
        let listing = self.list(Access::ReadMail, url, "drafts", usize::MAX).await?;
        match listing.has_more {
            true => Err(Error::Other("Google's list of drafts did not end.".into())),
            false => Ok(listing.entries.iter().filter_map(Draft::of).collect()),
        }
    }

    /// Saves `text` as a draft reply to the thread's latest mail.
    pub async fn draft_reply(&self, thread: &Thread, text: &str) -> Result<Draft> {
        let mime = thread.latest().and_then(|mail| mail.reply(text));
        let mime = mime.ok_or_else(|| Error::Other("the mail has no sender or no id to reply to.".into()))?;
        let body = json!({"message": {"threadId": thread.id, "raw": URL_SAFE.encode(mime)}});
        let reply = self.request(Access::WriteDrafts, self.gmail_url(&["drafts"], &[])?, Some(&body)).await?;
        Draft::of(&reply).ok_or_else(|| Error::Other("Google did not say where it put the draft.".into()))
    }
}
