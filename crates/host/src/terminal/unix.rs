use std::io::{self, Stdin};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::termios::{
    LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios, tcflush, tcgetattr, tcgetwinsize,
    tcsetattr,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::{CTRL_C, Size};

/// None if `stream` is no terminal. One that does not know its size says zero.
pub fn size(stream: impl AsFd) -> Option<Size> {
    tcgetwinsize(stream).ok().map(|size| Size { columns: size.ws_col.into(), rows: size.ws_row.into() })
}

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
    let original = Modes::change(|modes| {
        // Ctrl-C ends the line in place of the process, which would leave the terminal silent.
        modes.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
        modes.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
    })?;
    write(prompt);
    let line = read();
    original.restore().and(line)
}

/// Forgets what was typed and not yet read.
pub fn discard_input() {
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
}

/// As Ctrl-Z does. Returns when the user brings Collie back.
pub fn suspend() -> io::Result<()> {
    Ok(rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?)
}

/// The terminal's modes as they were.
pub struct Modes(Termios);

impl Modes {
    /// Each key is then read as it is pressed, and none is shown or becomes a signal.
    pub fn make_raw() -> io::Result<Self> {
        Self::change(Termios::make_raw)
    }

    /// Unread input goes too, or the shell would get the tail of a key's sequence.
    pub fn restore(self) -> io::Result<()> {
        Ok(tcsetattr(io::stdin(), OptionalActions::Flush, &self.0)?)
    }

    fn change(change: impl FnOnce(&mut Termios)) -> io::Result<Self> {
        let original = tcgetattr(io::stdin())?;
        let mut modes = original.clone();
        change(&mut modes);
        tcsetattr(io::stdin(), OptionalActions::Now, &modes)?;
        Ok(Self(original))
    }
}

/// Waits for keys without taking any, so that an editor can have the terminal between two waits.
pub struct Keyboard(AsyncFd<Stdin>);

impl Keyboard {
    #[allow(unsafe_code)]
    pub fn new() -> io::Result<Self> {
        // SAFETY: Collie never closes or replaces its standard input.
        Ok(Self(unsafe { AsyncFd::register_with_interest(io::stdin(), Interest::READABLE) }?))
    }

    pub async fn until_pressed(&self) -> io::Result<()> {
        loop {
            let mut ready = self.0.readable().await?;
            // The descriptor is shared with the shell, so it is left blocking and asked before each read.
            if has_input(Duration::ZERO)? {
                return Ok(());
            }
            ready.clear_ready();
        }
    }
}
