//! Shows the end of a stored session as it looked when it happened.

use std::collections::HashMap;

use collie_protocol::text::abridge;
use collie_protocol::{Block, EventKind, Role};
use collie_store::{Authors, Entry};

use super::Timeline;
use crate::words::{phrase, word};

const SHOWN: usize = 60;
/// Those before the ones that are shown tell who wrote the first of them.
pub(crate) const ENTRIES: usize = SHOWN + 20;
const MAX_PROMPT: usize = 1500;

pub(crate) fn replay(timeline: &mut Timeline, session: &str, entries: &[Entry]) {
    let (earlier, latest) = entries.split_at(entries.len().saturating_sub(SHOWN));
    if !earlier.is_empty() {
        timeline.note(&phrase!("session-earlier", id = session));
    }
    let mut calls = HashMap::new();
    let mut authors = if entries.len() < ENTRIES { Authors::default() } else { Authors::midway() };
    for entry in earlier {
        authors.of(entry);
    }
    for entry in latest {
        let is_typed = authors.is_typed(entry);
        match entry {
            Entry::History(_) => timeline.note(word("session-summarised")),
            Entry::Event(event) => match &event.kind {
                EventKind::Receipt(receipt) => timeline.verdict(receipt, &[], None),
                EventKind::Start { .. } | EventKind::Steer { .. } => {}
                kind => timeline.show(kind),
            },
            Entry::Message(message) => {
                for (index, block) in message.blocks.iter().enumerate() {
                    match (block, message.role) {
                        (Block::Text { text }, Role::Assistant) => {
                            timeline.show(&EventKind::Text { text: text.clone() })
                        }
                        (Block::Text { text }, Role::User)
                            if is_typed && index + 1 == message.blocks.len() =>
                        {
                            timeline.prompt(&abridge(text, MAX_PROMPT))
                        }
                        (Block::Call(call), _) => drop(calls.insert(&call.id, call)),
                        (Block::Result(result), _) => {
                            if let Some(call) = calls.remove(&result.call_id) {
                                timeline.call(&call.name, &call.args, !result.is_error, &result.text);
                            }
                        }
                        _ => {}
                    }
                }
                timeline.end_text();
            }
        }
    }
}
