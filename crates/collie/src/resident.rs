//! What makes a long-running command one that `collie update` restarts and `collie uninstall` stops.

use std::io;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use collie_host::Paths;
use collie_protocol::CancellationToken;
use collie_update::{Installation, Residents, Wish};

use crate::exit::Exit;
use crate::show;

static RESTARTS: AtomicBool = AtomicBool::new(false);

/// Runs `work`, which winds up when `stop` is set. Call it once the command is ready to serve, since that is
/// when an update counts it as being back.
pub async fn stay<T>(
    paths: &Paths,
    command: &str,
    stop: &CancellationToken,
    work: impl Future<Output = T>,
) -> T {
    let joined =
        Installation::of_this_process().and_then(|it| Residents::of(paths).join(command, &it.program));
    let residence = match joined {
        Ok(residence) => residence,
        Err(error) => {
            show::note(&format!("an update will not restart this: {error}"));
            return work.await;
        }
    };
    let mut work = std::pin::pin!(work);
    tokio::select! {
        outcome = &mut work => outcome,
        Some(wish) = stop.run_until_cancelled(residence.next_wish()) => {
            RESTARTS.store(wish == Wish::Restart, Ordering::Relaxed);
            stop.cancel();
            work.await
        }
    }
}

/// For the end of `main`, when the command has let go of its ports and locks.
pub fn restart_if_asked(exit: Exit) -> Exit {
    if !RESTARTS.load(Ordering::Relaxed) {
        return exit;
    }
    show::note("restarting");
    let restarted = collie_host::this_program()
        .and_then(|program| hand_over(Command::new(program).args(std::env::args_os().skip(1))));
    restarted.map_or_else(
        |error| {
            show::error(&format!("cannot restart: {error}."));
            Exit::Usage
        },
        |()| exit,
    )
}

/// The process stays the same one, so its terminal or its service manager sees no change.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<()> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<()> {
    command.spawn().map(drop)
}
