//! Reads the keyboard without a thread, so that it costs nothing while idle and `$EDITOR` can have it. It
//! keeps what arrived together in one piece, which is how an unmarked paste is told from typing.

use std::io;
use std::time::Duration;

use collie_host::terminal::{self, Keyboard};
use tokio::time::{Instant, timeout_at};

use super::keys::{Key, PASTE_END, PASTE_START, decode};

pub(crate) struct Input {
    keyboard: Keyboard,
    pending: Vec<u8>,
    /// When to stop waiting for the rest of what is pending.
    due: Instant,
}

impl Input {
    pub fn new() -> io::Result<Self> {
        Ok(Self { keyboard: Keyboard::new()?, pending: Vec::new(), due: Instant::now() })
    }

    /// None once the terminal has gone. Nothing is lost if the wait is given up.
    pub async fn keys(&mut self) -> Option<Vec<Key>> {
        loop {
            match self.pending.is_empty() {
                true => self.keyboard.until_pressed().await.ok()?,
                false if Instant::now() >= self.due && !has_input() => break,
                false => match timeout_at(self.due, self.keyboard.until_pressed()).await {
                    Ok(ready) => ready.ok()?,
                    Err(_) => break,
                },
            }
            while has_input() {
                self.pending.extend(terminal::read().ok().filter(|bytes| !bytes.is_empty())?);
            }
            self.due = Instant::now() + patience(&self.pending);
        }
        Some(decode(&String::from_utf8_lossy(&std::mem::take(&mut self.pending))))
    }
}

fn has_input() -> bool {
    terminal::has_input(Duration::ZERO).unwrap_or(false)
}

/// How long more of the same burst might take to come.
fn patience(pending: &[u8]) -> Duration {
    let text = String::from_utf8_lossy(pending);
    let is_cut_short = text.ends_with(char::REPLACEMENT_CHARACTER)
        || text.rsplit_once('\x1b').is_some_and(|(_, rest)| {
            rest.strip_prefix(['[', 'O']).unwrap_or(rest).chars().all(|c| (' '..='?').contains(&c))
        });
    Duration::from_millis(match () {
        () if text.rfind(PASTE_START) > text.rfind(PASTE_END) => 2000,
        () if is_cut_short => 30,
        () if pending.len() > 1 && text.contains(['\r', '\n']) => 20,
        () => 0,
    })
}
