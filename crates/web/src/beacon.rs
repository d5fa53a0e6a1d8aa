//! `web/PORT.json`, by which the user's other Collie processes find a running server.

use std::path::PathBuf;

use collie_host::FileError;
use serde_json::json;

use crate::app::App;

/// Removes the file when it is dropped. After a crash it stays, so a reader must ask `/health`.
pub(crate) struct Beacon(PathBuf);

impl Beacon {
    pub fn light(app: &App) -> Result<Self, FileError> {
        let path = app.paths().state.join(format!("web/{}.json", app.port));
        let content = json!({
            "format": 1,
            "port": app.port,
            "token": app.token,
            "version": env!("CARGO_PKG_VERSION"),
            "pid": std::process::id(),
        });
        collie_host::write_private(&path, format!("{content:#}\n").as_bytes())
            .map_err(|error| FileError::new(&path, error))?;
        Ok(Self(path))
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
