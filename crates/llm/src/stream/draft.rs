//! A reply as it builds up, the same for every format.

use std::hash::{BuildHasher, RandomState};

use collie_protocol::text::estimate_tokens;
use collie_protocol::{
    Block, Delta, Finish, Message, Opaque, Reply, Role, Thinking, ToolCall, ToolSpec, Usage,
};
use serde_json::{Map, Value};

use super::holdback::Holdback;
use super::text_calls::{self, Reading};
use super::{OnDelta, json};

const CUT_OFF: &str = "the output limit cut this call's arguments short, so it did not run. \
    Send it again in smaller pieces.";
const NAMELESS: &str = "this call names no tool, so it did not run.";
/// Counted for each part, so that a flood of empty ones reaches the limit on size too.
const PART_SIZE: usize = 16;
/// A key of a call's opaque data.
pub(crate) const BY_OLLAMA: &str = "by_ollama";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Open,
    /// The model has stopped. Only usage and the end mark may follow.
    Finished,
    Done,
}

pub(crate) struct Draft<'a> {
    pub phase: Phase,
    pub finish: Finish,
    /// The latest figures that the server gave.
    pub usage: Usage,
    /// Ollama answered, behind another API's format. The reply's calls keep that, under [`BY_OLLAMA`].
    pub is_by_ollama: bool,
    parts: Vec<Part>,
    pub size: usize,
    tools: &'a [ToolSpec],
    holdback: Holdback,
    on_delta: OnDelta<'a>,
}

enum Part {
    Text(String),
    Thinking { text: String, data: Option<Value> },
    Call(CallDraft),
}

#[derive(Default)]
pub(crate) struct CallDraft {
    /// How the stream refers to the call.
    pub index: Option<u64>,
    pub id: String,
    pub name: String,
    pub args: String,
    /// Gemini's signature.
    pub extra: Option<Value>,
    /// The server says that it was cut short, however whole the arguments look.
    pub is_cut: bool,
}

impl<'a> Draft<'a> {
    pub fn new(tools: &'a [ToolSpec], on_delta: OnDelta<'a>) -> Self {
        let (usage, holdback) = (Usage::default(), Holdback::default());
        Self {
            phase: Phase::Open,
            finish: Finish::Complete,
            usage,
            is_by_ollama: false,
            parts: Vec::new(),
            size: 0,
            tools,
            holdback,
            on_delta,
        }
    }

    pub fn say(&mut self, text: &str) {
        match self.parts.last_mut() {
            _ if text.is_empty() => return,
            Some(Part::Text(earlier)) => earlier.push_str(text),
            _ => self.parts.push(Part::Text(text.into())),
        }
        self.size += text.len();
        self.holdback.pass(text, |text| (self.on_delta)(Delta::Text(text)));
    }

    pub fn open_thinking(&mut self) {
        self.size += PART_SIZE;
        self.parts.push(Part::Thinking { text: String::new(), data: None });
    }

    pub fn think(&mut self, more: &str) {
        if !more.is_empty() {
            self.with_thinking(|text, _| text.push_str(more));
            self.size += more.len();
            (self.on_delta)(Delta::Thinking(more));
        }
    }

    /// Changes the latest thinking, or some that is put first if there is none. Thinking that is left
    /// with no data is never sent back.
    pub fn with_thinking(&mut self, change: impl FnOnce(&mut String, &mut Option<Value>)) {
        let position = self.parts.iter().rposition(|part| matches!(part, Part::Thinking { .. }));
        if position.is_none() {
            self.parts.insert(0, Part::Thinking { text: String::new(), data: None });
        }
        if let Some(Part::Thinking { text, data }) = self.parts.get_mut(position.unwrap_or(0)) {
            change(text, data);
        }
    }

    pub fn open_call(&mut self, call: CallDraft) {
        self.size += PART_SIZE + call.name.len() + call.args.len();
        self.parts.push(Part::Call(call));
    }

    /// The latest call that `is_wanted`.
    pub fn call(&mut self, is_wanted: impl Fn(&CallDraft) -> bool) -> Option<&mut CallDraft> {
        self.parts.iter_mut().rev().find_map(|part| match part {
            Part::Call(call) if is_wanted(call) => Some(call),
            _ => None,
        })
    }

    pub fn add_arguments(&mut self, index: Option<u64>, more: &str) {
        self.size += more.len();
        if let Some(call) = self.call(|call| index.is_none() || call.index == index) {
            call.args.push_str(more);
        }
    }

    /// The call that the reply ends with, if it ends with one.
    pub fn trailing_call(&mut self) -> Option<&mut CallDraft> {
        if let Some(Part::Call(call)) = self.parts.last_mut() { Some(call) } else { None }
    }

    pub fn settled_usage(&self, estimated_prompt: u64) -> Usage {
        let mut usage = self.usage;
        if usage.prompt() == 0 {
            usage = Usage { input: estimated_prompt, estimated: true, ..usage };
        }
        let written = estimate_tokens(self.size);
        if (usage.output == 0 || self.phase == Phase::Open) && written > usage.output {
            usage = Usage { output: written, estimated: true, ..usage };
        }
        usage
    }

    pub fn into_reply(mut self, origin: &str, estimated_prompt: u64) -> Reply {
        let usage = self.settled_usage(estimated_prompt);
        let hit_cap = self.finish == Finish::Length;
        if let Some(call) = self.trailing_call().filter(|_| hit_cap) {
            call.is_cut |= !call.has_whole_arguments();
        }
        self.lift_thinking_from_text();
        if !self.lift_calls_from_text() {
            self.holdback.release(|text| (self.on_delta)(Delta::Text(text)));
        }
        let blocks =
            self.parts.into_iter().filter_map(|part| part.into_block(origin, self.is_by_ollama)).collect();
        Reply { message: Message { role: Role::Assistant, blocks }, finish: self.finish, usage }
    }

    /// A server with no parser for a model's thinking leaves it in the text.
    fn lift_thinking_from_text(&mut self) {
        if let Some(Part::Text(text)) = self.parts.first_mut()
            && let Some((thought, answer)) =
                text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"))
        {
            let thinking = Part::Thinking { text: thought.trim().into(), data: None };
            *text = answer.trim_start().into();
            self.parts.insert(0, thinking);
        }
    }

    /// Whether the text turned out to be calls, or an attempt at one.
    fn lift_calls_from_text(&mut self) -> bool {
        if self.tools.is_empty() || self.finish == Finish::Refused || self.call(|_| true).is_some() {
            return false;
        }
        let Some(Part::Text(text)) = self.parts.last_mut() else { return false };
        match text_calls::read(text, self.tools, self.finish == Finish::Length) {
            Reading::Prose => return false,
            Reading::Malformed if self.finish == Finish::Length => {}
            Reading::Malformed => self.finish = Finish::MalformedCall,
            Reading::Calls { preamble_length, calls } => {
                text.truncate(preamble_length);
                self.parts.extend(calls.into_iter().map(Part::Call));
            }
        }
        true
    }
}

impl Part {
    fn into_block(self, origin: &str, is_by_ollama: bool) -> Option<Block> {
        let opaque = |data: Value| Opaque { origin: origin.into(), data };
        match self {
            Self::Text(text) if text.trim().is_empty() => None,
            Self::Text(text) => Some(Block::Text { text }),
            Self::Thinking { text, data: None } if text.is_empty() => None,
            Self::Thinking { text, data } => {
                Some(Block::Thinking(Thinking { text, opaque: data.map(opaque) }))
            }
            Self::Call(call) => {
                let (args, fault) = match call.arguments() {
                    Ok(args) => (args, None),
                    Err(fault) => (Map::new().into(), Some(fault)),
                };
                let their_id =
                    Some(call.id).filter(|id| !id.is_empty()).map(|id| ("id".to_owned(), id.into()));
                let data: Map<_, _> = their_id
                    .into_iter()
                    .chain(call.extra.map(|extra| ("extra_content".into(), extra)))
                    .chain(is_by_ollama.then(|| (BY_OLLAMA.into(), true.into())))
                    .collect();
                let opaque = (!data.is_empty()).then(|| opaque(data.into()));
                Some(Block::Call(ToolCall { id: new_id(), name: call.name, args, fault, opaque }))
            }
        }
    }
}

impl CallDraft {
    /// Arguments come as a string of JSON or, from some servers, as the object itself.
    pub fn text_of(args: &Value) -> String {
        match args {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    pub fn has_whole_arguments(&self) -> bool {
        json::parse(&self.args).is_ok()
    }

    fn arguments(&self) -> Result<Value, String> {
        match self {
            Self { is_cut: true, .. } => Err(CUT_OFF.into()),
            Self { name, .. } if name.is_empty() => Err(NAMELESS.into()),
            Self { args, .. } => json::arguments(args).map_err(|cause| {
                format!(
                    "this call's arguments are not valid JSON ({cause}), so it did not run. Send it again."
                )
            }),
        }
    }
}

/// Nine letters and digits, the one form of id that every vendor accepts.
pub(crate) fn new_id() -> String {
    const ALPHABET: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let random = RandomState::new().hash_one(());
    (0..9).map(|place| char::from(ALPHABET[(random / 62u64.pow(place) % 62) as usize])).collect()
}
