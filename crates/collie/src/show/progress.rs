//! A run as it happens, in plain lines on stderr.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::time::Instant;

use collie_protocol::text::{one_line, plain};
use collie_protocol::{EventKind, Explanation, Receipt};
pub(super) use collie_words::steps::subject;
use collie_words::steps::{check, role};
use collie_words::{figures, hunks};
use parking_lot::Mutex;

use super::{CYAN, DIM, RED, YELLOW, clock, control, diff, live_width, out, paint, progress_line, summary};

const MAX_DIFF_LINES: usize = 20;

#[derive(Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// The model's words since its last action. They may turn out to be the answer, which goes to stdout.
    words: String,
    /// The words are being printed as they come, and their line is still open.
    streaming: bool,
    /// The last words that were printed in full.
    said: String,
    /// What is running, while a line that will be overwritten says so.
    running: Option<String>,
    /// The last line that it printed.
    latest: String,
    /// When it began, if it is the gate's work.
    since: Option<Instant>,
    has_clock: bool,
    /// Check results that came after the words, and so must be printed after them too.
    held: Vec<String>,
    /// What each running call is about, by its id.
    subjects: HashMap<String, String>,
    evidence: Explanation,
}

impl Progress {
    pub fn show(&self, event: &EventKind) {
        let mut state = self.0.lock();
        match event {
            EventKind::Start { model, runner, mode, sandbox, .. } => {
                let worker = if runner == "collie" { model.clone() } else { format!("{runner} · {model}") };
                let sandbox = if matches!(sandbox.as_str(), "none" | "off") { "no sandbox" } else { sandbox };
                state.print(paint(DIM, format!("{worker} · {mode} mode · {sandbox}")));
            }
            EventKind::Text { text } => state.hear(text),
            EventKind::Thinking { .. } => state.start("thinking".into()),
            EventKind::ToolStart { id, name, summary, .. } => {
                state.finish_words();
                state.start(format!("{name} {}", subject(summary)));
                state.subjects.insert(id.clone(), subject(summary));
            }
            EventKind::ReproStart { cmd, on, .. } => {
                self.start_timed(&mut state, format!("{} {cmd}", role(*on)), Instant::now())
            }
            EventKind::Hunks { done, total } => {
                let since = state.since.unwrap_or_else(Instant::now);
                self.start_timed(&mut state, hunks::trying(*done, *total), since);
            }
            EventKind::Progress { text, .. } => {
                state.latest = text.trim_end().lines().next_back().unwrap_or_default().into();
                state.draw_status();
            }
            EventKind::Tool { id, name, ok, result, .. } => {
                let subject = state.subjects.remove(id).unwrap_or_default();
                state.finish_words();
                state.print(format!("  {} {}", paint(CYAN, name), plain(&subject)));
                if !ok {
                    state.print(paint(RED, format!("    {result}")));
                }
            }
            EventKind::Edit { diff, .. } => {
                diff::changed_lines(diff, MAX_DIFF_LINES).into_iter().for_each(|line| state.print(line))
            }
            EventKind::Repro { cmd, on, .. } => {
                state.clear_status();
                if let Some(run) = event.check_result() {
                    state.print_after_words(check(cmd, *on, &run, usize::MAX));
                }
            }
            EventKind::Evidence(evidence) => state.evidence.clone_from(evidence),
            EventKind::Retry { attempt, max, delay_s, error } => {
                state.words.clear();
                state.print(paint(YELLOW, format!("! {error} (retry {attempt} of {max} in {delay_s:.0} s)")));
            }
            EventKind::Notice { text } | EventKind::Steer { text } => {
                state.clear_status();
                state.print_after_words(paint(DIM, format!("· {text}")))
            }
            EventKind::Gate { .. } | EventKind::Receipt(_) => state.make_room(),
            _ => {}
        }
    }

    fn start_timed(&self, state: &mut State, what: String, since: Instant) {
        state.make_room();
        (state.running, state.since) = (Some(what), Some(since));
        state.draw_status();
        if !std::mem::replace(&mut state.has_clock, true) {
            clock::keep_redrawing(&self.0, |state| {
                if state.since.is_some() {
                    state.draw_status();
                }
            });
        }
    }

    /// Takes the live line away, after work that ends in no receipt.
    pub fn end(&self) {
        self.0.lock().make_room();
    }

    /// Prints the answer, and then what the run amounts to.
    pub fn conclude(&self, receipt: &Receipt) {
        let mut state = self.0.lock();
        let answer = receipt.answer.trim();
        if state.words.trim() != answer {
            state.finish_words();
        }
        let was_streamed = is_watched() && [state.words.trim(), state.said.trim()].contains(&answer);
        if !answer.is_empty() && !was_streamed {
            out(&plain(answer));
        }
        state.held.drain(..).for_each(|line| progress_line(&line));
        summary::run(receipt, &state.evidence);
    }
}

impl State {
    fn hear(&mut self, text: &str) {
        if !self.held.is_empty() || (is_watched() && !self.streaming) {
            self.finish_words();
        }
        if is_watched() && !text.is_empty() {
            self.clear_status();
            self.streaming = true;
            control(&plain(text));
        }
        self.words.push_str(text);
    }

    /// The words so far were not the answer after all.
    fn finish_words(&mut self) {
        let words = std::mem::take(&mut self.words);
        if !words.trim().is_empty() {
            if !is_watched() {
                self.print(plain(words.trim()).into_owned());
            }
            self.said = words;
        }
        std::mem::take(&mut self.held).into_iter().for_each(|line| self.print(line));
    }

    fn print_after_words(&mut self, line: String) {
        if is_watched() || self.words.trim().is_empty() { self.print(line) } else { self.held.push(line) }
    }

    fn print(&mut self, line: String) {
        self.make_room();
        progress_line(&line);
    }

    fn make_room(&mut self) {
        self.clear_status();
        if std::mem::take(&mut self.streaming) && !self.words.ends_with('\n') {
            progress_line("");
        }
    }

    fn start(&mut self, what: String) {
        self.make_room();
        self.running = Some(what);
        self.draw_status();
    }

    fn draw_status(&mut self) {
        if let Some(width) = live_width() {
            let running = one_line(self.running.get_or_insert_default(), 50);
            let time = self.since.map(|since| format!(" · {}", figures::elapsed(since.elapsed())));
            let line = format!("… {running}{}  {}", time.unwrap_or_default(), self.latest);
            let line = one_line(&plain(&line).replace('\t', " "), width - 1);
            // Wrapping is off meanwhile, since wide characters could still overrun the line.
            control(&format!("\r\x1b[2K\x1b[?7l{line}\x1b[?7h"));
        }
    }

    fn clear_status(&mut self) {
        (self.since, self.latest) = Default::default();
        if self.running.take().is_some() && live_width().is_some() {
            control("\r\x1b[2K");
        }
    }
}

/// Whether both streams go to one person's screen, so that it makes no difference which a line is on.
fn is_watched() -> bool {
    io::stdout().is_terminal() && io::stderr().is_terminal()
}
