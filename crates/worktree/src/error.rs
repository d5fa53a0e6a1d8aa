use std::io;
use std::path::{Path, PathBuf};

use crate::Unsaved;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Record(#[from] collie_host::FileError),
    #[error(transparent)]
    Workspace(#[from] collie_workspace::Error),
    #[error("{0}")]
    Refused(String),
    #[error("a run is at work in the worktree {0}. Let it finish, or stop it, and try again.")]
    AtWork(String),
    #[error("the worktree holds {0}")]
    Unsaved(Box<Unsaved>),
}

/// Says what was being done, and to which path, when a system call failed.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.into(), cause })
    }
}
