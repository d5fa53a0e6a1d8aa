//! How the binary adds features, such as the browser, that this crate does not know of.

use std::path::Path;
use std::sync::Arc;

use collie_host::Environment;
use collie_protocol::{Message, Mode, Tool, ToolSource};
use collie_sandbox::Hidden;

use crate::{ChatHandle, Limits};

/// Each method is called once as a run is assembled, and must start nothing.
pub trait Extension: Send + Sync {
    /// Tools that the model loads by name.
    fn tools(&self, _run: &RunScope<'_>) -> Vec<Arc<dyn Tool>> {
        Vec::new()
    }

    /// Sets of tools that act outside the project. Each is told when the run begins and ends. Plan mode has none.
    fn sources(&self, _run: &RunScope<'_>) -> Vec<Arc<dyn ToolSource>> {
        Vec::new()
    }

    /// Finds notes to go with the task, other than those that `history` already has.
    fn recall(&self, _run: &RunScope<'_>, _history: &[Message]) -> Option<Recall> {
        None
    }
}

/// Takes the task, and may block. Gives how many notes it found, and the text that holds them.
pub type Recall = Box<dyn FnOnce(&str) -> Result<Option<(usize, String)>, String> + Send + Sync>;

/// What an extension is told of a run.
pub struct RunScope<'a> {
    pub mode: Mode,
    pub limits: &'a Limits,
    pub root: &'a Path,
    /// The user's own workspace, where `root` is a copy or a worktree of it.
    pub origin: &'a Path,
    pub cwd: &'a Path,
    /// Free of secrets.
    pub environment: &'a Environment,
    pub hidden: Hidden,
    /// None for a run that stands alone.
    pub chat: Option<&'a ChatHandle>,
}
