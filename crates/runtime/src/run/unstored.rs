//! The events that are waiting to be stored. The pieces of a stream are joined, since a row for each would wear
//! the disk.

use std::collections::HashMap;

use collie_protocol::{Decision, Event, EventKind};

use super::log::streamed;

/// Of one command's output as it comes. The event that ends the command has the start and the end of all of it.
const MAX_PROGRESS_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Unstored {
    pub events: Vec<Event>,
    /// How much each running command has printed.
    progress_bytes: HashMap<String, usize>,
}

impl Unstored {
    pub fn add(&mut self, event: &Event) {
        match &event.kind {
            EventKind::Gate { decision: Decision::Allowed, .. } | EventKind::Hunks { .. } => return,
            EventKind::Progress { id, text } => {
                let bytes = self.progress_bytes.entry(id.clone()).or_default();
                *bytes += text.len();
                if *bytes > MAX_PROGRESS_BYTES {
                    return;
                }
            }
            EventKind::Tool { id, .. } => self.end_progress(id),
            EventKind::Repro { .. } => self.end_progress(EventKind::CHECK_ID),
            _ => {}
        }
        let mut event = event.clone();
        let last = self.events.last_mut().filter(|last| is_same_stream(&last.kind, &event.kind));
        match (last.and_then(|last| streamed(&mut last.kind)), streamed(&mut event.kind)) {
            (Some(so_far), Some(more)) => so_far.push_str(more),
            _ => self.events.push(event),
        }
    }

    fn end_progress(&mut self, ended: &str) {
        self.progress_bytes.remove(ended);
        self.events.retain(|event| !matches!(&event.kind, EventKind::Progress { id, .. } if id == ended));
    }
}

pub(super) fn is_same_stream(a: &EventKind, b: &EventKind) -> bool {
    match (a, b) {
        (EventKind::Progress { id: a, .. }, EventKind::Progress { id: b, .. }) => a == b,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}
