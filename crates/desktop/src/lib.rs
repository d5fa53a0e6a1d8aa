//! Tools that read and operate native applications.
//!
//! `tools` reads a call and puts it to the policy. `driver` finds its target, goes down the ladder of layers and
//! reads the effect back, on a thread that `driver_thread` can walk away from. Only a `Backend` knows which system
//! this is.

mod backend;
mod clipboard;
mod driver;
mod driver_thread;
mod fault;
mod keys;
mod launch;
mod limit;
#[cfg(target_os = "linux")]
mod linux;
// It only runs other programs, so its own tests run on Linux too.
#[cfg(any(target_os = "macos", all(test, unix)))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod macos;
mod model;
mod naming;
mod operations;
mod select;
mod steps;
#[cfg(test)]
mod tests;
mod tools;
mod view;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use collie_host::Environment;
use collie_protocol::ToolSource;

#[cfg(target_os = "linux")]
use self::linux::connect;
#[cfg(target_os = "macos")]
use self::macos::connect;
#[cfg(windows)]
use self::windows::connect;

#[derive(Clone)]
pub struct Setup {
    /// Names the display and the bus. Launched apps inherit it, so it must hold no keys.
    pub environment: Environment,
    /// Where launched apps start.
    pub cwd: PathBuf,
    /// How long an app may take over one answer.
    pub patience: Duration,
    /// Marks an app's text as data.
    pub fence: fn(&str) -> String,
}

/// The `desktop_*` tools. Nothing is started or connected until one is called.
pub fn control(setup: Setup) -> Arc<dyn ToolSource> {
    Arc::new(tools::Source::new("desktop", setup, Arc::new(connect)))
}

/// The `screenshot` tool, which the user consents to separately.
pub fn capture(setup: Setup) -> Arc<dyn ToolSource> {
    Arc::new(tools::Source::new("screenshot", setup, Arc::new(connect)))
}
