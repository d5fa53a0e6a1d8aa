//! Microsoft Active Accessibility, for controls that UI Automation sees little of.

use windows::Win32::Foundation::HWND;
use windows::Win32::System::Variant::{VARIANT, VT_DISPATCH, VT_I4};
use windows::Win32::UI::Accessibility::{
    AccessibleChildren, AccessibleObjectFromWindow, GetRoleTextW, IAccessible, ROLE_SYSTEM_TEXT,
    ROLE_SYSTEM_WINDOW, SELFLAG_TAKEFOCUS,
};
use windows::Win32::UI::WindowsAndMessaging::OBJID_CLIENT;
use windows::core::{BSTR, Interface};

use super::boundary::sent;
use super::{Handle, wide_text};
use crate::backend::{Action, MAX_CONTROLS, MAX_DEPTH, VALUE_CHARS};
use crate::fault::{Fault, Result, optional};
use crate::limit::Limit;
use crate::model::{Control, Done, Layer, Rect};

const UNAVAILABLE: u32 = 0x1;
const SELECTED: u32 = 0x2;
const FOCUSED: u32 = 0x4;
const CHECKED: u32 = 0x10;
const READ_ONLY: u32 = 0x40;
const INVISIBLE: u32 = 0x8000;
const PROTECTED: u32 = 0x2000_0000;

/// An object, or with a `child` above 0, a simple part of one.
#[derive(Clone)]
pub(super) struct Accessible {
    pub object: IAccessible,
    pub child: i32,
}

/// Read in place, because Wine lacks the system's conversions.
fn number(variant: &VARIANT) -> Option<i32> {
    // SAFETY: the tag says which field is in use.
    (variant.vt() == VT_I4).then(|| unsafe { variant.Anonymous.Anonymous.Anonymous.lVal })
}

fn object(variant: &VARIANT) -> Option<IAccessible> {
    // SAFETY: the tag says which field is in use.
    let dispatch =
        (variant.vt() == VT_DISPATCH).then(|| unsafe { &variant.Anonymous.Anonymous.Anonymous.pdispVal });
    dispatch?.as_ref()?.cast().ok()
}

impl Accessible {
    pub fn of(hwnd: HWND) -> Option<Self> {
        let mut object: Option<IAccessible> = None;
        // SAFETY: an optional interface is laid out as the pointer that is written.
        unsafe {
            AccessibleObjectFromWindow(
                hwnd,
                OBJID_CLIENT.0 as u32,
                &IAccessible::IID,
                (&raw mut object).cast(),
            )
        }
        .ok()?;
        Some(Self { object: object?, child: 0 })
    }

    fn get<T>(&self, property: unsafe fn(&IAccessible, &VARIANT) -> windows::core::Result<T>) -> Result<T> {
        // SAFETY: these methods only read the child's id.
        Ok(unsafe { property(&self.object, &self.child.into()) }?)
    }

    fn text(
        &self,
        property: unsafe fn(&IAccessible, &VARIANT) -> windows::core::Result<BSTR>,
    ) -> Result<String> {
        Ok(optional(self.get(property))?.map(|text| String::from_utf16_lossy(&text)).unwrap_or_default())
    }

    fn state(&self) -> Result<u32> {
        Ok(number(&self.get(IAccessible::get_accState)?).unwrap_or(0) as u32)
    }

    fn role(&self) -> Result<u32> {
        Ok(number(&self.get(IAccessible::get_accRole)?).unwrap_or(0) as u32)
    }

    pub fn describe(&self) -> Result<Control> {
        let (role, state, mut rect) = (self.role()?, self.state()?, Rect::default());
        let has = |bit: u32| state & bit != 0;
        let Rect { x, y, width, height } = &mut rect;
        // SAFETY: the four numbers outlive the call.
        let _ = unsafe { self.object.accLocation(x, y, width, height, &self.child.into()) };
        let value = if has(PROTECTED) { String::new() } else { self.text(IAccessible::get_accValue)? };
        Ok(Control {
            // SAFETY: the buffer's length goes with it.
            role: wide_text(64, |buffer| _ = unsafe { GetRoleTextW(role, Some(buffer)) }),
            name: self.text(IAccessible::get_accName)?,
            value: value.chars().take(VALUE_CHARS).collect(),
            rect,
            is_password: has(PROTECTED),
            is_editable: role == ROLE_SYSTEM_TEXT && !has(READ_ONLY),
            is_disabled: has(UNAVAILABLE),
            is_focused: has(FOCUSED),
            is_checked: has(CHECKED),
            is_selected: has(SELECTED),
            ..Control::default()
        })
    }

    pub fn report(&self) -> Result<Done> {
        let Control { role, name, value, is_checked, is_selected, is_disabled, .. } = self.describe()?;
        let action = self.text(IAccessible::get_accDefaultAction)?;
        Ok(Layer::Msaa.by("accState").giving(format!(
            "{role} {name:?} = {value:?}; checked {is_checked}, selected {is_selected}, disabled {is_disabled}; \
             default action {action:?}"
        )))
    }

    pub fn act(&self, action: Action<'_>) -> Result<Done> {
        let (object, child) = (&self.object, VARIANT::from(self.child));
        match action {
            Action::Click if !self.text(IAccessible::get_accDefaultAction)?.is_empty() => {
                // SAFETY: it only reads the child's id.
                sent(unsafe { object.accDoDefaultAction(&child) })
                    .map(|()| Layer::Msaa.by("accDoDefaultAction"))
            }
            Action::Focus => {
                // SAFETY: it only reads the child's id.
                sent(unsafe { object.accSelect(SELFLAG_TAKEFOCUS as i32, &child) })?;
                let is_focused = optional(self.state())?.is_some_and(|state| state & FOCUSED != 0);
                is_focused
                    .then(|| Layer::Msaa.by("accSelect"))
                    .ok_or_else(|| Fault::unsupported("it did not take the focus."))
            }
            Action::Read if self.state()? & PROTECTED == 0 => match self.text(IAccessible::get_accValue)? {
                value if value.is_empty() => Err(Fault::unsupported("the control has no MSAA value.")),
                value => Ok(Layer::Msaa.by("accValue").giving(value)),
            },
            Action::SetText(text) if optional(self.role())? == Some(ROLE_SYSTEM_TEXT) => {
                if self.state()? & READ_ONLY != 0 {
                    return Err(Fault::failed("that text is read-only."));
                }
                // SAFETY: it only reads its arguments.
                sent(unsafe { object.put_accValue(&child, &text.into()) })
                    .map(|()| Layer::Msaa.by("put_accValue"))
            }
            _ => Err(Fault::unsupported("the control does not offer that through MSAA.")),
        }
    }

    /// Parts that are windows of their own are left to the walk of windows. MSAA has no lasting ids, so a key is a path.
    pub fn walk(
        &self,
        key: &str,
        depth: usize,
        limit: &Limit,
        found: &mut Vec<(String, usize, Handle)>,
    ) -> Result<()> {
        // SAFETY: it takes nothing.
        let count = unsafe { self.object.accChildCount() }.unwrap_or(0).clamp(0, MAX_CONTROLS as i32);
        let (mut children, mut given) = (vec![VARIANT::default(); count as usize], 0);
        // SAFETY: the slice's length goes with it.
        if count == 0 || unsafe { AccessibleChildren(&self.object, 0, &mut children, &mut given) }.is_err() {
            return Ok(());
        }
        for (index, variant) in children.iter().enumerate() {
            limit.check()?;
            let simple = || Some(Self { object: self.object.clone(), child: number(variant)? });
            let Some(part) = object(variant).map(|object| Self { object, child: 0 }).or_else(simple) else {
                continue;
            };
            let is_own = optional(part.role())?.is_some_and(|role| role != ROLE_SYSTEM_WINDOW);
            if is_own
                && optional(part.state())?.is_some_and(|state| state & INVISIBLE == 0)
                && found.len() < MAX_CONTROLS
            {
                let key = format!("{key}/{index}");
                found.push((key.clone(), depth, Handle::Msaa(part.clone())));
                if part.child == 0 && depth < MAX_DEPTH {
                    part.walk(&key, depth + 1, limit, found)?;
                }
            }
        }
        Ok(())
    }
}
