//! A pack's attempts as a table: redrawn in place on a terminal, and a line for each result elsewhere.

use collie_protocol::EventKind;
use collie_protocol::text::{count, one_line, plain};
use collie_runtime::pack::Outcome;
use parking_lot::Mutex;

use super::progress::subject;
use super::{BOLD, DIM, control, error, live_width, note, out, paint, progress_line, summary};

pub struct Scoreboard(Mutex<Board>);

struct Board {
    rows: Vec<Row>,
    drawn: bool,
}

#[derive(Clone, Default)]
struct Row {
    worker: String,
    status: String,
}

impl Scoreboard {
    pub fn new(attempts: usize) -> Self {
        let waiting = Row { status: paint(DIM, "waiting"), ..Row::default() };
        Self(Mutex::new(Board { rows: vec![waiting; attempts], drawn: false }))
    }

    pub fn show(&self, attempt: usize, event: &EventKind) {
        let mut board = self.0.lock();
        let Some(row) = board.rows.get_mut(attempt) else { return };
        row.status = match event {
            EventKind::Start { model, runner, .. } => {
                row.worker = plain(if runner == "collie" { model } else { runner }).into();
                paint(DIM, "starting")
            }
            EventKind::ToolStart { name, summary, .. } => {
                paint(DIM, format!("{name} {}", one_line(&subject(summary), 50)))
            }
            EventKind::Tool { .. } | EventKind::Repro { .. } => paint(DIM, "working"),
            EventKind::ReproStart { on, .. } => paint(DIM, format!("checking the {on} tree")),
            EventKind::Receipt(receipt) => {
                let details =
                    format!("{} · {}", count(receipt.changed.len(), "file"), summary::spending(receipt));
                format!("{} {}", summary::badge(receipt.verdict), paint(DIM, details))
            }
            _ => return,
        };
        if live_width().is_some() {
            board.redraw();
        } else if matches!(event, EventKind::Receipt(_)) {
            progress_line(&board.line(attempt));
        }
    }

    pub fn conclude(&self, outcome: &Outcome) {
        progress_line("");
        for attempt in outcome.attempts.iter().filter(|attempt| !attempt.receipt.verified) {
            let why = if attempt.receipt.error.is_empty() {
                &attempt.receipt.reason
            } else {
                &attempt.receipt.error
            };
            note(&format!("attempt {}: {why}", attempt.idx + 1));
        }
        outcome
            .winning
            .iter()
            .filter(|winning| !winning.answer.is_empty())
            .for_each(|winning| out(&plain(&winning.answer)));
        progress_line(&paint(BOLD, &outcome.reason));
        if outcome.applied {
            note("applied; `collie undo` takes it back");
        } else if !outcome.error.is_empty() {
            error(&outcome.error);
        }
        outcome
            .patch
            .iter()
            .for_each(|patch| note(&format!("kept as a patch: git apply {}", patch.display())));
    }
}

impl Board {
    fn line(&self, attempt: usize) -> String {
        let width = self.rows.iter().map(|row| row.worker.chars().count()).max().unwrap_or(0);
        let Row { worker, status } = &self.rows[attempt];
        format!("attempt {}  {worker:width$}  {status}", attempt + 1)
    }

    fn redraw(&mut self) {
        if std::mem::replace(&mut self.drawn, true) {
            control(&format!("\x1b[{}A", self.rows.len()));
        }
        // A row that wrapped would throw the count of lines out.
        control("\x1b[?7l");
        for attempt in 0..self.rows.len() {
            control("\x1b[2K");
            progress_line(&self.line(attempt));
        }
        control("\x1b[?7h");
    }
}
