//! Where things are kept.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Environment, RealPath};

/// Absolute paths, with symlinks resolved as far as they exist.
#[derive(Debug, Clone)]
pub struct Paths {
    pub home: PathBuf,
    /// `~/.collie`, or `COLLIE_STATE_DIR`.
    pub state: PathBuf,
    pub temp: PathBuf,
    pub settings: PathBuf,
}

impl Paths {
    pub fn resolve(environment: &Environment) -> io::Result<Self> {
        let named = |name: &str| environment.get(name).map(PathBuf::from);
        let home = environment.home().or_else(std::env::home_dir).ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, "cannot find your home folder; set HOME")
        })?;
        let state = settled(&named("COLLIE_STATE_DIR").unwrap_or_else(|| home.join(".collie")))?;
        Ok(Self {
            home: settled(&home)?,
            temp: settled(&environment.temp())?,
            settings: named("COLLIE_SETTINGS_PATH").unwrap_or_else(|| state.join("settings.json")),
            state,
        })
    }

    pub fn journal(&self) -> PathBuf {
        self.state.join("journal.db")
    }

    /// `path` with a leading `~` replaced by the home folder.
    pub fn expand(&self, path: &str) -> PathBuf {
        Path::new(path).strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest))
    }
}

/// Where this program is installed, also after an update has put another in its place.
pub fn this_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    settled(&replaced.unwrap_or(path))
}

fn settled(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let resolved = path.ancestors().find_map(|ancestor| {
        let mut real = ancestor.real_path().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    });
    Ok(resolved.unwrap_or(path))
}
