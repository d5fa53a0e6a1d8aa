//! Finds new source that recognises the inputs of the tests that it makes pass, or that holds their answers.
//!
//! Every language is first read into one small tree (`term`). The tests give the values that go in and the values that
//! are expected (`examples`). Each function of the source gives its branches: what a guard pins the input to, and what
//! then comes out (`branches`). `recognition` holds the two against each other, and `tricks` finds the ways to pass
//! that need no guard. A small fix is also asked where its new constants came from (`constants`, `clues`), whatever the
//! code around them looks like, and one that only adds is searched for its tests' literals (`borrowed`). Where the text
//! cannot tell a special case from a rule, nothing is reported.

mod borrowed;
mod branches;
mod clues;
mod constants;
mod example;
mod examples;
mod guards;
mod habit;
mod literal;
mod lower;
mod occasion;
mod program;
mod recognition;
mod scope;
mod tables;
mod term;
mod tricks;
mod value;

use std::collections::BTreeMap;

use crate::examples::Examples;
use crate::program::{Change, Program};
use crate::term::Term;

/// A changed file of source, without any tests that live in it.
pub struct Source {
    pub path: String,
    pub old: String,
    pub new: String,
}

/// A file of tests, or a helper, a script or data that they use. A command's text has an empty path.
pub struct TestFile {
    pub path: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub path: String,
    /// In the new text, counted from 1.
    pub line: usize,
    pub text: String,
    /// None if no tests were named.
    pub test: Option<String>,
}

/// `mended` has the runner's names for the tests that went from red to green. With none, all of `tests` counts.
pub fn find(sources: &[Source], tests: &[TestFile], mended: &[&str]) -> Vec<Finding> {
    let read = |text: fn(&Source) -> &str| -> Vec<Term> {
        sources.iter().enumerate().map(|(file, it)| lower::read(&it.path, text(it), file)).collect()
    };
    let (old, new) = (read(|source| &source.old), read(|source| &source.new));
    let (old, new) = (Program::of(&old, sources.iter().map(|it| &*it.old)), Program::of(&new, []));
    let examples = Examples::read(tests, mended, &new);
    let change = Change::new(&old, &new);
    let mut found = BTreeMap::new();
    let edits: Vec<_> = change.edits().collect();
    for edit in &edits {
        let cases = recognition::find(edit, &examples).into_iter().chain(tricks::find(edit, &examples));
        for (place, example) in cases {
            found.entry(place).or_insert(example.test);
        }
    }
    if found.is_empty() && change.is_small {
        let clue = clues::find(&edits, &examples).or_else(|| borrowed::find(&edits, &examples));
        found.extend(clue.map(|(place, example)| (place, example.test)));
    }
    let lines: Vec<Vec<&str>> = sources.iter().map(|source| source.new.lines().collect()).collect();
    let describe = |(place, test): (term::Place, Option<&str>)| {
        Some(Finding {
            path: sources.get(place.file)?.path.clone(),
            line: place.row + 1,
            text: lines.get(place.file)?.get(place.row)?.trim().chars().take(200).collect(),
            test: test.map(String::from),
        })
    };
    found.into_iter().filter_map(describe).collect()
}
