use std::io;

use tokio::signal::unix::{self, SignalKind};

use super::Signal;

/// Once there has been one, its signal no longer ends the process.
pub struct Listener(unix::Signal);

impl Listener {
    pub fn new(signal: Signal) -> io::Result<Self> {
        let kind = match signal {
            Signal::Interrupt => SignalKind::interrupt(),
            Signal::Terminate => SignalKind::terminate(),
            Signal::Quit => SignalKind::quit(),
            Signal::Hangup => SignalKind::hangup(),
        };
        unix::signal(kind).map(Self)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
