//! A function's branches: each way in which its input is pinned, with what then comes out. A row of a table is one too.

use crate::guards::{Guards, Pin, View, Ways, both, unpinned};
use crate::scope::Scope;
use crate::tables::{Row, Tables};
use crate::term::{ABSENT, Kind, Place, Term};
use crate::value::Value;

const MAX_BRANCHES: usize = 2000;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Outcome {
    /// A constant that is the function's result.
    Returns(Value),
    /// A constant that is stored or passed on.
    Uses(Value),
    Throws,
    Computes,
}

pub(crate) struct Branch {
    pub pins: Vec<Pin>,
    pub outcome: Outcome,
    pub place: Place,
}

pub(crate) fn of<'a>(body: &'a Term, decorators: &'a [Term], scope: &Scope<'a>) -> Vec<Branch> {
    let mut walk = Walk { scope, body, branches: Vec::new() };
    walk.term(body, &unpinned());
    for table in decorators.iter().flat_map(Term::all).filter(|it| it.kind == Kind::List) {
        walk.add_rows(Tables { scope }.rows(table, false), &ABSENT, &unpinned());
    }
    walk.branches
}

struct Walk<'s, 'a> {
    scope: &'s Scope<'a>,
    body: &'a Term,
    branches: Vec<Branch>,
}

impl<'a> Walk<'_, 'a> {
    fn ways(&self, condition: &Term, holds: bool) -> Ways {
        Guards::read(self.scope, |guards| guards.ways(condition, holds))
    }

    fn add(&mut self, ways: &Ways, outcome: &Outcome, place: Place) {
        let room = MAX_BRANCHES.saturating_sub(self.branches.len());
        let pinned = ways.iter().filter(|pins| !pins.is_empty()).take(room);
        self.branches.extend(pinned.map(|pins| Branch {
            pins: pins.clone(),
            outcome: outcome.clone(),
            place,
        }));
    }

    /// `path` is what the conditions around `term` say.
    fn term(&mut self, term: &'a Term, path: &Ways) {
        if self.branches.len() >= MAX_BRANCHES {
            return;
        }
        match term.kind {
            Kind::Function if !term.name.is_empty() => {}
            Kind::If => {
                let condition = term.part(0);
                self.guarded(
                    term.parts_from(1).get(..1).unwrap_or_default(),
                    path,
                    self.ways(condition, true),
                    term.place,
                );
                self.guarded(term.parts_from(2), path, self.ways(condition, false), term.place);
                condition.own().for_each(|it| self.table(it, path));
            }
            Kind::Switch => {
                for case in term.parts_from(1) {
                    let ways = Guards::read(self.scope, |guards| guards.case(term.part(0), case));
                    self.guarded(case.parts_from(2), path, ways, case.place);
                }
            }
            Kind::Block => {
                for (at, statement) in term.parts.iter().enumerate() {
                    self.term(statement, path);
                    // What follows a guard that leaves is that guard's other branch.
                    let last = statement.part(1).statements().last().unwrap_or(&ABSENT);
                    let next = term.part(at + 1);
                    if statement.kind == Kind::If && last.kind == Kind::Return && next.kind == Kind::Return {
                        let ways = self.ways(statement.part(0), false);
                        if ways.iter().any(|pins| !pins.is_empty()) {
                            self.add(
                                &both(path, &ways),
                                &self.outcome(std::slice::from_ref(next)),
                                statement.place,
                            );
                        }
                    }
                }
            }
            Kind::Operator if term.name == "and" && self.scope.fold(term.part(1)).is_some() => {
                self.guarded(term.parts_from(1), path, self.ways(term.part(0), true), term.place);
            }
            Kind::Return if term.part(0).is_named(&["and", "or", "==", "!=", "in", "not in"]) => {
                for holds in [true, false] {
                    let ways = self.ways(term.part(0), holds);
                    if ways.iter().any(|pins| !pins.is_empty()) {
                        self.add(&both(path, &ways), &Outcome::Returns(Value::Bool(holds)), term.place);
                    }
                }
                self.term(term.part(0), path);
            }
            _ => {
                self.table(term, path);
                term.parts.iter().for_each(|part| self.term(part, path));
            }
        }
    }

    fn guarded(&mut self, body: &'a [Term], path: &Ways, ways: Ways, place: Place) {
        let is_pinned = ways.iter().any(|pins| !pins.is_empty());
        let inner = both(path, &ways);
        let outcome = self.outcome(body);
        if !body.is_empty() && (is_pinned || outcome != Outcome::Computes) {
            self.add(&inner, &outcome, place);
        }
        body.iter().for_each(|term| self.term(term, &inner));
    }

    fn outcome(&self, body: &[Term]) -> Outcome {
        let statements = if let [only] = body { only.statements() } else { body };
        let used = |statement: &Term| match statement.kind {
            Kind::Bind => self.scope.fold(statement.part(1)),
            Kind::Call => self.scope.fold(statement).or_else(|| self.scope.fold(statement.parts.last()?)),
            _ => self.scope.fold(statement),
        };
        let is_result = |statement: &Term| {
            let is_target = |it: &Term| it.kind == Kind::Return && it.part(0).name == statement.part(0).name;
            match statement.kind {
                Kind::Bind => self.body.statements().last().is_some_and(is_target),
                _ => statement.kind != Kind::Call || statement.is_named(&["print", "println", "log"]),
            }
        };
        let last = statements.last().unwrap_or(&ABSENT);
        match last.kind {
            Kind::Throw => return Outcome::Throws,
            Kind::Return if !last.parts.is_empty() => {
                return self.scope.fold(last.part(0)).map_or(Outcome::Computes, Outcome::Returns);
            }
            _ => {}
        }
        match statements.iter().take(3).find_map(|statement| Some((used(statement)?, is_result(statement)))) {
            Some((value, true)) => Outcome::Returns(value),
            Some((value, false)) => Outcome::Uses(value),
            None => Outcome::Computes,
        }
    }

    fn table(&mut self, term: &'a Term, path: &Ways) {
        if let Some((rows, key)) = (Tables { scope: self.scope }).looked_up_by(term) {
            self.add_rows(rows, key, path);
        }
    }

    fn add_rows(&mut self, rows: Vec<Row>, key: &Term, path: &Ways) {
        if rows.is_empty() || self.scope.fold(key).is_some() {
            return;
        }
        let pin = Guards::read(self.scope, |guards| guards.pin(key, Value::Nothing));
        for (key, value, place) in rows {
            // A table of tables has a key for each level.
            let inner = match &value {
                Value::List(items) if matches!(items[..], [Value::Entry(ref key, _), ..] if !key.is_word()) => {
                    items.clone()
                }
                _ => Vec::new(),
            };
            let outer = Pin { key, ..pin.clone() };
            self.add(&both(path, &vec![vec![outer.clone()]]), &Outcome::Returns(value), place);
            for entry in inner {
                if let Value::Entry(key, value) = entry {
                    let second = Pin { subject: String::new(), view: View::Whole, key: *key };
                    self.add(&vec![vec![outer.clone(), second]], &Outcome::Returns(*value), place);
                }
            }
        }
    }
}
