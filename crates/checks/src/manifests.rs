//! A manifest holds both what the code needs and how it is tested, so a change to one is split in two.

use serde_json::Value;
use similar::TextDiff;
use toml_edit::{DocumentMut, Item, Table};

use crate::ecosystem::Ecosystem;
use crate::ecosystems::ALL;
use crate::formats::text::indent;
use crate::names::{file_name, matches_any};

/// Build files that are programs count too, such as `build.gradle`.
pub fn is_manifest(path: &str) -> bool {
    owner(path).is_some()
}

/// `source` with the test set-up of `tests`. None if either cannot be parsed.
pub fn graft_manifest(path: &str, source: &str, tests: &str) -> Option<String> {
    let ecosystem = owner(path)?;
    match ecosystem.names().set_up_words {
        [] => ecosystem.graft(file_name(path), source, tests),
        words => Some(graft_lines(source, tests, words)),
    }
}

fn owner(path: &str) -> Option<&'static dyn Ecosystem> {
    ALL.iter().copied().find(|ecosystem| matches_any(ecosystem.names().manifests, file_name(path)))
}

pub(crate) fn graft_json(source: &str, tests: &str, keys: &[&str]) -> Option<String> {
    let parse = |text: &str| match text.trim_start_matches('\u{feff}').trim() {
        "" => Some(serde_json::Map::new()),
        text => serde_json::from_str::<serde_json::Map<String, Value>>(text).ok(),
    };
    let (original, tests) = (parse(source)?, parse(tests)?);
    let mut grafted = original.clone();
    for key in keys {
        match tests.get(*key) {
            Some(value) => grafted.insert((*key).into(), value.clone()),
            None => grafted.shift_remove(*key),
        };
    }
    Some(if grafted == original { source.into() } else { format!("{:#}\n", Value::Object(grafted)) })
}

/// `keys` are dotted. The tables in `added_to` gain entries and lose none, so that a lock file still fits.
pub(crate) fn graft_toml(source: &str, tests: &str, keys: &[&str], added_to: &[&str]) -> Option<String> {
    let (mut grafted, tests): (DocumentMut, DocumentMut) = (source.parse().ok()?, tests.parse().ok()?);
    let added = added_to.iter().flat_map(|table| {
        let entries =
            tests.get(table).and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter());
        entries.map(|(name, _)| vec![*table, name])
    });
    for key in keys.iter().map(|key| key.split('.').collect()).chain(added) {
        let wanted = find(tests.as_item(), &key);
        if wanted.map(spelled_out) != find(grafted.as_item(), &key).map(spelled_out) {
            put(grafted.as_item_mut(), &key, wanted)?;
        }
    }
    Some(grafted.to_string())
}

/// For a build file that is a program, and so has no keys. A run of changed lines is test set-up if it,
/// or a line that it is indented under, has a word that starts with one of `words`.
pub(crate) fn graft_lines(source: &str, tests: &str, words: &[&str]) -> String {
    let source: Vec<&str> = source.split_inclusive('\n').collect();
    let tests: Vec<&str> = tests.split_inclusive('\n').collect();
    let is_set_up = |lines: &[&str], at: usize| enclosing(lines, at).any(|line| has_word(line, words));
    let mut grafted = String::new();
    for step in TextDiff::from_slices(&source, &tests).ops() {
        let takes_tests = step.old_range().any(|at| is_set_up(&source, at))
            || step.new_range().any(|at| is_set_up(&tests, at));
        let lines = if takes_tests { tests.get(step.new_range()) } else { source.get(step.old_range()) };
        for line in lines.unwrap_or_default() {
            if !grafted.is_empty() && !grafted.ends_with('\n') {
                grafted.push('\n');
            }
            grafted.push_str(line);
        }
    }
    grafted
}

/// The line at `at`, and each line above it that is indented less than all between them.
fn enclosing<'a>(lines: &'a [&'a str], at: usize) -> impl Iterator<Item = &'a str> {
    let mut depth = usize::MAX;
    let is_blank = lines[at].trim().is_empty();
    lines[..=at].iter().rev().copied().filter(move |line| {
        let encloses = !is_blank && !line.trim().is_empty() && indent(line) < depth;
        if encloses {
            depth = indent(line);
        }
        encloses
    })
}

/// `test` is found in `add_test` and `skipTests`, and not in `latest`.
fn has_word(line: &str, words: &[&str]) -> bool {
    let lower = line.to_ascii_lowercase();
    words.iter().flat_map(|word| lower.match_indices(word)).any(|(at, _)| {
        !line[..at].ends_with(char::is_alphabetic)
            || (line[..at].ends_with(char::is_lowercase) && line[at..].starts_with(char::is_uppercase))
    })
}

pub(crate) fn find<'a>(document: &'a Item, key: &[&str]) -> Option<&'a Item> {
    key.iter().try_fold(document, |item, part| item.get(part))
}

/// A table's own `Display` leaves out the tables inside it.
fn spelled_out(item: &Item) -> String {
    item.clone().into_value().map(|value| value.to_string()).unwrap_or_default()
}

fn put(document: &mut Item, key: &[&str], value: Option<&Item>) -> Option<()> {
    let (name, parents) = key.split_last()?;
    let parent = parents.iter().try_fold(document, |item, part| {
        Some(item.as_table_like_mut()?.entry(part).or_insert(Item::Table(Table::new())))
    })?;
    match value {
        Some(value) => parent.as_table_like_mut()?.insert(name, value.clone()),
        None => parent.as_table_like_mut()?.remove(name),
    };
    Some(())
}
