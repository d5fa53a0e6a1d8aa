//! Keeps a run's commands from removing a repository, and from planting something that git would later run
//! outside the sandbox.
//!
//! On Linux, [`refusal`] stops each such system call. Whatever gets past that, and everything on other systems,
//! is found by [`review`], which compares the repositories with how they were and puts them back.

mod backup;
mod dropped;
#[cfg(target_os = "linux")]
mod installs;
mod push;
#[cfg(target_os = "linux")]
mod refusal;
mod review;
mod scratch;
mod search;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use collie_protocol::{GuardAction, Guarded};
use parking_lot::{Mutex, MutexGuard};

use self::backup::Backup;
pub use self::search::repositories_at;
use self::survey::{Contents, Layout};
use crate::Reach;
use crate::paths::real;

/// A command that tries many files is reported for the first few.
const MAX_REFUSALS_REPORTED: usize = 20;

/// The guard of one run. It does nothing, and looks at no file, until [`Self::before_commands`].
#[derive(Debug, Clone)]
pub struct Repositories(Arc<(GuardedArea, Mutex<Option<State>>)>);

/// What the user approved, which the guard lets through and keeps.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Permit {
    /// Real paths, with all that is beneath them.
    pub paths: Vec<PathBuf>,
    /// Any of git's settings.
    pub settings: bool,
    /// Dropping any branch, tag or stash entry.
    pub drops_commits: bool,
}

impl Permit {
    fn covers(&self, path: &Path) -> bool {
        self.paths.iter().any(|permitted| path.starts_with(permitted))
    }
}

#[derive(Debug)]
struct GuardedArea {
    /// With real paths.
    reach: Reach,
    /// Every command passes through [`refusal`].
    is_watched: AtomicBool,
    project_hooks_at_start: OnceLock<Contents>,
}

#[derive(Debug, Default)]
struct State {
    is_surveyed: bool,
    /// The user may have changed something since the last look. Where every change is heard, the next look waits for
    /// the command's first one, so a command that changes nothing costs nothing.
    is_behind: bool,
    places: scratch::ScratchFolders,
    released: Vec<scratch::Released>,
    /// By git folder.
    before: BTreeMap<PathBuf, dropped::Before>,
    #[cfg(target_os = "linux")]
    temporary_hooks: installs::TemporaryHooks,
    layout: Layout,
    /// What git would run, as the user last had it.
    contents: Contents,
    /// The `.git` of each repository that the run made itself, and may delete again.
    made: BTreeSet<PathBuf>,
    /// Since when commands may have been running. None while the run is idle.
    active_since: Option<SystemTime>,
    /// A command may have changed a file unheard, so any change is taken for the run's.
    is_in_doubt: bool,
    /// Paths that the run wrote to, with all that is beneath them. A change there is the run's.
    heard: BTreeSet<PathBuf>,
    /// Folders that the run moved, each from and to.
    moves: Vec<(PathBuf, PathBuf)>,
    permit: Permit,
    backups: BTreeMap<PathBuf, Backup>,
    #[cfg(target_os = "linux")]
    started: Option<SystemTime>,
    reports: Vec<Guarded>,
    /// Those that [`Repositories::review`] has yet to give.
    news: Vec<Guarded>,
}

impl Repositories {
    /// `is_confined` says that every command of the run starts in a [`crate::Sandbox`] that has this guard.
    pub fn new(reach: &Reach, is_confined: bool) -> Self {
        let reach = Reach { protected: Default::default(), watcher: None, ..reach.clone() };
        Self(Arc::new((
            GuardedArea { reach, is_watched: is_confined.into(), project_hooks_at_start: OnceLock::new() },
            Mutex::new(None),
        )))
    }

    /// Call this before anything of the run's may write. What changed while the run was idle is the user's.
    pub fn before_commands(&self) {
        self.note_project_hooks();
        let (area, mut state) = (self.area(), self.lock());
        let state = state.get_or_insert_with(State::new);
        if state.is_in_doubt {
            return;
        }
        if !state.is_quiet() {
            state.end_command(area);
        }
        state.is_behind = true;
        state.active_since = Some(SystemTime::now());
        if !area.is_watched() {
            state.catch_up(area);
            state.doubt(area);
        }
    }

    /// The real path of `path`, if it is a hook that git ignores or a file that git's settings include.
    pub fn steering_file(&self, path: &Path) -> Option<PathBuf> {
        let (area, file) = (self.area(), real(path));
        let tops = file.ancestors().filter(|folder| area.holds(folder));
        let layout = Layout::of(tops.map(|top| top.join(".git")).filter(|it| it.exists()).collect(), area);
        layout
            .unseen_hooks
            .iter()
            .chain(&layout.included)
            .any(|known| file.starts_with(known))
            .then_some(file)
    }

    /// Some of the run's commands will start in another program's sandbox.
    pub fn expect_foreign_commands(&self) {
        self.area().is_watched.store(false, Ordering::Relaxed);
    }

    /// Until the next review, only what a confined command is heard to change is put back.
    pub fn expect_unconfined_command(&self) {
        if let Some(state) = self.lock().as_mut().filter(|state| state.active_since.is_some()) {
            state.is_in_doubt = false;
        }
    }

    /// Whether a command may have run since the last review.
    pub fn is_active(&self) -> bool {
        self.lock().as_ref().is_some_and(|state| state.active_since.is_some())
    }

    /// Whether every change is heard and none needs a review, so that the guard's next step is over at once.
    pub fn is_at_rest(&self) -> bool {
        let is_quiet = |state: &State| state.is_quiet() && !state.is_in_doubt;
        self.area().is_watched()
            && self.0.1.try_lock().is_some_and(|state| state.as_ref().is_none_or(is_quiet))
    }

    /// Holds until the next review. Review first, so that nothing earlier is taken for approved.
    pub fn permit(&self, permit: Permit) {
        self.before_commands();
        self.lock().iter_mut().for_each(|state| state.permit = permit.clone());
    }

    /// Puts back what the run has changed, and gives all that the guard has done since the last review.
    /// `is_idle` says that nothing of the run's is still running.
    pub fn review(&self, is_idle: bool) -> Vec<Guarded> {
        let (area, mut state) = (self.area(), self.lock());
        let Some(state) = state.as_mut().filter(|state| state.active_since.is_some()) else {
            return Vec::new();
        };
        state.end_command(area);
        if is_idle {
            (state.active_since, state.is_in_doubt) = (None, false);
        } else if state.is_in_doubt || !area.is_watched() {
            state.is_in_doubt = true;
            state.back_up(area);
        }
        std::mem::take(&mut state.news)
    }

    /// All that the guard has done in this run.
    pub fn reports(&self) -> Vec<Guarded> {
        self.lock().as_ref().map(|state| state.reports.clone()).unwrap_or_default()
    }

    /// The hook folders and the git folders, for a sandbox that can only be given paths beforehand.
    #[cfg(all(unix, any(not(target_os = "linux"), test)))]
    pub(crate) fn fixed_paths(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let mut state = self.lock();
        let Some(state) = &mut *state else { return Default::default() };
        state.catch_up(self.area());
        let folders = state.layout.folders.keys().filter(|folder| !state.made.contains(*folder));
        let is_free = |path: &PathBuf| {
            state.permit.covers(path) || state.permit.paths.iter().any(|it| it.starts_with(path))
        };
        let folders = folders.filter(|folder| state.scratch_place_of(folder).is_none());
        folders.filter(|folder| !is_free(folder)).map(|folder| (folder.join("hooks"), folder.clone())).unzip()
    }

    fn area(&self) -> &GuardedArea {
        &self.0.0
    }

    fn lock(&self) -> MutexGuard<'_, Option<State>> {
        self.0.1.lock()
    }
}

impl GuardedArea {
    fn is_watched(&self) -> bool {
        self.is_watched.load(Ordering::Relaxed) && crate::can_watch()
    }

    /// The folders whose repositories are guarded.
    fn tops(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.reach.root).chain(&self.reach.writable)
    }

    fn holds(&self, path: &Path) -> bool {
        self.tops().any(|top| path.starts_with(top))
    }

    fn backups(&self) -> PathBuf {
        real(&self.reach.state_dir).join("git-backups")
    }

    fn set_aside(&self) -> PathBuf {
        self.reach.state_dir.join("set-aside")
    }

    fn name_of(&self, path: &Path) -> String {
        let inner = path.strip_prefix(&self.reach.root).unwrap_or(path);
        inner.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl State {
    fn new() -> Self {
        Self {
            is_behind: true,
            #[cfg(target_os = "linux")]
            started: Some(SystemTime::now()),
            ..Self::default()
        }
    }

    fn survey(&mut self, area: &GuardedArea) {
        let mut entries: BTreeSet<PathBuf> =
            area.tops().flat_map(|top| search::repositories_at(top, top)).collect();
        entries.extend(review::recorded_by(&entries));
        self.layout = Layout::of(entries, area);
        self.contents = self.layout.contents();
        self.note_scratch_places(area);
        (self.is_surveyed, self.is_behind) = (true, false);
    }

    /// Takes in what the user has changed.
    fn catch_up(&mut self, area: &GuardedArea) {
        if !self.is_surveyed {
            self.survey(area);
        } else if self.is_behind {
            let permit = std::mem::take(&mut self.permit);
            self.review(area);
            self.permit = permit;
        }
    }

    fn is_quiet(&self) -> bool {
        self.before.is_empty() && !self.needs_review()
    }

    fn needs_review(&self) -> bool {
        !self.heard.is_empty() || !self.moves.is_empty() || self.permit != Permit::default()
    }

    fn end_command(&mut self, area: &GuardedArea) {
        #[cfg(target_os = "linux")]
        self.renew_hook_allowance(area);
        if self.needs_review() || self.is_in_doubt || !area.is_watched() {
            self.review(area);
        } else {
            self.restore_dropped(area);
        }
    }

    fn doubt(&mut self, area: &GuardedArea) {
        if !std::mem::replace(&mut self.is_in_doubt, true) {
            self.back_up(area);
        }
    }

    fn back_up(&mut self, area: &GuardedArea) {
        self.backups.retain(|folder, _| self.layout.folders.contains_key(folder));
        for folder in self.layout.folders.keys().filter(|folder| !self.made.contains(*folder)) {
            let backup = self.backups.remove(folder).or_else(|| Backup::new_in(&area.backups()).ok());
            // Without a backup, a loss is still reported.
            if let Some(mut backup) = backup {
                backup.refresh(folder);
                self.backups.insert(folder.clone(), backup);
            }
        }
    }

    fn report(&mut self, area: &GuardedArea, path: &Path, action: GuardAction, kept: Option<PathBuf>) {
        let report =
            Guarded { path: area.name_of(path), action, kept: kept.map(|kept| kept.display().to_string()) };
        if action == GuardAction::Refused && self.reports.len() >= MAX_REFUSALS_REPORTED {
            return;
        }
        for list in [&mut self.reports, &mut self.news] {
            if !list.contains(&report) {
                list.push(report.clone());
            }
        }
    }
}

/// The `.git` of each repository within reach, but for those in folders that git ignores.
#[cfg(unix)]
pub(crate) fn of_the_user(reach: &Reach) -> Vec<PathBuf> {
    let writable = reach.writable.iter().map(|path| real(path)).collect();
    let guard = Repositories::new(&Reach { root: real(&reach.root), writable, ..reach.clone() }, false);
    let mut state = State::new();
    state.survey(guard.area());
    // A clone of a remote is somebody's work wherever it lies.
    let has_remote = |dot_git: &Path| {
        let is_elsewhere = |it: &crate::git::config::Setting| it.name == "url" && it.value.contains(':');
        crate::git::config::read(&dot_git.join("config")).iter().any(is_elsewhere)
    };
    state
        .places
        .into_iter()
        .filter(|(it, place)| place.is_none() || has_remote(it))
        .map(|(it, _)| it)
        .collect()
}

/// A lock, or a file that is still being written.
fn is_passing(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_a_ref = file.iter().any(|name| name == "refs");
    name.ends_with(".lock") || (!is_a_ref && (name.starts_with("tmp_") || name.starts_with(".tmp")))
}

/// Collie is not confined, so it must not write where a command's link sends it.
fn ensure_no_link_leads_to(path: &Path) -> io::Result<()> {
    if path.ancestors().skip(1).any(Path::is_symlink) {
        return Err(io::Error::other("a link lies on the way"));
    }
    Ok(())
}
