//! Files and folders that are made with an access list of their own: their user and the system, and nothing
//! inherited from the folder above.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::path::{Component, Path, Prefix};
use std::ptr::null_mut;

use windows::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE, HANDLE, HLOCAL, LocalFree};
use windows::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetNamedSecurityInfoW,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows::Win32::Security::{
    ACCESS_ALLOWED_ACE, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, PSECURITY_DESCRIPTOR, PSID,
    SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_SHARE_DELETE, FILE_SHARE_READ,
    FILE_SHARE_WRITE,
};
use windows::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows::core::{HSTRING, PWSTR};

use crate::win32::{failure, handle, owned};

/// The system, the administrators and the file's owner, none of whom a list can keep out.
const ALWAYS_ADMITTED: [&str; 3] = ["S-1-5-18", "S-1-5-32-544", "S-1-3-4"];
const ALLOWS: u8 = 0;

/// Memory that the system allocated for an answer.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it came from `LocalAlloc`, and is freed only here.
        unsafe { LocalFree(Some(HLOCAL(self.0))) };
    }
}

pub(super) fn create_private_dir(path: &Path) -> io::Result<()> {
    let path = wide(path)?;
    // SAFETY: both arguments outlive the call.
    with_attributes("OICI", |private| unsafe { CreateDirectoryW(&path, Some(private)) }.map_err(failure))
}

/// Makes a file, where none is, that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    let (path, access) = (wide(path)?, (GENERIC_READ | GENERIC_WRITE).0);
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the arguments outlive the call, and the new handle has no other owner.
    let create = |private: &SECURITY_ATTRIBUTES| unsafe {
        owned(CreateFileW(&path, access, sharing, Some(private), CREATE_NEW, FILE_ATTRIBUTE_NORMAL, None))
    };
    with_attributes("", create).map(File::from)
}

/// Whether other users are kept out.
pub fn is_private(path: &Path) -> io::Result<bool> {
    let (path, user, what) = (wide(path)?, this_user()?, DACL_SECURITY_INFORMATION);
    let (mut list, mut descriptor) = (null_mut(), PSECURITY_DESCRIPTOR::default());
    // SAFETY: the list and its entries lie within the descriptor, which is freed last.
    unsafe {
        GetNamedSecurityInfoW(
            &path,
            SE_FILE_OBJECT,
            what,
            None,
            None,
            Some(&mut list),
            None,
            &mut descriptor,
        )
        .ok()
        .map_err(failure)?;
        let _descriptor = Local(descriptor.0);
        // No list at all admits everyone.
        let Some(count) = list.as_ref().map(|list| list.AceCount) else { return Ok(false) };
        for index in 0..count {
            let mut entry = null_mut();
            GetAce(list, index.into(), &mut entry).map_err(failure)?;
            let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
            if (*entry).Header.AceType == ALLOWS {
                let admitted = name_of(PSID((&raw mut (*entry).SidStart).cast()))?;
                if admitted != user && !ALWAYS_ADMITTED.contains(&admitted.as_str()) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

/// `inheritance` says what is passed on to a folder's contents.
fn with_attributes<T>(
    inheritance: &str,
    create: impl FnOnce(&SECURITY_ATTRIBUTES) -> io::Result<T>,
) -> io::Result<T> {
    let user = this_user()?;
    let text = HSTRING::from(format!("O:{user}D:P(A;{inheritance};FA;;;{user})(A;{inheritance};FA;;;SY)"));
    let mut descriptor = PSECURITY_DESCRIPTOR::default();
    // SAFETY: both outlive the call.
    unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(&text, SDDL_REVISION_1, &mut descriptor, None)
    }
    .map_err(failure)?;
    let descriptor = Local(descriptor.0);
    create(&SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: false.into(),
    })
}

fn this_user() -> io::Result<String> {
    // Aligned for the structure, with room after it for the longest identifier.
    let (mut token, mut answer, mut length) = (HANDLE::default(), [0_u64; 16], 0);
    let size = size_of_val(&answer) as u32;
    // SAFETY: the new handle has no other owner, and the call puts a `TOKEN_USER` at the start of `answer`.
    unsafe {
        let token = owned(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token).map(|()| token))?;
        GetTokenInformation(handle(&token), TokenUser, Some(answer.as_mut_ptr().cast()), size, &mut length)
            .map_err(failure)?;
        name_of((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
/// `identifier` must point to one.
unsafe fn name_of(identifier: PSID) -> io::Result<String> {
    let mut text = PWSTR::null();
    // SAFETY: the caller's promise; and the text is read before it is freed.
    unsafe {
        ConvertSidToStringSidW(identifier, &mut text).map_err(failure)?;
        let _text = Local(text.0.cast());
        text.to_string().map_err(io::Error::other)
    }
}

/// With the prefix that lifts the limit on a path's length.
fn wide(path: &Path) -> io::Result<HSTRING> {
    let path = std::path::absolute(path)?;
    let is_on_drive = matches!(path.components().next(), Some(Component::Prefix(it)) if matches!(it.kind(), Prefix::Disk(_)));
    let mut text = std::ffi::OsString::from(if is_on_drive { r"\\?\" } else { "" });
    text.push(path);
    Ok(text.into())
}
