use std::io::{self, Stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::termios::{
    LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, tcflush, tcgetattr, tcsetattr,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::CTRL_C;

/// `term` is the variable of that name.
pub fn understands_escapes(term: Option<&str>) -> bool {
    term.is_some_and(|term| term != "dumb")
}

/// To standard output, in one write where it fits. The standard library would split it at its last line end.
pub fn write(text: &str) {
    crate::output::result(|| {
        let (stdout, mut rest) = (io::stdout().lock(), text.as_bytes());
        while !rest.is_empty() {
            match retry_on_intr(|| rustix::io::write(&stdout, rest))? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => rest = &rest[written..],
            }
        }
        Ok(())
    });
}

/// Waits up to `patience` until [`read`] would not have to.
pub fn has_input(patience: Duration) -> io::Result<bool> {
    let patience = Timespec::try_from(patience).ok();
    Ok(retry_on_intr(|| poll(&mut [PollFd::new(&io::stdin(), PollFlags::IN)], patience.as_ref()))? > 0)
}

/// What standard input has next, which from a terminal that is not raw is one line. Empty at its end.
pub fn read() -> io::Result<Vec<u8>> {
    let mut buffer = [0; 8192];
    match retry_on_intr(|| rustix::io::read(io::stdin(), &mut buffer)) {
        Ok(length) => Ok(buffer[..length].to_vec()),
        // `nohup` leaves an input that cannot be read at all.
        Err(Errno::BADF) => Ok(Vec::new()),
        Err(error) => Err(error.into()),
    }
}

/// Prints `prompt`, and reads a line without showing it.
pub fn read_unseen(prompt: &str) -> io::Result<Vec<u8>> {
    let original = tcgetattr(io::stdin())?;
    let mut unseen = original.clone();
    // Ctrl-C ends the line in place of the process, which would leave the terminal silent.
    unseen.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
    unseen.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    tcsetattr(io::stdin(), OptionalActions::Now, &unseen)?;
    write(prompt);
    let line = read();
    tcsetattr(io::stdin(), OptionalActions::Flush, &original)?;
    line
}

/// Forgets what was typed and not yet read.
pub fn discard_input() {
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
}

/// As Ctrl-Z does. Returns when the user brings Collie back.
pub fn suspend() -> io::Result<()> {
    Ok(rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?)
}

/// Each key is then read as it is pressed, and none is shown or becomes a signal.
pub fn make_raw() -> io::Result<()> {
    crossterm::terminal::enable_raw_mode()?;
    // Reads must not wait, or half of an escape sequence would hold crossterm, and the chat, until the next key.
    let mut modes = tcgetattr(io::stdin())?;
    modes.special_codes[SpecialCodeIndex::VMIN] = 0;
    Ok(tcsetattr(io::stdin(), OptionalActions::Now, &modes)?)
}

/// Waits for input without taking any, so that an editor can have the terminal between two waits.
pub struct Keyboard {
    input: AsyncFd<Stdin>,
    resizes: Signal,
}

impl Keyboard {
    #[allow(unsafe_code)]
    pub fn new() -> io::Result<Self> {
        // SAFETY: Collie never closes or replaces its standard input.
        let input = unsafe { AsyncFd::register_with_interest(io::stdin(), Interest::READABLE) }?;
        Ok(Self { input, resizes: signal(SignalKind::window_change())? })
    }

    /// Returns when there is a key to read or the window has a new size. Fails once the terminal has closed.
    pub async fn until_event(&mut self) -> io::Result<()> {
        loop {
            let mut ready = tokio::select! {
                ready = self.input.readable() => ready?,
                _ = self.resizes.recv() => return Ok(()),
            };
            // A closed terminal stays readable for ever, and crossterm does not report it.
            tcgetattr(io::stdin())?;
            if has_input(Duration::ZERO)? {
                return Ok(());
            }
            ready.clear_ready();
        }
    }
}
