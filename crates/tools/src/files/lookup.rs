//! From the path that a model wrote to the file that it meant.
//!
//! The workspace is searched only after the path as written has failed.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use collie_protocol::CancellationToken;
use collie_protocol::text::some_of;

use super::{Files, disk};
use crate::text::fold_char;

/// Bounds the time spent on a wrong path in a huge workspace.
const MAX_FILES_SEARCHED: usize = 100_000;
const MAX_PATH_BYTES: usize = 4096;

#[derive(Debug)]
pub(crate) struct Target {
    /// Absolute, with its links intact, for policy to judge.
    pub path: PathBuf,
    pub real: PathBuf,
    /// As the model should write it.
    pub name: String,
    /// A line that opens the result if another path was taken, and otherwise empty.
    pub note: String,
}

impl Files {
    /// `written`, whether or not it exists.
    pub(crate) fn literal(&self, written: &str) -> Result<Target, String> {
        if written.len() > MAX_PATH_BYTES || written.contains('\0') {
            return Err("that path is not valid: it is too long or holds a NUL.".into());
        }
        if written.starts_with("~/") {
            return Err("`~` is not expanded here. Give the full path.".into());
        }
        Ok(self.target(self.cwd().join(written).components().collect(), String::new()))
    }

    /// `written` if it exists, or else the one file in the workspace that it obviously means.
    pub(crate) fn existing(&self, written: &str) -> Result<Target, String> {
        let target = self.literal(written)?;
        if !is_missing(&target.path) || self.is_hidden(&target.real) {
            return Ok(target);
        }
        if let Some(path) = self.look_alike(&target.path).or_else(|| self.by_ending(&target.path)) {
            return Ok(self.instead(written, path));
        }
        let namesakes = self.namesakes(&target.path);
        match self.obvious(&target.path, &namesakes) {
            Some(path) => Ok(self.instead(written, path.clone())),
            None if namesakes.is_empty() => {
                Err(format!("{written} does not exist. Find the file with glob."))
            }
            None => {
                let names: Vec<String> = namesakes.iter().map(|path| self.name_of(path)).collect();
                Err(format!("{written} does not exist. Did you mean {}?", some_of(&names)))
            }
        }
    }

    /// Where to write. Only a path in a home or top folder that does not exist is taken for a slip, and
    /// only for a file that the model has read: any other may be meant as a new file.
    pub(crate) fn destination(&self, written: &str) -> Result<Target, String> {
        let target = self.literal(written)?;
        let nearest = target.path.ancestors().position(|folder| !is_missing(folder));
        let is_invented = nearest
            .filter(|up| *up > 1)
            .and_then(|up| target.path.ancestors().nth(up))
            .is_some_and(|folder| is_top_or_homes(folder) && !folder.starts_with(&self.0.root));
        let meant = is_invented.then(|| self.by_ending(&target.path)).flatten();
        Ok(match meant.filter(|path| self.0.seen.contains(&disk::real_path(path))) {
            Some(path) => self.instead(written, path),
            None => target,
        })
    }

    fn target(&self, path: PathBuf, note: String) -> Target {
        Target { real: disk::real_path(&path), name: self.name_of(&path), path, note }
    }

    fn instead(&self, written: &str, path: PathBuf) -> Target {
        let note = format!("[{written} does not exist; used {}]\n", self.name_of(&path));
        self.target(path, note)
    }

    /// A name in the same folder that differs only by characters that look the same.
    fn look_alike(&self, path: &Path) -> Option<PathBuf> {
        let folded =
            |path: &Path| Some(path.file_name()?.to_str()?.chars().map(fold_char).collect::<String>());
        let wanted = folded(path)?;
        let siblings = path.parent()?.read_dir().ok()?.flatten().map(|entry| entry.path());
        only(siblings.filter(|sibling| !is_missing(sibling) && folded(sibling).as_ref() == Some(&wanted)))
    }

    /// The longest ending of `path` that is a file from the working folder or the root.
    fn by_ending(&self, path: &Path) -> Option<PathBuf> {
        let written = self.as_written(path);
        // In a folder that exists, only the whole path counts: `tests/util.py` does not mean `util.py`.
        let tries = if path.parent().is_some_and(is_missing) { usize::MAX } else { 1 };
        let names: Vec<_> = written.iter().collect();
        let endings = (0..names.len()).take(tries).map(|start| names[start..].iter().collect::<PathBuf>());
        let endings = endings.filter(|ending| !ending.iter().any(|name| name == ".."));
        let mut paths = endings.flat_map(|ending| [self.cwd().join(&ending), self.0.root.join(&ending)]);
        paths.find(|path| path.is_file() && !self.is_hidden(path))
    }

    fn namesakes(&self, path: &Path) -> Vec<PathBuf> {
        let never = CancellationToken::new();
        let files = self.walk(&self.0.root, None, &never).take(MAX_FILES_SEARCHED);
        files.filter(|file| file.file_name() == path.file_name() && !is_missing(file)).collect()
    }

    /// The one namesake that shares the longest ending with `path`.
    fn obvious<'a>(&self, path: &Path, namesakes: &'a [PathBuf]) -> Option<&'a PathBuf> {
        let written = self.as_written(path);
        let shared =
            |file: &Path| file.iter().rev().zip(written.iter().rev()).take_while(|(a, b)| a == b).count();
        let most = namesakes.iter().map(|file| shared(file)).max()?;
        let best = only(namesakes.iter().filter(|file| shared(file) == most))?;
        (best.ends_with(written) || path.parent().is_some_and(is_missing)).then_some(best)
    }

    fn as_written<'a>(&self, path: &'a Path) -> &'a Path {
        let bases = [self.cwd(), &self.0.root, path.ancestors().last().unwrap_or(path)];
        bases.iter().find_map(|base| path.strip_prefix(base).ok()).unwrap_or(path)
    }
}

fn is_top_or_homes(folder: &Path) -> bool {
    let is_homes = folder.ends_with("home") || folder.ends_with("Users");
    folder.parent().is_none_or(|above| is_homes && above.parent().is_none())
}

fn is_missing(path: &Path) -> bool {
    path.metadata().is_err_and(|cause| matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
