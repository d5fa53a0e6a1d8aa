//! The one way out of a run: to the surface and to the journal, in order and with secrets removed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use collie_host::Secrets;
use collie_protocol::{Block, Decision, Event, EventKind, Halt, Message};
use collie_store::{Session, StoreError};

pub(crate) struct Log {
    on_event: Arc<dyn Fn(&Event) + Send + Sync>,
    /// Held while an event is delivered, so that the order of delivery is the order of numbers.
    seq: Mutex<u64>,
    session: Option<Mutex<Session>>,
    pub secrets: Secrets,
}

impl Log {
    pub fn new(
        on_event: Arc<dyn Fn(&Event) + Send + Sync>,
        session: Option<Session>,
        secrets: Secrets,
    ) -> Self {
        Self { on_event, seq: Mutex::new(0), session: session.map(Mutex::new), secrets }
    }

    pub fn emit(&self, kind: EventKind) {
        self.deliver(is_worth_keeping(&kind), kind);
    }

    pub fn deliver(&self, is_kept: bool, mut kind: EventKind) {
        self.redact_event(&mut kind);
        let mut seq = lock(&self.seq);
        *seq += 1;
        let event = Event { kind, seq: *seq };
        if is_kept {
            // People still see the event. A journal that is failing stops the run at its next step.
            let _ = self.commit(|session| session.add_event(&event));
        }
        (self.on_event)(&event);
    }

    pub fn commit(&self, write: impl FnOnce(&Session) -> Result<(), StoreError>) -> Result<(), Halt> {
        self.session.as_ref().map_or(Ok(()), |session| write(&lock(session))).map_err(Halt::error)
    }

    pub fn record(&self, mut message: Message) -> Result<Message, Halt> {
        for block in &mut message.blocks {
            match block {
                Block::Text { text } => self.secrets.redact(text),
                Block::Result(result) => self.secrets.redact(&mut result.text),
                Block::Call(call) => self.secrets.redact_json(&mut call.args),
                Block::Image(_) | Block::Thinking(_) => {}
            }
        }
        self.commit(|session| session.add_message(&message))?;
        Ok(message)
    }

    fn redact_event(&self, event: &mut EventKind) {
        let texts = match event {
            EventKind::Text { text }
            | EventKind::Thinking { text }
            | EventKind::Progress { text, .. }
            | EventKind::Steer { text }
            | EventKind::Notice { text }
            | EventKind::Retry { error: text, .. }
            | EventKind::ReproStart { cmd: text, .. }
            | EventKind::Repro { cmd: text, .. } => vec![text],
            EventKind::Edit { old, new, diff, .. } => vec![old, new, diff],
            EventKind::Evidence(explanation) => explanation.texts_mut().collect(),
            EventKind::Gate { target, reason, .. } => target.iter_mut().chain(reason).collect(),
            EventKind::ToolStart { args, .. } => {
                self.secrets.redact_json(args);
                Vec::new()
            }
            EventKind::Tool { args, result, output, .. } => {
                self.secrets.redact_json(args);
                vec![result, output]
            }
            EventKind::Start { .. } | EventKind::Usage { .. } | EventKind::Receipt(_) => Vec::new(),
        };
        texts.into_iter().for_each(|text| self.secrets.redact(text));
    }
}

/// The rest is either in the messages already, or only of interest as it happens.
fn is_worth_keeping(event: &EventKind) -> bool {
    match event {
        EventKind::Gate { decision, .. } => *decision != Decision::Allowed,
        // Its words are in a message too, but so are Collie's own to the model.
        EventKind::Steer { .. } => true,
        EventKind::Edit { .. }
        | EventKind::Repro { .. }
        | EventKind::Retry { .. }
        | EventKind::Notice { .. }
        | EventKind::Evidence(_)
        | EventKind::Receipt(_) => true,
        _ => false,
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
