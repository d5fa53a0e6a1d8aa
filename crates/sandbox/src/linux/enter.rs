//! Enters the sandbox between `fork` and `exec`, where nothing may allocate or take a lock.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities, set_no_new_privs};
use seccompiler::BpfProgram;

/// What root needs to build and install. The others reach round Landlock: with `PERFMON` or
/// `SYS_ADMIN`, for one, a command could read Collie's environment, and so its keys.
const KEPT: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::NET_BIND_SERVICE);

/// The kernel's version of Landlock, or a negative number without one.
pub(super) fn landlock_abi() -> libc::c_long {
    const ASK_FOR_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call takes no attributes and only returns a number.
    unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_FOR_VERSION)
    }
}

/// Adds a rule for `folder` as the command starts. Rules go by inode, and a file system that only the command
/// mounts has none before then.
pub(super) fn grant_on_start(command: &mut Command, ruleset: Arc<OwnedFd>, folder: CString, rights: u64) {
    const PATH_BENEATH: libc::c_uint = 1;
    #[repr(C, packed)]
    struct Rule {
        rights: u64,
        folder: libc::c_int,
    }
    let grant = move || {
        let opened = rustix::fs::open(&*folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let rule = Rule { rights, folder: opened.as_raw_fd() };
        // SAFETY: `rule` has the layout of the kernel's `landlock_path_beneath_attr`, and outlives the call.
        let status = unsafe {
            libc::syscall(
                libc::SYS_landlock_add_rule,
                ruleset.as_raw_fd(),
                PATH_BENEATH,
                &raw const rule,
                0u32,
            )
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: `grant` makes only system calls, on data that it owns, and its errors are bare codes.
    unsafe { command.pre_exec(grant) };
}

pub(super) fn on_start(command: &mut Command, ruleset: Arc<OwnedFd>, filter: Option<Arc<BpfProgram>>) {
    // SAFETY: `enter` makes only system calls, on data that the closure owns, and its errors are bare codes.
    unsafe { command.pre_exec(move || enter(&ruleset, filter.as_deref())) };
}

fn enter(ruleset: &OwnedFd, filter: Option<&BpfProgram>) -> io::Result<()> {
    // This also keeps `exec` from handing root its capabilities back.
    set_no_new_privs(true)?;
    let mut sets = capabilities(None)?;
    sets.effective &= KEPT;
    sets.permitted &= KEPT;
    sets.inheritable &= KEPT;
    set_capabilities(None, sets)?;
    // SAFETY: the call takes an open descriptor and flags, and no pointer.
    if unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0u32) } != 0 {
        return Err(io::Error::last_os_error());
    }
    filter.map_or(Ok(()), |filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
}
