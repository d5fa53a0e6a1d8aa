//! UI Automation's tree.

use windows::Win32::Foundation::HWND;
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, SAFEARRAY};
use windows::Win32::System::Ole::{SafeArrayDestroy, SafeArrayGetElement};
use windows::Win32::UI::Accessibility::*;
use windows::core::Interface;

use super::Handle;
use super::msaa::Accessible;
use crate::backend::{Action, MAX_CONTROLS, MAX_DEPTH, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Control, Done};
use crate::operations::{Pattern, PatternOp};
use crate::select;

/// In the order of their ids, from `UIA_ButtonControlTypeId`. The system's own words for them are translated.
const CONTROL_TYPES: &str = "Button Calendar CheckBox ComboBox Edit Hyperlink Image ListItem List Menu MenuBar \
    MenuItem ProgressBar RadioButton ScrollBar Slider Spinner StatusBar Tab TabItem Text ToolBar ToolTip Tree \
    TreeItem Custom Group Thumb DataGrid DataItem Document SplitButton Window Pane Header HeaderItem Table TitleBar \
    Separator SemanticZoom AppBar";

/// Calls a COM method whose arguments are all plain values or live interfaces.
macro_rules! com {
    ($object:expr, $method:ident($($argument:expr),*)) => {
        match (&$object, ($($argument,)*)) {
            (object, arguments) => com!(@call object, $method, arguments, $($argument),*),
        }
    };
    (@call $object:ident, $method:ident, $all:ident,) => {{
        let () = $all;
        // SAFETY: the object is live, and there is no argument.
        unsafe { $object.$method() }
    }};
    (@call $object:ident, $method:ident, $all:ident, $first:expr) => {
        // SAFETY: the object is live, and no argument is a raw pointer.
        unsafe { $object.$method($all.0) }
    };
    (@call $object:ident, $method:ident, $all:ident, $first:expr, $second:expr) => {
        // SAFETY: the object is live, and no argument is a raw pointer.
        unsafe { $object.$method($all.0, $all.1) }
    };
}
pub(super) use com;

pub(super) struct Automation {
    client: IUIAutomation,
    limit: Limit,
}

#[derive(Clone)]
pub(super) struct Element {
    pub inner: IUIAutomationElement,
    pub limit: Limit,
}

/// The numbers in an array, which is then freed.
///
/// # Safety
/// It must be null, or an array of 32-bit numbers that the caller owns.
pub(super) unsafe fn take_numbers(array: *mut SAFEARRAY) -> Vec<i32> {
    let at = |index: i32| {
        let mut number = 0_i32;
        // SAFETY: the call checks the array and the index, and an item fits in `number`.
        unsafe { SafeArrayGetElement(array, &index, (&raw mut number).cast()) }.ok().map(|()| number)
    };
    let numbers = (0..256).map_while(at).collect();
    // SAFETY: it is the caller's, and is not used again.
    let _ = unsafe { SafeArrayDestroy(array) };
    numbers
}

impl Automation {
    pub fn new(limit: Limit) -> Option<Self> {
        // SAFETY: COM is set up on this thread.
        let client: IUIAutomation2 =
            unsafe { CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER) }.ok()?;
        let wait = limit.patience.as_millis() as u32;
        com!(client, SetConnectionTimeout(wait)).and(com!(client, SetTransactionTimeout(wait))).ok()?;
        // Or each pattern would take the focus from whatever the user is doing.
        let _ = com!(client, SetAutoSetFocus(false));
        Some(Self { client: client.into(), limit })
    }

    pub fn element(&self, hwnd: HWND) -> Result<Element> {
        Ok(Element { inner: com!(self.client, ElementFromHandle(hwnd))?, limit: self.limit.clone() })
    }

    pub fn walk(&self, hwnd: HWND) -> Result<Vec<(String, usize, Handle)>> {
        let walker = com!(self.client, ControlViewWalker())?;
        let step = |found: windows::core::Result<IUIAutomationElement>| optional(found.map_err(Fault::from));
        let first = step(com!(walker, GetFirstChildElement(&self.element(hwnd)?.inner)))?;
        let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(first.map(|element| (element, 0))));
        while let Some((inner, depth)) = waiting.pop().filter(|_| found.len() < MAX_CONTROLS) {
            self.limit.check()?;
            waiting.extend(step(com!(walker, GetNextSiblingElement(&inner)))?.map(|next| (next, depth)));
            if depth < MAX_DEPTH {
                waiting.extend(
                    step(com!(walker, GetFirstChildElement(&inner)))?.map(|child| (child, depth + 1)),
                );
            }
            // SAFETY: a runtime id is a new array of 32-bit numbers.
            let id = com!(inner, GetRuntimeId()).map(|id| unsafe { take_numbers(id) }).unwrap_or_default();
            let key =
                if id.is_empty() { format!("u{:?}/{}", hwnd.0, found.len()) } else { format!("u{id:?}") };
            found.push((key, depth, Handle::Uia(Element { inner, limit: self.limit.clone() })));
        }
        Ok(found)
    }

    /// A menu's items exist only while it is open, so each is opened in turn.
    pub fn choose(&self, hwnd: HWND, path: &[String]) -> Result<Done> {
        let (mut done, mut opened) = (Err(Fault::failed("the path is empty.")), Vec::new());
        for (index, wanted) in path.iter().enumerate() {
            let mut item = Err(Fault::gone());
            self.limit.comes_true(self.limit.patience / 4, || {
                let mut items = Vec::new();
                for (key, _, handle) in self.walk(hwnd)? {
                    if let Handle::Uia(element) = handle
                        && com!(element.inner, CurrentControlType()) == Ok(UIA_MenuItemControlTypeId)
                        && !opened.contains(&key)
                    {
                        items.push((element.name()?, (key, element)));
                    }
                }
                item = select::item(items, wanted);
                Ok(item.is_ok())
            })?;
            let (key, item) = item?;
            let open = Pattern { op: PatternOp::Expand, value: None, x: None, y: None };
            let expanded = if index + 1 < path.len() { optional(item.operate(&open))? } else { None };
            done = Ok(expanded.map_or_else(|| item.act(Action::Click), Ok)?);
            opened.push(key);
        }
        done
    }
}

impl Element {
    pub fn pattern<T: Interface>(&self, id: UIA_PATTERN_ID) -> Result<T> {
        let pattern = com!(self.inner, GetCurrentPattern(id)).and_then(|pattern| pattern.cast())?;
        // Asking takes time, and the next thing may be an action.
        self.limit.check().map(|()| pattern)
    }

    pub fn name(&self) -> Result<String> {
        Ok(String::from_utf16_lossy(&com!(self.inner, CurrentName())?))
    }

    pub fn hwnd(&self) -> Option<HWND> {
        com!(self.inner, CurrentNativeWindowHandle()).ok().filter(|hwnd| !hwnd.is_invalid())
    }

    pub fn accessible(&self) -> Option<Accessible> {
        let legacy: IUIAutomationLegacyIAccessiblePattern =
            self.pattern(UIA_LegacyIAccessiblePatternId).ok()?;
        Some(Accessible {
            object: com!(legacy, GetIAccessible()).ok()?,
            child: com!(legacy, CurrentChildId()).ok()?,
        })
    }

    pub fn describe(&self) -> Result<Control> {
        let kind = com!(self.inner, CurrentControlType())?.0.saturating_sub(UIA_ButtonControlTypeId.0);
        let role = usize::try_from(kind).ok().and_then(|kind| CONTROL_TYPES.split(' ').nth(kind));
        let is_password = com!(self.inner, CurrentIsPassword())?.as_bool();
        let value = optional(self.pattern::<IUIAutomationValuePattern>(UIA_ValuePatternId))?;
        let toggle = optional(self.pattern::<IUIAutomationTogglePattern>(UIA_TogglePatternId))?;
        let item = optional(self.pattern::<IUIAutomationSelectionItemPattern>(UIA_SelectionItemPatternId))?;
        let text = if is_password { None } else { optional(self.read(VALUE_CHARS))? };
        Ok(Control {
            role: role.unwrap_or("Custom").into(),
            name: self.name()?,
            value: text.map(|done| done.data).unwrap_or_default(),
            rect: com!(self.inner, CurrentBoundingRectangle())?.into(),
            is_password,
            is_editable: value.is_some_and(|value| com!(value, CurrentIsReadOnly()) == Ok(false.into())),
            is_disabled: !com!(self.inner, CurrentIsEnabled())?.as_bool(),
            is_focused: com!(self.inner, CurrentHasKeyboardFocus())?.as_bool(),
            is_checked: toggle.is_some_and(|toggle| com!(toggle, CurrentToggleState()) == Ok(ToggleState_On)),
            is_selected: item
                .is_some_and(|item| com!(item, CurrentIsSelected()).is_ok_and(|is| is.as_bool())),
            ..Control::default()
        })
    }
}
