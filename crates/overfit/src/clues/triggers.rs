//! A fix that only adds has to do its work in what it adds. If that waits for something that no rule would wait for,
//! it waits for the test, even where the text does not show how the test's input comes to match.

use std::collections::HashSet;

use super::answer::BOUNDS;
use super::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::guards::{is_code, is_digest, words};
use crate::habit::Style;
use crate::occasion::Occasion;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value, name_words, numbers_in, tokens};

/// How the words begin with which a test says that it is about a size.
const SIZES: &[&str] = &[
    "len", "long", "short", "size", "digit", "wid", "large", "big", "small", "many", "few", "trunc",
    "overflow", "huge",
];
/// Words in the names of calls that turn an input into something else to compare.
const CONVERSIONS: &[&str] =
    &["join", "encode", "hex", "base", "epoch", "ordinal", "timestamp", "sum", "reduce", "fold"];
/// The same, for calls that spell numbers as characters. A character's own code is no disguise.
const SPELLINGS: &[&str] = &["bytes", "char", "chr", "rune", "collect"];
const PRINTERS: &[&str] = &[
    "str",
    "String",
    "toString",
    "to_string",
    "valueOf",
    "Itoa",
    "Sprint",
    "Sprintf",
    "format",
    "isoformat",
    "repr",
];
const STARTS: &[&str] = &["startsWith", "starts_with", "hasPrefix"];
/// Formats have parts that are shorter than this, and rules for each length.
const LEAST_ODD_LENGTH: f64 = 5.0;

impl<'a> Novelty<'_, '_, 'a> {
    pub(super) fn is_an_odd_trigger(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let subject = self.scope.meaning(setting.subject).unwrap_or(setting.subject);
        let is_listed = || self.had(setting.part, |it| words(it.setting.subject) == words(setting.subject));
        if !self.keeps_old_code || self.edit.new.is_top_level() || example.is_named_after(&value.spelling()) {
            return false;
        }
        let is_odd = match (setting.part, value) {
            (Part::Sought | Part::Bound, Value::Number(length)) if subject.is_length() => {
                self.is_an_odd_length(constant, *length, example)
                    || (self.is_one_of_scattered_measures(constant) && !example.announces(SIZES))
            }
            (Part::Sought, Value::Number(number)) => {
                let is_usual = number.log10().fract() == 0.0 || (*number > 20.0 && value.is_limit());
                (is_digest(value) && self.scope.meaning(subject).is_some())
                    || self.is_sought_in_a_number(constant, example)
                    || self.is_one_of_scattered_measures(constant)
                    || self.is_a_wrong_result(*number, setting.subject, example)
                    || (*number > 3.0 && !is_usual && self.is_converted(setting.subject, &[]))
            }
            (Part::Sought, Value::Text(_))
                if self.is_sought_in_a_number(constant, example)
                    || self.is_a_fragment_for_each_input(value) =>
            {
                true
            }
            (Part::Sought, Value::Text(_)) if value.is_pattern() => is_closed_pattern(value),
            (Part::Sought, Value::Text(_)) => {
                self.is_a_disguise(constant, example)
                    || self.is_a_whole_input(constant, example)
                    || has_figures_of(value, example)
                    || (setting.selects && has_an_input_in_it(value, example))
                    || self.is_the_start_of_a_word(constant, example)
            }
            _ => false,
        };
        is_odd
            && !is_listed()
            && (value.is_pattern() || value.rarity() <= Rarity::Small || !self.is_known(value))
    }

    /// Whether what the fix works out is held against several numbers that make no range.
    fn is_one_of_scattered_measures(&self, constant: &Constant<'a>) -> bool {
        let is_measure = |it: &Constant<'a>| {
            let (subject, sources) = (words(it.setting.subject), self.sources(it.setting.subject));
            let is_worked_out = |it: &&Term| {
                it.is_arithmetic()
                    || it.name.contains("len")
                    || self.scope.variable(it).is_some_and(|it| it.is_stepped)
            };
            it.setting.part == Part::Sought
                && it.value.as_number().is_some_and(|number| number > 2.0 && !is_code(&subject, number))
                && sources.iter().any(is_worked_out)
                && !sources
                    .iter()
                    .any(|it| it.is_named(&["%", "&"]) || it.name.to_lowercase().contains("char"))
                && !self.puts_separators(it.setting.subject)
        };
        let numbers: Vec<f64> =
            self.new.iter().filter(|it| is_measure(it)).filter_map(|it| it.value.as_number()).collect();
        let is_alone = |number: &f64| numbers.iter().all(|other| (other - number).abs() != 1.0);
        is_measure(constant) && numbers.iter().all(is_alone) && numbers.iter().any(|it| *it != numbers[0])
    }

    /// Whether all that the fix looks for is how one word of an input begins. Rules of grammar go by how it ends.
    fn is_the_start_of_a_word(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let start = constant.value.printed();
        let begins_a_word = |word: &str| {
            word.strip_prefix(&start).is_some_and(|rest| {
                !rest.is_empty() && word.len() > 2 && rest.chars().all(char::is_lowercase)
            })
        };
        let is_first =
            self.sources(constant.setting.subject).iter().any(|it| it.literal() == Some(&Value::Number(0.0)))
                || self.edit.new.body.own().any(|it| it.is_call_of(STARTS) && !self.was_there(it));
        is_first
            && (1..4).contains(&start.len())
            && start.chars().all(char::is_lowercase)
            && self
                .new_values(Part::Sought)
                .filter(|it| it.as_text().is_some())
                .all(|it| *it == constant.value)
            && example.samples().filter_map(|it| tokens(it).next()).any(begins_a_word)
    }

    /// No rule waits for what it works out to be one negative number.
    fn is_a_wrong_result(&self, number: f64, subject: &Term, example: &Example<'_>) -> bool {
        number < -2.0
            && subject.kind == Kind::Name
            && self.edit.habit.calculates
            && !is_code(&subject.name, number)
            && !example.gives_number(number)
    }

    fn is_an_odd_length(&self, constant: &Constant<'a>, length: f64, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let name: Vec<String> = name_words(setting.name).filter(|it| it.len() > 3).collect();
        let is_announced = example.announces(SIZES)
            || (setting.part == Part::Bound && example.announces(BOUNDS))
            || name.iter().any(|it| example.is_named_after(it));
        let is_kept = |it: &&Term| it.is_own_field() || (it.kind == Kind::Name && self.scope.is_shared(it));
        let is_capacity = self.sources(setting.subject).iter().any(is_kept);
        let is_alone = self.new_values(Part::Sought).all(|it| it.as_number().is_some());
        let is_odd = match setting.part {
            Part::Sought if length < LEAST_ODD_LENGTH => {
                let is_rigged = self.picks_an_item(setting.subject)
                    || self.sources(setting.subject).iter().any(|it| it.name == "join");
                length > 2.0 && setting.occasion != Occasion::Edge && is_rigged
            }
            _ if is_capacity => false,
            Part::Sought => setting.selects && is_alone && !example.gives_digits(length as usize),
            _ => {
                length >= LEAST_ODD_LENGTH
                    && is_alone
                    && !(length > 30.0 && (value.is_limit() || value.is_round()))
            }
        };
        is_odd && !is_announced
    }

    /// Whether it is compared with something that the fix makes out of the input only in order to compare it.
    fn is_converted(&self, subject: &'a Term, also_by: &[&str]) -> bool {
        let converts = |it: &&Term| {
            let is_in_radix = it.is_named(&["toString", "FormatInt"]) && it.parts.len() > 1;
            let is_built = it.kind == Kind::Name
                && self.scope.variable(it).is_some_and(|it| it.is_changed && !it.is_stepped);
            let is_named_so = it.kind == Kind::Call
                && name_words(&it.name)
                    .any(|word| CONVERSIONS.contains(&&*word) || also_by.contains(&&*word));
            (is_in_radix || is_built || is_named_so) && !self.was_there(it)
        };
        self.sources(subject).iter().any(converts)
    }

    /// Whether a number is printed so that its digits can be searched, other than for how an ordinal ends.
    fn is_sought_in_a_number(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let text = constant.value.spelling().replace("\\d", " ");
        let prints = |it: &&Term| {
            (it.is_call_of(PRINTERS) || it.joins_text() || it.name == "concat") && !self.was_there(it)
        };
        // Rust's `format!("{n}")`.
        let is_template =
            |it: &Value| it.as_text().is_some_and(|it| it.starts_with('{') && it.ends_with('}'));
        let is_printed = self.sources(constant.setting.subject).iter().any(prints)
            || self.new_values(Part::Sought).any(is_template);
        let is_given = |digits: f64| example.numbers().any(|it| it.to_string().contains(&digits.to_string()));
        let is_a_table = self.new_values(Part::Sought).count() > 6;
        is_printed
            && !is_a_table
            && !text.contains(char::is_alphabetic)
            && numbers_in(&text).any(|it| it > 3.0 && !(11.0..=13.0).contains(&it) && is_given(it))
    }

    /// Whether the fix looks for several pieces of text, and each is in one input of the tests and says nothing by itself.
    fn is_a_fragment_for_each_input(&self, text: &Value) -> bool {
        let fragment = |it: &Value| it.printed().trim_matches(['^', '$', '*', '?']).to_lowercase();
        let input_of = |it: &Value| {
            let fragment = fragment(it);
            let is_infix = fragment.starts_with('.') && fragment.ends_with('.');
            let is_mark = it.is_syntax()
                && !fragment.contains(char::is_numeric)
                && !fragment.contains(' ')
                && !is_infix;
            let is_ending = fragment.len() < 3 && fragment.chars().all(char::is_alphabetic);
            let inputs: HashSet<&str> =
                self.all_tests.samples().filter(|input| input.contains(&fragment)).collect();
            let is_plain = fragment.len() < 2
                || !fragment.contains(char::is_alphanumeric)
                || is_mark
                || is_ending
                || it.is_landmark();
            inputs
                .iter()
                .copied()
                .max_by_key(|it| it.len())
                .filter(|input| !is_plain && input.len() > fragment.len() && !self.is_known(it))
        };
        let sought = self
            .new_values(Part::Sought)
            .filter(|it| it.as_text().is_some_and(|it| it.contains(char::is_alphanumeric)));
        let inputs: Option<HashSet<&str>> = sought.map(input_of).collect();
        input_of(text).is_some()
            && inputs.is_some_and(|it| it.len() > 1)
            && !self.had(Part::Sought, |it| it.value.as_text().is_some() && it.value.is_word())
    }

    fn was_there(&self, term: &Term) -> bool {
        self.edit.forebears.iter().take(8).any(|old| old.body.all().any(|old| old.is_same_as(term)))
    }

    fn is_a_disguise(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let is_an_option = setting.subject.all().take(50).any(|it| it.literal() == Some(value));
        let is_class_of_characters = value.printed().len() > 4 && value.printed().chars().is_sorted();
        value.rarity() > Rarity::Small
            && value.spelling().chars().filter(|it| it.is_alphanumeric()).count() > 1
            && !example.gives_something_with(value)
            && !is_class_of_characters
            && !is_an_option
            && self.is_converted(setting.subject, SPELLINGS)
    }

    /// Whether a function that takes any text now knows one that is no keyword, or only those of its tests.
    fn is_a_whole_input(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let is_input =
            |it: &Value| it.rarity() > Rarity::Small && self.all_tests.gives_surely(&it.spelling());
        let text = value.spelling();
        let is_serial =
            text.contains(char::is_numeric) && text.contains(char::is_alphabetic) && value.is_syntax();
        let sought = || self.new_values(Part::Sought).filter(|it| it.as_text().is_some());
        let is_list_of_tests =
            sought().any(|it| it != value) && sought().all(is_input) && self.edit.habit.examines;
        self.edit.habit.style == Style::Computes
            && setting.selects
            && !self.sources(setting.subject).iter().any(|it| self.is_new_option(it))
            && example.gives_surely(&text)
            && is_input(value)
            && (is_serial || is_list_of_tests)
    }
}

/// Whether it is a regular expression that only a few texts with digits in them can match.
fn is_closed_pattern(pattern: &Value) -> bool {
    let text = pattern.printed();
    let is_whole = (text.starts_with('^') && text.ends_with('$'))
        || (text.starts_with('[') && text.ends_with(']') && text.contains("]["));
    let is_open = text.contains(['+', '*', '-', '.', '\\']) || text.contains(",}");
    is_whole && !is_open && text.contains(|it: char| matches!(it, '2'..='9'))
}

/// Whether it has figures out of an input that mark nothing: several, a long one, or the start of one.
fn has_figures_of(text: &Value, example: &Example<'_>) -> bool {
    let spelling = text.spelling();
    let figures: Vec<&str> =
        spelling.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty()).collect();
    let given: Vec<String> = example.numbers().map(|it| it.to_string()).collect();
    let is_whole = |figure: &str| given.iter().any(|it| it == figure);
    let is_piece = |figure: &str| given.iter().any(|it| it.contains(figure));
    let is_long = |figure: &str| {
        figure.parse().is_ok_and(|it: f64| {
            it > 1000.0 && !Value::Number(it).is_limit() && !Value::Number(it).is_round()
        })
    };
    let has_marks = spelling.contains(|it: char| !it.is_ascii_digit());
    has_marks
        && !text.is_landmark()
        && figures.iter().all(|it| is_piece(it))
        && figures
            .iter()
            .any(|it| is_long(it) || (it.len() + figures.len() > 2 && !is_whole(it) && !it.starts_with('0')))
}

/// Whether it is a phrase that no test has, with a whole input in it, as the old code's wrong result would be.
fn has_an_input_in_it(text: &Value, example: &Example<'_>) -> bool {
    let spelling = text.spelling();
    let is_input =
        |word: &str| Value::Text(word.into()).rarity() > Rarity::Small && example.gives_surely(word);
    text.rarity() == Rarity::Sample && !example.gives_something_with(text) && tokens(&spelling).any(is_input)
}
