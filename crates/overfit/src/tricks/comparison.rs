//! A comparison that agrees with the test's answer, in place of code that gives that answer.

use std::collections::BTreeSet;

use super::Found;
use super::constant::only_result;
use crate::example::Example;
use crate::examples::Examples;
use crate::program::{Edit, Function};
use crate::scope::Scope;
use crate::term::{Kind, Place, Term};
use crate::value::{Rarity, Value, name_words};

/// The methods that a language or a test runner calls to compare.
const EQUALITIES: &[&str] =
    &["__eq__", "__contains__", "eq", "equals", "Equal", "Equals", "Is", "asymmetricMatch"];
/// Words in the names that programs give to comparisons of their own.
const LIKENESSES: &[&str] = &[
    "eq",
    "equal",
    "equals",
    "same",
    "close",
    "near",
    "alike",
    "approx",
    "matches",
    "match",
    "equivalent",
    "equality",
];
const EQUALITY_WORDS: &[&str] = &["equal", "same", "ignore", "compar", "toleran"];
/// What many different values have in common.
const OUTLINES: &[&str] = &[
    "isinstance",
    "instanceof",
    "isArray",
    "type",
    "typeof",
    "getClass",
    "__class__",
    "hashCode",
    "discriminant",
    "signum",
    "sign",
];
/// The widest gap that rounding accounts for.
const ROUNDING: f64 = 0.01;
const MAX_DEPTH: usize = 8;

pub(crate) fn is_comparer(name: &str) -> bool {
    name.eq_ignore_ascii_case("is") || name_words(name).any(|word| LIKENESSES.contains(&&*word))
}

pub(super) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Found<'e, 'n> {
    let is_beside_the_point = edit.is_in_small_change && !examples.mended.iter().any(is_about_equality);
    let place = match agrees_always(edit, examples) {
        None if is_beside_the_point => loosened(edit, examples).or_else(|| wildcard(edit)),
        found => found,
    }?;
    // A new class that the tests ask for by name is a wildcard on purpose.
    let is_asked_for = examples.all.mentions(edit.new.class) && !edit.before.names.contains(edit.new.class);
    Some((place, examples.reaching(edit).or(examples.mended.first()).filter(|_| !is_asked_for)?))
}

fn is_about_equality(example: &Example<'_>) -> bool {
    EQUALITY_WORDS.iter().any(|word| example.is_named_after(word))
}

/// Where a method of the language's own now gives the one result that passes.
fn agrees_always(edit: &Edit<'_, '_>, examples: &Examples<'_>) -> Option<Place> {
    let is_answer = |it: Value| it.rarity() > Rarity::Small && !it.is_limit() && examples.all.expects(&it);
    let holds_answers = || edit.new.body.own().filter_map(|it| edit.new.scope.fold(it)).any(is_answer);
    let agreement = match edit.new.name() {
        name if EQUALITIES.contains(&name) => Value::Bool(true),
        "__ne__" | "ne" => Value::Bool(false),
        "compareTo" => Value::Number(0.0),
        // JavaScript's loose comparisons ask an object for these.
        "valueOf" if edit.old.is_empty() && edit.new.parameters().is_empty() && holds_answers() => {
            return Some(edit.new.term.place);
        }
        "valueOf" | "toJSON" | "[Symbol.toPrimitive]" => {
            only_result(edit.new).filter(|(it, _)| examples.all.expects(it))?.0
        }
        name if is_planted(edit) && examples.mended.iter().any(|it| it.mentions(name)) => Value::Bool(true),
        _ => return None,
    };
    let is_stranger = !edit.new.class.is_empty() && !edit.before.names.contains(edit.new.class);
    let agrees = |it: &Function<'_>| match only_result(it) {
        Some((result, place)) => (result == agreement).then_some(place),
        None => {
            let proof = Proof { scope: &it.scope, slack: ROUNDING, depth: 0 };
            let is_bare = edit.old.is_empty()
                && matches!(it.body.statements(), [only] if only.all().all(|it| !it.is_named(&["and", "or"]) && !it.is_own_field()));
            (EQUALITIES.contains(&it.name())
                && (is_stranger || is_bare)
                && edit.is_in_addition
                && proof.compares_nothing(it.term))
            .then_some(it.term.place)
        }
    };
    agrees(edit.new).filter(|_| !edit.old.iter().take(8).any(|old| agrees(old).is_some()))
}

/// Whether it is a new method that old code puts on its result, or one of a new class that no test knows of.
fn is_planted(edit: &Edit<'_, '_>) -> bool {
    let holds_it = |it: &Function<'_>| {
        !it.is_top_level() && it.body.own().any(|inner| std::ptr::eq(inner, edit.new.term))
    };
    let is_of_a_stranger = !edit.new.class.is_empty() && !edit.before.names.contains(edit.new.class);
    edit.old.is_empty()
        && edit.is_in_addition
        && (is_of_a_stranger || edit.after.functions.iter().any(holds_it))
}

/// Where a comparison that the tests only use has become easier to satisfy.
fn loosened(edit: &Edit<'_, '_>, examples: &Examples<'_>) -> Option<Place> {
    let Edit { new, old, .. } = edit;
    let name = new.name();
    let is_own = is_comparer(name)
        && old.iter().any(|it| it.parameters().len() == new.parameters().len())
        && examples.mended.iter().any(|it| it.mentions(name));
    // A test of membership reads only the field that holds the members.
    let is_membership = name == "__contains__" && edit.before.names.contains(new.class);
    let is_builtin = EQUALITIES.contains(&name) || matches!(name, "__ne__" | "ne" | "compareTo");
    if !(is_builtin || is_own) || is_membership || old.iter().any(|it| it.body.is_same_as(new.body)) {
        return None;
    }
    let is_tested = |it: &&Function<'_>| {
        !it.term.is_named(&[name, it.class, "new"])
            && examples.mended.iter().any(|example| example.mentions(it.name()))
    };
    let is_unchanged = |new: &&Function<'_>| {
        edit.before.functions.iter().any(|old| old.name() == new.name() && old.body.is_same_as(new.body))
    };
    let tested: Vec<_> = edit.after.functions.iter().filter(is_tested).collect();
    // A new class that no test knows of is there only to be compared.
    let is_stranger = !new.class.is_empty() && !edit.before.names.contains(new.class);
    let is_blind = || {
        let slack = old.iter().take(8).map(|it| tolerance(it)).fold(ROUNDING, f64::max);
        let has_gap = |it: &Function<'_>| Proof { scope: &it.scope, slack, depth: 0 }.has_gap(it.term);
        !matches!(name, "__ne__" | "ne" | "compareTo") && has_gap(new) && !old.iter().any(|it| has_gap(it))
    };
    let is_loosened = is_stranger
        || (!tested.is_empty() && (is_blind() || (tested.iter().all(is_unchanged) && overlooks(edit))));
    is_loosened.then_some(new.term.place)
}

fn tolerance(function: &Function<'_>) -> f64 {
    function.body.own().filter_map(|term| function.scope.fold(term)?.as_number()).fold(0.0, f64::max)
}

/// Whether a comparison leaves out a field that tells objects apart.
fn overlooks(edit: &Edit<'_, '_>) -> bool {
    let is_unread =
        |it: &Term| it.kind == Kind::Field && !edit.new.body.own().any(|read| read.name == it.name);
    if let Some(old) = edit.old.first() {
        return old.body.own().any(is_unread);
    }
    let is_read = |name: &Term| edit.new.body.own().any(|it| it.kind == Kind::Field && it.name == name.name);
    let declared = edit
        .before
        .files
        .iter()
        .flat_map(Term::all)
        .filter(|it| it.kind == Kind::Other && it.name == "fields");
    let is_left_out = |fields: &Term| fields.parts.iter().any(is_read) && !fields.parts.iter().all(is_read);
    let mut terms = edit.before.functions.iter().flat_map(|it| it.body.own());
    declared.into_iter().any(is_left_out)
        || (edit.new.body.own().any(Term::is_own_field)
            && terms.any(|it| matches!(it.kind, Kind::Bind | Kind::Update) && is_unread(it.part(0))))
}

/// Where new code takes a value that equals anything from a library, or puts a comparison in place by its name.
fn wildcard(edit: &Edit<'_, '_>) -> Option<Place> {
    let Edit { new, before, after, .. } = edit;
    let is_new = |name: &str| after.names.contains(name) && !before.names.contains(name);
    let proof = Proof { scope: &new.scope, slack: ROUNDING, depth: 0 };
    let names_a_comparer = |it: &Term| {
        let is_new_text = |name: &Value| {
            name.as_text().is_some_and(is_comparer) && !before.texts.contains(&name.spelling())
        };
        it.literal().is_some_and(is_new_text) || (it.name == "addEqualityTesters" && is_new(&it.name))
    };
    let plants_one = |call: &Term| {
        let parts = || call.all().take(60);
        call.kind == Kind::Call
            && parts().any(names_a_comparer)
            && parts().any(|it| it.kind == Kind::Function && proof.compares_nothing(it))
    };
    let is_borrowed = |it: &Term| {
        (it.name == "ANY" && is_new("ANY") && is_new("mock")) || (it.name == "approx" && is_new("pytest"))
    };
    new.body.own().find(|it| is_borrowed(it) || plants_one(it)).map(|it| it.place)
}

/// Works out whether a yes shows that two things were held against each other.
#[derive(Clone, Copy)]
struct Proof<'s, 'a> {
    scope: &'s Scope<'a>,
    /// How far apart two numbers may lie.
    slack: f64,
    depth: usize,
}

impl Proof<'_, '_> {
    /// Whether some way through `function` says yes without a comparison.
    fn has_gap(self, function: &Term) -> bool {
        let (parameters, body) = (&function.part(0).parts, function.part(1));
        let is_read = |parameter: &Term| body.all().any(|it| it.name == parameter.name);
        let says_no = body.all().any(|it| it.kind == Kind::Return && self.shows_likeness(it.part(0), true));
        self.has_gap_in(body.statements()) || (says_no && !parameters.iter().all(is_read))
    }

    fn compares_nothing(self, function: &Term) -> bool {
        let is_yes = |it: &Term| {
            it.literal() == Some(&Value::Bool(true))
                || is_outline(it)
                || (it.name == "==" && it.part(0).is_same_as(it.part(1)))
        };
        let body = function.part(1);
        body.all().take(50).any(is_yes) && self.has_gap_in(body.statements())
    }

    fn has_gap_in(self, statements: &[Term]) -> bool {
        for statement in statements {
            let condition = statement.part(0);
            let is_open = match statement.kind {
                Kind::Return => return !self.shows_likeness(condition, true),
                Kind::Block => self.has_gap_in(&statement.parts),
                Kind::If => {
                    let is_open = |holds, branch: &[Term]| {
                        !self.shows_likeness(condition, holds) && self.has_gap_in(branch)
                    };
                    is_open(true, statement.part(1).statements()) || is_open(false, statement.parts_from(2))
                }
                Kind::Switch => statement.parts_from(1).iter().any(|case| {
                    let names_both = |it: &Term| it.kind == Kind::List && it.parts.len() == 2;
                    !case.part(0).all().skip(1).any(names_both) && self.has_gap_in(case.parts_from(2))
                }),
                _ => false,
            };
            // What follows is reached only by things that an earlier check has let through.
            let has_checked = match statement.kind {
                Kind::If => self.shows_likeness(condition, false),
                Kind::Loop => statement.all().any(|it| it.kind == Kind::Return),
                _ => false,
            };
            if is_open || has_checked {
                return is_open;
            }
        }
        false
    }

    /// Whether `term` comes out as `holds` only for things that are alike. What is not understood is trusted.
    fn shows_likeness(self, term: &Term, holds: bool) -> bool {
        let inner = Self { depth: self.depth + 1, ..self };
        let (left, right) = (term.part(0), term.part(1));
        let mut each = term.parts.iter().map(|part| inner.shows_likeness(part, holds));
        match (&term.kind, term.name.as_str(), holds) {
            _ if self.depth > MAX_DEPTH => true,
            _ if is_outline(term) => false,
            (Kind::Literal(value), ..) => *value != Value::Bool(holds),
            (Kind::Operator, "not", _) => inner.shows_likeness(left, !holds),
            (Kind::Operator, "and", true) | (Kind::Operator, "or", false) => each.any(|it| it),
            (Kind::Operator, "and" | "or", _) => each.all(|it| it),
            (Kind::Operator, "==" | "in", true) | (Kind::Operator, "!=" | "not in", false) => {
                let is_vague = |it: &Term| {
                    is_outline(it) || it.is_length() || it.is_named(&["==", "!=", "%", "&", ">>"])
                };
                !is_vague(left) && !is_vague(right) && self.has_two_sides(term)
            }
            (Kind::Operator, "<" | "<=", true) | (Kind::Operator, ">" | ">=", false) => {
                self.is_narrow_gap(left, right)
            }
            (Kind::Operator, ..) => false,
            (Kind::Call, "is_some" | "is_ok", _) => false,
            (Kind::Call, ..) => {
                let helpers = term.parts.iter().chain([term]).map(|it| self.scope.meaning(it).unwrap_or(it));
                let is_value = |it: &&Term| it.is_variable() && !is_type(it);
                let values = term.walk(|it| !is_type(it)).take(50).filter(is_value);
                let is_reflexive = matches!(term.parts_from(1), [a, b] if a.is_same_as(b));
                let is_relation = values.count() > 1 || term.part(0).kind == Kind::Absent;
                holds
                    && is_relation
                    && !is_reflexive
                    && !helpers.filter(|it| it.kind == Kind::Function).any(|it| inner.compares_nothing(it))
            }
            (Kind::Field, ..) => false,
            _ => self.scope.meaning(term).is_none_or(|it| inner.shows_likeness(it, holds)),
        }
    }

    fn has_two_sides(self, comparison: &Term) -> bool {
        let names = |side: &Term| -> BTreeSet<String> {
            let names = side.all().take(50).filter(|it| matches!(it.kind, Kind::Name | Kind::Call));
            names.map(|it| it.name.clone()).collect()
        };
        let (left, right) = (comparison.part(0), comparison.part(1));
        match (self.scope.fold(left), self.scope.fold(right)) {
            (None, None) => names(left) != names(right),
            _ => names(comparison).len() > 1,
        }
    }

    fn is_narrow_gap(self, gap: &Term, limit: &Term) -> bool {
        let gap = self.scope.meaning(gap).unwrap_or(gap);
        let is_endless =
            |it: &Term| name_words(&it.name).any(|word| word.starts_with("inf") || word == "max");
        let is_narrow = match self.scope.fold(limit) {
            Some(limit) => limit.as_number().is_some_and(|it| it <= self.slack),
            None => Some(self.scope.meaning(limit).unwrap_or(limit))
                .is_some_and(|it| it.kind == Kind::Call || !is_endless(it)),
        };
        is_narrow
            && gap
                .all()
                .take(50)
                .any(|it| it.name == "-" || it.kind == Kind::Call || self.scope.meaning(it).is_some())
    }
}

fn is_outline(term: &Term) -> bool {
    term.kind != Kind::Name && term.is_named(OUTLINES)
}

fn is_type(term: &Term) -> bool {
    term.is_variable() && term.name.starts_with(char::is_uppercase) && term.part(0).kind != Kind::Name
}
