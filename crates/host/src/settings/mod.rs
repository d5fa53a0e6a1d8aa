//! The user's settings. A flag beats `COLLIE_<KEY>`, which beats `settings.json`, which beats the
//! default. Nothing is ever read from the project, so a cloned repository cannot configure Collie.

mod file;
mod keyring;
mod keys;
mod kind;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use keys::*;
pub use kind::Kind;
use serde::Serialize;

use self::keyring::Keyring;
use crate::Environment;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot read {}: {cause}. Mend the file or move it away; it has not been changed.", path.display())]
    Broken { path: PathBuf, cause: String },
    #[error("{} was written by a newer Collie. Update Collie; the file has not been changed.", path.display())]
    Newer { path: PathBuf },
    #[error("cannot save {}: {cause}. The earlier settings still stand.", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{0}")]
    Invalid(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Flag,
    Environment,
    File,
    Default,
}

#[derive(Clone)]
struct Given {
    source: Source,
    /// The value in its usual spelling, or a message about what is wrong with it.
    value: Result<String, String>,
}

#[derive(Clone, Default)]
pub struct Settings {
    given: HashMap<&'static str, Given>,
    saved: file::Saved,
    /// What the file says for each key that it names. Of two spellings of one key, the later wins.
    on_file: HashMap<&'static str, Option<String>>,
    keyring: Keyring,
}

impl Settings {
    /// A bad value does not fail this, so that it can still be shown and replaced. See [`Self::validate`].
    pub fn load(path: &Path, environment: &Environment) -> Result<Self, SettingsError> {
        let saved = file::read(path)?;
        let on_file =
            saved.iter().filter_map(|(name, value)| Some((Key::named(name)?.name, kind::as_typed(value))));
        let (on_file, keyring) = (on_file.collect(), Keyring::new(environment));
        let mut settings = Self { given: HashMap::new(), saved, on_file, keyring };
        for key in ALL {
            let variable = key.variable();
            if let Some(value) = environment.get(&variable).map(|value| value.to_string_lossy()) {
                let value =
                    read_value(key, &value, &variable).map_err(|fault| format!("{fault} Mend or unset it."));
                settings.given.insert(key.name, Given { source: Source::Environment, value });
            } else if let Some(value) = settings.saved(key) {
                let value = read_value(key, &value, &format!("{} in {}", key.name, path.display()))
                    .map_err(|fault| format!("{fault} Mend it with `collie config {} VALUE`.", key.name));
                settings.given.insert(key.name, Given { source: Source::File, value });
            }
        }
        settings.keep_key_with_its_provider();
        Ok(settings)
    }

    /// Stores `value`, or clears the key if it is empty.
    pub fn save(path: &Path, key: &Key, value: &str) -> Result<(), SettingsError> {
        let value = (!value.trim().is_empty()).then(|| read_value(key, value, key.name));
        file::update(path, key, value.transpose().map_err(SettingsError::Invalid)?)
    }

    /// Overrides `key` with what was given for the command-line flag `flag`.
    pub fn set_flag(&mut self, key: &'static Key, flag: &str, value: &str) {
        self.given.insert(key.name, Given { source: Source::Flag, value: read_value(key, value, flag) });
        self.keep_key_with_its_provider();
    }

    /// A key that was saved beside one provider is not sent to another's address.
    fn keep_key_with_its_provider(&mut self) {
        let (saved, chosen) = (self.saved(PROVIDER), self.text(PROVIDER));
        let has_moved =
            saved.zip(chosen).is_some_and(|(saved, chosen)| !saved.trim().eq_ignore_ascii_case(chosen));
        if has_moved && self.source(API_KEY) == Source::File && self.source(BASE_URL) != Source::File {
            self.withdraw(API_KEY);
        }
    }

    /// Goes back to the default for `key`, whatever was given for it.
    pub fn withdraw(&mut self, key: &Key) {
        self.given.remove(key.name);
    }

    /// Fails on the first value that is in force and cannot be read.
    pub fn validate(&self) -> Result<(), SettingsError> {
        let fault = ALL.iter().find_map(|key| self.fault(key));
        fault.map_or(Ok(()), |fault| Err(SettingsError::Invalid(fault.into())))
    }

    pub fn fault(&self, key: &Key) -> Option<&str> {
        self.given.get(key.name)?.value.as_ref().err().map(String::as_str)
    }

    pub fn source(&self, key: &Key) -> Source {
        self.given.get(key.name).map_or(Source::Default, |given| given.source)
    }

    /// The names in the file that this version has no setting for.
    pub fn unknown_names(&self) -> impl Iterator<Item = &str> {
        self.saved.keys().map(String::as_str).filter(|name| Key::named(name).is_none())
    }

    /// Saves `key` as `API_KEY`: in the system's keyring if that will have it, and otherwise in the file. Says
    /// whether it was the keyring.
    pub fn save_key(&self, path: &Path, key: &str) -> Result<bool, SettingsError> {
        let key = read_value(API_KEY, key, API_KEY.name).map_err(SettingsError::Invalid)?;
        let reference = self.is_on(KEYRING).then(|| self.keyring.store(&key).ok()).flatten();
        Self::save(path, API_KEY, reference.as_deref().unwrap_or(&key)).map(|()| reference.is_some())
    }

    /// Takes the key that these settings were loaded with out of the keyring, once it has been replaced. What a
    /// failure leaves there is of no use without its pad.
    pub fn discard_key(&self) {
        if let Some(reference) = self.saved(API_KEY).filter(|saved| keyring::is_reference(saved)) {
            let _ = self.keyring.delete(&reference);
        }
    }

    /// Fails if the key in force is in the keyring and cannot be had. Otherwise it would pass for unset.
    pub fn unlock_key(&self) -> Result<(), SettingsError> {
        let Some(reference) = self.as_given(API_KEY).filter(|_| self.is_in_keyring(API_KEY)) else {
            return Ok(());
        };
        self.keyring.fetch(reference).map(drop).map_err(|cause| {
            SettingsError::Invalid(format!(
                "cannot get the key from the system's keyring: {cause}. Unlock it, set COLLIE_API_KEY, or run \
                 `collie setup` again."
            ))
        })
    }

    fn is_in_keyring(&self, key: &Key) -> bool {
        key.name == API_KEY.name && self.as_given(key).is_some_and(keyring::is_reference)
    }

    /// For a key in the system's keyring, this is what asks for it.
    pub fn text(&self, key: &Key) -> Option<&str> {
        let value = self.as_given(key)?;
        if self.is_in_keyring(key) { self.keyring.fetch(value).ok() } else { Some(value) }
    }

    /// Like [`Self::text`], but a key in the keyring is left there, and a stand-in is given.
    pub fn as_given(&self, key: &Key) -> Option<&str> {
        let value = self.given.get(key.name).map_or(Some(key.default), |given| given.value.as_deref().ok());
        value.filter(|value| !value.is_empty())
    }

    pub fn get<T: FromStr>(&self, key: &Key) -> Option<T> {
        self.text(key)?.parse().ok()
    }

    pub fn is_on(&self, key: &Key) -> bool {
        self.text(key) == Some("on")
    }

    pub fn list(&self, key: &Key) -> Vec<String> {
        self.text(key).map(kind::items).unwrap_or_default()
    }

    /// The value as it may be shown: a secret is masked.
    pub fn shown(&self, key: &Key) -> String {
        match self.as_given(key) {
            _ if self.is_in_keyring(key) => "******** (in the keyring)".into(),
            Some(secret) if key.is_secret() && secret.len() >= 20 => {
                format!("********{}", collie_protocol::text::tail(secret, 4))
            }
            Some(_) if key.is_secret() => "********".into(),
            Some(address) if key.kind == Kind::Url => without_password(address),
            value => value.unwrap_or_default().into(),
        }
    }

    /// What the file says, whether or not that is in force.
    pub(crate) fn saved(&self, key: &Key) -> Option<String> {
        self.on_file.get(key.name)?.clone()
    }

    /// The key, if the keyring has been asked for it.
    pub(crate) fn unlocked_key(&self) -> Option<&str> {
        self.keyring.fetched()
    }
}

fn read_value(key: &Key, given: &str, place: &str) -> Result<String, String> {
    key.kind.normalise(given.trim()).map_err(|expected| {
        if key.is_secret() {
            format!("{place} must be {expected}.")
        } else {
            format!("{place} must be {expected}, not `{}`.", collie_protocol::text::one_line(given, 60))
        }
    })
}

fn without_password(address: &str) -> String {
    let masked = url::Url::parse(address).ok().filter(|url| url.password().is_some()).and_then(|mut url| {
        url.set_password(Some("********")).ok()?;
        Some(url.to_string())
    });
    masked.unwrap_or_else(|| address.into())
}
