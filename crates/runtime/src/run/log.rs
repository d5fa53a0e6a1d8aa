//! The one way out of a run: to the surface and to the journal, in order and with secrets removed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use collie_host::Secrets;
use collie_protocol::{Block, Event, EventKind, Halt, Message, Role};
use collie_store::{Session, StoreError};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use super::situation;
use super::unstored::{Unstored, is_same_stream};

/// The most of a stream that a crash can lose.
const STORE_AFTER: Duration = Duration::from_millis(250);

pub(crate) struct Log {
    on_event: Arc<dyn Fn(&Event) + Send + Sync>,
    /// Held while an event is delivered, so that the order of delivery is the order of numbers.
    delivery: Mutex<Delivery>,
    /// None if nothing is stored, and once the run has its receipt.
    session: Mutex<Option<Session>>,
    has_unstored: Notify,
    pub secrets: Secrets,
}

#[derive(Default)]
struct Delivery {
    seq: u64,
    /// The end of a stream of text, kept back because the next piece may complete a secret.
    held: Option<EventKind>,
    unstored: Unstored,
}

impl Log {
    pub fn new(
        on_event: Arc<dyn Fn(&Event) + Send + Sync>,
        session: Option<Session>,
        secrets: Secrets,
    ) -> Self {
        Self {
            on_event,
            delivery: Mutex::default(),
            session: Mutex::new(session),
            has_unstored: Notify::new(),
            secrets,
        }
    }

    /// For a run whose first `count` events came from an earlier process.
    pub fn after_events(self, count: u64) -> Self {
        self.delivery.lock().seq = count;
        self
    }

    pub fn events_so_far(&self) -> u64 {
        self.delivery.lock().seq
    }

    pub fn emit(&self, mut kind: EventKind) {
        let mut is_writing_secrets = false;
        match kind {
            // A check may have written a file of secrets, and what it printed comes next.
            EventKind::Repro { .. } => {
                self.secrets.refresh();
            }
            EventKind::ToolStart { .. } => self.secrets.glance(),
            EventKind::ReproStart { .. } => {
                self.secrets.refresh_if_due();
            }
            EventKind::Progress { .. } => is_writing_secrets = self.secrets.refresh_finds_change(),
            _ => {}
        }
        let mut delivery = self.delivery.lock();
        if let Some(mut held) = delivery.held.take() {
            match (is_same_stream(&held, &kind), streamed(&mut held), streamed(&mut kind)) {
                (true, Some(start), Some(text)) => text.insert_str(0, start),
                _ => {
                    self.secrets.redact_all(&mut held);
                    self.send(&mut delivery, held);
                }
            }
        }
        if let Some(text) = streamed(&mut kind) {
            // `tee .env` prints a value before it saves it, so such output waits for the next event.
            let settled = if is_writing_secrets { String::new() } else { self.secrets.take_settled(text) };
            let rest = std::mem::replace(text, settled);
            let is_all_held = text.is_empty() && !rest.is_empty();
            if !rest.is_empty() {
                streamed(delivery.held.insert(kind.clone()))
                    .into_iter()
                    .for_each(|text| text.clone_from(&rest));
            }
            if is_all_held {
                return;
            }
        } else {
            self.secrets.redact_all(&mut kind);
        }
        self.send(&mut delivery, kind);
    }

    /// Stores each stream's pieces as they wait, for as long as it is awaited.
    pub async fn keep_storing(&self) -> Infallible {
        loop {
            self.has_unstored.notified().await;
            tokio::time::sleep(STORE_AFTER).await;
            self.store(&mut self.delivery.lock());
        }
    }

    fn send(&self, delivery: &mut Delivery, kind: EventKind) {
        delivery.seq += 1;
        let mut event = Event { kind, seq: delivery.seq };
        if self.session.lock().is_some() {
            delivery.unstored.add(&event);
            if streamed(&mut event.kind).is_some() {
                self.has_unstored.notify_one()
            } else {
                self.store(delivery)
            }
        }
        if matches!(event.kind, EventKind::Receipt(_)) {
            // Whoever hears of the end may start the next run at once, while a thread of this one still holds the log.
            self.session.lock().take();
        }
        (self.on_event)(&event);
    }

    fn store(&self, delivery: &mut Delivery) {
        let events = std::mem::take(&mut delivery.unstored.events);
        if !events.is_empty() {
            // People still see the events. A journal that is failing stops the run at its next step.
            let _ = self.commit(|session| session.add_events(&events));
        }
    }

    pub fn commit(&self, write: impl FnOnce(&Session) -> Result<(), StoreError>) -> Result<(), Halt> {
        self.session.lock().as_ref().map_or(Ok(()), write).map_err(Halt::error)
    }

    pub fn record(&self, mut message: Message) -> Result<Message, Halt> {
        // Attachments and a check's output may come from anywhere in the project. A bare task need not wait.
        let is_situation =
            |block: &&Block| matches!(block, Block::Text { text } if text.starts_with(situation::HEADING));
        if message.role == Role::User
            && message.blocks.iter().filter(|block| !is_situation(block)).count() > 1
        {
            self.secrets.refresh();
        }
        for block in &mut message.blocks {
            match block {
                Block::Text { text } => self.secrets.redact(text),
                Block::Result(result) => self.secrets.redact(&mut result.text),
                Block::Call(call) => {
                    self.secrets.note_written_by_model(&call.args);
                    self.secrets.redact_json(&mut call.args);
                    call.fault.iter_mut().for_each(|fault| self.secrets.redact(fault));
                }
                Block::Thinking(thinking) => {
                    let original = thinking.clone();
                    self.secrets.redact_all(thinking);
                    // A provider would refuse a signature that no longer fits its text.
                    thinking.opaque.take_if(|_| thinking.text != original.text);
                }
                Block::Image(_) | Block::Prefix { .. } | Block::Tools { .. } => {}
            }
        }
        self.commit(|session| session.add_message(&message))?;
        Ok(message)
    }

    /// A copy of `value` that is fit to store.
    pub fn masked<T: Clone + Serialize + DeserializeOwned>(&self, value: &T) -> T {
        let mut copy = value.clone();
        self.secrets.redact_all(&mut copy);
        copy
    }
}

/// The text of an event that is one piece of many.
pub(super) fn streamed(event: &mut EventKind) -> Option<&mut String> {
    match event {
        EventKind::Text { text } | EventKind::Thinking { text } | EventKind::Progress { text, .. } => {
            Some(text)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use collie_store::Journal;

    use super::*;

    #[test]
    fn the_session_is_free_when_the_receipt_is_reported_though_the_log_is_still_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.db");
        let journal = move || Journal::open(&path).unwrap();
        let session = journal().start_session("project", "title", "collie").unwrap();
        let (id, was_free) = (session.info().id.clone(), Arc::new(Mutex::new(Vec::new())));
        let (own_id, own_journal, seen) = (id.clone(), journal.clone(), was_free.clone());
        let on_event = move |_: &Event| seen.lock().push(own_journal().resume(&own_id).is_ok());
        let log = Log::new(Arc::new(on_event), Some(session), Secrets::default());
        for event in
            [EventKind::notice("at work"), EventKind::Receipt(Box::default()), EventKind::notice("late")]
        {
            log.emit(event);
        }
        assert_eq!(*was_free.lock(), [false, true, true]);
        assert!(matches!(journal().events(&id).unwrap()[..], [_, EventKind::Receipt(_)]));
    }
}
