//! Linux: AT-SPI for controls, and X11 for windows, input and pictures.

mod actions;
mod bus;
mod display;
mod tree;
mod xtest;

use std::hash::{DefaultHasher, Hash, Hasher};

use atspi::State;
use collie_host::Environment;
use image::RgbImage;

use self::bus::{Bus, Node};
use self::display::Display;
use self::xtest::Xtest;
use crate::backend::{Action, Backend, Change, Devices};
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Window};
use crate::operations::Pattern;
use crate::{Setup, clipboard};

struct Linux {
    environment: Environment,
    limit: Limit,
    /// None under Wayland, where X11 sees only some windows, and cannot tell where its input would go.
    x11: Option<Xtest>,
    bus: Option<Bus>,
    clipboard: clipboard::Kept,
}

pub(crate) fn connect(setup: &Setup, limit: Limit) -> Result<Box<dyn Backend>> {
    let environment = setup.environment.clone();
    let is_wayland = environment.get("WAYLAND_DISPLAY").is_some()
        || environment.text("XDG_SESSION_TYPE") == Some("wayland");
    let x11 = match environment.text("DISPLAY") {
        _ if is_wayland => None,
        Some(name) => Some(Xtest::new(Display::open(name, limit.clone())?)),
        None => {
            return Err(Fault::failed(
                "there is no desktop here: neither DISPLAY nor WAYLAND_DISPLAY is set.",
            ));
        }
    };
    Ok(Box::new(Linux { environment, limit, x11, bus: None, clipboard: clipboard::Kept::default() }))
}

impl Linux {
    fn x11(&mut self, what: &str) -> Result<&mut Xtest> {
        self.x11.as_mut().ok_or_else(|| {
            Fault::Boundary(format!(
                "Wayland does not let one app {what}. Controls and menus that desktop_inspect lists still work; \
                 the rest needs an X11 session."
            ))
        })
    }

    fn bus(&mut self) -> Result<&Bus> {
        let bus = self.bus.take().map_or_else(|| Bus::open(&self.environment, self.limit.clone()), Ok)?;
        Ok(self.bus.insert(bus))
    }

    /// The window's place in the accessibility tree. Only its own app is asked, so no frozen one is in the way.
    fn frame(&mut self, window: &Window) -> Result<Option<Node>> {
        let is_wayland = self.x11.is_none();
        let bus = self.bus()?;
        let mut frames = Vec::new();
        for (app, _) in bus.apps()?.into_iter().filter(|(_, pid)| *pid == window.pid) {
            frames.extend(bus.children(&app)?);
        }
        if is_wayland {
            return Ok(frames.into_iter().find(|frame| id_of(frame) == window.id));
        }
        let mut fits = Vec::new();
        for frame in frames {
            let Some(seen) = optional(bus.describe(&frame))? else { continue };
            let (ours, theirs) = (window.rect.centre(), seen.rect.centre());
            let distance = ours.x.abs_diff(theirs.x).saturating_add(ours.y.abs_diff(theirs.y));
            if seen.name == window.title.trim() || seen.rect.contains(ours) {
                fits.push(((seen.name != window.title.trim(), distance), frame));
            }
        }
        Ok(fits.into_iter().min_by_key(|(misfit, _)| *misfit).map(|(_, frame)| frame))
    }

    /// An app that does not answer is left out.
    fn accessible_windows(&mut self) -> Result<Vec<Window>> {
        let limit = self.limit.clone();
        let bus = self.bus()?;
        let of_app = |app: &Node, pid: u32| -> Result<Vec<Window>> {
            let name = bus.name(app)?;
            let window = |frame: &Node| {
                let Control { name: title, rect, .. } = bus.describe(frame)?;
                let is_active = bus.states(frame)?.contains(State::Active);
                Ok(Window { id: id_of(frame), title, app: name.clone(), pid, rect, is_active })
            };
            bus.children(app)?.iter().map(window).collect()
        };
        let windows =
            bus.apps()?.iter().flat_map(|(app, pid)| of_app(app, *pid).unwrap_or_default()).collect();
        limit.check().map(|()| windows)
    }
}

fn id_of(frame: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    frame.key().hash(&mut hasher);
    hasher.finish() >> 32
}

impl Backend for Linux {
    fn windows(&mut self) -> Result<(Vec<Window>, Done)> {
        match &self.x11 {
            Some(x11) => Ok((x11.display.windows()?, Layer::System.by("_NET_CLIENT_LIST"))),
            None => Ok((self.accessible_windows()?, Layer::Atspi.by("Accessible.GetChildren"))),
        }
    }

    fn controls(&mut self, window: &Window, with_menus: bool) -> Result<(Vec<Control>, Done)> {
        let controls = match self.frame(window)? {
            Some(frame) => self.bus()?.walk(&frame, with_menus)?,
            None => Vec::new(),
        };
        Ok((controls, Layer::Atspi.by("Accessible.GetChildren")))
    }

    fn control(&mut self, _window: &Window, key: &str) -> Result<Control> {
        self.bus()?.describe(&Node::from_key(key))
    }

    fn layers(&self) -> &'static [Layer] {
        &[Layer::Atspi]
    }

    fn act(&mut self, _: Layer, _window: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        self.bus()?.act(&Node::from_key(&control.key), action)
    }

    fn pattern(&mut self, _window: &Window, control: Option<&Control>, call: &Pattern) -> Result<Done> {
        let control =
            control.ok_or_else(|| Fault::failed("name a control. For the window, use desktop_window."))?;
        self.bus()?.pattern(&Node::from_key(&control.key), call)
    }

    fn menu(&mut self, window: &Window, path: &[String]) -> Result<Done> {
        let lacking = || Fault::failed("this app does not offer accessibility. Use desktop_key.");
        let frame = self.frame(window)?.ok_or_else(lacking)?;
        self.bus()?.menu(&frame, path)
    }

    fn change(&mut self, window: &Window, change: Change) -> Result<Done> {
        self.x11("raise, move or close another's window")?.display.change(window, change)
    }

    fn devices(&mut self) -> Result<&mut dyn Devices> {
        Ok(self.x11("send keys or clicks to another")?)
    }

    fn clipboard(&mut self) -> Result<&mut arboard::Clipboard> {
        // The library takes its display from the process, which must not lead anywhere but to ours.
        match self.environment.get("DISPLAY") {
            None => Err(Fault::Boundary("Wayland gives the clipboard only to the app in front.".into())),
            ours if ours == std::env::var_os("DISPLAY").as_deref() => self.clipboard.open(),
            _ => Err(Fault::failed("the clipboard works only on the display that Collie was started on.")),
        }
    }

    fn capture(&mut self, window: Option<&Window>) -> Result<(RgbImage, Done)> {
        Ok((self.x11("take a picture of the screen")?.display.capture(window)?, Layer::System.by("GetImage")))
    }
}
