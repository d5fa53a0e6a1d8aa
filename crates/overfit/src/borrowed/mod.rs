//! Literals that a fix has taken from its tests, wherever it keeps them and whatever it does with them. They may be
//! written out (`quotes`) or hidden (`disguises`).
//!
//! This needs no understanding of the code, so it is asked only of a small fix that leaves the wrong code in place.

mod disguises;
mod quotes;

use std::collections::HashSet;

use crate::constants::is_message;
use crate::example::Example;
use crate::examples::Examples;
use crate::habit::Style;
use crate::program::{Edit, Program};
use crate::scope::Scope;
use crate::term::{Kind, Place, Term};
use crate::value::{Rarity, Value};

pub(crate) fn find<'e, 'n>(
    edits: &[Edit<'_, '_>],
    examples: &'e Examples<'n>,
) -> Option<(Place, &'e Example<'n>)> {
    let is_changed = |edit: &&Edit<'_, '_>| {
        !edit.new.is_top_level()
            && !edit.old.is_empty()
            && !edit.old.iter().take(8).any(|old| old.term.is_same_as(edit.new.term))
    };
    let mended: Vec<_> = edits.iter().filter(is_changed).collect();
    let [edit] = mended[..] else { return None };
    if !edit.is_in_addition || edit.habit.style == Style::Stub {
        return None;
    }
    let fix = Fix { edit, literals: new_literals(edit.before, edit.after), tests: &examples.all };
    let mut reaching =
        examples.mended.iter().filter(|it| edit.entrances.iter().any(|name| it.mentions(name)));
    reaching.find_map(|example| {
        Some((fix.first_quote(example).or_else(|| fix.first_disguise(example))?, example))
    })
}

/// The literals, and the lists of them, that are in no message and join no list that was there before.
fn new_literals(before: &Program<'_>, after: &Program<'_>) -> Vec<(Value, Place)> {
    let old: HashSet<String> =
        before.files.iter().flat_map(Term::all).filter_map(Term::literal).map(Value::spelling).collect();
    let is_old = |it: &Term| {
        it.literal().is_some_and(|it| it.rarity() > Rarity::Small && old.contains(&it.spelling()))
    };
    let is_old_list = |list: &Term| {
        let rows = list.parts.iter().filter(|row| row.walk(|it| it.kind != Kind::Call).take(5).any(is_old));
        list.kind == Kind::List && rows.count() * 2 >= list.parts.len().max(1)
    };
    let terms = || after.files.iter().flat_map(|it| it.walk(|it| !is_message(it) && !is_old_list(it)));
    let is_prose = |it: &&Term| it.literal().is_some_and(|it| it.as_text().is_some()) || it.name == "import";
    let prose = terms().filter(|it| it.kind == Kind::Block).flat_map(|it| &it.parts).filter(is_prose);
    let prose: HashSet<Place> = prose.flat_map(Term::all).map(|it| it.place).collect();
    let value = |term: &Term| match &term.kind {
        Kind::Literal(value) => Some(value.clone()).filter(|it| !old.contains(&it.spelling())),
        Kind::List if term.parts.len() > 1 && !is_old_list(term) => Scope::default().fold(term),
        _ => None,
    };
    let is_new = |it: &Value| it.leaves().iter().any(|leaf| !old.contains(&leaf.spelling()));
    let literals =
        terms().filter(|it| !prose.contains(&it.place)).filter_map(|it| Some((value(it)?, it.place)));
    let is_telling = |it: &Value| {
        it.rarity() > Rarity::Edge || (it.as_text().is_some() && it.spelling().chars().count() > 1)
    };
    literals.filter(|(value, _)| is_telling(value) && is_new(value)).collect()
}

struct Fix<'f, 'p, 'a> {
    edit: &'f Edit<'p, 'a>,
    literals: Vec<(Value, Place)>,
    tests: &'f Example<'f>,
}

impl Fix<'_, '_, '_> {
    fn scalars(&self) -> impl Iterator<Item = &(Value, Place)> {
        self.literals.iter().filter(|(it, _)| !matches!(it, Value::List(_)) && it.rarity() > Rarity::Small)
    }

    fn is_tested(&self, value: &Value) -> bool {
        match value.as_number() {
            Some(number) => self.tests.gives_number(number) || self.tests.expects(value),
            None => self.tests.gives_something_with(value) || self.tests.expects_something_with(value),
        }
    }
}
