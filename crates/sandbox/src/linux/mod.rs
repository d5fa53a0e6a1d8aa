//! The Linux back end: Landlock for files, sockets and signals, and seccomp to turn the network off.

mod enter;
pub(crate) mod mount;
mod network;
mod refusals;
mod rules;
pub(crate) mod watch;

use std::ffi::{CString, OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use seccompiler::BpfProgram;
use tempfile::TempDir;

use crate::caches::Made;
use crate::caches::redirected::is_of_use;
use crate::plan::Plan;
use crate::{Reach, SandboxError};
use refusals::{Refusals, Terminal};
use rules::Rules;

/// The first version refuses every rename across folders, which breaks most builds.
const OLDEST_USABLE_ABI: libc::c_long = 2;

pub(crate) fn has_landlock() -> bool {
    enter::landlock_abi() >= OLDEST_USABLE_ABI
}

#[derive(Debug)]
pub(crate) struct Backend {
    reach: Reach,
    /// As things stood at first.
    outline: Plan,
    /// Built for the first command, and again once they are out of date.
    rules: Mutex<Option<(Arc<Plan>, Rules)>>,
    made: OnceLock<Made>,
    network_filter: Option<Arc<BpfProgram>>,
    moved_temp: Option<TempDir>,
}

impl Backend {
    pub const NAME: &str = "landlock";

    pub fn prepare(reach: &Reach) -> Result<Option<Self>, SandboxError> {
        if !has_landlock() {
            return Ok(None);
        }
        let mut outline = Plan::of(reach)?;
        let mut moved_temp = None;
        // Landlock cannot leave a hole in a folder where new files may be made.
        if outline.holds_protected(&outline.temp) {
            let folder =
                tempfile::Builder::new().prefix("collie-").tempdir_in(&outline.temp).map_err(|cause| {
                    SandboxError::new(format!("making a folder in {}", outline.temp.display()), cause)
                })?;
            outline.temp = folder.path().into();
            moved_temp = Some(folder);
        }
        let network_filter = if reach.network { None } else { Some(Arc::new(network::filter()?)) };
        let (reach, rules, made) = (reach.clone(), Mutex::default(), OnceLock::new());
        Ok(Some(Self { reach, outline, rules, made, network_filter, moved_temp }))
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.moved_temp.iter().map(|folder| ("TMPDIR".into(), folder.path().into())).collect()
    }

    pub fn caveat(&self) -> Option<String> {
        let root = &self.outline.root;
        let holes = self.outline.writable.contains(root).then(|| rules::holes(&self.outline))?;
        let inside = holes.iter().find(|hidden| hidden.starts_with(root) && *hidden != root)?;
        Some(format!(
            "The workspace holds {}, which is kept from commands, so they cannot add or remove entries \
             directly in {}. Work in a folder that holds no such file to lift this.",
            inside.display(),
            root.display()
        ))
    }

    pub fn launcher(&self) -> Vec<OsString> {
        Vec::new()
    }

    pub fn apply(&self, command: &mut Command) -> io::Result<()> {
        self.apply_with_mount(command, None)
    }

    /// Also lets the command write beneath `mounted`, a file system that it mounts as it starts.
    pub fn apply_with_mount(&self, command: &mut Command, mounted: Option<CString>) -> io::Result<()> {
        let mut built = self.rules.lock();
        let current = built
            .take()
            .filter(|(_, rules)| !rules.is_stale() && !crate::caches::may_need_a_new_cache(command));
        let (plan, rules) = built.insert(current.map_or_else(|| self.build(), Ok).map_err(io::Error::other)?);
        let refusals = Refusals {
            plan: plan.clone(),
            mounted: mounted.as_ref().map(|folder| OsStr::from_bytes(folder.to_bytes()).into()),
            repositories: self.reach.protected.repositories.clone(),
            terminals: Terminal::all(),
        };
        if let Some(mounted) = mounted {
            let rights = rules::write_rights_of(enter::landlock_abi());
            enter::grant_on_start(command, rules.descriptor.clone(), mounted, rights);
        }
        for (name, value) in &plan.variables {
            if is_of_use(name, command, &plan.root) {
                command.env(name, value);
            }
        }
        enter::on_start(command, rules.descriptor.clone(), self.network_filter.clone());
        watch::on_start(command, Some(refusals), self.reach.watcher.as_deref())
    }

    fn build(&self) -> Result<(Arc<Plan>, Rules), SandboxError> {
        let made = self.made.get_or_init(|| Made::join(&self.reach.state_dir));
        let plan = self.outline.with_caches(&self.reach, made);
        let rules = Rules::build(&plan)?;
        Ok((Arc::new(plan), rules))
    }
}
