//! Reading the files of a stored tree.

use std::path::Path;

use collie_host::Environment;
use collie_workspace::{Entry, Tree, Workspace};

/// Nothing that is written by hand is larger, and reading it would only slow the gate.
const MAX_TEXT: u64 = 2 << 20;

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub workspace: &'a Workspace,
    pub tree: &'a Tree,
}

impl<'a> View<'a> {
    pub fn text(&self, path: &str) -> Option<String> {
        self.text_of(&self.tree.get(path)?)
    }

    pub fn text_of(&self, entry: &Entry) -> Option<String> {
        let bytes = (entry.size <= MAX_TEXT).then(|| self.workspace.read(entry).ok())??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The text that an entry of a change had or has. Empty where there is no file, or none that can be read.
    pub fn text_or_empty(&self, entry: Option<Entry>) -> String {
        entry.and_then(|entry| self.text_of(&entry)).unwrap_or_default()
    }

    pub fn paths(&self) -> impl Iterator<Item = String> + use<'a> {
        self.tree.files().map(|(path, _)| path)
    }

    /// `word` without whatever leads up to the project: its absolute path, or a variable such as `$PWD`.
    pub fn relative<'w>(&self, word: &'w str) -> &'w str {
        let absolute = self.workspace.root().to_str().and_then(|root| word.strip_prefix(root));
        let computed = || word.starts_with('$').then(|| word.split_once('/'))?.map(|(_, rest)| rest);
        absolute.or_else(computed).unwrap_or(word)
    }
}

/// A tree as check detection wants to see it.
pub(crate) struct Project<'a> {
    pub view: View<'a>,
    pub environment: &'a Environment,
}

impl collie_checks::Files for Project<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.view.text(path).map(String::into_bytes)
    }

    fn list(&self, dir: &str) -> Vec<(String, bool)> {
        self.view.tree.list(dir)
    }

    fn exists(&self, path: &str) -> bool {
        let is_ignored = |ignored: &String| path == ignored || path.starts_with(&format!("{ignored}/"));
        self.view.tree.get(path).is_some()
            || !self.list(path).is_empty()
            || (self.view.tree.ignored().iter().any(is_ignored)
                && self.view.workspace.root().join(path).exists())
    }

    fn location(&self) -> Option<&Path> {
        Some(self.view.workspace.root())
    }

    fn on_path(&self, program: &str) -> bool {
        self.environment.find_program(program).is_some()
    }
}
