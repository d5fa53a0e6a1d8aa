//! The seccomp filter that passes the calls of [`CALLS`] to a listener. `seccompiler` has no such action.
#![allow(unsafe_code)]

use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

use super::calls::{Action, CALLS, WRITING};

/// The kernel's `AUDIT_ARCH` for this build.
const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") { 0xC000_00B7 } else { 0xC000_003E };

pub(super) fn program() -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let skip_unless = |test, value, steps| step(BPF_JMP | test | BPF_K, value, 0, steps);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let notify = step(BPF_RET | BPF_K, libc::SECCOMP_RET_USER_NOTIF, 0, 0);

    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        step(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        allow,
        load(offset_of!(seccomp_data, nr)),
    ];
    for (number, _, action) in CALLS {
        let steps = match action {
            Action::Open(flags) => {
                let flags = load(offset_of!(seccomp_data, args) + flags * size_of::<u64>());
                vec![flags, skip_unless(BPF_JSET, WRITING as u32, 1), notify, allow]
            }
            _ => vec![notify],
        };
        program.push(skip_unless(BPF_JEQ, *number as u32, steps.len() as u8));
        program.extend(steps);
    }
    program.push(allow);
    program
}

/// Binds the calling thread and whatever it starts, and gives the listener. It is safe between `fork` and `exec`.
pub(super) fn install(program: &[sock_filter]) -> io::Result<OwnedFd> {
    // Without the last flag, a signal could fail a call that the watcher is slow to answer.
    const FLAGS: libc::c_ulong = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
        | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    rustix::thread::set_no_new_privs(true)?;
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // SAFETY: the kernel only reads the program, which outlives the call, and a result of 0 or more is a new
    // descriptor.
    unsafe {
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, FLAGS, &raw const program) {
            ..0 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as libc::c_int)),
        }
    }
}
