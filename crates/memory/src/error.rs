use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A note or a file of them is at fault, and nothing was stored.
    #[error("{0}")]
    Refused(String),
    #[error("{} was written by a newer Collie. Update Collie; the file has not been changed.", .0.display())]
    Newer(PathBuf),
    #[error("cannot use memory.db in Collie's folder: {0}. If it is damaged, move it away to start afresh.")]
    Database(#[from] rusqlite::Error),
    #[error("cannot write {}: {cause}.", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot use the memory model: {0}. `collie mem reembed` checks its files and mends them.")]
    Model(String),
    #[error("cannot download the memory model: {0}. Search by keyword works without it.")]
    Download(String),
}

impl Error {
    pub(crate) fn model(cause: impl ToString) -> Self {
        Self::Model(cause.to_string())
    }
}
