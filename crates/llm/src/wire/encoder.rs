//! Writes requests. One that only adds to the last is written by adding to its bytes, so that a late step
//! costs about as much as an early one.

use std::collections::HashSet;

use collie_protocol::text::estimate_tokens;
use collie_protocol::{Block, Lineage, Message, Request, Role, ToolSpec};

use super::{Format, Prompt, anthropic, chat, converse, ollama, responses};
use crate::concessions::Concessions;
use crate::history::{History, Tally, Turn};
use crate::stream::BY_OLLAMA;
use crate::target::Target;

const TOKENS_PER_IMAGE: u64 = 1500;
/// Closes the list of messages, and the request.
const END: &[u8] = b"]}";

#[derive(Debug, PartialEq)]
pub(crate) struct Encoded {
    pub body: Vec<u8>,
    /// For the `anthropic-beta` header.
    pub betas: Vec<&'static str>,
    pub estimated_tokens: u64,
    pub has_images: bool,
    pub images_left_out: bool,
}

/// The last request.
#[derive(Default)]
pub(crate) struct Encoder {
    concessions: Concessions,
    lineage: Option<Lineage>,
    message_count: usize,
    /// All of it before its first turn.
    head: Vec<u8>,
    /// All of it before its [`END`].
    bytes: Vec<u8>,
    call_ids: HashSet<String>,
    images: u64,
    image_bytes: usize,
    images_left_out: bool,
}

impl Encoder {
    pub fn afresh(request: Request<'_>, target: &Target, concessions: &Concessions) -> Encoded {
        Self::default().encode(Lineage::fresh(), request, target, concessions)
    }

    pub fn encode(
        &mut self,
        lineage: Lineage,
        request: Request<'_>,
        target: &Target,
        concessions: &Concessions,
    ) -> Encoded {
        let head = write(request, &[], target, concessions);
        let added = request.messages.get(self.message_count..).unwrap_or_default();
        // What follows an assistant's turn cannot change how anything before it is written.
        let is_extension = added.first().is_some_and(|message| message.role == Role::Assistant)
            && (self.lineage, &self.head, &self.concessions) == (Some(lineage), &head, concessions);
        let history = is_extension.then(|| History::new(added, Some(&self.call_ids), target, concessions));
        let history = history.filter(|history| matches!(history.turns.first(), Some(Turn::Assistant(_))));
        let Some(history) = history else {
            let history = History::new(request.messages, None, target, concessions);
            let bytes = write(request, &history.turns, target, concessions);
            *self = Self {
                concessions: concessions.clone(),
                lineage: Some(lineage),
                head,
                bytes,
                ..Self::default()
            };
            return self.finish(request, target, history.tally);
        };

        let with_head = write(request, &history.turns, target, concessions);
        let turns = with_head.get(head.len()..).unwrap_or_default();
        self.bytes.push(b',');
        self.bytes.extend(turns.strip_prefix(b",").unwrap_or(turns));
        let encoded = self.finish(request, target, history.tally);
        debug_assert_eq!(encoded, Self::afresh(request, target, concessions));
        encoded
    }

    fn finish(&mut self, request: Request<'_>, target: &Target, tally: Tally) -> Encoded {
        self.message_count = request.messages.len();
        self.call_ids.extend(tally.call_ids);
        self.images += tally.images;
        self.image_bytes += tally.image_bytes;
        self.images_left_out |= tally.images_left_out;
        let mut body = Vec::with_capacity(self.bytes.len() + END.len());
        body.extend(&self.bytes);
        if target.format == Format::Converse {
            converse::mark_for_caching(&mut body, target, &self.concessions);
        }
        body.extend(END);
        Encoded {
            betas: match target.format {
                Format::Anthropic => anthropic::betas(&prompt(request, &[], target, &self.concessions)),
                _ => Vec::new(),
            },
            estimated_tokens: estimate_tokens(body.len().saturating_sub(self.image_bytes))
                + self.images * TOKENS_PER_IMAGE,
            body,
            has_images: self.images > 0,
            images_left_out: self.images_left_out,
        }
    }
}

fn prompt<'a>(
    request: Request<'a>,
    turns: &'a [Turn<'a>],
    target: &'a Target,
    concessions: &'a Concessions,
) -> Prompt<'a> {
    // Sorted, so that the order in which tools were found cannot break the cache.
    let mut tools: Vec<&ToolSpec> = request.tools.iter().collect();
    tools.sort_by_key(|tool| &tool.name);
    // Ollama drops a call to a tool that the list lacks, and says nothing. That is worse than a cold cache.
    if is_ollama(request, target) && !concessions.adds_tools(target) {
        for block in request.messages.iter().flat_map(|message| &message.blocks) {
            if let Block::Tools { tools: added, .. } = block {
                tools.extend(added);
            }
        }
    }
    let system = Some(request.system).filter(|system| !system.trim_start().is_empty());
    Prompt { system, tools, turns, target, concessions }
}

/// Behind Chat Completions only its replies show it. A tool is loaded by a call, so the history tells in time.
fn is_ollama(request: Request<'_>, target: &Target) -> bool {
    let calls = request.messages.iter().rev().flat_map(Message::calls);
    let mut own = calls.filter_map(|call| call.opaque.as_ref()).filter(|it| it.origin == target.origin);
    target.format == Format::Ollama || own.next().is_some_and(|opaque| opaque.data[BY_OLLAMA] == true)
}

/// A request with `turns` for its messages, less its [`END`].
fn write(request: Request<'_>, turns: &[Turn<'_>], target: &Target, concessions: &Concessions) -> Vec<u8> {
    let prompt = prompt(request, turns, target, concessions);
    let body = match target.format {
        Format::Converse => converse::body(&prompt),
        Format::Anthropic => anthropic::body(&prompt),
        Format::Responses => responses::body(&prompt),
        Format::Chat => chat::body(&prompt),
        Format::Ollama => ollama::body(&prompt),
    };
    let mut bytes = body.to_string().into_bytes();
    bytes.truncate(bytes.len().saturating_sub(END.len()));
    bytes
}
