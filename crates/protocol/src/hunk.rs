//! How far the tests reach into a change.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One changed stretch of source code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HunkRecord {
    pub path: String,
    /// Its first and last line in the final file, from 1. A hunk that only deletes has the next line as both.
    pub start: usize,
    pub end: usize,
    /// Some of the tests that noticed it, or if none did, of those that run it. They may be files of tests.
    pub tests: Vec<String>,
    pub status: HunkStatus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum HunkStatus {
    /// A test fails without it, or when it is damaged.
    Proven,
    /// Tests execute it, and do not notice either.
    Run,
    NotRun,
    NotChecked,
}

impl HunkRecord {
    /// As `calc.py:3` or `calc.py:3-8`.
    pub fn place(&self) -> String {
        let Self { path, start, end, .. } = self;
        if start == end { format!("{path}:{start}") } else { format!("{path}:{start}-{end}") }
    }
}
