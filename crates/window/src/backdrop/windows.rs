//! Behind the icons: a child of the `WorkerW` window that Explorer keeps between them and its own wallpaper.
//!
//! Nothing back there gets input. So the pointer's moves and clicks on the desktop are copied to the page, and
//! the window comes out in front of the icons for as long as something is being typed in it.
#![allow(unsafe_code)]

use std::cell::Cell;

use tao::event_loop::EventLoopWindowTarget;
use tao::platform::windows::WindowExtWindows;
use tao::window::Window;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, POINT, WPARAM};
use windows::Win32::Graphics::Gdi::ScreenToClient;
use windows::Win32::UI::WindowsAndMessaging::{
    CallNextHookEx, FindWindowExW, GA_ROOT, GWL_STYLE, GetAncestor, GetForegroundWindow, GetSystemMetrics,
    GetWindowLongW, HWND_BOTTOM, MSLLHOOKSTRUCT, PostMessageW, SM_CXSCREEN, SM_CYSCREEN, SMTO_ABORTIFHUNG,
    SWP_FRAMECHANGED, SWP_NOACTIVATE, SWP_SHOWWINDOW, SendMessageTimeoutW, SetParent, SetWindowLongW,
    SetWindowPos, SetWindowsHookExW, WH_MOUSE_LL, WM_LBUTTONDOWN, WM_LBUTTONUP, WM_MOUSEMOVE, WS_CHILD,
    WS_POPUP, WindowFromPoint,
};
use windows::core::{PCWSTR, w};
use wry::{WebView, WebViewBuilder};

/// Has Explorer put a `WorkerW` behind the icons. Microsoft does not document it.
const SPLIT_DESKTOP: u32 = 0x052C;

#[derive(Clone, Copy)]
struct Desktop {
    /// The top-level window that holds the icons, and so gets the pointer.
    icons: HWND,
    behind: HWND,
}

thread_local! {
    /// The wallpaper and its desktop, while it is behind the icons. The hook runs on the event loop's thread.
    static SUNK: Cell<Option<(HWND, Desktop)>> = const { Cell::new(None) };
}

pub fn prepare() -> Result<(), String> {
    wry::webview_version().map(drop).map_err(|_| "Microsoft's WebView2 runtime is not installed".into())
}

pub fn attach(page: WebViewBuilder<'_>, window: &Window) -> wry::Result<WebView> {
    page.build(window)
}

pub fn cover_desktop<T>(window: &Window, _: &EventLoopWindowTarget<T>) {
    let _ = window.set_skip_taskbar(true);
    window.set_undecorated_shadow(false);
    window.set_visible(true);
    place(window, Desktop::find());
    // SAFETY: the hook is a function of this program, and this thread goes on to pump messages.
    let _ = unsafe { SetWindowsHookExW(WH_MOUSE_LL, Some(copy_pointer), None, 0) };
}

pub fn bring_forward(window: &Window) {
    window.set_focus();
}

pub fn lend_keyboard(window: &Window, is_wanted: bool) {
    // SAFETY: it takes no arguments.
    let front = unsafe { GetForegroundWindow() };
    match (is_wanted, SUNK.get()) {
        (true, Some(_)) => {
            place(window, None);
            window.set_focus();
        }
        // The window also loses the focus to its own page.
        (false, None) if front != handle(window) => place(window, Desktop::find()),
        _ => {}
    }
}

fn handle(window: &Window) -> HWND {
    HWND(window.hwnd() as _)
}

fn find(parent: Option<HWND>, after: Option<HWND>, class: PCWSTR) -> Option<HWND> {
    // SAFETY: `class` is a literal, and a handle that has gone only makes the call fail.
    unsafe { FindWindowExW(parent, after, class, PCWSTR::null()) }.ok()
}

impl Desktop {
    fn find() -> Option<Self> {
        let manager = find(None, None, w!("Progman"))?;
        // SAFETY: the message holds no pointer.
        unsafe {
            SendMessageTimeoutW(manager, SPLIT_DESKTOP, WPARAM(0xD), LPARAM(1), SMTO_ABORTIFHUNG, 1000, None)
        };
        // From Windows 11 24H2, the icons and the `WorkerW` are both children of `Progman`.
        if let Some(behind) = find(Some(manager), None, w!("WorkerW")) {
            return Some(Self { icons: manager, behind });
        }
        let next = |after| find(None, after, w!("WorkerW"));
        let icons = std::iter::successors(next(None), |worker| next(Some(*worker)))
            .find(|worker| find(Some(*worker), None, w!("SHELLDLL_DefView")).is_some())?;
        Some(Self { icons, behind: next(Some(icons))? })
    }
}

/// Covers the primary screen: behind the icons of `desktop`, or with none, below every other window.
fn place(window: &Window, desktop: Option<Desktop>) {
    let (own, parent) = (handle(window), desktop.map(|desktop| desktop.behind));
    let kind = if parent.is_some() { WS_CHILD } else { WS_POPUP };
    SUNK.set(desktop.map(|desktop| (own, desktop)));
    let mut corner = POINT::default();
    // SAFETY: `own` is this thread's window, `corner` outlives its call, and a parent that has gone is refused.
    unsafe {
        let style = GetWindowLongW(own, GWL_STYLE).cast_unsigned() & !(WS_CHILD | WS_POPUP).0;
        SetWindowLongW(own, GWL_STYLE, (style | kind.0).cast_signed());
        let _ = SetParent(own, parent);
        if let Some(parent) = parent {
            let _ = ScreenToClient(parent, &raw mut corner);
        }
        let (width, height) = (GetSystemMetrics(SM_CXSCREEN), GetSystemMetrics(SM_CYSCREEN));
        let manner = SWP_NOACTIVATE | SWP_FRAMECHANGED | SWP_SHOWWINDOW;
        let _ = SetWindowPos(own, Some(HWND_BOTTOM), corner.x, corner.y, width, height, manner);
    }
}

/// The window in which WebView2 takes input.
fn page_of(own: HWND) -> Option<HWND> {
    [w!("WRY_WEBVIEW"), w!("Chrome_WidgetWin_0"), w!("Chrome_WidgetWin_1")]
        .into_iter()
        .try_fold(own, |parent, class| find(Some(parent), None, class))
}

unsafe extern "system" fn copy_pointer(code: i32, message: WPARAM, details: LPARAM) -> LRESULT {
    let kind = message.0 as u32;
    // SAFETY: with a code that is not negative, Windows passes a low-level mouse hook this structure.
    unsafe {
        if code >= 0
            && matches!(kind, WM_MOUSEMOVE | WM_LBUTTONDOWN | WM_LBUTTONUP)
            && let Some((own, desktop)) = SUNK.get()
            && let mut point = (*(details.0 as *const MSLLHOOKSTRUCT)).pt
            && GetAncestor(WindowFromPoint(point), GA_ROOT) == desktop.icons
            && let Some(page) = page_of(own)
        {
            let _ = ScreenToClient(page, &raw mut point);
            let held = WPARAM(usize::from(kind == WM_LBUTTONDOWN));
            let at = LPARAM(((point.y << 16) | (point.x & 0xFFFF)) as isize);
            let _ = PostMessageW(Some(page), kind, held, at);
        }
        CallNextHookEx(None, code, message, details)
    }
}
