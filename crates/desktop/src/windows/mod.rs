//! Windows: UI Automation, then MSAA, then messages to classic controls, then `SendInput`.
#![allow(unsafe_code, reason = "Windows has only a C interface")]

mod boundary;
mod capture;
mod classic;
mod frames;
mod input;
mod menu;
mod messages;
mod msaa;
mod patterns;
mod uia;

use std::collections::HashMap;

use image::RgbImage;
use windows::Win32::Foundation::{HWND, RECT};
use windows::Win32::System::Com::{COINIT_MULTITHREADED, CoInitializeEx};
use windows::Win32::UI::HiDpi::{DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetThreadDpiAwarenessContext};

use self::classic::Classic;
use self::messages::Messenger;
use self::msaa::Accessible;
use self::uia::{Automation, Element};
use crate::backend::{Action, Backend, Change, Devices, MAX_CONTROLS, MAX_DEPTH};
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Rect, Window};
use crate::operations::{Pattern, Win32, Win32Op, needed};
use crate::{Setup, clipboard};

/// Handles are let go of once this many have gathered. A control is then found again by its key.
const MAX_KEPT: usize = 10 * MAX_CONTROLS;

struct Windows {
    /// None where the system lacks it, as Wine does.
    automation: Option<Automation>,
    messenger: Messenger,
    input: input::SendInput,
    clipboard: clipboard::Kept,
    known: HashMap<String, Handle>,
}

/// A control, as the layer that found it knows it.
#[derive(Clone)]
enum Handle {
    Uia(Element),
    Msaa(Accessible),
    Classic(HWND),
}

pub(crate) fn connect(_setup: &Setup, limit: Limit) -> Result<Box<dyn Backend>> {
    // SAFETY: both affect only this thread, which is the worker's own. The second makes every place a real pixel.
    unsafe {
        let _ = CoInitializeEx(None, COINIT_MULTITHREADED);
        SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
    }
    let messenger = Messenger { limit: limit.clone() };
    Ok(Box::new(Windows {
        automation: Automation::new(limit),
        input: input::SendInput { messenger: messenger.clone() },
        messenger,
        clipboard: clipboard::Kept::default(),
        known: HashMap::new(),
    }))
}

fn hwnd(window: &Window) -> HWND {
    HWND(window.id as usize as _)
}

impl From<RECT> for Rect {
    fn from(RECT { left, top, right, bottom }: RECT) -> Self {
        Self { x: left, y: top, width: right.saturating_sub(left), height: bottom.saturating_sub(top) }
    }
}

/// The text that `fill` writes, up to its terminator.
fn wide_text(capacity: usize, fill: impl FnOnce(&mut [u16])) -> String {
    let mut buffer = vec![0; capacity + 1];
    fill(&mut buffer);
    String::from_utf16_lossy(buffer.split(|unit| *unit == 0).next().unwrap_or_default())
}

impl Windows {
    /// The window's handle, once it is known to be within reach and answering.
    fn reach(&self, window: &Window) -> Result<HWND> {
        boundary::check(window)?;
        self.messenger.ping(hwnd(window)).map(|()| hwnd(window))
    }

    fn automation(&self) -> Result<&Automation> {
        self.automation.as_ref().ok_or_else(|| {
            Fault::unsupported("UI Automation is not available here. Use desktop_click or desktop_win32.")
        })
    }

    fn handle(&mut self, window: &Window, key: &str) -> Result<Handle> {
        self.reach(window)?;
        if !self.known.contains_key(key) {
            self.controls(window, false)?;
        }
        self.known.get(key).cloned().ok_or_else(Fault::gone)
    }

    fn describe(&self, handle: &Handle, key: &str) -> Result<Control> {
        let mut control = match handle {
            Handle::Uia(element) => element.describe()?,
            Handle::Msaa(accessible) => accessible.describe()?,
            Handle::Classic(hwnd) => Classic::new(*hwnd, &self.messenger).describe()?,
        };
        control.key = key.into();
        Ok(control)
    }

    fn classic(&self, handle: &Handle) -> Result<Classic<'_>> {
        let hwnd = match handle {
            Handle::Uia(element) => element.hwnd(),
            Handle::Msaa(_) => None,
            Handle::Classic(hwnd) => Some(*hwnd),
        };
        let hwnd = hwnd.ok_or_else(|| Fault::unsupported("that is not a classic control."))?;
        Ok(Classic::new(hwnd, &self.messenger))
    }

    fn accessible(&self, handle: &Handle) -> Result<Accessible> {
        let accessible = match handle {
            Handle::Uia(element) => element.accessible().or_else(|| Accessible::of(element.hwnd()?)),
            Handle::Msaa(accessible) => Some(accessible.clone()),
            Handle::Classic(hwnd) => Accessible::of(*hwnd),
        };
        self.messenger.limit.check()?;
        accessible.ok_or_else(|| Fault::unsupported("the control does not offer MSAA."))
    }

    /// Child windows, and inside those that are not classic controls, whatever MSAA shows.
    fn walk_older(&self, parent: HWND, depth: usize, found: &mut Vec<(String, usize, Handle)>) -> Result<()> {
        if depth >= MAX_DEPTH || Classic::new(parent, &self.messenger).is_known() {
            return Ok(());
        }
        if let Some(accessible) = Accessible::of(parent) {
            accessible.walk(&format!("m{:?}", parent.0), depth, &self.messenger.limit, found)?;
        }
        for child in frames::children(parent) {
            if found.len() < MAX_CONTROLS {
                found.push((format!("w{:?}", child.0), depth, Handle::Classic(child)));
                self.walk_older(child, depth + 1, found)?;
            }
        }
        Ok(())
    }
}

impl Backend for Windows {
    fn windows(&mut self) -> Result<(Vec<Window>, Done)> {
        boundary::check_desktop()?;
        Ok((frames::all(), Layer::System.by("EnumWindows")))
    }

    fn controls(&mut self, window: &Window, _with_menus: bool) -> Result<(Vec<Control>, Done)> {
        let top = self.reach(window)?;
        let mut found =
            optional(self.automation().and_then(|automation| automation.walk(top)))?.unwrap_or_default();
        let mut done = Layer::Uia.by("ControlViewWalker");
        if found.is_empty() {
            self.walk_older(top, 0, &mut found)?;
            done = Layer::Win32.by("GetWindow+AccessibleChildren");
        }
        if self.known.len() > MAX_KEPT {
            self.known.clear();
        }
        let mut controls = Vec::new();
        for (key, depth, handle) in found {
            self.messenger.limit.check()?;
            controls
                .extend(optional(self.describe(&handle, &key))?.map(|control| Control { depth, ..control }));
            self.known.insert(key, handle);
        }
        Ok((controls, done))
    }

    fn control(&mut self, window: &Window, key: &str) -> Result<Control> {
        let handle = self.handle(window, key)?;
        self.describe(&handle, key)
    }

    fn layers(&self) -> &'static [Layer] {
        if self.automation.is_some() {
            &[Layer::Uia, Layer::Msaa, Layer::Win32]
        } else {
            &[Layer::Msaa, Layer::Win32]
        }
    }

    fn act(&mut self, layer: Layer, window: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        match (layer, self.handle(window, &control.key)?) {
            (Layer::Uia, Handle::Uia(element)) => element.act(action),
            (Layer::Msaa, handle) => self.accessible(&handle)?.act(action),
            (Layer::Win32, handle) => self.classic(&handle)?.act(action),
            _ => Err(Fault::unsupported("UI Automation does not see that control.")),
        }
    }

    fn pattern(&mut self, window: &Window, control: Option<&Control>, call: &Pattern) -> Result<Done> {
        self.automation()?;
        match control.map(|control| self.handle(window, &control.key)).transpose()? {
            None => self.automation()?.element(self.reach(window)?)?.operate(call),
            Some(Handle::Uia(element)) => element.operate(call),
            Some(_) => Err(Fault::unsupported("UI Automation does not see that control. Use desktop_win32.")),
        }
    }

    fn win32(&mut self, window: &Window, control: &Control, call: &Win32) -> Result<Done> {
        let handle = self.handle(window, &control.key)?;
        match call.op {
            Win32Op::GetState => self.accessible(&handle)?.report(),
            Win32Op::DefaultAction => self.accessible(&handle)?.act(Action::Click),
            Win32Op::SetValue => {
                self.accessible(&handle)?.act(Action::SetText(needed(call.value.as_deref(), "`value`")?))
            }
            _ => self.classic(&handle)?.operate(call),
        }
    }

    fn menu(&mut self, window: &Window, path: &[String]) -> Result<Done> {
        let top = self.reach(window)?;
        menu::choose(&self.messenger, top, path).unwrap_or_else(|| match &self.automation {
            Some(automation) => automation.choose(top, path),
            None => Err(Fault::failed("the window has no menus that can be read. Use desktop_key.")),
        })
    }

    fn change(&mut self, window: &Window, change: Change) -> Result<Done> {
        frames::change(&self.messenger, self.reach(window)?, change)
    }

    fn devices(&mut self) -> Result<&mut dyn Devices> {
        Ok(&mut self.input)
    }

    fn clipboard(&mut self) -> Result<&mut arboard::Clipboard> {
        self.clipboard.open()
    }

    fn capture(&mut self, window: Option<&Window>) -> Result<(RgbImage, Done)> {
        boundary::check_desktop()?;
        match window {
            Some(window) => capture::window(&self.messenger, self.reach(window)?),
            None => capture::screen(),
        }
    }
}
