//! The vocabulary that every other crate speaks: messages, events and receipts, and the three traits
//! that a run is assembled from ([`Provider`], [`Tool`] and [`Worker`]). Nothing here does I/O.

mod arguments;
mod confinement;
mod credential;
mod domains;
mod event;
mod explanation;
mod guarded;
mod hunk;
mod message;
mod mode;
pub mod path;
mod provider;
mod receipt;
mod schema;
mod source;
mod summary;
pub mod terms;
pub mod text;
mod tool;
mod usage;
mod verdict;
mod watcher;
mod worker;

pub use arguments::parse as parse_arguments;
pub use confinement::Confinement;
pub use credential::{Credential, Destination, KeyOwner};
pub use domains::domain_allowed;
pub use event::{
    Author, Decision, ErrandKind, ErrandRecord, Event, EventKind, Prompt, RewindRecord, ShellRun, TreeRole,
    UndoRecord,
};
pub use explanation::{ExplainedFile, ExplainedRun, Explanation, FileStat, Ground, Side, StepRecord};
pub use guarded::{GuardAction, Guarded};
pub use hunk::{HunkRecord, HunkStatus};
pub use message::{Block, Image, Message, Opaque, Role, Thinking, ToolCall, ToolResult};
pub use mode::{Effort, Mode};
pub use provider::{
    Delta, ErrorClass, Finish, Lineage, ModelInfo, OnDelta, Provider, ProviderError, Reply, Request,
};
pub use receipt::{
    Billing, CheckRecord, CheckSource, Receipt, RunRecord, Stop, TestCounts, TestStatus, WorktreeRecord,
};
pub use source::{Editor, Kept, ToolSource};
pub use summary::{CallSummary, ToolKind};
pub use tokio_util::sync::CancellationToken;
pub use tool::{Capability, Effect, FileEdit, Password, Tool, ToolContext, ToolOutput, ToolSpec, TypedTool};
pub use usage::{Money, Price, Usage};
pub use verdict::{Cause, Claim, ClaimKind, ClaimRun, ClaimStatus, Verdict};
pub use watcher::{CommandWatcher, Endpoint, FileChange, SocketUse, Watcher};
pub use worker::{Answer, Approver, Control, Halt, Outcome, Question, Worker, WorkerInfo};
