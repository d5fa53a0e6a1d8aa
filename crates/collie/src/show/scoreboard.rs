//! A pack's attempts as a table: redrawn in place on a terminal, and a line for each result elsewhere.

use std::sync::Arc;
use std::time::Instant;

use collie_protocol::EventKind;
use collie_protocol::text::{count, one_line, plain, some_of};
use collie_runtime::pack::{NewTest, Outcome, Trial};
use collie_words::{figures, hunks};
use parking_lot::Mutex;

use super::progress::subject;
use super::{BOLD, DIM, clock, control, error, live_width, note, out, paint, progress_line, summary};

pub struct Scoreboard(Arc<Mutex<Board>>);

struct Board {
    rows: Vec<Row>,
    drawn: bool,
    /// Trials that could not be made. They are told at the end, since a line would shift the table.
    mishaps: Vec<String>,
}

#[derive(Clone, Default)]
struct Row {
    worker: String,
    status: String,
    /// Its verdict, to go back to after a trial.
    result: String,
    /// When the check that is running began.
    since: Option<Instant>,
}

impl Scoreboard {
    pub fn new(attempts: usize) -> Self {
        let waiting = Row { status: paint(DIM, "waiting"), ..Row::default() };
        let board =
            Arc::new(Mutex::new(Board { rows: vec![waiting; attempts], drawn: false, mishaps: Vec::new() }));
        clock::keep_redrawing(&board, |board| {
            if board.rows.iter().any(|row| row.since.is_some()) {
                board.redraw();
            }
        });
        Self(board)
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
            EventKind::Hunks { done, total } => paint(DIM, hunks::trying(*done, *total)),
            EventKind::Receipt(receipt) => {
                let details =
                    format!("{} · {}", count(receipt.changed.len(), "file"), summary::spending(receipt));
                row.result = format!("{} {}", summary::badge(receipt.verdict), paint(DIM, details));
                row.result.clone()
            }
            _ => return,
        };
        row.since = matches!(event, EventKind::ReproStart { .. } | EventKind::Hunks { .. })
            .then(|| row.since.unwrap_or_else(Instant::now));
        if live_width().is_some() {
            board.redraw();
        } else if matches!(event, EventKind::Receipt(_)) {
            progress_line(&board.line(attempt));
        }
    }

    pub fn show_trial(&self, attempt: usize, trial: Trial) {
        let board = &mut *self.0.lock();
        let Some(row) = board.rows.get_mut(attempt) else { return };
        (row.status, row.since) = match trial {
            Trial::Began { author } => {
                (paint(DIM, format!("running the new tests of attempt {}", author + 1)), Some(Instant::now()))
            }
            Trial::Ended { author, error } => {
                let (own, other) = (attempt + 1, author + 1);
                board.mishaps.extend(
                    error.map(|why| {
                        format!("attempt {own}: the tests of attempt {other} were not run: {why}")
                    }),
                );
                (row.result.clone(), None)
            }
        };
        if live_width().is_some() {
            board.redraw();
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
        self.0.lock().mishaps.iter().for_each(|mishap| note(mishap));
        (0..outcome.n).for_each(|attempt| note_new_tests(attempt, &outcome.new_tests));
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

fn note_new_tests(attempt: usize, tests: &[NewTest]) {
    let tell = |what: &str, is_meant: &dyn Fn(&NewTest) -> bool| {
        let names: Vec<&str> =
            tests.iter().filter(|test| is_meant(test)).map(|test| test.name.as_str()).collect();
        if !names.is_empty() {
            note(&format!("attempt {}: {what}: {}", attempt + 1, some_of(&names)));
        }
    };
    tell("does not pass these tests of other attempts", &|test| test.counts_against.contains(&attempt));
    tell("others fail these tests of its own, which may be wrong and were not counted", &|test| {
        test.author == attempt && !test.failed_by.is_empty() && test.counts_against.is_empty()
    });
}

impl Board {
    fn line(&self, attempt: usize) -> String {
        let width = self.rows.iter().map(|row| row.worker.chars().count()).max().unwrap_or(0);
        let Row { worker, status, since, .. } = &self.rows[attempt];
        let time = since.map(|since| paint(DIM, format!(" · {}", figures::elapsed(since.elapsed()))));
        format!("attempt {}  {worker:width$}  {status}{}", attempt + 1, time.unwrap_or_default())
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
