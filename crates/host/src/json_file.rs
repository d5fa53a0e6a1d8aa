//! A JSON file of Collie's own, which several processes may change and people may edit.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{create_private_dir, json_object, jsonc, write_private};

/// A file without a `version` is version 1.
const VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use {}: {cause}.", path.display())]
pub struct FileError {
    path: PathBuf,
    cause: String,
}

impl FileError {
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

#[derive(Debug, Clone)]
pub struct JsonFile {
    pub path: PathBuf,
}

impl JsonFile {
    /// A missing or empty file gives the default.
    pub fn read<T: DeserializeOwned + Default>(&self) -> Result<T, FileError> {
        let bytes = match crate::input::read_document(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
            read => read.map_err(|error| self.error(error))?,
        };
        match versioned_object(&bytes).map_err(|cause| self.error(cause))? {
            object if object.is_empty() => Ok(T::default()),
            object => serde_json::from_value(object.into()).map_err(|error| self.error(error)),
        }
    }

    /// Reads, changes and replaces the file under a lock. If `change` fails, nothing is written.
    pub fn update<T, Outcome, E>(
        &self,
        change: impl FnOnce(&mut T) -> Result<Outcome, E>,
    ) -> Result<Outcome, E>
    where
        T: Serialize + DeserializeOwned + Default,
        E: From<FileError>,
    {
        let _lock = self.lock("lock")?;
        let mut content = self.read()?;
        let outcome = change(&mut content)?;
        let mut value = serde_json::to_value(content).map_err(|error| self.error(error))?;
        if let Some(object) = value.as_object_mut() {
            object.shift_insert(0, "version".into(), VERSION.into());
        }
        write_json(&self.path, &value).map_err(|error| self.error(error))?;
        Ok(outcome)
    }

    /// An [`update`](Self::update) that puts `new` in place of everything. Gives what was there.
    pub fn replace<T: Serialize + DeserializeOwned + Default>(&self, new: T) -> Result<T, FileError> {
        self.update(|old| Ok(std::mem::replace(old, new)))
    }

    /// Waits for a lock beside the file, which is held until the result is dropped.
    pub fn lock(&self, extension: &str) -> Result<File, FileError> {
        let take = || -> io::Result<File> {
            self.path.parent().map_or(Ok(()), create_private_dir)?;
            let lock = File::create(self.path.with_extension(extension))?;
            lock.lock()?;
            Ok(lock)
        };
        take().map_err(|error| self.error(error))
    }

    fn error(&self, cause: impl ToString) -> FileError {
        FileError::new(&self.path, cause)
    }
}

/// Replaces the file, and keeps the comments that people have put in it.
pub(crate) fn write_json(path: &Path, value: &Value) -> io::Result<()> {
    let old = crate::input::read_document(path).unwrap_or_default();
    write_private(path, jsonc::rewrite(&old, value).as_bytes())
}

/// A number, with or without quotes round it.
pub fn json_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// A [`json_object`] less its `version`, which must be one that this Collie knows.
pub fn versioned_object(bytes: &[u8]) -> Result<Map<String, Value>, String> {
    let mut object = json_object(bytes)?;
    let version = object.shift_remove("version");
    match version.as_ref().and_then(json_number) {
        Some(version) if version > VERSION as f64 => Err("it is for a newer Collie. Update Collie".into()),
        _ => Ok(object),
    }
}
