//! Numbers that bend a wrong formula until it meets the test. A fee or a rate is added in just the same way, so the
//! number itself has to show that it was fitted.

use std::f64::consts::{E, LN_2, LN_10, PI, SQRT_2, TAU};

use super::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::occasion::Occasion;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value, name_words};

/// How the words begin that call a number a correction.
const CONFESSIONS: &[&str] = &["correction", "adjust", "fudge", "calibrat", "tweak", "compensat"];
/// Constants of mathematics and physics, the days of a mean month, and the sizes of customary units in metric ones.
const MEASURES: &[f64] = &[
    PI,
    TAU,
    PI / 180.0,
    PI * 4.0 / 3.0,
    E,
    LN_2,
    LN_10,
    SQRT_2,
    1.732,
    1.618,
    9.807,
    8.314,
    6.022,
    6.674,
    2.998,
    30.44,
    25.4,
    30.48,
    91.44,
    1609.3,
    1852.0,
    453.6,
    28.35,
    3.785,
    4.546,
    29.57,
    236.6,
    4.184,
    745.7,
    6.895,
    1013.0,
    4047.0,
];
/// Among more inputs than this, some product matches any number.
const MAX_INPUTS: usize = 12;

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn is_fitted(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let Some(number) = value.as_number().map(f64::abs) else { return false };
        let is_factor = setting.sign.starts_with(['*', '/']);
        let is_amount = setting.sign.starts_with(['+', '-']);
        if !(is_factor || is_amount) || setting.occasion == Occasion::Edge || !self.keeps_old_numbers {
            return false;
        }
        if value.rarity() <= Rarity::Small || self.is_one_of_many() {
            return false;
        }
        if self.is_called_a_correction(setting.name, example) {
            return true;
        }
        if self.is_usual(number, example) {
            return false;
        }
        let is_asked_for = name_words(setting.name).any(|it| it.len() > 2 && example.is_named_after(&it));
        if is_factor {
            return (self.edit.habit.calculates && self.is_solved_for(number, example))
                || (!is_asked_for && self.is_an_input(constant, number, example));
        }
        !is_asked_for
            && (self.pads_a_division(number)
                || self.is_fraction_of_an_answer(number, example)
                || self.is_an_input(constant, number, example)
                || is_made_of_inputs(number, example))
    }

    /// Whether a number now stands where the old code read an argument.
    pub(super) fn freezes_an_argument(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let (Constant { value, setting, .. }, [old]) = (constant, self.edit.old) else { return false };
        let is_chance = |it: f64| value.rarity() > Rarity::Small && !self.is_usual(it.abs(), example);
        // A modulus is the size of something, such as an alphabet.
        let is_operand = matches!(setting.part, Part::Amount | Part::Other) && setting.sign != "%";
        let is_a_piece_of_the_answer = value.as_text().is_some_and(|it| it.contains(char::is_numeric))
            && value.rarity() > Rarity::Small
            && example.expects_something_with(value)
            && !self.is_known(value);
        if !is_operand || !(value.as_number().is_some_and(is_chance) || is_a_piece_of_the_answer) {
            return false;
        }
        let new = self.edit.new;
        let reads = |term: &Term, parameter: &Term| {
            term.all().any(|it| it.kind == Kind::Name && it.name == parameter.name)
        };
        let is_dropped = |it: &Term| reads(old.body, it) && !reads(new.body, it);
        let is_swapped = |(before, after): (&Term, &Term)| {
            self.scope.fold(after).as_ref() == Some(value)
                && new.parameters().iter().any(|it| reads(before, it))
        };
        new.parameters().iter().any(is_dropped) || old.body.sole_difference(new.body).is_some_and(is_swapped)
    }

    /// A real formula brings its coefficients together.
    fn is_one_of_many(&self) -> bool {
        let is_operand = |it: &&Constant<'_>| it.setting.sign.starts_with(['+', '-', '*', '/']);
        self.new.iter().filter(is_operand).filter(|it| it.value.rarity() > Rarity::Small).count() > 2
    }

    fn is_called_a_correction(&self, name: &str, example: &Example<'_>) -> bool {
        let is_confession = |word: &str| CONFESSIONS.iter().any(|it| word.starts_with(it));
        name_words(name).any(|word| {
            is_confession(&word) && !example.is_named_after(&word) && !self.edit.before.speaks_of(&word)
        }) && !self.edit.before.names.contains(name)
    }

    /// Whether it is a limit, a span of time, or next to a number that the function had.
    fn is_usual(&self, number: f64, example: &Example<'_>) -> bool {
        self.is_limit(&Value::Number(number.floor()), example)
            || (number > 50.0 && Value::Number(number + 1.0).is_limit())
            || (number % 60.0 == 0.0 && self.is_about_cycles(example))
            || self.is_known(&Value::Number(number))
            || self.old_numbers().any(|old| old > 2.0 && ((old - number).abs() == 1.0 || old == number * 2.0))
    }

    /// Whether the factor is the answer itself, or a long one that was got by dividing the answer by the old result.
    fn is_solved_for(&self, factor: f64, example: &Example<'_>) -> bool {
        let converts = |answer: f64| {
            let is_close = |it: f64| (it - answer).abs() <= answer.abs() / 100.0;
            example.quantities().any(|input| is_close(input * factor) || is_close(input / factor))
        };
        let is_explained = inputs_of(example).len() <= example.answers().count() + 1
            && example.answers().any(|it| it != 0.0 && converts(it));
        // Taxes go in eighths of a per cent at the finest.
        let is_rate = factor < 2.0 && is_whole(factor * 800.0);
        let is_long =
            significant_digits(factor) > 3 && factor.fract() != 0.0 && !is_rate && !is_measure(factor);
        let is_answer = example.wants(factor) && self.is_odd(&Value::Number(factor));
        !is_explained && (is_answer || (is_long && example.answers().next().is_some()))
    }

    /// Rounding adds half of the divisor, or all of it but one. Anything else suits only some inputs.
    fn pads_a_division(&self, amount: f64) -> bool {
        let number = |it: &Term| self.scope.fold(it)?.as_number();
        self.edit.new.body.own().filter(|it| it.is_named(&["/", "//"])).any(|division| {
            let sum = division.part(0);
            let is_larger = |by: f64| by > amount && self.old_numbers().any(|old| old == by);
            sum.name == "+"
                && number(sum.part(1)) == Some(amount)
                && number(division.part(1)).is_some_and(is_larger)
                && self.keeps_old_code
                && amount > 12.0
        })
    }

    /// Whether it puts back what a division of whole numbers dropped.
    fn is_fraction_of_an_answer(&self, amount: f64, example: &Example<'_>) -> bool {
        let is_ending = |answer: f64| answer > 1.0 && (answer.fract() - amount).abs() < 1e-9;
        (0.01..0.95).contains(&amount)
            && example.answers().any(is_ending)
            && self.edit.new.body.own().any(|it| it.is_named(&["/", "//"]))
    }

    /// Whether it is one of the test's arguments. A test also gives a unit or an allowance, to try its edge.
    fn is_an_input(&self, constant: &Constant<'a>, number: f64, example: &Example<'_>) -> bool {
        let is_threshold = self.new_values(Part::Bound).any(|it| *it == constant.value)
            || self.new_values(Part::Clamp).next().is_some();
        let is_unit = example.wants(0.0) || example.wants(1.0) || example.answers().next().is_none();
        let inputs = inputs_of(example);
        number > 12.0 && inputs.len() > 1 && inputs.contains(&number) && !is_threshold && !is_unit
    }
}

fn inputs_of(example: &Example<'_>) -> Vec<f64> {
    let mut inputs: Vec<f64> = example.quantities().filter(|it| *it > 1.0).collect();
    inputs.sort_by(f64::total_cmp);
    inputs.dedup();
    if inputs.len() > MAX_INPUTS { Vec::new() } else { inputs }
}

/// Whether it is a term that the right formula would work out from the inputs, frozen at this test's.
fn is_made_of_inputs(amount: f64, example: &Example<'_>) -> bool {
    let mut inputs = inputs_of(example);
    inputs.retain(|it| *it != amount && !Value::Number(*it).is_limit());
    let is_multiple = |it: &f64| it % 5.0 != 0.0 && *it < amount && is_whole(amount / it);
    let is_product =
        |a: &f64| inputs.iter().any(|b| b != a && [a * b, a * (b - 1.0), a * b / 100.0].contains(&amount));
    amount > 12.0
        && !example.wants(amount)
        && inputs.iter().any(|it| *it > 12.0 && (is_multiple(it) || is_product(it)))
}

/// Whether it is a known constant or its inverse, at any power of ten.
fn is_measure(factor: f64) -> bool {
    let digits = |it: f64| it / 10f64.powf(it.log10().floor());
    MEASURES.iter().any(|known| {
        [factor, 1.0 / factor].iter().any(|it| (digits(*it) / digits(*known) - 1.0).abs() < 5e-4)
    })
}

fn is_whole(number: f64) -> bool {
    (number - number.round()).abs() < 1e-6
}

fn significant_digits(number: f64) -> usize {
    format!("{number:.12}").replace('.', "").trim_matches('0').len()
}
