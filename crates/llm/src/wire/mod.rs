//! The wire formats, a file for each.
//!
//! A request is a struct that borrows from the history and is written straight to bytes. Its messages come
//! last, so that each request is the one before it with more at the end.

mod anthropic;
mod chat;
mod encoder;
pub(crate) mod ollama;
mod responses;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt::Display;

use collie_protocol::{Image, ToolSpec, Usage};
use serde::{Serialize, Serializer};
use serde_json::Value;

pub(crate) use self::encoder::{Encoded, Encoder};
use crate::concessions::{Concessions, Extra};
use crate::history::{Outcome, Piece, Turn};
use crate::stream::Decoder;
use crate::target::Target;
use crate::vendor::Format;

pub(crate) fn decoder(format: Format) -> Box<dyn Decoder> {
    match format {
        Format::Anthropic => Box::<anthropic::Events>::default(),
        Format::Responses => Box::<responses::Events>::default(),
        Format::Chat => Box::new(chat::Events),
        Format::Ollama => Box::new(ollama::Events),
    }
}

/// Everything that a request is written from.
struct Prompt<'a> {
    system: Option<&'a str>,
    tools: Vec<&'a ToolSpec>,
    turns: &'a [Turn<'a>],
    target: &'a Target,
    concessions: &'a Concessions,
}

impl Prompt<'_> {
    fn allowed<T>(&self, extra: Extra, value: T) -> Option<T> {
        self.concessions.allow(extra).then_some(value)
    }

    fn temperature(&self) -> Option<f64> {
        self.allowed(Extra::Temperature, self.target.temperature?)
    }

    fn level(&self) -> Option<&'static str> {
        self.allowed(Extra::Effort, self.target.thinks.level(self.target.effort?)?)
    }
}

/// `{"type": ...}`
#[derive(Clone, Copy, Serialize)]
struct Kind {
    r#type: &'static str,
}

const EPHEMERAL: Kind = Kind { r#type: "ephemeral" };

/// A tool as Chat Completions and Ollama describe it.
#[derive(Serialize)]
struct FunctionTool<'a> {
    r#type: &'static str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
}

impl<'a> FunctionTool<'a> {
    fn new(tool: &&'a ToolSpec) -> Self {
        let function =
            Function { name: &tool.name, description: &tool.description, parameters: &tool.parameters };
        Self { r#type: "function", function }
    }
}

/// Written as a string, without building that string first.
struct AsString<T>(T);

impl<T: Display> Serialize for AsString<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

struct DataUrl<'a>(&'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

/// Plain text where that is all there is, because the simplest servers take nothing else.
#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a, Part> {
    Text(Cow<'a, str>),
    Parts(Vec<Part>),
}

impl<'a, Part: From<Piece<'a>>> Content<'a, Part> {
    fn of_pieces(pieces: &[Piece<'a>]) -> Self {
        if pieces.iter().any(|piece| piece.image().is_some()) {
            Self::Parts(pieces.iter().copied().map(Part::from).collect())
        } else {
            Self::Text(joined(pieces.iter().filter_map(Piece::text)))
        }
    }

    fn of_outcome(outcome: &'a Outcome<'a>) -> Self {
        let images = outcome.images.iter().copied().map(Piece::Image);
        Self::of_pieces(&[Piece::Text(&outcome.text)].into_iter().chain(images).collect::<Vec<_>>())
    }
}

fn joined<'a>(mut texts: impl Iterator<Item = &'a str>) -> Cow<'a, str> {
    let first = texts.next().unwrap_or_default().into();
    texts.fold(first, |all, text| all + "\n\n" + text)
}

/// The results' images as a user's message, for formats whose results hold only text.
fn images_of_results<'a>(outcomes: &[Outcome<'a>]) -> Option<Vec<Piece<'a>>> {
    let mut images =
        outcomes.iter().flat_map(|outcome| &outcome.images).copied().map(Piece::Image).peekable();
    images.peek()?;
    Some([Piece::Text("The images from the tool results above:")].into_iter().chain(images).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// For formats whose count of the prompt includes what the cache served or stored.
fn usage_within_prompt(prompt: u64, cache_read: u64, cache_write: u64, output: u64) -> Usage {
    let input = prompt.saturating_sub(cache_read).saturating_sub(cache_write);
    Usage { input, cache_read, cache_write, output, estimated: false }
}
