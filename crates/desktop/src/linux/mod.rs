//! Linux: AT-SPI for controls, and X11 for windows, input and pictures.

mod actions;
mod bus;
mod display;
mod grid;
mod labels;
mod menus;
mod tree;
mod xtest;

use std::hash::{DefaultHasher, Hash, Hasher};

use atspi::{Role, State};
use collie_host::Environment;
use image::RgbImage;

use self::bus::{Bus, Node, Toolkit};
use self::display::Display;
use self::xtest::Xtest;
use crate::backend::{Action, Backend, Change, Devices, Route};
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Point, Rect, Window};
use crate::operations::Pattern;
use crate::view::inside;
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
            let (ours, theirs) = (window.rect, seen.rect);
            let size = ours.width.abs_diff(theirs.width).saturating_add(ours.height.abs_diff(theirs.height));
            let (a, b) = (ours.centre(), theirs.centre());
            // GTK 4 does not know where its windows are.
            let (is_there, distance) = match bus.toolkit(&frame)? {
                Toolkit::Gtk4 => (true, size),
                _ => (
                    theirs.contains(a),
                    a.x.abs_diff(b.x).saturating_add(a.y.abs_diff(b.y)).saturating_add(size),
                ),
            };
            let is_namesake = optional(bus.name(&frame))?.as_deref() == Some(window.title.trim());
            if is_namesake || is_there {
                fits.push(((!is_namesake, distance), frame));
            }
        }
        Ok(fits.into_iter().min_by_key(|(misfit, _)| *misfit).map(|(_, frame)| frame))
    }

    /// Where on the screen the places that the window's app gives are measured from.
    fn origin(&mut self, window: &Window, node: &Node) -> Result<Point> {
        if self.bus()?.toolkit(node)? != Toolkit::Gtk4 {
            return Ok(Point::default());
        }
        let (Some(frame), Some(x11)) = (self.frame(window)?, &self.x11) else { return Ok(Point::default()) };
        let outer = x11.display.without_shadow(window)?;
        let inner = self.bus()?.extents(&frame)?;
        let border = |outer: i32, inner: i32| outer.saturating_sub(inner) / 2;
        Ok(Point {
            x: outer.x + border(outer.width, inner.width),
            y: outer.y + border(outer.height, inner.height),
        })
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

/// GTK 4 places a popover at the button that opened it, wherever it is drawn. If it cannot be found, no
/// item's place is trusted.
fn move_popover(controls: &mut [Control], popup: Rect) {
    // Its window may be taller, by the gap that it leaves to the button.
    let fits = |it: &Control| it.rect.width == popup.width && it.rect.height.abs_diff(popup.height) <= 16;
    let Some(at) = controls.iter().position(fits) else {
        let items = controls.iter_mut().filter(|it| it.is_one_of(&["menuitem", "listitem"]));
        return items.for_each(|it| it.rect = Rect::default());
    };
    let (claimed, real) = (controls[at].rect.centre(), popup.centre());
    let by = Point { x: real.x.saturating_sub(claimed.x), y: real.y.saturating_sub(claimed.y) };
    let last = at + inside(controls, at).len();
    controls[at..=last].iter_mut().for_each(|it| it.rect = it.rect.shifted(by));
    controls[at].rect = popup;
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
        let mut controls = Vec::new();
        if let Some(frame) = self.frame(window)? {
            let origin = self.origin(window, &frame)?;
            controls = self.bus()?.walk(&frame, with_menus)?;
            controls.iter_mut().for_each(|it| it.rect = it.rect.shifted(origin));
            if self.bus()?.toolkit(&frame)? == Toolkit::Gtk4 {
                self.popups(window)?.into_iter().for_each(|popup| move_popover(&mut controls, popup));
            }
        }
        Ok((controls, Layer::Atspi.by("Accessible.GetChildren")))
    }

    fn control(&mut self, window: &Window, key: &str) -> Result<Control> {
        let control = self.bus()?.control(key)?;
        Ok(Control { rect: control.rect.shifted(self.origin(window, &Node::from_key(key))?), ..control })
    }

    fn is_dialog(&mut self, window: &Window) -> Result<bool> {
        if let Some(x11) = &self.x11 {
            return x11.display.is_dialog(window.id as u32);
        }
        let frame = self.frame(window)?.ok_or_else(Fault::gone)?;
        Ok(matches!(self.bus()?.role(&frame)?, Role::Dialog | Role::Alert | Role::FileChooser))
    }

    fn popups(&mut self, window: &Window) -> Result<Vec<Rect>> {
        self.x11.as_ref().map_or(Ok(Vec::new()), |x11| x11.display.popups(window))
    }

    fn cell(&mut self, sheet: &Control, address: &str) -> Result<Option<Control>> {
        self.bus()?.cell(&Node::from_key(&sheet.key), address)
    }

    fn route(&mut self, control: &Control) -> Result<Route> {
        let bus = self.bus()?;
        bus.route(&bus.node(&control.key)?)
    }

    fn reveal(&mut self, item: &Control) -> Result<()> {
        self.bus()?.reveal(&Node::from_key(&item.key))
    }

    fn layers(&self) -> &'static [Layer] {
        &[Layer::Atspi]
    }

    fn act(&mut self, _: Layer, _window: &Window, control: &Control, action: Action<'_>) -> Result<Done> {
        let bus = self.bus()?;
        bus.act(&bus.node(&control.key)?, action)
    }

    fn pattern(&mut self, _window: &Window, control: Option<&Control>, call: &Pattern) -> Result<Done> {
        let control =
            control.ok_or_else(|| Fault::failed("name a control. For the window, use desktop_window."))?;
        let bus = self.bus()?;
        bus.pattern(&bus.node(&control.key)?, call)
    }

    fn menu_item(&mut self, window: &Window, path: &[String]) -> Result<Option<Control>> {
        let lacking = || Fault::failed("this app does not offer accessibility. Use desktop_key.");
        let frame = self.frame(window)?.ok_or_else(lacking)?;
        self.bus()?.menu_item(&frame, path).map(Some)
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
