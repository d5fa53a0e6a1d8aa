//! Tells which test of one run is which test of another, when their names differ.

use std::collections::{BTreeMap, VecDeque};

use crate::{Rename, Run, TestEdits};

/// How two names were found to be one test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// It kept its name, was moved or renamed, or lists the same things in another order.
    Same,
    /// The names differ in a value, such as a time or a random id. An edit could have done that too.
    Similar,
}

/// For each test of `from` that `to` knows by another name, that name. No name is given twice.
pub(crate) fn aliases<'a>(
    from: &'a Run,
    to: &'a Run,
    edits: &TestEdits,
) -> BTreeMap<&'a str, (&'a str, Likeness)> {
    let only_in = |run: &'a Run, other: &Run| {
        run.tests.keys().filter(|name| !other.tests.contains_key(*name)).map(String::as_str).collect()
    };
    let mut pairing = Pairing { left: only_in(from, to), right: only_in(to, from), found: BTreeMap::new() };
    pairing.by_key(Likeness::Same, in_any_order);
    // Two files may each have a `test_basic`. One that was deleted has not become the other.
    let was_dropped =
        |name: &str| edits.dropped_blocks.iter().any(|line| declares(line, without_parameters(name)));
    let if_moved = |name: &str| Some(own_name(name)).filter(|own| !was_dropped(own)).map(String::from);
    pairing.pair(Likeness::Same, if_moved, |name| Some(own_name(name).into()));
    for Rename { from, to } in &edits.renames {
        pairing.by_rename(from, to);
        pairing.by_rename(to, from);
    }
    pairing.by_key(Likeness::Similar, without_values);
    pairing.by_key(Likeness::Similar, |name| without_parameters(name).into());
    pairing.found
}

struct Pairing<'a> {
    left: Vec<&'a str>,
    right: Vec<&'a str>,
    found: BTreeMap<&'a str, (&'a str, Likeness)>,
}

impl<'a> Pairing<'a> {
    fn by_key(&mut self, likeness: Likeness, key: impl Fn(&str) -> String) {
        self.pair(likeness, |name| Some(key(name)), |name| Some(key(name)));
    }

    /// Pairs the tests that the line `left` declares with those that the line `right` does.
    fn by_rename(&mut self, left: &str, right: &str) {
        let parameters_if_declared = |line: &str, name: &str| {
            let plain = without_parameters(name);
            declares(line, own_name(plain)).then(|| name[plain.len()..].to_owned())
        };
        self.pair(
            Likeness::Same,
            |name| parameters_if_declared(left, name),
            |name| parameters_if_declared(right, name),
        );
    }

    fn pair(
        &mut self,
        likeness: Likeness,
        left_key: impl Fn(&str) -> Option<String>,
        right_key: impl Fn(&str) -> Option<String>,
    ) {
        if self.left.is_empty() {
            return;
        }
        let mut offered: BTreeMap<Option<String>, VecDeque<&'a str>> = BTreeMap::new();
        for name in self.right.drain(..) {
            offered.entry(right_key(name)).or_default().push_back(name);
        }
        self.left.retain(|name| {
            let other = left_key(name).and_then(|key| offered.get_mut(&Some(key))?.pop_front());
            self.found.extend(other.map(|other| (*name, (other, likeness))));
            other.is_none()
        });
        self.right = offered.into_values().flatten().collect();
        self.right.sort_unstable();
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// A set prints its members in a different order each time.
fn in_any_order(name: &str) -> String {
    let mut words: Vec<&str> = words(name).collect();
    words.sort_unstable();
    words.join(" ")
}

/// Times, ids and addresses all hold digits, bar a short run of hexadecimal letters now and then.
fn without_values(name: &str) -> String {
    let is_value = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            || (word.len() >= 4 && word.chars().all(|c| c.is_ascii_hexdigit()))
    };
    words(name).map(|word| if is_value(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
}

fn without_parameters(name: &str) -> &str {
    name.split_once('[').filter(|_| name.contains(']')).map_or(name, |(plain, _)| plain)
}

/// A test's name without the file, module, class or group that it is in.
fn own_name(name: &str) -> &str {
    let plain = without_parameters(name);
    let after = |separator: &str| plain.rfind(separator).map(|at| at + separator.len());
    let after_group = ["::", " > ", " › "].into_iter().filter_map(after).max();
    // Elsewhere these are only punctuation in a title.
    let in_a_path = || ["#", ".", "/"].into_iter().filter_map(after).max().filter(|_| !plain.contains(' '));
    &name[after_group.max(in_a_path()).unwrap_or(0)..]
}

/// Whether the source line `line` is the one that gives a test the name `name`.
fn declares(line: &str, name: &str) -> bool {
    let titles = line.split(['"', '\'', '`']).skip(1).step_by(2);
    let mut titles = titles.filter(|title| !title.trim().is_empty());
    words(line).any(|word| word == name)
        || titles.any(|title| name.ends_with(title))
        || (name.contains(' ') && line.replace('\\', "").contains(name))
}
