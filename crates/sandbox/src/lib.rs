//! Confines one command: Landlock on Linux, `sandbox-exec` on macOS. Windows has no sandbox.
//!
//! A [`Reach`] is first turned into a plan of canonical paths that is the same on every system, and
//! each back end then says that plan in its own terms. On Linux an [`Overlay`] can also show the command
//! other files at the project's path.

#[cfg(windows)]
mod absent;
#[cfg(unix)]
mod caches;
#[cfg(unix)]
mod git;
mod hidden;
#[cfg(target_os = "linux")]
mod linux;
mod overlay;
#[cfg(unix)]
mod plan;
#[cfg(all(unix, any(not(target_os = "linux"), test)))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "only the profile can be tested on Linux"))]
mod seatbelt;
mod watched;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use collie_protocol::{Confinement, Watcher};

#[cfg(windows)]
use absent::Backend;
pub use hidden::{folders_for_copies, hidden_paths};
#[cfg(target_os = "linux")]
use linux::Backend;
pub use overlay::Overlay;
#[cfg(all(unix, not(target_os = "linux")))]
use seatbelt::Backend;
pub use watched::{Watched, can_watch};

/// What confined commands may touch.
#[derive(Debug, Clone)]
pub struct Reach {
    pub root: PathBuf,
    /// Nothing but the temp folder is writable.
    pub read_only: bool,
    pub home: PathBuf,
    pub temp: PathBuf,
    pub state_dir: PathBuf,
    /// More paths to write to. A socket named here may be connected to.
    pub writable: Vec<PathBuf>,
    /// Paths that stay readable even inside a hidden folder.
    pub readable: Vec<PathBuf>,
    pub network: bool,
    /// The commands' environment, which says where the caches are and, by `PATH`, which will be needed.
    pub variables: Vec<(OsString, OsString)>,
    /// Hears of each change to a file before it is made, where [`can_watch`] holds.
    pub watcher: Option<Arc<dyn Watcher>>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot set up the sandbox: {step}: {cause}. Fix that, or set SANDBOX=off to run without one")]
pub struct SandboxError {
    step: String,
    cause: String,
}

#[cfg(unix)]
impl SandboxError {
    fn new(step: impl Into<String>, cause: impl ToString) -> Self {
        Self { step: step.into(), cause: cause.to_string() }
    }
}

/// Keep it until its commands have ended: dropping it removes a temp folder that had to move.
#[derive(Debug)]
pub struct Sandbox(Backend);

impl Sandbox {
    /// `None` if this system has no sandbox.
    pub fn prepare(reach: &Reach) -> Result<Option<Self>, SandboxError> {
        Self::prepare_hiding(reach, &[])
    }

    /// Also keeps `secrets` from commands, beside the usual homes of keys.
    pub fn prepare_hiding(reach: &Reach, secrets: &[PathBuf]) -> Result<Option<Self>, SandboxError> {
        Ok(Backend::prepare(reach, secrets)?.map(Self))
    }

    /// Variables that confined commands need on top of their own.
    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.0.env()
    }

    /// What the user should be told, if everyday commands will not work in this workspace.
    pub fn caveat(&self) -> Option<String> {
        self.0.caveat()
    }
}

impl Confinement for Sandbox {
    fn name(&self) -> &'static str {
        Backend::NAME
    }

    fn launcher(&self) -> Vec<OsString> {
        self.0.launcher()
    }

    fn apply(&self, command: &mut Command) -> io::Result<()> {
        self.0.apply(command)
    }
}
