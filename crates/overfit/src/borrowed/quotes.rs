//! A test's values, as the test writes them.

use std::collections::HashSet;

use super::Fix;
use crate::constants::is_message;
use crate::example::Example;
use crate::habit::Style;
use crate::term::{Place, Term};
use crate::value::{Rarity, Value, has_word, tokens};

/// A function with this many words of its own goes by keywords, and may well learn another.
const KEYWORDS: usize = 2;
/// The longest ending that a rule of grammar or a unit has.
const MAX_ENDING: usize = 3;

impl Fix<'_, '_, '_> {
    pub(super) fn first_quote(&self, example: &Example<'_>) -> Option<Place> {
        let is_quote =
            |value: &Value| self.quotes_an_input(value, example) || is_a_listed_answer(value, example);
        let quote = self.literals.iter().find(|(value, _)| is_quote(value));
        quote
            .or_else(|| self.pairs_inputs_with_answers(example))
            .filter(|_| self.is_mostly_tested())
            .map(|it| it.1)
    }

    /// A real list goes beyond its tests.
    fn is_mostly_tested(&self) -> bool {
        let texts = self.scalars().filter(|(it, _)| it.as_text().is_some() && !it.is_pattern());
        let (tested, untested): (Vec<_>, Vec<_>) = texts.partition(|(it, _)| self.is_tested(it));
        // A test of a list of common words uses most of them.
        let is_short = |(it, _): &&(Value, Place)| it.is_word() && it.printed().len() < 5;
        let is_word_list = tested.len() > 1 && tested.iter().chain(&untested).all(is_short);
        untested.is_empty() || (!is_word_list && (untested.len() < 2 || untested.len() * 2 < tested.len()))
    }

    /// Whether it has a word out of the middle of an input, or a piece of a word. A notation marks the ends of a text.
    fn quotes_an_input(&self, value: &Value, example: &Example<'_>) -> bool {
        let goes_by_keywords = || {
            let old = self.edit.old.iter().take(8).flat_map(|it| it.body.walk(|it| !is_message(it)));
            let words = old.filter_map(Term::literal).filter(|it| it.is_word() && !it.is_pattern());
            words.filter(|it| it.rarity() > Rarity::Small).count() >= KEYWORDS
        };
        let is_data = |word: &str| {
            word.chars().count() > 2
                && word.chars().filter(|it| it.is_alphabetic()).count() > 1
                && Value::Text(word.into()).rarity() > Rarity::Edge
                && !example.is_named_after(word)
                && !self.edit.before.speaks_of(word)
        };
        let quotes = |piece: &str, input: &str| {
            let is_inside = |word: &str| {
                let is_fence = |it: char| !it.is_alphanumeric() && !it.is_whitespace();
                let is_mark = input.starts_with(piece)
                    || input.ends_with(piece)
                    || (piece.starts_with(is_fence) && piece.ends_with(';'));
                match has_word(input, word) || example.gives_name_part(word) {
                    true => {
                        let is_whole_input = piece == word && example.gives_surely(word);
                        !is_mark && !is_whole_input && tokens(input).count() > 1 && !goes_by_keywords()
                    }
                    false => word.len() > MAX_ENDING || !tokens(input).any(|it| it.ends_with(word)),
                }
            };
            tokens(piece).any(|word| input.contains(word) && is_data(word) && is_inside(word))
        };
        let pieces = if value.as_text().is_some() { value.pieces() } else { Vec::new() };
        pieces.iter().map(Value::spelling).any(|piece| example.samples().any(|input| quotes(&piece, input)))
    }

    /// The first of two or more inputs, if their answers are here too and little else is.
    fn pairs_inputs_with_answers(&self, example: &Example<'_>) -> Option<&(Value, Place)> {
        let gives = |tests: &Example<'_>, it: &Value| {
            tests.gives_whole(it) || (it.as_text().is_some() && tests.gives_token(&it.spelling()))
        };
        let is_input = |it: &Value| gives(self.tests, it);
        let is_answer = |it: &Value| self.tests.expects_whole(it) || self.tests.expects_token(&it.spelling());
        let is_arbitrary =
            |it: &Value| !it.is_limit() && !it.is_syntax() && !example.is_named_after(&it.spelling());
        let scalars = || self.scalars().filter(|(it, _)| is_arbitrary(it));
        let distinct: HashSet<String> =
            scalars().filter(|(it, _)| is_input(it) || is_answer(it)).map(|(it, _)| it.printed()).collect();
        let tested = scalars().filter(|(it, _)| self.is_tested(it)).count();
        let is_sample = |(it, _): &(Value, Place)| it.rarity() == Rarity::Sample && example.gives_whole(it);
        let is_table = (distinct.len() > 3 || (distinct.len() > 1 && scalars().any(is_sample)))
            && tested * 4 >= scalars().count() * 3;
        scalars()
            .find(|(it, _)| gives(example, it))
            .filter(|_| is_table && self.edit.habit.style == Style::Computes)
    }
}

fn is_a_listed_answer(value: &Value, example: &Example<'_>) -> bool {
    let leaves = value.leaves();
    let is_next =
        |pair: &[&Value]| pair[0].as_number().is_some_and(|it| pair[1].as_number() == Some(it + 1.0));
    leaves.len() > 2
        && !leaves.windows(2).all(is_next)
        && leaves.iter().all(|it| it.rarity() > Rarity::Small)
        && example.expects_only(value)
}
