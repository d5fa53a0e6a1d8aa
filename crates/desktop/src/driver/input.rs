//! Simulated input. It goes only to the app that was named, and whatever goes down comes up again.

use std::time::Duration;

use super::Driver;
use crate::backend::{Devices, Held, Input};
use crate::fault::{Fault, Result};
use crate::keys::{Chord, ENTER, Key, Named, TAB};
use crate::limit::Limit;
use crate::model::{Done, Layer, Point, Rect, Window};
use crate::operations::{Button, MouseOp};
use crate::steps::{Drag, ImageSize, Mouse, Press};

/// Apps take a drag for one only if they see the pointer on its way.
const DRAG_MOVES: i32 = 12;
const DRAG_PAUSE: Duration = Duration::from_millis(15);

pub(super) struct Hands<'a> {
    devices: &'a mut dyn Devices,
    window: &'a Window,
    limit: &'a Limit,
    held: Vec<Held>,
    has_acted: bool,
}

impl Hands<'_> {
    fn send(&mut self, input: Input) -> Result<()> {
        self.limit.check()?;
        if let Input::Press(held) = input {
            self.held.push(held);
        }
        self.has_acted |= !matches!(input, Input::Move(_));
        self.devices.send(input)
    }

    fn release_all(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(held) = self.held.pop() {
            outcome = outcome.and(self.devices.send(Input::Release(held)));
        }
        outcome
    }

    fn aim(&mut self, point: Option<Point>) -> Result<()> {
        match (self.devices.reaches(self.window, point)?, point) {
            (true, _) => Ok(()),
            (false, None) => {
                Err(Fault::failed("another window has the keyboard, so no more keys were sent."))
            }
            (false, Some(_)) => Err(Fault::failed("that point is off the screen, or under another window.")),
        }
    }

    pub fn chord(&mut self, keys: &[Key]) -> Result<()> {
        self.aim(None)?;
        keys.iter().try_for_each(|key| self.send(Input::Press(Held::Key(*key))))?;
        self.release_all()
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        text.replace("\r\n", "\n").chars().try_for_each(|character| match character {
            '\n' | '\r' => self.chord(&[Key::Named(&ENTER)]),
            '\t' => self.chord(&[Key::Named(&TAB)]),
            other => self.aim(None).and_then(|()| self.send(Input::Text(other))),
        })
    }

    pub fn click(&mut self, point: Point, button: Button, times: u8) -> Result<()> {
        self.aim(Some(point))?;
        self.send(Input::Move(point))?;
        (0..times)
            .try_for_each(|_| self.send(Input::Press(Held::Button(button))).and_then(|()| self.release_all()))
    }
}

impl Drop for Hands<'_> {
    fn drop(&mut self) {
        let _ = self.release_all();
        self.devices.end();
    }
}

impl Driver {
    pub(super) fn simulate(
        &mut self,
        layer: Layer,
        window: &Window,
        act: impl FnOnce(&mut Hands<'_>) -> Result<()>,
    ) -> Result<Done> {
        let devices = self.backend.devices()?;
        devices.begin(window)?;
        let mut hands = Hands { devices, window, limit: &self.limit, held: Vec::new(), has_acted: false };
        match act(&mut hands) {
            Ok(()) => Ok(layer.by(hands.devices.method())),
            Err(fault) if hands.has_acted => Err(match fault.after_sending() {
                unanswered @ Fault::Unanswered(_) => unanswered,
                other => Fault::Unanswered(format!("stopped part of the way through: {other}")),
            }),
            Err(fault) => Err(fault),
        }
    }

    pub(super) fn bring_forward(&mut self, window: &Window) -> Result<()> {
        self.simulate(Layer::Keyboard, window, |_| Ok(()))?;
        // An app tells of its focus a moment after its window has it.
        self.limit.pause(if window.is_active { Duration::ZERO } else { self.backend.reaction_time() / 4 })
    }

    pub(super) fn tap(&mut self, window: &Window, key: &'static Named) -> Result<Done> {
        self.simulate(Layer::Keyboard, window, |hands| hands.chord(&[Key::Named(key)]))
    }

    pub(super) fn press(&mut self, window: &Window, press: &Press) -> Result<Done> {
        let Chord(keys) = press.key.parse().map_err(Fault::Failed)?;
        self.simulate(Layer::Keyboard, window, |hands| {
            (0..press.repeat.unwrap_or(1).max(1)).try_for_each(|_| hands.chord(&keys))
        })
    }

    pub(super) fn mouse(&mut self, window: &Window, mouse: &Mouse) -> Result<Done> {
        self.backend.devices()?;
        let point = on_screen(window.rect, (mouse.x, mouse.y), mouse.image)?;
        let button = mouse.button.unwrap_or(Button::Left);
        self.simulate(Layer::Mouse, window, |hands| match mouse.op() {
            MouseOp::Click => hands.click(point, button, 1),
            MouseOp::DoubleClick => hands.click(point, button, 2),
            MouseOp::Move => hands.click(point, button, 0),
            MouseOp::Scroll => {
                hands.click(point, button, 0)?;
                hands.send(Input::Wheel(mouse.dx.unwrap_or(0).into(), mouse.dy.unwrap_or(0).into()))
            }
        })
    }

    pub(super) fn drag(&mut self, window: &Window, drag: &Drag) -> Result<Done> {
        self.backend.devices()?;
        let from = on_screen(window.rect, (drag.x, drag.y), drag.image)?;
        let to = on_screen(window.rect, (drag.to_x, drag.to_y), drag.image)?;
        self.simulate(Layer::Mouse, window, |hands| {
            hands.aim(Some(to))?;
            hands.aim(Some(from))?;
            hands.send(Input::Move(from))?;
            hands.send(Input::Press(Held::Button(drag.button.unwrap_or(Button::Left))))?;
            for moves in 1..=DRAG_MOVES {
                let along = |start: i32, end: i32| start + (end - start) * moves / DRAG_MOVES;
                hands.send(Input::Move(Point { x: along(from.x, to.x), y: along(from.y, to.y) }))?;
                hands.limit.pause(DRAG_PAUSE)?;
            }
            hands.release_all()
        })
    }
}

impl Mouse {
    pub fn op(&self) -> MouseOp {
        self.op.unwrap_or(if self.dx.or(self.dy).is_some() { MouseOp::Scroll } else { MouseOp::Click })
    }
}

/// Where a point of the window is, or of a screenshot of it.
pub(super) fn on_screen(window: Rect, (x, y): (f64, f64), image: ImageSize) -> Result<Point> {
    let real = (f64::from(window.width), f64::from(window.height));
    let (width, height) = match (image.image_width, image.image_height) {
        (None, None) => real,
        (Some(width), Some(height)) if width >= 1.0 && height >= 1.0 => (width, height),
        _ => return Err(Fault::failed("give both `image_width` and `image_height`, as the screenshot did.")),
    };
    if !(0.0..width).contains(&x) || !(0.0..height).contains(&y) {
        return Err(Fault::Failed(format!("{x}, {y} is outside the window, which is {width} by {height}.")));
    }
    // A pixel of a shrunken picture stands for several, and its middle is the best of them.
    let scaled = |at: f64, seen: f64, real: f64| ((at.floor() + 0.5) * real / seen) as i32;
    Ok(Point {
        x: window.x.saturating_add(scaled(x, width, real.0)),
        y: window.y.saturating_add(scaled(y, height, real.1)),
    })
}
