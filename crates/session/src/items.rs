//! Turns events into items. It is the only reader of a session's events, live or stored.

use std::collections::HashMap;

use collie_protocol::text::tail;
use collie_protocol::{Decision, EventKind, Explanation, Side};

use crate::{Body, Call, Change, Check, Item, Outcome};

/// Of a command that is still running, only the end of the output is kept.
const MAX_RUNNING_OUTPUT: usize = 256 << 10;

#[derive(Default)]
pub struct Items {
    items: Vec<Item>,
    turns: usize,
    /// The turn that new items belong to.
    turn: usize,
    /// The items that are running, by the id that their events carry.
    running: HashMap<String, usize>,
    /// The replies and thoughts of the latest request, which a retry would make void.
    unconfirmed: Vec<usize>,
    /// That request has reported its usage, as a failed one may too.
    has_ended: bool,
    last_call: Option<usize>,
    evidence: Explanation,
}

impl Items {
    pub fn of(events: impl IntoIterator<Item = EventKind>) -> Self {
        let mut items = Self::default();
        events.into_iter().for_each(|event| items.apply(event, &mut drop));
        items
    }

    /// The turn of the last event.
    pub fn turn(&self) -> usize {
        self.turn
    }

    pub fn into_vec(self) -> Vec<Item> {
        self.items
    }

    pub fn apply(&mut self, event: EventKind, on_change: &mut dyn FnMut(Change)) {
        let result = event.check_result();
        let id = match event {
            EventKind::Start { prompt, accepts, .. } => {
                self.begin_run(accepts);
                let Some(prompt) = prompt else { return };
                self.add(Body::Prompt(prompt))
            }
            EventKind::Text { text } => return self.say(Body::Reply { text }, on_change),
            EventKind::Thinking { text } => return self.say(Body::Thinking { text }, on_change),
            EventKind::Usage { .. } => return self.has_ended = true,
            EventKind::Retry { attempt, max, delay_s, error } => {
                for id in std::mem::take(&mut self.unconfirmed) {
                    self.items[id].growing_text().into_iter().for_each(String::clear);
                    on_change(Change::Put { item: self.items[id].clone() });
                }
                self.add(Body::Retry { attempt, max, delay_s, error })
            }
            EventKind::ToolStart { id, name, args, summary } => {
                // Not every worker reports each request's usage, but a call shows that its reply arrived.
                self.unconfirmed.clear();
                self.begin(
                    &id,
                    Body::Call(Call { name, args, summary, output: String::new(), ok: None, wall_ms: 0 }),
                )
            }
            EventKind::Progress { id, text } => return self.add_output(&id, text, on_change),
            EventKind::Tool { id, ok, output, wall_ms, .. } => {
                let Some(id) = self.running.remove(&id) else { return };
                if let Body::Call(call) = &mut self.items[id].body {
                    (call.ok, call.output, call.wall_ms) = (Some(ok), output, wall_ms);
                }
                *self.last_call.insert(id)
            }
            EventKind::Edit { path, old, new, diff, warning } => {
                self.add(Body::Edit { call: self.last_call, path, old, new, diff, warning })
            }
            EventKind::Gate { decision: Decision::Allowed | Decision::Asking, .. } => return,
            EventKind::Gate { name, decision, target, reason, outcome: answer, .. } => {
                self.add(Body::Approval {
                    name,
                    target,
                    allowed: decision == Decision::Approved,
                    reason,
                    answer,
                })
            }
            EventKind::ReproStart { cmd: command, source, on } => {
                let check = Check { command, source, on, output: String::new(), result };
                self.begin(EventKind::CHECK_ID, Body::Check(check))
            }
            EventKind::Repro { cmd: command, source, on, output, .. } => {
                self.end(EventKind::CHECK_ID, Body::Check(Check { command, source, on, output, result }))
            }
            EventKind::Shell(run) if run.is_running => self.begin(EventKind::SHELL_ID, Body::Shell(run)),
            EventKind::Shell(run) => self.end(EventKind::SHELL_ID, Body::Shell(run)),
            EventKind::Hunks { done, total } => return on_change(Change::Hunks { done, total }),
            EventKind::Steer { text } => self.add(Body::Steering { text }),
            EventKind::Notice { text } => self.add(Body::Notice { text }),
            EventKind::Told { text } => self.add(Body::Told { text }),
            EventKind::Summarised => self.add(Body::Summarised),
            EventKind::Undo(undo) => self.add(Body::Undo(undo)),
            EventKind::Rewind(rewind) => self.add(Body::Rewind(rewind)),
            EventKind::Plan { text } => self.add(Body::Plan { text }),
            EventKind::Errand(errand) => self.add(Body::Errand(errand)),
            EventKind::Evidence(evidence) => return self.evidence = *evidence,
            EventKind::Receipt(receipt) => {
                let Explanation { files, diffstat, output, checkpoint, covers_earlier_runs, .. } =
                    std::mem::take(&mut self.evidence);
                let tests = files.into_iter().filter(|file| matches!(file.side, Side::Tests | Side::Both));
                let test_files = tests.map(|file| file.path).collect();
                let outcome = Outcome {
                    receipt: *receipt,
                    diffstat,
                    test_files,
                    output,
                    checkpoint,
                    covers_earlier_runs,
                };
                let id = self.add(Body::Outcome(Box::new(outcome)));
                self.turn = self.turns.saturating_sub(1);
                id
            }
        };
        on_change(Change::Put { item: self.items[id].clone() });
    }

    fn begin_run(&mut self, accepts: Option<usize>) {
        let accepts = accepts.filter(|turn| *turn < self.turns);
        let (turn, turns) = (accepts.unwrap_or(self.turns), self.turns + usize::from(accepts.is_none()));
        *self = Self { items: std::mem::take(&mut self.items), turn, turns, ..Self::default() };
    }

    fn add(&mut self, body: Body) -> usize {
        if std::mem::take(&mut self.has_ended) {
            self.unconfirmed.clear();
        }
        let id = self.items.len();
        self.items.push(Item { id, turn: self.turn, body });
        id
    }

    fn begin(&mut self, key: &str, body: Body) -> usize {
        let id = self.add(body);
        self.running.insert(key.into(), id);
        id
    }

    /// The beginning may not have been stored.
    fn end(&mut self, key: &str, body: Body) -> usize {
        let Some(id) = self.running.remove(key) else { return self.add(body) };
        self.items[id].body = body;
        id
    }

    /// Adds a piece of a reply or a thought to the last item, if that is where the piece before it went.
    fn say(&mut self, piece: Body, on_change: &mut dyn FnMut(Change)) {
        let last =
            self.items.last_mut().filter(|last| !self.has_ended && self.unconfirmed.last() == Some(&last.id));
        match (last.map(|last| (last.id, &mut last.body)), piece) {
            (_, Body::Reply { text } | Body::Thinking { text }) if text.is_empty() => {}
            (Some((id, Body::Reply { text: so_far })), Body::Reply { text })
            | (Some((id, Body::Thinking { text: so_far })), Body::Thinking { text }) => {
                so_far.push_str(&text);
                on_change(Change::Append { id, text });
            }
            (_, piece) => {
                let id = self.add(piece);
                self.unconfirmed.push(id);
                on_change(Change::Put { item: self.items[id].clone() });
            }
        }
    }

    fn add_output(&mut self, key: &str, text: String, on_change: &mut dyn FnMut(Change)) {
        let Some(&id) = self.running.get(key) else { return };
        if let Some(output) = self.items[id].growing_text() {
            output.push_str(&text);
            if output.len() > MAX_RUNNING_OUTPUT {
                *output = tail(output, MAX_RUNNING_OUTPUT / 2).into();
            }
        }
        on_change(Change::Append { id, text });
    }
}
