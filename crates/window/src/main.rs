//! `collie-window` shows Collie's pages in native windows. `collie app` and `collie wallpaper` start it.
//!
//! No address is an argument, because every process can read those. It reads orders on stdin, one to a line:
//! `app ADDRESS`, `report ADDRESS`, `wallpaper ADDRESS` or `raise`. On stdout it says `shown` once the first
//! window is up, `open ADDRESS` for a link that belongs in the user's browser, and `failed CAUSE`.
//! It ends when stdin does, and so with its parent, or when its first window is closed.
#![windows_subsystem = "windows"]

#[cfg_attr(target_os = "linux", path = "backdrop/linux.rs")]
#[cfg_attr(windows, path = "backdrop/windows.rs")]
#[cfg_attr(not(any(target_os = "linux", windows)), path = "backdrop/other.rs")]
mod backdrop;
#[cfg(windows)]
mod launcher;
mod order;
mod pane;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use tao::event::{Event, WindowEvent};
use tao::event_loop::{ControlFlow, EventLoopBuilder};
use wry::WebContext;

use crate::order::{Order, Role};
use crate::pane::Pane;

/// Where the browser engine keeps the pages' storage.
const DATA_FOLDER: &str = "COLLIE_WINDOW_DATA";

enum Message {
    Order(Order),
    /// The user has clicked a field on the wallpaper.
    KeysWanted,
    ParentGone,
}

fn main() -> ExitCode {
    #[cfg(windows)]
    if std::env::args_os().skip(1).eq(["app"]) {
        return launcher::run();
    }
    if std::env::args_os().len() > 1 || io::stdin().is_terminal() {
        let version = env!("CARGO_PKG_VERSION");
        tell(&format!("collie-window {version}. `collie app` and `collie wallpaper` start it."));
        return ExitCode::SUCCESS;
    }
    if let Err(cause) = backdrop::prepare() {
        tell(&format!("failed {cause}"));
        return ExitCode::FAILURE;
    }
    let events = EventLoopBuilder::with_user_event().build();
    let (from_parent, from_pages) = (events.create_proxy(), events.create_proxy());
    std::thread::spawn(move || {
        for order in io::stdin().lines().map_while(Result::ok).filter_map(|line| Order::read(&line)) {
            let _ = from_parent.send_event(Message::Order(order));
        }
        let _ = from_parent.send_event(Message::ParentGone);
    });

    let mut context = WebContext::new(std::env::var_os(DATA_FOLDER).map(PathBuf::from));
    let mut panes: Vec<Pane> = Vec::new();
    events.run(move |event, target, flow| {
        *flow = ControlFlow::Wait;
        let wallpaper = panes.first().filter(|pane| pane.role == Role::Wallpaper);
        match event {
            Event::UserEvent(Message::ParentGone) => *flow = ControlFlow::Exit,
            Event::UserEvent(Message::KeysWanted) => {
                wallpaper.inspect(|pane| backdrop::lend_keyboard(&pane.window, true));
            }
            Event::UserEvent(Message::Order(Order::Raise)) => _ = panes.first().inspect(|pane| pane.raise()),
            Event::UserEvent(Message::Order(Order::Show(role, address))) => {
                if let Some(pane) = panes.iter().find(|pane| pane.role == role) {
                    return pane.go_to(&address);
                }
                match Pane::open(role, &address, target, &mut context, from_pages.clone()) {
                    Ok(pane) => {
                        panes.push(pane);
                        tell("shown");
                    }
                    Err(cause) => {
                        tell(&format!("failed {cause}"));
                        if panes.is_empty() {
                            *flow = ControlFlow::ExitWithCode(1);
                        }
                    }
                }
            }
            Event::WindowEvent { event: WindowEvent::Focused(false), .. } => {
                wallpaper.inspect(|pane| backdrop::lend_keyboard(&pane.window, false));
            }
            Event::WindowEvent {
                window_id,
                event: WindowEvent::CloseRequested | WindowEvent::Destroyed,
                ..
            } => match panes.iter().position(|pane| pane.window.id() == window_id) {
                Some(0) => *flow = ControlFlow::Exit,
                Some(place) => drop(panes.remove(place)),
                None => {}
            },
            _ => {}
        }
    })
}

fn tell(line: &str) {
    let _ = writeln!(io::stdout(), "{}", line.replace(char::is_control, " "));
}
