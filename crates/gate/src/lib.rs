//! The gate: runs checks itself, on the trees that the question needs, and gives the verdict.
//!
//! It is told nothing by a worker but which reproductions to try. A [`Judgement`] can only be made here.

mod command;
mod conditions;
mod gate;
mod judgement;
mod passes;
mod pattern;
mod project_check;
mod reproduction;
mod run;
mod runner;
mod split;
pub mod stage;
mod trial;
mod user_check;
mod view;

use collie_protocol::CheckSource;
pub use conditions::Conditions;
pub use gate::{Checks, Gate, Setup};
pub use judgement::Judgement;
pub use passes::Passes;
pub use run::CheckRun;
pub use split::manifests::{graft as graft_manifest, is_manifest};
pub use split::names::{is_set_up, is_test};

/// A shell command that passes by exiting 0.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Check {
    pub command: String,
    /// The folder it runs in, from the top of the tree; empty for the top.
    pub dir: String,
    pub source: CheckSource,
}

#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Workspace(#[from] collie_workspace::Error),
    #[error(transparent)]
    Sandbox(#[from] collie_sandbox::SandboxError),
    #[error("cannot run the check: {0}")]
    Io(#[from] std::io::Error),
}

/// Runs file work off the async thread, so that events and cancellation keep flowing.
async fn blocking<T: Send + 'static, E: Into<GateError> + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, GateError> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::from)?.map_err(Into::into)
}
