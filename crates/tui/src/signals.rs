//! The signals that a chat answers.

use std::io;

use collie_host::signal::{Listener, Signal};

/// The exit code of a command that a signal stopped.
const CANCELLED: i32 = 130;

pub(crate) enum Raised {
    Interrupt,
    /// TERM, QUIT, or a closed terminal.
    Leave,
}

pub(crate) struct Signals([Listener; 4]);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        collie_host::output::exit_if_blocked_when_stopped(CANCELLED);
        Ok(Self([
            Listener::new(Signal::Interrupt)?,
            Listener::new(Signal::Terminate)?,
            Listener::new(Signal::Quit)?,
            Listener::new(Signal::Hangup)?,
        ]))
    }

    pub async fn next(&mut self) -> Raised {
        let [interrupt, terminate, quit, hangup] = &mut self.0;
        tokio::select! {
            () = interrupt.next() => Raised::Interrupt,
            () = terminate.next() => Raised::Leave,
            () = quit.next() => Raised::Leave,
            () = hangup.next() => Raised::Leave,
        }
    }
}
