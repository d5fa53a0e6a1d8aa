//! The Linux back end: Landlock for files, sockets and signals, and seccomp to turn the network off.

mod enter;
pub(crate) mod mount;
mod network;
mod rules;
pub(crate) mod watch;

use std::ffi::{CString, OsString};
use std::io;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use collie_protocol::Watcher;
use seccompiler::BpfProgram;
use tempfile::TempDir;

use crate::plan::Plan;
use crate::{Reach, SandboxError};
use rules::Rules;

/// The first version refuses every rename across folders, which breaks most builds.
const OLDEST_USABLE_ABI: libc::c_long = 2;

pub(crate) fn has_landlock() -> bool {
    enter::landlock_abi() >= OLDEST_USABLE_ABI
}

#[derive(Debug)]
pub(crate) struct Backend {
    plan: Plan,
    rules: Mutex<Rules>,
    network_filter: Option<Arc<BpfProgram>>,
    moved_temp: Option<TempDir>,
    watcher: Option<Arc<dyn Watcher>>,
}

impl Backend {
    pub const NAME: &str = "landlock";

    pub fn prepare(reach: &Reach, secrets: &[std::path::PathBuf]) -> Result<Option<Self>, SandboxError> {
        if !has_landlock() {
            return Ok(None);
        }
        let mut plan = Plan::of(reach)?.hiding(secrets);
        let mut moved_temp = None;
        // Landlock cannot leave a hole in a folder where new files may be made.
        if rules::holds_protected(&plan, &plan.temp) {
            let folder =
                tempfile::Builder::new().prefix("collie-").tempdir_in(&plan.temp).map_err(|cause| {
                    SandboxError::new(format!("making a folder in {}", plan.temp.display()), cause)
                })?;
            plan.temp = folder.path().into();
            moved_temp = Some(folder);
        }
        let rules = Mutex::new(Rules::build(&plan)?);
        let network_filter = if plan.network { None } else { Some(Arc::new(network::filter()?)) };
        Ok(Some(Self { plan, rules, network_filter, moved_temp, watcher: reach.watcher.clone() }))
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.moved_temp.iter().map(|folder| ("TMPDIR".into(), folder.path().into())).collect()
    }

    pub fn caveat(&self) -> Option<String> {
        let root = &self.plan.root;
        let inside = self.plan.hidden.iter().find(|hidden| hidden.starts_with(root) && *hidden != root)?;
        self.plan.writable.contains(root).then(|| {
            format!(
                "The workspace holds {}, which is kept from commands, so they cannot add or remove entries \
                 directly in {}. Work in a folder of the project's own to lift this.",
                inside.display(),
                root.display()
            )
        })
    }

    pub fn launcher(&self) -> Vec<OsString> {
        Vec::new()
    }

    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        self.apply_with_mount(command, None)
    }

    /// Also lets the command write beneath `mounted`, a file system that it mounts as it starts.
    pub fn apply_with_mount(&self, command: &mut Command, mounted: Option<CString>) -> io::Result<()> {
        let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        if rules.is_stale() {
            *rules = Rules::build(&self.plan).map_err(io::Error::other)?;
        }
        if let Some(mounted) = mounted {
            let rights = rules::write_rights_of(enter::landlock_abi());
            enter::grant_on_start(command, rules.descriptor(), mounted, rights);
        }
        enter::on_start(command, rules.descriptor(), self.network_filter.clone());
        self.watcher.as_deref().map_or(Ok(()), |watcher| watch::on_start(command, watcher))
    }
}
