//! Tells a [`Watcher`] of the files that a command changes. Only Linux lets an ordinary user do that.

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::Arc;

use collie_protocol::{Confinement, Watcher};

/// Whether confined commands are watched on this system.
pub fn can_watch() -> bool {
    #[cfg(target_os = "linux")]
    return crate::linux::has_landlock() && crate::linux::watch::is_available();
    #[cfg(not(target_os = "linux"))]
    false
}

/// Watches a program that brings a sandbox of its own, and keeps it from nothing but gaining privileges.
#[derive(Debug)]
pub struct Watched(pub Arc<dyn Watcher>);

impl Confinement for Watched {
    fn name(&self) -> &'static str {
        "none"
    }

    fn launcher(&self) -> Vec<OsString> {
        Vec::new()
    }

    #[cfg(target_os = "linux")]
    fn apply(&self, command: &mut Command) -> io::Result<()> {
        crate::linux::watch::on_start(command, None, Some(&*self.0))
    }

    #[cfg(not(target_os = "linux"))]
    fn apply(&self, _: &mut Command) -> io::Result<()> {
        Ok(())
    }
}
