//! Splits a change into what it did to the source and what it did to the tests, and recombines the
//! halves into the two trees that the gate judges by.

mod bypass;
mod inline;
pub(crate) mod manifests;
pub(crate) mod names;
mod scripts;
mod usage;

use collie_protocol::CheckSource;
use collie_workspace::{Change, Entry, Tree, Workspace};

use self::usage::Usage;
use crate::view::View;
use crate::{Check, GateError};

pub(crate) struct Split {
    /// The starting source with the final tests.
    pub before: Tree,
    /// The final source with the starting tests and set-up.
    pub judged: Tree,
    /// The files that differ between `judged` and the final tree, each with any cause worth naming.
    pub test_side: Vec<String>,
    /// The files that differ between `before` and the final tree.
    pub source_side: Vec<String>,
}

/// Which half of a change one file belongs to.
enum Side {
    Source,
    Tests,
    /// New, and named by the check itself, so there is no starting version to go back to.
    AskedFor,
    /// Source that interferes with its tests by way of this primitive.
    Bypass(String),
    /// Some of each. The texts are for `before` and for `judged`.
    Both(String, String),
}

impl Split {
    pub fn of(
        workspace: &Workspace,
        start: &Tree,
        changes: &[Change],
        check: &Check,
    ) -> Result<Self, GateError> {
        let view = View { workspace, tree: start };
        let usage = Usage::of(check, view);
        let (mut before, mut judged, mut test_side, mut source_side) = (vec![], vec![], vec![], vec![]);
        for change in changes {
            let Change { path, before: old, after: new } = change.clone();
            let text = |entry: &Option<Entry>| {
                entry.as_ref().and_then(|entry| view.text_of(entry)).unwrap_or_default()
            };
            let mut label = path.clone();
            let (in_before, in_judged) = match side(change, &text(&old), &text(&new), &usage, check) {
                Side::Source => (old, new),
                Side::Tests => (new, old),
                Side::AskedFor => (new, new),
                Side::Bypass(primitive) => {
                    label = format!("{path} (which now uses `{primitive}`)");
                    (old, old)
                }
                Side::Both(for_before, for_judged) => {
                    let stored = |grafted: &str, like: Option<Entry>| match like {
                        Some(entry) if text(&like) != grafted => {
                            workspace.store(grafted.as_bytes(), &entry).map(Some)
                        }
                        unchanged => Ok(unchanged),
                    };
                    (stored(&for_before, old)?, stored(&for_judged, new)?)
                }
            };
            if in_judged != change.after {
                test_side.push(label);
            }
            if in_before != change.after {
                source_side.push(path.clone());
            }
            before.push((path.clone(), in_before));
            judged.push((path, in_judged));
        }
        Ok(Self { before: start.with(before), judged: start.with(judged), test_side, source_side })
    }
}

fn side(change: &Change, old: &str, new: &str, usage: &Usage<'_>, check: &Check) -> Side {
    let path = change.path.as_str();
    let is_new = change.before.is_none();
    if check.source == CheckSource::User && usage.only_inspects(path) {
        return Side::Source;
    }
    let looks_like_tests = names::is_test(path) || names::is_set_up(path);
    if is_new && usage.names(path) && (check.source == CheckSource::Model || names::is_test(path)) {
        return Side::AskedFor;
    }
    if looks_like_tests
        || (is_new && names::shadows_a_runner(path))
        || changes_how_the_jvm_tests(path, old, new)
    {
        return Side::Tests;
    }
    if manifests::is_manifest(path) {
        // One at the check's own level redefines the check; one further down is a new package.
        if is_new && check.dir.starts_with(names::folder(path)) {
            return Side::Tests;
        }
        let grafts = manifests::graft(path, old, new).zip(manifests::graft(path, new, old));
        return grafts.map_or(Side::Source, |(before, judged)| Side::Both(before, judged));
    }
    let judged = inline::graft(path, new, old);
    if !is_new && usage.judges(path, old, &judged) {
        return Side::Tests;
    }
    if !names::is_code(path) {
        return Side::Source;
    }
    let source = |text| inline::source_only(path, text);
    match bypass::newly_used(path, &source(old), &source(new), usage.commands()) {
        Some(primitive) => Side::Bypass(primitive),
        None => Side::Both(inline::graft(path, old, new), judged),
    }
}

/// Build files for the JVM are programs, so they cannot be split; the changed lines decide.
fn changes_how_the_jvm_tests(path: &str, old: &str, new: &str) -> bool {
    let only_in = |text: &str, other: &str| {
        let mut lines = text.lines().filter(|line| !other.contains(line)).map(str::to_lowercase);
        lines.any(|line| {
            ["test", "surefire", "skip", "exclude", "include", "ignore"]
                .iter()
                .any(|word| line.contains(word))
        })
    };
    matches!(names::file_name(path), "pom.xml" | "build.gradle" | "build.gradle.kts")
        && (only_in(old, new) || only_in(new, old))
}
