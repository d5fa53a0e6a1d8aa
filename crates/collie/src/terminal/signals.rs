use std::io;

use collie_host::signal::{Listener, Signal};
use collie_protocol::CancellationToken;

use crate::exit::Exit;

/// Ends a command with [`Exit::Cancelled`], and with nothing printed.
#[derive(Debug, thiserror::Error)]
#[error("stopped")]
pub struct Stopped;

/// Runs `work` until it ends or a signal comes, which gives the error [`Stopped`].
pub fn unless_stopped<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    Ok(until_stopped(work)?.ok_or(Stopped)?)
}

/// Runs `work` until it ends or a signal comes, which gives None.
pub fn until_stopped<T>(work: impl Future<Output = T>) -> io::Result<Option<T>> {
    let stop = CancellationToken::new();
    block_on(stop.clone(), stop.run_until_cancelled(work))
}

/// Runs `work` to its end. Ctrl-C, TERM or a closed terminal sets `cancel`, so that the work can wind up
/// and report; a second one exits at once, and the keepers end whatever was running.
pub fn block_on<T>(cancel: CancellationToken, work: impl Future<Output = T>) -> io::Result<T> {
    collie_host::output::exit_if_blocked_when_stopped(Exit::Cancelled as i32);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        for kind in [Signal::Interrupt, Signal::Terminate, Signal::Hangup] {
            if kind == Signal::Hangup && !io::IsTerminal::is_terminal(&io::stderr()) {
                // Under nohup this signal is ignored, and a handler would undo that.
                continue;
            }
            let (mut signals, cancel) = (Listener::new(kind)?, cancel.clone());
            tokio::spawn(async move {
                signals.next().await;
                cancel.cancel();
                signals.next().await;
                std::process::exit(Exit::Cancelled as i32);
            });
        }
        Ok(work.await)
    });
    // A question that changed nothing need not wait for a large folder to be read.
    runtime.shutdown_background();
    outcome
}
