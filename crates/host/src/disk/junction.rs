//! A junction: a link to a folder on this computer, which any user may make.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT};
use windows::Win32::System::IO::DeviceIoControl;

use crate::win32::{failure, handle};

const SET_REPARSE_POINT: u32 = 0x0009_00a4;
/// `IO_REPARSE_TAG_MOUNT_POINT`, lower half first.
const TAG: [u16; 2] = [0x0003, 0xa000];

/// `target` must be absolute.
pub(super) fn create(target: &Path, link: &Path) -> io::Result<()> {
    let shown: Vec<u16> = target.as_os_str().encode_wide().collect();
    let followed: Vec<u16> = r"\??\".encode_utf16().chain(shown.iter().copied()).collect();
    let bytes = |units: usize| u16::try_from(units * 2).map_err(|_| io::ErrorKind::InvalidFilename);
    // The length of all that follows the spare field, then each name's offset and length.
    let header = [
        bytes(4 + followed.len() + shown.len() + 2)?,
        0,
        0,
        bytes(followed.len())?,
        bytes(followed.len() + 1)?,
        bytes(shown.len())?,
    ];
    let data = [&TAG[..], &header, &followed, &[0], &shown, &[0]].concat();

    fs::create_dir(link)?;
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    let made = File::options().write(true).custom_flags(flags.0).open(link).and_then(|folder| {
        let (input, size, mut returned) = (Some(data.as_ptr().cast()), size_of_val(&data[..]) as u32, 0);
        // SAFETY: the handle is open, and `data` is `size` bytes long.
        unsafe {
            DeviceIoControl(
                handle(&folder),
                SET_REPARSE_POINT,
                input,
                size,
                None,
                0,
                Some(&mut returned),
                None,
            )
        }
        .map_err(failure)
    });
    made.inspect_err(|_| drop(fs::remove_dir(link)))
}
