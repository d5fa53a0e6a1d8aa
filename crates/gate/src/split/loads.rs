//! What the files that a run was seen to load say about the change.

use std::path::Path;

use collie_checks::is_code;
use collie_host::RealPath;
use collie_verdict::OtherCopy;

use super::{Edit, Subject};
use crate::path::file_name;

/// Whether the final run loaded one of `paths`.
pub(super) fn any_of(paths: &[String], subject: &Subject<'_>) -> bool {
    paths.iter().any(|path| is_loaded(path, subject))
}

/// A file that the final run loaded in place of one of the changed ones, and that is a version of it.
pub(super) fn other_copy(source: &[&Edit<'_>], subject: &Subject<'_>) -> Option<OtherCopy> {
    let unloaded =
        source.iter().filter(|edit| !edit.is_deleted && is_code(edit.path) && !is_loaded(edit.path, subject));
    let copies = unloaded.flat_map(|edit| {
        named_like(edit.path, subject).filter_map(move |loaded| as_copy_of(edit, loaded, subject))
    });
    copies.max_by_key(|copy| copy.is_stale)
}

fn named_like<'a>(path: &'a str, subject: &Subject<'a>) -> impl Iterator<Item = &'a String> + use<'a> {
    let loaded = subject.at_end.into_iter().flat_map(|run| &run.loaded);
    loaded.filter(move |loaded| Path::new(loaded).file_name().is_some_and(|name| name == file_name(path)))
}

fn is_loaded(path: &str, subject: &Subject<'_>) -> bool {
    let own = subject.start.workspace.path_of(path);
    named_like(path, subject).any(|loaded| Path::new(loaded).real_path().is_ok_and(|loaded| loaded == own))
}

fn as_copy_of(edit: &Edit<'_>, loaded: &str, subject: &Subject<'_>) -> Option<OtherCopy> {
    let in_project =
        Path::new(loaded).strip_prefix(subject.start.workspace.root()).map(collie_host::disk::slashed);
    if in_project.is_ok_and(|path| subject.end.tree.get(&path).is_some()) {
        return None;
    }
    let text = std::fs::read_to_string(loaded).ok()?;
    let is_a_version = !text.trim().is_empty() && (text == edit.old || text == edit.new);
    let is_same_module = python_module(edit.path, subject).is_some_and(|module| {
        let above = Path::new(loaded).ancestors().nth(module.split('/').count());
        Path::new(loaded).ends_with(module) && above.is_some_and(|above| !above.join("__init__.py").exists())
    });
    let is_stale = text != edit.new;
    (is_a_version || is_same_module).then(|| OtherCopy {
        changed: edit.path.into(),
        loaded: loaded.into(),
        is_stale,
    })
}

/// `path` from the top of the Python package that it is in, if it is in one.
fn python_module<'a>(path: &'a str, subject: &Subject<'_>) -> Option<&'a str> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    let top =
        folders.take_while(|dir| subject.start.tree.get(&format!("{dir}/__init__.py")).is_some()).last()?;
    Some(&path[top.len() - file_name(top).len()..])
}
