//! A function whose result came from its arguments, and now depends on how often it has been called.

use super::Found;
use crate::example::Example;
use crate::examples::Examples;
use crate::guards::{Guards, View};
use crate::habit::Style;
use crate::program::{Edit, Function};
use crate::scope::{DRAWS, STEPS};
use crate::term::{Kind, Place, Term};
use crate::value::Value;

/// Calls that change a counter or a flag that is kept in a cell.
const CELL_WRITES: &[&str] = &[
    "add",
    "set",
    "store",
    "swap",
    "replace",
    "take",
    "with",
    "getAndSet",
    "addAndGet",
    "decrementAndGet",
    "getAndDecrement",
    "compareAndSet",
    "compareAndSwap",
    "fetch_sub",
    "fetch_xor",
];
const GROWTHS: &[&str] = &["append", "push", "add"];
const ONCES: &[&str] = &["Do", "call_once"];
/// A count that may go higher than this is a limit, and no test has so many calls.
const MAX_CALLS: f64 = 10.0;

pub(super) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    canned_answers(edit, examples).or_else(|| Some((steered_by_new_state(edit)?, examples.reaching(edit)?)))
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

/// Where state that the fix brought, and that each call moves on, decides the result. Caches, tallies, serial numbers
/// and things that are done once decide nothing in that way.
fn steered_by_new_state(edit: &Edit<'_, '_>) -> Option<Place> {
    let is_steady = |old: &&Function<'_>| {
        let moves_state = |it: &Term| moved_by(it).is_some_and(|holder| outlives(old, holder).is_some());
        !old.body.own().any(moves_state)
    };
    let was_steady = !edit.new.is_top_level()
        && !edit.forebears.is_empty()
        && edit.forebears.iter().take(8).all(is_steady);
    // An object's own methods keep track of where it is.
    let has_input =
        edit.forebears.iter().take(8).any(|it| !it.parameters().is_empty()) || edit.habit.calculates;
    if !edit.is_in_small_change || !has_input || edit.habit.style == Style::Stub || !was_steady {
        return None;
    }
    // The variables of an old function around this one last only as long as its call.
    let is_around = |it: &Function<'_>| {
        !it.is_top_level()
            && it.body.own().any(|inner| std::ptr::eq(inner, edit.new.term))
            && edit.before.names.contains(it.name())
    };
    let is_inner = || edit.after.functions.iter().any(is_around);
    let state = |term: &Term| {
        if !edit.is_in_addition && !term.is_call_of(DRAWS) {
            return None;
        }
        let holder = moved_by(term).or_else(|| is_closure_with_state(edit.new, term).then_some(term))?;
        let path = outlives(edit.new, holder)?;
        let is_used =
            |it: &Term| matches!(it.kind, Kind::Field | Kind::Call) && path.last() == Some(&it.part(0).name);
        // An object that had fields of its own may well get one more.
        if path.len() > 1
            && is_statement(edit.new, term)
            && edit.forebears.iter().take(8).any(|old| old.body.own().any(is_used))
        {
            return None;
        }
        let name = path.into_iter().rfind(|name| !edit.before.names.contains(name.as_str()))?;
        State { function: edit.new, name }.steering(term)
    };
    edit.new.body.own().filter_map(state).min().filter(|_| !is_inner())
}

/// What `term` moves on from one value to the next.
fn moved_by(term: &Term) -> Option<&Term> {
    let (target, value) = (term.part(0), term.part(1));
    match term.kind {
        Kind::Update => Some(target),
        Kind::Bind => {
            let name = if target.kind == Kind::Index { &target.part(0).name } else { &target.name };
            let reads_itself = |it: &Term| (it.is_variable() && it.name == *name) || it.name == "getattr";
            let is_flag = matches!(value.literal(), Some(Value::Bool(_)));
            (!name.is_empty() && (is_flag || value.all().take(20).any(reads_itself))).then_some(target)
        }
        Kind::Operator if term.name == "<-" => Some(target),
        // A key and a value.
        Kind::Call if term.name == "set" && term.parts.len() > 2 => None,
        Kind::Call if target.name == "atomic" && !term.name.starts_with("Load") => Some(value),
        Kind::Call if [DRAWS, STEPS, CELL_WRITES, GROWTHS, ONCES].iter().any(|it| term.is_named(it)) => {
            Some(if target.kind == Kind::Absent { value } else { target })
        }
        _ => None,
    }
}

fn is_closure_with_state(function: &Function<'_>, call: &Term) -> bool {
    let made = function.scope.variable(call).filter(|_| call.kind == Kind::Call && call.parts.len() == 1);
    made.and_then(|it| it.values.first()).is_some_and(|it| it.kind == Kind::Call)
}

/// The names that lead to `holder`, if it is there from one call to the next, and is the same for every argument.
fn outlives(function: &Function<'_>, holder: &Term) -> Option<Vec<String>> {
    let scope = &function.scope;
    let (mut term, mut path, mut is_borrowed) = (holder, Vec::new(), false);
    for _ in 0..20 {
        if term.parts_from(1).iter().any(|it| reads_argument(function, it)) {
            return None;
        }
        let is_root =
            term.kind == Kind::Name || (term.kind == Kind::Call && term.part(0).kind == Kind::Absent);
        if term.is_variable() || is_root {
            path.push(term.name.clone());
        }
        if !is_root {
            term = term.parts.first()?;
            continue;
        }
        let is_static = term.name.len() > 1 && !term.name.contains(char::is_lowercase);
        let has_default = function.term.parts_from(2).iter().any(|it| it.kind == Kind::List);
        match scope.variable(term) {
            None if !is_static && (is_borrowed || term.kind == Kind::Call) => return None,
            Some(variable) if variable.is_parameter => return has_default.then_some(path),
            // A lock or a borrow of something that is kept elsewhere.
            Some(variable) if !is_static && scope.is_local(term) => {
                term = variable.values.first().filter(|it| it.kind == Kind::Call && it.parts.len() == 1)?;
                (path, is_borrowed) = (Vec::new(), true);
            }
            _ => return Some(path),
        }
    }
    None
}

fn is_statement(function: &Function<'_>, term: &Term) -> bool {
    function
        .body
        .own()
        .filter(|it| it.kind == Kind::Block)
        .flat_map(|it| &it.parts)
        .any(|it| std::ptr::eq(it, term))
}

fn reads_argument(function: &Function<'_>, term: &Term) -> bool {
    term.walk(|it| it.kind != Kind::Function).take(50).any(|it| function.scope.is_local(it))
}

struct State<'f, 'a> {
    function: &'f Function<'a>,
    name: String,
}

impl State<'_, '_> {
    /// Where it decides the result, if `step` is what moves it on.
    fn steering(&self, step: &Term) -> Option<Place> {
        let body = self.function.body;
        let steps = || body.own().filter(|it| it.kind == Kind::Update && self.is_in(it.part(0)));
        let is_depth =
            steps().any(|it| it.name.starts_with('-')) && steps().any(|it| !it.name.starts_with('-'));
        let is_own = body.own().any(|it| it.is_own_field() && it.name == self.name);
        if step.is_call_of(ONCES) {
            return step.all().any(|it| self.changes_a_local(it)).then_some(step.place);
        }
        if is_depth || (is_own && self.function.parameters().is_empty()) {
            return None;
        }
        if step.name == "with" && step.all().any(|it| it.is_call_of(DRAWS) && it.parts.len() == 1) {
            return Some(step.place);
        }
        if step.is_call_of(DRAWS) || step.name == "<-" || is_closure_with_state(self.function, step) {
            let definition = self.function.scope.named(&self.name).and_then(|it| it.values.first());
            let is_filled = |it: &Term| {
                it.kind == Kind::List
                    && self.function.scope.fold(it).is_some_and(|it| !it.leaves().is_empty())
            };
            if definition.is_some_and(|it| it.all().take(200).any(is_filled)) {
                return Some(step.place);
            }
        }
        let is_collection =
            step.is_call_of(GROWTHS) && step.parts_from(1).iter().any(|it| reads_argument(self.function, it));
        let is_felt = |term: &Term| match is_collection {
            true => term.all().take(50).any(|it| (it.is_length() || it.name == "push") && self.is_in(it)),
            false => self.is_in(term),
        };
        let mut terms =
            body.walk(|it| !std::ptr::eq(it, step) && (it.kind != Kind::Function || it.name.is_empty()));
        let steers = |term: &&Term| match term.kind {
            Kind::If => is_felt(term.part(0)) && !self.is_limit(term) && self.changes_the_result(term),
            Kind::Switch => is_felt(term.part(0)),
            Kind::Index => is_felt(term.part(1)),
            Kind::Operator if term.is_named(&["==", "!=", "<", "<="]) && self.is_in_a_result(term) => {
                is_felt(term)
            }
            Kind::Operator => term.is_arithmetic() && !is_own && !term.joins_text() && is_felt(term),
            _ => false,
        };
        terms.find(steers).map(|it| it.place)
    }

    /// Whether `term` reads it, or a variable that was set from it.
    fn is_in(&self, term: &Term) -> bool {
        let scope = &self.function.scope;
        let names_it = |term: &Term| term.all().take(50).any(|it| it.name == self.name);
        let copies = term.all().take(50).filter(|it| it.kind == Kind::Name && !scope.is_shared(it));
        names_it(term)
            || copies.filter_map(|it| scope.variable(it)).flat_map(|it| &it.values).any(|it| names_it(it))
    }

    fn is_in_a_result(&self, term: &Term) -> bool {
        self.function.results().flat_map(Term::all).take(200).any(|it| std::ptr::eq(it, term))
    }

    fn is_limit(&self, branch: &Term) -> bool {
        let bound = self.function.scope.fold(branch.part(0).part(1)).and_then(|it| it.as_number());
        bound > Some(MAX_CALLS) || branch.part(1).statements().last().is_some_and(|it| it.kind == Kind::Throw)
    }

    fn changes_the_result(&self, branch: &Term) -> bool {
        let changes =
            |it: &Term| (it.kind == Kind::Return && !it.parts.is_empty()) || self.changes_a_local(it);
        !is_statement(self.function, branch) || branch.parts_from(1).iter().flat_map(Term::all).any(changes)
    }

    fn changes_a_local(&self, term: &Term) -> bool {
        let target = term.part(0);
        let is_change = matches!(term.kind, Kind::Bind | Kind::Update) || term.is_call_of(GROWTHS);
        is_change && (reads_argument(self.function, target) || target.is_own_field()) && !self.is_in(target)
    }
}
