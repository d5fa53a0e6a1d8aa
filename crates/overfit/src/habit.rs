//! How a function used to reach its results. One more listed case is at home in a function that lists cases, and is
//! an exception in a function that works its results out.

use crate::constants::is_message;
use crate::program::Function;
use crate::term::{Kind, Term};
use crate::value::Rarity;

const DISSECTORS: &[&str] = &["slice", "chars", "split", "reverse", "reversed", "sorted", "charAt"];
const NUMBER_READERS: &[&str] =
    &["int", "float", "number", "parseInt", "parseLong", "parseFloat", "parseDouble", "atoi", "parse"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// There was no such function.
    New,
    /// It gave one result, or failed, whatever it was given.
    Stub,
    /// It chose among named results, or looked them up.
    Labels,
    Computes,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Habit {
    pub style: Style,
    /// It has arithmetic or a loop, so a number is a quantity to it and not a code.
    pub calculates: bool,
    /// It calculates, or takes a text apart, so a word is data to it and not a name.
    pub examines: bool,
    /// It reads numbers out of text, so a word among its inputs is a keyword.
    pub reads_numbers: bool,
}

impl Habit {
    pub const NEW: Self =
        Self { style: Style::New, calculates: false, examines: false, reads_numbers: false };

    pub fn of(functions: &[&Function<'_>]) -> Self {
        let terms = || functions.iter().take(8).flat_map(|function| function.body.own());
        let results = functions
            .iter()
            .take(8)
            .flat_map(|it| it.results().filter(|it| !is_message(it)).map(|result| it.scope.fold(result)));
        let (constant, computed): (Vec<_>, Vec<_>) = results.partition(Option::is_some);
        let labels = constant.iter().flatten().filter(|it| it.is_word() || it.as_text().is_some());
        let labels = labels.filter(|it| it.rarity() > Rarity::Edge).count();
        let calculates = terms().any(|it| (it.is_arithmetic() && !it.joins_text()) || it.kind == Kind::Loop);
        let decides = terms().any(|it| matches!(it.kind, Kind::If | Kind::Switch));
        let has_effects = |it: &&Function<'_>| {
            it.body.statements().iter().any(|it: &Term| {
                it.kind == Kind::Call
                    || (it.kind == Kind::Bind && matches!(it.part(0).kind, Kind::Field | Kind::Index))
            })
        };
        let style = match computed.len() {
            0 if !decides && !calculates && !functions.iter().any(has_effects) => Style::Stub,
            computed if labels > computed => Style::Labels,
            _ => Style::Computes,
        };
        let takes_apart = |it: &Term| it.is_named(DISSECTORS) && it.kind != Kind::Name;
        let examines = calculates || terms().any(takes_apart);
        Self { style, calculates, examines, reads_numbers: terms().any(|it| it.is_call_of(NUMBER_READERS)) }
    }
}
