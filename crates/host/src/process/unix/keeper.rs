//! The keeper: a small process between Collie and each command.
//!
//! It holds one end of a socket, the lifeline, and writes the command's wait status to it. It stays for
//! as long as anything that the command started is alive; on Linux it is a subreaper, so that includes
//! processes that detached. When the other end closes, which the kernel sees to even after `kill -9`, it
//! ends them all and exits. So end-of-file on the lifeline means that nothing is left.
//!
//! The keeper is a fork of a threaded program that never execs. Everything here must therefore be
//! async-signal-safe: no allocation, no locks and no panics.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{mem, ptr};

use libc::{c_int, pid_t};

/// How long processes have between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);
const LIFELINE: c_int = 0;

/// Makes `command` start under a keeper. `inherit` stays open in the command.
///
/// Call this before adding a sandbox, so that the keeper is outside it.
pub fn install(command: &mut Command, lifeline: RawFd, inherit: Option<RawFd>) {
    // SAFETY: the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(move || split(lifeline, inherit)) };
}

/// Returns in the process that will become the command, and never in the keeper.
fn split(lifeline: RawFd, inherit: Option<RawFd>) -> io::Result<()> {
    // SAFETY: plain system calls on descriptors and signal sets that this process owns.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, &mut before);
        libc::setsid();
        system::adopt_orphans();
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                // A session of its own has no terminal, so a prompt fails instead of waiting.
                libc::setsid();
                if let Some(descriptor) = inherit {
                    libc::fcntl(descriptor, libc::F_SETFD, 0);
                }
                libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
                Ok(())
            }
            leader => {
                libc::dup2(lifeline, LIFELINE);
                system::detach_from_parent();
                libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
                keep(leader);
                libc::_exit(0)
            }
        }
    }
}

extern "C" fn wake(_: c_int) {}

fn keep(leader: pid_t) {
    loop {
        if !reap(leader) {
            return;
        }
        if pause(true, system::LOOK_AGAIN) {
            break;
        }
    }
    system::signal_all(leader, libc::SIGTERM);
    let asked = Instant::now();
    while reap(leader) {
        if asked.elapsed() >= GRACE {
            system::signal_all(leader, libc::SIGKILL);
        }
        pause(false, Some(Duration::from_millis(10)));
    }
}

/// Collects the children that have ended, reports the leader's status, and says whether any are left.
fn reap(leader: pid_t) -> bool {
    loop {
        let mut status: c_int = 0;
        // SAFETY: `status` outlives both calls. SIGPIPE is blocked, so a closed lifeline is harmless.
        unsafe {
            match libc::waitpid(-1, &mut status, libc::WNOHANG) {
                0 => return true,
                -1 => return system::has_strays(leader),
                ended if ended == leader => {
                    libc::write(LIFELINE, (&raw const status).cast(), size_of::<c_int>());
                }
                _ => {}
            }
        }
    }
}

/// Sleeps until a child ends or `limit` passes, and says whether the lifeline closed meanwhile.
fn pause(watch_lifeline: bool, limit: Option<Duration>) -> bool {
    // SAFETY: every pointer is to a local that outlives the call.
    unsafe {
        let (mut readable, mut mask, mut timeout): (_, _, libc::timespec) = mem::zeroed();
        if watch_lifeline {
            libc::FD_SET(LIFELINE, &mut readable);
        }
        libc::sigfillset(&mut mask);
        libc::sigdelset(&mut mask, libc::SIGCHLD);
        timeout.tv_nsec = limit.unwrap_or_default().subsec_nanos().into();
        let timeout = limit.map_or(ptr::null(), |_| &raw const timeout);
        libc::pselect(LIFELINE + 1, &mut readable, ptr::null_mut(), ptr::null_mut(), timeout, &mask) > 0
    }
}

fn close_each_but_lifeline() {
    // SAFETY: the keeper uses no other descriptor.
    unsafe {
        for descriptor in LIFELINE + 1..libc::getdtablesize().min(65_536) {
            libc::close(descriptor);
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;

    use rustix::fs::{Mode, OFlags, RawDir, open, openat};

    use super::{Duration, LIFELINE, c_int, pid_t};

    /// Every process that matters is a child in the end, and SIGCHLD tells of those.
    pub const LOOK_AGAIN: Option<Duration> = None;

    pub fn adopt_orphans() {
        // SAFETY: sets a flag on this process.
        unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    }

    pub fn detach_from_parent() {
        // SAFETY: the name is a C string, and the keeper uses no other descriptor.
        unsafe {
            // Under Collie's name, `pkill -9 collie` would take the keepers too.
            libc::prctl(libc::PR_SET_NAME, c"keeper".as_ptr());
            if libc::syscall(libc::SYS_close_range, LIFELINE + 1, c_int::MAX, 0) != 0 {
                super::close_each_but_lifeline();
            }
        }
    }

    pub fn has_strays(_leader: pid_t) -> bool {
        false
    }

    /// Signals each child's process group. An unreaped child's id cannot have been given to anyone else,
    /// and what a dying child leaves behind becomes a child in its turn.
    pub fn signal_all(_leader: pid_t, signal: c_int) {
        let Ok(processes) = open(c"/proc", OFlags::DIRECTORY, Mode::empty()) else { return };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = RawDir::new(&processes, &mut buffer);
        // SAFETY: has no preconditions.
        let keeper = unsafe { libc::getpid() };
        while let Some(Ok(entry)) = entries.next() {
            let name = entry.file_name();
            if let Some(id) = number(name.to_bytes())
                && let Ok(folder) = openat(&processes, name, OFlags::DIRECTORY, Mode::empty())
                && let Some((parent, group)) = parent_and_group(&folder)
                && parent == keeper
            {
                // SAFETY: the target is this process's own child, or that child's group.
                unsafe { libc::kill(if group > 1 && group != keeper { -group } else { id }, signal) };
            }
        }
    }

    fn parent_and_group(process: &OwnedFd) -> Option<(pid_t, pid_t)> {
        let mut line = [0; 256];
        let length =
            rustix::io::read(openat(process, c"stat", OFlags::RDONLY, Mode::empty()).ok()?, &mut line);
        // The line is `id (name) state parent group …`, and the name may hold anything.
        let after_name = line.get(..length.ok()?)?.rsplit(|byte| *byte == b')').next()?;
        let mut fields = after_name.split(|byte| *byte == b' ').skip(2).map(number);
        Some((fields.next()??, fields.next()??))
    }

    fn number(digits: &[u8]) -> Option<pid_t> {
        str::from_utf8(digits).ok()?.parse().ok()
    }
}

/// Without subreapers, the command's process group is all that can be followed.
#[cfg(not(target_os = "linux"))]
mod system {
    use super::{Duration, c_int, pid_t};

    pub const LOOK_AGAIN: Option<Duration> = Some(Duration::from_millis(250));

    pub fn adopt_orphans() {}

    pub fn detach_from_parent() {
        super::close_each_but_lifeline();
    }

    pub fn has_strays(leader: pid_t) -> bool {
        // SAFETY: signal 0 only asks whether the group exists.
        unsafe { libc::kill(-leader, 0) == 0 }
    }

    pub fn signal_all(leader: pid_t, signal: c_int) {
        // SAFETY: the group is the command's own.
        unsafe { libc::kill(-leader, signal) };
    }
}
