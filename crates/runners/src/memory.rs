//! What outlasts an external worker's turn.

use std::path::Path;

use collie_protocol::{Billing, Money, Usage};
use serde::{Deserialize, Serialize};

const THREAD_FORMAT: u32 = 1;

pub(crate) struct Memory {
    pub thread: Option<Thread>,
    pub model: Option<String>,
    pub billing: Billing,
    /// Of this run. None once any of it is unknown.
    pub cost: Option<Money>,
}

/// The program's own conversation, as the journal stores it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Thread {
    version: u32,
    id: String,
    cwd: String,
    /// What the thread has used so far, for a program that only reports a running total.
    pub used: Usage,
    /// How long its file was when its last turn ended, for a program that can fork from there.
    pub length: Option<u64>,
    /// It belongs to the session that this one was forked from, which may have gone on since.
    pub forked: bool,
}

impl Memory {
    pub fn new(model: Option<String>, billing: Billing) -> Self {
        Self { thread: None, model, billing, cost: Some(Money::default()) }
    }

    pub fn thread_id(&self) -> Option<&str> {
        self.thread.as_ref().map(|thread| thread.id.as_str())
    }
}

impl Thread {
    pub fn new(id: &str, cwd: &Path) -> Self {
        let (id, cwd) = (id.into(), cwd.to_string_lossy().into());
        Self { version: THREAD_FORMAT, id, cwd, used: Usage::default(), length: None, forked: false }
    }

    /// None if it cannot be gone on with from `cwd`.
    pub fn read(state: &str, cwd: &Path) -> Option<Self> {
        let thread: Self = serde_json::from_str(state).ok()?;
        let is_usable = thread.version == THREAD_FORMAT && thread.cwd == cwd.to_string_lossy();
        (is_usable && (!thread.forked || thread.length.is_some())).then_some(thread)
    }
}
