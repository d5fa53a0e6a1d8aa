//! Guesses which tests reach a hunk. A wrong guess only costs a short run.

use std::collections::BTreeSet;
use std::sync::Arc;

use collie_checks::{Pick, Selection};
use collie_syntax::tests_mentioning;

use super::Witness;
use crate::path::{extension, file_name, is_named_as_test, stem};
use crate::view::View;

const MAX_FILES: usize = 2;
const MAX_TESTS: usize = 25;

/// The tests that name `function`, or else those that are named after the file `path`.
pub(super) fn tests(
    view: View<'_>,
    witness: &Witness,
    path: &str,
    function: Option<&str>,
) -> Option<Arc<Selection>> {
    if !witness.end.can_be_narrowed(&witness.check) {
        return None;
    }
    let holds_tests = |file: &String| match extension(path) {
        "rs" | "go" => extension(file) == extension(path) && (file == path || is_named_as_test(file)),
        _ => witness.end.test_files.contains(file),
    };
    let is_named_after =
        |file: &str, word: &str| file_name(file).to_lowercase().contains(&word.to_lowercase());
    let mut files: Vec<String> = view.paths().filter(holds_tests).collect();
    files.sort_by_key(|file| {
        (!function.is_some_and(|it| is_named_after(file, it)), !is_named_after(file, stem(path)))
    });

    let picks_in = |file: &String, word: &str| {
        let text = view.text(file).filter(|text| text.contains(word)).unwrap_or_default();
        let tests = tests_mentioning(file, &text, word);
        Some(tests.iter().map(|test| Pick::in_file(file, test)).collect::<Vec<_>>())
            .filter(|it| !it.is_empty())
    };
    let by_function =
        function.into_iter().flat_map(|word| files.iter().filter_map(|file| picks_in(file, word)));
    let by_file =
        files.iter().filter(|file| is_named_after(file, stem(path))).filter_map(|file| picks_in(file, ""));
    let mut picks: BTreeSet<Pick> = by_function.take(MAX_FILES).flatten().take(MAX_TESTS).collect();
    if picks.is_empty() {
        picks = by_file.take(MAX_FILES).flatten().take(MAX_TESTS).collect();
    }
    (!picks.is_empty()).then(|| witness.end.selection(picks))
}
