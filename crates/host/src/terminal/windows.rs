//! The Windows console. Crossterm reads its keys; lines and pipes are read here.
#![allow(unsafe_code)]

use std::io::{self, BufRead, IsTerminal, Write};
use std::time::{Duration, Instant};

use crossterm::event::{self, KeyCode, KeyModifiers};
pub use crossterm::terminal::enable_raw_mode as make_raw;
use windows::Win32::System::Console::{FlushConsoleInputBuffer, INPUT_RECORD, KEY_EVENT, PeekConsoleInputW};
use windows::Win32::System::Pipes::PeekNamedPipe;

use super::CTRL_C;
use crate::win32::{failure, handle};

/// `term` is the variable of that name, which a console does not set. This also turns escapes on.
pub fn understands_escapes(term: Option<&str>) -> bool {
    term != Some("dumb") && crossterm::ansi_support::supports_ansi()
}

/// To standard output, at once.
pub fn write(text: &str) {
    let mut stdout = io::stdout().lock();
    crate::output::result(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()));
}

/// Waits up to `patience` until something has been typed or piped, or the input has ended.
pub fn has_input(patience: Duration) -> io::Result<bool> {
    let started = Instant::now();
    loop {
        let has_input = if io::stdin().is_terminal() { has_character()? } else { !is_empty_pipe() };
        if has_input || started.elapsed() >= patience {
            return Ok(has_input);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// What standard input has next, which from a console is one line. Empty at its end.
pub fn read() -> io::Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    let bytes = stdin.fill_buf()?.to_vec();
    stdin.consume(bytes.len());
    Ok(bytes)
}

/// Prints `prompt`, and reads a line without showing it.
pub fn read_unseen(prompt: &str) -> io::Result<Vec<u8>> {
    make_raw()?;
    write(prompt);
    let gather = || {
        let mut line = String::new();
        loop {
            let Some(key) = event::read()?.as_key_press_event() else { continue };
            match key.code {
                KeyCode::Enter => return Ok((line + "\n").into_bytes()),
                KeyCode::Backspace => drop(line.pop()),
                KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return Ok(vec![CTRL_C]),
                code => line.extend(code.as_char()),
            }
        }
    };
    let line = gather();
    super::restore().and(line)
}

/// Forgets what was typed and not yet read.
pub fn discard_input() {
    // SAFETY: the call fails harmlessly if the input is no console.
    let _ = unsafe { FlushConsoleInputBuffer(handle(&io::stdin())) };
}

/// Windows has no job control, so this returns at once.
pub fn suspend() -> io::Result<()> {
    Ok(())
}

/// Waits for input in short spells, so that an editor can have the console between two waits.
pub struct Keyboard(());

impl Keyboard {
    pub fn new() -> io::Result<Self> {
        Ok(Self(()))
    }

    /// Returns when there is a key to read or the window has a new size.
    pub async fn until_event(&mut self) -> io::Result<()> {
        // A wait on a thread cannot be called off. A resized window does not always raise an event.
        let size = super::size_of(io::stdout());
        let wait = || tokio::task::spawn_blocking(|| event::poll(Duration::from_millis(100)));
        while !wait().await?? && super::size_of(io::stdout()) == size {}
        Ok(())
    }
}

/// A file, or a pipe that has closed, is not.
fn is_empty_pipe() -> bool {
    let mut waiting = 0;
    // SAFETY: `waiting` outlives the call.
    unsafe { PeekNamedPipe(handle(&io::stdin()), None, 0, None, Some(&mut waiting), None) }.is_ok()
        && waiting == 0
}

/// The console's queue also holds releases of keys and changes of focus, which are not input.
fn has_character() -> io::Result<bool> {
    let (mut queued, mut count) = ([INPUT_RECORD::default(); 64], 0);
    // SAFETY: both outlive the call.
    unsafe { PeekConsoleInputW(handle(&io::stdin()), &mut queued, &mut count) }.map_err(failure)?;
    Ok(queued.iter().take(count as usize).any(|event| {
        // SAFETY: every part of the union is plain numbers.
        u32::from(event.EventType) == KEY_EVENT && unsafe { event.Event.KeyEvent.bKeyDown.as_bool() }
    }))
}
