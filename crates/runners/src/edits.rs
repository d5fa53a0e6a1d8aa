//! Files that a worker reads and changes with its own tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_host::RealPath;
use collie_protocol::{Effect, EventKind, Halt};
use similar::TextDiff;

use crate::turn::Turn;

const MAX_DIFFED_BYTES: u64 = 1 << 20;

/// A file that is about to change.
pub(crate) struct Watched {
    path: PathBuf,
    before: Before,
}

enum Before {
    Content(String),
    /// The program said what it changes.
    Diff(String),
}

/// What one of a worker's own file tools is about to do.
pub(crate) enum Access<'a> {
    Read,
    Search,
    Overwrite(&'a str),
    /// Pairs of old and new text.
    Replace(Vec<(&'a str, &'a str)>),
}

impl Watched {
    pub fn now(path: PathBuf) -> Self {
        Self { before: Before::Content(content(&path)), path }
    }

    pub fn with_diff(path: PathBuf, diff: String) -> Self {
        Self { path, before: Before::Diff(diff) }
    }

    pub fn effect(&self) -> Effect {
        let preview = if let Before::Diff(diff) = &self.before { diff.clone() } else { String::new() };
        Effect::Write { path: self.path.clone(), preview }
    }

    pub fn edit(self, root: &Path) -> EventKind {
        let diff = match self.before {
            Before::Content(old) => diff(&old, &content(&self.path)),
            Before::Diff(diff) => diff,
        };
        let side = |sign| diff.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)).collect();
        let path = collie_host::disk::slashed(self.path.strip_prefix(root).unwrap_or(&self.path));
        EventKind::Edit { path, old: side('-'), new: side('+'), diff, warning: None }
    }
}

impl Turn<'_> {
    /// Rules on the call `id` of a file tool. The inner error is the reason for refusing it.
    pub async fn permit_access(
        &mut self,
        id: &str,
        tool: &str,
        path: PathBuf,
        access: Access<'_>,
    ) -> Result<Result<(), String>, Halt> {
        let preview = match access {
            Access::Read => return self.permit(tool, &Effect::Read { path }).await,
            Access::Search => {
                // A search opens everything beneath, so it is ruled on as a read of any secret there.
                let real = path.real_path().unwrap_or_else(|_| path.clone());
                let secret =
                    self.setup.hidden.existing().into_iter().find(|secret| secret.starts_with(&real));
                let path = secret.unwrap_or(path);
                return self.permit(tool, &Effect::Read { path }).await;
            }
            Access::Overwrite(new) => diff(&content(&path), new),
            Access::Replace(pairs) => {
                let old = content(&path);
                let new = pairs.iter().fold(old.clone(), |text, (old, new)| text.replacen(old, new, 1));
                diff(&old, &new)
            }
        };
        self.watched.insert(id.into(), vec![Watched::now(path.clone())]);
        self.permit(tool, &Effect::Write { path, preview }).await
    }
}

/// Empty for anything but a text file of modest size.
fn content(path: &Path) -> String {
    let is_modest = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_DIFFED_BYTES);
    is_modest.then(|| fs::read_to_string(path).ok()).flatten().unwrap_or_default()
}

pub(crate) fn diff(old: &str, new: &str) -> String {
    TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(old, new).unified_diff().to_string()
}
