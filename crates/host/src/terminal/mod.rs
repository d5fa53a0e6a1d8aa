//! The terminal, or the Windows console, and standard input. Nothing here is buffered.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{
    Keyboard, Modes, discard_input, has_input, read, read_unseen, size, suspend, understands_escapes, write,
};

/// What [`read_unseen`] ends with if the user gave up.
pub const CTRL_C: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}
