//! The signals that a chat answers.

use std::io;

use collie_host::signal::{Listener, Signal};

/// The exit code of a command that a signal stopped.
const CANCELLED: i32 = 130;

pub(crate) enum Raised {
    Interrupt,
    /// TERM, QUIT, or a closed terminal.
    Leave,
    Resize,
}

pub(crate) struct Signals([Listener; 5]);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        collie_host::output::exit_if_blocked_when_stopped(CANCELLED);
        Ok(Self([
            Listener::new(Signal::Interrupt)?,
            Listener::new(Signal::Terminate)?,
            Listener::new(Signal::Quit)?,
            Listener::new(Signal::Hangup)?,
            Listener::new(Signal::Resize)?,
        ]))
    }

    pub async fn next(&mut self) -> Raised {
        let [interrupt, terminate, quit, hangup, resize] = &mut self.0;
        tokio::select! {
            () = interrupt.next() => Raised::Interrupt,
            () = terminate.next() => Raised::Leave,
            () = quit.next() => Raised::Leave,
            () = hangup.next() => Raised::Leave,
            () = resize.next() => Raised::Resize,
        }
    }
}
