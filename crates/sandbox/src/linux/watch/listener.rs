//! Collie's end of a command's filter: it hears each held call, and lets it go on or fails it.
#![allow(unsafe_code)]

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use libc::{seccomp_notif, seccomp_notif_resp, sock_filter};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, recvmsg, sendmsg,
};

use super::filter;

const ROOM_FOR_ONE_DESCRIPTOR: usize = rustix::cmsg_space!(ScmRights(1));
/// From Linux 6.6 the command and the listener can take turns on one core, which is several times quicker.
const WAKE_ON_THE_SAME_CORE: libc::c_ulong = 1;

/// Has `command` install the filter as it starts. Its listener arrives on the socket that is returned.
pub(super) fn hand_over_on_start(command: &mut Command, program: Vec<sock_filter>) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let hand_over = move || {
        let listener = filter::install(&program)?;
        let (mut room, descriptors) = ([MaybeUninit::uninit(); ROOM_FOR_ONE_DESCRIPTOR], [listener.as_fd()]);
        let mut control = SendAncillaryBuffer::new(&mut room);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        sendmsg(&theirs, &[IoSlice::new(b".")], &mut control, SendFlags::NOSIGNAL)?;
        Ok(())
    };
    // SAFETY: `hand_over` makes only system calls, on data that it owns, and its errors are bare codes.
    unsafe { command.pre_exec(hand_over) };
    Ok(ours)
}

pub(super) struct Listener(OwnedFd);

pub(super) enum Heard {
    Call(seccomp_notif),
    Pause,
    /// Every process under the filter has ended.
    End,
}

impl Listener {
    pub fn receive(socket: &UnixStream) -> Option<Self> {
        let mut room = [MaybeUninit::uninit(); ROOM_FOR_ONE_DESCRIPTOR];
        let mut control = RecvAncillaryBuffer::new(&mut room);
        retry_on_intr(|| {
            recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)
        })
        .ok()?;
        let Some(RecvAncillaryMessage::ScmRights(mut descriptors)) = control.drain().next() else {
            return None;
        };
        let listener = descriptors.next()?;
        // SAFETY: this request takes its flags by value. An older kernel refuses it, which does no harm.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, WAKE_ON_THE_SAME_CORE)
        };
        Some(Self(listener))
    }

    /// Waits for ever unless `patience` is given.
    pub fn next(&self, patience: Option<Duration>) -> Heard {
        let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
        loop {
            let mut waiting = [PollFd::new(&self.0, PollFlags::IN)];
            match poll(&mut waiting, patience.as_ref()) {
                Ok(0) => return Heard::Pause,
                Err(Errno::INTR) => continue,
                Ok(_) if waiting[0].revents().contains(PollFlags::IN) => {}
                _ => return Heard::End,
            }
            // SAFETY: all zeros is a valid `seccomp_notif`, and the kernel asks for that before it fills one in.
            unsafe {
                let mut call: seccomp_notif = mem::zeroed();
                // It fails if the caller was killed meanwhile.
                if libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) == 0 {
                    return Heard::Call(call);
                }
            }
        }
    }

    pub fn answer(&self, call: &seccomp_notif, answer: io::Result<()>) {
        let (error, flags) = match answer {
            Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(refusal) => (-refusal.raw_os_error().unwrap_or(libc::EPERM), 0),
        };
        let mut response = seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: `response` outlives the call, which fails only if the caller was killed meanwhile.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
    }
}
