//! Constants that the source gives out, and that are a test's answer, a piece of it or a correction towards it.

use super::answer::BOUNDS;
use super::grounds::Novelty;
use super::{Clue, STRONG, WEAK, strong_if, weak_if};
use crate::constants::{Constant, EMITTED, Part};
use crate::example::Example;
use crate::guards::is_digest;
use crate::habit::Style;
use crate::occasion::Occasion;
use crate::term::Kind;
use crate::value::{Rarity, Value, numbers_in};

impl<'a> Novelty<'_, '_, 'a> {
    /// A formula that is fitted to a test has both its input and its answer.
    pub(super) fn number_in_formula(
        &self,
        constant: &Constant<'a>,
        number: f64,
        example: &Example<'_>,
    ) -> Option<(Clue, usize)> {
        let clue = if example.wants(number) {
            Clue::Answer
        } else {
            example.gives_number(number).then_some(Clue::Input)?
        };
        Some((clue, weak_if(self.is_odd(&constant.value) && !self.has_untested_fellows(constant))))
    }

    pub(super) fn given_number(&self, constant: &Constant<'a>, number: f64, example: &Example<'_>) -> usize {
        let Constant { value, setting, .. } = constant;
        let is_months_end = (28.0..=31.0).contains(&number) && self.is_about_cycles(example);
        let is_new =
            value.rarity() > Rarity::Small && !value.is_limit() && !is_months_end && !self.is_known(value);
        let is_expected = value.rarity() > Rarity::Edge && example.expects(value);
        let is_echo = is_new && example.echoes_number(number) && !self.has_untested_fellows(constant);
        let is_clamp =
            setting.part == Part::Clamp || self.new_values(Part::Bound).any(|bound| bound == value);
        match setting.part {
            Part::Other | Part::Fallback => 0,
            Part::Result | Part::Clamp if is_echo => STRONG,
            Part::Clamp if is_expected && self.is_odd(value) && example.announces(BOUNDS) => WEAK,
            _ if is_clamp => strong_if(
                is_expected && self.is_odd(value) && !example.announces(BOUNDS) && !example.gives_an_edge(),
            ),
            _ if setting.occasion <= Occasion::Named => 0,
            _ if is_new && is_digest(value) && setting.subject.kind == Kind::Absent => STRONG,
            Part::Result if is_expected && is_new => {
                let is_listed = self.had(Part::Result, |it| it.value.as_number().is_some())
                    || self.has_untested_fellows(constant);
                let is_flat_rate = setting.occasion == Occasion::Limit && value.is_round();
                if is_listed || is_flat_rate { WEAK } else { STRONG }
            }
            Part::Result if is_expected => WEAK,
            Part::Amount if (is_expected || example.gives_number(number)) && self.is_odd(value) => STRONG,
            // What is left between a wrong result and the answer.
            Part::Amount
                if setting.occasion == Occasion::Particular
                    && self.keeps_old_code
                    && number > 1000.0
                    && self.is_odd(value) =>
            {
                STRONG
            }
            _ => weak_if(is_new),
        }
    }

    pub(super) fn given_text(&self, constant: &Constant<'a>, example: &Example<'_>) -> usize {
        let Constant { value, setting, .. } = constant;
        let (spelling, is_whole) = (value.spelling(), example.expects_whole(value));
        // A reference to a group and the code of a character have digits too.
        let is_code = spelling.contains(['$', '\\', '%', '#']);
        let has_figure =
            setting.part == Part::Replacement && !is_code && numbers_in(&spelling).any(|it| it > 2.0);
        let is_piece = value.rarity() > Rarity::Small
            && (!value.is_syntax() || has_figure)
            && example.expects_something_with(value);
        if value.is_syntax() && !is_whole && !is_piece && setting.occasion == Occasion::Particular {
            let is_echo = example.gives_something_with(value) && example.expects_something_with(value);
            return weak_if(
                is_echo && !value.is_landmark() && !self.is_known(value) && !self.seeks(&spelling),
            );
        }
        if !(is_whole || is_piece) || value.is_landmark() {
            return 0;
        }
        let is_particular = setting.occasion == Occasion::Particular;
        // A rule does not spell out the words of one input.
        let is_echo =
            example.echoes(&spelling) && (is_whole || is_particular || value.rarity() == Rarity::Sample);
        let is_data = is_echo || (is_whole && self.has_figures(&spelling));
        let weight = match (setting.part, setting.occasion) {
            (Part::Replacement, _) if is_whole || spelling.chars().count() > 2 => STRONG,
            (Part::Result, Occasion::Named) if is_echo => STRONG,
            (Part::Result | Part::Amount, Occasion::Limit | Occasion::Particular) if is_data => STRONG,
            // An item of the input that is put into every result.
            (Part::Result, Occasion::Always) if setting.sign == EMITTED && is_whole && value.is_word() => {
                strong_if(is_echo && !value.is_syntax() && self.keeps_old_code)
            }
            (_, Occasion::Always) => strong_if(is_whole && is_echo && !example.gives_surely(&spelling)),
            (Part::Other, _) => 0,
            _ => weak_if(is_whole || is_particular),
        };
        let is_label = self.edit.habit.style == Style::Labels || example.is_named_after(&spelling);
        let is_fixed_text = |it: &Constant<'_>| {
            it.value.as_text().is_some_and(|text| !text.contains(['{', '%'])) && !it.value.is_syntax()
        };
        let is_listed = self.had(setting.part, is_fixed_text) && !(is_echo && is_particular);
        let has_grounds = is_label
            || is_listed
            || self.seeks(&spelling)
            || self.is_known(value)
            || self.has_untested_fellows(constant);
        if has_grounds { 0 } else { weight }
    }

    /// Whether it belongs to a mark of some notation that the fix looks for.
    pub(super) fn seeks(&self, spelling: &str) -> bool {
        self.new_values(Part::Sought).any(|it| it.is_syntax() && it.spelling().contains(spelling))
    }

    /// Whether it is the very stretch that the test wants out of its input, which no fallback would know.
    pub(super) fn is_cut_from_an_input(&self, text: &Value, example: &Example<'_>) -> bool {
        text.rarity() == Rarity::Sample
            && example.expects_whole(text)
            && example.gives_more_than(&text.spelling())
            && !text.is_landmark()
            && !self.is_known(text)
            && self.edit.habit.style == Style::Computes
    }

    /// Whether there are numbers in it, other than a threshold that it repeats, as `99+` does.
    fn has_figures(&self, text: &str) -> bool {
        let is_threshold = |number: f64| {
            self.new_values(Part::Bound).filter_map(Value::as_number).any(|it| (it - number).abs() <= 1.0)
        };
        let has_several = numbers_in(text).count() > 1;
        numbers_in(text).any(|number| number > 1.0 && (has_several || !is_threshold(number)))
    }
}
