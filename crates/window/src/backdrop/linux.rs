//! A desktop-type window on X11. Wayland has no such thing, so there it is full-screen.

use gtk::gdk::{Screen, WindowTypeHint};
use gtk::prelude::*;
use tao::event_loop::EventLoopWindowTarget;
use tao::platform::unix::{EventLoopWindowTargetExtUnix, WindowExtUnix};
use tao::window::{Fullscreen, Window};
use wry::{WebView, WebViewBuilder, WebViewBuilderExtUnix};

/// The event loop would panic where there is no display.
pub fn prepare() -> Result<(), String> {
    gtk::init().map_err(|_| "there is no display to show it on".into())
}

pub fn attach(page: WebViewBuilder<'_>, window: &Window) -> wry::Result<WebView> {
    match window.default_vbox() {
        Some(content) => page.build_gtk(content),
        None => page.build_gtk(window.gtk_window()),
    }
}

pub fn cover_desktop<T>(window: &Window, target: &EventLoopWindowTarget<T>) {
    if target.is_x11() {
        let frame = window.gtk_window().clone();
        frame.set_type_hint(WindowTypeHint::Desktop);
        frame.set_accept_focus(true);
        frame.set_skip_taskbar_hint(true);
        frame.set_skip_pager_hint(true);
        frame.stick();
        fit(&frame);
        if let Some(screen) = Screen::default() {
            screen.connect_monitors_changed(move |_| fit(&frame));
        }
    } else {
        window.set_fullscreen(Some(Fullscreen::Borderless(None)));
    }
    window.set_visible(true);
}

/// A window manager does not size a desktop window.
fn fit(frame: &gtk::ApplicationWindow) {
    let display = frame.display();
    if let Some(screen) = display.primary_monitor().or_else(|| display.monitor(0)) {
        let area = screen.geometry();
        frame.move_(area.x(), area.y());
        frame.resize(area.width(), area.height());
    }
}

/// tao's own way does nothing while it believes the window to be minimised.
pub fn bring_forward(window: &Window) {
    window.gtk_window().present();
}

/// A desktop window takes keys where it is.
pub fn lend_keyboard(_: &Window, _is_wanted: bool) {}
