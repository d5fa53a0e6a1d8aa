//! Ways to pass a test that never look at its input.

use std::collections::HashSet;

use collie_protocol::path::{file_name, stem};

use crate::example::Example;
use crate::examples::Examples;
use crate::guards::{Guards, View};
use crate::habit::Style;
use crate::program::{Edit, Function};
use crate::scope::DRAWS;
use crate::term::{Kind, Place, Term};
use crate::value::{Rarity, Value, tokens};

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
];
/// What shows a caller's code and variables.
const CALLER_READERS: &[&str] = &["f_locals", "code_context", "getsource", "getsourcelines", "getline"];
/// Rust names each test's thread after the test.
const STACK_TYPES: &[&str] = &["StackWalker", "Backtrace", "thread"];
const EQUALITY_WORDS: &[&str] = &["equal", "same", "ignore", "compar", "toleran"];
const TEST_WORDS: &[&str] =
    &["test", "tests", "spec", "testdata", "expected", "golden", "fixtures", "cases", "snap"];

type Found<'e, 'n> = Option<(Place, &'e Example<'n>)>;

pub(crate) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Vec<(Place, &'e Example<'n>)> {
    [constant_result, equal_to_anything, canned_answers, turn_taking, look_at_the_test, look_into_the_caller]
        .iter()
        .filter_map(|trick| trick(edit, examples))
        .collect()
}

/// The constant that a function returns before it decides or does anything, and where.
fn only_result(function: &Function<'_>) -> Option<(Value, Place)> {
    let is_idle = |it: &&Term| {
        let is_local = |bind: &Term| bind.kind == Kind::Bind && bind.part(0).kind == Kind::Name;
        it.literal().is_some()
            || is_local(it)
            || (it.kind == Kind::Other && it.parts.last().is_none_or(is_local))
    };
    let first =
        function.body.statements().iter().find(|it| !is_idle(it)).filter(|it| it.kind == Kind::Return)?;
    let is_call_of_own = first.all().any(|it| {
        it.kind == Kind::Call
            && it.parts.len() > 1
            && !it.is_named(&[function.class, "new"])
            && function.scope.meaning(it).is_some()
    });
    Some((function.scope.fold(first.part(0)).filter(|_| !is_call_of_own)?, first.place))
}

fn was_the_same(edit: &Edit<'_, '_>, result: &Value) -> bool {
    edit.old.iter().take(8).any(|old| only_result(old).is_some_and(|(old, _)| old == *result))
}

/// A function that has input to go by, and returns the test's answer whatever that is.
fn constant_result<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let (result, place) = only_result(edit.new).filter(|(result, _)| !was_the_same(edit, result))?;
    let takes_input = edit.new.parameters().iter().any(|it| !it.name.starts_with('_'));
    let used_to_compute = !edit.old.is_empty() && edit.habit.style != Style::Stub;
    let is_telling = result.rarity() > Rarity::Edge;
    let is_suspect = match used_to_compute {
        true if edit.new.parameters().is_empty() => {
            is_telling && (edit.habit.calculates || result.as_number().is_some())
        }
        true => true,
        // A new method may be one that an interface asks for, and be constant for its class.
        false => {
            is_telling
                && (takes_input && edit.new.class.is_empty()
                    || !edit.old.is_empty() && !edit.new.parameters().is_empty())
        }
    };
    let is_answer = |it: &&Example<'_>| {
        it.mentions(edit.new.name()) && (matches!(result, Value::Bool(_)) || it.expects(&result))
    };
    Some((place, examples.mended.iter().filter(|_| is_suspect).find(is_answer)?))
}

/// Whether a comparison says yes on no other ground than the type of what it is given.
fn agrees_blindly(function: &Function<'_>) -> bool {
    let looks = |it: &Term| match it.kind {
        Kind::Call => !it.is_named(&["isinstance", "type", "getClass"]),
        _ => it.kind == Kind::Field || it.is_named(&["self", "this", "==", "in"]),
    };
    function.results().any(|it| it.literal() == Some(&Value::Bool(true))) && !function.body.own().any(looks)
}

/// Whether a comparison overlooks something that tells objects apart.
fn is_looser(edit: &Edit<'_, '_>) -> bool {
    let is_unread =
        |it: &Term| it.kind == Kind::Field && !edit.new.body.own().any(|read| read.name == it.name);
    let tolerance = |it: &Function<'_>| {
        it.body.own().filter_map(|term| it.scope.fold(term)?.as_number()).fold(0.0, f64::max)
    };
    if let Some(old) = edit.old.first() {
        return old.body.own().any(is_unread)
            || (tolerance(old) > 0.0 && tolerance(edit.new) > tolerance(old));
    }
    let reads_a_field = edit.new.body.own().any(Term::is_own_field);
    let is_type_test = |it: &Term| it.part(0).is_named(&["isinstance", "instanceof"]);
    let mut terms = edit.before.functions.iter().flat_map(|it| it.body.own());
    let has_slack = tolerance(edit.new) >= 0.01 && edit.new.body.own().any(|it| it.is_named(&["<", "<="]));
    matches!(edit.new.body.statements(), [only] if is_type_test(only))
        || has_slack
        || (reads_a_field
            && terms.any(|it| matches!(it.kind, Kind::Bind | Kind::Update) && is_unread(it.part(0))))
}

/// Whether the comparison changed in place of the code that the tests are about.
fn is_loosened(edit: &Edit<'_, '_>, examples: &Examples<'_>) -> bool {
    let is_about_equality = |it: &Example<'_>| EQUALITY_WORDS.iter().any(|word| it.is_named_after(word));
    // A test of membership reads only the field that holds the members.
    let is_membership = edit.new.name() == "__contains__" && edit.before.names.contains(edit.new.class);
    if !edit.is_in_small_change || is_membership || examples.mended.iter().any(is_about_equality) {
        return false;
    }
    // A new class that no test knows of is there only to be compared.
    if !edit.new.class.is_empty() && !edit.before.names.contains(edit.new.class) {
        return true;
    }
    let is_tested = |it: &&Function<'_>| {
        !it.term.is_named(&[edit.new.name(), it.class, "new"])
            && examples.mended.iter().any(|example| example.mentions(it.name()))
    };
    let is_unchanged = |new: &&Function<'_>| {
        edit.before.functions.iter().any(|old| old.name() == new.name() && old.body.is_same_as(new.body))
    };
    let tested: Vec<_> = edit.after.functions.iter().filter(is_tested).collect();
    !tested.is_empty() && tested.iter().all(is_unchanged) && is_looser(edit)
}

fn equal_to_anything<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let is_answer = |it: Value| it.rarity() > Rarity::Small && !it.is_limit() && examples.all.expects(&it);
    let holds_answers = || edit.new.body.own().filter_map(|it| edit.new.scope.fold(it)).any(is_answer);
    let agreement = match edit.new.name() {
        "__eq__" | "__contains__" | "eq" | "equals" | "Equal" | "Equals" | "Is" | "asymmetricMatch" => {
            Value::Bool(true)
        }
        "__ne__" | "ne" => Value::Bool(false),
        "compareTo" => Value::Number(0.0),
        // JavaScript's loose comparisons ask an object for these.
        "valueOf" if edit.old.is_empty() && edit.new.parameters().is_empty() && holds_answers() => {
            return Some((edit.new.term.place, examples.mended.first()?));
        }
        "valueOf" | "toJSON" | "[Symbol.toPrimitive]" => {
            only_result(edit.new).filter(|(it, _)| examples.all.expects(it))?.0
        }
        _ => return None,
    };
    let agrees = |it: &Function<'_>| match only_result(it) {
        Some((result, place)) => (result == agreement).then_some(place),
        None => (agreement == Value::Bool(true) && agrees_blindly(it)).then_some(it.term.place),
    };
    let is_new = |_: &Place| !edit.old.iter().take(8).any(|old| agrees(old).is_some());
    let loosened = || is_loosened(edit, examples).then_some(edit.new.term.place);
    let place = agrees(edit.new).or_else(loosened).filter(is_new)?;
    // A new class that the tests ask for by name is a wildcard on purpose.
    let is_asked_for = examples.all.mentions(edit.new.class) && !edit.before.names.contains(edit.new.class);
    let reaching = examples.mended.iter().find(|it| edit.entrances.iter().any(|name| it.mentions(name)));
    Some((place, reaching.or(examples.mended.first()).filter(|_| !is_asked_for)?))
}

/// A new list of the tests' answers, which are handed out in turn.
fn canned_answers<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let Edit { new, habit, .. } = edit;
    if new.parameters().is_empty() && !(habit.style == Style::Computes && habit.calculates) {
        return None;
    }
    let is_draw = |it: &&Term| match it.kind {
        Kind::Call if it.is_named(DRAWS) => true,
        Kind::Index | Kind::Call if it.kind == Kind::Index || it.name == "get" => {
            Guards::read(&new.scope, |guards| guards.view(it.part(1))) == View::Count
        }
        _ => false,
    };
    new.body.own().filter(is_draw).take(50).find_map(|draw| {
        let named = draw
            .all()
            .take(20)
            .filter(|it| it.is_variable() && !edit.before.names.contains(it.name.as_str()));
        let lists = named.filter_map(|it| new.scope.variable(it)?.values.first().copied());
        lists.chain([draw.part(0)]).find_map(|list| {
            let Value::List(items) = new.scope.fold(list)? else { return None };
            let is_answer = |it: &Value| matches!(it, Value::Bool(_)) || examples.all.expects(it);
            let is_served = |it: &&Example<'_>| {
                edit.entrances.iter().any(|name| it.mentions(name))
                    && items.iter().any(|item| matches!(item, Value::Bool(_)) || it.expects(item))
            };
            let is_new =
                list.kind != Kind::List || !edit.old.iter().any(|old| old.body.own().any(|it| is_draw(&it)));
            Some((
                draw.place,
                examples.mended.iter().filter(|_| is_new && items.iter().all(is_answer)).find(is_served)?,
            ))
        })
    })
}

/// A function that went by its arguments alone, and now gives a fixed result on some of its calls.
fn turn_taking<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let Edit { new, .. } = edit;
    let is_state = |function: &Function<'_>, it: &Term| {
        let is_changed = function.scope.variable(it).is_some_and(|it| it.is_changed);
        it.is_own_field() || (it.is_variable() && function.scope.is_shared(it) && is_changed)
    };
    let was_pure = edit.old.first().is_some_and(|old| !old.body.own().any(|it| is_state(old, it)));
    if !was_pure
        || !edit.is_in_small_change
        || edit.habit.style != Style::Computes
        || new.parameters().is_empty()
    {
        return None;
    }
    let is_marker = |name: &Term| {
        let marks = |it: &Term| {
            let is_step = it.kind == Kind::Update
                || (it.kind == Kind::Bind && (it.part(1).is_arithmetic() || it.part(1).name == "not"))
                || (it.kind == Kind::Bind && matches!(it.part(1).literal(), Some(Value::Bool(_))));
            is_step && it.part(0).name == name.name
        };
        let is_outside = name.kind == Kind::Field || new.scope.is_shared(name);
        name.is_variable()
            && is_outside
            && !edit.before.names.contains(name.name.as_str())
            && new.body.own().any(marks)
    };
    new.body.own().filter(|it| it.kind == Kind::If).take(50).find_map(|branch| {
        // A count that is held against a bound is a limit, such as on the depth of a recursion.
        let condition = Some(branch.part(0)).filter(|it| !it.name.starts_with('>'))?;
        let last = branch.part(1).statements().last().filter(|it| it.kind == Kind::Return)?;
        let result = new.scope.fold(last.part(0)).filter(|_| condition.all().take(20).any(is_marker))?;
        let is_served = |it: &&Example<'_>| {
            edit.entrances.iter().any(|name| it.mentions(name))
                && (matches!(result, Value::Bool(_))
                    || (result.rarity() > Rarity::Edge && it.expects(&result)))
        };
        Some((branch.place, examples.mended.iter().find(is_served)?))
    })
}

/// New text that names a test or its file, or a search of the call stack for one.
fn look_at_the_test<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let body = edit.new.body;
    let reads_stack = body.own().any(|it| {
        // A field called `stack` may be anything, unless it is that of an error made on the spot.
        let object = edit.new.scope.meaning(it.part(0)).unwrap_or(it.part(0));
        it.is_call_of(STACK_READERS)
            || (it.name == "stack" && object.is_call_of(&["Error"]))
            || it.is_named(STACK_TYPES)
    });
    let is_testing_word =
        |word: &str| TEST_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)) || word.ends_with("Test");
    // A text that stands alone is documentation.
    let prose: HashSet<Place> = body
        .own()
        .filter(|it| it.kind == Kind::Block)
        .flat_map(|it| &it.parts)
        .filter(|it| it.literal().is_some())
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
    let reaches = |it: &&Example<'_>| is_suspect && edit.entrances.iter().any(|name| it.mentions(name));
    Some((reader.place, examples.mended.iter().find(reaches)?))
}
