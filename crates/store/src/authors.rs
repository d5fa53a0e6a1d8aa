//! Who wrote each message on the user's side. To a model, what Collie says to it looks like what a person does.

use collie_protocol::{Block, EventKind, Role};

use crate::Entry;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// A person, starting a run.
    Task,
    /// A person, during one.
    Steering,
    /// A correction, a failed check or a hook's objection.
    Collie,
}

/// Follows a session's entries, in order.
#[derive(Default)]
pub struct Authors {
    has_task: bool,
    last_seq: u64,
    /// Steering whose event has come, and whose message has not.
    steering: Vec<String>,
}

impl Authors {
    /// For entries that may begin in the middle of a run.
    pub fn midway() -> Self {
        Self { has_task: true, ..Self::default() }
    }

    /// Who wrote the text that ends `entry`, if it is a user's message with one. Any before that is Collie's.
    pub fn of(&mut self, entry: &Entry) -> Option<Author> {
        match entry {
            Entry::Message(message) if message.role == Role::User => {
                let Block::Text { text } = message.blocks.last()? else { return None };
                Some(if !std::mem::replace(&mut self.has_task, true) {
                    Author::Task
                } else if let Some(index) = self.steering.iter().position(|typed| typed == text) {
                    self.steering.remove(index);
                    Author::Steering
                } else {
                    Author::Collie
                })
            }
            Entry::Event(event) => {
                // Numbers start again with each run, so the one before this died without a receipt.
                if event.seq <= self.last_seq || matches!(event.kind, EventKind::Start { .. }) {
                    *self = Self::default();
                }
                self.last_seq = event.seq;
                match &event.kind {
                    EventKind::Steer { text } => self.steering.push(text.clone()),
                    EventKind::Receipt(_) => *self = Self::default(),
                    _ => {}
                }
                None
            }
            Entry::Message(_) | Entry::History(_) => None,
        }
    }

    /// Whether `entry` ends in words that a person typed.
    pub fn is_typed(&mut self, entry: &Entry) -> bool {
        matches!(self.of(entry), Some(Author::Task | Author::Steering))
    }
}
