//! Collie's ends of a child's pipes, for async code.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(windows)]
pub use system::share;
pub use system::{Receiver, Sender, receiver, sender};
