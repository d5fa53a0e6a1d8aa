//! What lies behind a verdict, beyond what its receipt holds: each file's side, and each run with its output.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CheckSource, RunRecord, TreeRole};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub files: Vec<ExplainedFile>,
    /// In the order in which the verdict asked for them.
    pub runs: Vec<ExplainedRun>,
    #[serde(default)]
    pub diffstat: Vec<FileStat>,
    /// What was printed by the run that the reason speaks of.
    #[serde(default)]
    pub output: Option<String>,
    /// The checkpoint that undoes the run.
    #[serde(default)]
    pub checkpoint: Option<u64>,
    /// The run took over the changes of the session's earlier runs, so its verdict and its undo cover them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub covers_earlier_runs: bool,
}

/// How much of a file changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileStat {
    pub path: String,
    pub added: usize,
    pub removed: usize,
    /// It is not text, or is too large to compare. No lines are counted then.
    pub binary: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExplainedFile {
    pub path: String,
    pub side: Side,
    pub ground: Ground,
}

/// Which half of a change a file belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Side {
    Source,
    Tests,
    /// Some of each, as in a manifest or a source file with tests inside.
    Both,
    Prose,
}

/// How a file's side was told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Ground {
    /// `.collie/checks.toml` says so.
    Declared,
    /// The runner found tests in it.
    HoldsTests,
    /// The check runs it or names it.
    PartOfCheck,
    /// Only tests use it.
    UsedByTests,
    Name,
    Content,
    /// Nothing ties it to the tests.
    Default,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExplainedRun {
    pub command: String,
    pub dir: String,
    pub source: CheckSource,
    pub on: TreeRole,
    /// `workspace`, `overlay` or `copy`.
    pub place: String,
    pub result: RunRecord,
    /// One, unless the check failed and was then run step by step.
    pub steps: Vec<StepRecord>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepRecord {
    pub command: String,
    pub exit: i32,
    /// The start and the end of what it printed.
    pub output: String,
}
