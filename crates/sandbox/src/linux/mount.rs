//! Mounts an [`Overlay`] between `fork` and `exec`, where nothing may allocate or take a lock.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags, mkdir, open};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change};
use rustix::process::{chdir, getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use crate::{Overlay, Sandbox};

pub(crate) fn on_start(
    command: &mut Command,
    overlay: &Overlay,
    sandbox: Option<&Sandbox>,
) -> io::Result<()> {
    let steps = Steps::of(overlay)?;
    // SAFETY: `take` makes only system calls, on data that the closure owns, and its errors are bare codes.
    unsafe { command.pre_exec(move || steps.take(false)) };
    // Landlock forbids mounting, so the sandbox comes second.
    sandbox.map_or(Ok(()), |sandbox| sandbox.0.apply_with_mount(command, Some(c_path(&overlay.root)?)))
}

pub(crate) fn try_out(overlay: &Overlay) -> io::Result<()> {
    let root = overlay.root.metadata()?;
    // The kernel cannot copy a file to the upper folder unless the namespace knows its owner and group.
    if !geteuid().is_root() && (root.uid(), root.gid()) != (geteuid().as_raw(), getegid().as_raw()) {
        return Err(io::Error::other("the folder belongs to another user or group"));
    }
    // Root tries a user namespace too, though it needs none. Only there is a folder refused that has other
    // file systems mounted inside it, which an overlay would show as empty.
    let attempts: &[bool] = if geteuid().is_root() { &[true, false] } else { &[true] };
    for &as_any_user in attempts {
        let work = overlay.work.join(as_any_user.to_string());
        std::fs::create_dir(&work)?;
        let steps = Steps::of(&Overlay { work, ..overlay.clone() })?;
        let mut command = Command::new("never-started");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: as in `on_start`. `_exit` is async-signal-safe.
        unsafe { command.pre_exec(move || steps.take(as_any_user).map(|()| libc::_exit(0))) };
        let status = command.status()?;
        if !status.success() {
            return Err(io::Error::other(format!("mounting ended with {status}")));
        }
    }
    Ok(())
}

/// All that the child needs, made beforehand.
struct Steps {
    root: CString,
    upper: CString,
    work: CString,
    /// To make in the overlay, each after its parent.
    folders: Vec<CString>,
    /// Each as a path from `root`, and as an absolute one.
    shared: Vec<(CString, CString)>,
    cwd: CString,
    user_map: String,
    group_map: String,
}

impl Steps {
    fn of(overlay: &Overlay) -> io::Result<Self> {
        let Overlay { root, upper, work, shared, cwd } = overlay;
        let is_inside = |path: &&Path| path.starts_with(root) && path != root;
        let shared: Vec<&Path> = shared.iter().map(AsRef::as_ref).filter(is_inside).collect();
        let needed = shared.iter().copied().chain([cwd.as_path()]);
        let mut folders: Vec<&Path> = needed.flat_map(Path::ancestors).filter(is_inside).collect();
        folders.sort();
        let both_ways = |path: &Path| Ok((c_path(path.strip_prefix(root).unwrap_or(path))?, c_path(path)?));
        Ok(Self {
            root: c_path(root)?,
            upper: c_path(upper)?,
            work: c_path(work)?,
            folders: folders.into_iter().map(c_path).collect::<io::Result<_>>()?,
            shared: shared.into_iter().map(both_ways).collect::<io::Result<_>>()?,
            cwd: c_path(cwd)?,
            user_map: format!("{0} {0} 1", geteuid().as_raw()),
            group_map: format!("{0} {0} 1", getegid().as_raw()),
        })
    }

    fn take(&self, as_any_user: bool) -> io::Result<()> {
        self.enter_namespace(as_any_user)?;
        mount_change(c"/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
        // Relative paths go on leading to the real folder after the overlay has covered it.
        chdir(&*self.root)?;
        self.mount_overlay()?;
        for folder in &self.folders {
            // Most exist already. One that cannot be made fails the step that needs it.
            let _ = mkdir(&**folder, Mode::from_raw_mode(0o777));
        }
        for (real, covered) in &self.shared {
            mount_bind_recursive(&**real, &**covered)?;
        }
        Ok(chdir(&*self.cwd)?)
    }

    /// In a user namespace root would lose its rights over other users' files, so it does without if it can.
    fn enter_namespace(&self, as_any_user: bool) -> io::Result<()> {
        // SAFETY: neither flag unshares the table of descriptors.
        let unshare = |flags| unsafe { unshare_unsafe(flags) };
        if !as_any_user && unshare(UnshareFlags::NEWNS).is_ok() {
            return Ok(());
        }
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        for (file, text) in [
            (c"/proc/self/setgroups", "deny"),
            (c"/proc/self/uid_map", &self.user_map),
            (c"/proc/self/gid_map", &self.group_map),
        ] {
            rustix::io::write(open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, text.as_bytes())?;
        }
        Ok(())
    }

    /// Folders are named by descriptor, as commas and colons mean something among mount options. Without
    /// `volatile`, the end of each command would wait for the whole disk to be synced.
    fn mount_overlay(&self) -> io::Result<()> {
        let folder =
            |path: &CStr| open(path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty());
        let (lower, upper, work) = (folder(&self.root)?, folder(&self.upper)?, folder(&self.work)?);
        let mut buffer = [0; 256];
        let mut rest = &mut buffer[..];
        for (option, folder) in [("lowerdir", &lower), ("upperdir", &upper), ("workdir", &work)] {
            write!(rest, "{option}=/proc/self/fd/{},", folder.as_raw_fd())?;
        }
        rest.write_all(b"userxattr,volatile,index=off,xino=off")?;
        let options = CStr::from_bytes_until_nul(&buffer).map_err(|_| io::ErrorKind::InvalidInput)?;
        Ok(mount(c"overlay", &*self.root, c"overlay", MountFlags::empty(), options)?)
    }
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
