//! Skills, and the packages that bring skills, hooks and connections.
//!
//! A package is data. It is known by the digest of its bytes, does nothing until that digest is approved,
//! and stops the moment that its bytes or its approval change.

mod active;
mod lifecycle;
mod package;
mod registry;
mod scaffold;
mod skills;

pub use active::{Active, Lease};
pub use lifecycle::Library;
#[cfg(any(test, fuzzing))]
pub use package::fuzz;
pub use package::{Auth, Connection, Manifest, Package, Plan, Signer};
pub use registry::{AuditRecord, Installed, PublisherKey, Record, Registry, Trust};
pub use scaffold::scaffold;
pub use skills::{Search, Skill, Skills};

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error(transparent)]
    File(#[from] collie_host::FileError),
    /// Says why, and what to do instead.
    #[error("{0}")]
    Refused(String),
}
