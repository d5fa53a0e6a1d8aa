//! The environment and sandbox that commands run in. Checks get the same ones as a worker's commands.

use std::sync::Arc;

use collie_host::{Environment, Processes, Shell};
use collie_protocol::Confinement;
use collie_sandbox::{Reach, Sandbox, SandboxError};

#[derive(Debug, Clone)]
pub struct Conditions {
    /// Free of secrets.
    pub environment: Environment,
    /// None if the user turned the sandbox off.
    pub reach: Option<Reach>,
}

impl Conditions {
    /// Whether confined commands announce each file that they change.
    pub fn is_watched(&self) -> bool {
        self.reach.as_ref().is_some_and(|reach| reach.watcher.is_some()) && collie_sandbox::can_watch()
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.reach
            .as_ref()
            .is_some_and(|reach| Sandbox::prepare(reach).is_ok_and(|sandbox| sandbox.is_some()))
    }

    /// A shell, and the sandbox that confines it if there is one.
    pub fn shell(&self, processes: &Processes) -> Result<(Shell, Option<Arc<Sandbox>>), SandboxError> {
        let sandbox = self.reach.as_ref().map(Sandbox::prepare).transpose()?.flatten().map(Arc::new);
        let mut environment = self.environment.clone();
        for (name, value) in sandbox.iter().flat_map(|sandbox| sandbox.env()) {
            environment.set(name, value);
        }
        let confinement = sandbox.clone().map(|sandbox| sandbox as Arc<dyn Confinement>);
        Ok((Shell::new(environment, confinement, processes.clone()), sandbox))
    }
}
