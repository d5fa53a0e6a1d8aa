//! `settings.json`: one flat object, which people also edit by hand.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde_json::{Map, Value};

use super::{Key, SettingsError};
use crate::files::{create_private_dir, decode_text, write_private};

/// A file without this key is version 1.
const VERSION_KEY: &str = "SETTINGS_VERSION";
const VERSION: u64 = 1;

pub(super) type Saved = Map<String, Value>;

pub(super) fn read(path: &Path) -> Result<Saved, SettingsError> {
    let broken = |cause: String| SettingsError::Broken { path: path.into(), cause };
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Saved::new()),
        Err(error) => return Err(broken(error.to_string())),
    };
    let text = decode_text(&bytes).ok_or_else(|| broken("it is not UTF-8 text".into()))?;
    if text.trim().is_empty() {
        return Ok(Saved::new());
    }
    let mut saved = match serde_json::from_str(&text) {
        Ok(Value::Object(saved)) => saved,
        Ok(_) => return Err(broken("it must hold one JSON object".into())),
        Err(error) => return Err(broken(format!("it is not valid JSON ({error})"))),
    };
    let version = saved.shift_remove(VERSION_KEY).as_ref().and_then(super::kind::as_typed);
    match version.and_then(|version| version.parse::<u64>().ok()) {
        Some(version) if version > VERSION => Err(SettingsError::Newer { path: path.into() }),
        _ => Ok(saved),
    }
}

/// Sets or clears one key. Whatever else the file holds is kept, known to this version or not.
pub(super) fn update(path: &Path, key: &Key, value: Option<String>) -> Result<(), SettingsError> {
    let unwritable = |cause| SettingsError::Unwritable { path: path.into(), cause };
    let _lock = lock_folder_of(path).map_err(unwritable)?;
    let mut saved = read(path)?;
    saved.retain(|name, _| Key::named(name) != Some(key) || (name == key.name && value.is_some()));
    if let Some(value) = value {
        saved.insert(key.name.into(), value.into());
    }
    saved.insert(VERSION_KEY.into(), VERSION.into());
    write_private(path, format!("{:#}\n", Value::Object(saved)).as_bytes()).map_err(unwritable)
}

/// The file itself is replaced on each write, so a lock on it would not hold.
fn lock_folder_of(path: &Path) -> io::Result<File> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    create_private_dir(folder)?;
    let folder = crate::disk::lock_of_folder(folder)?;
    folder.lock()?;
    Ok(folder)
}
