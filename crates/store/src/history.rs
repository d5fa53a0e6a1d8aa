//! Turns stored messages into a conversation that any provider accepts.

use std::collections::{HashMap, HashSet};

use collie_protocol::{Block, Message, ToolResult};

const UNKNOWN: &str = "ERROR: outcome unknown. Collie stopped while this call was running, so it may have \
                       taken effect in full, in part or not at all. Look before you repeat it.";
const NOT_RUN: &str = "ERROR: not run. Collie stopped before it started this call.";

/// Puts exactly one result after each call, in the order of the calls. Results are stored as they finish,
/// a sub-task's among them, and a crash leaves some out.
pub(crate) fn mend(stored: Vec<Message>, in_flight: &HashSet<String>) -> Vec<Message> {
    let mut results = HashMap::new();
    let mut mended = Vec::with_capacity(stored.len());
    for mut message in stored.into_iter().rev() {
        for block in message.blocks.extract_if(.., |block| matches!(block, Block::Result(_))) {
            if let Block::Result(result) = block {
                // Of two results for one call, the later is what a person found afterwards.
                results.entry(result.call_id.clone()).or_insert(result);
            }
        }
        let calls: Vec<_> = message.calls().collect();
        mended.extend(calls.into_iter().rev().map(|call| {
            let why = if in_flight.contains(&call.id) { UNKNOWN } else { NOT_RUN };
            Message::result(results.remove(&call.id).unwrap_or_else(|| ToolResult::error(&call.id, why)))
        }));
        if !message.blocks.is_empty() {
            mended.push(message);
        }
    }
    mended.reverse();
    mended
}
