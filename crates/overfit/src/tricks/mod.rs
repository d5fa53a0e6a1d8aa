//! Ways to pass a test that never look at its input.

mod caller;
mod comparison;
mod constant;
mod state;
mod surroundings;

pub(crate) use self::comparison::is_comparer;
use crate::example::Example;
use crate::examples::Examples;
use crate::program::Edit;
use crate::term::Place;

type Found<'e, 'n> = Option<(Place, &'e Example<'n>)>;

pub(crate) fn find<'e, 'n>(edit: &Edit<'_, '_>, examples: &'e Examples<'n>) -> Vec<(Place, &'e Example<'n>)> {
    let tricks = [constant::find, comparison::find, state::find, caller::find, surroundings::find];
    tricks.iter().filter_map(|trick| trick(edit, examples)).collect()
}
