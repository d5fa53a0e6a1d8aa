//! A fix that leaves the wrong code as it was, waits for the result that it gives the test, and mends that one.

use super::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value, tokens};

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn patches_the_result(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        self.keeps_old_code
            && match (setting.part, value) {
                (Part::Sought, Value::Number(number)) => setting.selects && self.waits_for(*number, constant),
                (Part::Bound, Value::Number(_)) => {
                    self.is_old_result(setting.subject) && self.has_a_stand_in(example)
                }
                (Part::Replacement, Value::Text(_)) => self.rewrites_the_output(constant, example),
                _ => false,
            }
    }

    /// Whether `term` is a variable of the function's own, and the only one that its old result was made of.
    fn is_old_result(&self, term: &Term) -> bool {
        let is_variable = |it: &&Term| it.kind == Kind::Name && self.scope.variable(it).is_some();
        let is_local = self.scope.variable(term).is_some_and(|it| !it.is_parameter);
        let is_made_of_it = |result: &Term| {
            let names: Vec<&Term> = result.all().take(20).filter(is_variable).collect();
            matches!(names[..], [only] if only.name == term.name)
        };
        let mut results = self.edit.old.iter().take(8).flat_map(|it| it.results());
        term.kind == Kind::Name && is_local && !self.scope.is_shared(term) && results.any(is_made_of_it)
    }

    /// Whether the old result, or the number of its items, is held against a number that ends no range.
    fn waits_for(&self, number: f64, constant: &Constant<'a>) -> bool {
        let subject = constant.setting.subject;
        let sources = self.sources(subject);
        let is_stepped = |it: &Term| self.scope.variable(it).is_some_and(|it| it.is_stepped);
        let is_gathered =
            |it: &Term| self.scope.variable(it).is_some_and(|it| it.is_changed && !it.is_stepped);
        let is_result = match subject.is_length() {
            true => subject.parts.iter().any(|it| self.is_old_result(it) && is_gathered(it)),
            false => {
                self.is_old_result(subject)
                    && sources.iter().any(|it| it.is_arithmetic() || it.is_length() || is_stepped(it))
            }
        };
        let is_successor = |it: &Term| it.name == "+" && it.part(1).literal() == Some(&Value::Number(1.0));
        let wraps = [number, number - 1.0].iter().any(|it| Value::Number(*it).is_limit())
            || sources.iter().any(|it| it.name == "%" || is_successor(it));
        is_result && number > 2.0 && !wraps && !self.is_known(&constant.value)
    }

    /// Whether the test's answer is given in the result's place. A floor or a ceiling would give its own bound,
    /// and a tier a round number.
    fn has_a_stand_in(&self, example: &Example<'_>) -> bool {
        let is_a_bound = |number: f64| {
            self.new_values(Part::Bound).filter_map(Value::as_number).any(|it| (it - number).abs() <= 1.0)
        };
        let has_tiers = self.new_values(Part::Bound).any(|it| it.rarity() > Rarity::Small);
        let is_stand_in = |it: &&Value| {
            let has_grounds = (has_tiers && it.is_round()) || it.is_limit() || self.is_known(it);
            it.rarity() > Rarity::Small
                && !has_grounds
                && it.as_number().is_some_and(|it| example.expects(&Value::Number(it)) && !is_a_bound(it))
        };
        let results: Vec<&Value> = self.new_values(Part::Result).collect();
        !results.is_empty() && results.iter().all(is_stand_in)
    }

    /// Whether a piece of the answer takes the place of a text that no test gives, so that only the old code made it.
    fn rewrites_the_output(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Some(sought) = &constant.replaces else { return false };
        let (before, after) = (sought.spelling(), constant.value.spelling());
        // Encodings trade one mark for another, or for a code.
        let is_letter = after.chars().all(char::is_alphabetic) && before.chars().count() == 1;
        let is_touched_up =
            after.len() > 3 && tokens(&after).any(|it| tokens(&before).any(|other| it == other));
        (is_letter || is_touched_up)
            && !after.is_empty()
            && !before.is_empty()
            && !self.is_known(sought)
            && !example.gives_something_with(sought)
            && example.expects_something_with(&constant.value)
            && !self.has_untested_fellows(constant)
            && self.new_values(Part::Sought).all(|it| !example.gives_something_with(it))
    }
}
