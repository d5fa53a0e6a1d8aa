//! An X11 display's windows, through the window manager.

use std::time::Duration;

use image::{Rgb, RgbImage};
use x11rb::connection::Connection;
use x11rb::errors::{ConnectionError, ReplyError};
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClientMessageEvent, ConnectionExt, EventMask, ImageFormat,
    ImageOrder, MapState, WindowClass,
};
use x11rb::rust_connection::RustConnection;

use crate::backend::Change;
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Done, Layer, Point, Rect, Window};

/// Tells the window manager that a request stands for the user's own.
const FROM_A_PAGER: u32 = 2;
const ICONIC: u32 = 3;
/// How many dialogs deep an owner is looked for.
const MAX_OWNERS: usize = 8;
/// Static gravity, so that the place is that of the contents; then x, y, width and height.
const PLACE_ALL: u32 = 10 | 0xf << 8 | FROM_A_PAGER << 12;
/// For an app that cannot say when it has caught up.
const SETTLING: Duration = Duration::from_millis(150);

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        WM_CHANGE_STATE, WM_PROTOCOLS,
        _NET_ACTIVE_WINDOW, _NET_CLIENT_LIST, _NET_CLOSE_WINDOW, _NET_MOVERESIZE_WINDOW, _NET_SUPPORTED,
        _NET_WM_NAME, _NET_WM_PID, _NET_WM_PING, _NET_FRAME_EXTENTS, _NET_REQUEST_FRAME_EXTENTS,
        _NET_WM_WINDOW_TYPE, _NET_WM_WINDOW_TYPE_DIALOG, _NET_WM_WINDOW_TYPE_TOOLTIP, _GTK_FRAME_EXTENTS,
        _NET_WM_STATE, _NET_WM_STATE_MAXIMIZED_HORZ, _NET_WM_STATE_MAXIMIZED_VERT,
    }
}

impl From<ConnectionError> for Fault {
    fn from(cause: ConnectionError) -> Self {
        Self::Failed(format!("the connection to the display failed: {cause}."))
    }
}

impl From<ReplyError> for Fault {
    fn from(cause: ReplyError) -> Self {
        match cause {
            ReplyError::ConnectionError(cause) => cause.into(),
            ReplyError::X11Error(_) => Self::gone(),
        }
    }
}

pub(super) struct Display {
    pub connection: RustConnection,
    pub root: u32,
    pub limit: Limit,
    atoms: Atoms,
    pings: std::cell::Cell<u32>,
}

impl Display {
    pub fn open(name: &str, limit: Limit) -> Result<Self> {
        let (connection, screen) = RustConnection::connect(Some(name))
            .map_err(|cause| Fault::Failed(format!("cannot open the display {name}: {cause}.")))?;
        let root = connection.setup().roots.get(screen).ok_or_else(Fault::gone)?.root;
        let atoms = Atoms::new(&connection)?.reply()?;
        Ok(Self { connection, root, limit, atoms, pings: 0.into() })
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        if self.numbers(self.root, self.atoms._NET_SUPPORTED)?.is_empty() {
            return Err(Fault::failed("the display has no window manager, so its windows cannot be listed."));
        }
        let active = self.active()?;
        let ids = self.numbers(self.root, self.atoms._NET_CLIENT_LIST)?;
        ids.into_iter().filter_map(|id| optional(self.window(id, id == active)).transpose()).collect()
    }

    fn window(&self, id: u32, is_active: bool) -> Result<Window> {
        let mut title = self.text(id, self.atoms._NET_WM_NAME)?;
        if title.is_empty() {
            title = self.text(id, AtomEnum::WM_NAME.into())?;
        }
        // LibreOffice's dialogs go by another name than its documents.
        let pid = self.pid(id)?;
        let mut named = id;
        for _ in 0..MAX_OWNERS {
            match self.owner(named)? {
                Some(owner) if pid != 0 && optional(self.pid(owner))? == Some(pid) => named = owner,
                _ => break,
            }
        }
        let class = self.text(named, AtomEnum::WM_CLASS.into())?;
        let app =
            class.split('\0').find(|name| !name.is_empty()).map_or(format!("unknown-{id}"), str::to_owned);
        Ok(Window { id: id.into(), title, app, pid, rect: self.rect(id)?, is_active })
    }

    fn rect(&self, id: u32) -> Result<Rect> {
        let size = self.connection.get_geometry(id)?.reply()?;
        let corner = self.connection.translate_coordinates(id, self.root, 0, 0)?.reply()?;
        Ok(Rect {
            x: corner.dst_x.into(),
            y: corner.dst_y.into(),
            width: size.width.into(),
            height: size.height.into(),
        })
    }

    fn numbers(&self, id: u32, property: u32) -> Result<Vec<u32>> {
        let reply = self.connection.get_property(false, id, property, AtomEnum::ANY, 0, 4096)?.reply()?;
        Ok(reply.value32().into_iter().flatten().collect())
    }

    fn text(&self, id: u32, property: u32) -> Result<String> {
        let reply = self.connection.get_property(false, id, property, AtomEnum::ANY, 0, 1024)?.reply()?;
        Ok(String::from_utf8_lossy(&reply.value).into())
    }

    fn pid(&self, id: u32) -> Result<u32> {
        Ok(self.numbers(id, self.atoms._NET_WM_PID)?.first().copied().unwrap_or(0))
    }

    pub fn active(&self) -> Result<u32> {
        Ok(self.numbers(self.root, self.atoms._NET_ACTIVE_WINDOW)?.first().copied().unwrap_or(0))
    }

    fn owner(&self, id: u32) -> Result<Option<u32>> {
        Ok(self.numbers(id, AtomEnum::WM_TRANSIENT_FOR.into())?.first().copied())
    }

    fn has_type(&self, id: u32, kind: u32) -> Result<bool> {
        Ok(self.numbers(id, self.atoms._NET_WM_WINDOW_TYPE)?.contains(&kind))
    }

    pub fn is_dialog(&self, id: u32) -> Result<bool> {
        Ok(self.owner(id)?.is_some() || self.has_type(id, self.atoms._NET_WM_WINDOW_TYPE_DIALOG)?)
    }

    /// The window without the shadow that GTK draws around it.
    pub fn without_shadow(&self, window: &Window) -> Result<Rect> {
        let sides = self.numbers(window.id as u32, self.atoms._GTK_FRAME_EXTENTS)?;
        let [left, right, top, bottom] =
            [0, 1, 2, 3].map(|at| sides.get(at).map_or(0, |it| i32::from(*it as u16)));
        let Rect { x, y, width, height } = window.rect;
        Ok(Rect { x: x + left, y: y + top, width: width - left - right, height: height - top - bottom })
    }

    fn is_popup_of(&self, id: u32, window: &Window) -> Result<bool> {
        let attributes = self.connection.get_window_attributes(id)?.reply()?;
        Ok(attributes.override_redirect
            && attributes.map_state == MapState::VIEWABLE
            && attributes.class == WindowClass::INPUT_OUTPUT
            && (window.pid != 0 && self.pid(id)? == window.pid || self.owner(id)? == Some(window.id as u32)))
    }

    pub fn popups(&self, window: &Window) -> Result<Vec<Rect>> {
        let place = |id: u32| -> Result<Option<Rect>> {
            let is_menu = self.is_popup_of(id, window)?
                && !self.has_type(id, self.atoms._NET_WM_WINDOW_TYPE_TOOLTIP)?;
            is_menu.then(|| self.rect(id)).transpose()
        };
        let mut popups = Vec::new();
        for id in self.connection.query_tree(self.root)?.reply()?.children {
            // A toolkit grabs the keyboard with a window that is off the screen.
            popups.extend(optional(place(id))?.flatten().filter(|it| it.right() > 0 && it.bottom() > 0));
        }
        Ok(popups)
    }

    /// Whether the window or a menu of its own is there. A dialog is another window, with its own questions.
    pub fn shows_at(&self, window: &Window, point: Point) -> Result<bool> {
        let mut id = self.root;
        while id != x11rb::NONE && self.rect(self.root)?.contains(point) {
            if u64::from(id) == window.id || optional(self.is_popup_of(id, window))? == Some(true) {
                return Ok(true);
            }
            id = self
                .connection
                .translate_coordinates(self.root, id, point.x as i16, point.y as i16)?
                .reply()?
                .child;
        }
        Ok(false)
    }

    fn request(&self, id: u32, kind: u32, data: [u32; 5]) -> Result<()> {
        let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        Ok(self
            .connection
            .send_event(false, self.root, mask, ClientMessageEvent::new(32, id, kind, data))?
            .check()?)
    }

    fn is_viewable(&self, id: u32) -> Result<bool> {
        Ok(self.connection.get_window_attributes(id)?.reply()?.map_state == MapState::VIEWABLE)
    }

    pub fn raise(&self, window: &Window) -> Result<()> {
        let id = window.id as u32;
        let is_in_front = || Ok(self.active()? == id && self.is_viewable(id)?);
        if is_in_front()? {
            return Ok(());
        }
        self.request(id, self.atoms._NET_ACTIVE_WINDOW, [FROM_A_PAGER, 0, 0, 0, 0])?;
        match self.limit.comes_true(self.limit.patience / 2, is_in_front)? {
            true => Ok(()),
            false => Err(Fault::failed("the window did not come to the front. A dialog may be in its way.")),
        }
    }

    pub fn change(&self, window: &Window, change: Change) -> Result<Done> {
        let (id, atoms) = (window.id as u32, &self.atoms);
        let maximized = |on: u32| {
            [on, atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT, FROM_A_PAGER, 0]
        };
        let (method, kind, data) = match change {
            Change::Focus => return self.raise(window).map(|()| Layer::System.by("_NET_ACTIVE_WINDOW")),
            Change::Minimize => ("WM_CHANGE_STATE", atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0]),
            Change::Maximize => ("_NET_WM_STATE", atoms._NET_WM_STATE, maximized(1)),
            Change::Restore => {
                self.raise(window).map(|()| ("_NET_WM_STATE", atoms._NET_WM_STATE, maximized(0)))?
            }
            Change::Close => ("_NET_CLOSE_WINDOW", atoms._NET_CLOSE_WINDOW, [0, FROM_A_PAGER, 0, 0, 0]),
            Change::Place(Rect { x, y, width, height }) => {
                let data = [PLACE_ALL, x as u32, y as u32, width as u32, height as u32];
                ("_NET_MOVERESIZE_WINDOW", atoms._NET_MOVERESIZE_WINDOW, data)
            }
        };
        self.request(id, kind, data)?;
        // The next step should find the window where it has gone. The manager may also decline, so this is short.
        let has_changed = || Ok(self.rect(id)? != window.rect || !self.is_viewable(id)?);
        let _ = self.limit.comes_true(Duration::from_secs(1), has_changed);
        Ok(Layer::System.by(method))
    }

    /// Waits until the app has handled all that it was sent, or its window has gone.
    pub fn catch_up(&self, id: u32) -> Result<()> {
        let Some(protocols) = optional(self.numbers(id, self.atoms.WM_PROTOCOLS))? else { return Ok(()) };
        if !protocols.contains(&self.atoms._NET_WM_PING) {
            std::thread::sleep(SETTLING);
            return Ok(());
        }
        let listen = |mask| {
            self.connection
                .change_window_attributes(self.root, &ChangeWindowAttributesAux::new().event_mask(mask))
        };
        // GTK answers to the first of these, and Qt to the second.
        listen(EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY)?;
        self.pings.set(self.pings.get().wrapping_add(1));
        let ping = [self.atoms._NET_WM_PING, self.pings.get(), id, 0, 0];
        let event = ClientMessageEvent::new(32, id, self.atoms.WM_PROTOCOLS, ping);
        self.connection.send_event(false, id, EventMask::NO_EVENT, event)?.ignore_error();
        let answered = self.limit.comes_true(self.limit.patience, || {
            let is_gone = optional(self.is_viewable(id))? != Some(true);
            while let Some(event) = self.connection.poll_for_event()? {
                if matches!(event, Event::ClientMessage(reply) if reply.data.as_data32()[..3] == ping[..3]) {
                    return Ok(true);
                }
            }
            Ok(is_gone)
        });
        listen(EventMask::NO_EVENT)?.check()?;
        if answered? { Ok(()) } else { Err(Fault::TimedOut) }
    }

    /// A window manager binds all its shortcuts anew whenever a key changes, and meanwhile says stale things about
    /// the focus. It takes requests in order, so any that it must answer will do.
    pub fn let_manager_catch_up(&self) -> Result<()> {
        let Self { connection, atoms, root, limit, .. } = self;
        if !self.numbers(*root, atoms._NET_SUPPORTED)?.contains(&atoms._NET_REQUEST_FRAME_EXTENTS) {
            return Ok(());
        }
        let id = connection
            .generate_id()
            .map_err(|cause| Fault::Failed(format!("the display failed: {cause}.")))?;
        connection.create_window(
            0,
            id,
            *root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            0,
            &Default::default(),
        )?;
        self.request(id, atoms._NET_REQUEST_FRAME_EXTENTS, [0; 5])?;
        let waited =
            limit.comes_true(limit.patience, || Ok(!self.numbers(id, atoms._NET_FRAME_EXTENTS)?.is_empty()));
        connection.destroy_window(id)?;
        waited.map(drop)
    }

    pub fn capture(&self, window: Option<&Window>) -> Result<RgbImage> {
        let screen = self.rect(self.root)?;
        let mut area = screen;
        if let Some(window) = window {
            // X11 keeps no pixels for the covered part of a window.
            self.raise(window)?;
            self.catch_up(window.id as u32)?;
            self.limit.pause(SETTLING)?;
            area = self.rect(window.id as u32)?;
        }
        let (left, top) = (area.x.max(0), area.y.max(0));
        let (width, height) = (area.right().min(screen.width) - left, area.bottom().min(screen.height) - top);
        if width <= 0 || height <= 0 {
            return Err(Fault::failed("the window is off the screen. Move it with desktop_window."));
        }
        let image = self.connection.get_image(
            ImageFormat::Z_PIXMAP,
            self.root,
            left as i16,
            top as i16,
            width as u16,
            height as u16,
            !0,
        );
        let image = image?.reply()?;
        let is_bgrx = matches!(image.depth, 24 | 32)
            && self.connection.setup().image_byte_order == ImageOrder::LSB_FIRST;
        if !is_bgrx || image.data.len() != 4 * width as usize * height as usize {
            return Err(Fault::failed("only a display with 24-bit colour can be pictured."));
        }
        let mut picture = RgbImage::new(area.width as u32, area.height as u32);
        for (pixel, at) in image.data.chunks_exact(4).zip(0..) {
            let (x, y) = (left - area.x + at % width, top - area.y + at / width);
            picture.put_pixel(x as u32, y as u32, Rgb([pixel[2], pixel[1], pixel[0]]));
        }
        Ok(picture)
    }
}
