//! Divides a change to one file into hunks.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};
use tree_sitter::Node;

use crate::language::{Code, Language, ancestors, is_comment, is_function, is_token, walk};
use crate::{damage, marks};

/// After this long the comparison settles for larger hunks.
const DIFF_TIME: Duration = Duration::from_secs(2);
const MAX_TOKENS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// Its first and last line in the new file, from 1. A hunk that only deletes has the next line as both.
    pub start: usize,
    pub end: usize,
    /// The function that it is in, or that it adds.
    pub function: Option<String>,
    /// The bytes that it replaces and that it adds. One of several new functions cannot be taken out alone.
    old: Option<Range<usize>>,
    pub(crate) new: Range<usize>,
}

pub struct SourceChange<'a> {
    pub path: &'a str,
    old: Version<'a>,
    pub(crate) new: Version<'a>,
}

pub(crate) struct Version<'a> {
    pub text: &'a str,
    pub code: Option<Code<'a>>,
    not_source: Vec<Range<usize>>,
}

impl<'a> SourceChange<'a> {
    /// `not_source` gives the parts of a text that are tests or documentation.
    pub fn new(
        path: &'a str,
        old: &'a str,
        new: &'a str,
        not_source: impl Fn(&str) -> Vec<Range<usize>>,
    ) -> Self {
        let version = |text| Version { text, code: Code::parse(path, text), not_source: not_source(text) };
        Self { path, old: version(old), new: version(new) }
    }

    /// In the order of the file. A change to comments or layout alone is no hunk.
    pub fn hunks(&self) -> Vec<Hunk> {
        let mut hunks = Vec::new();
        for (old, new) in differences(self.old.text, self.new.text) {
            let was = self.old.words(&old);
            if was == self.new.words(&new) && self.old.depths(&old) == self.new.depths(&new) {
                continue;
            }
            let starts = if was.is_empty() { self.new.later_functions(&new) } else { Vec::new() };
            let old = starts.is_empty().then_some(old);
            let edges: Vec<usize> = [new.start].into_iter().chain(starts).chain([new.end]).collect();
            hunks.extend(edges.windows(2).map(|edge| self.hunk(old.clone(), edge[0]..edge[1])));
        }
        hunks
    }

    /// The file with `hunk` taken out. None if what is left would not parse.
    pub fn without(&self, hunk: &Hunk) -> Option<String> {
        let was = self.old.text.get(hunk.old.clone()?)?;
        Some(replaced(self.new.text, hunk.new.clone(), was)).filter(|text| self.parses(text))
    }

    /// A few versions of the file, each with one fault put into `hunk`.
    pub fn damaged(&self, hunk: &Hunk) -> Vec<String> {
        let faults =
            self.new.code.iter().flat_map(|code| damage::faults(code, &self.new.first_tokens(&hunk.new)));
        let texts = faults.map(|(span, text)| replaced(self.new.text, span, &text));
        texts.filter(|text| self.parses(text)).take(damage::MAX_FAULTS).collect()
    }

    /// The file with a mark in each of `hunks`, which notes the hunk's id when a test runs it.
    pub fn marked(&self, hunks: &[(usize, &Hunk)]) -> marks::Marked {
        marks::add(self, hunks)
    }

    /// Whether `hunk` only declares things, as an import, a type or a constant does, and has no statement to run.
    pub fn only_declares(&self, hunk: &Hunk) -> bool {
        self.new.code.is_some() && marks::sites(self, hunk).is_empty()
    }

    pub fn language(&self) -> Option<Language> {
        self.new.code.as_ref().map(|code| code.language)
    }

    fn parses(&self, text: &str) -> bool {
        let has_error = |code: &Code<'_>| code.root().has_error();
        self.new.code.as_ref().is_none_or(has_error)
            || !Code::parse(self.path, text).is_some_and(|it| has_error(&it))
    }

    fn hunk(&self, old: Option<Range<usize>>, new: Range<usize>) -> Hunk {
        let (text, tokens) = (self.new.text, self.new.tokens(&new));
        let first = tokens.first().map_or(new.start, |token| token.start_byte().max(new.start));
        let last =
            tokens.last().map_or(new.end, |token| token.end_byte().min(new.end)).saturating_sub(1).max(first);
        let line_at = |at: usize| text.bytes().take(at).filter(|byte| *byte == b'\n').count() + 1;
        let function = self.new.code.as_ref().and_then(|code| {
            let named = tokens.iter().rev().copied().find(Node::is_named);
            let inner = named.or_else(|| code.root().descendant_for_byte_range(first, first))?;
            let functions = ancestors(inner).filter(|node| is_function(*node));
            functions.filter_map(|function| name_of(code, function)).last()
        });
        Hunk { start: line_at(first), end: line_at(last), function, old, new }
    }
}

impl Version<'_> {
    /// The tokens of source that overlap `span`.
    pub fn tokens(&self, span: &Range<usize>) -> Vec<Node<'_>> {
        let Some(code) = self.code.as_ref().filter(|_| !span.is_empty()) else { return Vec::new() };
        let overlaps = |node: Node<'_>| node.start_byte() < span.end && span.start < node.end_byte();
        let is_source =
            |node: Node<'_>| !self.not_source.iter().any(|other| other.contains(&node.start_byte()));
        let nodes = walk(code.root(), |node| overlaps(node) && !is_token(node));
        nodes
            .filter(|node| is_token(*node) && overlaps(*node) && !is_comment(*node) && is_source(*node))
            .collect()
    }

    /// What `span` says, less its comments and layout.
    fn words(&self, span: &Range<usize>) -> Vec<&str> {
        if self.code.is_none() {
            return self.text[span.clone()].split_whitespace().collect();
        }
        let word = |token: Node<'_>| {
            self.text.get(token.start_byte().max(span.start)..token.end_byte().min(span.end))
        };
        self.tokens(span).into_iter().filter_map(word).filter(|text| !text.trim().is_empty()).collect()
    }

    /// How many blocks each token of `span` is in, which in Python only the layout says.
    fn depths(&self, span: &Range<usize>) -> Vec<usize> {
        let is_python = self.code.as_ref().is_some_and(|code| code.language == Language::Python);
        let tokens = self.first_tokens(span).into_iter().filter(|_| is_python);
        tokens.map(|token| ancestors(token).filter(|node| node.kind() == "block").count()).collect()
    }

    /// Enough of a long hunk, such as a table of data, to stand for all of it.
    pub fn first_tokens(&self, span: &Range<usize>) -> Vec<Node<'_>> {
        self.tokens(span).into_iter().take(MAX_TOKENS).collect()
    }

    /// Where the text after each whole function in `span` begins, if another function follows.
    fn later_functions(&self, span: &Range<usize>) -> Vec<usize> {
        let Some(code) = &self.code else { return Vec::new() };
        let is_inside = |node: Node<'_>| span.start <= node.start_byte() && node.end_byte() <= span.end;
        let is_source =
            |node: Node<'_>| !self.not_source.iter().any(|other| other.contains(&node.start_byte()));
        let outermost = walk(code.root(), |node| !is_function(node)).filter(|node| is_function(*node));
        let functions: Vec<Node<'_>> =
            outermost.filter(|node| is_inside(*node) && is_source(*node)).collect();
        let pairs =
            functions.windows(2).filter(|pair| pair[0].end_position().row < pair[1].start_position().row);
        pairs
            .filter_map(|pair| Some(pair[0].end_byte() + self.text[pair[0].end_byte()..].find('\n')? + 1))
            .collect()
    }
}

/// A function's own name, or the name that it is assigned to.
fn name_of(code: &Code<'_>, function: Node<'_>) -> Option<String> {
    let assigned = || ["name", "left", "key"].iter().find_map(|field| code.field(function.parent()?, field));
    let name = code.field(function, "name").or_else(assigned)?;
    name.rsplit('.').next().map(String::from)
}

pub(crate) fn replaced(text: &str, span: Range<usize>, with: &str) -> String {
    [&text[..span.start], with, &text[span.end..]].concat()
}

/// The bytes of each run of changed lines. Runs with only brackets and blank lines between them are one.
fn differences(old: &str, new: &str) -> Vec<(Range<usize>, Range<usize>)> {
    let [old_lines, new_lines] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let [old_starts, new_starts] = [&old_lines, &new_lines].map(|lines| {
        let ends = lines.iter().scan(0, |at, line| {
            *at += line.len();
            Some(*at)
        });
        [0].into_iter().chain(ends).collect::<Vec<usize>>()
    });
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut found: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for operation in
        similar::capture_diff_slices_deadline(Algorithm::Patience, &old_lines, &new_lines, deadline)
    {
        let (tag, from, to) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let (from, to) =
            (old_starts[from.start]..old_starts[from.end], new_starts[to.start]..new_starts[to.end]);
        let is_bare = |gap: Option<&str>| gap.is_some_and(|gap| !gap.contains(char::is_alphanumeric));
        match found.last_mut().filter(|(_, last)| is_bare(new.get(last.end..to.start))) {
            Some(last) => (last.0.end, last.1.end) = (from.end, to.end),
            None => found.push((from, to)),
        }
    }
    found
}
