//! The chat in a terminal.
//!
//! `conversation` is the chat itself: it takes what was typed, has `engine` run it, and has `render` turn
//! the events into lines. Two faces show those lines: `inline`, with an editor and a live area under the
//! terminal's own scrollback, and `repl`, which only prints.

mod conversation;
mod engine;
mod inline;
mod model;
mod render;
mod repl;
pub mod setup;
mod signals;
pub mod words;

use std::io::{self, IsTerminal};

use collie_host::terminal::{self, write as print};
use collie_runtime::{Host, StartError, Task};

use crate::conversation::Conversation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Face {
    /// Falls back to `Lines` on a terminal that cannot move its cursor.
    Inline,
    Lines,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Left,
    /// By a signal, or because the terminal went away.
    Interrupted,
}

/// Whether a person is at both ends.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Chats until the user leaves. Every turn is like `task`, whose text, if it has any, is the first.
pub fn chat(host: Host, task: Task, face: Face) -> Result<Ending, StartError> {
    words::speak_for(&host);
    let is_inline = face == Face::Inline && is_attended() && can_move_cursor(&host);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ending = runtime.block_on(async {
        let conversation = Conversation::open(host, task)?;
        Ok(if is_inline { inline::run(conversation).await? } else { repl::run(conversation).await? })
    });
    runtime.shutdown_background();
    ending
}

fn can_move_cursor(host: &Host) -> bool {
    terminal::understands_escapes(host.environment.text("TERM"))
}

fn wants_colour(host: &Host) -> bool {
    io::stdout().is_terminal() && can_move_cursor(host) && host.environment.get("NO_COLOR").is_none()
}

/// Prints a line, with its colours or without. A closed pipe is not an error.
fn print_line(line: &str, colour: bool) {
    let line = if colour { line.into() } else { collie_protocol::text::plain(line) };
    print(&format!("{line}\n"));
}
