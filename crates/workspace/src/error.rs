use std::io;
use std::path::{Path, PathBuf};

use collie_protocol::text::some_of;

use crate::CheckpointId;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} was written by a newer Collie; upgrade to use it", .0.display())]
    Newer(PathBuf),
    #[error("{} is not a git repository, so there is no revision to compare with", .0.display())]
    NotARepository(PathBuf),
    #[error("{0}")]
    Git(String),
    #[error("tree {0} is no longer stored")]
    UnknownTree(String),
    #[error("there is no checkpoint {0}")]
    UnknownCheckpoint(String),
    /// Names the paths where they are known, and else the content's hash.
    #[error("no copy was kept of {}", some_of(.0))]
    NotKept(Vec<String>),
    #[error("there is too little free space to save a copy of {0}")]
    NoRoom(String),
    #[error("the run of checkpoint {0} is still at work. Wait for it, or stop it")]
    AtWork(CheckpointId),
    #[error("{0:?} is not a path inside the workspace")]
    BadPath(String),
}

/// Says what was being done, and to which path, when a system call failed.
pub trait IoContext<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.into(), cause: cause.into() })
    }
}
