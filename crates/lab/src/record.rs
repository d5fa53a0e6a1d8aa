//! What is kept of a comparison: `lab/ID/comparison.json`, rewritten whole after every trial.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;

use collie_host::{FileError, JsonFile, Paths};
use collie_protocol::{Money, Price, Usage};
use serde::{Deserialize, Serialize};

use crate::{Result, Source, Standing, usage};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub id: String,
    pub started_ms: i64,
    pub provider: String,
    pub model: String,
    /// As they were at the start, since the limits rest on them.
    pub price: Option<Price>,
    pub context_tokens: Option<u64>,
    /// None for one that was run elsewhere and imported.
    pub source: Option<Source>,
    /// Each task's name and digest.
    pub tasks: BTreeMap<String, String>,
    /// Each harness's name and version.
    pub harnesses: Vec<(String, String)>,
    pub repeats: u32,
    pub limits: Limits,
    /// Whether a sandbox kept the hidden checks from the harnesses.
    pub confined: bool,
    pub trials: Vec<Trial>,
}

/// For one trial, and the same for every harness.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: f64,
    pub requests: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<Money>,
    pub reply_tokens: Option<u64>,
    pub temperature: Option<f64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trial {
    pub task: String,
    pub harness: String,
    /// From 1.
    pub repeat: u32,
    /// The hidden check passed.
    pub solved: bool,
    /// The harness presented the work as done. None where that is not known.
    pub claimed: Option<bool>,
    pub ending: Ending,
    pub detail: String,
    pub requests: u64,
    pub usage: Usage,
    pub cost_usd: Option<Money>,
    pub wall_ms: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The harness stopped by itself.
    #[default]
    Finished,
    Timeout,
    Limit,
    /// The harness did not start, or the provider failed. It counts for nothing, and a resume tries it again.
    Error,
}

#[derive(Debug, Clone)]
pub struct SavedComparisons(PathBuf);

impl Limits {
    pub fn new(config: &collie_runtime::RunConfig, timeout: std::time::Duration) -> Self {
        Self {
            seconds: timeout.as_secs_f64(),
            requests: config.budget.turns,
            tokens: config.budget.tokens,
            cost: config.budget.cost,
            reply_tokens: config.model.max_output_tokens,
            temperature: config.model.temperature,
        }
    }
}

impl Trial {
    pub fn is_false_claim(&self) -> bool {
        self.claimed == Some(true) && !self.solved
    }
}

impl Comparison {
    pub fn standings(&self) -> Vec<Standing> {
        self.harnesses.iter().map(|(name, version)| Standing::of(name, version, &self.trials)).collect()
    }

    pub fn planned(&self) -> usize {
        self.tasks.len() * self.harnesses.len() * self.repeats as usize
    }

    pub fn counted(&self) -> usize {
        self.trials.iter().filter(|trial| trial.ending != Ending::Error).count()
    }

    pub fn is_complete(&self) -> bool {
        self.counted() >= self.planned()
    }

    /// The record, with what is worked out from it.
    pub fn to_json(&self) -> serde_json::Value {
        let mut object = serde_json::json!(self);
        object["complete"] = self.is_complete().into();
        object["standings"] = serde_json::json!(self.standings());
        object
    }
}

impl SavedComparisons {
    pub fn of(paths: &Paths) -> Self {
        Self(paths.state.join("lab"))
    }

    /// The latest first. One that cannot be read does not hide the others.
    pub fn list(&self) -> Vec<Result<Comparison>> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut ids: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        ids.retain(|id| self.file(id).path.exists());
        ids.sort_by(|a, b| b.cmp(a));
        ids.iter().map(|id| Ok(self.file(id).read()?)).collect()
    }

    /// By its id, or the latest that was run here.
    pub fn find(&self, id: Option<&str>) -> Result<Comparison> {
        match id {
            None => {
                let is_imported =
                    |read: &Result<Comparison>| read.as_ref().is_ok_and(|it| it.source.is_none());
                let latest = self.list().into_iter().find(|read| !is_imported(read));
                latest.unwrap_or_else(|| usage("no comparison has been run here yet."))
            }
            Some(id) if !id.contains(['/', '\\', '.']) && self.file(id).path.exists() => {
                Ok(self.file(id).read()?)
            }
            Some(id) => {
                usage(format!("there is no comparison `{id}`. `collie dashboard --json` lists them."))
            }
        }
    }

    /// Holds what each harness and each check printed.
    pub fn folder(&self, id: &str) -> PathBuf {
        self.0.join(id)
    }

    pub(crate) fn save(&self, comparison: &Comparison) -> Result<()> {
        Ok(self.file(&comparison.id).replace(comparison.clone()).map(drop)?)
    }

    /// Held for as long as the comparison runs.
    pub(crate) fn claim(&self, id: &str) -> Result<File> {
        let path = self.folder(id).join("running");
        let lock = File::create(&path).map_err(|error| FileError::new(&path, error))?;
        lock.try_lock().map_or_else(|_| usage(format!("comparison {id} is running already.")), |()| Ok(lock))
    }

    fn file(&self, id: &str) -> JsonFile {
        JsonFile { path: self.folder(id).join("comparison.json") }
    }
}

/// Ids sort by time.
pub(crate) fn new_id(started: jiff::Timestamp, salt: &[u8]) -> String {
    format!("{}-{}", started.strftime("%Y%m%d-%H%M%S"), &blake3::hash(salt).to_hex()[..4])
}
