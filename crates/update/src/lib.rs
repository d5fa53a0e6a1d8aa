//! Finds a newer Collie, proves where it came from, and puts it in this one's place.
//!
//! [`Updater::install`] is the whole path: `feed`, then `proof`, then `installation`. Until the last rename,
//! nothing that the user runs has been touched. [`Residents`] then asks what was running to start again.

mod feed;
mod installation;
mod proof;
mod residents;
mod updater;

use std::io;
use std::path::Path;

use collie_host::FileError;
pub use semver::Version;

pub use crate::feed::Release;
pub use crate::installation::Installation;
pub use crate::residents::{Residence, Resident, Residents, Wish};
pub use crate::updater::{Installed, LastCheck, Updater};

#[derive(Debug, thiserror::Error)]
pub enum UpdateError {
    /// Something that the user has to set or do first.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Feed(String),
    #[error("the update was refused, and nothing was changed: {0}.")]
    Untrusted(String),
    #[error(transparent)]
    File(#[from] FileError),
}

type Result<T> = std::result::Result<T, UpdateError>;

/// The version of this program.
pub fn running_version() -> Version {
    Version::parse(env!("CARGO_PKG_VERSION")).unwrap_or(Version::new(0, 0, 0))
}

/// For `map_err`: names the file that an error is about.
fn about(path: &Path) -> impl Fn(io::Error) -> UpdateError {
    move |error| FileError::new(path, error).into()
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
