//! What a run amounts to. Scripts read these keys, and stored receipts may have keys that have since gone.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cause, Claim, Guarded, HunkRecord, Money, Verdict};

/// Why the work ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Stop {
    Done,
    Blocked,
    Budget,
    MaxTurns,
    Stuck,
    Cancelled,
    /// Unattended work that will go on in a later run.
    Suspended,
    #[default]
    Error,
}

impl Stop {
    /// Whether the run was ended from outside, so that no check is run on what it left.
    pub fn is_interruption(self) -> bool {
        matches!(self, Self::Cancelled | Self::Suspended)
    }
}

/// Who pays for the tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Billing {
    ApiMetered,
    SubscriptionAllowance,
    PaidOverage,
    Local,
    #[default]
    Unknown,
}

/// Who named a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum CheckSource {
    User,
    Project,
    Model,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckRecord {
    pub command: String,
    pub source: CheckSource,
    /// The folder it runs in, relative to the workspace; empty for the top.
    #[serde(default)]
    pub dir: String,
    pub before: Option<RunRecord>,
    pub after: Option<RunRecord>,
}

/// One run of a check on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunRecord {
    /// 124 when it timed out.
    pub exit: i32,
    /// None when the output is not that of a known test runner.
    pub tests: Option<TestCounts>,
    pub tree: String,
    pub passed: bool,
    pub timed_out: bool,
    pub wall_ms: u64,
    /// Only the tests in question were run.
    #[serde(default)]
    pub partial: bool,
}

/// From best to worst. An expected failure and a to-do count as skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TestStatus {
    Passed,
    Skipped,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Files or packages whose tests could not be built or loaded.
    #[serde(default)]
    pub unloadable: usize,
    /// The first hundred failing tests, by name.
    pub failing: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WorktreeRecord {
    pub name: String,
    pub branch: String,
    pub path: String,
    /// The folder that its work goes home to.
    pub checkout: String,
    /// The command that takes it there.
    pub bring_home: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub verified: bool,
    pub verdict: Verdict,
    /// None in a receipt of version 0.1.0.
    #[serde(default)]
    pub cause: Option<Cause>,
    /// The cause as a sentence or two, in the user's language.
    pub reason: String,
    #[serde(default)]
    pub claims: Vec<Claim>,
    #[serde(default)]
    pub hunks: Vec<HunkRecord>,
    pub check: Option<CheckRecord>,
    /// The final tests were allowed to judge, in place of the starting ones.
    pub allow_test_changes: bool,
    /// The user read the source that had made the work `suspect`, and accepted it.
    #[serde(default)]
    pub allow_suspect: bool,
    pub stop: Stop,
    pub answer: String,
    /// Empty unless the run failed, or was stopped by a limit.
    pub error: String,
    /// The files that the run itself changed.
    pub changed: Vec<String>,
    /// The files that only someone else changed meanwhile.
    #[serde(default)]
    pub others: Vec<String>,
    /// Those of `changed` that someone else changed too, or may have.
    #[serde(default)]
    pub shared: Vec<String>,
    /// The changes to a repository's history, hooks or settings that were refused or put back.
    #[serde(default)]
    pub guarded: Vec<Guarded>,
    /// The digest of the tree that `changed` and the verdict are measured from.
    #[serde(default)]
    pub start_tree: Option<String>,
    pub workspace: String,
    /// Set if the workspace is one of Collie's worktrees.
    #[serde(default)]
    pub worktree: Option<WorktreeRecord>,
    pub session: String,
    pub model: String,
    pub runner: String,
    pub billing: Billing,
    /// Where `RUNNER_BASE_URL` sent the worker's requests, if it did.
    #[serde(default)]
    pub route: Option<String>,
    pub sandbox: String,
    pub cost_usd: Option<Money>,
    pub cache_waste_usd: Option<Money>,
    pub prefix_tokens: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read: u64,
    pub cache_creation: u64,
    pub total_tokens: u64,
    pub usage_estimated: bool,
    pub cache_miss_tokens: u64,
    pub cache_misses: u64,
    /// How many times the worker was set to work: once, and again for each repair or round of a loop.
    pub rounds: u32,
    pub turns: u64,
    pub tool_calls: u64,
    pub mem_recalls: u64,
    pub wall_ms: u64,
}

impl Receipt {
    /// The receipt of a run that never began, so that a script reads the same keys whatever happened.
    pub fn refused(error: String) -> Self {
        let reason = "The run did not start.".into();
        Self { cause: Some(Cause::NotStarted), reason, error, ..Self::default() }
    }
}
