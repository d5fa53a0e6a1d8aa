//! Finds which file another process means by a path or a descriptor.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::c_int;
use rustix::fs::{Mode, OFlags};

/// No page is smaller, so a read that stops at a multiple of this stays within one.
const PAGE: usize = 4096;
/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// By the id of the thread that made a call.
#[derive(Clone, Copy)]
pub(super) struct Process(pub u32);

/// The process has closed its memory to others.
pub(super) struct Unreadable;

/// What a link at the end of a path stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    Followed,
    Itself,
}

/// Some containers forbid the call that this takes.
pub(super) fn can_read_memory() -> bool {
    let known = 1_u64;
    Process(std::process::id()).number(&raw const known as u64).is_ok_and(|read| read == known)
}

impl Process {
    /// 0 if nothing is at `address`.
    pub fn number(self, address: u64) -> Result<u64, Unreadable> {
        let mut bytes = [0; 8];
        self.read(address as usize, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    /// The real place of the path at `address`, which starts from the descriptor `folder`. None if it leads nowhere.
    pub fn path(self, folder: c_int, address: u64, last: Last) -> Result<Option<PathBuf>, Unreadable> {
        let mut bytes = [0; PAGE];
        let (first, rest) = bytes.split_at_mut(PAGE - address as usize % PAGE);
        self.read(address as usize, first)?;
        if !first.contains(&0) {
            self.read((address as usize).wrapping_add(first.len()), rest)?;
        }
        let Ok(given) = CStr::from_bytes_until_nul(&bytes) else { return Ok(None) };
        let given = Path::new(OsStr::from_bytes(given.to_bytes()));
        if given.as_os_str().is_empty() {
            return self.open_file(folder);
        }
        let start =
            if folder == libc::AT_FDCWD { self.entry("cwd") } else { self.entry(format!("fd/{folder}")) };
        Ok(self.resolve(start.join(given), last))
    }

    /// None for a pipe, a socket, or a descriptor that is not open.
    pub fn open_file(self, descriptor: c_int) -> Result<Option<PathBuf>, Unreadable> {
        match fs::read_link(self.entry(format!("fd/{descriptor}"))) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(Unreadable),
            target => Ok(target.ok().filter(|target| target.is_absolute())),
        }
    }

    fn resolve(self, mut path: PathBuf, last: Last) -> Option<PathBuf> {
        for _ in 0..MAX_LINKS {
            // These names would lead to Collie's own descriptors here.
            for (alias, entry) in [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")] {
                if let Ok(rest) = path.strip_prefix(alias) {
                    path = self.entry(entry).join(rest);
                }
            }
            // A path that ends in `..` has no last name.
            let (folder, name) = path.parent().zip(path.file_name()).unwrap_or((&path, OsStr::new("")));
            let opened = rustix::fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
            let folder = fs::read_link(format!("/proc/self/fd/{}", opened.as_raw_fd())).ok()?;
            let real = if name.is_empty() { folder.clone() } else { folder.join(name) };
            match (last == Last::Followed).then(|| fs::read_link(&real).ok()).flatten() {
                Some(target) => path = folder.join(target),
                None => return Some(real),
            }
        }
        None
    }

    fn entry(self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.0.to_string()).join(name)
    }

    /// Leaves `into` as it is if nothing is at `address`, or the process has gone.
    fn read(self, address: usize, into: &mut [u8]) -> Result<(), Unreadable> {
        let ours = libc::iovec { iov_base: into.as_mut_ptr().cast(), iov_len: into.len() };
        let theirs = libc::iovec { iov_base: std::ptr::without_provenance_mut(address), iov_len: into.len() };
        // SAFETY: the kernel writes at most `into.len()` bytes to `into`, and checks the other address itself.
        let read = unsafe { libc::process_vm_readv(self.0 as libc::pid_t, &ours, 1, &theirs, 1, 0) };
        let is_refused = read < 0 && io::Error::last_os_error().kind() == io::ErrorKind::PermissionDenied;
        if is_refused { Err(Unreadable) } else { Ok(()) }
    }
}
