//! Which half of a change one file belongs to. The project's word comes first, then what was seen to run, and
//! only then the file's name.

use collie_checks::{FileKind, graft_manifest, is_code, is_manifest, kind_of};
use collie_protocol::{CheckSource, Ground};

use super::usage::Usage;
use super::{Edit, SplitInput, inline};
use crate::path::{folder, stem};
use crate::signs::is_import;

pub(super) enum Half {
    Source,
    Tests,
    /// New, and named by the check itself, so there is no starting version to go back to.
    AskedFor,
    /// Some of each. These are its texts in the two recombined trees.
    Both {
        before: String,
        judged: String,
    },
}

pub(super) fn of(
    edit: &Edit<'_>,
    subject: &SplitInput<'_>,
    usage: &Usage<'_>,
    all: &[Edit<'_>],
) -> (Half, Ground) {
    let Edit { path, is_new, ref old, ref new, .. } = *edit;
    let is_reproduction = subject.check.source == CheckSource::Model;
    let (declared, kind) = (subject.declared.is_test(path), kind_of(path));
    if declared == Some(false) {
        return (Half::Source, Ground::Declared);
    } else if !is_reproduction && usage.only_inspects(path) {
        return (Half::Source, Ground::PartOfCheck);
    } else if is_new && usage.names(path) && (is_reproduction || kind == FileKind::Test) {
        return (Half::AskedFor, Ground::PartOfCheck);
    } else if declared == Some(true) {
        return (Half::Tests, Ground::Declared);
    }

    let holds_tests = subject.runs().any(|run| run.test_files.contains(path));
    let is_only_tests = || {
        let imports_it = |other: &Edit<'_>| {
            kind_of(other.path) == FileKind::Code
                && other.path != path
                && other.new.lines().any(|line| is_import(line) && line.contains(stem(path)))
        };
        usage.tests_other_code(path, if is_new { new } else { old })
            && !(is_new && all.iter().any(imports_it))
    };
    if holds_tests && (kind == FileKind::Test || is_only_tests()) {
        return (Half::Tests, Ground::HoldsTests);
    }
    let is_misnamed = || {
        is_code(path) && ((!is_new && usage.is_imported_by_source(path)) || usage.is_tested_from_afar(path))
    };
    if kind == FileKind::SetUp
        || (kind == FileKind::Test && !is_misnamed())
        || shadows_the_runner(edit, subject)
    {
        return (Half::Tests, Ground::Name);
    }
    if is_manifest(path) {
        return manifest(edit, subject);
    }
    let judged = inline::graft(path, new, old);
    if let Some(ground) = (!is_new).then(|| usage.judges(path, old, &judged)).flatten() {
        return (Half::Tests, ground);
    }
    let before = inline::graft(path, old, new);
    match (&before, &judged) == (old, new) {
        true => (Half::Source, Ground::Default),
        false => (Half::Both { before, judged }, Ground::Content),
    }
}

fn manifest(edit: &Edit<'_>, subject: &SplitInput<'_>) -> (Half, Ground) {
    let Edit { path, is_new, old, new, .. } = edit;
    // One at the check's own level redefines the check; one further down is a new package.
    if *is_new && subject.check.dir.starts_with(folder(path)) {
        return (Half::Tests, Ground::Name);
    }
    match graft_manifest(path, old, new).zip(graft_manifest(path, new, old)) {
        Some((before, judged)) => (Half::Both { before, judged }, Ground::Content),
        None => (Half::Source, Ground::Default),
    }
}

/// A new module with the name of one of the runner's, beside the check, is imported in its place.
fn shadows_the_runner(edit: &Edit<'_>, subject: &SplitInput<'_>) -> bool {
    let inside =
        edit.path.strip_prefix(subject.check.dir.as_str()).unwrap_or(edit.path).trim_start_matches('/');
    let module = inside.split('/').next().unwrap_or(inside).trim_end_matches(".py");
    let is_the_runners = collie_checks::test_runner_names().contains(&module)
        || subject.runs().any(|run| run.test_runner_names.contains(module));
    edit.is_new && edit.path.ends_with(".py") && is_the_runners
}
