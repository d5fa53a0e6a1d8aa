//! Refuses what Landlock cannot express: it governs neither a file's mode nor a path inside a writable folder.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::watch::{Attempt, Caller, Process};
use crate::Repositories;
use crate::paths::entries;
use crate::plan::Plan;

/// For one command.
pub(crate) struct Refusals {
    pub plan: Arc<Plan>,
    /// Where the command has mounted an overlay, which it may write to.
    pub mounted: Option<PathBuf>,
    pub repositories: Option<Repositories>,
    /// The terminals that were open before the command started.
    pub terminals: Vec<Terminal>,
}

/// A terminal's number is used again once it has closed, so it is also known by when it was made.
#[derive(PartialEq, Eq)]
pub(crate) struct Terminal(PathBuf, i64, i64);

impl Terminal {
    pub fn all() -> Vec<Self> {
        entries(Path::new("/dev/pts")).filter_map(|entry| Self::at(&entry.path())).collect()
    }

    fn at(path: &Path) -> Option<Self> {
        let is_one = path.starts_with("/dev/pts") && !path.ends_with("ptmx");
        let device = is_one.then(|| path.metadata().ok()).flatten()?;
        Some(Self(path.into(), device.ctime(), device.ctime_nsec()))
    }
}

impl Refusals {
    /// Only deny rules make it worth holding a command at each file that it reads.
    pub fn cover_reads(&self) -> bool {
        !self.plan.map.denied.is_empty()
    }

    pub fn check(&self, attempt: &Attempt, process: Process) -> io::Result<()> {
        let is_allowed = self.passes_deny_rules(attempt, process)
            && self.changes_only_its_own(attempt, process)
            && self.spares_repositories(attempt, process);
        if is_allowed { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::EACCES)) }
    }

    fn passes_deny_rules(&self, attempt: &Attempt, process: Process) -> bool {
        let denied = &self.plan.map.denied;
        match attempt {
            _ if denied.is_empty() => true,
            Attempt::Unknown => false,
            // Names stay visible, so that tools which walk the project do not stop at a denied folder.
            Attempt::Read(path) => {
                !denied.matches(path) || !process.sees(path).exists() || process.sees(path).is_dir()
            }
            Attempt::Move { from, to } => {
                let uncovers = |from: &Path, to: &Path| {
                    let mut inside = denied.existing_in(from).into_iter();
                    inside.any(|file| {
                        file.strip_prefix(from).is_ok_and(|inner| !denied.matches(&to.join(inner)))
                    })
                };
                !denied.matches(from) && !denied.matches(to) && !uncovers(from, to) && !uncovers(to, from)
            }
            Attempt::Link { from, to } => !denied.matches(from) && !denied.matches(to),
            Attempt::Write(path)
            | Attempt::MakeFolder(path)
            | Attempt::Mode(path)
            | Attempt::Attributes(path)
            | Attempt::Remove(path) => !denied.matches(path),
        }
    }

    fn changes_only_its_own(&self, attempt: &Attempt, process: Process) -> bool {
        let (Attempt::Write(path) | Attempt::Mode(path) | Attempt::Attributes(path)) = attempt else {
            return true;
        };
        if Terminal::at(path).is_some_and(|terminal| self.terminals.contains(&terminal)) {
            return false;
        }
        if matches!(attempt, Attempt::Write(_)) {
            return true;
        }
        let is_harmless = path.starts_with("/dev/pts")
            || (path == "/dev/null" && matches!(attempt, Attempt::Attributes(_)));
        // A file that has no name is the command's own, and for any other the call is about to fail.
        is_harmless || self.is_writable(path) || process.sees(path).symlink_metadata().is_err()
    }

    fn spares_repositories(&self, attempt: &Attempt, process: Process) -> bool {
        let Some(repositories) = self.repositories.as_ref().filter(|_| !matches!(attempt, Attempt::Read(_)))
        else {
            return true;
        };
        // A check that runs in a copy of the project is held to the same rules as it would be in the project.
        let (root, project) = (self.plan.root.as_path(), repositories.root());
        let copy = (root != project && self.plan.kept_read_only.iter().any(|it| it == project))
            .then_some((root, project));
        let copy = copy.filter(|_| self.mounted.is_none());
        let caller = Caller { process, copy, is_writable: &|path| self.is_writable(path) };
        match copy {
            Some((root, project)) => repositories.allows(&attempt.rebased(root, project), &caller),
            None => repositories.allows(attempt, &caller),
        }
    }

    fn is_writable(&self, path: &Path) -> bool {
        let Plan { temp, writable, map, .. } = &*self.plan;
        let mut open = writable.iter().chain([temp]).chain(&self.mounted);
        let in_shared_memory =
            path.starts_with("/dev/shm") && !self.plan.holds_protected(Path::new("/dev/shm"));
        in_shared_memory || (open.any(|folder| path.starts_with(folder)) && !map.is_closed(path))
    }
}
