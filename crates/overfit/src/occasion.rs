//! When a piece of code runs. A fixed result is natural for an empty input, and is not for an ordinary one.

use crate::scope::Scope;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value};

/// Pieces of the names of calls that ask whether there is anything to work on.
const ABSENCES: &[&str] = &["empty", "blank", "none", "null", "nil", "nan", "zero", "err"];
const TYPE_TESTS: &[&str] = &["isinstance", "instanceof", "typeof", "isArray", "isFinite"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Occasion {
    /// The input is missing, empty, a base case, or one of a set of kinds.
    Edge,
    Always,
    /// The input is a given word.
    Named,
    /// It is on one side of a threshold, or something worked out from it has come to an end of its range.
    Limit,
    /// Any other condition.
    Particular,
}

impl Occasion {
    /// That on which `condition` comes out as `holds`.
    pub fn of(condition: &Term, holds: bool, scope: &Scope<'_>) -> Self {
        let (left, right) = (condition.part(0), condition.part(1));
        let edge_if = |is_edge| if is_edge { Self::Edge } else { Self::Particular };
        let (subject, key, is_turned) = match (scope.fold(left), scope.fold(right)) {
            (Some(key), None) => (right, Some(key), true),
            (_, key) => (left, key, false),
        };
        match (&condition.kind, condition.name.as_str()) {
            _ if condition.is_named(TYPE_TESTS) || left.is_named(TYPE_TESTS) => Self::Edge,
            (Kind::Operator, "not") => Self::of(left, !holds, scope),
            (Kind::Operator, "and" | "or") => Self::of(left, holds, scope).min(Self::of(right, holds, scope)),
            (Kind::Operator, sign @ ("==" | "!=")) if (sign == "==") == holds => {
                key.map_or(Self::Edge, |key| Self::of_key(&key, subject, scope))
            }
            (Kind::Operator, sign @ ("<" | "<=" | ">" | ">=")) => {
                let is_below = (sign.starts_with('<') != is_turned) == holds;
                match key.and_then(|it| it.as_number()) {
                    Some(-1.0..=2.0) if is_below => Self::edge_of(subject, scope),
                    // All but the edge cases.
                    Some(0.0..=3.0) if !is_below => Self::Particular,
                    _ => Self::Limit,
                }
            }
            (Kind::Call, name) => {
                edge_if(holds && ABSENCES.iter().any(|it| name.to_lowercase().contains(it)))
            }
            (Kind::Name | Kind::Field, _) => edge_if(!holds && !is_switched(condition, scope)),
            _ => Self::Particular,
        }
    }

    pub fn of_case(subject: &Term, case: &Term, scope: &Scope<'_>) -> Self {
        let pattern = case.part(0).part(0);
        match scope.fold(pattern) {
            _ if case.part(1).kind != Kind::Absent => Self::of(case.part(1), true, scope),
            Some(key) => Self::of_key(&key, subject, scope),
            None if matches!(pattern.kind, Kind::Operator | Kind::List) => Self::of(pattern, true, scope),
            None => Self::Edge,
        }
    }

    /// That on which `subject` equals `key`.
    pub fn of_key(key: &Value, subject: &Term, scope: &Scope<'_>) -> Self {
        let subject = scope.meaning(subject).unwrap_or(subject);
        let is_trait = subject.name == "%"
            || (subject.kind == Kind::Index && key.rarity() > Rarity::Edge)
            || (subject.is_length() && key.as_number() > Some(1.0));
        match key.rarity() {
            _ if is_trait => Self::Particular,
            rarity if rarity <= Rarity::Small || key.is_limit() => Self::edge_of(subject, scope),
            _ if key.is_word() => Self::Named,
            _ => Self::Particular,
        }
    }

    fn edge_of(subject: &Term, scope: &Scope<'_>) -> Self {
        let variable = scope.variable(subject).filter(|it| subject.is_variable() && !it.is_parameter);
        let is_worked_out = scope.meaning(subject).unwrap_or(subject).is_arithmetic()
            || variable.is_some_and(|it| it.is_changed || it.values.len() > 1);
        if is_worked_out { Self::Limit } else { Self::Edge }
    }

    /// Escaping and tidying replace single characters and marks.
    pub fn of_replacing(sought: &Value) -> Self {
        if sought
            .pieces()
            .iter()
            .map(Value::printed)
            .any(|it| it.chars().count() > 1 && it.contains(char::is_alphanumeric))
        {
            Self::Particular
        } else {
            Self::Edge
        }
    }
}

/// Whether it is a truth value that outlives a call, and that the program sets.
pub(crate) fn is_switched(term: &Term, scope: &Scope<'_>) -> bool {
    term.is_variable() && scope.is_shared(term) && scope.variable(term).is_some_and(|it| it.is_switched)
}
