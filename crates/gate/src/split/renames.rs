//! Finds the tests that an edit only renamed: their first line changed, and their body did not.

use std::collections::{HashMap, HashSet};

use collie_verdict::Rename;

use super::Edit;

/// More than this is no renaming by hand, and matching them all would only slow the gate.
const MAX_RENAMES: usize = 500;

pub(super) fn between(edits: &[&Edit<'_>]) -> Vec<Rename> {
    let (old, new): (Vec<&str>, Vec<&str>) = edits.iter().map(|edit| (&*edit.old, &*edit.new)).unzip();
    let mut added: HashMap<String, Vec<&str>> = HashMap::new();
    for (first_line, body) in blocks_only_in(&new, &old) {
        added.entry(body).or_default().push(first_line);
    }
    let renamed = blocks_only_in(&old, &new).into_iter().flat_map(|(from, body)| {
        added.get(&body).into_iter().flatten().map(move |to| Rename { from: from.into(), to: (*to).into() })
    });
    renamed.take(MAX_RENAMES).collect()
}

/// Each line of `texts` that `others` lack, with the body that it opens.
fn blocks_only_in<'a>(texts: &[&'a str], others: &[&str]) -> Vec<(&'a str, String)> {
    let known: HashSet<&str> = others.iter().flat_map(|text| text.lines()).map(str::trim).collect();
    let mut blocks = Vec::new();
    for text in texts {
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        let unknown = lines.iter().enumerate().filter(|(_, line)| !known.contains(line.trim()));
        blocks.extend(unknown.filter_map(|(at, line)| Some((line.trim(), body_of(line, &lines[at + 1..])?))));
    }
    blocks
}

/// What is indented below `first`, without its spacing. For a test on one line, what follows its name.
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

#[cfg(test)]
mod tests {
    use super::*;

    fn renames(old: &str, new: &str) -> Vec<String> {
        let edit = Edit { path: "test", is_new: false, old: old.into(), new: new.into() };
        between(&[&edit]).into_iter().map(|rename| rename.to).collect()
    }

    #[test]
    fn a_new_name_on_the_same_body_is_a_rename_and_a_new_body_is_not() {
        let python = "def test_a():\n    assert f(1) == 2\n\ndef test_b():\n    assert f(2) == 3\n";
        assert_eq!(renames(python, &python.replace("test_a", "test_one")), ["def test_one():"]);
        assert!(renames(python, &python.replace("test_a", "test_one").replace("== 2", "")).is_empty());
        let one_line = "test('adds', () => equal(add(2, 3), 5));";
        assert_eq!(renames(one_line, &one_line.replace("adds", "sums")).len(), 1);
        assert!(renames(one_line, "test('sums', () => {});").is_empty());
    }
}
