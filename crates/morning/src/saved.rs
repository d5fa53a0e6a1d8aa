//! `morning-report/`: one file to a day, and `latest.json`.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use collie_host::{FileError, JsonFile, Paths};
use jiff::civil::Date;

use crate::Report;
use crate::report::SCHEMA;

pub struct SavedReports(PathBuf);

impl SavedReports {
    pub fn of(paths: &Paths) -> Self {
        Self(paths.state.join("morning-report"))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.join(format!("{name}.json"))
    }

    /// That day's report, or with no date the latest.
    pub fn read(&self, date: Option<Date>) -> Result<Option<Report>, FileError> {
        let path = self.path(&date.map_or("latest".into(), |date| date.to_string()));
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|error| FileError::new(&path, error))?,
        };
        if is_newer(&bytes) {
            return Err(FileError::new(&path, "it is from a newer Collie. Update Collie"));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(|error| FileError::new(&path, error))
    }

    /// What a build is about to replace. A damaged report can go, but not one from a newer Collie.
    pub(crate) fn earlier(&self, date: Date) -> Result<Option<Report>, FileError> {
        for (name, date) in [(date.to_string(), Some(date)), ("latest".into(), None)] {
            if fs::read(self.path(&name)).is_ok_and(|bytes| is_newer(&bytes)) {
                self.read(date)?;
            }
        }
        Ok(self.read(Some(date)).unwrap_or_default())
    }

    pub(crate) async fn take_turn(&self) -> Result<File, FileError> {
        let latest = JsonFile { path: self.path("latest") };
        tokio::task::spawn_blocking(move || latest.lock("lock"))
            .await
            .map_err(|error| FileError::new(&self.0, error))?
    }

    pub(crate) fn save(&self, report: &Report) -> Result<(), FileError> {
        let bytes = serde_json::to_vec_pretty(report).map_err(|error| FileError::new(&self.0, error))?;
        [self.path(&report.date), self.path("latest")].iter().try_for_each(|path| {
            collie_host::write_private(path, &bytes).map_err(|error| FileError::new(path, error))
        })
    }
}

fn is_newer(bytes: &[u8]) -> bool {
    let object = collie_host::json_object(bytes).unwrap_or_default();
    object.get("schema").is_some_and(|schema| schema != SCHEMA)
}
