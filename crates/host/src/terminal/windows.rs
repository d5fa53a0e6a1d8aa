//! The console, switched to the escape sequences of a terminal in both directions.
#![allow(unsafe_code)]

use std::io::{self, BufRead, Write};
use std::os::windows::io::AsRawHandle;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use windows::Win32::System::Console::{
    CONSOLE_MODE, CONSOLE_SCREEN_BUFFER_INFO, ENABLE_ECHO_INPUT, ENABLE_LINE_INPUT, ENABLE_PROCESSED_INPUT,
    ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_INPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING,
    FlushConsoleInputBuffer, GetConsoleMode, GetConsoleScreenBufferInfo, INPUT_RECORD, KEY_EVENT,
    PeekConsoleInputW, ReadConsoleInputW, SetConsoleMode,
};
use windows::Win32::System::Pipes::PeekNamedPipe;
use windows::Win32::System::Threading::WaitForSingleObject;
use windows::Win32::UI::Input::KeyboardAndMouse::VK_MENU;

use super::{CTRL_C, Size};
use crate::win32::{failure, handle};

/// Held between looking at the console's queue and taking from it.
static QUEUE: Mutex<()> = Mutex::new(());

/// None if `stream` is no console.
pub fn size(stream: impl AsRawHandle) -> Option<Size> {
    let mut screen = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: `screen` outlives the call.
    unsafe { GetConsoleScreenBufferInfo(handle(&stream), &mut screen) }.ok()?;
    let (window, span) = (screen.srWindow, |from: i16, to: i16| usize::from(to.abs_diff(from)) + 1);
    Some(Size { columns: span(window.Left, window.Right), rows: span(window.Top, window.Bottom) })
}

/// `term` is the variable of that name, which a console does not set. This also turns escapes on.
pub fn understands_escapes(term: Option<&str>) -> bool {
    fn turn_on(stream: &impl AsRawHandle) -> bool {
        let escapes = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;
        mode_of(stream).and_then(|mode| set_mode(stream, mode | escapes)).is_ok()
    }
    term != Some("dumb") && turn_on(&io::stdout()) | turn_on(&io::stderr())
}

/// To standard output, at once.
pub fn write(text: &str) {
    let mut stdout = io::stdout().lock();
    crate::output::result(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()));
}

/// Waits up to `patience` until something has been typed or piped, or the input has ended.
pub fn has_input(patience: Duration) -> io::Result<bool> {
    let (started, is_console) = (Instant::now(), mode_of(&io::stdin()).is_ok());
    loop {
        if if is_console { has_character()? } else { !is_empty_pipe() } {
            return Ok(true);
        }
        match patience.saturating_sub(started.elapsed()) {
            Duration::ZERO => return Ok(false),
            left if is_console => {
                // SAFETY: the handle is the console's.
                unsafe { WaitForSingleObject(handle(&io::stdin()), left.as_millis().clamp(1, 1000) as u32) };
            }
            left => std::thread::sleep(left.min(Duration::from_millis(5))),
        }
    }
}

/// What standard input has next, which from a console that is not raw is one line. Empty at its end.
pub fn read() -> io::Result<Vec<u8>> {
    if mode_of(&io::stdin()).is_ok_and(|mode| !mode.contains(ENABLE_LINE_INPUT)) {
        return read_keys();
    }
    let mut stdin = io::stdin().lock();
    let bytes = stdin.fill_buf()?.to_vec();
    stdin.consume(bytes.len());
    Ok(bytes)
}

/// Prints `prompt`, and reads a line without showing it.
pub fn read_unseen(prompt: &str) -> io::Result<Vec<u8>> {
    let original = Modes::change(CONSOLE_MODE(0))?;
    write(prompt);
    let gather = || {
        let mut line = String::new();
        loop {
            for key in String::from_utf8_lossy(&read_keys()?).chars() {
                match key {
                    '\r' | '\n' => return Ok((line + "\n").into_bytes()),
                    '\x08' | '\x7f' => drop(line.pop()),
                    key if key == char::from(CTRL_C) => return Ok(vec![CTRL_C]),
                    key => line.push(key),
                }
            }
        }
    };
    let line = gather();
    original.restore().and(line)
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

/// The console's modes as they were.
pub struct Modes(CONSOLE_MODE);

impl Modes {
    /// Each key is then read as it is pressed, and none is shown or becomes a signal.
    pub fn make_raw() -> io::Result<Self> {
        Self::change(ENABLE_VIRTUAL_TERMINAL_INPUT)
    }

    /// Unread input goes too, or the shell would get the tail of a key's sequence.
    pub fn restore(self) -> io::Result<()> {
        discard_input();
        set_mode(&io::stdin(), self.0)
    }

    fn change(added: CONSOLE_MODE) -> io::Result<Self> {
        let original = mode_of(&io::stdin())?;
        let cooked = ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT | ENABLE_PROCESSED_INPUT;
        set_mode(&io::stdin(), original & !cooked | added).map(|()| Self(original))
    }
}

/// Waits for keys without taking any, so that an editor can have the console between two waits.
pub struct Keyboard(());

impl Keyboard {
    pub fn new() -> io::Result<Self> {
        mode_of(&io::stdin()).map(|_| Self(()))
    }

    pub async fn until_pressed(&self) -> io::Result<()> {
        // A wait on a thread cannot be called off, so each is short.
        while !has_input(Duration::ZERO)? {
            tokio::task::spawn_blocking(|| has_input(Duration::from_millis(100))).await??;
        }
        Ok(())
    }
}

fn mode_of(stream: &impl AsRawHandle) -> io::Result<CONSOLE_MODE> {
    let mut mode = CONSOLE_MODE::default();
    // SAFETY: `mode` outlives the call.
    unsafe { GetConsoleMode(handle(stream), &mut mode) }.map(|()| mode).map_err(failure)
}

fn set_mode(stream: &impl AsRawHandle, mode: CONSOLE_MODE) -> io::Result<()> {
    // SAFETY: the call fails harmlessly if the stream is no console.
    unsafe { SetConsoleMode(handle(stream), mode) }.map_err(failure)
}

/// A file, or a pipe that has closed, is not.
fn is_empty_pipe() -> bool {
    let mut waiting = 0;
    // SAFETY: `waiting` outlives the call.
    unsafe { PeekNamedPipe(handle(&io::stdin()), None, 0, None, Some(&mut waiting), None) }.is_ok()
        && waiting == 0
}

/// Drops the events ahead of the first character, such as releases and focus, which also wake a wait.
fn has_character() -> io::Result<bool> {
    let _turn = QUEUE.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let (mut next, mut count) = ([INPUT_RECORD::default()], 0);
        // SAFETY: both outlive the call.
        unsafe { PeekConsoleInputW(handle(&io::stdin()), &mut next, &mut count) }.map_err(failure)?;
        if count == 0 || !typed(&next[0]).is_empty() {
            return Ok(count > 0);
        }
        take_event()?;
    }
}

fn read_keys() -> io::Result<Vec<u8>> {
    let mut units: Vec<u16> = Vec::new();
    // The two halves of a character come as two events.
    while units.last().is_none_or(|unit| (0xd800..0xdc00).contains(unit)) || has_character()? {
        units.extend(typed(&take_event()?));
    }
    Ok(String::from_utf16_lossy(&units).into_bytes())
}

fn take_event() -> io::Result<INPUT_RECORD> {
    let (mut next, mut count) = ([INPUT_RECORD::default()], 0);
    // SAFETY: both outlive the call.
    unsafe { ReadConsoleInputW(handle(&io::stdin()), &mut next, &mut count) }.map_err(failure)?;
    Ok(next[0])
}

fn typed(event: &INPUT_RECORD) -> Vec<u16> {
    // SAFETY: every part of the union is plain numbers.
    let (key, unit) = unsafe { (event.Event.KeyEvent, event.Event.KeyEvent.uChar.UnicodeChar) };
    // A character that is entered by its number comes with the release of Alt.
    let is_typing = key.bKeyDown.as_bool() || key.wVirtualKeyCode == VK_MENU.0;
    let counts = u32::from(event.EventType) == KEY_EVENT && is_typing && unit != 0;
    vec![unit; if counts { key.wRepeatCount.max(1).into() } else { 0 }]
}
