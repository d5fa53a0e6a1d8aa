//! Classic buttons, edits, list boxes and combo boxes. These are all the messages that a control is ever sent, and
//! each goes only to the class that defines it, since another class may mean anything by the same number.

use windows::Win32::Foundation::HWND;
use windows::Win32::UI::Controls::EM_GETPASSWORDCHAR;
use windows::Win32::UI::Input::KeyboardAndMouse::IsWindowEnabled;
use windows::Win32::UI::WindowsAndMessaging::*;

use super::messages::{Messenger, exists};
use super::{frames, wide_text};
use crate::backend::{Action, MAX_CONTROLS, TEXT_CHARS, VALUE_CHARS};
use crate::fault::{Fault, Result};
use crate::model::{Control, Done, Layer};
use crate::operations::{Win32, Win32Op, needed, words};
use crate::select;

/// An item may grow between the question about its length and the one for its text, which takes no limit.
const ITEM_ROOM: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Kind {
    Button,
    CheckBox,
    RadioButton,
    Group,
    Edit,
    Static,
    ListBox,
    ComboBox,
    Other,
}

struct ListMessages {
    count: u32,
    length: u32,
    text: u32,
    selected: u32,
    select: (u32, &'static str),
    changed: u32,
}

const LIST_BOX: ListMessages = ListMessages {
    count: LB_GETCOUNT,
    length: LB_GETTEXTLEN,
    text: LB_GETTEXT,
    selected: LB_GETCURSEL,
    select: (LB_SETCURSEL, "LB_SETCURSEL"),
    changed: LBN_SELCHANGE,
};

const COMBO_BOX: ListMessages = ListMessages {
    count: CB_GETCOUNT,
    length: CB_GETLBTEXTLEN,
    text: CB_GETLBTEXT,
    selected: CB_GETCURSEL,
    select: (CB_SETCURSEL, "CB_SETCURSEL"),
    changed: CBN_SELCHANGE,
};

pub(super) struct Classic<'a> {
    hwnd: HWND,
    messenger: &'a Messenger,
    kind: Kind,
    style: i32,
}

impl<'a> Classic<'a> {
    pub fn new(hwnd: HWND, messenger: &'a Messenger) -> Self {
        // SAFETY: the buffer's length goes with it, and a stale handle only fails.
        let (class, style) = unsafe {
            (wide_text(256, |buffer| _ = RealGetWindowClassW(hwnd, buffer)), GetWindowLongW(hwnd, GWL_STYLE))
        };
        let class = class.to_lowercase();
        // Windows Forms names its classes as `WindowsForms10.BUTTON.app.0`.
        let base =
            class.strip_prefix("windowsforms10.").and_then(|rest| rest.split('.').next()).unwrap_or(&class);
        let kind = match (base, style & BS_TYPEMASK) {
            ("button", BS_CHECKBOX | BS_AUTOCHECKBOX | BS_3STATE | BS_AUTO3STATE) => Kind::CheckBox,
            ("button", BS_RADIOBUTTON | BS_AUTORADIOBUTTON) => Kind::RadioButton,
            ("button", BS_GROUPBOX) => Kind::Group,
            ("button", _) => Kind::Button,
            (edit, _) if edit == "edit" || edit.starts_with("richedit") => Kind::Edit,
            ("static", _) => Kind::Static,
            ("listbox", _) => Kind::ListBox,
            ("combobox", _) => Kind::ComboBox,
            _ => Kind::Other,
        };
        Self { hwnd, messenger, kind, style }
    }

    /// Whether it is one control, with nothing inside it to look for.
    pub fn is_known(&self) -> bool {
        !matches!(self.kind, Kind::Other | Kind::Group)
    }

    fn is_writable(&self) -> bool {
        match self.kind {
            Kind::Edit => self.style & ES_READONLY == 0,
            Kind::ComboBox => self.style & CBS_DROPDOWNLIST != CBS_DROPDOWNLIST,
            _ => false,
        }
    }

    fn is_password(&self) -> Result<bool> {
        Ok(self.kind == Kind::Edit
            && (self.style & ES_PASSWORD != 0 || self.messenger.ask(self.hwnd, EM_GETPASSWORDCHAR, 0)? != 0))
    }

    pub fn describe(&self) -> Result<Control> {
        if !exists(self.hwnd) {
            return Err(Fault::gone());
        }
        let is_password = self.is_password()?;
        let (name, value) = match self.kind {
            _ if is_password => Default::default(),
            Kind::Edit | Kind::ComboBox => (String::new(), self.text(VALUE_CHARS)?),
            Kind::ListBox => (String::new(), self.selection(&LIST_BOX)?),
            // An unknown class may be a password field that keeps its text as its caption.
            Kind::Other => Default::default(),
            _ => (self.text(TEXT_CHARS)?, String::new()),
        };
        Ok(Control {
            role: if self.kind == Kind::Other { "custom".into() } else { words(self.kind) },
            name,
            value,
            rect: frames::rect(self.hwnd),
            is_password,
            is_editable: self.is_writable(),
            // SAFETY: a stale handle only fails.
            is_disabled: !unsafe {
                IsWindowEnabled(self.hwnd).as_bool() && IsWindowEnabled(frames::top(self.hwnd)).as_bool()
            },
            is_focused: frames::focus() == self.hwnd,
            is_checked: matches!(self.kind, Kind::CheckBox | Kind::RadioButton) && self.is_checked()?,
            ..Control::default()
        })
    }

    pub fn act(&self, action: Action<'_>) -> Result<Done> {
        let (op, value) = match action {
            Action::Click => (Win32Op::Click, None),
            Action::Read if self.kind == Kind::ListBox => (Win32Op::GetItems, None),
            Action::Read => (Win32Op::GetText, None),
            Action::SetText(text) if self.list().is_some() && !self.is_writable() => {
                (Win32Op::Select, Some(text.into()))
            }
            Action::SetText(text) => (Win32Op::SetText, Some(text.into())),
            Action::Focus => return frames::give_focus(self.hwnd),
            Action::SetNumber(_) => return Err(Fault::unsupported("the control has no range.")),
        };
        self.operate(&Win32 { op, value })
    }

    pub fn operate(&self, call: &Win32) -> Result<Done> {
        let value = || needed(call.value.as_deref(), "`value`");
        match (call.op, self.kind, self.list()) {
            (Win32Op::Click, Kind::Button | Kind::CheckBox | Kind::RadioButton, _) => self.click(),
            (Win32Op::GetText, kind, _) if kind != Kind::Other && !self.is_password()? => {
                Ok(Layer::Win32.by("WM_GETTEXT").giving(self.text(TEXT_CHARS)?))
            }
            (Win32Op::SetText, Kind::Edit | Kind::ComboBox, _) => self.set_text(value()?),
            (Win32Op::GetCheck, Kind::CheckBox | Kind::RadioButton, _) => Ok(Layer::Win32
                .by("BM_GETCHECK")
                .giving(if self.is_checked()? { "checked" } else { "not checked" })),
            (Win32Op::Check, Kind::CheckBox | Kind::RadioButton, _)
            | (Win32Op::Uncheck, Kind::CheckBox, _) => {
                // A click, unlike BM_SETCHECK, lets the app know.
                let wanted = call.op == Win32Op::Check;
                let done =
                    if self.is_checked()? == wanted { Layer::Win32.by("BM_GETCHECK") } else { self.click()? };
                let is_set = self.is_checked().map_err(Fault::after_sending)? == wanted;
                if is_set {
                    Ok(done)
                } else {
                    Err(Fault::failed("it was clicked once, and is not in that state."))
                }
            }
            (Win32Op::GetItems, _, Some(list)) => {
                Ok(Layer::Win32.by("GETTEXT").giving(self.items(list)?.join("\n")))
            }
            (Win32Op::GetSelection, _, Some(list)) => {
                Ok(Layer::Win32.by("GETCURSEL").giving(self.selection(list)?))
            }
            (Win32Op::Select, _, Some(list)) => {
                let index = select::item(self.items(list)?.into_iter().zip(0..), value()?)?;
                if self.messenger.order(self.hwnd, list.select.0, index, None)? < 0 {
                    return Err(Fault::failed(
                        "the list did not take the selection. It may be one of several.",
                    ));
                }
                self.tell_parent(list.changed).map(|()| Layer::Win32.by(list.select.1))
            }
            (op, kind, _) => Err(Fault::Unsupported(format!(
                "\"{}\" is not for this kind of control ({}).",
                words(op),
                words(kind)
            ))),
        }
    }

    fn click(&self) -> Result<Done> {
        self.messenger.limit.check()?;
        self.messenger.trigger(self.hwnd, BM_CLICK, 0, HWND::default()).map(|()| Layer::Win32.by("BM_CLICK"))
    }

    fn is_checked(&self) -> Result<bool> {
        Ok(self.messenger.ask(self.hwnd, BM_GETCHECK, 0)? == 1)
    }

    fn text(&self, max_chars: usize) -> Result<String> {
        let length =
            usize::try_from(self.messenger.ask(self.hwnd, WM_GETTEXTLENGTH, 0)?).unwrap_or(0).min(max_chars);
        // SAFETY: the message is given the buffer's size.
        unsafe { self.messenger.ask_text(self.hwnd, WM_GETTEXT, length + 1, length) }
    }

    fn set_text(&self, text: &str) -> Result<Done> {
        if !self.is_writable() {
            return Err(Fault::failed("that text is read-only."));
        }
        let text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        if self.messenger.order(self.hwnd, WM_SETTEXT, 0, Some(&text))? <= 0 {
            return Err(Fault::failed("the control did not take the text."));
        }
        // Only a one-line edit does this by itself.
        match self.kind {
            Kind::ComboBox => self.tell_parent(CBN_EDITCHANGE)?,
            _ if self.style & ES_MULTILINE != 0 => self.tell_parent(EN_CHANGE)?,
            _ => {}
        }
        Ok(Layer::Win32.by("WM_SETTEXT"))
    }

    fn list(&self) -> Option<&'static ListMessages> {
        match self.kind {
            Kind::ListBox => Some(&LIST_BOX),
            Kind::ComboBox => Some(&COMBO_BOX),
            _ => None,
        }
    }

    fn item(&self, list: &ListMessages, index: usize) -> Result<String> {
        let length = usize::try_from(self.messenger.ask(self.hwnd, list.length, index)?).unwrap_or(0);
        if length == 0 || length > TEXT_CHARS {
            return Ok(String::new());
        }
        // SAFETY: the buffer has room for the length that was just given, and much more.
        unsafe { self.messenger.ask_text(self.hwnd, list.text, index, length + ITEM_ROOM) }
    }

    fn items(&self, list: &ListMessages) -> Result<Vec<String>> {
        let count = usize::try_from(self.messenger.ask(self.hwnd, list.count, 0)?).unwrap_or(0);
        (0..count.min(MAX_CONTROLS)).map(|index| self.item(list, index)).collect()
    }

    fn selection(&self, list: &ListMessages) -> Result<String> {
        let index = usize::try_from(self.messenger.ask(self.hwnd, list.selected, 0)?);
        index.map_or(Ok(String::new()), |index| self.item(list, index))
    }

    fn tell_parent(&self, notification: u32) -> Result<()> {
        // SAFETY: a stale handle only fails.
        let (parent, id) = unsafe { (GetAncestor(self.hwnd, GA_PARENT), GetDlgCtrlID(self.hwnd)) };
        self.messenger.trigger(
            parent,
            WM_COMMAND,
            (notification as usize) << 16 | id as u16 as usize,
            self.hwnd,
        )
    }
}
