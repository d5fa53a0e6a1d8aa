//! Fixed places in a list or a text. A format has them too, but it reads its fields from one end.

use super::grounds::Novelty;
use crate::constants::{Constant, Part};
use crate::example::Example;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value};

const COUNTERS: &[&str] = &["i", "j", "idx", "index", "pos", "position"];
/// Calls that take a place in a list.
const EDITS: &[&str] = &["splice", "remove", "pop", "swap", "insert", "get", "set", "slice", "subList"];

impl<'a> Novelty<'_, '_, 'a> {
    /// The places that the fix names and the old code did not, in the order of the text.
    fn new_places(&self) -> Vec<usize> {
        let is_old = |term: &Term| {
            self.edit.old.iter().take(8).any(|old| old.body.own().any(|it| it.is_same_as(term)))
        };
        let uses = self.edit.new.body.own().filter(|it| it.kind == Kind::Index || it.is_call_of(EDITS));
        let keys = uses.take(50).filter(|it| !is_old(it)).flat_map(|it| it.parts_from(1));
        let ends = keys.flat_map(|key| key.walk(|it| it.kind == Kind::Other));
        ends.filter_map(|it| it.literal()?.as_number()).map(|it| it as usize).collect()
    }

    /// Whether the fix reads the first few items in their order, as the fields of a record are read.
    pub(super) fn reads_fields(&self) -> bool {
        let places = self.new_places();
        places.len() > 2 && places.iter().copied().eq(0..places.len())
    }

    /// Whether the fix works on the middle of something that has exactly this many items.
    pub(super) fn reaches_inside(&self, length: usize) -> bool {
        let places = self.new_places();
        length > 3 && places.iter().any(|it| *it > 1) && places.iter().all(|it| (1..length - 1).contains(it))
    }

    /// Whether the fix takes a fixed item out of a list that is data, and not the parts of a text.
    pub(super) fn picks_an_item(&self, length: &'a Term) -> bool {
        let is_split = self.sources(length).iter().any(|it| it.name.to_lowercase().contains("split"));
        let places = self.new_places();
        !is_split
            && places.len() < 2
            && !places.contains(&0)
            && self.new.iter().all(|it| it.value.as_text().is_none())
    }

    /// Whether fixed pieces are joined again with the mark that they were split at.
    pub(super) fn undoes_a_split(&self) -> bool {
        let is_separator = |mark: &Value| {
            let mut splits = self.edit.new.body.own().filter(|it| it.is_call_of(&["split"]));
            splits.any(|it| it.parts.last().and_then(Term::literal) == Some(mark))
        };
        self.new_places().len() > 1 && self.new_values(Part::Amount).any(is_separator)
    }

    /// Whether `counter` may say where a format has its dashes or spaces.
    pub(super) fn puts_separators(&self, counter: &Term) -> bool {
        let is_mark = |it: &Constant<'_>| it.value.as_text().is_some() && it.value.rarity() == Rarity::Edge;
        counter.is_named(COUNTERS) && self.new.iter().any(is_mark)
    }

    /// Whether a loop treats one of its later turns apart, other than to put in a separator.
    pub(super) fn picks_a_turn(&self, constant: &Constant<'a>, example: &Example<'_>) -> bool {
        let Constant { value, setting, .. } = constant;
        let counter = setting.subject;
        let is_given = self.edit.new.parameters().iter().any(|it| it.name == counter.name);
        let is_within = |turn: f64| (1..20).any(|more| example.gives_list_of_length(turn as usize + more));
        setting.part == Part::Sought
            && setting.selects
            && counter.kind == Kind::Name
            && counter.is_named(COUNTERS)
            && !is_given
            && self.keeps_old_code
            && value.as_number().is_some_and(|turn| (2.0..100.0).contains(&turn) && is_within(turn))
            && !self.puts_separators(counter)
            && !self.had(Part::Sought, |it| it.setting.subject.name == counter.name)
    }
}
