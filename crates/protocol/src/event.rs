//! What happens in a run, in the one form that every surface reads.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mode::named_enum;
use crate::{Answer, CheckSource, Explanation, Mode, Money, Receipt, TestCounts};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    #[serde(flatten)]
    pub kind: EventKind,
    /// Counts up from 1 within a run, with no gaps.
    pub seq: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    Start {
        session: String,
        model: String,
        runner: String,
        mode: Mode,
        sandbox: String,
        workspace: String,
    },
    /// A piece of the model's reply. A `retry` voids the pieces since the last `usage`.
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    ToolStart {
        id: String,
        name: String,
        args: Value,
    },
    /// Output from a tool or check that is still running.
    Progress {
        id: String,
        text: String,
    },
    /// A finished call. `result` is the first line of `output`.
    Tool {
        id: String,
        name: String,
        args: Value,
        ok: bool,
        result: String,
        output: String,
        wall_ms: u64,
    },
    Edit {
        path: String,
        old: String,
        new: String,
        diff: String,
    },
    /// An approval decision.
    Gate {
        name: String,
        risk: String,
        decision: Decision,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outcome: Option<Answer>,
    },
    ReproStart {
        cmd: String,
        source: CheckSource,
        on: TreeRole,
    },
    /// A finished run of a check. `asserted` is whether it ran at least one test.
    Repro {
        cmd: String,
        source: CheckSource,
        on: TreeRole,
        passed: bool,
        asserted: bool,
        exit: i32,
        timed_out: bool,
        tests: Option<TestCounts>,
        tree: String,
        wall_ms: u64,
    },
    Retry {
        attempt: u32,
        max: u32,
        delay_s: f64,
        error: String,
    },
    /// What one request to a model used.
    Usage {
        input_tokens: u64,
        output_tokens: u64,
        cache_read: u64,
        cache_creation: u64,
        cost_usd: Option<Money>,
    },
    Steer {
        text: String,
    },
    Notice {
        text: String,
    },
    /// What `collie explain` shows. It comes just before the receipt of a run that changed a file or ran a check.
    Evidence(Box<Explanation>),
    Receipt(Box<Receipt>),
}

impl EventKind {
    pub fn notice(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into() }
    }
}

named_enum! {
    Decision {
        Allowed = "allowed",
        Denied = "denied",
        Asking = "asking",
        Approved = "approved",
    }
}

named_enum! {
    /// Which tree a check ran on.
    TreeRole {
        /// The files as the run found them.
        Start = "start",
        /// The starting source, with the tests or the reproduction that the run added.
        Before = "before",
        /// The files as the run left them.
        Final = "final",
        /// The final source, with the starting tests and their set-up.
        Judged = "judged",
        /// The final files with the changed code made unrunnable. A check that reaches it fails here.
        Broken = "broken",
        /// The final files, run the way that the other trees are. It shows that those runs can be trusted.
        Control = "control",
        /// The final files, with the source kept from recognising the test runner.
        Disguised = "disguised",
        /// `start` or `before` once more, to see that its failure was no accident.
        Repeat = "repeat",
    }
}

impl TreeRole {
    /// Whether a failure on this tree is what the gate hopes to see, and so no bad news.
    pub fn expects_failure(self) -> bool {
        matches!(self, Self::Start | Self::Before | Self::Broken | Self::Repeat)
    }
}
