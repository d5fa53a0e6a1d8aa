//! A borderless window over the whole screen, below every other.

use tao::event_loop::EventLoopWindowTarget;
use tao::window::Window;
use wry::{WebView, WebViewBuilder};

pub fn prepare() -> Result<(), String> {
    Ok(())
}

pub fn attach(page: WebViewBuilder<'_>, window: &Window) -> wry::Result<WebView> {
    page.build(window)
}

/// Not the system's full-screen mode, which on macOS would move it to a space of its own.
pub fn cover_desktop<T>(window: &Window, target: &EventLoopWindowTarget<T>) {
    if let Some(screen) = target.primary_monitor() {
        window.set_outer_position(screen.position());
        window.set_inner_size(screen.size());
    }
    window.set_always_on_bottom(true);
    window.set_visible_on_all_workspaces(true);
    window.set_visible(true);
}

pub fn bring_forward(window: &Window) {
    window.set_focus();
}

pub fn lend_keyboard(window: &Window, is_wanted: bool) {
    if is_wanted {
        window.set_focus();
    }
}
