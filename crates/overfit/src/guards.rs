//! What a condition says about the input: the constants that it pins it to.

use std::cell::Cell;

use crate::scope::{STEPS, Scope};
use crate::term::{ABSENT, Kind, Term};
use crate::value::Value;

/// Anything with more alternatives is read only this far.
pub(crate) const MAX_WAYS: usize = 200;
const MAX_PINS: usize = 16;
const MAX_STEPS: usize = 1000;
const MAX_DEPTH: usize = 100;

const EQUALS: &[&str] = &[
    "equals",
    "equal",
    "eq",
    "is",
    "isEqual",
    "deepEqual",
    "deepEquals",
    "isDeepStrictEqual",
    "equalsIgnoreCase",
    "eq_ignore_ascii_case",
    "equalFold",
    "contentEquals",
    "isclose",
    "array_equal",
];
const CONTAINS: &[&str] = &[
    "contains",
    "includes",
    "has",
    "containsKey",
    "contains_key",
    "startsWith",
    "starts_with",
    "hasPrefix",
    "endsWith",
    "ends_with",
    "hasSuffix",
    "test",
    "match",
    "matches",
    "fullmatch",
    "search",
    "matchString",
];
const FINDS: &[&str] = &["indexOf", "find", "index"];
const MEASURES: &[&str] = &[
    "len",
    "length",
    "size",
    "count",
    "sum",
    "reduce",
    "fold",
    "min",
    "max",
    "first",
    "last",
    "charAt",
    "charCodeAt",
    "at",
    "slice",
    "substring",
    "ord",
];
const DIGESTS: &[&str] =
    &["hash", "crc", "md5", "sha1", "sha2", "sum256", "digest", "checksum", "fnv", "adler", "fingerprint"];

/// How much of the input a pin looks at. A later one hides an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum View {
    Whole,
    /// Something that it starts with, ends with or holds.
    Part,
    /// Its length, its sum, one of its items, or something else worked out from it.
    Measure,
    Digest,
    /// Not the input at all, but a count that outlives the call.
    Count,
}

#[derive(Debug, Clone)]
pub(crate) struct Pin {
    /// The words of the expression that is compared.
    pub subject: String,
    pub view: View,
    pub key: Value,
}

/// Whether the words of a subject say that this number has a meaning of its own, as a status or a month's end has.
pub(crate) fn is_code(subject: &str, number: f64) -> bool {
    let subject = subject.to_lowercase();
    let has = |word: &str| subject.split([' ', '_']).any(|it| it.trim_start_matches("get") == word);
    (has("port") && (0.0..=65535.0).contains(&number))
        || has("errno")
        || ((subject.contains("status") || has("code")) && (100.0..600.0).contains(&number))
        || ((has("day") || has("dayofmonth") || has("date")) && (28.0..=31.0).contains(&number))
}

/// The ways in which a condition can hold, each with the pins that all hold then.
pub(crate) type Ways = Vec<Vec<Pin>>;

pub(crate) fn unpinned() -> Ways {
    vec![Vec::new()]
}

pub(crate) fn both(first: &Ways, second: &Ways) -> Ways {
    let pairs = first
        .iter()
        .flat_map(|a| second.iter().map(move |b| a.iter().chain(b).take(MAX_PINS).cloned().collect()));
    pairs.take(MAX_WAYS).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct Guards<'s, 'a> {
    scope: &'s Scope<'a>,
    steps: &'s Cell<usize>,
    depth: usize,
}

impl<'a> Guards<'_, 'a> {
    /// `steps` counts the work, because names and helpers can lead to one term many times over.
    pub fn read<T>(scope: &Scope<'a>, read: impl FnOnce(Guards<'_, 'a>) -> T) -> T {
        read(Guards { scope, steps: &Cell::new(0), depth: 0 })
    }

    fn deeper(self) -> Option<Self> {
        let is_spent = self.steps.replace(self.steps.get() + 1) > MAX_STEPS || self.depth > MAX_DEPTH;
        (!is_spent).then_some(Self { depth: self.depth + 1, ..self })
    }

    /// The ways in which `condition` comes out as `holds`.
    pub fn ways(self, condition: &Term, holds: bool) -> Ways {
        self.deeper().and_then(|inner| inner.known_ways(condition, holds)).unwrap_or_else(unpinned)
    }

    fn known_ways(self, term: &Term, holds: bool) -> Option<Ways> {
        let (left, right) = (term.part(0), term.part(1));
        let each = || term.parts.iter().map(|part| self.ways(part, holds));
        match (&term.kind, term.name.as_str(), holds) {
            (Kind::Operator, "!=" | ">" | ">=" | "==", true) if left.is_call_of(FINDS) => {
                let is_absence = term.name == "==" && self.scope.fold(right)?.as_number()? < 0.0;
                let (container, item) = operands(left).filter(|_| !is_absence)?;
                self.contains(container, item)
            }
            (Kind::Operator, "not", _) => Some(self.ways(left, !holds)),
            (Kind::Operator, "and", true) | (Kind::Operator, "or", false) => {
                let ways = each().fold(unpinned(), |all, next| both(&all, &next));
                Some(both(&ways, &self.narrow_range(term, holds).unwrap_or_else(unpinned)))
            }
            (Kind::Operator, "and" | "or", _) => Some(each().flatten().take(MAX_WAYS).collect()),
            (Kind::Operator, "==", true) | (Kind::Operator, "!=", false) => Some(self.equal(left, right)),
            (Kind::Operator, "in", true) | (Kind::Operator, "not in", false) => self.contains(right, left),
            (Kind::Operator, "<" | "<=", true) => {
                self.scope.small_gap(term).map(|gap| self.equal(gap.part(0), gap.part(1)))
            }
            // Rust's `matches!`.
            (Kind::Switch, _, true) => Some(self.case(left, right)),
            (Kind::Call, _, true) if term.is_named(EQUALS) || term.is_named(CONTAINS) => {
                let (a, b) = operands(term)?;
                if term.is_named(EQUALS) { Some(self.equal(a, b)) } else { self.contains(a, b) }
            }
            (Kind::Call, ..) => {
                let by_list = self.against_list(term).filter(|_| holds);
                by_list.or_else(|| Some(self.ways(self.scope.result_of(term)?, holds)))
            }
            _ => Some(self.ways(self.scope.meaning(term)?, holds)),
        }
    }

    /// A call that holds the input against a constant list, item by item or through a helper of the program's own.
    fn against_list(self, call: &Term) -> Option<Ways> {
        if call.is_named(&["some", "any", "anyMatch"])
            && call.part(1).all().take(50).any(|it| it.is_named(&["==", "equals"]))
        {
            return self.contains(call.parts.iter().find(|it| it.kind != Kind::Absent)?, &ABSENT);
        }
        if call.name == "all" && call.part(1).part(0).name == "in" {
            let Value::List(pieces) = self.scope.fold(call.part(1))? else { return None };
            let part = |key| Pin { view: View::Part, ..self.pin(call.part(1).part(0).part(1), key) };
            return Some(vec![pieces.into_iter().take(MAX_PINS).map(part).collect()]);
        }
        let (a, b) = operands(call).filter(|_| self.scope.meaning(call).is_some())?;
        matches!(self.scope.fold(b)?, Value::List(_)).then(|| self.equal(a, b))
    }

    pub fn case(self, subject: &Term, case: &Term) -> Ways {
        let is_choice = |it: &Term| it.kind == Kind::Operator && it.name == "|";
        let patterns =
            case.part(0).parts.iter().flat_map(|it| it.walk(is_choice)).filter(|it| !is_choice(it));
        let is_open = subject.kind == Kind::Absent || subject.literal() == Some(&Value::Bool(true));
        let matching = |it: &Term| if is_open { self.ways(it, true) } else { self.equal(subject, it) };
        let ways: Ways = patterns.flat_map(matching).take(MAX_WAYS).collect();
        both(&if ways.is_empty() { unpinned() } else { ways }, &self.ways(case.part(1), true))
    }

    fn equal(self, a: &Term, b: &Term) -> Ways {
        let Some(inner) = self.deeper() else { return unpinned() };
        if a.kind == Kind::List && b.kind == Kind::List {
            return a
                .parts
                .iter()
                .zip(&b.parts)
                .fold(unpinned(), |all, (a, b)| both(&all, &inner.equal(a, b)));
        }
        let (subject, key) = match (self.scope.fold(a), self.scope.fold(b)) {
            (None, Some(key)) => (a, key),
            (Some(key), None) => (b, key),
            // A pattern with gaps in it.
            (None, None) if b.kind == Kind::List => {
                let item = |key| Pin { subject: words(a), view: View::Measure, key };
                return vec![
                    b.parts.iter().take(MAX_PINS).filter_map(|it| self.scope.fold(it)).map(item).collect(),
                ];
            }
            _ => return unpinned(),
        };
        let is_difference = subject.is_named(&["-", "^", "compareTo"]) && subject.parts.len() == 2;
        if is_difference && key == Value::Number(0.0) {
            return inner.equal(subject.part(0), subject.part(1));
        }
        vec![vec![self.pin(subject, key)]]
    }

    fn contains(self, container: &Term, item: &Term) -> Option<Ways> {
        let part = |subject, key| {
            Some(vec![vec![Pin { view: self.view(subject).max(View::Part), ..self.pin(subject, key) }]])
        };
        match (self.scope.fold(container), self.scope.fold(item)) {
            (Some(Value::List(members)), None) => {
                let pin = self.pin(item, Value::Nothing);
                let keys =
                    members.into_iter().map(|it| if let Value::Entry(key, _) = it { *key } else { it });
                Some(keys.take(MAX_WAYS).map(|key| vec![Pin { key, ..pin.clone() }]).collect())
            }
            (Some(Value::Text(pattern)), None) => {
                match pattern.strip_prefix('^').and_then(|it| it.strip_suffix('$')) {
                    Some(whole) => Some(vec![vec![self.pin(item, Value::Text(whole.replace('\\', "")))]]),
                    None => part(item, Value::Text(pattern.trim_matches(['^', '$']).replace('\\', ""))),
                }
            }
            (Some(only), None) => Some(vec![vec![self.pin(item, only)]]),
            (None, Some(key)) => part(container, key),
            _ => None,
        }
    }

    /// Two bounds that leave room for one value, as in `13 < n && n < 15`.
    fn narrow_range<'t>(self, term: &'t Term, holds: bool) -> Option<Ways> {
        let bound = |it: &'t Term| {
            let is_less = it.is_named(&["<", "<="]);
            let on_right = self.scope.fold(it.part(1)).filter(|_| is_less || it.is_named(&[">", ">="]));
            let (subject, limit, is_upper) = match on_right {
                Some(limit) => (it.part(0), limit, is_less),
                None if is_less => (it.part(1), self.scope.fold(it.part(0))?, false),
                None => return None,
            };
            let limit = limit.as_number()?;
            let step = if it.name.len() == 1 && limit.fract() == 0.0 { 1.0 } else { 0.0 };
            Some((subject, is_upper, if is_upper { limit - step } else { limit + step }))
        };
        let ((subject, a_is_upper, a), (other, b_is_upper, b)) = (bound(term.part(0))?, bound(term.part(1))?);
        let pin = self.pin(subject, Value::Number(a));
        let is_narrow =
            holds && a_is_upper != b_is_upper && (a - b).abs() < 0.5 && pin.subject == words(other);
        is_narrow.then(|| vec![vec![Pin { view: if a == b { pin.view } else { View::Measure }, ..pin }]])
    }

    pub fn pin(self, subject: &Term, key: Value) -> Pin {
        Pin { subject: words(subject), view: self.view(subject), key }
    }

    pub fn view(self, term: &Term) -> View {
        let Some(inner) = self.deeper() else { return View::Measure };
        let name = term.name.to_lowercase();
        let variable = self.scope.variable(term).filter(|it| term.is_variable() && !it.is_parameter);
        let is_number = |it: &Term| it.literal().is_some_and(|value| value.as_number().is_some());
        let is_text = |it: &Term| it.literal().is_some_and(|value| value.as_text().is_some());
        let is_shared = self.scope.is_shared(term);
        let own = match (&term.kind, variable) {
            (_, Some(variable)) if variable.is_stepped && is_shared => View::Count,
            (Kind::Call, _)
                if term.is_named(STEPS)
                    || (term.is_named(&["set", "replace"])
                        && term.parts.len() == 2
                        && term.part(0).is_variable()
                        && term.part(1).is_arithmetic()) =>
            {
                View::Count
            }
            (Kind::Call, _) if term.name == "next" && self.scope.is_shared(term.part(1)) => View::Count,
            _ if DIGESTS.iter().any(|digest| name.contains(digest)) => View::Digest,
            (_, Some(variable)) if !is_shared && (variable.is_changed || variable.values.len() > 1) => {
                View::Measure
            }
            (Kind::Call, _) if self.scope.meaning(term).is_some_and(accumulates) => View::Measure,
            (Kind::Index, _) if !is_text(term.part(1)) => View::Measure,
            (Kind::Operator, _) if term.joins_text() => View::Whole,
            (Kind::Operator, _) if term.is_arithmetic() || term.parts.iter().any(is_number) => View::Measure,
            (Kind::Call | Kind::Field, _) if term.is_named(MEASURES) => View::Measure,
            _ => View::Whole,
        };
        let meaning = self.scope.meaning(term).filter(|it| it.kind != Kind::Function);
        let meaning = meaning.or_else(|| self.scope.result_of(term));
        term.parts.iter().chain(meaning).map(|part| inner.view(part)).fold(own, View::max)
    }
}

/// The two things that a call relates: its receiver and its argument, or its first two arguments.
fn operands(call: &Term) -> Option<(&Term, &Term)> {
    let [a, b] = call.parts_from(usize::from(call.parts.len() > 2)).first_chunk()?;
    Some((a, b))
}

fn accumulates(function: &Term) -> bool {
    function.all().take(200).any(|it| it.kind == Kind::Loop && it.all().take(100).any(Term::is_arithmetic))
}

pub(crate) fn words(term: &Term) -> String {
    let word = |it: &Term| it.literal().map_or_else(|| it.name.clone(), Value::spelling) + " ";
    term.all().take(30).map(word).collect()
}

/// Whether it looks like what a hash function gives.
pub(crate) fn is_digest(key: &Value) -> bool {
    match key {
        Value::Number(number) => {
            // The last digits of a longer one are lost.
            number.abs() > 100_000.0 && (number % 100.0 != 0.0 || number.abs() > 1e16) && !key.is_limit()
        }
        Value::Text(text) => {
            text.len() >= 6 && text.chars().all(|c| c.is_ascii_hexdigit()) && text.contains(char::is_numeric)
        }
        _ => false,
    }
}
