//! Codex's own record of a thread. `codex exec` prints its usage only at the end and never names its model,
//! so this file is followed as it grows, to hold the run to its budget.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use collie_host::disk::paths_in;
use serde_json::Value;

pub(super) struct Rollout {
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Rollout {
    /// Looks in `sessions/YEAR/MONTH/DAY`, in at most `days` of those folders, the latest first.
    pub fn find(codex_home: &Path, thread: &str, days: usize) -> Option<Self> {
        let ending = format!("{thread}.jsonl");
        let folders = latest_first(codex_home.join("sessions")).flat_map(latest_first).flat_map(latest_first);
        let path = folders
            .take(days)
            .flat_map(latest_first)
            .find(|path| path.to_string_lossy().ends_with(&ending))?;
        Some(Self { file: BufReader::new(File::open(path).ok()?), line: Vec::new() })
    }
}

/// Gives the records written so far, and more later.
impl Iterator for Rollout {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.file.read_until(b'\n', &mut self.line).ok()?;
        self.line
            .ends_with(b"\n")
            .then(|| serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default())
    }
}

fn latest_first(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut entries: Vec<PathBuf> = paths_in(&folder).collect();
    entries.sort_unstable();
    entries.into_iter().rev()
}
