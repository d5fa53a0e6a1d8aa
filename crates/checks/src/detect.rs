//! Finds the commands that run a project's tests.

use std::collections::BTreeMap;

use crate::ecosystem::Ecosystem;
use crate::ecosystems::ALL;
use crate::folder::{Files, Folder};
use crate::names::{holds_test_data, parent};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Detected {
    /// It keeps going after a failure, where the runner can.
    pub command: String,
    /// Where to run it.
    pub dir: String,
}

#[derive(Clone)]
struct Project {
    /// Its place in the list of ecosystems.
    ecosystem: usize,
    check: Detected,
}

/// The checks to run for a change: that of the nearest project at or above `cwd`, which comes first, and
/// that of each other project that holds a changed path, unless a check in the list already runs its tests.
///
/// A folder with several kinds of project gives its main check, and each other one whose language changed.
/// Projects that are only data for tests do not count.
pub fn checks_for(files: &dyn Files, cwd: &str, changed: &[&str]) -> Vec<Detected> {
    let mut search = Search { files, seen: BTreeMap::new() };
    let mut chosen = search.nearest(cwd.trim_matches('/'), None);
    let mut others: Vec<Project> =
        changed.iter().flat_map(|path| search.nearest(parent(path), Some(path))).collect();
    // A workspace sorts ahead of its members, and so can cover them.
    others.sort_by(|a, b| (&a.check.dir, a.ecosystem).cmp(&(&b.check.dir, b.ecosystem)));
    others.dedup_by(|a, b| a.check == b.check);
    for project in others {
        if !chosen.iter().any(|earlier| earlier.covers(&project, files)) {
            chosen.push(project);
        }
    }
    chosen.into_iter().map(|project| project.check).collect()
}

impl Project {
    fn covers(&self, other: &Self, files: &dyn Files) -> bool {
        let root = Folder { files, path: self.check.dir.clone() };
        let member = root.path_to(&other.check.dir).filter(|_| self.ecosystem == other.ecosystem);
        self.check == other.check || member.is_some_and(|member| ALL[self.ecosystem].covers(&root, member))
    }
}

struct Search<'a> {
    files: &'a dyn Files,
    /// By folder, and by whether a manifest was asked for. Many changed paths share their folders.
    seen: BTreeMap<(String, bool), Vec<Project>>,
}

impl Search<'_> {
    /// Bare test files count only if no project is declared at or above `dir`.
    fn nearest(&mut self, dir: &str, changed: Option<&str>) -> Vec<Project> {
        let start = Folder { files: self.files, path: dir.into() };
        for is_declared in [true, false] {
            for folder in
                start.and_above().filter(|folder| changed.is_none() || !holds_test_data(&folder.path))
            {
                let mut projects = self.projects_in(&folder, is_declared).into_iter();
                let Some(main) = projects.next() else { continue };
                let is_touched = |project: &Project| {
                    let ecosystem = ALL[project.ecosystem];
                    changed.is_some_and(|path| ecosystem.names().owns(path))
                        || ecosystem.tests_other_languages(&folder)
                };
                return [main].into_iter().chain(projects.filter(is_touched)).collect();
            }
        }
        Vec::new()
    }

    fn projects_in(&mut self, folder: &Folder, is_declared: bool) -> Vec<Project> {
        let project = |(index, ecosystem): (usize, &&dyn Ecosystem)| {
            let command = match is_declared {
                true => ecosystem.detect(folder)?,
                false => ecosystem.detect_undeclared(folder)?,
            };
            Some(Project { ecosystem: index, check: Detected { command, dir: folder.path.clone() } })
        };
        let entry = self.seen.entry((folder.path.clone(), is_declared));
        entry.or_insert_with(|| ALL.iter().enumerate().filter_map(project).collect()).clone()
    }
}
