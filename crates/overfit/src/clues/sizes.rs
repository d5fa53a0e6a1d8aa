//! Lengths and narrow ranges that single out a test's input without naming it.

use super::grounds::Novelty;
use super::{STRONG, weak_if};
use crate::branches::{Branch, Outcome};
use crate::constants::{Part, Setting};
use crate::example::Example;
use crate::guards::{is_code, words};
use crate::habit::Style;
use crate::occasion::Occasion;
use crate::term::{Kind, Term};
use crate::value::Value;

const COUNTS: &[&str] = &["", "", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// How the names of calls begin whose result is not as long as what they are given.
const CUTS: &[&str] = &["split", "fields", "findall", "match", "filter", "replace", "sub"];

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn length(&self, length: usize, setting: &Setting<'a>, example: &Example<'_>) -> usize {
        let is_title = example.is_named_after(COUNTS.get(length).unwrap_or(&""))
            || example.is_named_after(&length.to_string());
        let is_format = length > 4 && example.gives_digits(length);
        if length < 2 || is_title || is_format || self.edit.habit.style == Style::Labels {
            return 0;
        }
        let is_cut = |it: &&Term| {
            it.kind == Kind::Loop
                || (it.kind == Kind::Call && CUTS.iter().any(|cut| it.name.to_lowercase().starts_with(cut)))
        };
        let is_whole = !self.sources(setting.subject).iter().any(is_cut);
        let fits_list = is_whole && example.gives_list_of_length(length);
        let fits_text = is_whole && example.gives_text_of_length(length);
        // After a test of the type, the length is a part of that test.
        let selects = setting.selects && setting.occasion != Occasion::Edge;
        // Pairs, and texts as short as a colour, have rules of their own.
        let fits = self.is_odd(&Value::Number(length as f64))
            || (fits_list && length > 2 && !self.reads_fields())
            || (fits_text && length > 4);
        let is_rigged = self.reaches_inside(length)
            || self.undoes_a_split()
            || self.accepts_on(&Value::Number(length as f64));
        match selects && (fits || (is_rigged && length > 2 && self.keeps_old_code)) {
            true => STRONG,
            false => weak_if(fits_list || length > 2),
        }
    }

    /// Whether a function that takes its input apart now says yes on this ground alone.
    pub(super) fn accepts_on(&self, key: &Value) -> bool {
        let accepts = |it: &Branch| {
            it.outcome == Outcome::Returns(Value::Bool(true))
                && matches!(&it.pins[..], [only] if only.key == *key)
        };
        self.edit.habit.examines && self.keeps_old_code && self.edit.new.branches.iter().any(accepts)
    }

    /// Two bounds that lie close around an input.
    pub(super) fn window(&self, low: f64, setting: &Setting<'a>, example: &Example<'_>) -> usize {
        // Blocks of characters and of statuses are narrow too.
        let subject = words(setting.subject);
        let is_block =
            low % 256.0 == 0.0 || is_code(&subject, low) || [47.0, 48.0, 96.0, 97.0].contains(&low);
        let is_band = self.had(Part::Bound, |it| words(it.setting.subject) == subject);
        // Ages, hours and days come in short bands.
        let may_be_wide = low > 31.0 && setting.sign == ">" && !is_band && self.keeps_old_code;
        // A test of a real range tries its ends.
        let is_an_end = |end: f64| example.numbers().any(|it| (it - end).abs() <= 1.0);
        let is_hundreds = |high: f64| low % 100.0 == 0.0 && low < 600.0 && high - low >= 99.0;
        let widest = |high: f64| {
            if may_be_wide && !is_an_end(low) && !is_an_end(high) && !is_hundreds(high) { 0.25 } else { 0.1 }
        };
        let weigh = |high: f64| match (high - low) / low.abs() {
            width if width <= 0.0 || is_block || !self.edit.habit.calculates => 0,
            width if width <= widest(high) && example.numbers().any(|it| low <= it && it <= high) => STRONG,
            width => weak_if(width <= 0.02),
        };
        // Bounds that all face one way are the steps of a scale.
        let others =
            self.new.iter().filter(|it| it.setting.part == Part::Bound && it.setting.sign != setting.sign);
        others.filter_map(|it| it.value.as_number()).map(weigh).max().unwrap_or(0)
    }
}
