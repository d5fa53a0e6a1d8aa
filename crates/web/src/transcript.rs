//! A stored session as turns of the same events that a live run sends, so that a page draws both one way.

use std::collections::HashMap;

use collie_protocol::{Block, EventKind, Message, Receipt, Role};
use collie_store::{Author, Authors, Entry};
use serde_json::{Value, json};

use crate::runs::Prompt;

/// How an undo and a redo are told to the model. They are sent with the next task, but nobody typed them.
pub(crate) const UNDID: &str = "Before this, I undid your changes to ";
pub(crate) const PUT_BACK: &str = "Before this, I put back your changes to ";

#[derive(Default)]
pub(crate) struct Turn {
    pub prompt: Option<Prompt>,
    pub events: Vec<Value>,
    pub receipt: Option<Receipt>,
    last_seq: u64,
}

pub(crate) fn turns(entries: Vec<Entry>) -> Vec<Turn> {
    let (mut turns, mut open, mut calls) = (Vec::new(), Turn::default(), HashMap::new());
    let mut authors = Authors::default();
    for entry in entries {
        let author = authors.of(&entry);
        match entry {
            // A fresh start has its notice.
            Entry::History(kept) if kept.is_empty() => {}
            Entry::History(_) => open.events.push(json!({"type": "summarised"})),
            Entry::Message(message) => open.add(&message, author, &mut calls),
            Entry::Event(event) => {
                // Numbers start again with each run, so the one before this died without a receipt.
                let is_start = matches!(event.kind, EventKind::Start { .. });
                if event.seq <= open.last_seq || (is_start && open.prompt.is_some()) {
                    close(&mut turns, &mut open);
                }
                open.last_seq = event.seq;
                open.events.push(json!(event.kind));
                if let EventKind::Receipt(receipt) = event.kind {
                    open.receipt = Some(*receipt);
                    close(&mut turns, &mut open);
                }
            }
        }
    }
    if open.prompt.is_some() || !open.events.is_empty() {
        close(&mut turns, &mut open);
    }
    turns
}

/// A second verdict on the same work, once its tests were accepted, belongs to the turn that did the work.
fn close(turns: &mut Vec<Turn>, open: &mut Turn) {
    let turn = std::mem::take(open);
    let is_review = turn.prompt.is_none()
        && turn.receipt.as_ref().is_some_and(|last| last.allow_test_changes || last.allow_suspect);
    match turns.last_mut().filter(|_| is_review) {
        Some(reviewed) => {
            reviewed.events.extend(turn.events);
            reviewed.receipt = turn.receipt;
        }
        None => turns.push(turn),
    }
}

fn without_aside(task: &str) -> &str {
    match task.rsplit_once("\n\n") {
        Some((typed, last)) if last.starts_with(UNDID) || last.starts_with(PUT_BACK) => typed,
        _ => task,
    }
}

impl Turn {
    fn add(
        &mut self,
        message: &Message,
        author: Option<Author>,
        calls: &mut HashMap<String, (String, Value)>,
    ) {
        for (index, block) in message.blocks.iter().enumerate() {
            let event = match (block, message.role) {
                (Block::Text { text }, Role::Assistant) => {
                    json!({"type": "token", "text": text, "whole": true})
                }
                // What comes before a message's last block is material that Collie added.
                (Block::Text { text }, Role::User) if index + 1 == message.blocks.len() => {
                    if self.prompt.is_none() {
                        self.prompt = Some(Prompt::of(without_aside(text)));
                        continue;
                    }
                    // A repair is a finding and then a request. A notice announces that, and an event steering.
                    if index > 0 || author == Some(Author::Steering) {
                        continue;
                    }
                    json!({"type": "told", "text": text})
                }
                (Block::Thinking(thought), _) if !thought.text.is_empty() => {
                    json!({"type": "thinking", "text": thought.text, "whole": true})
                }
                (Block::Call(call), _) => {
                    calls.insert(call.id.clone(), (call.name.clone(), call.args.clone()));
                    json!({"type": "tool_start", "id": call.id, "name": call.name, "args": call.args})
                }
                (Block::Result(result), _) => {
                    let Some((name, args)) = calls.remove(&result.call_id) else { continue };
                    let (id, ok, output) = (&result.call_id, !result.is_error, &result.text);
                    json!({"type": "tool", "id": id, "name": name, "args": args, "ok": ok, "output": output})
                }
                _ => continue,
            };
            self.events.push(event);
        }
    }
}
