//! Reads a reply that is on its way to another program, by the same rules as Collie's own.

use collie_protocol::text::{estimate_tokens, one_line};
use collie_protocol::{ErrorClass, Usage};

use crate::route::Wire;
use crate::stream::{Broken, Reader};
use crate::wire::decoder;

pub struct Tap {
    reader: Reader<'static>,
    broken: Option<Broken>,
}

impl Tap {
    pub fn new(wire: Wire) -> Self {
        Self { reader: Reader::new(decoder(wire.format()), &[], &|_| {}), broken: None }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.broken = self.broken.take().or_else(|| self.reader.feed(bytes).err());
    }

    /// The server has sent all that it will.
    pub fn end(&mut self) {
        self.broken = self.broken.take().or_else(|| self.reader.end().err());
    }

    /// An estimate, and marked as one, if the provider gave no figures.
    pub fn usage(&self, request_bytes: usize) -> Usage {
        self.reader.usage_so_far(estimate_tokens(request_bytes))
    }

    /// How the provider failed, if it did. A request that it finds too long is the sender's own doing.
    pub fn outage(&self) -> Option<String> {
        match self.broken.as_ref()? {
            Broken::Reported(failure) if failure.class(false) == ErrorClass::Overflow => None,
            Broken::Reported(failure) => {
                Some(format!("the reply held an error: {}", one_line(&failure.detail, 200)))
            }
            _ => Some("the reply was cut short or garbled".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use collie_testkit::{Format, Step};

    use super::*;

    fn tapped(wire: Wire, reply: &[u8], piece: usize) -> Tap {
        let mut tap = Tap::new(wire);
        reply.chunks(piece).for_each(|bytes| tap.push(bytes));
        tap.end();
        tap
    }

    #[test]
    fn the_same_usage_is_read_from_every_format_however_it_is_cut() {
        let step = Step::say("Hello.").usage(40, 7).cached(60);
        let whole = [
            (
                Wire::Chat,
                r#"{"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":100,"completion_tokens":2,"total_tokens":107,"cached_tokens":60}}"#,
            ),
            (
                Wire::Messages,
                r#"{"type":"message","content":[{"type":"text","text":"a"}],"stop_reason":"end_turn","usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":7}}"#,
            ),
            (
                Wire::Responses,
                r#"{"object":"response","status":"completed","output":[],"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":7}}"#,
            ),
        ];
        let streamed = [
            (Wire::Chat, Format::Chat),
            (Wire::Responses, Format::Responses),
            (Wire::Messages, Format::Anthropic),
        ];
        let streamed = streamed.map(|(wire, format)| (wire, format.body_of(&step)));
        for (wire, reply) in streamed.into_iter().chain(whole.map(|(wire, reply)| (wire, reply.into()))) {
            for tap in [1, 7, 9999].map(|piece| tapped(wire, &reply, piece)) {
                let expected = Usage { input: 40, cache_read: 60, output: 7, ..Usage::default() };
                assert_eq!(
                    (tap.usage(0), tap.outage()),
                    (expected, None),
                    "{}",
                    String::from_utf8_lossy(&reply)
                );
            }
        }
    }

    #[test]
    fn a_reply_with_no_usage_is_estimated_and_says_so() {
        let reply = b"data: {\"choices\":[{\"delta\":{\"content\":\"Hello.\"}}]}\n\ndata: [DONE]\n\n";
        let usage = tapped(Wire::Chat, reply, 5).usage(400);
        assert_eq!((usage.input, usage.estimated), (100, true));
    }

    #[test]
    fn an_error_in_a_stream_is_an_outage_unless_the_request_was_too_long() {
        for (error, is_outage) in [("overloaded_error", true), ("context_length_exceeded", false)] {
            let reply = format!("data: {{\"error\":{{\"type\":\"{error}\"}}}}\n\n");
            assert_eq!(tapped(Wire::Chat, reply.as_bytes(), 9).outage().is_some(), is_outage);
        }
    }
}
