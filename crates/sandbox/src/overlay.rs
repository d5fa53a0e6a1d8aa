//! Shows one command other files at a folder's path, while every other process goes on seeing the real ones.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use collie_protocol::Confinement;

use crate::Sandbox;
#[cfg(target_os = "linux")]
use crate::linux::mount;

/// An overlay file system on `root`, in a mount namespace of the command's own. All paths are absolute.
#[derive(Debug, Clone)]
pub struct Overlay {
    /// It shows through wherever `upper` has nothing, and is never written to.
    pub root: PathBuf,
    /// It is laid over `root`, and takes every write.
    pub upper: PathBuf,
    /// An empty folder beside `upper`, for the kernel. It must be emptied again between commands.
    pub work: PathBuf,
    /// Folders that stay the real ones, even if they lie inside `root`.
    pub shared: Vec<PathBuf>,
    /// Where the command starts. It is made if the overlay lacks it.
    pub cwd: PathBuf,
}

impl Overlay {
    /// Mounts it in a process that then ends at once. A system may grant the namespace and refuse the mount,
    /// so only trying tells. `work` is left used.
    pub fn try_out(&self) -> io::Result<()> {
        mount::try_out(self)
    }

    /// Starts a command in the overlay, and then in `sandbox`, which lets it write to the overlay. The
    /// sandbox must confine no other command.
    pub fn around(self, sandbox: Option<Sandbox>) -> impl Confinement {
        Overlaid { overlay: self, sandbox }
    }
}

#[derive(Debug)]
struct Overlaid {
    overlay: Overlay,
    sandbox: Option<Sandbox>,
}

impl Confinement for Overlaid {
    fn name(&self) -> &'static str {
        self.sandbox.as_ref().map_or("none", Confinement::name)
    }

    fn launcher(&self) -> Vec<OsString> {
        self.sandbox.iter().flat_map(Confinement::launcher).collect()
    }

    fn apply(&self, command: &mut Command) -> io::Result<()> {
        mount::on_start(command, &self.overlay, self.sandbox.as_ref())
    }
}

#[cfg(not(target_os = "linux"))]
mod mount {
    use super::{Command, Overlay, Sandbox, io};

    pub fn try_out(_: &Overlay) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn on_start(_: &mut Command, _: &Overlay, _: Option<&Sandbox>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
