//! One reply, put together from the SDK's frames.

use collie_protocol::{
    Block, Delta, ErrorClass, Finish, Message, OnDelta, ProviderError, Reply, Role, ToolCall, ToolSpec, Usage,
};
use serde_json::{Value, json};

use super::AGENT_SDK;
use crate::claude;
use crate::pipe::Fields;
use crate::worker::Flow;

pub(crate) struct Incoming<'a> {
    model: &'a str,
    /// A gateway has its own key, and may answer with any model.
    is_routed: bool,
    tools: &'a [ToolSpec],
    on_delta: OnDelta<'a>,
    parts: Vec<Part>,
    usage: Usage,
    finish: Finish,
    is_whole: bool,
    pub is_astray: bool,
}

/// A block of the reply, as it streams in.
enum Part {
    Text(String),
    Call { id: String, name: String, json: String },
    Other,
}

impl<'a> Incoming<'a> {
    pub fn new(model: &'a str, is_routed: bool, tools: &'a [ToolSpec], on_delta: OnDelta<'a>) -> Self {
        let (parts, usage, is_whole, is_astray) = Default::default();
        Self {
            model,
            is_routed,
            tools,
            on_delta,
            parts,
            usage,
            finish: Finish::Complete,
            is_whole,
            is_astray,
        }
    }

    pub fn hear(&mut self, frame: &Value) -> Result<Flow, ProviderError> {
        match frame["type"].text() {
            "init" => self
                .check(frame)
                .map(|()| Flow::Working)
                .map_err(|cause| self.failure(ErrorClass::Fatal, &cause)),
            "astray" => {
                self.is_astray = true;
                Err(self.failure(ErrorClass::Retry, "answered a call itself, and was stopped."))
            }
            "end" => match frame["error"].as_str() {
                Some(error) => Err(self.failure(class(&frame["status"], error), &format!("failed: {error}"))),
                None if self.is_whole => Ok(Flow::Finished),
                None => Err(self.failure(ErrorClass::Retry, "ended its turn without a whole reply.")),
            },
            _ => self.streamed(&frame["event"]),
        }
    }

    fn streamed(&mut self, event: &Value) -> Result<Flow, ProviderError> {
        match event["type"].text() {
            "message_start" => {
                let (answering, asked) = (event["message"]["model"].text(), self.model);
                if !self.is_routed && asked.starts_with("claude-") && !is_model(answering, asked) {
                    return Err(
                        self.failure(ErrorClass::Fatal, &format!("answered with {answering}, not {asked}."))
                    );
                }
                self.parts.clear();
                self.usage = claude::usage(&event["message"]["usage"], Usage::default());
            }
            "content_block_start" => self.parts.push(Part::start(&event["content_block"])),
            "content_block_delta" => {
                self.parts.last_mut().into_iter().for_each(|part| part.add(&event["delta"], self.on_delta))
            }
            "message_delta" => {
                self.usage = claude::usage(&event["usage"], self.usage);
                self.finish = match event["delta"]["stop_reason"].text() {
                    "max_tokens" => Finish::Length,
                    "refusal" => Finish::Refused,
                    _ => Finish::Complete,
                };
            }
            // Without calls, the end of the turn follows, and must not be taken for the next one's.
            "message_stop" if self.finish == Finish::Complete && !self.parts.iter().any(Part::is_call) => {
                self.is_whole = true
            }
            "message_stop" => return Ok(Flow::Finished),
            _ => {}
        }
        Ok(Flow::Working)
    }

    /// Fails closed if the SDK has come up with a key, or with any tool that is not Collie's.
    fn check(&self, init: &Value) -> Result<(), String> {
        if !self.is_routed && init["apiKeySource"] != "none" {
            return Err(format!(
                "would bill an API key ({}), so it was stopped.",
                init["apiKeySource"].text()
            ));
        }
        let is_foreign = |name: &&Value| !self.tools.iter().any(|tool| tool.name == name.text());
        match init["tools"].items().iter().find(is_foreign) {
            Some(name) => Err(format!("offers its own tool {name}, so it was stopped.")),
            None => Ok(()),
        }
    }

    pub fn failure(&self, class: ErrorClass, cause: &str) -> ProviderError {
        ProviderError { usage: self.usage, ..ProviderError::new(class, format!("{AGENT_SDK} {cause}")) }
    }

    pub fn into_reply(self) -> Reply {
        let blocks = self.parts.into_iter().filter_map(Part::finish).collect();
        Reply { message: Message { role: Role::Assistant, blocks }, finish: self.finish, usage: self.usage }
    }
}

impl Part {
    fn start(block: &Value) -> Self {
        match block["type"].text() {
            "text" => Self::Text(block["text"].text().into()),
            "tool_use" => Self::Call {
                id: block["id"].text().into(),
                name: block["name"].text().into(),
                json: String::new(),
            },
            _ => Self::Other,
        }
    }

    fn is_call(&self) -> bool {
        matches!(self, Self::Call { .. })
    }

    fn add(&mut self, delta: &Value, on_delta: &dyn Fn(Delta<'_>)) {
        match self {
            Self::Text(text) => {
                text.push_str(delta["text"].text());
                on_delta(Delta::Text(delta["text"].text()));
            }
            Self::Call { json, .. } => json.push_str(delta["partial_json"].text()),
            Self::Other => {
                delta["thinking"].as_str().into_iter().for_each(|text| on_delta(Delta::Thinking(text)))
            }
        }
    }

    fn finish(self) -> Option<Block> {
        match self {
            Self::Text(text) if !text.is_empty() => Some(Block::Text { text }),
            Self::Call { id, name, json } => {
                let args = serde_json::from_str(if json.is_empty() { "{}" } else { &json })
                    .ok()
                    .filter(Value::is_object);
                let fault =
                    args.is_none().then(|| "the arguments were cut off, or are not a JSON object.".into());
                Some(Block::Call(ToolCall { fault, ..ToolCall::new(id, name, args.unwrap_or(json!({}))) }))
            }
            _ => None,
        }
    }
}

/// The name that comes back may have a date after it, and lacks a suffix such as `[1m]`.
fn is_model(answering: &str, asked: &str) -> bool {
    answering.starts_with(asked.split('[').next().unwrap_or(asked))
}

fn class(status: &Value, message: &str) -> ErrorClass {
    match status.count() {
        _ if message.to_lowercase().contains("too long") => ErrorClass::Overflow,
        401 | 403 => ErrorClass::Auth,
        429 => ErrorClass::PlanLimit,
        0 | 408 | 500.. => ErrorClass::Retry,
        _ => ErrorClass::Fatal,
    }
}
