//! A compatibility report, and the record of each worker's latest result.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use collie_host::write_private;
use collie_protocol::text::one_line;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{LIVE, OFFLINE};
use crate::probe::login::read_json;
use crate::{Machine, Probe};

pub(super) const FORMAT: u64 = 1;

#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub version: u64,
    pub date: String,
    pub collie: &'static str,
    pub platform: String,
    pub live: bool,
    pub runners: Vec<Row>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    pub key: String,
    pub version: Option<String>,
    pub date: String,
    pub result: Status,
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub detail: String,
}

/// In the order in which one outweighs another.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE", const_into_str)]
pub enum Status {
    Skip,
    Pass,
    Fail,
}

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub result: Status,
    pub date: String,
}

/// What has been found about one worker, by column.
#[derive(Default)]
pub(super) struct Outcomes(HashMap<&'static str, (Status, String)>);

impl Outcomes {
    pub fn note(&mut self, column: &'static str, outcome: Result<String, String>) {
        self.0.insert(column, outcome.map_or_else(|why| (Status::Fail, why), |seen| (Status::Pass, seen)));
    }

    pub fn skip(&mut self, column: &'static str, why: &str) {
        self.0.insert(column, (Status::Skip, why.into()));
    }

    pub fn into_row(mut self, probe: &Probe, date: &str, unchecked: &str) -> Row {
        let checks = OFFLINE.into_iter().chain(LIVE).map(|name| {
            let (status, detail) = self.0.remove(name).unwrap_or_else(|| (Status::Skip, unchecked.into()));
            Check { name: name.into(), status, detail: one_line(&detail, 400) }
        });
        let checks: Vec<Check> = checks.collect();
        let result = checks.iter().map(|check| check.status).max().unwrap_or(Status::Skip);
        Row { key: probe.key.into(), version: probe.version.clone(), date: date.into(), result, checks }
    }
}

impl Row {
    pub(crate) fn status_of(&self, column: &str) -> Status {
        self.checks.iter().find(|check| check.name == column).map_or(Status::Skip, |check| check.status)
    }
}

impl Report {
    /// Writes the JSON and the Markdown, and returns where. `place` is a folder, or a file's name with or
    /// without its ending.
    pub fn save(&self, machine: &Machine, place: Option<&Path>) -> io::Result<[PathBuf; 2]> {
        for row in &self.runners {
            if read_json(&record_of(machine, &row.key))["version"]
                .as_u64()
                .is_none_or(|version| version <= FORMAT)
            {
                let record = json!({"version": FORMAT, "runner": row});
                write_private(&record_of(machine, &row.key), record.to_string().as_bytes())?;
            }
        }
        let dated = format!("compat-{}", self.date.replace(':', ""));
        let stem = match place {
            None => machine.folder().join("compat").join(dated),
            Some(folder) if folder.is_dir() || folder.to_string_lossy().ends_with('/') => folder.join(dated),
            Some(file) if file.extension().is_some_and(|ending| ending == "json" || ending == "md") => {
                file.with_extension("")
            }
            Some(stem) => stem.into(),
        };
        let files = ["json", "md"].map(|ending| stem.with_added_extension(ending));
        write_private(&files[0], format!("{:#}\n", json!(self)).as_bytes())?;
        write_private(&files[1], self.markdown().as_bytes())?;
        Ok(files)
    }

    fn markdown(&self) -> String {
        let how = if self.live { "with" } else { "without" };
        let mut text = format!(
            "# Worker compatibility\n\n{}, Collie {} on {}, {how} live requests.\n",
            self.date, self.collie, self.platform
        );
        for row in &self.runners {
            let version = row.version.as_deref().unwrap_or("(no version)");
            text += &format!("\n## {} {version}: {}\n\n", row.key, row.result.into_str());
            text += "| Check | Result | Detail |\n|---|---|---|\n";
            for Check { name, status, detail } in &row.checks {
                text += &format!(
                    "| {name} | {} | {} |\n",
                    status.into_str(),
                    detail.replace('|', "\\|").replace('<', "\\<")
                );
            }
        }
        text
    }
}

pub(crate) fn latest(machine: &Machine, key: &str) -> Option<Row> {
    let record = Some(read_json(&record_of(machine, key))).filter(|record| record["version"] == FORMAT)?;
    Row::deserialize(&record["runner"]).ok()
}

fn record_of(machine: &Machine, key: &str) -> PathBuf {
    machine.folder().join("compat").join(format!("latest-{key}.json"))
}
