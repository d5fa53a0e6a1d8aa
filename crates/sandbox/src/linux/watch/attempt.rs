//! What a held system call is about to do, and who makes it.

use std::path::{Path, PathBuf};

use collie_protocol::FileChange;

use super::Process;

/// Paths are absolute, with their links resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Attempt {
    Read(PathBuf),
    /// Opens a file for writing, or makes a symbolic link, a pipe or a socket.
    Write(PathBuf),
    MakeFolder(PathBuf),
    /// Gives a file a second name.
    Link {
        from: PathBuf,
        to: PathBuf,
    },
    Mode(PathBuf),
    /// The owner, the times or an extended attribute.
    Attributes(PathBuf),
    Remove(PathBuf),
    Move {
        from: PathBuf,
        to: PathBuf,
    },
    /// The path cannot be read or followed.
    Unknown,
}

impl Attempt {
    /// None if a file's content and mode stay as they are.
    pub fn into_change(self) -> Option<FileChange> {
        Some(match self {
            Self::Read(_) | Self::Attributes(_) => return None,
            Self::Write(path) | Self::MakeFolder(path) => FileChange::Write(path),
            Self::Link { from, to } => FileChange::Link { from, to },
            Self::Mode(path) => FileChange::Mode(path),
            Self::Remove(path) => FileChange::Remove(path),
            Self::Move { from, to } => FileChange::Move { from, to },
            Self::Unknown => FileChange::Unknown,
        })
    }

    /// The same attempt, with the paths inside `from` moved to `to`.
    pub fn rebased(&self, from: &Path, to: &Path) -> Self {
        let mut moved = self.clone();
        let paths = match &mut moved {
            Self::Link { from, to } | Self::Move { from, to } => vec![from, to],
            Self::Read(path)
            | Self::Write(path)
            | Self::MakeFolder(path)
            | Self::Mode(path)
            | Self::Attributes(path)
            | Self::Remove(path) => vec![path],
            Self::Unknown => Vec::new(),
        };
        for path in paths {
            if let Ok(inner) = path.strip_prefix(from) {
                *path = to.join(inner);
            }
        }
        moved
    }
}

pub(crate) struct Caller<'a> {
    pub process: Process,
    /// The copy that it works in, and the project that this stands for.
    pub copy: Option<(&'a Path, &'a Path)>,
    pub is_writable: &'a dyn Fn(&Path) -> bool,
}

impl Caller<'_> {
    /// Where Collie finds the file that the caller has for the project's `path`.
    pub fn sees(&self, path: &Path) -> PathBuf {
        let in_copy = self.copy.and_then(|(copy, project)| Some(copy.join(path.strip_prefix(project).ok()?)));
        in_copy.unwrap_or_else(|| self.process.sees(path))
    }

    /// Whether it is git or one of its helpers, from a place that no command can have written. `git clean` does
    /// not count, as it deletes a nested repository like any other folder.
    pub fn is_git(&self) -> bool {
        let Some(program) = self.process.program() else { return false };
        let name = program.file_name().unwrap_or_default().as_encoded_bytes();
        (name == b"git" || name.starts_with(b"git-")) && !(self.is_writable)(&program) && !self.cleans()
    }

    fn cleans(&self) -> bool {
        let line = self.process.command_line();
        let mut words = line.split(|byte| *byte == 0).skip(1);
        while let Some(word) = words.next() {
            match word {
                b"-C" | b"-c" | b"--git-dir" | b"--work-tree" | b"--namespace" => drop(words.next()),
                _ if word.starts_with(b"-") => {}
                verb => return verb == b"clean",
            }
        }
        false
    }
}
