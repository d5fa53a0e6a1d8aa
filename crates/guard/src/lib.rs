//! The guard: Collie's gate inside a tool that Collie does not drive.
//!
//! [`Plan`] puts a hook into Claude Code, Codex, Pi or git, and takes it out again. An agent's hook comes back to
//! [`hook`], and git's to [`push`]. The runtime judges, and this crate only translates.

mod conversation;
mod file_edit;
pub mod hook;

mod plan;
pub mod push;
mod records;
mod site;
mod tools;

pub use conversation::refuse_to_a_guarded_agent;
pub use plan::{Action, Change, Plan, State, Status};
pub use site::{Scope, Site};
pub use tools::ToolName;

/// Ends every notice that Collie could not judge.
pub const NOT_VERIFIED: &str = "so nothing was verified";

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    File(#[from] collie_host::FileError),
    #[error(transparent)]
    Start(#[from] collie_runtime::StartError),
    #[error(transparent)]
    Journal(#[from] collie_store::StoreError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

type Result<T, E = GuardError> = std::result::Result<T, E>;
