//! What a person or the system may ask of a running Collie.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::Listener;
#[cfg(windows)]
pub(crate) use system::raise_terminate;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// Ctrl-C.
    Interrupt,
    /// TERM, or [`ask_to_stop`](crate::process::ask_to_stop).
    Terminate,
    /// QUIT, or Ctrl-Break on Windows.
    Quit,
    /// The terminal has closed.
    Hangup,
}
