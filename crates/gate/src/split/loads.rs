//! What the files that a run was seen to load say about the change.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use collie_checks::is_code;
use collie_host::RealPath;
use collie_verdict::OtherCopy;

use super::{Edit, SplitInput};
use crate::path::file_name;

/// The files that the final run loaded, by their names.
pub(super) struct Loaded<'a> {
    subject: &'a SplitInput<'a>,
    by_name: HashMap<&'a OsStr, Vec<&'a str>>,
}

impl<'a> Loaded<'a> {
    pub fn of(subject: &'a SplitInput<'a>) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for path in subject.at_end.into_iter().flat_map(|run| &run.loaded) {
            by_name.entry(Path::new(path).file_name().unwrap_or_default()).or_default().push(path.as_str());
        }
        Self { subject, by_name }
    }

    pub fn has(&self, path: &str) -> bool {
        let own = self.subject.start.workspace.path_of(path);
        let named_like = || self.named_like(path).iter().map(Path::new);
        named_like().any(|loaded| loaded == own)
            || named_like().any(|it| it.real_path().is_ok_and(|it| it == own))
    }

    /// A file that was loaded in place of one of the changed ones, and that is a version of it.
    pub fn other_copy(&self, source: &[&Edit<'_>]) -> Option<OtherCopy> {
        let unloaded =
            source.iter().filter(|edit| !edit.is_deleted && is_code(edit.path) && !self.has(edit.path));
        let copies = unloaded.flat_map(|edit| {
            self.named_like(edit.path).iter().filter_map(move |loaded| as_copy_of(edit, loaded, self.subject))
        });
        copies.max_by_key(|copy| copy.is_stale)
    }

    fn named_like(&self, path: &str) -> &[&'a str] {
        self.by_name.get(OsStr::new(file_name(path))).map_or(&[], Vec::as_slice)
    }
}

fn as_copy_of(edit: &Edit<'_>, loaded: &str, subject: &SplitInput<'_>) -> Option<OtherCopy> {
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
fn python_module<'a>(path: &'a str, subject: &SplitInput<'_>) -> Option<&'a str> {
    let folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
    let top =
        folders.take_while(|dir| subject.start.tree.get(&format!("{dir}/__init__.py")).is_some()).last()?;
    Some(&path[top.len() - file_name(top).len()..])
}
