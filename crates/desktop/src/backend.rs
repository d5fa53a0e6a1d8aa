//! What a system has to provide. A backend lives on one thread, and may block.

use std::sync::Arc;
use std::time::Duration;

use image::RgbImage;

use crate::Setup;
use crate::fault::{Fault, Result};
use crate::keys::Key;
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Point, Rect, Window};
use crate::operations::{Button, Pattern, Win32};

/// A walk of one window stops here.
pub(crate) const MAX_CONTROLS: usize = 3000;
pub(crate) const MAX_DEPTH: usize = 60;
/// How much of a control's text is fetched for a listing, and how much when it is read.
pub(crate) const VALUE_CHARS: usize = 200;
pub(crate) const TEXT_CHARS: usize = 1_000_000;

pub(crate) type Connect = Arc<dyn Fn(&Setup, Limit) -> Result<Box<dyn Backend>> + Send + Sync>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Action<'a> {
    Click,
    /// Gives it the keyboard.
    Focus,
    Read,
    SetText(&'a str),
    SetNumber(f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Focus,
    Minimize,
    Maximize,
    Restore,
    Close,
    Place(Rect),
}

/// How a control is best clicked. A toolkit's own action may do less than a click, or leave the app unreadable.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Route {
    Layers,
    Mouse,
    /// [`Backend::reveal`], and then Enter.
    Keys,
}

pub(crate) trait Backend {
    fn windows(&mut self) -> Result<(Vec<Window>, Done)>;

    /// In reading order. Items of closed menus are many, so they come only if asked for.
    fn controls(&mut self, window: &Window, with_menus: bool) -> Result<(Vec<Control>, Done)>;

    /// One control as it is now.
    fn control(&mut self, window: &Window, key: &str) -> Result<Control> {
        self.controls(window, true)?.0.into_iter().find(|control| control.key == key).ok_or_else(Fault::gone)
    }

    /// The layers above simulated input, the highest first.
    fn layers(&self) -> &'static [Layer];

    fn act(&mut self, layer: Layer, window: &Window, control: &Control, action: Action<'_>) -> Result<Done>;

    /// Without a control, it is for the window itself.
    fn pattern(&mut self, _window: &Window, _control: Option<&Control>, _call: &Pattern) -> Result<Done> {
        Err(Fault::unsupported("this system has no such patterns. Use desktop_click or desktop_type."))
    }

    fn win32(&mut self, _window: &Window, _control: &Control, _call: &Win32) -> Result<Done> {
        Err(Fault::unsupported("desktop_win32 works only on Windows. Use desktop_click or desktop_type."))
    }

    /// Where a walk of one window stops.
    fn max_controls(&self) -> usize {
        MAX_CONTROLS
    }

    /// How long an app is given to show what an action did.
    fn reaction_time(&self) -> Duration {
        Duration::from_millis(600)
    }

    fn is_dialog(&mut self, _window: &Window) -> Result<bool> {
        Ok(false)
    }

    /// Where the app has menus or drop-downs open, whether or not it lists their items.
    fn popups(&mut self, _window: &Window) -> Result<Vec<Rect>> {
        Ok(Vec::new())
    }

    /// A spreadsheet's cell by an address such as B7, in view or not.
    fn cell(&mut self, _sheet: &Control, _address: &str) -> Result<Option<Control>> {
        Ok(None)
    }

    fn route(&mut self, _control: &Control) -> Result<Route> {
        Ok(Route::Layers)
    }

    /// Opens the menu or drop-down that holds the item, and highlights the item if it can.
    fn reveal(&mut self, _item: &Control) -> Result<()> {
        Err(Fault::unsupported("this system cannot open a menu at an item."))
    }

    /// None where items are not controls, and only [`Self::menu`] reaches them.
    fn menu_item(&mut self, _window: &Window, _path: &[String]) -> Result<Option<Control>> {
        Ok(None)
    }

    fn menu(&mut self, _window: &Window, _path: &[String]) -> Result<Done> {
        Err(Fault::unsupported("this system has no menus. Use desktop_click."))
    }

    fn change(&mut self, window: &Window, change: Change) -> Result<Done>;

    fn devices(&mut self) -> Result<&mut dyn Devices>;

    fn clipboard(&mut self) -> Result<&mut arboard::Clipboard>;

    /// Exactly the window's rectangle, or else the whole screen.
    fn capture(&mut self, window: Option<&Window>) -> Result<(RgbImage, Done)>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Input {
    Press(Held),
    Release(Held),
    /// A character, whatever the keyboard's layout.
    Text(char),
    Move(Point),
    /// Notches to the right and down.
    Wheel(i32, i32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Held {
    Key(Key),
    Button(Button),
}

/// The real keyboard and mouse, which go to whatever is in front.
pub(crate) trait Devices {
    fn method(&self) -> &'static str;

    /// Brings the window to the front, and fails unless it is there and answering.
    fn begin(&mut self, window: &Window) -> Result<()>;

    /// Whether the window's app is the one that would get a key, or a click at `point`.
    fn reaches(&mut self, window: &Window, point: Option<Point>) -> Result<bool>;

    fn send(&mut self, input: Input) -> Result<()>;

    /// Puts back whatever sending changed.
    fn end(&mut self) {}
}
