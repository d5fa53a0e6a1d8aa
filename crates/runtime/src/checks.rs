//! A project's checks as a whole, for `collie init` to show and write down.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

pub use collie_gate::CHECKS_FILE;
use collie_gate::{Check, ChecksFile};
use collie_workspace::Workspace;

use crate::context::RunContext;
use crate::{Host, RunConfig, StartError};

pub struct Survey {
    pub checks: Vec<Check>,
    /// The project has a checks file already.
    pub is_declared: bool,
}

/// The checks of every project in the workspace `root`.
pub fn survey(host: &Host, root: &Path) -> Result<Survey, StartError> {
    let context = RunContext::new(host, &RunConfig::resolve(host)?, root)?;
    let workspace = Arc::new(Workspace::open(&context.root, &context.data)?);
    let tree = workspace.snapshot()?;
    let paths: Vec<String> = tree.files().map(|(path, _)| path).collect();
    let gate = context.gate_for_looking(workspace, tree);
    let is_declared = context.root.join(CHECKS_FILE).symlink_metadata().is_ok();
    let checks = match is_declared {
        true => gate.project_checks("")?,
        false => gate.detect("", &paths.iter().map(String::as_str).collect::<Vec<_>>()),
    };
    Ok(Survey { checks, is_declared })
}

/// Writes a checks file where there is none.
pub fn declare(root: &Path, checks: &[Check]) -> io::Result<()> {
    let path = root.join(CHECKS_FILE);
    path.parent().map(std::fs::create_dir_all).transpose()?;
    std::fs::File::create_new(path)?.write_all(ChecksFile::text_for(checks).as_bytes())
}
