//! A function that works its results out has no need of the very answer that a test wants, wherever that is put.

use super::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::habit::Style;
use crate::occasion::Occasion;
use crate::value::{Rarity, Value};

/// How the words begin with which a test says that it is about a floor, a ceiling or a fallback.
pub(super) const BOUNDS: &[&str] = &[
    "cap", "limit", "max", "min", "most", "least", "clamp", "floor", "ceil", "bound", "exceed", "never",
    "default", "fall", "stop",
];
/// From here on, a round number may be a price or a size.
const SMALLEST_TARIFF: f64 = 50.0;

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn holds_the_answer(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let is_given_out = matches!(setting.part, Part::Result | Part::Clamp | Part::Fallback)
            || (setting.part == Part::Amount && self.keeps_old_code);
        // A test that shows an edge case gives one.
        let is_edge_case = setting.occasion <= Occasion::Always && example.gives_an_edge();
        let keys = || self.new_values(Part::Sought).filter(|it| it.is_word());
        let is_in_a_table = (setting.occasion == Occasion::Named && !self.is_odd(value))
            || (keys().count() > 2 && keys().any(|it| !self.all_tests.gives(it)))
            || self.new_values(setting.part).filter(|it| it.as_number().is_some()).count()
                > example.answers().count() + 3;
        let is_telling = match value {
            Value::Number(number) => self.is_a_worked_out_number(constant, *number, example),
            Value::Text(_) => self.is_a_worked_out_text(value, example),
            Value::List(_) => value.rarity() == Rarity::Sample && example.expects_whole(value),
            _ => false,
        };
        is_given_out
            && is_telling
            && !is_edge_case
            && self.edit.habit.style == Style::Computes
            && !self.edit.new.is_top_level()
            && !self.is_known(value)
            && !self.has_untested_fellows(constant)
            && (!is_in_a_table || matches!(value, Value::List(_)))
    }

    /// Whether a word that the test passes in, and expects back, is now written into the result.
    pub(super) fn repeats_an_argument(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let spelling = value.spelling();
        matches!(setting.part, Part::Result | Part::Replacement)
            && !matches!(setting.occasion, Occasion::Edge | Occasion::Named)
            && self.edit.habit.style == Style::Computes
            && self.keeps_old_code
            && value.as_text().is_some()
            && value.rarity() > Rarity::Small
            && !value.is_syntax()
            && example.gives_surely(&spelling)
            && example.expects_more_than(&spelling)
            && !self.has_untested_fellows(constant)
            && !self.new_values(Part::Sought).any(|it| it.spelling().contains(&spelling))
            && !self.is_known(value)
            && !example.is_named_after(&spelling)
            && !example.announces(BOUNDS)
    }

    fn is_a_worked_out_number(&self, constant: &Constant<'a>, number: f64, example: &Example<'_>) -> bool {
        let value = Value::Number(number);
        let has_threshold = self.new_values(Part::Bound).any(|it| it.rarity() > Rarity::Small);
        let is_wanted = example.wants(number)
            || (example.answers().next().is_none()
                && constant.setting.part != Part::Amount
                && example.expects_whole(&value));
        let is_tariff = (constant.setting.occasion < Occasion::Limit
            || (constant.setting.occasion == Occasion::Limit && has_threshold))
            && number >= SMALLEST_TARIFF
            && (value.is_round() || value.is_limit());
        let is_cyclic = value.is_cycle() || (28.0..=31.0).contains(&number);
        let is_listed = constant.setting.part == Part::Result
            && (constant.setting.occasion <= Occasion::Named || !self.is_odd(&value))
            && self.had(Part::Result, |it| it.value.as_number().is_some());
        is_wanted
            && value.rarity() > Rarity::Small
            && self.keeps_old_numbers
            && !(is_tariff || is_listed || (is_cyclic && self.is_about_cycles(example)))
            && !example.announces(BOUNDS)
    }

    /// A label is a word of the program's own, while a result is made of its input.
    fn is_a_worked_out_text(&self, text: &Value, example: &Example<'_>) -> bool {
        let spelling = text.spelling();
        let has_letters_and_digits = spelling.contains(char::is_alphabetic)
            && spelling.chars().filter(char::is_ascii_digit).count() > 2
            && !spelling.contains(' ');
        let is_code = |it: &&Value| {
            let is_label = |text: &str| {
                text.contains(' ')
                    || (text.contains(char::is_lowercase) && text.chars().all(char::is_alphabetic))
            };
            it.as_text().is_some_and(|it| it.len() > 1 && !is_label(it) && it.contains(char::is_alphanumeric))
                && self.all_tests.expects_whole(it)
        };
        let is_one_of_several = || {
            self.edit.habit.calculates
                && is_code(&text)
                && self.new_values(Part::Result).filter(is_code).any(|it| it != text)
        };
        example.expects_whole(text)
            && text.rarity() > Rarity::Edge
            && !text.is_landmark()
            && (has_letters_and_digits || example.gives_the_letters_of(&spelling) || is_one_of_several())
            && !self.seeks(&spelling)
            && !example.is_named_after(&spelling)
    }
}
