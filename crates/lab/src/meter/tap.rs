//! Reads the usage out of a reply as it goes by, in any of the three formats, streamed or whole.

use collie_protocol::Usage;
use collie_protocol::text::estimate_tokens;
use serde_json::{Map, Value};

/// What is kept of a line, or of a reply that is not a stream.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub(super) struct Tap {
    request_bytes: usize,
    events: u64,
    /// Since the last event.
    kept: Vec<u8>,
    line_start: usize,
    /// A later figure replaces an earlier one, as Anthropic gives input at the start and output at the end.
    reported: Map<String, Value>,
}

impl Tap {
    pub fn new(request_bytes: usize) -> Self {
        Self { request_bytes, events: 0, kept: Vec::new(), line_start: 0, reported: Map::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.kept.len() < MAX_KEPT_BYTES {
                self.kept.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// An estimate, and marked as one, if the provider gave no figures.
    pub fn usage(&mut self) -> Usage {
        self.end_line();
        if self.events == 0 {
            self.note(serde_json::from_slice(&self.kept).unwrap_or_default());
        }
        let reported = Value::Object(self.reported.clone());
        let count =
            |pointers: &[&str]| pointers.iter().find_map(|pointer| reported.pointer(pointer)?.as_u64());
        let (Some(prompt), Some(output)) =
            (count(&["/prompt_tokens", "/input_tokens"]), count(&["/completion_tokens", "/output_tokens"]))
        else {
            let (input, output) =
                (estimate_tokens(self.request_bytes), self.events.max(estimate_tokens(self.kept.len())));
            return Usage { input, output, estimated: true, ..Usage::default() };
        };
        // OpenAI counts cached tokens within the prompt's, and Anthropic beside them.
        let within = [
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/prompt_cache_hit_tokens",
        ];
        let within = count(&within).unwrap_or(0).min(prompt);
        let beside = count(&["/cache_read_input_tokens"]).filter(|_| within == 0).unwrap_or(0);
        Usage {
            input: prompt - within,
            cache_read: within + beside,
            cache_write: count(&["/cache_creation_input_tokens"]).unwrap_or(0),
            output,
            estimated: false,
        }
    }

    fn end_line(&mut self) {
        if let Some(data) = self.kept[self.line_start..].strip_prefix(b"data:") {
            self.events += 1;
            self.note(serde_json::from_slice(data).unwrap_or_default());
            self.kept.clear();
        }
        self.line_start = self.kept.len();
    }

    fn note(&mut self, event: Value) {
        let places = ["/usage", "/message/usage", "/response/usage"];
        let usage = places.iter().find_map(|place| event.pointer(place)?.as_object());
        let given = usage.into_iter().flatten().filter(|(_, figure)| !figure.is_null());
        self.reported.extend(given.map(|(name, figure)| (name.clone(), figure.clone())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage_of(reply: &str, piece: usize) -> Usage {
        let mut tap = Tap::new(400);
        reply.as_bytes().chunks(piece).for_each(|bytes| tap.push(bytes));
        tap.usage()
    }

    #[test]
    fn the_same_usage_is_read_from_every_format_however_it_is_cut() {
        let replies = [
            "data: {\"usage\":null}\n\ndata: {\"usage\":{\"prompt_tokens\":100,\"completion_tokens\":7,\"prompt_tokens_details\":{\"cached_tokens\":60}}}\n\ndata: [DONE]\n\n",
            "event: x\r\ndata: {\"response\":{\"usage\":{\"input_tokens\":100,\"output_tokens\":7,\"input_tokens_details\":{\"cached_tokens\":60}}}}",
            "data:{\"message\":{\"usage\":{\"input_tokens\":40,\"cache_read_input_tokens\":60,\"output_tokens\":1}}}\n\ndata:{\"usage\":{\"input_tokens\":null,\"output_tokens\":7}}\n\n",
            "{\n \"usage\": {\"prompt_tokens\": 100, \"completion_tokens\": 7, \"prompt_cache_hit_tokens\": 60}\n}\n",
        ];
        for (reply, piece) in replies.into_iter().flat_map(|reply| [1, 7, 9999].map(|piece| (reply, piece))) {
            assert_eq!(
                usage_of(reply, piece),
                Usage { input: 40, cache_read: 60, output: 7, ..Usage::default() },
                "{reply}"
            );
        }
    }

    #[test]
    fn a_reply_with_no_usage_is_estimated_and_says_so() {
        let usage = usage_of("data: {}\n\ndata: {}\n\n", 5);
        assert_eq!(usage, Usage { input: 100, output: 2, estimated: true, ..Usage::default() });
    }
}
