//! Between the standard library's types and those of the Windows API.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

use windows::Win32::Foundation::HANDLE;

pub fn handle(of: &impl AsRawHandle) -> HANDLE {
    HANDLE(of.as_raw_handle())
}

/// # Safety
/// Nothing else may close the handle.
pub unsafe fn owned(opened: windows::core::Result<HANDLE>) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    opened.map(|opened| unsafe { OwnedHandle::from_raw_handle(opened.0) }).map_err(failure)
}

/// Unwraps the system's own code, from which the standard library can tell the error's kind.
pub fn failure(error: windows::core::Error) -> io::Error {
    let code = error.code().0;
    io::Error::from_raw_os_error(if code as u32 >> 16 == 0x8007 { code & 0xffff } else { code })
}
