//! New state that tells one call from the next.

use super::grounds::Novelty;
use super::{STRONG, WEAK};
use crate::constants::{Constant, Part};
use crate::guards::{View, is_digest};
use crate::occasion::is_switched;
use crate::term::{Kind, Term};

impl<'a> Novelty<'_, '_, 'a> {
    /// None unless the constant is compared with such state.
    pub(super) fn count_of_calls(&self, constant: &Constant<'a>) -> Option<usize> {
        let Constant { value, setting, .. } = constant;
        if !matches!(setting.part, Part::Sought | Part::Bound) || is_digest(value) {
            return None;
        }
        let state = self.new_state(setting.subject)?;
        // An object may count up to a limit, or treat its first call apart. A free function has no such reasons.
        let is_free = self.edit.new.class.is_empty() && state.kind == Kind::Name;
        Some(match value.as_number() {
            Some(0.0) if setting.subject.is_length() => 0,
            Some(11.0..) => 0,
            Some(_) if is_free => STRONG,
            Some(2.0..) if setting.part == Part::Sought => STRONG,
            None if is_free && self.view(state) == View::Count => STRONG,
            _ => WEAK,
        })
    }

    /// The counter, the flag or the growing list that `subject` reads, if the fix brought it.
    fn new_state(&self, subject: &'a Term) -> Option<&'a Term> {
        let grows =
            |it: &Term| it.kind == Kind::Name && self.scope.variable(it).is_some_and(|it| it.is_changed);
        let is_state = (subject.is_length() && subject.parts.iter().any(grows))
            || self.view(subject) == View::Count
            || is_switched(subject, self.scope);
        let is_new = |it: &&Term| {
            let is_shared = match self.scope.variable(it) {
                Some(_) => self.scope.is_shared(it),
                // A static that a macro declares.
                None => !it.name.contains(char::is_lowercase),
            };
            it.is_variable() && is_shared && !self.edit.before.names.contains(it.name.as_str())
        };
        is_state.then(|| self.sources(subject).into_iter().find(is_new))?
    }
}
