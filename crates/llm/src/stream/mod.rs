//! From a response's bytes to a [`Reply`], with no I/O. How the bytes are split makes no difference.

mod amazon;
mod draft;
mod frames;
mod holdback;
mod json;
mod text_calls;

use collie_protocol::{OnDelta, Reply, ToolSpec, Usage};
use serde_json::Value;

pub(crate) use self::draft::{BY_OLLAMA, CallDraft, Draft, Phase, new_id};
use self::frames::{Frame, Frames};
use crate::failure::Failure;

const LARGEST_REPLY: usize = 16 << 20;

/// Reads one format's events. A whole reply that was not streamed arrives as one event.
pub(crate) trait Decoder: Send {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>);
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Broken {
    Reported(Failure),
    Stalled,
    Unfinished,
    Garbled,
    TooLarge,
    WebPage,
}

pub(crate) struct Reader<'a> {
    frames: Frames,
    decoder: Box<dyn Decoder>,
    draft: Draft<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(decoder: Box<dyn Decoder>, tools: &'a [ToolSpec], on_delta: OnDelta<'a>) -> Self {
        Self { frames: Frames::default(), decoder, draft: Draft::new(tools, on_delta) }
    }

    pub fn phase(&self) -> Phase {
        self.draft.phase
    }

    /// Changes whenever the reply gets further.
    pub fn progress(&self) -> (usize, Phase) {
        (self.draft.size, self.draft.phase)
    }

    pub fn feed(&mut self, mut bytes: &[u8]) -> Result<(), Broken> {
        while self.phase() != Phase::Done
            && let Some(frame) = self.frames.next(&mut bytes)?
        {
            self.take(frame)?;
        }
        Ok(())
    }

    /// No more bytes will come.
    pub fn end(&mut self) -> Result<(), Broken> {
        // The last event may lack its blank line. If it was cut short, it is no event.
        match self.feed(b"\n\n") {
            Err(Broken::Garbled) | Ok(()) if self.phase() == Phase::Open => Err(Broken::Unfinished),
            Err(Broken::Garbled) => Ok(()),
            other => other,
        }
    }

    fn take(&mut self, frame: Frame) -> Result<(), Broken> {
        match frame {
            Frame::Event(event) => {
                let event = event.get(0).unwrap_or(&event);
                self.decoder.event(event, &mut self.draft);
                if let Some(failure) = Failure::in_event(event) {
                    return Err(Broken::Reported(failure));
                }
            }
            // Some servers give no reason for finishing, but the end mark alone is no reply.
            Frame::EndMark if self.phase() == Phase::Open && self.draft.size == 0 => {
                return Err(Broken::Unfinished);
            }
            Frame::EndMark => self.draft.phase = Phase::Done,
        }
        if self.draft.size > LARGEST_REPLY { Err(Broken::TooLarge) } else { Ok(()) }
    }

    /// What a failed attempt is likely to be billed for.
    pub fn usage_so_far(&self, estimated_prompt: u64) -> Usage {
        let has_begun = self.draft.size > 0 || self.draft.usage != Usage::default();
        if has_begun { self.draft.settled_usage(estimated_prompt) } else { Usage::default() }
    }

    pub fn into_reply(self, origin: &str, estimated_prompt: u64) -> Reply {
        self.draft.into_reply(origin, estimated_prompt)
    }
}
