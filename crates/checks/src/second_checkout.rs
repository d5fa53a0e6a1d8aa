//! What a second, lasting checkout of a project needs so that tools use its code and its own dependencies.

use std::io;
use std::path::{Path, PathBuf};

use crate::ecosystems::python_environments;
use crate::env::Env;
use crate::relocate::{Move, rewrite_paths};

/// Installed packages that belong to a project but are kept outside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutsideEnvironment {
    pub original: PathBuf,
    /// Where in the second checkout its copy should go.
    pub copy: PathBuf,
    /// Where its tool will look for the second checkout's, if that depends on the checkout's path.
    pub link: Option<PathBuf>,
}

/// The environments outside `from` that a second checkout at `to` needs copies of.
pub fn outside_environments(env: &Env, from: &Path, to: &Path) -> Vec<OutsideEnvironment> {
    python_environments(env, from, to)
}

/// Changes `env` as [`relocate`](crate::relocate) does, for a checkout that has its own copy of all dependencies.
/// `environments` pairs each outside one with its copy.
pub fn settle_in(
    env: &mut Env,
    from: &Path,
    to: &Path,
    environments: &[(PathBuf, PathBuf)],
    support_dir: &Path,
) -> io::Result<()> {
    for (original, copy) in environments {
        rewrite_paths("", env, original, copy);
    }
    Move { command: String::new(), env, from, to, support_dir, has_own_dependencies: true }
        .carry_out()
        .map(drop)
}
