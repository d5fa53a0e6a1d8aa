//! The companion's name, and the kennel of named dogs.

use collie_host::settings::{self, Source};
use collie_host::{FileError, JsonFile, Paths};
use collie_runtime::{Host, StartError};
use serde::{Deserialize, Serialize};

const GENERIC: &str = "Collie";
const MAX_NAME_CHARS: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Identity {
    pub name: String,
    pub source: NameSource,
}

/// In order of precedence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NameSource {
    Flag,
    Environment,
    Saved,
    Kennel,
    Default,
}

impl Identity {
    /// A kennel that cannot be read counts as empty here: `collie kennel` is where that is reported.
    pub fn resolve(host: &Host, flag: Option<&str>) -> Self {
        let dogs = Kennel::of(&host.paths).dogs().unwrap_or_default();
        let setting = host.settings.text(settings::COMPANION_NAME).map(tidy);
        let is_pinned = host.settings.source(settings::COMPANION_NAME) == Source::Environment;
        let (name, source) = match (flag, setting, dogs.as_slice()) {
            (Some(name), ..) => {
                let dog = dogs.iter().find(|dog| dog.answers_to(name));
                (tidy(dog.map_or(name, |dog| &dog.name)), NameSource::Flag)
            }
            (_, Some(name), _) if is_pinned => (name, NameSource::Environment),
            (_, Some(name), _) => (name, NameSource::Saved),
            (_, _, [only]) => (tidy(&only.name), NameSource::Kennel),
            _ => (GENERIC.into(), NameSource::Default),
        };
        Self { name, source }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dog {
    pub name: String,
    #[serde(default)]
    pub added_ms: i64,
}

impl Dog {
    pub fn answers_to(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

/// `kennel.json`.
pub struct Kennel(JsonFile);

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    dogs: Vec<Dog>,
}

impl Kennel {
    pub fn of(paths: &Paths) -> Self {
        Self(JsonFile { path: paths.state.join("kennel.json") })
    }

    pub fn dogs(&self) -> Result<Vec<Dog>, FileError> {
        Ok(self.0.read::<Stored>()?.dogs)
    }

    pub fn add(&self, name: &str) -> Result<Dog, StartError> {
        let dog = Dog { name: checked(name)?, added_ms: crate::now_ms() };
        self.0.update(|stored: &mut Stored| {
            if let Some(known) = stored.dogs.iter().find(|known| known.answers_to(&dog.name)) {
                return Err(StartError::Usage(format!("{} is in the kennel already.", known.name)));
            }
            stored.dogs.push(dog.clone());
            Ok(dog)
        })
    }

    pub fn remove(&self, name: &str) -> Result<Dog, StartError> {
        self.0.update(|stored: &mut Stored| {
            let at = stored.dogs.iter().position(|dog| dog.answers_to(name)).ok_or_else(|| {
                StartError::Usage(format!("there is no dog `{}`. See `collie kennel list`.", tidy(name)))
            })?;
            Ok(stored.dogs.remove(at))
        })
    }
}

pub(crate) fn checked(name: &str) -> Result<String, StartError> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(StartError::Usage(format!(
            "a name must be 1 to {MAX_NAME_CHARS} characters on one line."
        )));
    }
    Ok(name.into())
}

/// A name from a variable or an edited file was never [`checked`].
fn tidy(name: &str) -> String {
    collie_protocol::text::one_line(&collie_protocol::text::plain(name), MAX_NAME_CHARS)
}
