//! Shows the end of a stored session as it looked when it happened.

use std::collections::HashMap;

use collie_protocol::text::abridge;
use collie_protocol::{Block, EventKind, Role};
use collie_store::Entry;

use super::Timeline;
use crate::words::{phrase, word};

pub(crate) const ENTRIES: usize = 60;
const MAX_PROMPT: usize = 1500;

pub(crate) fn replay(timeline: &mut Timeline, session: &str, entries: &[Entry]) {
    let (earlier, latest) = entries.split_at(entries.len().saturating_sub(ENTRIES));
    if !earlier.is_empty() {
        timeline.note(&phrase!("session-earlier", id = session));
    }
    let mut calls = HashMap::new();
    for entry in latest {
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
                        (Block::Text { text }, Role::User) if index + 1 == message.blocks.len() => {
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
