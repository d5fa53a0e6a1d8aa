//! A classic menu bar, whose items are chosen without opening it.

use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows::Win32::UI::WindowsAndMessaging::{
    GetMenu, GetMenuItemCount, GetMenuItemID, GetMenuState, GetMenuStringW, GetSubMenu, HMENU, MF_BYPOSITION,
    MF_DISABLED, MF_GRAYED, WM_COMMAND,
};

use super::messages::Messenger;
use super::wide_text;
use crate::fault::{Fault, Result};
use crate::model::{Done, Layer};
use crate::select;

/// None if the window has no such menu bar, or one whose labels cannot be read.
pub(super) fn choose(messenger: &Messenger, hwnd: HWND, path: &[String]) -> Option<Result<Done>> {
    // SAFETY: a stale handle only fails.
    let (bar, is_enabled) = unsafe { (GetMenu(hwnd), IsWindowEnabled(hwnd).as_bool()) };
    labels(bar).iter().any(|(label, _)| !label.is_empty()).then(|| {
        if !is_enabled {
            return Err(Fault::failed("a dialog is in the way of that window."));
        }
        let command = command(bar, path)?;
        messenger.limit.check()?;
        messenger.trigger(hwnd, WM_COMMAND, command as usize, HWND::default())?;
        Ok(Layer::Win32.by("WM_COMMAND"))
    })
}

fn labels(menu: HMENU) -> Vec<(String, i32)> {
    // SAFETY: the buffer's length goes with it, and a stale handle only fails.
    unsafe {
        let label = |at: i32| {
            wide_text(256, |buffer| _ = GetMenuStringW(menu, at as u32, Some(buffer), MF_BYPOSITION))
        };
        (0..GetMenuItemCount(Some(menu))).map(|at| (label(at), at)).collect()
    }
}

fn command(mut menu: HMENU, path: &[String]) -> Result<u32> {
    let mut command = u32::MAX;
    for wanted in path {
        let at = select::item(labels(menu), wanted)?;
        let state;
        // SAFETY: a stale handle only fails.
        (state, command, menu) = unsafe {
            (GetMenuState(menu, at as u32, MF_BYPOSITION), GetMenuItemID(menu, at), GetSubMenu(menu, at))
        };
        if state & (MF_DISABLED | MF_GRAYED).0 != 0 {
            return Err(Fault::Failed(format!("{wanted:?} is disabled.")));
        }
    }
    if menu.is_invalid() { Ok(command) } else { Err(Fault::failed("that is a menu. Name an item in it.")) }
}

#[cfg(test)]
mod tests {
    use windows::Win32::UI::WindowsAndMessaging::{AppendMenuW, CreateMenu, MF_POPUP, MF_STRING};
    use windows::core::w;

    use super::*;

    #[test]
    fn a_path_leads_only_to_an_item_that_is_enabled() {
        // SAFETY: both menus are new, and the labels are constants.
        let bar = unsafe {
            let (bar, file) = (CreateMenu().unwrap(), CreateMenu().unwrap());
            AppendMenuW(file, MF_STRING, 7, w!("Save &as...\tF12")).unwrap();
            AppendMenuW(file, MF_GRAYED, 8, w!("&Print")).unwrap();
            AppendMenuW(bar, MF_POPUP, file.0 as usize, w!("&File")).unwrap();
            bar
        };
        let find = |path: &str| command(bar, &path.split('/').map(str::to_owned).collect::<Vec<_>>());
        assert_eq!(find("file/Save As"), Ok(7));
        for (path, why) in
            [("File/Print", "disabled"), ("File", "is a menu"), ("File/Save", "no single item")]
        {
            assert!(find(path).unwrap_err().to_string().contains(why), "{path}");
        }
    }
}
