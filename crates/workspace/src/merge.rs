//! Puts two people's edits to one file together. Unlike git, it accepts edits to neighbouring lines.

use std::ops::Range;

use similar::DiffTag;

use crate::patch::{diff, is_text, lines};
use crate::{Entry, Kind, Workspace};

/// Some lines of the base, and those that take their place.
#[derive(PartialEq)]
struct Replacement<'a> {
    old: Range<usize>,
    new: &'a [&'a [u8]],
}

/// `base` with the edits that made `ours` and `theirs` of it. None if they edit the same lines or add at the
/// same place, or if the content is not text.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if let Some(only_edited) = one_sided(base, ours, theirs) {
        return Some(only_edited.to_vec());
    }
    if ![base, ours, theirs].into_iter().all(is_text) {
        return None;
    }
    let [base, ours, theirs] = [base, ours, theirs].map(lines);
    let mut edits: Vec<_> = replacements(&base, &ours).chain(replacements(&base, &theirs)).collect();
    edits.sort_by_key(|edit| (edit.old.start, edit.old.end));
    edits.dedup();
    let clash = |pair: &[Replacement]| pair[1].old.start < pair[0].old.end || pair[0].old == pair[1].old;
    if edits.windows(2).any(clash) {
        return None;
    }
    let (mut merged, mut next): (Vec<&[u8]>, _) = (Vec::new(), 0);
    for edit in &edits {
        merged.extend(base[next..edit.old.start].iter().chain(edit.new));
        next = edit.old.end;
    }
    merged.extend(&base[next..]);
    // One side may have taken the end off the last line, and the other added a line after it.
    merged.iter().rev().skip(1).all(|line| line.ends_with(b"\n")).then(|| merged.concat())
}

/// The result where at most one side differs from the base, or both differ alike.
pub(crate) fn one_sided<T: PartialEq>(base: T, ours: T, theirs: T) -> Option<T> {
    if ours == base { Some(theirs) } else { (theirs == base || theirs == ours).then_some(ours) }
}

fn replacements<'a>(
    base: &[&[u8]],
    edited: &'a [&'a [u8]],
) -> impl Iterator<Item = Replacement<'a>> + use<'a> {
    let changed = diff(base, edited).into_iter().filter(|op| op.tag() != DiffTag::Equal);
    changed.map(|op| Replacement { old: op.old_range(), new: &edited[op.new_range()] })
}

impl Workspace {
    /// [`merge`] on stored files, where `None` is no file. The outer `None` is a conflict.
    pub(crate) fn merge_files(
        &self,
        base: Option<Entry>,
        ours: Option<Entry>,
        theirs: Option<Entry>,
    ) -> Option<Option<Entry>> {
        if let Some(only_edited) = one_sided(base, ours, theirs) {
            return Some(only_edited);
        }
        let [base, ours, theirs] = [base?, ours?, theirs?];
        let kind = one_sided(base.kind, ours.kind, theirs.kind)?;
        let read = |entry: &Entry| {
            (entry.kind != Kind::Symlink && !self.is_large(entry.size)).then(|| self.read(entry).ok())?
        };
        let merged = merge(&read(&base)?, &read(&ours)?, &read(&theirs)?)?;
        self.store(&merged, &Entry { kind, ..base }).ok().map(Some)
    }

    /// The same, but a side with no file counts as one with no lines. That sorts lines by their author in a file
    /// that one of them made.
    pub(crate) fn merge_lines(
        &self,
        base: Option<Entry>,
        ours: Option<Entry>,
        theirs: Option<Entry>,
    ) -> Option<Option<Entry>> {
        self.merge_files(base, ours, theirs).or_else(|| {
            let empty = self.store(b"", &base.filter(|_| ours.is_none() || theirs.is_none())?).ok();
            let merged = self.merge_files(base, ours.or(empty), theirs.or(empty))?;
            Some(merged.filter(|entry| entry.size > 0))
        })
    }
}

#[cfg(test)]
mod tests {
    fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
        let both_ways = [(ours, theirs), (theirs, ours)];
        let [one, other] = both_ways.map(|(a, b)| super::merge(base.as_bytes(), a.as_bytes(), b.as_bytes()));
        assert_eq!(one, other);
        one.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn edits_to_different_lines_are_both_kept_even_side_by_side() {
        assert_eq!(merged("a\nb\n", "A\nb\n", "a\nB\n").unwrap(), "A\nB\n");
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nb\nc\n").unwrap(), "a\nB\nc\n");
        assert_eq!(merged("a\nb\nc\n", "a\nnew\nb\nc\n", "a\nc\n").unwrap(), "a\nnew\nc\n");
        assert_eq!(merged("a\nb\nc\n", "A\nb\nC\n", "A\nb\nc\n").unwrap(), "A\nb\nC\n");
    }

    #[test]
    fn edits_to_one_place_conflict() {
        for [base, ours, theirs] in [
            ["a\n", "b\n", "c\n"],
            ["a\n", "a\nb\n", "a\nc\n"],
            ["a\nb\nc\n", "c\n", "a\nnew\nb\nc\n"],
            ["a\n", "a", "a\nb\n"],
            ["\0\na\nb\n", "\0\nA\nb\n", "\0\na\nB\n"],
        ] {
            assert_eq!(merged(base, ours, theirs), None, "{base:?}");
        }
    }
}
