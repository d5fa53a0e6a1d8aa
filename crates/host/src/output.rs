//! Writing to standard output and error, where a write may fail, or block for as long as nobody reads.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::time::Duration;

use crate::signal::{Listener, Signal};

/// How long a write may block once Collie has been asked to stop.
const PATIENCE: Duration = Duration::from_secs(1);
/// For this many times [`PATIENCE`] after a signal, which is longer than a run takes to wind up.
const LOOKS: u32 = 60;

static BEGUN: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);
static FAILURE: OnceLock<String> = OnceLock::new();

/// Runs `write`, which puts out part of a command's result. A reader that has had enough is no failure.
pub fn result(write: impl FnOnce() -> io::Result<()>) {
    if let Err(error) = watched(write)
        && error.kind() != ErrorKind::BrokenPipe
    {
        FAILURE.get_or_init(|| error.to_string());
    }
}

/// Runs `write`, which says how a command is getting on. Losing that changes no result.
pub fn progress(write: impl FnOnce() -> io::Result<()>) {
    let _ = watched(write);
}

/// Why some of the result could not be written, if so.
pub fn failure() -> Option<&'static str> {
    FAILURE.get().map(String::as_str)
}

fn watched(write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    BEGUN.fetch_add(1, Relaxed);
    let written = write();
    ENDED.fetch_add(1, Relaxed);
    written
}

/// For whoever handles Ctrl-C and TERM. A blocked write keeps the handler from running, so after either signal
/// another thread ends the process with `exit_code` if a write does not return.
pub fn exit_if_blocked_when_stopped(exit_code: i32) {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(start_watching(exit_code)));
}

fn start_watching(exit_code: i32) -> io::Result<()> {
    let (listening, is_listening) = std::sync::mpsc::channel::<()>();
    std::thread::Builder::new().name("output".into()).spawn(move || -> io::Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let (mut interrupt, mut terminate) =
                (Listener::new(Signal::Interrupt)?, Listener::new(Signal::Terminate)?);
            drop(listening);
            loop {
                tokio::select! {
                    () = interrupt.next() => {}
                    () = terminate.next() => {}
                }
                for _ in 0..LOOKS {
                    let (begun, ended) = (BEGUN.load(Relaxed), ENDED.load(Relaxed));
                    tokio::time::sleep(PATIENCE).await;
                    if begun > ended && ENDED.load(Relaxed) == ended {
                        std::process::exit(exit_code);
                    }
                }
            }
        })
    })?;
    let _ = is_listening.recv();
    Ok(())
}
