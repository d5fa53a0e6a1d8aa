//! The keyboard and mouse, through XTEST. X11 has keys and no characters, so a character that the layout lacks is
//! lent an unused key for as long as the app takes to read it.

use std::collections::BTreeSet;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT,
    KeyButMask, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::display::Display;
use crate::backend::{Devices, Held, Input};
use crate::fault::{Fault, Result};
use crate::keys::{Key, SHIFT};
use crate::model::{Point, Window};
use crate::operations::Button;

const F1: u32 = 0xffbe;
const CAPS_LOCK: u32 = 0xffe5;
const UNICODE: u32 = 0x0100_0000;
/// The bits of the keyboard's state that pick a second or later layout.
const LAYOUT_BITS: u16 = 0x6000;

pub(super) struct Xtest {
    pub display: Display,
    window: u32,
    /// Each key's symbols, without shift and with it.
    layout: Vec<(u8, [u32; 2])>,
    is_first_layout: bool,
    unused: Vec<u8>,
    lent: Vec<(u8, u32)>,
    changed: BTreeSet<u8>,
    had_caps_lock: bool,
}

fn keysym(key: Key) -> u32 {
    match key {
        Key::Named(named) => named.keysym,
        Key::Function(number) => F1 + u32::from(number) - 1,
        Key::Char(latin @ ..='\u{ff}') => latin.into(),
        Key::Char(other) => UNICODE | u32::from(other),
    }
}

impl Xtest {
    pub fn new(display: Display) -> Self {
        let (layout, unused, lent, changed) = Default::default();
        Self {
            display,
            window: 0,
            layout,
            is_first_layout: true,
            unused,
            lent,
            changed,
            had_caps_lock: false,
        }
    }

    fn fake(&self, kind: u8, detail: u8, at: Point) -> Result<()> {
        let Display { connection, root, .. } = &self.display;
        let sent = connection.xtest_fake_input(kind, detail, 0, *root, at.x as i16, at.y as i16, 0);
        Ok(sent
            .map_err(|_| Fault::Boundary("this display does not take simulated input (XTEST).".into()))?
            .check()?)
    }

    fn assign(&self, code: u8, keysym: u32) -> Result<()> {
        Ok(self.display.connection.change_keyboard_mapping(1, code, 2, &[keysym; 2])?.check()?)
    }

    /// The key for a symbol, and whether it needs shift.
    fn place(&mut self, keysym: u32) -> Result<(u8, bool)> {
        let is_in_every_layout = (0xff00..=0xffff).contains(&keysym);
        let at_level = |level: usize| {
            self.layout.iter().find(|(_, symbols)| symbols[level] == keysym).map(|key| (key.0, level == 1))
        };
        let own = at_level(0).or_else(|| at_level(1)).filter(|_| self.is_first_layout || is_in_every_layout);
        if let Some(place) =
            own.or_else(|| self.lent.iter().find(|key| key.1 == keysym).map(|key| (key.0, false)))
        {
            return Ok(place);
        }
        if self.unused.is_empty() {
            self.display.catch_up(self.window)?;
            self.display.let_manager_catch_up()?;
            self.unused.extend(self.lent.drain(..).map(|(code, _)| code));
        }
        let code = self
            .unused
            .pop()
            .ok_or_else(|| Fault::failed("the keyboard has no unused key for that character."))?;
        self.lent.push((code, keysym));
        self.changed.insert(code);
        self.assign(code, keysym).map(|()| (code, false))
    }

    fn take_back(&mut self) {
        self.lent.clear();
        if !self.changed.is_empty() {
            std::mem::take(&mut self.changed)
                .into_iter()
                .for_each(|code| _ = self.assign(code, x11rb::NO_SYMBOL));
            let _ = self.display.let_manager_catch_up();
        }
    }

    fn key(&mut self, keysym: u32, is_down: bool) -> Result<()> {
        let (code, needs_shift) = self.place(keysym)?;
        let shift = needs_shift.then(|| self.place(SHIFT.keysym)).transpose()?.map(|(code, _)| code);
        let (kind, codes) = if is_down {
            (KEY_PRESS_EVENT, [shift, Some(code)])
        } else {
            (KEY_RELEASE_EVENT, [Some(code), shift])
        };
        codes.into_iter().flatten().try_for_each(|code| self.fake(kind, code, Point::default()))
    }

    fn tap(&mut self, keysym: u32) -> Result<()> {
        self.key(keysym, true).and_then(|()| self.key(keysym, false))
    }

    fn button(&self, number: u8, is_down: bool) -> Result<()> {
        self.fake(if is_down { BUTTON_PRESS_EVENT } else { BUTTON_RELEASE_EVENT }, number, Point::default())
    }

    fn hold(&mut self, held: Held, is_down: bool) -> Result<()> {
        match held {
            Held::Key(key) => self.key(keysym(key), is_down),
            Held::Button(button) => {
                let meant = match button {
                    Button::Left => 1,
                    Button::Middle => 2,
                    Button::Right => 3,
                };
                // A left-handed mouse has its buttons the other way round.
                let order = self.display.connection.get_pointer_mapping()?.reply()?.map;
                self.button(
                    order.iter().position(|it| *it == meant).map_or(meant, |at| at as u8 + 1),
                    is_down,
                )
            }
        }
    }
}

impl Devices for Xtest {
    fn method(&self) -> &'static str {
        "XTEST"
    }

    fn begin(&mut self, window: &Window) -> Result<()> {
        self.window = window.id as u32;
        self.display.raise(window)?;
        // A frozen app would get the input whenever it woke up.
        self.display.catch_up(self.window)?;
        let Display { connection, root, .. } = &self.display;
        let (first, last) = (connection.setup().min_keycode, connection.setup().max_keycode);
        let mapping =
            connection.get_keyboard_mapping(first, last.saturating_sub(first).saturating_add(1))?.reply()?;
        let keys = (first..=last).zip(mapping.keysyms.chunks(mapping.keysyms_per_keycode.max(1).into()));
        self.unused =
            keys.clone().filter(|(_, symbols)| symbols.iter().all(|it| *it == 0)).map(|key| key.0).collect();
        self.layout = keys
            .map(|(code, symbols)| (code, [0, 1].map(|at| symbols.get(at).copied().unwrap_or(0))))
            .collect();
        let state = connection.query_pointer(*root)?.reply()?.mask;
        self.is_first_layout = u16::from(state) & LAYOUT_BITS == 0;
        self.had_caps_lock = state.contains(KeyButMask::LOCK);
        if self.had_caps_lock { self.tap(CAPS_LOCK) } else { Ok(()) }
    }

    fn reaches(&mut self, window: &Window, point: Option<Point>) -> Result<bool> {
        match point {
            Some(point) => self.display.shows_at(window, point),
            None => Ok(u64::from(self.display.active()?) == window.id),
        }
    }

    fn send(&mut self, input: Input) -> Result<()> {
        match input {
            Input::Press(held) => self.hold(held, true),
            Input::Release(held) => self.hold(held, false),
            Input::Text(character) => self.tap(keysym(Key::Char(character))),
            Input::Move(point) => self.fake(MOTION_NOTIFY_EVENT, 0, point),
            Input::Wheel(right, down) => {
                let turns = [(4, -down), (5, down), (6, -right), (7, right)];
                let mut notches =
                    turns.into_iter().flat_map(|(number, times)| (0..times).map(move |_| number));
                notches.try_for_each(|number| {
                    self.button(number, true).and_then(|()| self.button(number, false))
                })
            }
        }
    }

    fn end(&mut self) {
        let _ = self.display.catch_up(self.window);
        if std::mem::take(&mut self.had_caps_lock) {
            let _ = self.tap(CAPS_LOCK);
        }
        self.take_back();
    }
}
