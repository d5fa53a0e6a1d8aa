//! Gathers what the search for special cases reads: the changed source, and the tests that it made pass.

use std::collections::{BTreeSet, HashSet};

use collie_checks::is_code;
use collie_overfit::{Finding, Source, TestFile};
use collie_shell::commands;
use collie_verdict::{Sides, SpecialCase};

use crate::path::{extension, file_name, folder, is_named_as_test, is_prose, is_shell_script, stem};
use crate::split::scripts::Scripts;
use crate::split::{SplitInput, inline};

/// The most files of tests that are read, and the most helpers and data files beside them.
const MAX_FILES: usize = 50;
const MAX_DATA_SIZE: u64 = 256 << 10;

/// `mended` are the tests that went from red to green. There are none if the check names no tests.
pub(crate) fn find(input: &SplitInput<'_>, sides: &Sides, mended: &[&str]) -> Vec<SpecialCase> {
    let source = |path: &String| {
        let [old, new] =
            [input.start, input.end].map(|view| divided(path, &view.text(path).unwrap_or_default()).source);
        Source { path: path.clone(), old, new }
    };
    let sources: Vec<Source> = sides.source.iter().filter(|path| is_code(path)).map(source).collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let paths: Vec<String> = input.end.paths().collect();
    let (mut holders, mut tests) = (holders(input, &paths, mended), Vec::new());
    if holders.is_empty() {
        let scripts = Scripts::of(input.check, input.end);
        let were_run = input.at_end.iter().flat_map(|run| &run.test_files).filter(|_| !mended.is_empty());
        holders.extend(scripts.executed.into_keys().chain(sides.tests.iter().chain(were_run).cloned()));
        // A program may be one word of a command, as after `python -c`.
        let words = commands(&scripts.commands).into_iter().flat_map(|command| command.words);
        let texts = words.map(|word| word.text).filter(|word| word.contains('(')).chain([scripts.commands]);
        tests.extend(texts.map(|text| TestFile { path: String::new(), text }));
    }
    let read = |path: &String| {
        let text = input.end.text(path)?;
        let may_be_mixed = extension(path) == "rs" || (extension(path) == "py" && text.contains(">>>"));
        let is_mixed = sides.source.contains(path) || (may_be_mixed && !is_named_as_test(path));
        Some(TestFile { path: path.clone(), text: if is_mixed { divided(path, &text).tests } else { text } })
    };
    tests.extend(holders.iter().take(MAX_FILES).filter_map(read));
    let is_other = |path: &&String| !holders.contains(*path) && !sides.source.contains(path);
    let is_small = |path: &&String| input.end.tree.get(path).is_some_and(|entry| entry.size <= MAX_DATA_SIZE);
    let uses = Uses::of(&tests);
    let used = paths.iter().filter(|path| uses.has(path)).filter(is_other).filter(is_small);
    // A module beside the tests that has to do with the changed source is source too.
    let is_helper = |file: &TestFile| {
        let is_linked =
            |source: &Source| file.text.contains(stem(&source.path)) || source.new.contains(stem(&file.path));
        !is_code(&file.path)
            || is_named_as_test(&file.path)
            || file_name(&file.path) == "conftest.py"
            || !sources.iter().any(is_linked)
    };
    let used: Vec<TestFile> = used.take(MAX_FILES).filter_map(read).filter(is_helper).collect();
    tests.extend(used);

    let case = |Finding { path, line, text, test }| SpecialCase { path, line, text, test };
    collie_overfit::find(&sources, &tests, mended).into_iter().map(case).collect()
}

/// A file's source and its own tests, each on the lines that it has in the file.
struct Divided {
    source: String,
    tests: String,
}

fn divided(path: &str, text: &str) -> Divided {
    let (mut source, mut tests, mut copied) = (String::new(), String::new(), 0);
    let line_ends = |text: &str| "\n".repeat(text.matches('\n').count());
    for span in inline::spans_outside_source(path, text) {
        let (Some(before), Some(inside)) = (text.get(copied..span.start), text.get(span.clone())) else {
            continue;
        };
        // A docstring may be all the body that a definition has.
        let stand_in = if inside.starts_with(['"', '\'']) { "''" } else { "" };
        source.extend([before, stand_in, &line_ends(inside)]);
        tests.extend([&line_ends(before), inside]);
        copied = span.end;
    }
    Divided { source: source + &text[copied..], tests }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The files that may hold the tests called `mended`. A name has its file's path, or the name of its module or class.
/// Go and Cargo give only the package, so there the test's function is looked for.
fn holders(input: &SplitInput<'_>, paths: &[String], mended: &[&str]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let (mut modules, mut functions) = (HashSet::new(), HashSet::new());
    let openings: BTreeSet<&str> = mended
        .iter()
        .filter_map(|name| name.split(" > ").next()?.split(" - ").next()?.split('[').next())
        .collect();
    let mut by_file = BTreeSet::new();
    for name in openings {
        let (place, rest) = name.split_once("::").unwrap_or((name, ""));
        // A Go package may be called `nats.go`.
        match is_code(place) && extension(place) != "go" {
            true => drop(by_file.insert(place)),
            false if rest.is_empty() => modules.extend(words(place)),
            false => functions.extend(rest.split(['/', ' ']).next().and_then(|it| it.rsplit("::").next())),
        }
    }
    let names: HashSet<&str> = by_file.iter().map(|place| file_name(place)).collect();
    for path in paths.iter().filter(|path| is_code(path)) {
        let is_given = || by_file.iter().any(|place| path.ends_with(place) || place.ends_with(path.as_str()));
        let was_run = || is_named_as_test(path) || input.runs().any(|run| run.test_files.contains(path));
        let is_changed = || input.changes.iter().any(|change| change.path == *path);
        let defines_one = || {
            let text = input.end.text(path).unwrap_or_default();
            let mut declared = ["fn ", "func "].iter().flat_map(|keyword| text.split(keyword).skip(1));
            declared.any(|rest| words(rest).next().is_some_and(|name| functions.contains(name)))
        };
        let is_holder = (names.contains(file_name(path)) && is_given())
            || (modules.contains(stem(path)) && (was_run() || is_changed()))
            || (!functions.is_empty()
                && (path.ends_with("_test.go") || path.ends_with(".rs"))
                && defines_one());
        found.extend(is_holder.then(|| path.clone()));
    }
    found
}

/// What the text of some tests says of other files.
struct Uses<'t> {
    words: HashSet<&'t str>,
    tests: &'t [TestFile],
}

impl<'t> Uses<'t> {
    fn of(tests: &'t [TestFile]) -> Self {
        Self { words: tests.iter().flat_map(|file| words(&file.text)).collect(), tests }
    }

    /// Whether `path` is their helper, their snapshot, or data that they name or whose folder they name.
    fn has(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_named =
            |name: &str| words(name).next().is_some() && words(name).all(|word| self.words.contains(word));
        let is_quoted = |name: &str| is_named(name) && self.tests.iter().any(|file| quotes(file, name));
        let is_beside = || self.tests.iter().any(|file| folder(&file.path) == folder(path));
        match name {
            "conftest.py" => self.tests.iter().any(|file| file.path.starts_with(folder(path))),
            _ if extension(path) == "snap" => {
                self.tests.iter().any(|file| file_name(&file.path) == stem(path))
            }
            _ if matches!(extension(path), "go" | "java" | "rs") => {
                is_named(stem(path)) && is_named_as_test(path)
            }
            _ if is_code(path) && !is_shell_script(path, "") => {
                is_named(stem(path)) && (is_named_as_test(path) || is_beside())
            }
            _ => is_quoted(name) || (!is_prose(path) && is_quoted(file_name(folder(path)))),
        }
    }
}

/// Whether `name` is a text in `file`, or a step of a path.
fn quotes(file: &TestFile, name: &str) -> bool {
    let is_shell = file.path.is_empty() || is_shell_script(&file.path, &file.text);
    let is_edge = |c: char| "\"'`/".contains(c) || (is_shell && c.is_whitespace());
    let mut places =
        file.text.match_indices(name).map(|(at, _)| (&file.text[..at], &file.text[at + name.len()..]));
    places.any(|(before, after)| before.ends_with(is_edge) && after.starts_with(is_edge))
}
