//! Console control events. Those reach only processes that share a console, so TERM is a named event.
#![allow(unsafe_code)]

use std::io;

use parking_lot::Mutex;
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};
use tokio::sync::watch;
use windows::Win32::Foundation::WAIT_OBJECT_0;
use windows::Win32::System::Threading::{
    CreateEventW, EVENT_MODIFY_STATE, INFINITE, OpenEventW, SetEvent, WaitForSingleObject,
};
use windows::core::HSTRING;

use super::Signal;
use crate::win32::{failure, handle, owned};

/// While there is one, its signal does not end the process.
pub struct Listener(Source);

enum Source {
    Interrupt(CtrlC),
    Terminate(watch::Receiver<()>),
    Quit(CtrlBreak),
    Hangup(CtrlClose),
}

impl Listener {
    pub fn new(signal: Signal) -> io::Result<Self> {
        Ok(Self(match signal {
            Signal::Interrupt => Source::Interrupt(ctrl_c()?),
            Signal::Terminate => Source::Terminate(requests_to_stop()?),
            Signal::Quit => Source::Quit(ctrl_break()?),
            Signal::Hangup => Source::Hangup(ctrl_close()?),
        }))
    }

    pub async fn next(&mut self) {
        match &mut self.0 {
            Source::Interrupt(events) => drop(events.recv().await),
            Source::Terminate(requests) => drop(requests.changed().await),
            Source::Quit(events) => drop(events.recv().await),
            Source::Hangup(events) => drop(events.recv().await),
        }
    }
}

fn event_name(process: u32) -> HSTRING {
    format!(r"Local\collie-stop-{process}").into()
}

fn requests_to_stop() -> io::Result<watch::Receiver<()>> {
    static REQUESTS: Mutex<Option<watch::Sender<()>>> = Mutex::new(None);
    let mut requests = REQUESTS.lock();
    if let Some(sender) = &*requests {
        return Ok(sender.subscribe());
    }
    // SAFETY: the new handle has no other owner.
    let event = unsafe { owned(CreateEventW(None, false, false, &event_name(std::process::id()))) }?;
    let (sender, receiver) = watch::channel(());
    let raiser = sender.clone();
    std::thread::Builder::new().name("stop".into()).spawn(move || {
        // SAFETY: the handle is open.
        while unsafe { WaitForSingleObject(handle(&event), INFINITE) } == WAIT_OBJECT_0 {
            raiser.send_replace(());
        }
    })?;
    *requests = Some(sender);
    Ok(receiver)
}

pub(crate) fn raise_terminate(process: u32) -> io::Result<()> {
    // SAFETY: the new handle has no other owner.
    unsafe {
        let event = owned(OpenEventW(EVENT_MODIFY_STATE, false, &event_name(process)))?;
        SetEvent(handle(&event)).map_err(failure)
    }
}
