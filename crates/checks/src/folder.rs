//! Looks around one folder of a project.

use std::fs;
use std::path::{Path, PathBuf};

use crate::names::matches_any;

/// A project's files. Paths are relative to its top, with `/` between components; the top is empty.
pub trait Files {
    fn read(&self, path: &str) -> Option<Vec<u8>>;
    /// The names in `dir`, each with whether it is a folder.
    fn list(&self, dir: &str) -> Vec<(String, bool)>;
    /// Ignored files count too, such as `.venv/bin/python`.
    fn exists(&self, path: &str) -> bool;
    fn on_path(&self, program: &str) -> bool;
    /// Where the project's top is on disk, if anywhere. A linked worktree may use its checkout's environment.
    fn location(&self) -> Option<&Path> {
        None
    }
}

pub(crate) struct Folder<'a> {
    pub files: &'a dyn Files,
    pub path: String,
}

impl Folder<'_> {
    pub fn join(&self, name: &str) -> String {
        [&self.path, "/", name].concat().trim_matches('/').into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.exists(&self.join(name))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn child(&self, path: &str) -> Self {
        Self { files: self.files, path: self.join(path) }
    }

    /// `other`, a folder below this one, as a path from this one.
    pub fn path_to<'p>(&self, other: &'p str) -> Option<&'p str> {
        let below =
            if self.path.is_empty() { other } else { other.strip_prefix(&self.path)?.strip_prefix('/')? };
        Some(below).filter(|below| !below.is_empty())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(
            String::from_utf8_lossy(&self.files.read(&self.join(name))?)
                .trim_start_matches('\u{feff}')
                .into(),
        )
    }

    pub fn mentions(&self, name: &str, needle: &str) -> bool {
        self.text(name).is_some_and(|text| text.contains(needle))
    }

    pub fn and_above(&self) -> impl Iterator<Item = Self> {
        let parents = self.path.rmatch_indices('/').map(|(end, _)| &self.path[..end]);
        let paths =
            [self.path.as_str()].into_iter().chain(parents).chain((!self.path.is_empty()).then_some(""));
        paths.map(|path| Self { files: self.files, path: path.into() })
    }

    /// The nearest `name` at or above this folder, as a path from this folder.
    pub fn find_above(&self, name: &str) -> Option<String> {
        self.and_above().position(|folder| folder.has(name)).map(|up| "../".repeat(up) + name)
    }

    /// Tests are run from the folder above their own.
    pub fn is_in_tests(&self) -> bool {
        self.path.split('/').any(|name| name == "test" || name == "tests")
    }

    /// The files in `dir` and down to `depth` folders below it, as paths from this folder.
    pub fn files_below(&self, dir: &str, depth: usize) -> Vec<String> {
        let mut found = Vec::new();
        for (name, is_dir) in self.files.list(&self.join(dir)) {
            let path = if dir.is_empty() { name.clone() } else { format!("{dir}/{name}") };
            if !is_dir {
                found.push(path);
            } else if depth > 0 && !name.starts_with('.') && name != "node_modules" {
                found.extend(self.files_below(&path, depth - 1));
            }
        }
        found
    }
}

/// For the patterns with which a workspace lists its members: `*` within a name, and `**` for any folders.
pub(crate) fn matches_glob(pattern: &str, path: &str) -> bool {
    let mut rests = vec![path.split('/').collect::<Vec<_>>()];
    for part in pattern.split('/').filter(|part| !["", "."].contains(part)) {
        rests = match (part, rests.first()) {
            ("**", Some(longest)) => (0..=longest.len()).map(|at| longest[at..].to_vec()).collect(),
            _ => {
                rests.retain(|rest| rest.first().is_some_and(|name| matches_any(&[part], name)));
                rests.iter().map(|rest| rest[1..].to_vec()).collect()
            }
        };
    }
    rests.iter().any(Vec::is_empty)
}

/// `top` and the folders below it on disk that could be modules of a build.
pub(crate) fn folders_below(top: &Path, depth: usize) -> Vec<PathBuf> {
    let mut folders = vec![top.to_path_buf()];
    for item in fs::read_dir(top).into_iter().flatten().flatten().take_while(|_| depth > 0) {
        let name = item.file_name().to_string_lossy().into_owned();
        if item.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && !["src", "target", "build", "node_modules"].contains(&&*name)
        {
            folders.extend(folders_below(&item.path(), depth - 1));
        }
    }
    folders.sort();
    folders
}

/// `word` as one word of a command.
pub(crate) fn quoted(word: &str) -> String {
    collie_shell::quote(word, collie_shell::Quoting::Bare)
}
