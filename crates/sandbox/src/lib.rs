//! Confines one command: Landlock on Linux, `sandbox-exec` on macOS. Windows has no sandbox.
//!
//! A [`Reach`] is first turned into a plan of canonical paths that is the same on every system, and
//! each back end then says that plan in its own terms. On Linux an [`Overlay`] can also show the command
//! other files at the project's path.
//!
//! [`Hidden`] and [`Repositories`] work on every system, with a sandbox or without.

#[cfg(windows)]
mod absent;
mod caches;
mod git;
mod hidden;
#[cfg(target_os = "linux")]
mod linux;
mod overlay;
mod paths;
#[cfg(unix)]
mod plan;
mod repositories;
#[cfg(all(unix, any(not(target_os = "linux"), test)))]
#[cfg_attr(target_os = "linux", expect(dead_code, reason = "only the profile can be tested on Linux"))]
mod seatbelt;
#[cfg(unix)]
mod substitutes;
mod watched;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use collie_protocol::{Confinement, Watcher};

#[cfg(windows)]
use absent::Backend;
pub use caches::remove_unused_caches;
pub use git::config::{git_setting, git_setting_runs_code};
pub use hidden::{DenyRules, Hidden, Hiding, PatternError, folders_for_copies, places_of_settings};
#[cfg(target_os = "linux")]
use linux::Backend;
pub use overlay::Overlay;
pub use repositories::{Permit, Repositories, repositories_at};
#[cfg(all(unix, not(target_os = "linux")))]
use seatbelt::Backend;
pub use watched::{Watched, can_watch};

/// What confined commands may touch.
#[derive(Debug, Clone, Default)]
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
    pub protected: Protected,
}

/// What is kept from commands, beside the home folder's private files.
#[derive(Debug, Clone, Default)]
pub struct Protected {
    pub secrets: Vec<PathBuf>,
    pub denied: DenyRules,
    pub repositories: Option<Repositories>,
}

impl Reach {
    /// The workspace and the temp folder are writable, the network is off, and there are no variables.
    pub fn new(root: PathBuf, home: PathBuf, temp: PathBuf, state_dir: PathBuf) -> Self {
        Self { root, home, temp, state_dir, ..Self::default() }
    }

    /// Npm reads its variables in either case, and so does Windows.
    fn variable(&self, name: &str) -> Option<&OsStr> {
        let found = self.variables.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_os_str())
    }

    /// The absolute paths that the variable `name` lists.
    fn paths_in(&self, name: &str) -> impl Iterator<Item = PathBuf> + use<'_> {
        self.variable(name).into_iter().flat_map(std::env::split_paths).filter(|path| path.is_absolute())
    }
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

/// Keep it until its commands have ended: dropping it removes a temp folder that had to move, and the
/// caches that were made for it and not used.
#[derive(Debug)]
pub struct Sandbox(Backend);

impl Sandbox {
    /// `None` if this system has no sandbox.
    pub fn prepare(reach: &Reach) -> Result<Option<Self>, SandboxError> {
        Ok(Backend::prepare(reach)?.map(Self))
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
