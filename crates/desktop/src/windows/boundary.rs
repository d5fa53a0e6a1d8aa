//! What Windows keeps out of a process's reach. It drops input to those places in silence, so they are
//! looked for first.

use windows::Win32::Foundation::HANDLE;
use windows::Win32::Security::{
    GetSidSubAuthority, GetSidSubAuthorityCount, GetTokenInformation, TOKEN_MANDATORY_LABEL, TOKEN_QUERY,
    TokenIntegrityLevel,
};
use windows::Win32::System::StationsAndDesktops::{
    DESKTOP_CONTROL_FLAGS, DESKTOP_READOBJECTS, GetThreadDesktop, GetUserObjectInformationW, HDESK,
    OpenInputDesktop, UOI_NAME,
};
use windows::Win32::System::Threading::{
    GetCurrentThreadId, OpenProcess, OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION,
};
use windows::core::{Error, HRESULT, Owned};

use super::wide_text;
use crate::fault::{Fault, Result};
use crate::model::Window;

pub(super) fn check(window: &Window) -> Result<()> {
    check_desktop()?;
    let why = match (integrity(window.pid), integrity(std::process::id())) {
        (Some(theirs), Some(ours)) if theirs <= ours => return Ok(()),
        (Some(_), _) => "that app is elevated, and Windows does not let a normal process control it.",
        (None, _) => "Windows denies access to that app: it is elevated, protected, or another user's.",
    };
    Err(Fault::Boundary(why.into()))
}

pub(super) fn check_desktop() -> Result<()> {
    let name = |desktop: HDESK| {
        wide_text(256, |buffer| {
            let (start, bytes) = (buffer.as_mut_ptr().cast(), size_of_val(buffer) as u32);
            // SAFETY: the size is the buffer's.
            let _ =
                unsafe { GetUserObjectInformationW(HANDLE(desktop.0), UOI_NAME, Some(start), bytes, None) };
        })
    };
    // SAFETY: the first handle is new, and so is ours to close. The thread's own needs no closing.
    let (shown, ours) = unsafe {
        let shown = OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_READOBJECTS);
        (shown.map(|desktop| Owned::new(desktop)), GetThreadDesktop(GetCurrentThreadId()))
    };
    match (shown, ours) {
        (Ok(shown), Ok(ours)) if name(*shown) == name(ours) => Ok(()),
        _ => Err(Fault::Boundary(
            "the screen shows the secure desktop (a UAC prompt or the lock screen), or this session has no screen. \
             The user has to deal with it."
                .into(),
        )),
    }
}

pub(super) fn open_process(pid: u32) -> Option<Owned<HANDLE>> {
    // SAFETY: the handle is new, and so is ours to close.
    unsafe {
        OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok().map(|process| Owned::new(process))
    }
}

fn integrity(pid: u32) -> Option<u32> {
    let (process, mut token) = (open_process(pid)?, Owned::<HANDLE>::default());
    let (mut buffer, mut written) = ([0_usize; 32], 0);
    // SAFETY: the buffer is aligned for a label and has room for any. The label's SID lies within it.
    unsafe {
        OpenProcessToken(*process, TOKEN_QUERY, &mut *token).ok()?;
        let (start, bytes) = (buffer.as_mut_ptr(), size_of_val(&buffer) as u32);
        GetTokenInformation(*token, TokenIntegrityLevel, Some(start.cast()), bytes, &mut written).ok()?;
        let sid = (*start.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid;
        Some(*GetSidSubAuthority(sid, (*GetSidSubAuthorityCount(sid)).checked_sub(1)?.into()))
    }
}

/// What a COM error means for a question.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let HRESULT(code) = error.code();
        match code as u32 {
            // A null result, E_NOTIMPL, E_NOINTERFACE, DISP_E_MEMBERNOTFOUND and UIA_E_NOTSUPPORTED.
            0 | 0x8000_4001 | 0x8000_4002 | 0x8002_0003 | 0x8004_0204 => {
                Self::unsupported("the control does not offer that.")
            }
            // UIA_E_TIMEOUT, RPC_E_TIMEOUT and ERROR_TIMEOUT.
            0x8013_1505 | 0x8001_011f | 0x8007_05b4 => Self::TimedOut,
            0x8007_0005 => Self::Boundary("Windows denies access to that app.".into()),
            // UIA_E_ELEMENTNOTAVAILABLE, RPC_E_DISCONNECTED and ERROR_INVALID_WINDOW_HANDLE.
            0x8004_0201 | 0x8001_0108 | 0x8007_0578 => Self::gone(),
            other => Self::Failed(format!("the app refused the request (error {other:#010x}).")),
        }
    }
}

/// What it means for an action. An app that goes away has often done so because of it.
pub(super) fn sent(outcome: windows::core::Result<()>) -> Result<()> {
    outcome.map_err(|error| match Fault::from(error) {
        fault if fault == Fault::gone() => {
            Fault::Unanswered("the control went away before it answered.".into())
        }
        fault => fault.after_sending(),
    })
}
