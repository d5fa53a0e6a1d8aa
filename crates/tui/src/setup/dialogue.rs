//! Questions in plain lines, which suit every terminal and screen reader.

use std::io;

use collie_protocol::text::plain;
use collie_runtime::Host;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

use super::Error;
use crate::words::{BOLD, CYAN, DIM, paint, phrase, word};
use crate::{print, print_line};

const CTRL_C: u8 = 3;

pub(super) struct Dialogue {
    colour: bool,
}

impl Dialogue {
    pub fn new(host: &Host) -> Self {
        Self { colour: crate::wants_colour(host) }
    }

    pub fn say(&self, line: &str) {
        print_line(line, self.colour);
    }

    pub fn list(&self, title: &str, options: &[String]) {
        self.say(&format!("\n{}", paint(BOLD, title)));
        for (option, number) in options.iter().zip(1..) {
            self.say(&format!("{} {}", paint(CYAN, format!("{number:>3}.")), plain(option)));
        }
    }

    pub fn choose(&self, title: &str, options: &[String]) -> Result<usize, Error> {
        self.list(title, options);
        loop {
            match self.ask(word("menu-number"), "1")?.parse::<usize>() {
                Ok(number) if (1..=options.len()).contains(&number) => return Ok(number - 1),
                _ => self.say(&paint(DIM, phrase!("setup-out-of-range", most = options.len()))),
            }
        }
    }

    /// Asks until there is an answer, or a `default` to take for one.
    pub fn ask(&self, question: &str, default: &str) -> Result<String, Error> {
        loop {
            print(&plain(&if default.is_empty() {
                format!("{question}: ")
            } else {
                format!("{question} [{default}]: ")
            }));
            let line = read_line()?;
            if let Some(answer) = [line.as_str(), default].into_iter().find(|answer| !answer.is_empty()) {
                return Ok(answer.into());
            }
        }
    }

    /// Nothing is shown as it is typed.
    pub fn ask_secret(&self, question: &str) -> Result<String, Error> {
        let original = tcgetattr(io::stdin()).map_err(io::Error::from)?;
        let mut hidden = original.clone();
        // Ctrl-C ends the line in place of the process, which would leave the terminal silent.
        hidden.local_modes.remove(LocalModes::ECHO | LocalModes::ISIG);
        hidden.special_codes[SpecialCodeIndex::VEOL] = CTRL_C;
        tcsetattr(io::stdin(), OptionalActions::Now, &hidden).map_err(io::Error::from)?;
        print(&format!("{question}: "));
        let line = read_line();
        tcsetattr(io::stdin(), OptionalActions::Flush, &original).map_err(io::Error::from)?;
        print("\n");
        line
    }
}

/// A terminal gives one line to each read, so nothing that is meant for the chat is taken.
fn read_line() -> Result<String, Error> {
    let mut buffer = [0; 4096];
    let length =
        rustix::io::retry_on_intr(|| rustix::io::read(io::stdin(), &mut buffer)).map_err(io::Error::from)?;
    match &buffer[..length] {
        [] | [.., CTRL_C] => Err(Error::Abandoned),
        line => Ok(plain(&String::from_utf8_lossy(line)).trim().into()),
    }
}
