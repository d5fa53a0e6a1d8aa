//! The terminal, or the Windows console, and standard input. Nothing here is buffered.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{
    Keyboard, discard_input, has_input, make_raw, read, read_unseen, suspend, understands_escapes, write,
};
pub use terminal_size::terminal_size_of as size_of;

/// What [`read_unseen`] ends with if the user gave up.
pub const CTRL_C: u8 = 3;

/// Undoes [`make_raw`]. Unread input is dropped, or the shell would get the tail of a key's sequence.
pub fn restore() -> std::io::Result<()> {
    discard_input();
    crossterm::terminal::disable_raw_mode()
}
