//! Anthropic Messages.

use collie_protocol::{Effort, Finish};
use serde_json::{Value, json};

use super::{Prompt, content, list, pieces_of, text, unless_empty, without_nulls};
use crate::concessions::Extra;
use crate::effort::Thinks;
use crate::history::{Outcome, Piece, Said, Turn};
use crate::stream::{CallDraft, Decoder, Draft, Phase};

const SMALLEST_BUDGET: u64 = 1024;

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let (thinking, ephemeral) = (thinking(prompt), json!({"type": "ephemeral"}));
    let is_adaptive = thinking.as_ref().is_some_and(|thinking| thinking["type"] == "adaptive");
    let tools = prompt.tools.iter().map(
        |tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}),
    );
    without_nulls(json!({
        "model": prompt.target.info.id,
        "max_tokens": prompt.target.info.max_output_tokens,
        "stream": true,
        // Has the server cache up to the last block, so no marker has to move from turn to turn.
        "cache_control": prompt.allowed(Extra::CacheHints, &ephemeral),
        "temperature": prompt.temperature(),
        "thinking": thinking,
        "output_config": prompt.level().filter(|_| is_adaptive).map(|effort| json!({"effort": effort})),
        "tools": unless_empty(tools),
        // Its own marker lets another session reuse the tools and the system prompt.
        "system": prompt.system.map(|text| json!([{"type": "text", "text": text, "cache_control": ephemeral}])),
        "messages": prompt.turns.iter().map(message).collect::<Value>(),
    }))
}

fn thinking(prompt: &Prompt<'_>) -> Option<Value> {
    if prompt.level()? == "none" {
        return Some(json!({"type": "disabled"}));
    }
    if prompt.target.thinks != Thinks::OnBudget {
        let display = prompt.allowed(Extra::ThinkingSummary, "summarized");
        return Some(without_nulls(json!({"type": "adaptive", "display": display})));
    }
    let wanted = match prompt.target.effort? {
        Effort::Off | Effort::Low => 2048,
        Effort::Medium => 8192,
        Effort::High => 16_384,
        Effort::Max => 32_768,
    };
    // The budget comes out of `max_tokens`, and the answer needs room too.
    let budget = wanted.min(prompt.target.info.max_output_tokens / 4 * 3);
    (budget >= SMALLEST_BUDGET).then(|| json!({"type": "enabled", "budget_tokens": budget}))
}

/// Neighbouring user messages stay apart: the server joins them itself.
fn message(turn: &Turn<'_>) -> Value {
    let (role, blocks): (_, Value) = match turn {
        Turn::User(pieces) => ("user", pieces.iter().map(user_block).collect()),
        Turn::Assistant(said) => ("assistant", said.iter().filter_map(assistant_block).collect()),
        Turn::Results(outcomes) => ("user", outcomes.iter().map(result_block).collect()),
    };
    json!({"role": role, "content": blocks})
}

fn user_block(piece: &Piece<'_>) -> Value {
    match piece {
        Piece::Text(text) => json!({"type": "text", "text": text}),
        Piece::Image(image) => json!({
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": image.base64},
        }),
    }
}

fn assistant_block(said: &Said<'_>) -> Option<Value> {
    Some(match said {
        Said::Text(text) => json!({"type": "text", "text": text}),
        Said::Thinking { text, data } => match data["redacted"].as_str() {
            Some(data) => json!({"type": "redacted_thinking", "data": data}),
            None => json!({"type": "thinking", "thinking": text, "signature": data["signature"].as_str()?}),
        },
        Said::Call(call) => json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.args}),
    })
}

fn result_block(outcome: &Outcome<'_>) -> Value {
    without_nulls(json!({
        "type": "tool_result",
        "tool_use_id": outcome.id,
        "content": content(&pieces_of(outcome), user_block),
        // A result that is marked as an error may hold only text.
        "is_error": (outcome.is_error && outcome.images.is_empty()).then_some(true),
    }))
}

#[derive(Default)]
pub(super) struct Events {
    /// Of the open thinking block. It counts only once the block has ended.
    signature: String,
}

impl Decoder for Events {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) {
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => read_usage(&event["message"]["usage"], draft),
            "content_block_start" => self.start_block(index, &event["content_block"], draft),
            "content_block_delta" => self.add(index, &event["delta"], draft),
            "content_block_stop" => self.end_block(draft),
            "message_delta" => {
                read_usage(&event["usage"], draft);
                read_stop(&event["delta"]["stop_reason"], draft);
            }
            "message_stop" => draft.phase = Phase::Done,
            "message" => {
                for block in list(&event["content"]) {
                    self.start_block(None, block, draft);
                    self.end_block(draft);
                }
                read_usage(&event["usage"], draft);
                read_stop(&event["stop_reason"], draft);
                draft.phase = Phase::Done;
            }
            _ => {}
        }
    }
}

impl Events {
    fn start_block(&mut self, index: Option<u64>, block: &Value, draft: &mut Draft<'_>) {
        self.signature.clear();
        match text(&block["type"]) {
            "text" => draft.say(text(&block["text"])),
            "thinking" => {
                draft.open_thinking();
                draft.think(text(&block["thinking"]));
                self.signature.push_str(text(&block["signature"]));
            }
            "redacted_thinking" => {
                draft.open_thinking();
                draft.with_thinking(|_, data| *data = Some(json!({"redacted": block["data"]})));
            }
            "tool_use" => {
                // In a stream the input starts as `{}`, and the deltas then spell all of it out.
                let input = Some(&block["input"]).filter(|input| **input != json!({}));
                draft.open_call(CallDraft {
                    index,
                    id: text(&block["id"]).into(),
                    name: text(&block["name"]).into(),
                    args: input.map(CallDraft::text_of).unwrap_or_default(),
                    ..CallDraft::default()
                });
            }
            _ => {}
        }
    }

    fn add(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft<'_>) {
        match text(&delta["type"]) {
            "text_delta" => draft.say(text(&delta["text"])),
            "thinking_delta" => draft.think(text(&delta["thinking"])),
            "signature_delta" => self.signature.push_str(text(&delta["signature"])),
            "input_json_delta" => draft.add_arguments(index, text(&delta["partial_json"])),
            _ => {}
        }
    }

    fn end_block(&mut self, draft: &mut Draft<'_>) {
        let signature = std::mem::take(&mut self.signature);
        if !signature.is_empty() {
            draft.with_thinking(|_, data| *data = Some(json!({"signature": signature})));
        }
    }
}

fn read_stop(reason: &Value, draft: &mut Draft<'_>) {
    draft.finish = match reason.as_str() {
        None => return,
        Some("max_tokens" | "model_context_window_exceeded") => Finish::Length,
        Some("refusal") => Finish::Refused,
        Some(_) => Finish::Complete,
    };
    draft.phase = Phase::Finished;
    // The server closes the JSON of a call that it cut short, so the arguments can look whole.
    let hit_cap = draft.finish == Finish::Length;
    if let Some(call) = draft.trailing_call() {
        call.is_cut = hit_cap;
    }
}

/// Counts are running totals, and an event may leave any of them out.
fn read_usage(usage: &Value, draft: &mut Draft<'_>) {
    for (key, total) in [
        ("input_tokens", &mut draft.usage.input),
        ("cache_read_input_tokens", &mut draft.usage.cache_read),
        ("cache_creation_input_tokens", &mut draft.usage.cache_write),
        ("output_tokens", &mut draft.usage.output),
    ] {
        *total = usage[key].as_u64().filter(|count| *count > 0).unwrap_or(*total);
    }
}
