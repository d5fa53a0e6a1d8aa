//! Every constant that a function uses, with the part that it plays, wherever it stands and however it is spelt.

use crate::occasion::Occasion;
use crate::program::Function;
use crate::scope::Scope;
use crate::tables::Tables;
use crate::term::{ABSENT, Kind, Place, Term};
use crate::value::Value;

const MAX_CONSTANTS: usize = 2000;

/// Pieces of the names of calls that look for their argument.
const SEEKS: &[&str] = &[
    "equal", "eq_", "contain", "includ", "start", "ends", "prefix", "suffix", "match", "test", "search",
    "find", "index", "has", "remove", "delete", "discard", "compare", "split", "strip", "trim", "cut",
    "count", "close",
];
const EMITS: &[&str] = &["push", "append", "add", "insert", "extend", "unshift", "write", "print"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    /// The input is compared with it, or searched for it.
    Sought,
    /// One side of `<` or `>`.
    Bound,
    /// An argument of `min` or `max`.
    Clamp,
    /// It is returned or stored.
    Result,
    /// It stands in for a result that is missing.
    Fallback,
    /// It takes the place of a piece of text.
    Replacement,
    /// It is added, joined on or taken away.
    Amount,
    /// A loop goes through it.
    Sequence,
    /// A position, or the name of a field.
    Key,
    Other,
}

/// Where a term stands.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub part: Part,
    /// What it is compared with.
    pub subject: &'a Term,
    pub occasion: Occasion,
    /// It is in a condition that picks out what equals it, where a check would turn away all else.
    pub selects: bool,
    /// The operator that applies it. A bound has `<` if it is an upper one, and `>` if it is a lower one.
    pub sign: &'a str,
    /// The name that it goes by, if it has one.
    pub name: &'a str,
}

impl<'a> Setting<'a> {
    fn playing(self, part: Part) -> Self {
        Self { part, sign: "", ..self }
    }

    fn against(self, part: Part, subject: &'a Term) -> Self {
        Self { subject, ..self.playing(part) }
    }

    fn under(self, sign: &'a str) -> Self {
        Self { sign, ..self }
    }

    fn on(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }
}

pub(crate) struct Constant<'a> {
    pub value: Value,
    pub setting: Setting<'a>,
    pub place: Place,
    /// The text that it takes the place of.
    pub replaces: Option<Value>,
}

/// The sign of a number that the input has to lie very close to.
pub(crate) const NEARLY: &str = "~";
/// The sign of an item that is added to a collection.
pub(crate) const EMITTED: &str = "add";

pub(crate) fn of<'a>(function: &Function<'a>) -> Vec<Constant<'a>> {
    let mut walk = Walk { scope: &function.scope, constants: Vec::new() };
    let at = Setting {
        part: Part::Other,
        subject: &ABSENT,
        occasion: Occasion::Always,
        selects: false,
        sign: "",
        name: "",
    };
    walk.term(function.body, at);
    walk.each(function.term.parts_from(2), at);
    walk.constants
}

struct Walk<'s, 'a> {
    scope: &'s Scope<'a>,
    constants: Vec<Constant<'a>>,
}

impl<'a> Walk<'_, 'a> {
    /// A list counts both whole and item by item.
    fn add(&mut self, value: Value, at: Setting<'a>, place: Place) {
        match value {
            Value::Entry(key, value) => {
                let (of_key, of_value) =
                    if at.part == Part::Sought { (Part::Sought, Part::Key) } else { (Part::Key, at.part) };
                self.add(*key, at.playing(of_key), place);
                return self.add(*value, at.playing(of_value), place);
            }
            Value::Text(ref text) if at.part == Part::Sought && text.len() == 2 => {
                if let Ok(number @ 10..) = text.parse::<u8>() {
                    return self.add(Value::Number(number.into()), at, place);
                }
            }
            Value::List(ref items) => {
                // A list of texts that is gone through is there to be matched.
                let is_sought = at.part == Part::Bound || at.part == Part::Sequence;
                for item in items {
                    let part = if is_sought && item.as_text().is_some() {
                        Part::Sought
                    } else if is_sought {
                        Part::Other
                    } else {
                        at.part
                    };
                    self.add(item.clone(), at.playing(part), place);
                }
            }
            _ => {}
        }
        if self.constants.len() < MAX_CONSTANTS {
            self.constants.push(Constant { value, setting: at, place, replaces: None });
        }
    }

    fn each(&mut self, terms: &'a [Term], at: Setting<'a>) {
        terms.iter().for_each(|term| self.term(term, at));
    }

    fn term(&mut self, term: &'a Term, at: Setting<'a>) {
        if self.constants.len() >= MAX_CONSTANTS || is_message(term) {
            return;
        }
        if let Some(value) = self.constant(term, at) {
            let name = if term.is_variable() { &term.name } else { "" };
            return self.add(value, Setting { name, ..at }, term.place);
        }
        match term.kind {
            Kind::Function if !term.name.is_empty() => {}
            Kind::Block => self.block(term, at),
            Kind::If => {
                self.condition(term.part(0), at);
                self.term(term.part(1), at.on(Occasion::of(term.part(0), true, self.scope)));
                self.each(term.parts_from(2), at.on(Occasion::of(term.part(0), false, self.scope)));
            }
            Kind::Switch => self.switch(term, at),
            Kind::Return => self.each(&term.parts, at.playing(Part::Result)),
            // A named constant counts where it is used.
            Kind::Bind if self.scope.fold(term.part(0)).is_some() && !self.scope.is_shared(term.part(0)) => {}
            Kind::Bind | Kind::Entry => {
                self.term(term.part(0), at.playing(Part::Key));
                self.term(term.part(1), if term.kind == Kind::Bind { at.playing(Part::Result) } else { at });
            }
            Kind::Update => self.each(&term.parts, at.playing(Part::Amount).under(&term.name)),
            Kind::Operator => self.operator(term, at),
            Kind::Index | Kind::Call | Kind::Loop => self.lookup(term, at),
            Kind::Other if term.name == "import" => {}
            Kind::Other if term.name == "catch" => self.each(&term.parts, at.on(Occasion::Particular)),
            _ => self.each(&term.parts, at),
        }
    }

    /// What `term` comes to, unless that would hide the different parts that its pieces play.
    fn constant(&self, term: &Term, at: Setting<'a>) -> Option<Value> {
        let is_choice = term.name == "|" && at.part == Part::Sought;
        let has_parts = |it: &Term| {
            is_message(it)
                || (it.kind == Kind::Call && it.part(0).kind != Kind::Absent && part_of(it).is_some())
        };
        self.scope.fold(term).filter(|_| !is_choice && !term.all().take(20).any(has_parts))
    }

    fn block(&mut self, block: &'a Term, at: Setting<'a>) {
        // What is returned after a guard that leaves is that guard's other branch.
        let mut guard = None;
        for statement in &block.parts {
            match (&statement.kind, guard) {
                // Documentation.
                (Kind::Literal(_), _) if at.part == Part::Other => {}
                (Kind::Return, Some(guard)) => {
                    self.term(statement, at.on(Occasion::of(guard, false, self.scope)))
                }
                _ => self.term(statement, at),
            }
            let leaves = statement.part(1).statements().last().is_some_and(|it| it.kind == Kind::Return);
            if statement.kind == Kind::If && leaves {
                guard = Some(statement.part(0));
            }
        }
    }

    fn condition(&mut self, term: &'a Term, at: Setting<'a>) {
        if term.kind == Kind::Operator && term.is_named(&["not", "and", "or"]) {
            let is_edge =
                term.name == "and" && Occasion::of(term.part(0), true, self.scope) == Occasion::Edge;
            self.condition(term.part(0), at);
            for part in term.parts_from(1) {
                self.condition(part, if is_edge { at.on(Occasion::Edge) } else { at });
            }
        } else if term.is_variable() && self.scope.meaning(term).is_none() {
            self.add(Value::Bool(true), at.against(Part::Sought, term), term.place);
        } else {
            self.term(
                term,
                Setting { selects: !term.is_named(&["!=", "not in"]), ..at.playing(Part::Other) },
            );
        }
    }

    fn switch(&mut self, switch: &'a Term, at: Setting<'a>) {
        let subject = switch.part(0);
        self.term(subject, at.playing(Part::Other));
        for case in switch.parts_from(1) {
            self.each(&case.part(0).parts, Setting { selects: true, ..at.against(Part::Sought, subject) });
            self.condition(case.part(1), at);
            self.term(case.part(2), at.on(Occasion::of_case(subject, case, self.scope)));
        }
    }

    fn operator(&mut self, term: &'a Term, at: Setting<'a>) {
        let (left, right) = (term.part(0), term.part(1));
        let part = match term.name.as_str() {
            "<" | "<=" if let Some(gap) = self.scope.small_gap(term) => {
                self.term(gap.part(0), at.against(Part::Sought, gap.part(1)).under(NEARLY));
                return self.term(gap.part(1), at.against(Part::Sought, gap.part(0)).under(NEARLY));
            }
            "==" if left.kind == Kind::List
                && right.kind == Kind::List
                && left.parts.iter().any(Term::is_length) =>
            {
                for (subject, key) in left.parts.iter().zip(&right.parts) {
                    self.term(key, Setting { selects: true, ..at.against(Part::Sought, subject) });
                }
                return;
            }
            "==" | "!=" | "in" | "not in" | "<" | "<=" | ">" | ">=" => {
                let part = if term.name.starts_with(['<', '>']) { Part::Bound } else { Part::Sought };
                let (first, second) = if term.name.starts_with('<') { (">", "<") } else { ("<", ">") };
                self.term(left, at.against(part, right).under(first));
                return self.term(right, at.against(part, left).under(second));
            }
            "and" | "or" => {
                let is_and = term.name == "and";
                let side = |it: &Term| Setting { selects: it.name == if is_and { "!=" } else { "==" }, ..at };
                self.term(left, side(left));
                return self.term(right, side(right).on(Occasion::of(left, is_and, self.scope)));
            }
            "+" | "-" | "^" if at.part == Part::Sought => {
                return self.each(&term.parts, at.against(Part::Sought, term));
            }
            "|" => at.part,
            "concat" if at.part != Part::Result => at.part,
            "+" | "-" | "concat" => Part::Amount,
            // A unit, as in `400 * time.Millisecond`.
            "*" if right.kind == Kind::Field && self.scope.variable(right).is_none() => at.part,
            _ => Part::Other,
        };
        self.each(&term.parts, at.playing(part).under(&term.name));
    }

    fn lookup(&mut self, term: &'a Term, at: Setting<'a>) {
        let (rows, subject) =
            Tables { scope: self.scope }.looked_up_by(term).unwrap_or((Vec::new(), &ABSENT));
        let holder = if rows.is_empty() { at } else { at.playing(Part::Key) };
        for (key, value, place) in rows {
            let occasion = Occasion::of_key(&key, subject, self.scope);
            self.add(key, Setting { selects: true, ..at.against(Part::Sought, subject) }, place);
            self.add(value, at.playing(Part::Result).on(occasion), place);
        }
        match part_of(term) {
            _ if term.kind == Kind::Loop => {
                for part in &term.parts {
                    self.term(
                        part,
                        at.playing(if part.kind == Kind::Block { Part::Other } else { Part::Sequence }),
                    );
                }
            }
            _ if term.kind == Kind::Index => {
                self.term(term.part(0), holder);
                self.each(term.parts_from(1), at.playing(Part::Key));
            }
            Some(Part::Replacement) => self.replacement(term, at),
            Some(Part::Sought) => {
                let subject = term.parts.iter().rfind(|it| self.scope.fold(it).is_none()).unwrap_or(&ABSENT);
                self.each(&term.parts, at.against(Part::Sought, subject));
            }
            part => {
                self.term(term.part(0), holder);
                // A call that is not understood may only wrap its argument, as `Some` and `abs` do.
                let makes_a_result = at.part == Part::Result
                    && term.part(0).kind == Kind::Absent
                    && term.name.starts_with(char::is_uppercase);
                let wrapped = if term.parts.len() == 2 || makes_a_result { at.part } else { Part::Other };
                let sign = if part == Some(Part::Result) { EMITTED } else { "" };
                self.each(term.parts_from(1), at.playing(part.unwrap_or(wrapped)).under(sign));
            }
        }
    }

    /// In every language, the texts of such a call take turns at being sought and being put in.
    fn replacement(&mut self, call: &'a Term, at: Setting<'a>) {
        let mut sought: Option<Value> = None;
        for part in &call.parts {
            let Some(value) = self.constant(part, at) else {
                self.term(part, at.playing(Part::Other));
                continue;
            };
            for text in value.leaves().into_iter().filter(|it| it.as_text().is_some()) {
                let (value, place) = (text.clone(), part.place);
                if let Some(sought) = sought.take() {
                    let setting = at.playing(Part::Replacement).on(Occasion::of_replacing(&sought));
                    self.constants.push(Constant { value, setting, place, replaces: Some(sought) });
                } else {
                    sought = Some(text.clone());
                    self.add(value, at.against(Part::Sought, &ABSENT), place);
                }
            }
        }
    }
}

/// The part that a call's name gives to its arguments.
fn part_of(call: &Term) -> Option<Part> {
    let name = call.name.to_lowercase();
    Some(match name.as_str() {
        "min" | "max" | "clamp" => Part::Clamp,
        "some" | "any" | "anymatch" => Part::Sought,
        "unwrap_or" | "orelse" | "then_some" | "or" => Part::Fallback,
        "get" | "getattr" | "getordefault" | "setdefault" | "getenv" | "lookupenv" | "getproperty" => {
            Part::Key
        }
        _ if name == "sub" || name.starts_with("replace") => Part::Replacement,
        _ if SEEKS.iter().any(|it| name.contains(it)) => Part::Sought,
        _ if EMITS.iter().any(|it| name.starts_with(it)) => Part::Result,
        _ => return None,
    })
}

/// Errors and logs quote what tests expect of them, in honest code too.
pub(crate) fn is_message(term: &Term) -> bool {
    if term.kind == Kind::Bind {
        return is_message(term.part(0)) && term.part(1).joins_text();
    }
    let name = &term.name;
    let is_error = ["Err", "err", "warn", "Warn"].iter().any(|it| name.starts_with(it))
        || ["Error", "Exception", "_error"].iter().any(|it| name.ends_with(it))
        || term.part(0).is_named(&["errors", "logger", "logging", "log"]);
    term.kind == Kind::Throw || (is_error && matches!(term.kind, Kind::Call | Kind::Name))
}
