//! A run's events, and a stored session's entries, as the updates that an editor shows.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{
    ContentChunk, SessionUpdate, ToolCall, ToolCallLocation, ToolCallStatus, ToolCallUpdate,
    ToolCallUpdateFields, ToolKind,
};
use collie_protocol::text::{abridge, tail};
use collie_protocol::{Block, Decision, Effect, EventKind, Message, Question, Receipt, Role, Stop, Verdict};
use collie_store::Entry;
use serde_json::Value;

use crate::calls::{self, verbatim};

const MAX_SHOWN_BYTES: usize = 8000;

struct Running {
    id: String,
    name: String,
    args: Value,
    output: String,
}

pub(crate) struct Updates {
    root: PathBuf,
    cwd: PathBuf,
    running: Vec<Running>,
    /// An `edit` follows the end of its call, and does not name it.
    last_ended: String,
    /// Whether the text that is being streamed has a paragraph open.
    is_mid_text: bool,
}

impl Updates {
    pub fn new(root: &Path, cwd: &Path) -> Self {
        Self {
            root: root.into(),
            cwd: cwd.into(),
            running: Vec::new(),
            last_ended: String::new(),
            is_mid_text: false,
        }
    }

    pub fn of_event(&mut self, event: &EventKind) -> Vec<SessionUpdate> {
        match event {
            EventKind::Text { text } => {
                self.is_mid_text = true;
                vec![SessionUpdate::AgentMessageChunk(chunk(text))]
            }
            EventKind::Thinking { text } => vec![SessionUpdate::AgentThoughtChunk(chunk(text))],
            EventKind::Notice { text } => self.aside(&format!("> {}", text.replace('\n', "\n> "))),
            EventKind::Retry { error, attempt, max, .. } => {
                self.aside(&format!("> Trying again ({attempt} of {max}): {error}"))
            }
            EventKind::ToolStart { id, name, args, .. } => self.begin(id, name, args),
            EventKind::Progress { id, text } => self.progress(id, text).into_iter().collect(),
            EventKind::Tool { id, ok, output, .. } => self.end(id, *ok, output),
            EventKind::Gate { name, decision: Decision::Approved, .. } => {
                let call = self.running.iter().rfind(|call| call.name == *name);
                call.map(|call| update(&call.id, fields().status(ToolCallStatus::InProgress)))
                    .into_iter()
                    .collect()
            }
            EventKind::Edit { path, old, new, diff } => {
                let file = self.root.join(path);
                let place = ToolCallLocation::new(&file).line(calls::first_changed_line(diff));
                let shown = fields().content(vec![calls::diff(&file, Some(old), new)]).locations(vec![place]);
                vec![update(&self.last_ended, shown)]
            }
            EventKind::ReproStart { cmd, on, .. } => {
                let (id, title) = (fresh_id("check"), format!("Check the {on} tree: {cmd}"));
                self.running.push(Running {
                    id: id.clone(),
                    name: title.clone(),
                    args: Value::Null,
                    output: String::new(),
                });
                vec![SessionUpdate::ToolCall(
                    ToolCall::new(id, title).kind(ToolKind::Execute).status(ToolCallStatus::InProgress),
                )]
            }
            EventKind::Repro { cmd, on, passed, exit, timed_out, tests, .. } => {
                let title = format!("Check the {on} tree: {cmd}");
                let Some(check) = self.running.iter().find(|call| call.name == title) else {
                    return Vec::new();
                };
                let counts =
                    tests.iter().map(|tests| format!("{} passed, {} failed, ", tests.passed, tests.failed));
                let ending = if *timed_out { "timed out".into() } else { format!("exit {exit}") };
                let (id, output) =
                    (check.id.clone(), format!("{}{}{ending}", check.output, counts.collect::<String>()));
                // A failure that the gate hoped for is not shown as one.
                self.end(&id, *passed || on.expects_failure(), &output)
            }
            EventKind::Receipt(receipt) => {
                let unfinished: Vec<String> = self.running.iter().map(|call| call.id.clone()).collect();
                let mut updates: Vec<_> =
                    unfinished.iter().flat_map(|id| self.end(id, false, "It did not finish.")).collect();
                updates.extend(verdict(receipt).into_iter().flat_map(|verdict| self.aside(&verdict)));
                updates
            }
            _ => Vec::new(),
        }
    }

    pub fn of_entry(&mut self, entry: &Entry, is_typed: bool) -> Vec<SessionUpdate> {
        match entry {
            Entry::Message(message) => self.of_message(message, is_typed),
            Entry::Event(event) => self.of_event(&event.kind),
            Entry::History(_) => Vec::new(),
        }
    }

    /// Shows all of what would be done, on the call that wants to do it.
    pub fn question(&self, question: Question<'_>) -> ToolCallUpdate {
        let Question { tool, effect, reason } = question;
        let call = self.running.iter().rfind(|call| call.name == tool);
        let target = effect.target().unwrap_or_default();
        let detail = match effect {
            Effect::Write { preview, .. } => preview,
            Effect::External { action, .. } => action,
            _ => &target,
        };
        let mut content =
            call.map(|call| calls::begun(&call.id, tool, &call.args, &self.cwd).content).unwrap_or_default();
        content.extend([verbatim(detail), reason.to_owned().into()]);
        let shown =
            fields().title(format!("{tool}: {target}")).status(ToolCallStatus::Pending).content(content);
        ToolCallUpdate::new(call.map_or_else(|| fresh_id(tool), |call| call.id.clone()), shown)
    }

    fn of_message(&mut self, message: &Message, is_typed: bool) -> Vec<SessionUpdate> {
        let mut updates = Vec::new();
        for (index, block) in message.blocks.iter().enumerate() {
            updates.extend(match (block, message.role) {
                // The user's own words come last, after what Collie attached.
                (Block::Text { text }, Role::User) if is_typed && index + 1 == message.blocks.len() => {
                    vec![SessionUpdate::UserMessageChunk(chunk(text))]
                }
                (Block::Text { text }, Role::Assistant) => {
                    self.of_event(&EventKind::Text { text: text.clone() })
                }
                (Block::Thinking(thinking), _) => {
                    vec![SessionUpdate::AgentThoughtChunk(chunk(&thinking.text))]
                }
                (Block::Call(call), _) => self.begin(&call.id, &call.name, &call.args),
                (Block::Result(result), _) => self.end(&result.call_id, !result.is_error, &result.text),
                (Block::Text { .. } | Block::Image(_), _) => Vec::new(),
            });
        }
        updates
    }

    fn begin(&mut self, id: &str, name: &str, args: &Value) -> Vec<SessionUpdate> {
        self.running.push(Running {
            id: id.into(),
            name: name.into(),
            args: args.clone(),
            output: String::new(),
        });
        vec![SessionUpdate::ToolCall(calls::begun(id, name, args, &self.cwd))]
    }

    /// An update replaces what was shown, so the end of the output is kept and sent again.
    fn progress(&mut self, id: &str, text: &str) -> Option<SessionUpdate> {
        let call = self.running.iter_mut().rfind(|call| call.id == id || call.args.is_null())?;
        call.output = tail(&format!("{}{}\n", call.output, text.trim_end()), 2000).into();
        Some(update(&call.id, fields().content(vec![verbatim(&call.output)])))
    }

    fn end(&mut self, id: &str, ok: bool, output: &str) -> Vec<SessionUpdate> {
        let Some(call) = self.running.extract_if(.., |call| call.id == id).next() else { return Vec::new() };
        self.last_ended = call.id;
        let status = if ok { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
        let ended =
            update(id, fields().status(status).content(vec![verbatim(&abridge(output, MAX_SHOWN_BYTES))]));
        let plan = calls::plan(&call.args).filter(|_| ok && call.name == "plan");
        [ended].into_iter().chain(plan.map(SessionUpdate::Plan)).collect()
    }

    /// Collie's own words, as a paragraph apart from the model's.
    fn aside(&mut self, text: &str) -> Vec<SessionUpdate> {
        let gap = if std::mem::take(&mut self.is_mid_text) { "\n\n" } else { "" };
        vec![SessionUpdate::AgentMessageChunk(chunk(&format!("{gap}{text}\n\n")))]
    }
}

/// None after a plain answer to a question, which has nothing to prove.
fn verdict(receipt: &Receipt) -> Option<String> {
    let Receipt { verdict, reason, error, stop, .. } = receipt;
    let stopped = if error.is_empty() { String::new() } else { format!("\n\nStopped: {error}") };
    (*verdict != Verdict::Unchanged || *stop != Stop::Done)
        .then(|| format!("---\n\n**{verdict}**: {reason}{stopped}"))
}

/// An id has to be unique in a session, whichever process began it.
fn fresh_id(kind: &str) -> String {
    format!("{kind}-{:016x}", getrandom::u64().unwrap_or_default())
}

fn chunk(text: &str) -> ContentChunk {
    ContentChunk::new(text.into())
}

fn fields() -> ToolCallUpdateFields {
    ToolCallUpdateFields::new()
}

fn update(id: &str, fields: ToolCallUpdateFields) -> SessionUpdate {
    SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(id.to_owned(), fields))
}
