//! The terminal's modes, which are put back however the chat ends.

use std::io;
use std::sync::Once;

use collie_host::terminal;
use crossterm::terminal::is_raw_mode_enabled;

use crate::print;

/// Bracketed paste, and keys such as Shift-Enter told apart. Key releases are never asked for.
/// Crossterm reads neither on Windows, where the console itself tells keys apart.
const ON: &str = if cfg!(windows) { "" } else { "\x1b[?2004h\x1b[>1u" };
const OFF: &str = "\x1b[<u\x1b[?2004l\x1b[?2026l\x1b[0m\x1b[?25h";
const PANICKED: i32 = 101;

/// The terminal is raw while this lives.
pub(crate) struct Raw(());

impl Raw {
    pub fn enter() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                print("\r\n\x1b[J");
                report(panic);
                // On any thread: a chat that has lost its engine or its terminal cannot go on.
                std::process::exit(PANICKED);
            }));
        });
        make_raw().map(Self)
    }

    /// Gives the terminal back for as long as `borrow` takes.
    pub fn lend<T>(&self, borrow: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        let result = borrow();
        make_raw().map(|()| result)
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        restore();
    }
}

fn make_raw() -> io::Result<()> {
    terminal::make_raw()?;
    print(ON);
    Ok(())
}

fn restore() {
    if is_raw_mode_enabled().unwrap_or(false) {
        print(OFF);
        let _ = terminal::restore();
    }
}
