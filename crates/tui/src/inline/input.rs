//! Reads the keyboard without a thread, so that it costs nothing while idle and `$EDITOR` can have it. It
//! keeps what arrived together in one piece, which is how an unmarked paste is told from typing.

use std::io;
use std::time::Duration;

use collie_host::terminal::Keyboard;
use crossterm::event;

use super::keys::{Key, join_unmarked_paste};

/// Given no time at all, crossterm does not look for input.
const GLANCE: Duration = Duration::from_micros(20);
/// How long the next line of an unmarked paste may take to come.
const PASTE_GAP: Duration = Duration::from_millis(10);

/// Waits for keys, and gives none if the window was resized. Nothing is lost if the wait is given up.
pub(super) async fn next_keys(keyboard: &mut Keyboard) -> io::Result<Vec<Key>> {
    keyboard.until_event().await?;
    let (mut keys, mut has_line_end) = (Vec::new(), false);
    loop {
        let patience = if has_line_end && keys.len() > 1 { PASTE_GAP } else { GLANCE };
        // The first look can run out of time before it starts, if the system pauses this thread.
        if !event::poll(patience)? && !event::poll(patience)? {
            return Ok(join_unmarked_paste(keys));
        }
        keys.extend(Key::of(event::read()?));
        has_line_end |= matches!(keys.last(), Some(Key::Enter | Key::NewLine));
    }
}
