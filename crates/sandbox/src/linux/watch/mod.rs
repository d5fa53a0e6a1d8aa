//! Holds a command at each system call that changes a file, until a watcher has heard of it.
//!
//! The command installs a seccomp filter as it starts, and hands the filter's listener to a thread of Collie's.
//! Reads, and writes to a file that is already open, never leave the kernel. A process can change a path after
//! it has been read, so this records what honest programs do and is no wall: Landlock is.

mod calls;
mod filter;
mod listener;
mod process;

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, io, thread};

use collie_protocol::{CommandWatcher, Watcher};

use self::listener::{Heard, Listener};

/// The first pause comes this long after a change. Each further one takes twice as long, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A process can have only one listener, so this is false inside another Collie and some containers.
pub(crate) fn is_available() -> bool {
    static AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
        let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        let may_read_children = !matches!(scope.trim(), "2" | "3") && process::can_read_memory();
        // A filter binds only the thread that installs it.
        let trial = || thread::Builder::new().spawn(|| filter::install(&filter::program()).is_ok());
        may_read_children && trial().is_ok_and(|trial| trial.join().unwrap_or(false))
    });
    *AVAILABLE
}

/// Call this last, so that no earlier step of the command's start waits for the watcher.
pub(crate) fn on_start(command: &mut Command, watcher: &dyn Watcher) -> io::Result<()> {
    if !is_available() {
        return Ok(());
    }
    let arrival = listener::hand_over_on_start(command)?;
    let mut watcher = watcher.watch_command();
    let follow = move || {
        // No listener arrives if the command could not be started.
        if let Some(listener) = Listener::receive(&arrival) {
            drop(arrival);
            follow(&listener, &mut *watcher);
        }
    };
    thread::Builder::new().name("watcher".into()).spawn(follow).map(drop)
}

fn follow(listener: &Listener, watcher: &mut dyn CommandWatcher) {
    let mut pause = None;
    loop {
        match listener.next(pause) {
            Heard::Call(call) => {
                let change = calls::read(&call);
                listener.answer(&call, change.map_or(Ok(()), |change| watcher.before(&change)));
                pause = Some(FIRST_PAUSE);
            }
            Heard::Pause => {
                pause = pause.filter(|_| watcher.paused()).map(|last| LONGEST_PAUSE.min(last * 2))
            }
            Heard::End => return,
        }
    }
}
