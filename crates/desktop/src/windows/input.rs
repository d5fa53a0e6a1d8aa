//! The keyboard and mouse, through `SendInput`.

use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::{self as system, *};
use windows::Win32::UI::WindowsAndMessaging::{
    GetSystemMetrics, SM_SWAPBUTTON, SetCursorPos, WHEEL_DELTA, WindowFromPoint,
};

use super::messages::Messenger;
use super::{boundary, frames, hwnd};
use crate::backend::{Devices, Held, Input};
use crate::fault::{Fault, Result};
use crate::keys::Key;
use crate::model::{Point, Window};
use crate::operations::Button;

/// Input waits in a queue, behind any question that the next step asks.
const SETTLING: std::time::Duration = std::time::Duration::from_millis(100);

pub(super) struct SendInput {
    pub messenger: Messenger,
}

fn keyboard(key: u16, scan: u16, flags: KEYBD_EVENT_FLAGS, is_down: bool) -> INPUT {
    let flags = if is_down { flags } else { flags | KEYEVENTF_KEYUP };
    let ki = KEYBDINPUT { wVk: VIRTUAL_KEY(key), wScan: scan, dwFlags: flags, ..Default::default() };
    INPUT { r#type: INPUT_KEYBOARD, Anonymous: INPUT_0 { ki } }
}

fn mouse(flags: MOUSE_EVENT_FLAGS, data: i32) -> INPUT {
    let mi = MOUSEINPUT { dwFlags: flags, mouseData: data as u32, ..Default::default() };
    INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }
}

fn virtual_key(key: u16, is_down: bool) -> INPUT {
    // Without the flag, these are taken for the number pad's.
    let is_extended = matches!(key, 0x21..=0x28 | 0x2d | 0x2e | 0x5b | 0x5d);
    // SAFETY: it takes only numbers.
    let scan = unsafe { MapVirtualKeyW(key.into(), MAPVK_VK_TO_VSC) } as u16;
    keyboard(key, scan, if is_extended { KEYEVENTF_EXTENDEDKEY } else { KEYBD_EVENT_FLAGS(0) }, is_down)
}

fn unicode(character: char, states: &[bool]) -> Vec<INPUT> {
    let mut units = [0; 2];
    let units = character.encode_utf16(&mut units).iter();
    units
        .flat_map(|unit| states.iter().map(|is_down| keyboard(0, *unit, KEYEVENTF_UNICODE, *is_down)))
        .collect()
}

fn hold(held: Held, is_down: bool) -> Vec<INPUT> {
    let mut keys = match held {
        Held::Button(button) => return vec![mouse(button_flag(button, is_down), 0)],
        Held::Key(Key::Named(named)) => vec![named.virtual_key],
        Held::Key(Key::Function(number)) => vec![VK_F1.0 + u16::from(number) - 1],
        // A layout with no Latin letters still has these keys, and shortcuts go by them.
        Held::Key(Key::Char(letter @ 'a'..='z')) => vec![letter.to_ascii_uppercase() as u16],
        Held::Key(Key::Char(character)) => {
            // SAFETY: it takes only a number.
            match u16::try_from(character).map(|unit| unsafe { VkKeyScanW(unit) }) {
                Ok(found @ 0..0x100) => vec![found as u16],
                Ok(found @ 0x100..0x200) => vec![VK_SHIFT.0, found as u16 & 0xff],
                _ => return unicode(character, &[is_down]),
            }
        }
    };
    if !is_down {
        keys.reverse();
    }
    keys.into_iter().map(|key| virtual_key(key, is_down)).collect()
}

fn button_flag(button: Button, is_down: bool) -> MOUSE_EVENT_FLAGS {
    // SAFETY: it takes only a number.
    let is_left_handed = unsafe { GetSystemMetrics(SM_SWAPBUTTON) } != 0;
    let (down, up) = match (button, is_left_handed) {
        (Button::Middle, _) => (MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP),
        (Button::Left, false) | (Button::Right, true) => (MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP),
        _ => (MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP),
    };
    if is_down { down } else { up }
}

impl Devices for SendInput {
    fn method(&self) -> &'static str {
        "SendInput"
    }

    fn begin(&mut self, window: &Window) -> Result<()> {
        boundary::check(window)?;
        // A hung app would get the input whenever it woke up.
        self.messenger.ping(hwnd(window))?;
        frames::raise(&self.messenger, hwnd(window))
    }

    fn reaches(&mut self, window: &Window, point: Option<Point>) -> Result<bool> {
        // SAFETY: it takes only numbers.
        let under = point.map(|Point { x, y }| unsafe { WindowFromPoint(POINT { x, y }) });
        Ok(frames::pid(frames::top(under.unwrap_or_else(frames::foreground))) == window.pid)
    }

    fn send(&mut self, input: Input) -> Result<()> {
        let events = match input {
            Input::Press(held) => hold(held, true),
            Input::Release(held) => hold(held, false),
            Input::Text(character) => unicode(character, &[true, false]),
            Input::Move(Point { x, y }) => {
                // SAFETY: it takes only numbers. It is exact to the pixel, where an absolute move is rounded.
                unsafe { SetCursorPos(x, y) }?;
                vec![mouse(MOUSEEVENTF_MOVE, 0)]
            }
            Input::Wheel(right, down) => {
                let turns = [(MOUSEEVENTF_HWHEEL, right), (MOUSEEVENTF_WHEEL, -down)].into_iter();
                turns
                    .filter(|turn| turn.1 != 0)
                    .map(|(axis, notches)| mouse(axis, notches * WHEEL_DELTA as i32))
                    .collect()
            }
        };
        // SAFETY: the size is that of the slice's items.
        match unsafe { system::SendInput(&events, size_of::<INPUT>() as i32) } as usize == events.len() {
            true => Ok(()),
            false => Err(Fault::Boundary("Windows blocked the input.".into())),
        }
    }

    fn end(&mut self) {
        std::thread::sleep(SETTLING);
    }
}
