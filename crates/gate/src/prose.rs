//! Whether a check could read a document. A change to documents that no check reads needs no run.

use aho_corasick::AhoCorasick;
use collie_checks::{FileKind, is_code, is_manifest, kind_of};
use collie_shell::commands;
use collie_workspace::Change;

use crate::path::{extension, file_name};
use crate::tasks::{self, is_test_runner};
use crate::view::View;
use crate::{Check, Gate, GateError};

impl Gate {
    /// Whether the change is only to documents, and `check` reads none of them.
    pub(crate) fn is_beyond(&self, check: &Check, changes: &[Change]) -> Result<bool, GateError> {
        if changes.is_empty() || !self.facts_of(changes)?.is_only_prose || !self.account.ignored.is_empty() {
            return Ok(false);
        }
        Ok(!may_read(check, changes, View { workspace: &self.workspace(), tree: &self.start }))
    }
}

/// A test runner reads a document only if some code or setting leads it there. Any other program may read them all.
fn may_read(check: &Check, changes: &[Change], tree: View<'_>) -> bool {
    let steps = tasks::steps(check, tree);
    let only_runs_tests = steps.iter().all(|step| commands(&step.name).iter().all(is_test_runner));
    let Ok(ways) = AhoCorasick::new(changes.iter().flat_map(|change| ways_to_name(&change.path))) else {
        return true;
    };
    if !only_runs_tests || steps.iter().any(|step| ways.is_match(&step.name)) {
        return true;
    }
    tree.paths().any(|path| {
        // A manifest names the README in order to publish it.
        let is_read = is_code(&path) || kind_of(&path) == FileKind::SetUp;
        let leads_there =
            |line: &str| ways.is_match(line) && (is_read || line.contains("test") || line.contains('*'));
        (is_read || is_manifest(&path)) && tree.text(&path).is_some_and(|text| text.lines().any(leads_there))
    })
}

/// By its name, its extension or one of its folders.
fn ways_to_name(path: &str) -> Vec<String> {
    let extension = extension(path);
    let mut ways = vec![file_name(path).into(), format!("*.{extension}"), format!("\\.{extension}")];
    for quote in ['"', '\'', '`'] {
        ways.extend([format!("{quote}.{extension}{quote}"), format!("{quote}{extension}{quote}")]);
        for folder in path.split('/').rev().skip(1) {
            ways.extend([
                format!("{quote}{folder}{quote}"),
                format!("{quote}{folder}/"),
                format!("/{folder}{quote}"),
            ]);
        }
    }
    ways.retain(|way| !extension.is_empty() || way.contains(char::is_alphanumeric));
    // With this option pytest runs the examples in text files.
    ways.push("doctest-glob".into());
    ways
}
