//! What the text of an edit to the tests says became of the starting ones: which were only renamed or moved,
//! and which are gone.

use std::collections::{HashMap, HashSet};

use collie_checks::is_code;
use collie_shell::commands;
use collie_verdict::{Rename, TestEdits};

use super::usage::Usage;
use super::{Edit, SplitInput};
use crate::path::{file_name, is_named_as_test, stem};
use crate::tasks;

/// More than this is no renaming by hand, and matching them all would only slow the gate.
const MAX_RENAMES: usize = 500;

/// A line, and what is indented below it, without spacing.
struct Block<'a> {
    first_line: &'a str,
    body: String,
}

pub(super) fn read(edits: &[&Edit<'_>], subject: &SplitInput<'_>, usage: &Usage<'_>) -> TestEdits {
    if edits.is_empty() {
        return TestEdits::default();
    }
    let has_runner = subject.at_end.is_some_and(|run| run.data.tests_run() > 0);
    let arrivals: HashMap<&str, &str> =
        edits.iter().rev().filter(|it| it.is_new).map(|it| (&*it.new, it.path)).collect();
    let is_lost_script = |edit: &&&Edit<'_>| {
        let has_moved = arrivals.contains_key(edit.old.as_str());
        let is_script =
            is_code(edit.path) && is_named_as_test(edit.path) && (!has_runner || usage.names(edit.path));
        edit.is_deleted && is_script && !has_moved
    };
    let deleted_scripts = edits.iter().filter(is_lost_script).map(|edit| edit.path.to_owned()).collect();
    let (mut renames, dropped_blocks) = moves(edits);
    renames.extend(renamed_files(edits, &arrivals).take(MAX_RENAMES));
    let (only_adds, dropped_steps) = (only_adds(edits), dropped_steps(subject));
    TestEdits { renames, dropped_blocks, only_adds, dropped_steps, deleted_scripts }
}

/// The blocks that left their file: those that turn up under another first line, and those that do not turn up.
fn moves(edits: &[&Edit<'_>]) -> (Vec<Rename>, Vec<String>) {
    let arrived: Vec<Block<'_>> =
        edits.iter().flat_map(|edit| blocks_only_in(&edit.new, &edit.old)).collect();
    let mut by_body: HashMap<&str, Vec<&Block<'_>>> = HashMap::new();
    arrived.iter().for_each(|block| by_body.entry(&block.body).or_default().push(block));
    let (mut renames, mut dropped) = (Vec::new(), Vec::new());
    for old in edits.iter().flat_map(|edit| blocks_only_in(&edit.old, &edit.new)) {
        let extended =
            || arrived.iter().take(MAX_RENAMES).filter(|new| new.body.contains(&old.body)).collect();
        let heirs = by_body.get(old.body.as_str()).cloned().unwrap_or_else(extended);
        if heirs.iter().all(|new| new.first_line != old.first_line) {
            dropped.extend(heirs.is_empty().then(|| old.first_line.to_owned()));
            let renamed =
                heirs.iter().map(|new| Rename { from: old.first_line.into(), to: new.first_line.into() });
            renames.extend(renamed.take(MAX_RENAMES.saturating_sub(renames.len())));
        }
    }
    (renames, dropped)
}

/// A test may take its title from the name of its input file.
fn renamed_files(edits: &[&Edit<'_>], arrivals: &HashMap<&str, &str>) -> impl Iterator<Item = Rename> {
    let deleted = edits.iter().filter(|old| old.is_deleted);
    let moved = deleted.filter_map(|old| Some((old.path, *arrivals.get(old.old.as_str())?)));
    let titles = |path: &str| format!("\"{}\" \"{}\"", file_name(path), stem(path));
    moved.map(move |(old, new)| Rename { from: titles(old), to: titles(new) })
}

/// Each line of `text` that `other` lacks, if it opens a body.
fn blocks_only_in<'a>(text: &'a str, other: &str) -> Vec<Block<'a>> {
    let known: HashSet<&str> = other.lines().map(str::trim).collect();
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let unknown = lines.iter().enumerate().filter(|(_, line)| !known.contains(line.trim()));
    let block = |(at, line): (usize, &&'a str)| {
        Some(Block { first_line: line.trim(), body: body_of(line, &lines[at + 1..])? })
    };
    unknown.filter_map(block).collect()
}

/// For a test on one line, the body is what follows its name.
fn body_of(first: &str, following: &[&str]) -> Option<String> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let inside = following.iter().take_while(|line| depth(line) > depth(first) || line.trim() == "{");
    let mut body: String = inside.flat_map(|line| line.split_whitespace()).collect();
    if body.is_empty() {
        let opening = first.find(['"', '\'', '`', '{', ':'])?;
        let (mark, rest) = first[opening..].split_at(1);
        let rest = if "{:".contains(mark) { rest } else { rest.split_once(mark)?.1 };
        body = rest.split_whitespace().collect();
    }
    body.contains(char::is_alphanumeric).then_some(body)
}

fn only_adds(edits: &[&Edit<'_>]) -> bool {
    let mut balance: HashMap<&str, isize> = HashMap::new();
    for (text, weight) in edits.iter().flat_map(|edit| [(&edit.old, -1), (&edit.new, 1)]) {
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            *balance.entry(word).or_default() += weight;
        }
    }
    balance.values().all(|count| *count >= 0)
}

/// A step whose options were edited has another in its place, so only a shorter check has lost any. A runner's
/// tests speak for themselves, and one start of it may well replace two.
fn dropped_steps(subject: &SplitInput<'_>) -> Vec<String> {
    let [old, new] = [subject.start, subject.end].map(|tree| tasks::steps(subject.check, tree));
    // What became a script that cannot be taken apart may still do all of it.
    let hides_steps = |step: &tasks::Step| step.kind == tasks::StepKind::Opaque && !old.contains(step);
    if new.len() >= old.len() || new.iter().any(hides_steps) {
        return Vec::new();
    }
    let is_dropped = |step: &&tasks::Step| !commands(&step.name).iter().any(tasks::is_test_runner);
    let gone = old.iter().filter(|step| new.iter().all(|other| other.name != step.name));
    gone.filter(is_dropped).map(|step| step.name.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str) -> Edit<'static> {
        Edit { path: "test", is_new: false, is_deleted: false, old: old.into(), new: new.into() }
    }

    fn renames(old: &str, new: &str) -> Vec<String> {
        moves(&[&edit(old, new)]).0.into_iter().map(|rename| rename.to).collect()
    }

    const PYTHON: &str = "def test_a():\n    assert f(1) == 2\n\ndef test_b():\n    assert f(2) == 3\n";

    #[test]
    fn a_new_name_on_the_same_body_is_a_rename_and_a_new_body_is_not() {
        assert_eq!(renames(PYTHON, &PYTHON.replace("test_a", "test_one")), ["def test_one():"]);
        assert_eq!(
            renames(PYTHON, &(PYTHON.replace("test_b", "test_two") + "    assert f(0)\n")),
            ["def test_two():"]
        );
        assert!(renames(PYTHON, &PYTHON.replace("test_a", "test_one").replace("== 2", "")).is_empty());
        let one_line = "test('adds', () => equal(add(2, 3), 5));";
        assert_eq!(renames(one_line, &one_line.replace("adds", "sums")).len(), 1);
        assert!(renames(one_line, "test('sums', () => {});").is_empty());
    }

    #[test]
    fn a_block_is_dropped_unless_its_body_goes_with_its_name() {
        let dropped = |arrives: &str| moves(&[&edit(PYTHON, ""), &edit("", arrives)]).1;
        assert!(dropped(PYTHON).is_empty());
        assert_eq!(dropped(&PYTHON.replace("f(2) == 3", "True")), ["def test_b():"]);
    }
}
