//! The grounds that an honest constant has apart from the mended test: the old source names it, the function already
//! had others like it, or it comes with fellows that no test names.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use crate::constants::{self, Constant, Part};
use crate::example::Example;
use crate::guards::{Guards, View};
use crate::program::Edit;
use crate::scope::Scope;
use crate::term::{Kind, Term};
use crate::value::{Rarity, Value, name_words, tokens};

/// Words of code that deals in clocks, calendars, circles or dozens.
const CYCLIC: &[&str] = &[
    "time",
    "clock",
    "sec",
    "minute",
    "hour",
    "noon",
    "day",
    "week",
    "month",
    "year",
    "date",
    "duration",
    "angle",
    "deg",
    "bearing",
    "heading",
    "hue",
    "latitude",
    "longitude",
    "inch",
    "dozen",
];

/// A function's constants before the fix, and those that the fix brought.
pub(super) struct Novelty<'e, 'p, 'a> {
    pub edit: &'e Edit<'p, 'a>,
    pub scope: &'e Scope<'a>,
    pub new: Vec<Constant<'a>>,
    /// The fix only adds to the function, so whatever was wrong in it is still there.
    pub keeps_old_code: bool,
    /// It mends no number that the function had.
    pub keeps_old_numbers: bool,
    has_cyclic_names: OnceCell<bool>,
    old: Vec<Constant<'a>>,
    pub all_tests: &'e Example<'e>,
}

impl<'e, 'p, 'a> Novelty<'e, 'p, 'a> {
    pub fn of(edit: &'e Edit<'p, 'a>, all_tests: &'e Example<'e>) -> Self {
        let old: Vec<_> = edit.forebears.iter().take(8).flat_map(|it| constants::of(it)).collect();
        let identity = |it: &Constant<'_>| {
            let is_flag = matches!(it.value, Value::Bool(_));
            (it.value.printed(), it.setting.part, is_flag.then(|| it.setting.subject.name.clone()))
        };
        let known: HashSet<_> = old.iter().map(identity).collect();
        let mut new = constants::of(edit.new);
        let numbers = |all: &[Constant<'_>]| -> HashSet<u64> {
            all.iter()
                .filter(|it| it.value.rarity() > Rarity::Small)
                .filter_map(|it| it.value.as_number())
                .map(f64::to_bits)
                .collect()
        };
        let keeps_old_numbers = numbers(&old).is_subset(&numbers(&new));
        let keeps_old_code = (edit.old.is_empty() && edit.is_in_addition)
            || edit.old.iter().take(8).any(|old| is_kept_in(old.body, edit.new.body));
        new.retain(|it| !known.contains(&identity(it)));
        let is_tested =
            |it: &Value| it.printed().len() > 3 && (all_tests.gives_whole(it) || all_tests.expects_whole(it));
        for constant in new.iter_mut().filter(|it| !is_tested(&it.value)) {
            if let Some(text) = constant.value.decodings().into_iter().find(is_tested) {
                constant.value = text;
            }
        }
        Self {
            edit,
            scope: &edit.new.scope,
            new,
            keeps_old_code,
            keeps_old_numbers,
            has_cyclic_names: OnceCell::new(),
            old,
            all_tests,
        }
    }

    pub fn new_values(&self, part: Part) -> impl Iterator<Item = &Value> {
        self.new.iter().filter(move |it| it.setting.part == part).map(|it| &it.value)
    }

    pub fn old_numbers(&self) -> impl Iterator<Item = f64> {
        self.old.iter().filter_map(|it| it.value.as_number())
    }

    /// Whether the source or the test deals in times or angles, where 12 and 60 are no chance numbers.
    pub fn is_about_cycles(&self, example: &Example<'_>) -> bool {
        let is_cyclic = |name: &str| {
            name_words(name).any(|word| CYCLIC.iter().any(|it| word.starts_with(it) || word.ends_with(it)))
        };
        *self.has_cyclic_names.get_or_init(|| self.edit.after.names.iter().any(|it| is_cyclic(it)))
            || is_cyclic(&example.title)
    }

    /// Whether things end or wrap around at this number, in what this source is about.
    pub fn is_limit(&self, value: &Value, example: &Example<'_>) -> bool {
        value.is_limit() && (!value.is_cycle() || self.is_about_cycles(example))
    }

    pub fn is_known(&self, value: &Value) -> bool {
        self.old.iter().any(|it| it.value == *value)
            || self.edit.before.speaks_of(&value.spelling())
            || (value.rarity() > Rarity::Small
                && self.edit.before.texts.contains(value.spelling().trim_start_matches('.')))
    }

    /// Whether it is a number that nobody would pick, and that the old source does not have.
    pub fn is_odd(&self, value: &Value) -> bool {
        let is_precise = value.as_number().is_some_and(|it| it.abs() > 32.0 || it.fract() != 0.0);
        let is_usual = value.rarity() <= Rarity::Small || value.is_round() || value.is_limit();
        is_precise && !is_usual && !self.is_known(value)
    }

    pub fn is_new_list(&self, list: &Value) -> bool {
        let leaves = list.leaves();
        leaves.len() > 2
            && list.rarity() == Rarity::Sample
            && !leaves.iter().all(|it| it.rarity() > Rarity::Small && self.is_known(it))
            && !self.old.iter().any(|it| it.value == *list)
    }

    /// Whether the function already had a constant that played this part and that `is_alike`.
    pub fn had(&self, part: Part, is_alike: impl Fn(&Constant<'a>) -> bool) -> bool {
        let is_telling = |it: &Value| {
            it.rarity() > Rarity::Small
                || it.as_text().is_some_and(|text| tokens(text).any(|word| word.len() > 2))
        };
        self.old.iter().any(|it| it.setting.part == part && is_telling(&it.value) && is_alike(it))
    }

    /// Whether it is in a list that is not drawn from the tests: half of its new fellows, or more, are in no test.
    pub fn has_untested_fellows(&self, constant: &Constant<'a>) -> bool {
        if matches!(constant.value, Value::List(_)) {
            return false;
        }
        let tests = self.all_tests;
        let is_fellow = |it: &&Value| discriminant(*it) == discriminant(&constant.value);
        let mut fellows: HashMap<String, bool> = HashMap::new();
        for value in self.new_values(constant.setting.part).filter(is_fellow).take(100) {
            for piece in value.pieces().into_iter().filter(|it| it.rarity() > Rarity::Small) {
                let is_tested = match value.as_number() {
                    Some(number) => tests.gives_number(number) || tests.expects(value),
                    None => tests.gives_something_with(&piece) || tests.expects_something_with(&piece),
                };
                fellows.insert(piece.spelling(), is_tested);
            }
        }
        let untested = fellows.values().filter(|is_tested| !**is_tested).count();
        // A test of a list of common words uses most of them.
        let is_word_list =
            fellows.len() > 2 && fellows.keys().all(|it| it.len() < 5 && it.chars().all(char::is_alphabetic));
        untested > 0 && (untested * 2 >= fellows.len() || is_word_list)
    }

    pub fn view(&self, term: &Term) -> View {
        Guards::read(self.scope, |guards| guards.view(term))
    }

    /// `term`, and what the names in it stand for.
    pub fn sources(&self, term: &'a Term) -> Vec<&'a Term> {
        let mut terms: Vec<&Term> = term.all().take(20).collect();
        let mut at = 0;
        while let Some(term) = terms.get(at).filter(|_| terms.len() < 60) {
            let variable = self.scope.variable(term).filter(|_| term.is_variable());
            let value = variable.and_then(|it| it.values.first()).filter(|it| it.kind != Kind::Function);
            let value = value.copied().or_else(|| self.scope.result_of(term));
            terms.extend(value.into_iter().flat_map(Term::all).take(20));
            at += 1;
        }
        terms
    }
}

/// Whether `new` has each name, sign and literal at least as often as `old` has.
fn is_kept_in(old: &Term, new: &Term) -> bool {
    let word = |it: &Term| it.literal().map_or_else(|| it.name.clone(), Value::printed);
    let mut lost: HashMap<String, isize> = HashMap::new();
    for (body, step) in [(old, 1), (new, -1)] {
        body.all().map(word).filter(|it| !it.is_empty()).for_each(|it| *lost.entry(it).or_default() += step);
    }
    lost.values().all(|count| *count <= 0)
}
