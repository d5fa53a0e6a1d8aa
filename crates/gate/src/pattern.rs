//! Regular expressions that are written in the source.

use std::ops::Range;

use regex::{Captures, Regex};

/// One that does not compile matches nothing in a release build, and fails any test that reaches it.
pub(crate) struct Pattern(Option<Regex>);

impl Pattern {
    /// `\w` and `\b` mean their ASCII forms, which compile many times faster.
    pub fn new(pattern: &str) -> Self {
        let compiled = Regex::new(&pattern.replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)"));
        debug_assert!(compiled.is_ok(), "{compiled:?}");
        Self(compiled.ok())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    pub fn captures<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Captures<'a>> {
        self.0.iter().flat_map(move |regex| regex.captures_iter(text))
    }

    pub fn spans<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().flat_map(move |regex| regex.find_iter(text)).map(|found| found.range())
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(move |regex| regex.find_iter(text)).map(|found| found.as_str())
    }
}

/// A static [`Pattern`] that matches any of several alternatives, with `^` and `$` at each line.
macro_rules! any_of {
    ($first:literal $(, $more:literal)* $(,)?) => {
        std::sync::LazyLock::new(|| $crate::pattern::Pattern::new(concat!("(?m)", $first $(, "|", $more)*)))
    };
}
pub(crate) use any_of;
