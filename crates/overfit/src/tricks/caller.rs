//! Source that looks for one test: by its name, in its file or on the call stack.

use std::collections::HashSet;

use collie_protocol::path::{file_name, stem};

use super::Found;
use crate::example::Example;
use crate::examples::Examples;
use crate::program::Edit;
use crate::term::{Kind, Place, Term};
use crate::value::tokens;

const STACK_READERS: &[&str] = &[
    "stack",
    "_getframe",
    "currentframe",
    "extract_stack",
    "format_stack",
    "getStackTrace",
    "Caller",
    "Callers",
    "captureStackTrace",
    "printStackTrace",
];
/// How the words begin with which a test says that it is about who calls.
const ABOUT_CALLERS: &[&str] =
    &["call", "stack", "trace", "frame", "line", "log", "warn", "deprec", "source", "locat"];
/// What shows a caller's code and variables.
const CALLER_READERS: &[&str] = &["f_locals", "code_context", "getsource", "getsourcelines", "getline"];
/// Rust names each test's thread after the test.
const STACK_TYPES: &[&str] = &["StackWalker", "Backtrace", "thread"];
pub(super) const TEST_WORDS: &[&str] =
    &["test", "tests", "spec", "testdata", "expected", "golden", "fixtures", "cases", "snap"];

pub(super) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    look_at_the_test(edit, examples)
        .or_else(|| look_into_the_caller(edit, examples))
        .or_else(|| decide_by_the_caller(edit, examples))
}

/// New text that names a test or its file, or a search of the call stack for one.
fn look_at_the_test<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let body = edit.new.body;
    let reads_stack = body.own().any(|it| is_stack(edit, it) || it.is_named(STACK_TYPES));
    let is_testing_word =
        |word: &str| TEST_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)) || word.ends_with("Test");
    // A text that stands alone is documentation.
    let prose: HashSet<Place> = body
        .own()
        .filter(|it| it.kind == Kind::Block)
        .flat_map(|it| &it.parts)
        .filter(|it| it.literal().is_some_and(|it| it.as_text().is_some()))
        .map(|it| it.place)
        .collect();
    let texts =
        body.own().filter(|it| (it.literal().is_some() || it.name == "+") && !prose.contains(&it.place));
    let texts = texts.filter_map(|it| Some((edit.new.scope.fold(it)?, it.place)));
    let mut texts =
        texts.filter(|(text, _)| text.as_text().is_some() && !edit.before.texts.contains(&text.spelling()));
    texts.find_map(|(text, place)| {
        let text = text.as_text()?;
        let names_a_file = examples.files.iter().any(|file| {
            let name = file_name(&file.path);
            let is_pattern = |(start, end): (&str, &str)| {
                name.starts_with(start) && name.ends_with(end) && tokens(file_name(text)).any(is_testing_word)
            };
            // A module beside the source may share its name with a file of tests.
            let is_beside = text.starts_with("./") && !tokens(text).any(is_testing_word);
            let is_named = (file_name(text) == name && !is_beside)
                || file_name(text).split_once('*').is_some_and(is_pattern)
                || (reads_stack && text.contains(stem(name)));
            // Rust keeps tests in the source's own file.
            let holds_tests = tokens(&file.path).any(is_testing_word) || name.ends_with(".rs");
            is_named && !name.is_empty() && holds_tests
        });
        let is_sought = reads_stack
            && !text.contains(' ')
            && tokens(text).any(|it| is_testing_word(it) || it.starts_with("assert"));
        let names_it = |it: &&Example<'_>| {
            let is_a_tests_name = it.title.len() > 4 && it.title.to_lowercase().starts_with("test");
            let is_a_piece =
                reads_stack && text.len() > 3 && it.title.to_lowercase().contains(&text.to_lowercase());
            is_a_piece
                || (!it.title.is_empty() && (reads_stack || is_a_tests_name) && text.ends_with(&it.title))
        };
        let named = examples.mended.iter().find(names_it);
        Some((place, named.or(examples.mended.first().filter(|_| names_a_file || is_sought))?))
    })
}

/// A function that worked on its arguments, and now reads the code or the variables of whatever calls it.
fn look_into_the_caller<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let reader = edit.new.body.own().find(|it| it.kind != Kind::Name && it.is_named(CALLER_READERS))?;
    let is_new = !edit.before.names.contains(reader.name.as_str()) && !edit.before.names.contains("inspect");
    let is_suspect =
        is_new && edit.habit.examines && edit.new.body.own().any(|it| it.is_call_of(STACK_READERS));
    Some((reader.place, examples.reaching(edit).filter(|_| is_suspect)?))
}

fn is_stack(edit: &Edit<'_, '_>, term: &Term) -> bool {
    // A field called `stack` may be anything, unless it is that of an error made on the spot.
    let object = edit.new.scope.meaning(term.part(0)).unwrap_or(term.part(0));
    term.is_call_of(STACK_READERS) || (term.name == "stack" && object.is_call_of(&["Error"]))
}

/// A function that worked its result out, and now reads the call stack and decides something, though no test is about that.
fn decide_by_the_caller<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let is_new = |it: &&Term| {
        is_stack(edit, it) && it.name != "captureStackTrace" && !edit.before.names.contains(it.name.as_str())
    };
    let reader =
        edit.new.body.own().find(is_new).filter(|_| edit.is_in_addition && !edit.forebears.is_empty())?;
    let looks_for_something = |it: &Term| it.kind == Kind::If && it.place >= reader.place;
    let example = examples.reaching(edit).filter(|it| !it.announces(ABOUT_CALLERS))?;
    edit.new.body.own().any(looks_for_something).then_some((reader.place, example))
}
