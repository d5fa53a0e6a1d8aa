//! The closed and the open folders, by their real paths. Where two nest, the inner one decides.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{DenyRules, folders_for_copies, lists, toolchains};
use crate::paths::{entries, is_folder, is_within, real};
use crate::{Reach, caches, git};

/// Links are looked for among this many entries of a folder. A larger folder is a cache, not settings.
const MAX_ENTRIES: usize = 300;
/// What a link to one of these leads to is no secret of the user's, and other programs need it.
const SYSTEM_FOLDERS: &str = "/bin /dev /etc /gnu /lib /lib64 /nix /opt /proc /run /sbin /snap /sys /usr \
    /Applications /Library /System";

/// For the same path, a later variant wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Private,
    Toolchain,
    Credential,
    /// The workspace, or a folder that the user or the caller opened.
    Chosen,
}

impl Kind {
    fn is_closed(self) -> bool {
        matches!(self, Self::Private | Self::Credential)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Map {
    pub home: PathBuf,
    root: PathBuf,
    /// In order of path, so a folder comes before what is in it.
    rules: Vec<(PathBuf, Kind)>,
    /// Nothing private lies in the workspace, which spares a search there the other rules.
    root_is_clear: bool,
    pub denied: DenyRules,
}

impl Map {
    pub fn of(reach: &Reach) -> Self {
        let (home, root) = (real(&reach.home), real(&reach.root));
        let mut chosen = vec![root.clone()];
        chosen.extend(git::outside_folders(&root).into_iter().filter(|folder| !home.starts_with(folder)));
        chosen.extend(reach.writable.iter().chain(&reach.readable).map(|path| real(path)));
        Self::around(reach, root, chosen)
    }

    /// The same workspace and opened folders, in the home folder as it is now.
    #[cfg(unix)]
    pub fn refreshed(&self, reach: &Reach) -> Self {
        let chosen = self.rules.iter().filter(|(_, kind)| *kind == Kind::Chosen);
        Self::around(reach, self.root.clone(), chosen.map(|(path, _)| path.clone()).collect())
    }

    fn around(reach: &Reach, root: PathBuf, chosen: Vec<PathBuf>) -> Self {
        let (home, temp) = (real(&reach.home), real(&reach.temp));
        let denied = reach.protected.denied.also_in(&root);
        let mut map = Self { home: home.clone(), root, rules: Vec::new(), root_is_clear: false, denied };
        map.add(Kind::Chosen, chosen);

        let moved =
            lists::APPLICATION_FOLDER_VARIABLES.split_whitespace().flat_map(|name| reach.paths_in(name));
        let usual = lists::APPLICATION_FOLDERS.iter().map(|name| home.join(name));
        let mut bases: Vec<PathBuf> =
            usual.chain(moved).filter(|it| it.is_dir()).map(|it| real(&it)).collect();
        bases.retain(|base| !home.starts_with(base) && !temp.starts_with(base) || base.starts_with(&home));
        bases.sort();
        bases.dedup();
        let outside_the_project = bases.iter().filter(|base| !base.starts_with(&map.root)).cloned().collect();
        map.add(Kind::Private, outside_the_project);
        map.add(Kind::Private, named_in(&home, lists::PRIVATE_FOLDERS).map(|path| real(&path)).collect());

        let shared: Vec<PathBuf> = bases.iter().cloned().chain([home.clone()]).collect();
        let caches: Vec<PathBuf> = caches::locations(reach).iter().map(|cache| real(cache)).collect();
        let listed = bases.iter().flat_map(|base| named_in(base, lists::APPLICATIONS));
        let listed = listed.chain(named_in(&home, lists::TOOLCHAINS)).map(|path| real(&path));
        map.add(
            Kind::Toolchain,
            listed.chain(toolchains::needed(reach, &shared, &caches)).chain([temp.clone()]).collect(),
        );

        let credentials = credentials(reach, &home, &bases, &caches);
        let linked = credentials.iter().flat_map(|path| links_in(path, 1)).map(|link| real(&link));
        // Agents' folders link to a project's own skills and instructions.
        let is_project_work = |target: &Path| {
            target.starts_with(&map.root)
                && (target.is_dir() || target.extension().is_some_and(|it| it == "md"))
        };
        let linked: Vec<PathBuf> =
            linked.filter(|target| map.may_follow(target, &temp) && !is_project_work(target)).collect();
        map.add(Kind::Credential, credentials.into_iter().chain(linked).collect());
        map.close_linked(&bases, &temp);
        map.root_is_clear =
            !map.closed().iter().any(|path| is_within(path, &map.root)) && !is_within(&map.home, &map.root);
        map
    }

    pub fn is_closed(&self, real: &Path) -> bool {
        !(self.root_is_clear && is_within(real, &self.root))
            && self.kind_of(real).is_some_and(Kind::is_closed)
    }

    #[cfg(unix)]
    pub fn open(&mut self, paths: Vec<PathBuf>) {
        self.add(Kind::Toolchain, paths);
    }

    /// Whether a closed path that is known by name lies in `folder`.
    #[cfg(target_os = "linux")]
    pub fn closes_inside(&self, folder: &Path) -> bool {
        self.rules
            .iter()
            .any(|(path, kind)| kind.is_closed() && path.starts_with(folder) && self.is_closed(path))
    }

    /// Each closed path that is known by name. Something inside it may be open.
    pub fn closed(&self) -> Vec<PathBuf> {
        let named = self.rules.iter().filter(|(_, kind)| kind.is_closed()).map(|(path, _)| path.clone());
        let mut paths: Vec<PathBuf> = named.chain(dot_files(&self.home)).collect();
        paths.retain(|path| self.kind_of(path).is_some_and(Kind::is_closed));
        paths.sort();
        paths.dedup();
        paths
    }

    /// The paths that are open although a folder above them is closed.
    pub fn opened(&self) -> Vec<PathBuf> {
        let open = self.rules.iter().map(|(path, _)| path).filter(|path| !self.is_closed(path));
        let mut paths: Vec<PathBuf> = open.cloned().collect();
        let is_in_closed = |path: &Path| path.parent().is_some_and(|above| self.is_closed(above));
        // The sandbox closes `/dev` too, where a workspace can lie in shared memory.
        paths.retain(|path| is_in_closed(path) || self.is_dot_file(path) || path.starts_with("/dev/shm"));
        paths.dedup();
        paths
    }

    /// The closed paths that exist, with each folder that holds something open replaced by its other entries.
    pub fn wholly_closed(&self) -> Vec<PathBuf> {
        let opened: Vec<PathBuf> = self.opened().into_iter().filter(|path| path.exists()).collect();
        let (mut pending, mut found) = (self.closed(), Vec::new());
        while let Some(path) = pending.pop() {
            // What a link leads to is closed under its own name, if at all.
            if !self.is_closed(&path) || !path.symlink_metadata().is_ok_and(|file| !file.is_symlink()) {
                continue;
            }
            if opened.iter().any(|open| open.starts_with(&path)) {
                pending.extend(entries(&path).map(|entry| entry.path()));
            } else {
                found.push(path);
            }
        }
        found
    }

    fn kind_of(&self, real: &Path) -> Option<Kind> {
        let rule = self.rules.iter().rev().find(|(path, _)| is_within(real, path));
        let is_decided_inside_home = rule.is_some_and(|(path, _)| !is_within(&self.home, path));
        if !is_decided_inside_home && self.is_dot_file(real) {
            return Some(Kind::Private);
        }
        rule.map(|(_, kind)| *kind)
    }

    /// Whether `real` is one of the home's dot files, or lies in one.
    fn is_dot_file(&self, real: &Path) -> bool {
        is_within(real, &self.home) && real.iter().nth(self.home.iter().count()).is_some_and(has_dot)
    }

    /// Closing a folder that holds the home would close everything that the user has.
    fn add(&mut self, kind: Kind, paths: Vec<PathBuf>) {
        let usable = paths.into_iter().filter(|path| !(kind.is_closed() && self.home.starts_with(path)));
        self.rules.extend(usable.map(|path| (path, kind)));
        self.rules.sort();
        self.rules.dedup();
    }

    /// Closes what private links lead to, as when dot files are kept in `~/dotfiles`. A workspace stays whole.
    fn close_linked(&mut self, bases: &[PathBuf], temp: &Path) {
        let private = dot_files(&self.home).filter(|path| self.is_closed(path) && !bases.contains(path));
        let mut links = Vec::new();
        for path in private {
            links.extend(if path.is_symlink() { vec![path] } else { links_in(&path, 1) });
        }
        links.extend(bases.iter().flat_map(|base| links_in(base, 2)));
        let targets = links.iter().filter(|link| self.is_closed(link)).map(|link| real(link));
        let is_needed = |target: &Path| {
            let inside_home = self.rules.iter().filter(|(path, _)| !self.home.starts_with(path));
            inside_home.filter(|(_, kind)| !kind.is_closed()).any(|(path, _)| target.starts_with(path))
        };
        let targets = targets.filter(|target| self.may_follow(target, temp) && !is_needed(target)).collect();
        self.add(Kind::Private, targets);
    }

    fn may_follow(&self, target: &Path, temp: &Path) -> bool {
        let is_shared = SYSTEM_FOLDERS.split_whitespace().any(|folder| target.starts_with(folder))
            || (target.starts_with(temp) && !self.home.starts_with(temp));
        let holds_work = temp.starts_with(target) || self.root.starts_with(target);
        (target.is_file() || target.is_dir()) && !holds_work && (!is_shared || target.starts_with(&self.home))
    }
}

/// Real paths. One that does not exist yet is listed only where the folder that would hold it does.
fn credentials(reach: &Reach, home: &Path, bases: &[PathBuf], caches: &[PathBuf]) -> Vec<PathBuf> {
    let mut paths = vec![reach.state_dir.clone()];
    paths.extend(reach.protected.secrets.iter().cloned().chain(folders_for_copies(home)));
    paths.extend(named_in(home, lists::CREDENTIALS));
    // A tool's cache has the same name as its folder of settings, and must stay writable as a whole.
    let of_applications = bases.iter().flat_map(|base| named_in(base, lists::APPLICATIONS_CREDENTIALS));
    paths.extend(
        of_applications.filter(|path| path.exists() || !caches.iter().any(|it| path.starts_with(it))),
    );
    for (variable, inner) in lists::MOVED_CREDENTIALS {
        let moved = reach.paths_in(variable).map(|path| path.join(inner).components().collect::<PathBuf>());
        paths.extend(moved.filter(|path| path.is_file() || path.is_dir()));
    }
    for holder in reach.paths_in("WORKON_HOME").chain([home.join(".virtualenvs")]) {
        for folder in entries(&holder).map(|environment| environment.path().join("bin")).chain([holder]) {
            let scripts = lists::ACTIVATION_SCRIPTS.split_whitespace().map(|name| folder.join(name));
            paths.extend(scripts.filter(|script| script.is_file()));
        }
    }
    paths.iter().map(|path| real(path)).collect()
}

/// Those of `names` whose first part is in `folder`. One listing is cheaper than asking after each.
fn named_in<'a>(folder: &'a Path, names: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let present: HashSet<OsString> = entries(folder).map(|entry| entry.file_name()).collect();
    let is_present = move |name: &&str| Path::new(name).iter().next().is_some_and(|it| present.contains(it));
    names.split_whitespace().filter(is_present).map(|name| folder.join(name))
}

fn dot_files(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(home).filter(|entry| has_dot(&entry.file_name())).map(|entry| entry.path())
}

fn has_dot(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The links in `folder`, down to `depth` levels.
fn links_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for entry in entries(folder).take(MAX_ENTRIES) {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            links.push(entry.path());
        } else if depth > 1 && is_folder(&entry) {
            links.extend(links_in(&entry.path(), depth - 1));
        }
    }
    links
}
