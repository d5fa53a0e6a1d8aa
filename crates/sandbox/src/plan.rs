//! A [`Reach`] as real paths, in terms that any back end can enforce.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::caches::{self, Made};
use crate::hidden::Map;
use crate::paths::real;
use crate::substitutes::Substitutes;
use crate::{Reach, SandboxError, git};

/// Where two of these paths nest, the inner one decides.
#[derive(Debug, Clone)]
pub(crate) struct Plan {
    #[cfg_attr(
        not(target_os = "linux"),
        expect(dead_code, reason = "a profile treats it as any writable folder")
    )]
    pub root: PathBuf,
    pub temp: PathBuf,
    pub map: Map,
    pub writable: Vec<PathBuf>,
    /// Folders that do not become writable by lying inside the temp folder.
    pub kept_read_only: Vec<PathBuf>,
    /// What a confined command gets on top of its environment.
    pub variables: Vec<(OsString, OsString)>,
    pub network: bool,
}

impl Plan {
    /// Leaves the caches out, and so changes nothing on disk.
    pub fn of(reach: &Reach) -> Result<Self, SandboxError> {
        let existing = |what: &str, path: &Path| {
            path.canonicalize()
                .map_err(|cause| SandboxError::new(format!("{what} {}", path.display()), cause))
        };
        let root = existing("the workspace", &reach.root)?;
        let temp = existing("the temp folder", &reach.temp)?;
        let home = real(&reach.home);

        let mut own = vec![root.clone()];
        own.extend(git::outside_folders(&root).into_iter().filter(|folder| !home.starts_with(folder)));
        own.extend(reach.writable.iter().map(|path| real(path)));
        let mut kept_read_only = vec![home];
        kept_read_only.extend(reach.readable.iter().map(|path| real(path)));
        let mut writable = Vec::new();
        if reach.read_only {
            kept_read_only.extend(own)
        } else {
            writable = own
        }
        let (map, network) = (Map::of(reach), reach.network);
        Ok(Self { root, temp, map, writable, kept_read_only, variables: Vec::new(), network })
    }

    /// The plan for a command that is about to start. The workspace and the folders that the caller named stay
    /// where they first led, since a command may have swapped one for a link.
    pub fn with_caches(&self, reach: &Reach, made: &Made) -> Self {
        let (caches, mut variables) = caches::prepare(reach, &self.temp, made);
        let mut map = self.map.refreshed(reach);
        let substitutes = Substitutes::prepare(reach, &map);
        map.open([caches.clone(), substitutes.files].concat());
        variables.extend(substitutes.variables);
        Self { map, variables, writable: [self.writable.clone(), caches].concat(), ..self.clone() }
    }

    /// Whether making `shared` writable as a whole would expose something that must not be.
    #[cfg(target_os = "linux")]
    pub fn holds_protected(&self, shared: &Path) -> bool {
        self.kept_read_only.iter().any(|path| path.starts_with(shared)) || self.map.closes_inside(shared)
    }
}
