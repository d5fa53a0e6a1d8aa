//! The code map, cut down to what the star-map draws.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};

use super::Shared;
use crate::failure::{Failure, Params};

/// Generated files have thousands, and a large project's would not be worth sending.
const MAX_SYMBOLS: usize = 200;

#[derive(Deserialize)]
pub(super) struct Project {
    cwd: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Map {
    workspace: String,
    files: Vec<Star>,
}

#[derive(Serialize)]
pub(super) struct Star {
    path: String,
    lines: usize,
    /// Places in the list of files.
    imports: Vec<usize>,
    symbols: Vec<String>,
}

pub(super) async fn map(State(app): Shared, Params(project): Params<Project>) -> Result<Json<Map>, Failure> {
    let (host, cwd) = (app.host()?, app.folder(project.cwd.as_deref()));
    let files = collie_runtime::code_map(&host, &cwd)?.0.files().map_err(std::io::Error::other)?;
    let files = files.into_iter().map(|file| {
        let symbols = file.symbols.into_iter().take(MAX_SYMBOLS).map(|symbol| symbol.name).collect();
        Star { path: file.path, lines: file.lines, imports: file.imports, symbols }
    });
    Ok(Json(Map { workspace: host.locate(&cwd)?.0.to_string_lossy().into(), files: files.collect() }))
}
