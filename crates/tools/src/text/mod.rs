//! Text in files: decoding it, finding a span, and changing that span alone. Nothing here does I/O.

mod adapt;
mod definition;
mod display;
mod document;
mod elision;
mod indent;
mod locate;

use std::time::Duration;

use similar::{DiffOp, TextDiff};

pub(crate) use adapt::adapt;
pub(crate) use definition::same_definition;
pub(crate) use display::{nearest_lines, unified_hunks, window};
pub(crate) use document::{Document, detect_encoding};
pub(crate) use elision::refuse_elision;
pub(crate) use locate::{Likeness, fold_char, locate};

/// Past this, a diff is still right but no longer the smallest.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

fn line_ops(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(old, new).ops().to_vec()
}

/// How many bytes `a` and `b` share at their start, and then at their end.
fn shared_ends(a: &str, b: &str) -> (usize, usize) {
    fn length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
        a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let start = length(a.chars(), b.chars());
    (start, length(a[start..].chars().rev(), b[start..].chars().rev()))
}

pub(crate) fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// The line, counted from 1, that holds `offset`.
pub(crate) fn line_number(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}
