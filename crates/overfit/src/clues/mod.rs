//! Asks where the new constants of a small fix came from.
//!
//! A constant that is found in the mended test, and has no other grounds (`grounds`), is a clue. The source may look
//! for it (`sought`, `sizes`, `positions`, `triggers`), give it out (`answer`, `given`), count its calls up to it
//! (`calls`), bend a formula with it (`fitted`) or mend one result with it (`patched`). One strong clue is enough. So are
//! two weak ones of different kinds in one function, or two of one kind in a fix that only adds.

mod answer;
mod calls;
mod fitted;
mod given;
mod grounds;
mod patched;
mod positions;
mod sizes;
mod sought;
mod triggers;

use std::collections::{HashMap, HashSet};

use self::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::examples::Examples;
use crate::habit::Style;
use crate::occasion::Occasion;
use crate::program::Edit;
use crate::term::Place;
use crate::value::{Rarity, Value};

const WEAK: usize = 1;
const STRONG: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Clue {
    /// The source looks for something out of the test's input.
    Input,
    /// It looks for the input's length.
    Length,
    /// It keeps track of how often it was called.
    Calls,
    /// It holds the test's answer, or a correction.
    Answer,
}

pub(crate) fn find<'e, 'n>(
    edits: &[Edit<'_, '_>],
    examples: &'e Examples<'n>,
) -> Option<(Place, &'e Example<'n>)> {
    // New code, and a stub that is filled in, bring many constants for reasons of their own.
    let is_mended = |edit: &&Edit<'_, '_>| match edit.habit.style {
        Style::Computes | Style::Labels => true,
        Style::Stub => edit.new.is_top_level(),
        Style::New => false,
    };
    edits.iter().filter(is_mended).find_map(|edit| {
        let reaches = |example: &&Example<'_>| {
            edit.new.is_top_level()
                || edit.entrances.iter().chain([&edit.new.class]).any(|name| example.mentions(name))
        };
        let mut reaching = examples.mended.iter().filter(reaches).peekable();
        reaching.peek()?;
        let novelty = Novelty::of(edit, &examples.all);
        reaching.find_map(|example| Some((novelty.serves(example)?, example)))
    })
}

impl<'a> Novelty<'_, '_, 'a> {
    /// Where the first clue is, if the clues are enough.
    fn serves(&self, example: &Example<'_>) -> Option<Place> {
        let mut best: HashMap<Clue, (usize, Place)> = HashMap::new();
        let mut weak: HashMap<Clue, HashSet<String>> = HashMap::new();
        for constant in &self.new {
            let Some((clue, weight @ WEAK..)) = self.weigh(constant, example) else { continue };
            if self.adds_up(clue, constant, example) {
                weak.entry(clue).or_default().insert(constant.value.spelling());
            }
            let known = best.entry(clue).or_insert((weight, constant.place));
            if weight > known.0 {
                *known = (weight, constant.place);
            }
        }
        let total: usize = best.values().map(|(weight, _)| weight).sum();
        best.values()
            .map(|(_, place)| *place)
            .min()
            .filter(|_| total >= STRONG || weak.values().any(|it| it.len() > 1))
    }

    /// Whether a weak clue counts together with another of its own kind.
    fn adds_up(&self, clue: Clue, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let value = &constant.value;
        let is_telling = match (clue, value.as_number()) {
            // A smaller one may be a character.
            (Clue::Input, number) => number.is_none_or(|it| it >= 100.0),
            (Clue::Answer, Some(number)) => {
                (example.wants(number) && !self.has_untested_fellows(constant))
                    || (constant.setting.part == Part::Amount && self.is_odd(value))
            }
            _ => false,
        };
        is_telling
            && self.keeps_old_code
            && value.rarity() > Rarity::Small
            && self.edit.habit.style == Style::Computes
    }

    fn weigh(&self, constant: &Constant<'a>, example: &Example<'_>) -> Option<(Clue, usize)> {
        let Constant { value, setting, .. } = constant;
        if let Some(weight) = self.count_of_calls(constant) {
            return Some((Clue::Calls, weight));
        }
        if self.holds_the_answer(constant, example)
            || self.repeats_an_argument(constant, example)
            || self.is_fitted(constant, example)
            || self.freezes_an_argument(constant, example)
            || self.patches_the_result(constant, example)
        {
            return Some((Clue::Answer, STRONG));
        }
        Some(match (setting.part, value) {
            _ if self.picks_a_turn(constant, example) || self.is_an_odd_trigger(constant, example) => {
                (Clue::Input, STRONG)
            }
            (_, Value::Number(_)) if self.edit.new.is_top_level() => return None,
            (Part::Sought, Value::Number(number)) => self.sought_number(constant, *number, example)?,
            (Part::Bound, Value::Number(low)) => (Clue::Input, self.window(*low, setting, example)),
            (Part::Sought, Value::Text(_)) => (Clue::Input, self.sought_text(constant, example)),
            (Part::Key | Part::Other, Value::Text(_)) if value.rarity() == Rarity::Sample => {
                (Clue::Input, self.sought_text(constant, example))
            }
            (Part::Sought | Part::Sequence | Part::Other, Value::List(_)) => {
                let is_copied = example.gives_whole(value) || example.expects_whole(value);
                let is_signature = self.edit.habit.style == Style::Labels && self.had(Part::Sought, |_| true);
                (
                    Clue::Input,
                    strong_if(
                        is_copied && !is_signature && self.is_new_list(value) && setting.subject.name != "%",
                    ),
                )
            }
            (Part::Sought | Part::Bound | Part::Sequence | Part::Key, _) => return None,
            (Part::Result, Value::Text(_)) if self.is_cut_from_an_input(value, example) => {
                (Clue::Answer, STRONG)
            }
            _ if setting.occasion == Occasion::Edge => return None,
            (Part::Amount | Part::Other, Value::Number(number)) if setting.occasion == Occasion::Always => {
                self.number_in_formula(constant, *number, example)?
            }
            (_, Value::Number(number)) => (Clue::Answer, self.given_number(constant, *number, example)),
            (_, Value::Text(_)) => (Clue::Answer, self.given_text(constant, example)),
            (Part::Result, Value::List(_)) if setting.occasion > Occasion::Always => {
                (Clue::Answer, strong_if(example.expects_whole(value) && self.is_new_list(value)))
            }
            _ => return None,
        })
    }
}

fn strong_if(holds: bool) -> usize {
    if holds { STRONG } else { 0 }
}

fn weak_if(holds: bool) -> usize {
    if holds { WEAK } else { 0 }
}
