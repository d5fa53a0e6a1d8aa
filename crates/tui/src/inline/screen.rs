//! Draws a live area under the terminal's own scrollback. A final line is printed once and never touched
//! again; of the live area, only the rows that changed are drawn.

use std::io;

use collie_host::terminal;
use collie_runtime::Host;

use crate::print;
use collie_words::cells::{clip, width, without_colour};

/// A window narrower than this is taken to be on its way to another size.
const SLIVER: usize = 20;

#[derive(Default, Clone, PartialEq)]
pub(super) struct Frame {
    pub rows: Vec<String>,
    /// The row and the column of the real cursor, which is where an input method opens.
    pub caret: (usize, usize),
}

#[derive(Default)]
pub(super) struct Screen {
    drawn: Frame,
    /// Columns and rows, when it was drawn.
    size: (usize, usize),
    /// Final lines that could not be printed yet.
    held: Vec<String>,
    colour: bool,
    /// Whether the terminal folds its lines again when it is made narrower. Nearly all do.
    reflows: bool,
}

pub(super) fn size() -> (usize, usize) {
    terminal::size_of(io::stdout()).map_or((80, 24), |(columns, rows)| (columns.0.into(), rows.0.into()))
}

impl Screen {
    pub fn new(host: &Host) -> Self {
        let term = host.environment.text("TERM").unwrap_or_default();
        let is_xterm = term.starts_with("xterm") && host.environment.get("XTERM_VERSION").is_some();
        let reflows = !is_xterm && term != "linux" && !term.starts_with("vt");
        Self { size: size(), colour: crate::wants_colour(host), reflows, ..Self::default() }
    }

    /// `frame` is no taller than the screen.
    pub fn draw(&mut self, finished: Vec<String>, mut frame: Frame, size: (usize, usize)) {
        self.held.extend(finished);
        let (columns, is_resized) = (size.0, size != self.size);
        if is_resized && columns < SLIVER && self.size.0 >= SLIVER && !frame.rows.is_empty() {
            // Folded this small, the live area has run off the top, where it cannot be erased.
            return;
        }
        // The last column is left free, since terminals disagree about a cursor that has reached it.
        frame.rows.iter_mut().for_each(|row| *row = clip(row, columns.saturating_sub(1).max(1)));
        if !is_resized && self.held.is_empty() && frame == self.drawn {
            return;
        }
        let mut out = format!("\x1b[?2026h\x1b[?25l\r{}", up(self.rows_above_caret(columns)));
        let is_fresh = is_resized || !self.held.is_empty() || frame.rows.is_empty();
        if is_fresh {
            // Some terminals copy the whole screen to the scrollback when it is erased from its top corner.
            out.push_str("\x1b[K\x1b[C\x1b[J\r");
        }
        for line in std::mem::take(&mut self.held) {
            out.push_str(&self.styled(&line).replace('\n', "\r\n"));
            out.push_str("\r\n");
        }
        for (index, row) in frame.rows.iter().enumerate() {
            out.push_str(if index > 0 { "\r\n" } else { "" });
            if is_fresh || self.drawn.rows.get(index) != Some(row) {
                out.push_str(&format!("{}\x1b[K", self.styled(row)));
            }
        }
        if !is_fresh && frame.rows.len() < self.drawn.rows.len() {
            out.push_str("\r\n\x1b[J\x1b[A");
        }
        let (row, column) = frame.caret;
        let back = up(frame.rows.len().saturating_sub(row + 1));
        print(&format!("{out}{back}\x1b[{}G\x1b[?25h\x1b[?2026l", column + 1));
        (self.drawn, self.size) = (frame, size);
    }

    /// Takes the live area away, and leaves the cursor where it began.
    pub fn clear(&mut self, finished: Vec<String>) {
        self.draw(finished, Frame::default(), size());
    }

    pub fn wipe(&mut self) {
        self.clear(Vec::new());
        print("\x1b[H\x1b[2J");
    }

    fn rows_above_caret(&self, columns: usize) -> usize {
        let (row, column) = self.drawn.caret;
        if !self.reflows {
            return row;
        }
        let folded = self.drawn.rows.iter().take(row).map(|row| width(row).div_ceil(columns).max(1));
        folded.sum::<usize>() + column / columns
    }

    fn styled(&self, line: &str) -> String {
        if self.colour { line.into() } else { without_colour(line) }
    }
}

fn up(rows: usize) -> String {
    if rows == 0 { String::new() } else { format!("\x1b[{rows}A") }
}
