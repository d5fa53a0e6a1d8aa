//! The small tree that every language is read into.

use crate::value::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub file: usize,
    pub row: usize,
}

/// Each kind says what its parts are.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Literal(Value),
    Name,
    /// The object.
    Field,
    /// The receiver, then the arguments.
    Call,
    /// The container and the key.
    Index,
    /// The operands. Logic is named `and`, `or` and `not` in every language.
    Operator,
    /// The items of a tuple, an array, a map or a record.
    List,
    /// The key and the value.
    Entry,
    /// The condition, the consequence, then the alternatives.
    If,
    /// The subject, then the cases.
    Switch,
    /// A list of patterns, a further condition and the body.
    Case,
    /// The target and the value.
    Bind,
    /// The target and what changes it. Its name is its sign, such as `+=`.
    Update,
    Return,
    Throw,
    Loop,
    Block,
    /// A list of parameters, the body, then decorators and the tables that parameters default to.
    Function,
    Class,
    Other,
    Absent,
}

#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub kind: Kind,
    pub name: String,
    pub parts: Vec<Term>,
    pub place: Place,
}

pub(crate) static ABSENT: Term =
    Term { kind: Kind::Absent, name: String::new(), parts: Vec::new(), place: Place { file: 0, row: 0 } };

impl Term {
    pub fn part(&self, at: usize) -> &Term {
        self.parts.get(at).unwrap_or(&ABSENT)
    }

    pub fn parts_from(&self, at: usize) -> &[Term] {
        self.parts.get(at..).unwrap_or_default()
    }

    pub fn is_call_of(&self, names: &[&str]) -> bool {
        self.kind == Kind::Call && self.is_named(names)
    }

    pub fn is_named(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Field)
    }

    pub fn is_own_field(&self) -> bool {
        self.kind == Kind::Field && self.part(0).is_named(&["self", "this"])
    }

    pub fn is_arithmetic(&self) -> bool {
        const SIGNS: &[&str] = &["+", "-", "*", "/", "//", "%", "**", "^", "<<", ">>", "&", "|"];
        self.kind == Kind::Update
            || (self.kind == Kind::Operator && self.parts.len() > 1 && self.is_named(SIGNS))
    }

    pub fn is_length(&self) -> bool {
        matches!(self.kind, Kind::Call | Kind::Field) && self.is_named(&["len", "length", "size", "count"])
    }

    pub fn joins_text(&self) -> bool {
        let mut pieces = self.walk(|it| it.name == "+").take(50);
        self.name == "+" && pieces.any(|it| matches!(it.kind, Kind::Literal(Value::Text(_))))
    }

    /// Wherever in its file each stands.
    pub fn is_same_as(&self, other: &Term) -> bool {
        self.all().map(|it| (&it.name, &it.kind)).eq(other.all().map(|it| (&it.name, &it.kind)))
    }

    /// The smallest pair of terms that holds all in which this one differs from `other`.
    pub fn sole_difference<'t>(&'t self, other: &'t Term) -> Option<(&'t Term, &'t Term)> {
        if (&self.kind, &self.name, self.parts.len()) != (&other.kind, &other.name, other.parts.len()) {
            return Some((self, other));
        }
        let mut differences = self.parts.iter().zip(&other.parts).filter_map(|(a, b)| a.sole_difference(b));
        let first = differences.next()?;
        Some(if differences.next().is_some() { (self, other) } else { first })
    }

    pub fn literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// This term and all below it, in the order of the text.
    pub fn all(&self) -> impl Iterator<Item = &Term> {
        self.walk(|_| true)
    }

    /// As [`Self::all`], without the insides of named functions.
    pub fn own(&self) -> impl Iterator<Item = &Term> {
        self.walk(|term| term.kind != Kind::Function || term.name.is_empty())
    }

    pub fn walk(&self, enter: impl Fn(&Term) -> bool) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            if enter(term) {
                pending.extend(term.parts.iter().rev());
            }
            Some(term)
        })
    }

    /// The statements of a body, which may be a single one.
    pub fn statements(&self) -> &[Term] {
        match (&self.kind, &self.parts[..]) {
            (Kind::Block, [only]) => only.statements(),
            (Kind::Block, parts) => parts,
            _ => std::slice::from_ref(self),
        }
    }

    /// This term as a function's result: each way through it ends in a `Return`.
    pub fn returning(mut self) -> Term {
        let first = match self.kind {
            Kind::Block | Kind::Case => self.parts.len().saturating_sub(1),
            Kind::If | Kind::Switch => 1,
            Kind::Return | Kind::Throw | Kind::Bind | Kind::Update | Kind::Absent => return self,
            _ => {
                return Term {
                    kind: Kind::Return,
                    name: String::new(),
                    place: self.place,
                    parts: vec![self],
                };
            }
        };
        let ends = self.parts.split_off(first.min(self.parts.len()));
        self.parts.extend(ends.into_iter().map(Term::returning));
        self
    }
}
