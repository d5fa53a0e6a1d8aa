use std::path::PathBuf;

use rusqlite::ErrorCode;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no session `{0}`. See `collie sessions list`.")]
    UnknownSession(String),
    #[error("more than one session starts with `{0}`. See `collie sessions list`.")]
    AmbiguousSession(String),
    #[error("session {0} is in use by another Collie. Wait for it, or use `collie sessions fork {0}`.")]
    SessionInUse(String),
    #[error("{} was written by a newer Collie. Update Collie; the file has not been changed.", .0.display())]
    Newer(PathBuf),
    #[error("cannot use the journal {}: {cause}. {advice}", path.display())]
    Unusable { path: PathBuf, cause: String, advice: &'static str },
}

/// What went wrong, before it is known which file it went wrong with.
pub(crate) struct Fault {
    cause: String,
    advice: &'static str,
}

const FULL: &str = "Free some disk space and try again; the steps saved so far are intact.";
const DAMAGED: &str = "Move the file away to start a new journal.";
const UNWRITABLE: &str = "Check that its folder is writable and its disk has room, or set COLLIE_STATE_DIR.";

impl Fault {
    pub(crate) fn still_in_log() -> Self {
        let cause =
            "the session is deleted, but another program is reading the log that still holds its text";
        Self { cause: cause.into(), advice: "The log is cleared once every Collie has ended." }
    }

    pub(crate) fn at(self, path: impl Into<PathBuf>) -> StoreError {
        StoreError::Unusable { path: path.into(), cause: self.cause, advice: self.advice }
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        let advice = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => FULL,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => DAMAGED,
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "Close whatever else has it open.",
            _ => UNWRITABLE,
        };
        Self { cause: error.to_string(), advice }
    }
}

impl From<rusqlite_migration::Error> for Fault {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self { cause: other.to_string(), advice: DAMAGED },
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        let advice = if error.kind() == std::io::ErrorKind::StorageFull { FULL } else { UNWRITABLE };
        Self { cause: error.to_string(), advice }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self { cause: format!("an entry is unreadable ({error})"), advice: "Start a new session." }
    }
}
