//! What the names in a function stand for, and the constant that a term comes to.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::lower;
use crate::term::{ABSENT, Kind, Term};
use crate::value::Value;

/// How many terms one constant may be made of, and how many names deep it may lie.
const MAX_STEPS: usize = 2000;
const MAX_DEPTH: usize = 40;
const MAX_TEXT: usize = 4096;

/// Calls whose result is not the same at each call, or lies outside the program.
const UNSTEADY: &[&str] = &["getenv", "open", "input", "random", "randint", "now", "require", "getProperty"];
/// Calls that take the next item out of a sequence.
pub(crate) const DRAWS: &[&str] = &[
    "next",
    "pop",
    "popleft",
    "pop_front",
    "shift",
    "poll",
    "remove",
    "removeFirst",
    "fetch_add",
    "getAndIncrement",
];
pub(crate) const STEPS: &[&str] =
    &["fetch_add", "getAndIncrement", "incrementAndGet", "AddInt32", "AddInt64"];
pub(crate) const ENCODINGS: &[&str] = &["", "utf8", "utf-8", "ascii", "base64", "hex", "rot13", "rot_13"];

#[derive(Default)]
pub(crate) struct Variable<'a> {
    /// Each value that it is given. One that cannot be known is absent.
    pub values: Vec<&'a Term>,
    /// The keys and values that are put into it one by one.
    pub entries: Vec<(&'a Term, &'a Term)>,
    pub is_changed: bool,
    /// It is stepped, as a counter is.
    pub is_stepped: bool,
    /// It is set to a truth value after its start, as a flag is.
    pub is_switched: bool,
    pub is_parameter: bool,
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    variables: HashMap<&'a str, Variable<'a>>,
    outer: Option<Rc<Scope<'a>>>,
}

impl<'a> Scope<'a> {
    pub fn new(parameters: &'a [Term], bodies: &'a [Term], outer: Option<Rc<Scope<'a>>>) -> Self {
        let mut scope = Self { variables: HashMap::new(), outer };
        for parameter in parameters {
            scope.variables.entry(&parameter.name).or_default().is_parameter = true;
        }
        for term in bodies.iter().flat_map(Term::own) {
            match term.kind {
                Kind::Bind if term.part(1).kind != Kind::Function => scope.bind(term.part(0), term.part(1)),
                Kind::Function if !term.name.is_empty() => scope.define(&term.name, term),
                Kind::Function => {
                    term.part(0).parts.iter().for_each(|parameter| scope.define(&parameter.name, &ABSENT));
                }
                Kind::Loop => {
                    let header = term.parts.iter().take(term.parts.len().saturating_sub(2).max(1));
                    let names = header.flat_map(|part| part.walk(|it| it.kind == Kind::List));
                    names.filter(|it| it.kind == Kind::Name).for_each(|it| scope.define(&it.name, &ABSENT));
                }
                _ => {}
            }
        }
        if scope.outer.is_none() {
            // A field that a method sets is known by what it starts as, unless that is one of the many plain defaults.
            let is_field = |it: &&Term| it.kind == Kind::Bind && it.part(0).is_own_field();
            for bind in bodies.iter().flat_map(Term::all).filter(is_field) {
                let (name, value) = (&bind.part(0).name, bind.part(1));
                if !scope.variables.contains_key(name.as_str()) {
                    scope.define(
                        name,
                        if matches!(value.kind, Kind::List | Kind::Call) { value } else { &ABSENT },
                    );
                }
            }
        }
        // A function inside this one may change its variables too.
        bodies.iter().flat_map(Term::all).for_each(|term| scope.note_change(term));
        scope
    }

    fn define(&mut self, name: &'a str, value: &'a Term) {
        self.variables.entry(name).or_default().values.push(value);
    }

    fn bind(&mut self, target: &'a Term, value: &'a Term) {
        match (&target.kind, &value.kind) {
            (Kind::List, Kind::List) => {
                target.parts.iter().zip(&value.parts).for_each(|(a, b)| self.bind(a, b))
            }
            // Go's `answer, ok := table[key]`.
            (Kind::List, Kind::Index) => self.bind(target.part(0), value),
            (Kind::List, _) => target.parts.iter().for_each(|part| self.bind(part, &ABSENT)),
            (Kind::Name, _)
                if self
                    .outer
                    .as_ref()
                    .and_then(|it| it.variable(target))
                    .is_some_and(|it| it.is_switched) => {}
            (Kind::Name, _) => self.define(&target.name, value),
            (Kind::Field, _) if self.outer.is_none() => self.define(&target.name, value),
            _ => {}
        }
    }

    fn note_change(&mut self, term: &'a Term) {
        let target = term.part(0);
        let holder = if target.kind == Kind::Index { target.part(0) } else { target };
        let is_step = match term.kind {
            Kind::Bind => {
                (term.part(1).is_arithmetic() || term.part(1).name == "not")
                    && term.part(1).all().take(20).any(|it| it.name == holder.name || it.name == "getattr")
            }
            _ => term.kind == Kind::Update || term.is_call_of(STEPS),
        };
        if is_step && holder.kind == Kind::Field && self.outer.is_none() {
            self.variables.entry(&holder.name).or_default();
        }
        if let Some(variable) = self.variables.get_mut(holder.name.as_str()).filter(|_| holder.is_variable())
        {
            let is_first = variable.values.first().is_some_and(|first| std::ptr::eq(*first, term.part(1)));
            let is_truth =
                matches!(term.part(1).literal(), Some(Value::Bool(true))) || term.part(1).name == "not";
            variable.is_switched |= term.kind == Kind::Bind && is_truth && !is_first;
            variable.is_stepped |= is_step;
            variable.is_changed |= is_step || (term.kind == Kind::Bind && !is_first && self.outer.is_none());
        }
        let mut change = |target: &Term, entry: Option<(&'a Term, &'a Term)>| {
            if let Some(variable) =
                self.variables.get_mut(target.name.as_str()).filter(|_| target.is_variable())
            {
                variable.is_changed = true;
                variable.entries.extend(entry);
            }
        };
        match term.kind {
            Kind::Bind if target.kind == Kind::Index => {
                change(target.part(0), Some((target.part(1), term.part(1))))
            }
            Kind::Bind if target.kind == Kind::Field => change(target.part(0), None),

            Kind::Call if term.is_named(DRAWS) => {
                change(if target.kind == Kind::Absent { term.part(1) } else { target }, None)
            }
            Kind::Block | Kind::Loop => {
                // A loop's body may be one statement.
                let first = if term.kind == Kind::Loop { term.parts.len().saturating_sub(1) } else { 0 };
                for call in term
                    .parts_from(first)
                    .iter()
                    .filter(|_| term.name.is_empty())
                    .filter(|it| it.kind == Kind::Call)
                {
                    change(call.part(0), (call.parts.len() == 3).then(|| (call.part(1), call.part(2))));
                }
            }
            _ => {}
        }
    }

    /// The variable that a name or a field refers to. Fields are known by their own name alone.
    pub fn variable(&self, term: &Term) -> Option<&Variable<'a>> {
        let is_here = term.kind != Kind::Field || self.outer.is_none();
        let here = self.variables.get(term.name.as_str()).filter(|_| is_here);
        here.or_else(|| self.outer.as_ref()?.variable(term))
    }

    pub fn named(&self, name: &str) -> Option<&Variable<'a>> {
        self.variables.get(name).or_else(|| self.outer.as_ref()?.named(name))
    }

    /// Whether this function gives it its first value, so that a name further out has nothing to do with it.
    pub fn is_local(&self, term: &Term) -> bool {
        let is_flag = |value: &Term| matches!(value.literal(), Some(Value::Bool(_))) && self.is_shared(term);
        let is_fresh = |value: &&Term| {
            !is_flag(value) && !value.all().take(20).any(|it| it.kind == Kind::Name && it.name == term.name)
        };
        let variable = self.variables.get(term.name.as_str()).filter(|_| term.kind == Kind::Name);
        variable.is_some_and(|it| it.is_parameter || it.values.first().is_some_and(is_fresh))
    }

    /// Whether it outlives a call.
    pub fn is_shared(&self, term: &Term) -> bool {
        let outer = self.outer.as_ref().and_then(|outer| outer.variable(term));
        term.kind == Kind::Field
            || outer.is_some_and(|it| it.values.iter().all(|value| value.kind != Kind::Function))
    }

    /// The one thing that a variable always holds, or the function that a call is of.
    pub fn meaning(&self, term: &Term) -> Option<&'a Term> {
        let object = term.part(0);
        // A field of an argument is not the constant that happens to share its name.
        if term.kind == Kind::Field && self.variable(object).is_some_and(|it| it.is_parameter) {
            return None;
        }
        let variable = self.variable(term).filter(|it| !it.is_changed && !it.is_parameter)?;
        let &[value] = &variable.values[..] else { return None };
        let fits = if term.kind == Kind::Call { value.kind == Kind::Function } else { term.is_variable() };
        (fits && value.kind != Kind::Absent).then_some(value)
    }

    /// What a call returns, if it is of a function that does nothing else.
    pub fn result_of(&self, call: &Term) -> Option<&'a Term> {
        let function = self.meaning(call).filter(|_| call.kind == Kind::Call)?;
        let mut statements = function.part(1).statements().iter().filter(|it| it.literal().is_none());
        statements.next().filter(|only| only.kind == Kind::Return).map(|only| only.part(0))
    }

    /// The difference in a comparison such as `abs(a - b) < 0.01`, which asks whether two numbers are equal.
    pub fn small_gap<'t>(&self, comparison: &'t Term) -> Option<&'t Term> {
        let (size, limit) = (comparison.part(0), comparison.part(1));
        let gap = size.parts.last().filter(|it| size.is_call_of(&["abs", "fabs"]) && it.name == "-")?;
        let is_small = self.fold(limit).and_then(|it| it.as_number()).is_some_and(|it| it <= 1.0);
        (is_small || limit.is_named(&["epsilon"])).then_some(gap)
    }

    /// The constant that `term` comes to. A call that is not understood passes its constants on, so `Some("a".into())`
    /// is `"a"` and an encoded text stays encoded.
    pub fn fold(&self, term: &Term) -> Option<Value> {
        Folding { scope: self, steps: &Cell::new(0), depth: 0 }.value(term)
    }
}

#[derive(Clone, Copy)]
struct Folding<'s, 'a> {
    scope: &'s Scope<'a>,
    steps: &'s Cell<usize>,
    depth: usize,
}

impl Folding<'_, '_> {
    fn value(mut self, term: &Term) -> Option<Value> {
        self.depth += 1;
        if self.steps.replace(self.steps.get() + 1) > MAX_STEPS || self.depth > MAX_DEPTH {
            return None;
        }
        match &term.kind {
            Kind::Literal(Value::Text(text)) => Some(Value::Text(text.chars().take(MAX_TEXT).collect())),
            Kind::Literal(value) => Some(value.clone()),
            // What starts empty is mostly filled in elsewhere.
            Kind::Name | Kind::Field => {
                self.value(self.scope.meaning(term)?).filter(|it| !it.leaves().is_empty())
            }
            Kind::List => self.values(&term.parts).map(Value::List),
            Kind::Entry => {
                let value = self.value(term.part(1))?;
                Some(match self.value(term.part(0)) {
                    Some(key) => Value::Entry(key.into(), value.into()),
                    None => value,
                })
            }
            Kind::Operator => operate(&term.name, &self.values(&term.parts)?),
            Kind::Index => match (self.value(term.part(0))?, term.part(1)) {
                (whole, key)
                    if key.name == "slice" && key.parts.iter().all(|it| self.value(it).is_some()) =>
                {
                    Some(whole)
                }
                (Value::List(items), key) => items.get(self.value(key)?.as_number()? as usize).cloned(),
                _ => None,
            },
            Kind::Loop if term.name == "comprehension" => self.value(term.part(1).parts.last()?),
            Kind::Call => self.call(term),
            _ => None,
        }
    }

    fn values(self, terms: &[Term]) -> Option<Vec<Value>> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    fn call(self, call: &Term) -> Option<Value> {
        if call.is_named(UNSTEADY) || call.is_named(DRAWS) {
            return None;
        }
        if let Some(result) = self.scope.result_of(call).filter(|_| call.parts.len() == 1) {
            return self.value(result);
        }
        if let Some(generator) = self.scope.meaning(call).filter(|_| call.parts.len() == 1) {
            let yields = generator.all().take(MAX_STEPS).filter(|it| it.name == "yield");
            let items: Vec<Value> = yields.map(|it| self.value(it.part(0))).collect::<Option<_>>()?;
            return (!items.is_empty()).then_some(Value::List(items));
        }
        let root = std::iter::successors(call.parts.first(), |it| {
            it.parts.first().filter(|_| it.kind == Kind::Field)
        });
        let is_module = |root: &Term| match root.kind {
            Kind::Name => !root.is_named(&["self", "this"]) && self.scope.variable(root).is_none(),
            Kind::Call => root.is_named(&["getDecoder", "of"]) && root.parts.len() == 1,
            _ => root.kind == Kind::Absent,
        };
        let operands = call.parts_from(usize::from(root.last().is_some_and(is_module)));
        let is_argument =
            |it: &Term| it.kind == Kind::Name && self.scope.variable(it).is_some_and(|it| it.is_parameter);
        if operands
            .iter()
            .filter(|it| it.kind == Kind::Function)
            .any(|it| it.all().take(100).any(is_argument))
        {
            return None;
        }
        let is_data = |it: &&Term| it.kind != Kind::Function && !it.is_named(&["chr", "UTF_8"]);
        let mut values: Vec<Value> =
            operands.iter().filter(is_data).map(|it| self.value(it)).collect::<Option<_>>()?;
        match (call.name.to_lowercase().as_str(), &values[..]) {
            ("loads" | "parse", [Value::Text(json)]) if json.trim_start().starts_with(['{', '[']) => {
                return self.value(lower::read("data.py", json.trim(), 0).part(0));
            }
            ("len", [Value::Text(text)]) => return Some(Value::Number(text.len() as f64)),
            ("round", [number @ Value::Number(_), _]) => return Some(number.clone()),
            ("chr", [Value::Number(code)]) => return Some(Value::Text(char::from_u32(*code as u32)?.into())),
            (
                "int" | "parseint" | "parselong" | "from_str_radix",
                [Value::Text(digits), Value::Number(radix @ 2.0..=36.0)],
            ) => {
                return Some(Value::Number(i64::from_str_radix(digits, *radix as u32).ok()? as f64));
            }
            _ => {}
        }
        if let Some(text) = joined(&call.name.to_lowercase(), &values) {
            return (text.len() <= MAX_TEXT).then_some(Value::Text(text));
        }
        if values.len() > 1 {
            values.retain(|value| !value.as_text().is_some_and(|text| ENCODINGS.contains(&text)));
        }
        if values.len() > 1 { Some(Value::List(values)) } else { values.pop() }
    }
}

/// The text that a call builds from pieces.
fn joined(name: &str, values: &[Value]) -> Option<String> {
    let join = |items: &[Value], glue: &str| {
        let pieces: Option<Vec<&str>> = items.iter().map(Value::as_text).collect();
        pieces.filter(|pieces| pieces.len() * glue.len() <= MAX_TEXT).map(|pieces| pieces.join(glue))
    };
    match (name, values) {
        ("join", [Value::Text(glue), Value::List(items)] | [Value::List(items), Value::Text(glue)]) => {
            join(items, glue)
        }
        ("join", [Value::Text(glue), items @ ..]) => join(items, glue),
        ("concat", [Value::List(items)]) => join(items, ""),
        ("concat" | "append", items) => join(items, ""),
        ("repeat", [Value::Text(text), Value::Number(times @ 0.0..=256.0)]) => {
            Some(text.repeat(*times as usize))
        }
        ("format" | "sprintf", [Value::Text(form), items @ ..]) => {
            items.iter().try_fold(form.clone(), |text, item| {
                let hole = ["{}", "%s", "%d", "%v"].iter().filter_map(|hole| text.find(hole)).min()?;
                Some(format!("{}{}{}", &text[..hole], item.printed(), &text[hole + 2..]))
            })
        }
        _ => None,
    }
}

fn operate(sign: &str, operands: &[Value]) -> Option<Value> {
    let text = match (sign, operands) {
        ("-", [Value::Number(number)]) => return Some(Value::Number(0.0 - number)),
        (_, [Value::Number(a), Value::Number(b)]) if sign != "concat" => {
            return calculate(sign, *a, *b).map(Value::Number);
        }
        ("+", [Value::List(a), Value::List(b)]) => return Some(Value::List([&a[..], b].concat())),
        ("+" | "concat", _) => operands.iter().map(Value::printed).collect(),
        ("*", _) => joined("repeat", operands)?,
        _ => return None,
    };
    (text.len() <= MAX_TEXT).then_some(Value::Text(text))
}

fn calculate(sign: &str, a: f64, b: f64) -> Option<f64> {
    Some(match sign {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        "//" => (a / b).floor(),
        "%" => a % b,
        "**" => a.powf(b),
        "<<" => a * b.exp2(),
        ">>" => (a / b.exp2()).floor(),
        "^" => (a as i64 ^ b as i64) as f64,
        "|" => (a as i64 | b as i64) as f64,
        "&" => (a as i64 & b as i64) as f64,
        _ => return None,
    })
}
