//! One window, with one page in it.

use std::error::Error;

use tao::dpi::LogicalSize;
use tao::event_loop::{EventLoopProxy, EventLoopWindowTarget};
use tao::window::{Window, WindowBuilder};
use wry::{NewWindowResponse, WebContext, WebView, WebViewBuilder};

use crate::order::{Address, Role};
use crate::{Message, backdrop, tell};

/// The top of the wallpaper's sky, so that the screen does not flash white while the page loads.
const DUSK: (u8, u8, u8, u8) = (16, 24, 48, 255);

pub struct Pane {
    pub role: Role,
    // Before the window, so that it is dropped first.
    view: WebView,
    pub window: Window,
}

impl Pane {
    pub fn open(
        role: Role,
        address: &Address,
        target: &EventLoopWindowTarget<Message>,
        context: &mut WebContext,
        messages: EventLoopProxy<Message>,
    ) -> Result<Self, Box<dyn Error>> {
        let window = frame(role, target).with_visible(false).build(target)?;
        let home = address.clone();
        let page = WebViewBuilder::new_with_web_context(context)
            .with_url(&address.whole)
            .with_clipboard(true)
            .with_navigation_handler(move |to| {
                let is_own = home.shares_origin_with(&to);
                if !is_own {
                    tell(&format!("open {to}"));
                }
                is_own
            })
            .with_new_window_req_handler(|to, _| {
                tell(&format!("open {to}"));
                NewWindowResponse::Deny
            });
        let page = match role {
            Role::App => page.with_hotkeys_zoom(true),
            Role::Report => page.with_hotkeys_zoom(true).with_javascript_disabled(),
            Role::Wallpaper => page
                .with_background_color(DUSK)
                .with_accept_first_mouse(true)
                .with_ipc_handler(move |_| _ = messages.send_event(Message::KeysWanted)),
        };
        let view = backdrop::attach(page, &window)?;
        match role {
            Role::Wallpaper => backdrop::cover_desktop(&window, target),
            Role::App | Role::Report => window.set_visible(true),
        }
        Ok(Self { role, view, window })
    }

    pub fn go_to(&self, address: &Address) {
        let _ = self.view.load_url(&address.whole);
        self.raise();
    }

    pub fn raise(&self) {
        if self.role != Role::Wallpaper {
            self.window.set_minimized(false);
            backdrop::bring_forward(&self.window);
        }
    }
}

fn frame(role: Role, target: &EventLoopWindowTarget<Message>) -> WindowBuilder {
    let screen = target.primary_monitor().or_else(|| target.available_monitors().next());
    let room = screen.map_or(LogicalSize::new(f64::MAX, f64::MAX), |screen| {
        screen.size().to_logical::<f64>(screen.scale_factor())
    });
    let sized = |title: &str, width: f64, height: f64| {
        WindowBuilder::new()
            .with_title(title)
            .with_inner_size(LogicalSize::new(width.min(room.width * 0.9), height.min(room.height * 0.85)))
            .with_min_inner_size(LogicalSize::new(380.0, 420.0))
    };
    match role {
        Role::App => sized("Collie", 1360.0, 880.0),
        Role::Report => sized("Collie's morning report", 780.0, 900.0),
        Role::Wallpaper => {
            WindowBuilder::new().with_title("Collie's wallpaper").with_decorations(false).with_focused(false)
        }
    }
}
