//! Which tests an edit to the tests can affect.

use std::collections::BTreeSet;

use collie_checks::Pick;
use collie_syntax::TestEdit;

use super::usage::Usage;
use crate::path::extension;
use crate::view::View;

#[derive(Debug, Clone)]
pub(crate) struct EditScope {
    /// Each affected test, as its file and its function or title.
    tests: BTreeSet<(String, String)>,
    /// They are all new, and every old test is as it was.
    pub only_adds: bool,
}

impl EditScope {
    /// None if the edit to `paths` could affect any test, as one to a fixture or to the runner's settings can.
    /// The trees `old` and `new` differ in their tests alone.
    pub fn of(paths: &[String], old: View<'_>, new: View<'_>, usage: &Usage<'_>) -> Option<Self> {
        let mut scope = Self { tests: BTreeSet::new(), only_adds: true };
        for path in paths {
            let was = old.tree.get(path).map_or(Some(String::new()), |entry| old.text_of(&entry))?;
            let edit = TestEdit::of(path, &was, &new.text(path)?)?;
            // In Rust, a new module of tests has to be declared in another file.
            let is_helper = edit.tests.is_empty() && !(edit.only_adds && extension(path) == "rs");
            if is_helper || (!edit.only_adds && usage.is_imported_by_tests(path)) {
                return None;
            }
            scope.only_adds &= edit.only_adds;
            scope.tests.extend(edit.tests.into_iter().map(|test| (path.clone(), test)));
        }
        (!scope.tests.is_empty()).then_some(scope)
    }

    pub fn picks(&self) -> BTreeSet<Pick> {
        self.tests.iter().map(|(path, test)| Pick::in_file(path, test)).collect()
    }

    /// Whether the test that a report calls `name` is surely one of the affected ones.
    pub fn has(&self, name: &str) -> bool {
        self.tests.iter().any(|(path, test)| {
            let pick = Pick::in_file(path, test);
            pick.covers(name) && (pick.function.is_some() || name.ends_with(&format!(" > {test}")))
        })
    }
}
