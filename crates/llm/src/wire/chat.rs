//! Chat Completions, as OpenAI defined it and as other vendors and local servers bend it.

use collie_protocol::Finish;
use serde_json::{Value, json};

use super::{Prompt, content, data_url, images_of_results, joined, unless_empty, without_nulls};
use super::{count, list, text, usage_within_prompt};
use crate::concessions::Extra;
use crate::effort::Thinks;
use crate::history::{Piece, Said, Turn};
use crate::stream::{CallDraft, Decoder, Draft, Phase};
use crate::vendor::{Cloud, EffortField};

pub(super) fn body(prompt: &Prompt<'_>) -> Value {
    let target = prompt.target;
    let cap_field =
        if prompt.concessions.allow(Extra::OlderCapName) { "max_tokens" } else { "max_completion_tokens" };
    let (effort_field, effort) = effort(prompt);
    let caches_on_request =
        target.vendor.cache_control_for.as_ref().is_some_and(|part| target.info.id.contains(part));
    // Vertex wants the model's maker named too.
    let maker = if target.vendor.cloud == Some(Cloud::Google) && !target.info.id.contains('/') {
        "google/"
    } else {
        ""
    };
    without_nulls(json!({
        "model": format!("{maker}{}", target.info.id),
        "stream": true,
        "tool_stream": prompt.allowed(Extra::EagerCalls, true).filter(|_| target.vendor.streams_calls_on_request),
        "stream_options": prompt.allowed(Extra::StreamOptions, json!({"include_usage": true})),
        cap_field: prompt.cap(),
        "temperature": prompt.temperature(),
        effort_field: effort,
        "cache_control": prompt.allowed(Extra::CacheHints, json!({"type": "ephemeral"})).filter(|_| caches_on_request),
        "tools": prompt.function_tools(&prompt.tools),
        "messages": messages(prompt),
    }))
}

/// The field in which this vendor takes the effort, and its value.
fn effort(prompt: &Prompt<'_>) -> (&'static str, Value) {
    let has_levels = matches!(prompt.target.thinks, Thinks::At(_));
    match (prompt.target.vendor.effort_field, prompt.level()) {
        (EffortField::Reasoning, Some(level)) => ("reasoning", json!({"effort": level})),
        (EffortField::ReasoningEnabled, Some(level)) => ("reasoning", json!({"enabled": level != "none"})),
        (EffortField::EnableThinking, Some(level)) => ("enable_thinking", json!(level != "none")),
        (EffortField::Thinking, Some("none")) => ("thinking", json!({"type": "disabled"})),
        (EffortField::Thinking, Some(_)) if !has_levels => ("thinking", json!({"type": "enabled"})),
        (_, level) => ("reasoning_effort", json!(level)),
    }
}

fn messages(prompt: &Prompt<'_>) -> Vec<Value> {
    let user = |pieces: &[Piece<'_>]| json!({"role": "user", "content": content(pieces, part)});
    let mut messages = Vec::from_iter(prompt.system.map(|text| json!({"role": "system", "content": text})));
    for turn in prompt.turns {
        match turn {
            Turn::User(pieces) => messages.push(user(pieces)),
            Turn::Assistant(said) => messages.push(assistant(said, prompt)),
            Turn::Tools(tools) => {
                messages.push(json!({"role": "system", "tools": prompt.function_tools(tools)}))
            }
            Turn::Results(outcomes) => {
                for outcome in outcomes {
                    messages
                        .push(json!({"role": "tool", "tool_call_id": outcome.id, "content": outcome.text}));
                }
                messages.extend(images_of_results(outcomes).as_deref().map(user));
            }
        }
    }
    messages
}

fn part(piece: &Piece<'_>) -> Value {
    match piece {
        Piece::Text(text) => json!({"type": "text", "text": text}),
        Piece::Image(image) => json!({"type": "image_url", "image_url": {"url": data_url(image)}}),
    }
}

fn assistant(said: &[Said<'_>], prompt: &Prompt<'_>) -> Value {
    let vendor = prompt.target.vendor;
    let wants_reasoning = vendor.wants_reasoning
        || prompt.target.features.wants_reasoning
        || !prompt.concessions.allow(Extra::UnreasonedTurns);
    // Empty rather than null beside calls, because some chat templates cannot take a null.
    let mut content = json!(joined(said.iter().filter_map(Said::text)));
    let calls = unless_empty(said.iter().filter_map(Said::call).enumerate().map(|(position, call)| {
        without_nulls(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.args.to_string()},
            "extra_content": call.extra.or(vendor.unsigned_call_extra.as_ref().filter(|_| position == 0)),
        }))
    }));
    // Thinking goes back in the field that it came in.
    let (thought_field, thought) = match said.iter().find_map(Said::thinking) {
        Some((_, data)) if data.get("details").is_some() => ("reasoning_details", data["details"].clone()),
        Some((text, data)) if data["field"] == "reasoning" => ("reasoning", text.into()),
        Some((text, data)) if data["field"] == "content" => {
            let thought = json!({"type": "thinking", "thinking": [{"type": "text", "text": text}]});
            let answer = (content != "").then(|| json!({"type": "text", "text": content}));
            content = [thought].into_iter().chain(answer).collect();
            ("reasoning_content", Value::Null)
        }
        Some((text, _)) => ("reasoning_content", text.into()),
        None if wants_reasoning => ("reasoning_content", "".into()),
        None => ("reasoning_content", Value::Null),
    };
    without_nulls(json!({
        "role": "assistant",
        "content": content,
        thought_field: thought,
        "tool_calls": calls,
    }))
}

pub(super) struct Events;

impl Decoder for Events {
    fn event(&mut self, event: &Value, draft: &mut Draft<'_>) {
        let choice = &event["choices"][0];
        let is_whole = choice["message"].is_object() && !choice["delta"].is_object();
        let message = &choice[if is_whole { "message" } else { "delta" }];
        draft.is_by_ollama |= event["system_fingerprint"] == "fp_ollama";
        read_thinking(message, draft);
        read_text(message, draft);
        for call in list(&message["tool_calls"]) {
            let fragment = fragment(call);
            if is_whole { draft.open_call(fragment) } else { add_fragment(fragment, draft) }
        }
        if let Some(usage) = [event, choice, &event["x_groq"]]
            .iter()
            .map(|holder| &holder["usage"])
            .find(|usage| usage.is_object())
        {
            read_usage(usage, draft);
        }
        read_finish(text(&choice["finish_reason"]), draft);
        if is_whole {
            draft.phase = Phase::Done;
        }
    }
}

fn read_text(message: &Value, draft: &mut Draft<'_>) {
    draft.say(text(&message["content"]));
    for part in list(&message["content"]) {
        draft.say(text(&part["text"]));
        // Mistral's thinking is a part of the content.
        for thought in list(&part["thinking"]) {
            draft.think(text(&thought["text"]));
            draft.with_thinking(|_, data| *data = Some(json!({"field": "content"})));
        }
    }
    if !text(&message["refusal"]).is_empty() {
        draft.say(text(&message["refusal"]));
        draft.finish = Finish::Refused;
    }
}

fn read_thinking(message: &Value, draft: &mut Draft<'_>) {
    if let Some(field) =
        ["reasoning_content", "reasoning"].into_iter().find(|field| !text(&message[field]).is_empty())
    {
        draft.think(text(&message[field]));
        draft.with_thinking(|_, data| {
            data.get_or_insert_with(|| json!({"field": field}));
        });
    }
    for detail in list(&message["reasoning_details"]).iter().filter(|detail| detail.is_object()) {
        draft.size += 1;
        draft.with_thinking(|_, data| match &mut data.get_or_insert_with(|| json!({}))["details"] {
            Value::Array(details) => add_detail(detail, details),
            none => *none = json!([detail]),
        });
    }
}

/// OpenRouter streams each block of reasoning in pieces, with its signature last, and wants it back whole.
fn add_detail(piece: &Value, details: &mut Vec<Value>) {
    let continues = |block: &&mut Value| {
        let is_open = block["type"] != "reasoning.encrypted" && text(&block["signature"]).is_empty();
        is_open && block["type"] == piece["type"] && block["index"] == piece["index"]
    };
    let Some(block) = details.last_mut().filter(continues) else { return details.push(piece.clone()) };
    for (key, value) in piece.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        match &mut block[key] {
            Value::String(earlier) if key == "text" || key == "summary" => earlier.push_str(text(value)),
            other => *other = value.clone(),
        }
    }
}

fn fragment(call: &Value) -> CallDraft {
    CallDraft {
        index: call["index"].as_u64(),
        id: text(&call["id"]).into(),
        name: text(&call["function"]["name"]).into(),
        args: CallDraft::text_of(&call["function"]["arguments"]),
        extra: call.get("extra_content").filter(|extra| !extra.is_null()).cloned(),
        is_cut: false,
    }
}

/// Servers leave the index out, or give every call the same one, or the same id, or none.
fn add_fragment(fragment: CallDraft, draft: &mut Draft<'_>) {
    let agrees = |ours: &str, theirs: &str| ours.is_empty() || theirs.is_empty() || ours == theirs;
    let is_anonymous = fragment.id.is_empty() && fragment.name.is_empty();
    let has_its_index =
        |call: &CallDraft| fragment.index.is_none() || call.index.is_none() || call.index == fragment.index;
    let is_its_call = |call: &CallDraft| has_its_index(call) && agrees(&call.id, &fragment.id);
    let opens_arguments = fragment.args.trim_start().starts_with('{');
    draft.size += fragment.args.len();

    let call = match draft.call(is_its_call).is_some() {
        true => draft.call(is_its_call),
        false => draft.call(|_| is_anonymous).filter(|last| !last.has_whole_arguments()),
    };
    let starts_another = |call: &CallDraft| {
        !agrees(&call.name, &fragment.name)
            || (!is_anonymous && opens_arguments && call.has_whole_arguments())
    };
    let Some(call) = call.filter(|call| !starts_another(call)) else {
        if !is_anonymous || !fragment.args.is_empty() {
            draft.open_call(fragment);
        }
        return;
    };
    call.args.push_str(&fragment.args);
    call.extra = fragment.extra.or(call.extra.take());
    for (known, given) in [(&mut call.id, fragment.id), (&mut call.name, fragment.name)] {
        if known.is_empty() {
            *known = given;
        }
    }
}

fn read_finish(reason: &str, draft: &mut Draft<'_>) {
    match reason {
        // A reply that the server gave up on is left unfinished, so that it is tried again.
        "" | "error" | "network_error" | "insufficient_system_resource" => return,
        "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => {
            draft.finish = Finish::Length
        }
        _ if reason.to_lowercase().contains("malformed_function_call") => {
            draft.finish = Finish::MalformedCall
        }
        _ if reason.starts_with("content_filter") || reason == "sensitive" => draft.finish = Finish::Refused,
        _ => {}
    }
    draft.phase = Phase::Finished;
}

fn read_usage(usage: &Value, draft: &mut Draft<'_>) {
    let (prompt, details) = (count(&usage["prompt_tokens"]), &usage["prompt_tokens_details"]);
    let cached =
        [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["cached_tokens"]].map(count);
    // Gemini bills thinking as output but counts it only in the total.
    let output = count(&usage["completion_tokens"]).max(count(&usage["total_tokens"]).saturating_sub(prompt));
    if prompt > 0 {
        let cache_read = cached.into_iter().max().unwrap_or_default();
        draft.usage = usage_within_prompt(prompt, cache_read, count(&details["cache_write_tokens"]), output);
    }
}
