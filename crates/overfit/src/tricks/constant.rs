//! A function that has input to go by, and gives one result whatever that is.

use super::Found;
use crate::example::Example;
use crate::examples::Examples;
use crate::habit::Style;
use crate::program::{Edit, Function};
use crate::term::{Kind, Place, Term};
use crate::value::{Rarity, Value};

pub(super) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    returns_the_answer(edit, examples).or_else(|| Some((stops_deciding(edit)?, examples.reaching(edit)?)))
}

/// The constant that a function returns before it decides or does anything, and where.
pub(super) fn only_result(function: &Function<'_>) -> Option<(Value, Place)> {
    let is_idle = |it: &&Term| {
        let is_local = |bind: &Term| bind.kind == Kind::Bind && bind.part(0).kind == Kind::Name;
        let is_check = it.kind == Kind::If
            && it.parts.len() == 2
            && it.part(1).statements().iter().all(|it| it.kind == Kind::Throw);
        it.literal().is_some()
            || is_check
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

fn returns_the_answer<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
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

/// Where a function now ends, if it had several ways to end and has one fixed way left.
fn stops_deciding(edit: &Edit<'_, '_>) -> Option<Place> {
    let (new, [old]) = (edit.new, edit.old) else { return None };
    let reads_input = |term: &Term| {
        term.all().any(|it| it.kind == Kind::Name && new.parameters().iter().any(|p| p.name == it.name))
    };
    let is_fixed = |end: &Term| match end.kind {
        Kind::Throw => !end.part(0).name.to_lowercase().contains("implemented"),
        _ => new.scope.fold(end.part(0)).is_some() && end.all().all(|it| it.kind != Kind::Function),
    };
    let has_effects = new.body.own().filter(|it| it.kind == Kind::Block).flat_map(|it| &it.parts).any(|it| {
        it.kind == Kind::Call
            || (matches!(it.kind, Kind::Bind | Kind::Update) && it.part(0).kind != Kind::Name)
    });
    let last = new.body.statements().last().filter(|it| is_end(it) && is_fixed(it) && !reads_input(it))?;
    let is_single = ends(new).all(|it| it.is_same_as(last));
    let used_to_vary = ends(old).any(|it| it.kind == Kind::Return && reads_input(it))
        || ends(old).zip(ends(old).skip(1)).any(|(a, b)| !a.is_same_as(b));
    (edit.is_in_small_change && is_single && used_to_vary && reads_input(old.body) && !has_effects)
        .then_some(last.place)
}

fn is_end(term: &Term) -> bool {
    matches!(term.kind, Kind::Return | Kind::Throw)
}

fn ends<'a>(function: &Function<'a>) -> impl Iterator<Item = &'a Term> + use<'a> {
    function.body.walk(|it| it.kind != Kind::Function).filter(|it| is_end(it))
}
