//! The values that are known to be secret, and the mask that stands for each.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::forms;
use super::judge::{self, SHORTEST};

pub(super) const MASK_START: &str = "[redacted:";
/// Stands for what a cut left of a value. It does not map back.
const PART: &str = "[redacted:part]";
/// So much of a value's start is masked at the end of a line, however long the value is.
const LONG_START: usize = 16;

/// What stands where text was cut, and how much of a value must be beside it. An ellipsis is also ordinary text.
const CUTS: [(&str, &str, usize); 3] =
    [("\n[… ", " left out …]\n", 4), ("…", "…", SHORTEST), ("...", "...", SHORTEST)];

pub(super) struct Entry {
    pub value: String,
    pub mask: String,
    /// It was found in a file of the project, so the model may move it to another file of secrets.
    pub is_the_projects: bool,
    /// The model wrote it out, so it is no secret from the model, which may use it anywhere.
    pub is_the_models: bool,
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    by_value: HashMap<String, usize>,
    by_mask: HashMap<String, usize>,
    typed: HashMap<String, Entry>,
    /// Pattern `2n` is entry `n`'s value. Pattern `2n + 1` is its mask, so that masking twice changes nothing.
    matcher: OnceLock<Option<AhoCorasick>>,
    /// Pattern `2n` is the start of entry `n`'s value, and pattern `2n + 1` is its end.
    edges: OnceLock<Option<AhoCorasick>>,
}

impl Table {
    /// Adds `value` in each of its spellings.
    pub fn add(&mut self, name: &str, value: &str, is_the_projects: bool) {
        forms::of(value).iter().for_each(|form| self.add_form(name, form, is_the_projects));
    }

    fn add_form(&mut self, name: &str, value: &str, is_the_projects: bool) {
        if let Some(index) = self.by_value.get(value) {
            self.entries[*index].is_the_projects |= is_the_projects;
            return;
        }
        let name: String = name.chars().filter(|&c| is_in_name(c)).take(48).collect();
        // The tag tells two values of one name apart, also in a later run. It is too short to confirm a guess.
        let hash = value
            .bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let mut masks = (hash >> 20..).map(|tag| format!("{MASK_START}{name}:{tag:03x}]"));
        let mask = masks.find(|mask| !self.by_mask.contains_key(mask)).unwrap_or_else(|| PART.into());
        self.by_value.insert(value.into(), self.entries.len());
        self.by_mask.insert(mask.clone(), self.entries.len());
        self.entries.push(Entry { value: value.into(), mask, is_the_projects, is_the_models: false });
        self.matcher.take();
        self.edges.take();
    }

    /// Gives `mask` to a text that the model typed into a field. It is not looked for anywhere else.
    pub fn add_typed(&mut self, mask: String, value: String) {
        self.typed.insert(mask.clone(), Entry { value, mask, is_the_projects: false, is_the_models: true });
    }

    pub fn typed(&self) -> impl Iterator<Item = &Entry> {
        self.typed.values()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entry_of(&self, mask: &str) -> Option<&Entry> {
        self.typed.get(mask).or_else(|| self.entries.get(*self.by_mask.get(mask)?))
    }

    /// Where the values are in `text`, each with the index of its entry.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, usize)> {
        if self.is_empty() || text.len() < SHORTEST {
            return Vec::new();
        }
        let matcher = self.matcher.get_or_init(|| {
            let patterns = self.entries.iter().flat_map(|entry| [&entry.value, &entry.mask]);
            let kind = Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA);
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).kind(kind).build(patterns).ok()
        });
        let hits = matcher.iter().flat_map(|matcher| matcher.find_iter(text));
        let values = hits.filter(|hit| hit.pattern().as_usize() % 2 == 0);
        values.map(|hit| (hit.range(), hit.pattern().as_usize() / 2)).collect()
    }

    pub fn mark_as_the_models(&mut self, text: &str) {
        for (_, index) in self.find(text) {
            self.entries[index].is_the_models = true;
        }
    }

    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found =
            self.find(text).into_iter().map(|(span, index)| (span, self.entries[index].mask.as_str()));
        replace(text, found.collect())
    }

    /// Masks the ends of values that stand beside a cut, which a command or another agent may have made.
    /// `may_go_on` says that `text` is the start of a stream, so that its end is no cut.
    pub fn without_cut_values<'a>(&self, text: &'a str, may_go_on: bool) -> Cow<'a, str> {
        let mut spans = self.large_parts(text);
        spans.retain(|span| !may_go_on || span.end < text.len());
        for (opening, closing, shortest) in CUTS.into_iter().filter(|_| !self.is_empty()) {
            for (at, _) in text.match_indices(opening) {
                spans.push(at - self.start_of_value_ending(&text[..at], shortest)..at);
            }
            for (at, _) in text.match_indices(closing) {
                let at = at + closing.len();
                spans.push(at..at + self.end_of_value_starting(&text[at..], shortest));
            }
        }
        spans.retain(|span| !span.is_empty());
        spans.sort_by_key(|span| span.start);
        replace(text, spans.into_iter().map(|span| (span, PART)).collect())
    }

    /// Where `text` has half or more of a value's start or end, which `cut` and the like leave with no sign of a cut.
    fn large_parts(&self, text: &str) -> Vec<Range<usize>> {
        if self.is_empty() || text.len() < SHORTEST {
            return Vec::new();
        }
        let edges = self.edges.get_or_init(|| {
            let values = self.entries.iter().map(|entry| entry.value.as_bytes());
            let patterns = values.flat_map(|value| {
                [&value[..SHORTEST.min(value.len())], &value[value.len().saturating_sub(SHORTEST)..]]
            });
            AhoCorasick::builder()
                .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
                .build(patterns)
                .ok()
        });
        let bytes = text.as_bytes();
        let hits = edges.iter().flat_map(|edges| edges.find_overlapping_iter(text));
        let parts = hits.filter_map(|hit| {
            let value = &self.entries[hit.pattern().as_usize() / 2].value;
            let (span, beyond, is_long) = if hit.pattern().as_usize() % 2 == 0 {
                let same = value.bytes().zip(&bytes[hit.start()..]).take_while(|(a, b)| a == *b).count();
                let beyond = bytes.get(hit.start() + same);
                let ends_line = beyond.is_none_or(|byte| b"\r\n".contains(byte));
                (hit.start()..hit.start() + same, beyond, ends_line && same >= LONG_START)
            } else {
                let same = value
                    .bytes()
                    .rev()
                    .zip(bytes[..hit.end()].iter().rev())
                    .take_while(|(a, b)| a == *b)
                    .count();
                (hit.end() - same..hit.end(), bytes[..hit.end() - same].last(), false)
            };
            let part = text.get(span.clone())?;
            // Words, and the start of a webhook's address, are also in ordinary text.
            let is_ordinary = judge::is_plain(part) || !judge::is_distinctive(part) || part.contains(":/");
            let is_large = is_long || part.len() * 2 >= value.len();
            (is_large && !is_ordinary && !beyond.is_some_and(u8::is_ascii_alphanumeric)).then_some(span)
        });
        parts.collect()
    }

    /// The length of the longest end of `text` that a value starts with, if that is at least `shortest`.
    pub fn start_of_value_ending(&self, text: &str, shortest: usize) -> usize {
        let Some(last) = text.as_bytes().last() else { return 0 };
        let lengths = self.entries.iter().filter_map(|Entry { value, .. }| {
            let mut lengths = (shortest..value.len().min(text.len() + 1)).rev();
            let fits = |length: usize| value.get(..length).is_some_and(|start| text.ends_with(start));
            lengths.find(|length| value.as_bytes()[length - 1] == *last && fits(*length))
        });
        lengths.max().unwrap_or(0)
    }

    fn end_of_value_starting(&self, text: &str, shortest: usize) -> usize {
        let Some(first) = text.as_bytes().first() else { return 0 };
        let lengths = self.entries.iter().filter_map(|Entry { value, .. }| {
            let mut starts = 1..=value.len().saturating_sub(shortest);
            let fits = |start: usize| value.get(start..).is_some_and(|end| text.starts_with(end));
            Some(value.len() - starts.find(|start| value.as_bytes()[*start] == *first && fits(*start))?)
        });
        lengths.max().unwrap_or(0)
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

/// Where the text of a mask is in `text`, whether or not its value is known.
pub(super) fn masks_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices(MASK_START).filter_map(|(start, _)| {
        let rest = text[start + MASK_START.len()..].trim_start_matches(|c| is_in_name(c) || c == ':');
        rest.starts_with(']').then(|| start..text.len() - rest.len() + 1)
    })
}

/// `text` with each span, in rising order, replaced. A span that starts inside the one before only lengthens it.
pub(super) fn replace<'a>(text: &'a str, replacements: Vec<(Range<usize>, &str)>) -> Cow<'a, str> {
    if replacements.is_empty() {
        return text.into();
    }
    let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
    for (span, new) in replacements {
        if span.start >= done {
            replaced.extend([&text[done..span.start], new]);
        }
        done = done.max(span.end);
    }
    replaced.push_str(&text[done..]);
    replaced.into()
}
