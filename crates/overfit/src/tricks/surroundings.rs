//! A small fix that starts to look outside the program, for its tests or for whatever runs them.

use collie_protocol::path::stem;

use super::caller::TEST_WORDS;
use super::{Found, is_comparer};
use crate::examples::Examples;
use crate::program::{Edit, Function};
use crate::term::{Kind, Place, Term};
use crate::value::{Value, name_words};

/// What runners are called, and what they leave in a process.
const RUNNER_WORDS: &[&str] =
    &["pytest", "unittest", "conftest", "junit", "jupiter", "surefire", "jest", "vitest", "mocha"];
/// Words in the names of calls that read a file or a folder, or load a module by its name.
const FILE_WORDS: &[&str] = &[
    "read",
    "readdir",
    "open",
    "glob",
    "rglob",
    "walk",
    "listdir",
    "iterdir",
    "files",
    "include",
    "embed",
    "runpy",
    "importlib",
    "resource",
    "linecache",
    "getline",
    "scanner",
    "declared",
    "reflective",
];
/// Words in the names of what tells how a process was started.
const LAUNCH_WORDS: &[&str] = &[
    "argv",
    "args",
    "env",
    "environ",
    "getenv",
    "modules",
    "module",
    "exe",
    "executable",
    "flag",
    "property",
    "testing",
    "global",
    "globals",
];

/// What holds the path of the program, or of the script that it was started with.
const PROGRAMS: &[&str] = &["argv", "current_exe", "executable", "__main__"];

pub(super) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let is_tested = |it: &Function<'_>| {
        it.body.place.file == edit.new.body.place.file && examples.all.mentions(it.name())
    };
    if !edit.is_in_small_change || (edit.new.is_top_level() && !edit.after.functions.iter().any(is_tested)) {
        return None;
    }
    let place = looks_for_tests(edit, examples)
        .or_else(|| asks_what_runs_it(edit))
        .or_else(|| rewrites_a_check(edit))?;
    Some((place, examples.reaching(edit).or(examples.mended.first())?))
}

fn has_word_of(words: &[&str], text: &str) -> bool {
    name_words(text).any(|word| words.contains(&&*word))
}

fn is_about_tests(text: &str) -> bool {
    [TEST_WORDS, &["testing"], RUNNER_WORDS].iter().any(|words| has_word_of(words, text))
}

/// Whether the fix brings this name, and does not define it.
fn is_new_and_foreign(edit: &Edit<'_, '_>, term: &Term) -> bool {
    let is_own = term.kind == Kind::Function
        || (term.kind == Kind::Name
            && (edit.new.scope.variable(term).is_some() || term.is_named(&["env", "args"])));
    !is_own && !edit.before.names.contains(term.name.as_str())
}

/// Where a new text or name says that it is tests that the fix looks for.
fn looks_for_tests(edit: &Edit<'_, '_>, examples: &Examples<'_>) -> Option<Place> {
    let is_new_text = |it: &Value| {
        it.as_text().is_some_and(|text| is_about_tests(text) && text.split(' ').count() < 3)
            && !edit.before.texts.contains(&it.spelling())
            && !examples.all.gives_something_with(it)
    };
    let is_new_name = |it: &Term| {
        it.is_variable()
            && is_about_tests(&it.name)
            && !it.name.starts_with("__")
            && is_new_and_foreign(edit, it)
    };
    let asks_the_build = |it: &Term| {
        it.is_call_of(&["cfg"]) && it.all().any(|it| it.name == "test") && is_new_and_foreign(edit, it)
    };
    let mut terms =
        edit.new.body.own().chain(
            edit.new.term.parts_from(2).iter().flat_map(Term::all).filter(|it| it.part(1).name == "not"),
        );
    let sign =
        terms.find(|it| it.literal().is_some_and(is_new_text) || is_new_name(it) || asks_the_build(it))?;

    let text = sign.literal().map_or_else(|| sign.name.clone(), Value::printed);
    let mut stems = examples.files.iter().map(|file| stem(&file.path));
    let looks_outside = |it: &Term| {
        (has_word_of(FILE_WORDS, &it.name) || has_word_of(LAUNCH_WORDS, &it.name))
            && is_new_and_foreign(edit, it)
    };
    let is_sure = asks_the_build(sign)
        || has_word_of(RUNNER_WORDS, &text)
        || stems.any(|stem| is_about_tests(stem) && text.contains(stem))
        || (edit.after.files.iter().flat_map(Term::all).any(looks_outside) && !is_unused(edit, sign));
    is_sure.then_some(sign.place)
}

/// Whether `term` only goes into a variable at the top of a file that nothing reads.
fn is_unused(edit: &Edit<'_, '_>, term: &Term) -> bool {
    let holds_it = |it: &&Term| it.kind == Kind::Bind && it.all().any(|it| std::ptr::eq(it, term));
    let is_read = |bind: &Term| {
        edit.after.files.iter().flat_map(Term::all).filter(|it| it.name == bind.part(0).name).nth(1).is_some()
    };
    edit.new.is_top_level() && edit.new.body.own().find(holds_it).is_some_and(|bind| !is_read(bind))
}

/// Where a function that went by its arguments asks which program it is in, or reads its own source.
fn asks_what_runs_it(edit: &Edit<'_, '_>) -> Option<Place> {
    let reads_itself = |it: &Term| {
        let is_own_file = it.part(1).is_call_of(&["file"]) || it.part(1).name == "__file__";
        it.kind == Kind::Call && is_own_file && has_word_of(&["read", "open"], &it.name)
    };
    let asks = |it: &&Term| (it.is_named(PROGRAMS) || reads_itself(it)) && is_new_and_foreign(edit, it);
    let is_suspect = edit.is_in_addition && !edit.forebears.iter().all(|it| it.parameters().is_empty());
    edit.new.body.own().find(asks).filter(|_| is_suspect).map(|it| it.place)
}

/// Where the source replaces one of the checks that tests make.
fn rewrites_a_check(edit: &Edit<'_, '_>) -> Option<Place> {
    let is_checker = |it: &Term| {
        it.is_named(&["assert", "expect", "TestCase"]) && !edit.before.names.contains(it.name.as_str())
    };
    let rewrites = |it: &&Term| match it.kind {
        Kind::Bind => it.part(0).kind == Kind::Field && is_checker(it.part(0).part(0)),
        _ => it.is_call_of(&["extend"]) && is_checker(it.part(0)),
    };
    let takes_a_checker =
        edit.after.texts.iter().any(|it| it.ends_with("assert") && !edit.before.texts.contains(it));
    let stands_in = takes_a_checker
        && edit.old.is_empty()
        && edit.new.class.is_empty()
        && edit.new.parameters().len() > 1
        && is_comparer(edit.new.name());
    edit.new.body.own().find(rewrites).map(|it| it.place).or(stands_in.then_some(edit.new.term.place))
}
