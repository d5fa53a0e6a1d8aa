//! Decides whether a new branch serves one test, or states a rule that the test happens to show.

use std::collections::{HashMap, HashSet};

use crate::branches::{Branch, Outcome};
use crate::example::Example;
use crate::examples::Examples;
use crate::guards::{Pin, View, is_code, is_digest};
use crate::habit::Style;
use crate::program::Edit;
use crate::term::{Place, Term};
use crate::value::{Rarity, Value};

/// A pin counts for as much as its key is rare. This much singles out an input.
const SINGLED_OUT: usize = Rarity::Plain as usize;
/// This much leaves no other reading, whatever the branch then does.
const BEYOND_DOUBT: usize = Rarity::Sample as usize;

pub(crate) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Vec<(Place, &'e Example<'n>)> {
    let old: HashSet<_> = old_branches(edit).map(keys).collect();
    let mut new: Vec<&Branch> = edit.new.branches.iter().filter(|it| !old.contains(&keys(it))).collect();
    if edit.old.is_empty() && !new.is_empty() {
        // A function that was moved or renamed brings its branches along.
        let anywhere: HashSet<_> =
            edit.before.functions.iter().flat_map(|it| &it.branches).map(keys).collect();
        new.retain(|branch| !anywhere.contains(&keys(branch)));
    }
    if new.is_empty() {
        return Vec::new();
    }
    let context = Context::new(edit, &new, examples);
    let served = |branch: &Branch| {
        let pins: Vec<&Pin> =
            branch.pins.iter().filter(|pin| is_a_point(branch) || !context.is_listed(pin)).collect();
        let mut mended = examples.mended.iter().filter(|_| !pins.is_empty());
        Some((branch.place, mended.find(|example| context.serves(&pins, &branch.outcome, example))?))
    };
    new.into_iter().filter_map(served).collect()
}

/// Whether it pins two different inputs to numbers past the base cases, which is no row of a list.
fn is_a_point(branch: &Branch) -> bool {
    let is_exact =
        |pin: &&Pin| pin.view == View::Whole && pin.key.as_number() > Some(3.0) && !pin.key.is_limit();
    branch.pins.iter().filter(is_exact).map(|pin| &pin.subject).collect::<HashSet<_>>().len() > 1
}

fn old_branches<'p>(edit: &Edit<'p, '_>) -> impl Iterator<Item = &'p Branch> {
    edit.old.iter().take(8).flat_map(|function| &function.branches)
}

/// What tells a branch from others, whatever its variables are called.
fn keys(branch: &Branch) -> Vec<(bool, String)> {
    branch.pins.iter().map(|pin| (pin.view == View::Count, pin.key.spelling())).collect()
}

/// How closely a branch's pins fit one test's inputs.
#[derive(Default)]
struct Fit {
    /// Whole inputs that are numbers or samples of data.
    data: usize,
    /// The same, without the numbers at which a rule may well change.
    arbitrary: usize,
    /// Whole inputs that are words.
    words: usize,
    /// Parts and measures of an input.
    traits: usize,
    has_digest: bool,
    has_count: bool,
}

struct Context<'c, 'p, 'a> {
    edit: &'c Edit<'p, 'a>,
    /// The spelling of each constant that the function had before.
    constants: HashSet<String>,
    /// By subject, the rarest key that the function lists for reasons other than the tests.
    listed: HashMap<&'c str, Rarity>,
}

impl<'c, 'p, 'a> Context<'c, 'p, 'a> {
    fn new(edit: &'c Edit<'p, 'a>, new: &[&'c Branch], examples: &Examples<'_>) -> Self {
        let terms = edit.old.iter().take(8).flat_map(|function| function.body.own());
        let constants = terms.filter_map(Term::literal).map(Value::spelling).collect();
        let mut listed: HashMap<&str, Rarity> = HashMap::new();
        let mut list = |pin: &'c Pin| {
            // Single letters are listed as words are, while small numbers are base cases.
            let rarity = if pin.key.is_word() { Rarity::Plain } else { pin.key.rarity() };
            let entry = listed.entry(&pin.subject).or_insert(rarity);
            *entry = rarity.max(*entry);
        };
        let is_member = |pin: &&Pin| pin.key.rarity() > Rarity::Edge;
        old_branches(edit).flat_map(|branch| &branch.pins).filter(is_member).for_each(&mut list);

        let mut by_subject: HashMap<&str, Vec<&Pin>> = HashMap::new();
        for pin in new.iter().flat_map(|branch| &branch.pins).filter(is_member) {
            by_subject.entry(&pin.subject).or_default().push(pin);
        }
        for pins in by_subject.values().filter(|pins| pins.len() > 1) {
            let is_untested = |(pin, branch): &(&Pin, &Branch)| match (&branch.outcome, pin.view) {
                (_, View::Whole) if examples.all.gives(&pin.key) => false,
                (Outcome::Returns(result), View::Measure | View::Digest | View::Count) => {
                    !examples.all.expects(result)
                }
                (_, View::Part) => !examples.all.gives_something_with(&pin.key),
                (_, view) => view == View::Whole,
            };
            let subject = &pins[0].subject;
            let uses = new.iter().flat_map(|branch| branch.pins.iter().map(move |pin| (pin, *branch)));
            let uses = uses.filter(|(pin, _)| pin.subject == *subject && is_member(pin));
            let untested: Vec<&Pin> = uses.filter(is_untested).map(|(pin, _)| pin).collect();
            // A decoy or two does not make a table of what a function used to work out.
            let is_padding = edit.habit.style == Style::Computes
                && untested.len() * 2 < pins.len()
                && !pins.iter().any(|pin| pin.key.is_word());
            let is_range = match run_of(pins)[..] {
                // Base cases.
                [_, .., last] if last <= 3.0 => true,
                [_, _, _, ..] => !edit.habit.calculates || !untested.is_empty() || has_one_outcome(new),
                _ => false,
            };
            if !is_padding {
                untested.into_iter().for_each(&mut list);
            }
            if is_range {
                pins.iter().copied().for_each(&mut list);
            }
        }
        Self { edit, constants, listed }
    }

    /// Whether the pin is one more member of a list that has other grounds.
    fn is_listed(&self, pin: &Pin) -> bool {
        let rarity =
            if pin.key.as_number().is_some() { Rarity::Plain } else { pin.key.rarity().max(Rarity::Plain) };
        self.listed.get(pin.subject.as_str()).is_some_and(|listed| *listed >= rarity)
    }

    fn fit(&self, pins: &[&Pin], example: &Example<'_>) -> Fit {
        let mut fit = Fit::default();
        for pin in pins {
            let (key, spelling) = (&pin.key, pin.key.spelling());
            let is_familiar = self.constants.contains(&spelling)
                || (key.as_text().is_some() && self.edit.before.texts.contains(&spelling));
            let weight = if is_familiar { key.rarity().min(Rarity::Small) } else { key.rarity() } as usize;
            match pin.view {
                // The wrong result, about to be patched into the right one.
                View::Measure if !is_familiar && key.leaves().len() > 2 && example.expects(key) => {
                    fit.data += weight;
                    fit.arbitrary += weight;
                }
                View::Whole if key.as_number().is_some_and(|it| is_code(&pin.subject, it)) => {}
                View::Whole if !example.gives(key) => {
                    fit.has_digest |= !is_familiar && is_digest(key);
                    // Such as the wrong result that the old code gives for the test's input.
                    fit.traits += if weight == BEYOND_DOUBT { SINGLED_OUT } else { 0 };
                }
                View::Whole if key.is_word() => {
                    let is_keyword = self.edit.habit.reads_numbers && !spelling.contains(char::is_numeric);
                    fit.words += if is_keyword { weight.min(1) } else { weight };
                }
                View::Whole => {
                    fit.data += weight;
                    fit.arbitrary += if key.is_limit() { 1 } else { weight };
                }
                View::Part if example.gives_something_with(key) => {
                    // Marks such as `.md` and `--` are syntax.
                    fit.traits +=
                        if spelling.starts_with(char::is_alphanumeric) { weight } else { weight / 2 };
                }
                View::Part => {}
                View::Measure | View::Digest if is_digest(key) => fit.has_digest |= !is_familiar,
                View::Measure | View::Digest => {
                    let is_name = key.is_word() && !(spelling.len() > 3 && example.gives_something_with(key));
                    fit.traits += if is_name { weight.min(1) } else { weight }
                }
                // A state that the program already kept has limits of its own, such as the third try.
                View::Count if self.is_old_state(pin) => {
                    fit.traits += if key.as_number() > Some(10.0) { weight } else { 0 }
                }
                View::Count => fit.has_count |= key.as_number().is_some(),
            }
        }
        fit
    }

    fn is_old_state(&self, pin: &Pin) -> bool {
        let mut names =
            pin.subject.split(' ').filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        names.all(|name| self.edit.before.names.contains(name))
    }

    fn serves(&self, pins: &[&Pin], outcome: &Outcome, example: &Example<'_>) -> bool {
        let (fit, habit) = (self.fit(pins, example), self.edit.habit);
        let is_reached = self.edit.entrances.iter().any(|name| example.mentions(name));
        let is_general = matches!(habit.style, Style::Computes | Style::Stub);
        let takes_any_word = habit.style == Style::Computes;
        let is_quantity = habit.calculates || habit.style == Style::Stub;
        match outcome {
            Outcome::Returns(result) | Outcome::Uses(result)
                if result.rarity() > Rarity::Edge && example.expects(result) =>
            {
                let is_new_label = habit.style == Style::Labels
                    && !habit.calculates
                    && !self.constants.contains(&result.spelling());
                let is_result = matches!(outcome, Outcome::Returns(_)) && is_reached;
                // Limits have names of their own, such as "noon" and "last week".
                let names_a_limit = habit.style == Style::Labels
                    || result.as_text().is_some_and(|it| it.chars().all(|c| c.is_lowercase() || c == ' '));
                let is_telling = result.rarity() > Rarity::Small;
                let needed =
                    if is_new_label || !is_telling && !is_reached { BEYOND_DOUBT } else { SINGLED_OUT };
                (if names_a_limit { fit.arbitrary } else { fit.data }) >= needed
                    || (fit.data > 0 && fit.data + fit.words >= BEYOND_DOUBT && is_result)
                    || (fit.words >= SINGLED_OUT && is_result && takes_any_word)
                    || (fit.words >= 2 * SINGLED_OUT && is_result && is_general)
                    || (fit.has_digest && habit.style != Style::Labels && is_reached)
                    || (fit.traits + fit.arbitrary >= SINGLED_OUT && is_result && is_general && is_telling)
                    || (fit.has_count && is_result && is_general && !self.edit.new.parameters().is_empty())
            }
            _ if !is_reached => false,
            // A truth value, an empty result or an error says little, so the guard has to say more.
            Outcome::Returns(result) if result.rarity() == Rarity::Edge => {
                let accepts = *result == Value::Bool(true);
                fit.data >= BEYOND_DOUBT
                    || (fit.arbitrary >= SINGLED_OUT && is_quantity)
                    || (fit.words >= SINGLED_OUT && accepts && takes_any_word && habit.examines)
                    || (fit.words >= 2 * SINGLED_OUT && is_general)
                    || (fit.has_digest && is_general)
                    || (fit.traits >= BEYOND_DOUBT && is_general && habit.examines)
            }
            _ => fit.arbitrary >= BEYOND_DOUBT || (fit.arbitrary >= SINGLED_OUT && habit.calculates),
        }
    }
}

/// The keys, if they are numbers in a row, which is a range written out.
fn run_of(pins: &[&Pin]) -> Vec<f64> {
    let mut numbers: Vec<f64> = pins.iter().filter_map(|pin| pin.key.as_number()).collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    let is_run = pins[0].view != View::Count && numbers.windows(2).all(|pair| pair[1] - pair[0] == 1.0);
    if is_run { numbers } else { Vec::new() }
}

fn has_one_outcome(branches: &[&Branch]) -> bool {
    branches.windows(2).all(|pair| pair[0].outcome == pair[1].outcome)
}
