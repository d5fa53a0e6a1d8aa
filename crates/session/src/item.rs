//! The things that a conversation shows.

use collie_protocol::{
    Answer, CallSummary, CheckSource, ErrandRecord, FileStat, Prompt, Receipt, RewindRecord, RunRecord,
    ShellRun, TreeRole, UndoRecord,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    /// Counts up from 0 within a session, in the order in which items began.
    pub id: usize,
    /// Counts up from 0. What comes of accepting a turn belongs to that turn, however much later it is.
    pub turn: usize,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    Prompt(Prompt),
    /// What the user said while the worker was at work.
    Steering {
        text: String,
    },
    /// The model's words. They are emptied if the request that gave them is tried again.
    Reply {
        text: String,
    },
    Thinking {
        text: String,
    },
    Call(Call),
    /// A change to a file. `call` is the id of the item that made it.
    Edit {
        call: Option<usize>,
        path: String,
        old: String,
        new: String,
        diff: String,
        warning: Option<String>,
    },
    /// An action that a person allowed, or that was refused. `answer` is None if nobody was asked.
    Approval {
        name: String,
        target: Option<String>,
        allowed: bool,
        reason: Option<String>,
        answer: Option<Answer>,
    },
    Check(Check),
    Retry {
        attempt: u32,
        max: u32,
        delay_s: f64,
        error: String,
    },
    /// What Collie says to the user.
    Notice {
        text: String,
    },
    /// What Collie said to the model.
    Told {
        text: String,
    },
    Summarised,
    Outcome(Box<Outcome>),
    Undo(UndoRecord),
    Shell(ShellRun),
    Rewind(RewindRecord),
    /// The reply before it is a plan, which the user may approve.
    Plan {
        text: String,
    },
    /// What came of `/review`, `/commit` or `/pr`.
    Errand(ErrandRecord),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    pub name: String,
    pub args: Value,
    pub summary: CallSummary,
    pub output: String,
    /// None while it runs, and for good if its run ended first.
    pub ok: Option<bool>,
    pub wall_ms: u64,
}

/// One run of a check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub command: String,
    pub source: CheckSource,
    pub on: TreeRole,
    pub output: String,
    /// None while it runs, and for good if it was stopped.
    pub result: Option<RunRecord>,
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub receipt: Receipt,
    pub diffstat: Vec<FileStat>,
    /// The changed files that hold tests or their set-up.
    pub test_files: Vec<String>,
    /// What was printed by the run that the reason speaks of.
    pub output: Option<String>,
    pub checkpoint: Option<u64>,
    #[serde(skip)]
    pub(crate) covers_earlier_runs: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    /// A new item, or a new state of the item with that id.
    Put { item: Item },
    /// More of an item's `text`, or of its `output` if it has one.
    Append { id: usize, text: String },
    /// The gate is trying hunks, until the next `Put`. No item comes of it, and it is not stored.
    Hunks { done: usize, total: usize },
}

impl Item {
    /// The text that an [`Change::Append`] adds to.
    pub fn growing_text(&mut self) -> Option<&mut String> {
        match &mut self.body {
            Body::Reply { text } | Body::Thinking { text } => Some(text),
            Body::Call(Call { output, .. })
            | Body::Check(Check { output, .. })
            | Body::Shell(ShellRun { output, .. }) => Some(output),
            _ => None,
        }
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        if let Body::Outcome(outcome) = &self.body { Some(outcome) } else { None }
    }
}
