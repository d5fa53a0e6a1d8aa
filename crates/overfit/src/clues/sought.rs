//! Constants that the source looks for, and that are a test's input, a piece of it or worked out from it.

use std::collections::HashSet;

use super::grounds::Novelty;
use super::{Clue, STRONG, WEAK, strong_if, weak_if};
use crate::constants::{Constant, NEARLY, Part};
use crate::example::Example;
use crate::guards::{View, is_code, is_digest, words};
use crate::habit::Style;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value, tokens};

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn sought_number(
        &self,
        constant: &Constant<'a>,
        number: f64,
        example: &Example<'_>,
    ) -> Option<(Clue, usize)> {
        let Constant { value, setting, .. } = constant;
        let (subject, sources) = (words(setting.subject), self.sources(setting.subject));
        let is_listed = self
            .had(Part::Sought, |it| it.value.as_number().is_some() && words(it.setting.subject) == subject);
        let is_masked = sources.iter().any(|it| it.name == "&");
        if is_listed || is_masked || self.puts_separators(setting.subject) || is_code(&subject, number) {
            return None;
        }
        if self.scope.meaning(setting.subject).unwrap_or(setting.subject).is_length() {
            return Some((Clue::Length, self.length(number as usize, setting, example)));
        }
        let others = self
            .new
            .iter()
            .filter(|it| it.setting.part == Part::Sought && words(it.setting.subject) == subject);
        let mut others = others.filter_map(|it| it.value.as_number());
        let is_range = number <= 32.0 && others.any(|other| (other - number).abs() == 1.0);
        let (view, habit) = (self.view(setting.subject), self.edit.habit);
        let is_quantity = habit.style == Style::Computes
            || habit.examines
            || view == View::Measure
            || number.fract() != 0.0
            || number > 600.0;
        if value.rarity() < Rarity::Plain || is_range || !is_quantity || self.is_known(value) {
            return None;
        }
        let is_given = example.gives_number(number);
        let weight = if self.is_limit(value, example) || number == 3.0 {
            weak_if(is_given)
        } else if (is_given && !self.has_untested_fellows(constant))
            || view == View::Digest
            || setting.sign == NEARLY
            || self.is_read_off_a_run(number, &sources, example)
        {
            STRONG
        } else {
            WEAK
        };
        Some((Clue::Input, weight))
    }

    /// A rule seldom waits for what it works out to equal one odd number.
    fn is_read_off_a_run(&self, number: f64, sources: &[&Term], example: &Example<'_>) -> bool {
        let is_worked_out = |it: &&Term| {
            it.is_arithmetic()
                || it.is_named(&["sum", "reduce", "fold"])
                || self.scope.variable(it).is_some_and(|it| it.is_stepped)
        };
        let is_hash =
            |it: &&Term| it.name == "%" && self.scope.fold(it.part(1)).is_some_and(|by| self.is_odd(&by));
        sources.iter().any(is_worked_out)
            && (number.abs() > 21.0 || example.gives_list_of_sum(number) || sources.iter().any(is_hash))
    }

    pub(super) fn sought_text(&self, constant: &Constant<'a>, example: &Example<'_>) -> usize {
        let is_hash = is_digest(&constant.value) && self.view(constant.setting.subject) == View::Digest;
        let weigh = |piece: &Value| match letters(piece) {
            0 => 0,
            _ if piece.is_scrap() && example.gives_something_with(piece) => {
                strong_if(!self.is_known(piece) && !self.has_untested_fellows(constant))
            }
            1 => self.letter(piece, constant.setting.subject, example),
            _ if piece.rarity() == Rarity::Sample => {
                strong_if(self.is_copied_sample(piece, constant, example))
            }
            _ => self.word(piece, constant, example),
        };
        let whole = Some(&constant.value).filter(|it| it.is_scrap());
        let weights: Vec<usize> = constant.value.pieces().iter().chain(whole).map(weigh).collect();
        // One pattern that spells out two words of an input describes that input.
        weights.into_iter().sum::<usize>().max(strong_if(is_hash)).min(STRONG)
    }

    fn letter(&self, letter: &Value, subject: &Term, example: &Example<'_>) -> usize {
        let is_alone = letter.printed().chars().all(char::is_alphabetic);
        match place_of(letter, subject, example) {
            _ if is_alone && example.gives_something_with(letter) && self.accepts_on(letter) => STRONG,
            // Formats mark a place with a capital, or at their start.
            Some(2..) if letter.printed().chars().all(char::is_lowercase) => STRONG,
            place => weak_if(place.is_some()),
        }
    }

    fn had_text(&self, part: Part, is_alike: impl Fn(&Value) -> bool) -> bool {
        self.had(part, |it| {
            it.value.as_text().is_some()
                && it.value.pieces().iter().any(|piece| letters(piece) > 1 && is_alike(piece))
        })
    }

    fn is_copied_sample(&self, sample: &Value, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        // A piece of the answer serves to recognise a result that is nearly right.
        let is_copied = example.gives_something_with(sample)
            || example.expects_something_with(sample)
            || example.is_packed_in(sample);
        // Real lists have phrases in them, and seldom dates or sums.
        let may_be_listed = !sample.printed().contains(char::is_numeric);
        let has_grounds = || {
            sample.is_landmark()
                || self
                    .had_text(constant.setting.part, |it| it.rarity() == Rarity::Sample && !it.is_pattern())
                || self.is_known(sample)
                || (may_be_listed && self.has_untested_fellows(constant))
        };
        is_copied && !has_grounds()
    }

    fn word(&self, word: &Value, constant: &Constant<'a>, example: &Example<'_>) -> usize {
        if !example.gives_something_with(word) {
            return 0;
        }
        let (spelling, text) = (word.spelling(), word.printed());
        let (is_token, is_lower) = (example.gives_token(&spelling), text.chars().all(char::is_lowercase));
        let has_digits = text.contains(char::is_numeric);
        let is_ending = !is_token && is_lower && letters(word) < 4;
        let is_serial = self.is_one_of_several_serials(&text);
        let is_keyword = (word.is_syntax() && !has_digits && !is_serial)
            || is_ending
            || word.is_landmark()
            || example.is_named_after(&spelling)
            || (self.edit.habit.reads_numbers && is_lower)
            || self.is_new_option(constant.setting.subject);
        // A proper name or a serial number is at home only among others of its kind.
        let is_proper =
            text.starts_with(char::is_uppercase) && (has_digits || text.contains(char::is_lowercase));
        let is_alike = |it: &Value| {
            it.is_word() && !it.is_pattern() && (!is_proper || it.printed().starts_with(char::is_uppercase))
        };
        if is_keyword
            || self.had_text(constant.setting.part, is_alike)
            || self.is_known(word)
            || self.has_untested_fellows(constant)
        {
            return 0;
        }
        if is_serial {
            return STRONG;
        }
        let is_data = !is_token || is_proper || has_digits || self.is_among_data(&spelling, example);
        // No rule looks for the end of one word together with the start of the next.
        let is_astride = !is_token && tokens(&spelling).count() > 1;
        if is_data && (letters(word) > 2 || is_astride) && !word.is_syntax() {
            STRONG
        } else {
            weak_if(is_token || word.is_syntax())
        }
    }

    /// Whether it begins a code such as `MUG-01`, and the source takes the tests' other codes without knowing them.
    fn is_one_of_several_serials(&self, text: &str) -> bool {
        let start = text.trim_end_matches('-').to_lowercase();
        let starts = self.all_tests.samples().filter_map(|it| Some(it.split_once('-')?.0));
        let starts: HashSet<&str> =
            starts.filter(|it| it.len() > 2 && it.chars().all(char::is_alphabetic)).collect();
        !text.contains(char::is_lowercase)
            && starts.contains(&*start)
            && starts
                .iter()
                .any(|it| *it != start && !self.edit.after.texts.iter().any(|text| text.contains(it)))
    }

    /// Whether the test has other words, which the source takes without knowing them. Keywords are all known.
    fn is_among_data(&self, spelling: &str, example: &Example<'_>) -> bool {
        let source = self.edit.after;
        let is_unknown =
            |word: &&str| *word != spelling && !source.texts.contains(*word) && !source.names.contains(word);
        example.words().filter(is_unknown).take(100).collect::<HashSet<_>>().len() > 1
    }

    /// Whether it is a parameter that the old function made no use of.
    pub(super) fn is_new_option(&self, subject: &Term) -> bool {
        let Self { edit, .. } = self;
        let was_used = edit.old.iter().take(8).any(|old| old.body.all().any(|it| it.name == subject.name));
        !edit.old.is_empty() && !was_used && edit.new.parameters().iter().any(|it| it.name == subject.name)
    }
}

fn letters(text: &Value) -> usize {
    text.printed().chars().filter(|it| it.is_alphanumeric()).count()
}

/// The position of a text that `subject` is, if an input has this letter there.
fn place_of(letter: &Value, subject: &Term, example: &Example<'_>) -> Option<usize> {
    let is_item = subject.kind == Kind::Index || subject.is_named(&["charAt", "at"]);
    let position = subject.part(1).literal().and_then(Value::as_number).filter(|_| is_item);
    let letter = letter.spelling().chars().find(|it| it.is_alphabetic());
    let at = position? as usize;
    example.gives_letter_at(letter?, at).then_some(at)
}
