//! What the chat does with each report from the engine.

use std::io;

use collie_host::Ending;
use collie_protocol::text::plain;
use collie_protocol::{Answer, EventKind, Stop};
use collie_runtime::{Finished, StartError};

use super::menu::{Menu, Purpose};
use super::{Conversation, Doing};
use crate::engine::Report;
use crate::render::Group;
use crate::words::{RED, paint, phrase, word};

/// So that a flood of output cannot keep the keyboard waiting.
const REPORTS_AT_ONCE: usize = 2000;

impl Conversation {
    /// Waits for news from the engine, and takes it in. Nothing is lost if the wait is given up.
    pub async fn listen(&mut self) {
        match self.engine.report().await {
            Some(report) => self.hear(report),
            None => self.is_over = true,
        }
        self.hear_waiting();
    }

    pub fn hear_waiting(&mut self) {
        for _ in 0..REPORTS_AT_ONCE {
            let Some(report) = self.engine.waiting_report() else { return };
            self.hear(report);
        }
    }

    fn hear(&mut self, report: Report) {
        let mut waiting_turn = None;
        match report {
            Report::Event(event) => return self.hear_event(&event),
            Report::Question { .. } if self.is_stopping() => return,
            Report::Question { lines, effect, answer } => {
                if self.allowed.contains(&(effect.risk(), effect.target())) {
                    let _ = answer.send(Answer::AllowAlways);
                } else {
                    let secrets = self.host.secrets();
                    self.timeline
                        .add(Group::Apart, lines.iter().map(|line| secrets.redacted(line).into_owned()));
                    self.menu = Some(Menu::approval(effect, answer));
                }
                return;
            }
            Report::Finished(result) => self.conclude(*result),
            Report::Ran { command, result } => self.show_shell(&command, result),
            Report::Moved { result, task } => waiting_turn = self.arrive(*result, task),
            Report::Lines(Ok(lines)) => lines.iter().for_each(|line| self.timeline.say(line)),
            Report::Lines(Err(cause)) => self.timeline.error(cause),
            Report::Models(Ok(values)) if !values.is_empty() => {
                self.menu = Some(Menu::new(
                    word("menu-model"),
                    values.clone(),
                    Purpose::Pick { command: "model", values },
                ))
            }
            Report::Models(listed) => {
                let cause = listed.err().unwrap_or(word("model-none-listed").into());
                self.timeline.error(phrase!("model-list-failed", cause = cause));
            }
        }
        self.timeline.end_work();
        self.busy = None;
        self.steers.clear();
        let late = self.steering.take();
        if self.is_stopping() {
            self.returned.extend(late.into_iter().chain(self.queue.drain(..)));
            self.renew();
        } else if !late.is_empty() {
            self.queue.push_front(late.join("\n\n"));
        }
        if let Some(text) = waiting_turn {
            self.start_turn(&text);
        }
        self.take_up_queue();
    }

    fn hear_event(&mut self, event: &EventKind) {
        self.tally.count(event);
        let is_opening =
            std::mem::replace(&mut self.has_just_started, matches!(event, EventKind::Start { .. }));
        match event {
            EventKind::Start { session, mode, sandbox, runner, .. } => {
                if runner != "collie" {
                    (self.model, self.context_tokens) = (runner.clone(), None);
                }
                if self.sessions.last() != Some(session) {
                    self.sessions.push(session.clone());
                }
                if self.busy.as_ref().is_some_and(|busy| matches!(busy.doing, Doing::Turn(_))) {
                    self.asides.clear();
                }
                self.mode_in_force = Some(*mode);
                self.is_unconfined = matches!(sandbox.as_str(), "none" | "off");
            }
            EventKind::Steer { text } => {
                self.steers.pop_front();
                self.echo(text);
            }
            // Every turn opens with the same word about the sandbox, and once is enough.
            EventKind::Notice { text } if is_opening && !self.notices.insert(text.clone()) => {}
            event => self.timeline.show(event),
        }
    }

    fn conclude(&mut self, result: Result<Finished, StartError>) {
        self.menu = None;
        match (result, self.busy.take().map(|busy| busy.doing)) {
            (Ok(Finished { receipt, .. }), Some(Doing::Compacting)) if receipt.stop == Stop::Done => {
                self.tally.context = 0;
                self.timeline.note(word("compacted"));
            }
            (Ok(Finished { receipt, diffstat, check_output, .. }), _) => {
                self.timeline.verdict(&receipt, &diffstat, check_output.as_deref());
                self.is_under_review = receipt.verdict.needs_review();
                if self.is_under_review {
                    self.timeline.note(word("review-advice"));
                }
            }
            (Err(error), doing) => {
                self.timeline.error(error);
                if let Some(Doing::Turn(text)) = doing {
                    self.returned.push(text);
                }
            }
        }
    }

    fn show_shell(&mut self, command: &str, result: io::Result<collie_host::Finished>) {
        let finished = match result {
            Ok(finished) => finished,
            Err(error) => return self.timeline.error(phrase!("shell-failed", cause = error.to_string())),
        };
        // The model is told in English.
        let (ending, shown) = match finished.ending {
            Ending::Exited(exit) => (format!("exit {exit}"), phrase!("check-exit", exit = exit)),
            Ending::TimedOut => ("timed out".into(), word("check-timed-out").into()),
            Ending::Cancelled => ("cancelled".into(), word("stop-cancelled").into()),
        };
        let output = plain(finished.output.trim_end());
        let mut lines: Vec<String> = output.lines().map(str::to_owned).collect();
        if finished.ending != Ending::Exited(0) {
            lines.push(paint(RED, shown));
        }
        if !lines.is_empty() {
            self.timeline.add(Group::Apart, lines);
        }
        self.asides.push(format!("Before this, I ran `{command}` myself ({ending}):\n```\n{output}\n```"));
    }
}
