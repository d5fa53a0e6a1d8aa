//! An app in the dock, and how it is started. No shell reads its path.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use collie_host::{Environment, Paths};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Error, Result};

const OPENER: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "explorer.exe",
    (_, true) => "open",
    _ => "xdg-open",
};

#[derive(Debug, Clone, Serialize)]
pub struct App {
    label: String,
    pub(crate) path: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl App {
    /// From an object with a `path`, or from a path alone.
    pub(crate) fn read(entry: &Value) -> Option<Self> {
        let mut unknown = match entry {
            Value::String(_) => Map::from_iter([("path".into(), entry.clone())]),
            _ => entry.as_object()?.clone(),
        };
        let mut take = |key| {
            let text = unknown.shift_remove(key)?.as_str()?.trim().to_owned();
            (!text.is_empty()).then_some(text)
        };
        // Windows puts quotes round a path that is copied.
        let path = take("path")?.trim_matches('"').to_owned();
        let stem = Path::new(&path).file_stem().and_then(|stem| stem.to_str());
        let label = take("label").unwrap_or_else(|| stem.unwrap_or(&path).into());
        Some(Self { label, path, unknown })
    }

    /// A program is run, and a desktop entry launched. Any other file or folder is given to the system to open.
    pub fn launch(&self, paths: &Paths, environment: &Environment) -> Result<()> {
        let failed = |cause: String| Error::Failed(format!("cannot start {}: {cause}.", self.label));
        let program = |name: &str| {
            let missing = || failed(format!("`{name}` is not on PATH"));
            environment.find_program(name).map(Command::new).ok_or_else(missing)
        };
        let path: PathBuf = paths.home.join(paths.expand(&self.path));
        let is_bare = !self.path.contains(std::path::is_separator);
        let mut command = if is_bare && (environment.find_program(&self.path).is_some() || !path.exists()) {
            program(&self.path)?
        } else if !path.exists() {
            return Err(failed(format!("{} is not there", path.display())));
        } else if path.extension().is_some_and(|extension| extension == "desktop") {
            let mut gio = program("gio")?;
            gio.arg("launch").arg(path);
            gio
        } else if is_program(&path) {
            Command::new(path)
        } else {
            let mut opener = program(OPENER)?;
            opener.arg(path);
            opener
        };
        command.env_clear().envs(environment.variables.clone()).current_dir(&paths.home);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child =
            collie_host::process::detach(&mut command).spawn().map_err(|it| failed(it.to_string()))?;
        std::thread::spawn(move || child.wait());
        Ok(())
    }
}

fn is_program(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else {
        return false;
    };
    Environment::from_iter([("PATH", folder)]).find_program(name).is_some()
}
