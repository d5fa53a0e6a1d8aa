//! A [`Reach`] as canonical paths, in terms that any back end can enforce.

use std::path::{Path, PathBuf};

use crate::{Reach, SandboxError, caches, git, hidden_paths};

/// Where two of these paths nest, the inner one decides.
#[derive(Debug)]
pub(crate) struct Plan {
    pub root: PathBuf,
    pub temp: PathBuf,
    pub hidden: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Folders that do not become writable by lying inside the temp folder.
    pub guarded: Vec<PathBuf>,
    pub network: bool,
}

impl Plan {
    pub fn of(reach: &Reach) -> Result<Self, SandboxError> {
        let existing = |what: &str, path: &Path| {
            path.canonicalize()
                .map_err(|cause| SandboxError::new(format!("{what} {}", path.display()), cause))
        };
        let root = existing("the workspace", &reach.root)?;
        let temp = existing("the temp folder", &reach.temp)?;
        let home = canonical(&reach.home);
        let hidden = hidden_paths(&home, &reach.state_dir).iter().map(|path| canonical(path)).collect();

        let mut own = vec![root.clone()];
        own.extend(git::outside_folders(&root).into_iter().filter(|folder| !home.starts_with(folder)));
        own.extend(reach.writable.iter().map(|path| canonical(path)));
        let mut readable: Vec<PathBuf> = reach.readable.iter().map(|path| canonical(path)).collect();
        let mut guarded = vec![home.clone()];
        guarded.extend(readable.iter().cloned());
        let mut writable = Vec::new();
        if reach.read_only {
            guarded.extend(own.iter().cloned());
            readable.extend(own);
        } else {
            writable = own;
            writable.extend(caches::prepare(reach).into_iter().filter(|cache| !home.starts_with(cache)));
        }
        Ok(Self { root, temp, hidden, readable, writable, guarded, network: reach.network })
    }

    pub fn hiding(mut self, secrets: &[PathBuf]) -> Self {
        self.hidden.extend(secrets.iter().map(|path| canonical(path)));
        self
    }
}

/// `path` with the links resolved in as much of it as exists.
fn canonical(path: &Path) -> PathBuf {
    let resolved = path.ancestors().filter(|start| start.exists()).find_map(|start| {
        let mut whole = start.canonicalize().ok()?;
        whole.extend(path.strip_prefix(start).ok()?);
        Some(whole)
    });
    resolved.unwrap_or_else(|| path.into())
}
