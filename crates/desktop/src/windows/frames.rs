//! Windows as the system keeps them. Listing them sends no message, so a hung app cannot hold that up.

use std::path::Path;

use windows::Win32::Foundation::{HWND, LPARAM, RECT, WPARAM};
use windows::Win32::Graphics::Dwm::{DWMWA_CLOAKED, DwmGetWindowAttribute};
use windows::Win32::System::Threading::{
    AttachThreadInput, GetCurrentThreadId, PROCESS_NAME_WIN32, QueryFullProcessImageNameW,
};
use windows::Win32::UI::Input::KeyboardAndMouse::SetFocus;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{BOOL, PWSTR};

use super::boundary::{open_process, sent};
use super::messages::Messenger;
use super::wide_text;
use crate::backend::{Change, MAX_CONTROLS};
use crate::fault::{Fault, Result};
use crate::model::{Done, Layer, Rect, Window};

pub(super) fn all() -> Vec<Window> {
    unsafe extern "system" fn collect(hwnd: HWND, list: LPARAM) -> BOOL {
        // SAFETY: this is the list below, which nothing else touches until the walk is over.
        unsafe { &mut *(list.0 as *mut Vec<HWND>) }.push(hwnd);
        true.into()
    }
    let mut handles: Vec<HWND> = Vec::new();
    // SAFETY: the list outlives the walk.
    let _ = unsafe { EnumWindows(Some(collect), LPARAM(&raw mut handles as isize)) };
    handles.into_iter().filter_map(describe).collect()
}

fn describe(hwnd: HWND) -> Option<Window> {
    let mut cloaked = 0_u32;
    // SAFETY: each buffer's size goes with it, and a stale handle only fails.
    let (title, is_visible) = unsafe {
        let _ = DwmGetWindowAttribute(hwnd, DWMWA_CLOAKED, (&raw mut cloaked).cast(), 4);
        (wide_text(512, |buffer| _ = InternalGetWindowText(hwnd, buffer)), IsWindowVisible(hwnd).as_bool())
    };
    (is_visible && cloaked == 0 && !title.is_empty()).then(|| {
        let pid = pid(hwnd);
        let app = program(pid).unwrap_or_else(|| format!("unknown-{pid}"));
        Window { id: hwnd.0 as u64, title, app, pid, rect: rect(hwnd), is_active: foreground() == hwnd }
    })
}

fn program(pid: u32) -> Option<String> {
    let (process, mut capacity) = (open_process(pid)?, 1024);
    let path = wide_text(capacity as usize, |buffer| {
        // SAFETY: the buffer has that capacity.
        let _ = unsafe {
            QueryFullProcessImageNameW(
                *process,
                PROCESS_NAME_WIN32,
                PWSTR(buffer.as_mut_ptr()),
                &mut capacity,
            )
        };
    });
    Some(Path::new(&path).file_stem()?.to_string_lossy().into())
}

pub(super) fn pid(hwnd: HWND) -> u32 {
    let mut pid = 0;
    // SAFETY: a stale handle only fails.
    unsafe { GetWindowThreadProcessId(hwnd, Some(&mut pid)) };
    pid
}

pub(super) fn rect(hwnd: HWND) -> Rect {
    let mut rect = RECT::default();
    // SAFETY: a stale handle only fails.
    let _ = unsafe { GetWindowRect(hwnd, &mut rect) };
    rect.into()
}

pub(super) fn top(hwnd: HWND) -> HWND {
    // SAFETY: a stale handle only fails.
    unsafe { GetAncestor(hwnd, GA_ROOT) }
}

pub(super) fn foreground() -> HWND {
    // SAFETY: it takes nothing.
    unsafe { GetForegroundWindow() }
}

pub(super) fn is_minimized(hwnd: HWND) -> bool {
    // SAFETY: a stale handle only fails.
    unsafe { IsIconic(hwnd) }.as_bool()
}

/// The control that keys would go to.
pub(super) fn focus() -> HWND {
    let mut info = GUITHREADINFO { cbSize: size_of::<GUITHREADINFO>() as u32, ..Default::default() };
    // SAFETY: the structure carries its size.
    let _ = unsafe { GetGUIThreadInfo(GetWindowThreadProcessId(foreground(), None), &mut info) };
    info.hwndFocus
}

pub(super) fn give_focus(hwnd: HWND) -> Result<Done> {
    // SAFETY: the two threads share their input only for the one call, which works on no other terms.
    unsafe {
        let (ours, theirs) = (GetCurrentThreadId(), GetWindowThreadProcessId(hwnd, None));
        if AttachThreadInput(ours, theirs, true).as_bool() {
            let _ = SetFocus(Some(hwnd));
            let _ = AttachThreadInput(ours, theirs, false);
        }
    }
    if focus() == hwnd {
        Ok(Layer::Win32.by("SetFocus"))
    } else {
        Err(Fault::unsupported("the control does not take the focus."))
    }
}

/// The visible ones.
pub(super) fn children(parent: HWND) -> Vec<HWND> {
    // SAFETY: a stale handle only fails, and the count ends a list that keeps changing.
    unsafe {
        let all = std::iter::successors(GetWindow(parent, GW_CHILD).ok(), |child| {
            GetWindow(*child, GW_HWNDNEXT).ok()
        });
        all.take(MAX_CONTROLS).filter(|child| IsWindowVisible(*child).as_bool()).collect()
    }
}

pub(super) fn raise(messenger: &Messenger, hwnd: HWND) -> Result<()> {
    let limit = &messenger.limit;
    limit.check()?;
    // SAFETY: a stale handle only fails.
    unsafe {
        if is_minimized(hwnd) {
            let _ = ShowWindowAsync(hwnd, SW_RESTORE);
        }
        let _ = SetForegroundWindow(hwnd);
    }
    match limit.comes_true(limit.patience / 2, || Ok(foreground() == hwnd && !is_minimized(hwnd)))? {
        true => Ok(()),
        false => Err(Fault::Boundary(
            "Windows did not let that window come to the front. A dialog may be in its way, or the user has to click it."
                .into(),
        )),
    }
}

pub(super) fn change(messenger: &Messenger, hwnd: HWND, change: Change) -> Result<Done> {
    let before = rect(hwnd);
    // SAFETY: a stale handle only fails, and none of these takes a pointer or waits for the app.
    let (method, outcome) = unsafe {
        let show = |how| ("ShowWindow", ShowWindowAsync(hwnd, how).ok());
        match change {
            Change::Focus => return raise(messenger, hwnd).map(|()| Layer::System.by("SetForegroundWindow")),
            Change::Minimize => show(SW_MINIMIZE),
            Change::Maximize => show(SW_MAXIMIZE),
            Change::Restore => show(SW_RESTORE),
            Change::Close => ("WM_CLOSE", PostMessageW(Some(hwnd), WM_CLOSE, WPARAM(0), LPARAM(0))),
            Change::Place(Rect { x, y, width, height }) => {
                let flags = SWP_NOZORDER | SWP_NOACTIVATE | SWP_ASYNCWINDOWPOS;
                ("SetWindowPos", SetWindowPos(hwnd, None, x, y, width, height, flags))
            }
        }
    };
    sent(outcome)?;
    // The next step should find the window where it has gone. The app may also decline, so this is short.
    let _ = messenger.limit.comes_true(std::time::Duration::from_secs(1), || Ok(rect(hwnd) != before));
    Ok(Layer::System.by(method))
}
