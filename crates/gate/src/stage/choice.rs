//! Chooses how another tree is shown to commands: as an overlay on the project's own path, or as a copy.

use std::io;
use std::path::{Path, PathBuf};

use collie_host::{RealPath, disk};
use collie_sandbox::Overlay;
use collie_workspace::{Scratch, Tree};

use crate::{GateError, Setup};

/// These hand the work to a server outside the overlay, which would read and write the user's real files.
const CLIENTS: &[&str] =
    &["docker", "docker-compose", "podman", "bazel", "bazelisk", "buck2", "mvnd", "sbtn"];
/// The files that show a project to use one.
const CLIENTS_FILES: &[&str] = &[
    "compose.yaml",
    "compose.yml",
    "docker-compose.yaml",
    "docker-compose.yml",
    "MODULE.bazel",
    "WORKSPACE",
    "WORKSPACE.bazel",
    ".buckconfig",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Overlay,
    Copy,
}

pub(super) struct LaidOutTree {
    pub method: Method,
    pub scratch: Scratch,
}

impl LaidOutTree {
    /// Lays `tree` out in the same way as before, or else in the best way that works.
    pub fn lay_out(
        held: Option<Self>,
        may_overlay: bool,
        setup: &Setup,
        tree: &Tree,
        leave_out: &[String],
    ) -> Result<Self, GateError> {
        let filled = |mut shown: Self| shown.scratch.checkout(tree, leave_out).map(|()| shown);
        let overlaid = match held {
            Some(shown) if shown.method == Method::Copy => return Ok(filled(shown)?),
            _ if !may_overlay => Err(io::Error::other("a copy was asked for").into()),
            Some(shown) => Ok(shown),
            None => Self::overlay(setup, tree),
        };
        match overlaid.and_then(|shown| Ok(filled(shown)?)) {
            Ok(shown) => Ok(shown),
            Err(cause) => {
                let copies = folder_for_copies(&home(setup), setup.workspace.root())?;
                let scratch = setup.workspace.scratch_in(&copies)?;
                tracing::info!(%cause, copy = %scratch.root().display(), "other trees run in a copy");
                Ok(filled(Self { method: Method::Copy, scratch })?)
            }
        }
    }

    fn overlay(setup: &Setup, tree: &Tree) -> Result<Self, GateError> {
        let root = setup.workspace.root();
        if !cfg!(target_os = "linux") {
            return Err(io::Error::other("only Linux has overlays").into());
        }
        if let Some(file) = CLIENTS_FILES.iter().find(|file| tree.get(file).is_some()) {
            return Err(
                io::Error::other(format!("{file} is for a server, which would not see an overlay")).into()
            );
        }
        if let Some(secret) = secret_inside(setup) {
            return Err(io::Error::other(format!("an overlay could uncover {}", secret.display())).into());
        }
        let scratch = setup.workspace.scratch_for_overlay()?;
        overlay_of(&scratch, root, root, Vec::new())?.try_out()?;
        tracing::info!(upper = %scratch.root().display(), "other trees run in an overlay, which mounted when tried");
        Ok(Self { method: Method::Overlay, scratch })
    }
}

/// An overlay of `scratch` on `root`, ready for one command.
pub(super) fn overlay_of(
    scratch: &Scratch,
    root: &Path,
    cwd: &Path,
    shared: Vec<PathBuf>,
) -> io::Result<Overlay> {
    let work = scratch.folder().join("work");
    disk::remove(&work)?;
    collie_host::create_private_dir(&work)?;
    Ok(Overlay { root: root.into(), upper: scratch.root().into(), work, shared, cwd: cwd.into() })
}

pub(super) fn needs_a_server(command: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || ";&|()'\"".contains(c));
    words.any(|word| CLIENTS.contains(&word.rsplit('/').next().unwrap_or(word)))
}

/// A private folder for copies of `project`, outside it and with no dot folder above. Sandboxed commands cannot
/// reach into it.
pub fn folder_for_copies(home: &Path, project: &Path) -> io::Result<PathBuf> {
    let folders = collie_sandbox::folders_for_copies(&home.real_path().unwrap_or_else(|_| home.into()));
    let is_neutral = |folder: &&PathBuf| {
        let has_dot_folder = folder.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        folder.is_absolute() && !has_dot_folder && !folder.starts_with(project)
    };
    let is_usable =
        |folder: &&PathBuf| collie_host::create_private_dir(folder).is_ok() && disk::is_own_folder(folder);
    // A poor place still serves most projects.
    let found =
        folders.iter().filter(is_neutral).chain(folders.iter().filter(|it| it.is_absolute())).find(is_usable);
    let names: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
    let refusal = || io::Error::other(format!("cannot make a private folder at {}", names.join(" or ")));
    found.ok_or_else(refusal)?.real_path()
}

fn home(setup: &Setup) -> PathBuf {
    let from_reach = setup.conditions.reach.as_ref().map(|reach| reach.home.clone());
    from_reach.or_else(|| setup.conditions.environment.home()).unwrap_or_default()
}

/// The sandbox grants an overlay as a whole. Collie's own state never shows through one.
fn secret_inside(setup: &Setup) -> Option<PathBuf> {
    collie_sandbox::Hidden::of(setup.conditions.reach.clone()?).walled_off_in_the_workspace()
}
