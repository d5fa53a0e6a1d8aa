//! `web/PORT.json`, by which the user's other Collie processes find a running server.
//!
//! Across an update's restart the file stays, and the next server takes its port and token, so that open pages
//! and windows find their way back.

use std::path::PathBuf;

use collie_host::{FileError, Paths};
use collie_update::Residents;
use serde::Deserialize;
use serde_json::json;

use crate::app::App;

/// Removes the file when it is dropped. After a crash it stays, so a reader must ask `/health`.
pub(crate) struct Beacon {
    path: PathBuf,
    residents: Residents,
}

/// A server that may have stopped in order to restart.
#[derive(Deserialize)]
pub(crate) struct Forerunner {
    pub port: u16,
    pub token: String,
    wanted_port: u16,
    pid: u32,
    arguments: Vec<String>,
}

impl Beacon {
    pub fn light(app: &App) -> Result<Self, FileError> {
        let path = app.paths().state.join(format!("web/{}.json", app.port));
        let content = json!({
            "format": 1,
            "port": app.port,
            "token": app.token,
            "version": env!("CARGO_PKG_VERSION"),
            "pid": std::process::id(),
            "wanted_port": app.options.port,
            "arguments": arguments(),
        });
        collie_host::write_private(&path, format!("{content:#}\n").as_bytes())
            .map_err(|error| FileError::new(&path, error))?;
        Ok(Self { path, residents: Residents::of(app.paths()) })
    }
}

impl Drop for Beacon {
    fn drop(&mut self) {
        if !self.residents.are_restarting() {
            let _ = std::fs::remove_file(&self.path);
        }
    }
}

/// Those that were started as this one was, the likeliest first.
pub(crate) fn forerunners(paths: &Paths, wanted_port: u16) -> Vec<Forerunner> {
    if !Residents::of(paths).are_restarting() {
        return Vec::new();
    }
    let files = std::fs::read_dir(paths.state.join("web")).into_iter().flatten().flatten();
    let mut found: Vec<_> = files
        .filter_map(|file| {
            let server: Forerunner = serde_json::from_slice(&std::fs::read(file.path()).ok()?).ok()?;
            Some((file.metadata().ok()?.modified().ok()?, server))
        })
        .filter(|(_, server)| server.wanted_port == wanted_port && server.arguments == arguments())
        .collect();
    found.sort_by_key(|(written, server)| std::cmp::Reverse((server.pid == std::process::id(), *written)));
    found.into_iter().map(|(_, server)| server).collect()
}

fn arguments() -> Vec<String> {
    std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect()
}
