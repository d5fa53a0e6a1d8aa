//! What neither a file tool nor a confined command may open.
//!
//! The home folder's dot files and application data are closed, except for what toolchains need. So are
//! Collie's own state, and whatever the user's deny rules name.

mod denied;
mod lists;
mod map;
mod settings;
mod toolchains;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use self::denied::{DenyRules, PatternError};
pub(crate) use self::map::Map;
pub use self::settings::places_of_settings;
use crate::Reach;
use crate::paths::real;

/// The disk is first looked at when a question is asked. The default hides nothing.
#[derive(Debug, Clone, Default)]
pub struct Hidden(Option<Arc<(Reach, OnceLock<Map>)>>);

/// Why a path is hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hiding {
    Private,
    DenyRule,
}

impl Hidden {
    pub fn of(reach: Reach) -> Self {
        Self(Some(Arc::new((reach, OnceLock::new()))))
    }

    /// `real` has its links resolved.
    pub fn reason(&self, real: &Path) -> Option<Hiding> {
        let map = self.map()?;
        if map.denied.matches(real) {
            return Some(Hiding::DenyRule);
        }
        map.is_closed(real).then_some(Hiding::Private)
    }

    pub fn covers(&self, real: &Path) -> bool {
        self.reason(real).is_some()
    }

    /// Every hidden file and folder that exists, with nothing open inside it. It is for another program's sandbox.
    pub fn existing(&self) -> Vec<PathBuf> {
        let Some(map) = self.map() else { return Vec::new() };
        let mut paths = [map.wholly_closed(), map.denied.existing()].concat();
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        paths
    }

    /// A hidden path in the workspace that only Landlock keeps closed. Collie's own state is left out.
    pub fn walled_off_in_the_workspace(&self) -> Option<PathBuf> {
        let (map, reach) = (self.map()?, &self.0.as_deref()?.0);
        let (root, state) = (real(&reach.root), real(&reach.state_dir));
        let denied = if crate::can_watch() { Vec::new() } else { map.denied.existing() };
        let mut paths = map.closed().into_iter().chain(denied);
        paths.find(|path| path.starts_with(&root) && !path.starts_with(&state) && path.exists())
    }

    fn map(&self) -> Option<&Map> {
        self.0.as_deref().map(|(reach, map)| map.get_or_init(|| Map::of(reach)))
    }
}

/// Where copies of projects may be kept, best first. The state folder will not do, as some projects' tests
/// fail beneath a dot folder. The home folder comes first, since tools obey settings that they find in any
/// folder above their own, and every user can write to `/var/tmp`.
pub fn folders_for_copies(home: &Path) -> Vec<PathBuf> {
    let in_home = match std::env::consts::OS {
        "macos" => "Library/Caches/collie-copies",
        "windows" => "AppData/Local/collie-copies",
        _ => "collie-copies",
    };
    #[cfg(unix)]
    let shared = Some(format!("/var/tmp/collie-copies-{}", rustix::process::geteuid().as_raw()).into());
    #[cfg(windows)]
    let shared = None;
    std::iter::once(home.join(in_home)).chain(shared).collect()
}
