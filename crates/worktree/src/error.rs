pub(crate) use collie_workspace::IoContext;

use crate::Unsaved;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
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
