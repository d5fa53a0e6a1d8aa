//! The chat as lines: those that are final, and those that show what is going on now.

use std::collections::VecDeque;

use collie_protocol::text::{head, one_line, plain, tail};
use collie_protocol::{EventKind, Receipt, RunRecord, Stop, Verdict};
use collie_runtime::FileStat;
use serde_json::Value;

use super::cells::wrap;
use super::markdown::Markdown;
use super::tool;
use crate::words::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, diff, figures, paint, phrase, steps, verdict};

const DIFF_LINES: usize = 40;
const LIVE_LINES: usize = 4;
/// A window narrower than this is on its way to another size, so nothing is wrapped to it for good.
const MIN_WIDTH: usize = 19;
/// The id that a check's output comes under.
const CHECK: &str = "check";

/// Lines of one group stand together, with a blank line between groups.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Group {
    Text,
    Steps,
    Checks,
    Notes,
    /// Never joins its neighbours.
    Apart,
}

struct Running {
    id: String,
    title: String,
    latest: VecDeque<String>,
}

pub(crate) struct Timeline {
    width: usize,
    done: Vec<String>,
    group: Option<Group>,
    /// A blank line of the reply, held back in case nothing follows it.
    gap: bool,
    markdown: Markdown,
    running: Vec<Running>,
    thought: String,
    pub last_output: String,
}

impl Timeline {
    pub fn new() -> Self {
        let (done, markdown, running, thought, last_output) = Default::default();
        Self { width: usize::MAX, done, group: None, gap: false, markdown, running, thought, last_output }
    }

    pub fn set_width(&mut self, width: usize) {
        if width >= MIN_WIDTH {
            self.width = width;
        }
    }

    /// Takes the lines that are final.
    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.done)
    }

    /// Adds lines that are never broken.
    pub fn add(&mut self, group: Group, lines: impl IntoIterator<Item = String>) {
        self.end_text();
        self.append(group, lines);
    }

    /// Adds a sentence, wrapped.
    pub fn say(&mut self, line: &str) {
        self.add(Group::Notes, self.wrapped(line));
    }

    pub fn note(&mut self, text: &str) {
        self.say(&paint(DIM, format!("· {text}")));
    }

    pub fn error(&mut self, error: impl ToString) {
        self.say(&verdict::error(&error.to_string()));
    }

    pub fn prompt(&mut self, text: &str) {
        let lines = text.lines().enumerate().map(|(index, line)| {
            format!("{} {}", paint(CYAN.bold(), if index == 0 { "›" } else { " " }), paint(BOLD, line))
        });
        self.add(Group::Apart, lines.collect::<Vec<_>>());
    }

    pub fn show(&mut self, event: &EventKind) {
        if !matches!(event, EventKind::Thinking { .. }) {
            self.thought.clear();
        }
        match event {
            EventKind::Text { text } => {
                let rows = self.markdown.push(text, self.width);
                self.add_text(rows);
            }
            EventKind::Thinking { text } => {
                self.thought = tail(&format!("{}{text}", self.thought), 2000).into()
            }
            EventKind::ToolStart { id, name, args, .. } => self.start(id, tool::title(name, args)),
            EventKind::ReproStart { cmd, on, .. } => {
                self.start(CHECK, format!("{} {}", paint(BOLD, steps::role(*on)), plain(&one_line(cmd, 100))))
            }
            EventKind::Progress { id, text } => {
                if let Some(running) = self.running.iter_mut().find(|running| running.id == *id) {
                    let lines = text.lines().filter(|line| !line.trim().is_empty());
                    running.latest.extend(lines.map(|line| head(line, 1000).to_owned()));
                    running.latest.drain(..running.latest.len().saturating_sub(LIVE_LINES));
                }
            }
            EventKind::Tool { id, name, args, ok, output, .. } => {
                self.running.retain(|running| running.id != *id);
                self.call(name, args, *ok, output);
            }
            EventKind::Edit { diff, .. } => self.add(Group::Steps, diff::in_context(diff, DIFF_LINES)),
            EventKind::Repro { .. } => {
                self.running.retain(|running| running.id != CHECK);
                self.add(Group::Checks, steps::check(event, self.width));
            }
            EventKind::Retry { attempt, max, delay_s, error } => {
                self.markdown = Markdown::default();
                let retrying = phrase!(
                    "retrying",
                    cause = error,
                    attempt = *attempt,
                    most = *max,
                    seconds = format!("{delay_s:.0}")
                );
                self.say(&paint(YELLOW, format!("! {retrying}")));
            }
            EventKind::Notice { text } => self.note(text),
            EventKind::Usage { .. } => self.end_text(),
            _ => {}
        }
    }

    pub fn start(&mut self, id: &str, title: String) {
        self.end_text();
        self.running.push(Running { id: id.into(), title, latest: VecDeque::new() });
    }

    pub fn call(&mut self, name: &str, args: &Value, ok: bool, output: &str) {
        self.add(Group::Steps, tool::finished(name, args, ok, output, self.width));
        output.clone_into(&mut self.last_output);
    }

    /// A turn that changed nothing and simply ended needs no word.
    pub fn verdict(&mut self, receipt: &Receipt, files: &[FileStat], check_output: Option<&str>) {
        if receipt.verdict != Verdict::Unchanged {
            let mut lines = verdict::outcome(receipt.verdict, &receipt.reason, files, check_output);
            let reason = lines.pop().unwrap_or_default();
            lines.extend(self.wrapped(&reason));
            if let Some((Some(before), Some(after))) =
                receipt.check.as_ref().map(|check| (&check.before, &check.after))
            {
                lines.push(format!("  {} {} {}", result(before, DIM), paint(DIM, "→"), result(after, RED)));
            }
            self.add(Group::Apart, lines);
            check_output.into_iter().for_each(|output| output.clone_into(&mut self.last_output));
        }
        if receipt.stop != Stop::Done {
            verdict::stop(receipt).iter().for_each(|line| self.say(line));
        }
    }

    pub fn end_text(&mut self) {
        let rows = self.markdown.finish(self.width);
        self.add_text(rows);
        self.gap = self.group == Some(Group::Text);
    }

    pub fn end_work(&mut self) {
        self.end_text();
        self.running.clear();
        self.thought.clear();
    }

    /// Whether the gate is running a check of its own accord, and not inside a call.
    pub fn is_judging(&self) -> bool {
        matches!(self.running.as_slice(), [only] if only.id == CHECK)
    }

    pub fn is_thinking(&self) -> bool {
        !self.thought.is_empty()
    }

    /// The rows that will yet change.
    pub fn live(&self) -> Vec<String> {
        let (mut rows, mut group) = (self.markdown.preview(self.width), Group::Text);
        let thought = self.thought.lines().rfind(|line| !line.trim().is_empty());
        let thought = thought.map(|line| wrap(&paint(DIM.italic(), line), self.width, ""));
        rows.extend(thought.and_then(|mut rows| rows.pop()));
        for running in &self.running {
            group = if running.id == CHECK { Group::Checks } else { Group::Steps };
            rows.push(format!("{} {}", paint(CYAN, "○"), running.title));
            rows.extend(running.latest.iter().map(|line| tool::quoted(line)));
        }
        if !rows.is_empty() && (self.gap || self.group != Some(group)) {
            rows.insert(0, String::new());
        }
        rows
    }

    fn wrapped(&self, text: &str) -> Vec<String> {
        text.lines().flat_map(|line| wrap(line, self.width, "  ")).collect()
    }

    fn add_text(&mut self, rows: Vec<String>) {
        for row in rows {
            if !row.is_empty() {
                self.append(Group::Text, [row]);
            } else if std::mem::replace(&mut self.gap, true) && self.group == Some(Group::Text) {
                self.done.push(row);
            }
        }
    }

    fn append(&mut self, group: Group, lines: impl IntoIterator<Item = String>) {
        let last = self.group.replace(group);
        if std::mem::take(&mut self.gap) || last.is_some_and(|last| last != group || group == Group::Apart) {
            self.done.push(String::new());
        }
        self.done.extend(lines);
    }
}

fn result(run: &RunRecord, if_failed: anstyle::Style) -> String {
    let result = figures::check_result(run.exit, run.timed_out, run.tests.as_ref());
    paint(if run.passed { GREEN } else { if_failed }, result)
}
