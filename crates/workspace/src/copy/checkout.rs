//! Makes a folder on disk equal a tree. It goes from the top down and replaces any link that stands where
//! a folder should, so nothing that a check left behind can lead a write out of the copy.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::lend::{self, Fingerprints, Layout, Roots};
use super::{git_state, mask, private_git};
use crate::codec::{Reader, put_count, put_str, put_u64};
use crate::disk::{self, CWD, FileType, Opened, Parent, Stamp};
use crate::error::{IoContext, Result};
use crate::folder::{self, Basis, Folder};
use crate::git::Repository;
use crate::ignored::{self, Purpose};
use crate::node::{Dir, Entry, Named, find};
use crate::parallel::Parallel;
use crate::{Tree, Workspace, name};

/// What the last checkout left in a copy.
pub(super) struct Contents {
    pub top: Arc<Folder>,
    pub lent: BTreeMap<String, Fingerprints>,
    git: Fingerprints,
    /// See [`Scratch::inexact`](super::Scratch::inexact). It is not saved.
    pub inexact: Vec<String>,
    /// When it finished, and others could start to write.
    finished: u64,
}

impl Contents {
    pub fn same_loans(&self, other: &Self) -> bool {
        self.lent == other.lent && self.git == other.git
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        let mut header = Vec::new();
        put_u64(&mut header, self.finished);
        self.git.encode(&mut header);
        put_count(&mut header, self.lent.len());
        for (path, loan) in &self.lent {
            put_str(&mut header, path);
            loan.encode(&mut header);
        }
        self.top.save(path, &header)
    }

    pub fn load(path: &Path) -> Option<Self> {
        let (top, header) = Folder::load(path)?;
        let mut reader = Reader(&header);
        let (finished, git) = (reader.u64()?, Fingerprints::decode(&mut reader)?);
        let lent = reader.list(|reader| Some((reader.str()?.to_string(), Fingerprints::decode(reader)?)))?;
        Some(Self { top, lent: lent.into_iter().collect(), git, inexact: Vec::new(), finished })
    }
}

pub(super) fn checkout(
    workspace: &Workspace,
    tree: &Tree,
    root: &Path,
    layout: Layout,
    leave_out: &[String],
    old: Option<&Contents>,
) -> Result<Contents> {
    let offers = lend::offers(workspace, tree, leave_out)?;
    let repository = Repository::at(workspace.root());
    let mut folders_for_loans: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (parent, child) in offers.keys().flat_map(|path| name::parents(path)).map(name::split) {
        folders_for_loans.entry(parent).or_default().insert(child);
    }
    let writer = Writer {
        workspace,
        root,
        old,
        is_reserved: &|path| offers.contains_key(path) || (path == ".git" && repository.is_some()),
        loans_changed: old.is_none_or(|old| !old.lent.keys().eq(offers.keys())),
        folders_for_loans,
        inexact: Mutex::default(),
        parallel: Parallel::default(),
    };
    let top = writer.folder(CWD, "", &tree.top, old.map(|old| &old.top))?;

    let mut inexact = writer.inexact.into_inner();
    inexact.sort();

    let roots = Roots { from: workspace.root(), to: root, layout };
    let handed_over = old.map_or(0, |old| old.finished);
    let mut lent = BTreeMap::new();
    for (path, offer) in &offers {
        let last = old.and_then(|old| old.lent.get(path)).copied();
        let loan = offer.lend(roots, path, last, handed_over).doing("lend", &workspace.path_of(path))?;
        lent.insert(path.clone(), loan);
    }
    // An overlay covers the path by which the copy's repository would otherwise borrow them.
    let objects_show_through = layout == Layout::Overlay
        && repository.as_ref().is_some_and(|repository| repository.common_dir == workspace.path_of(".git"));
    let git = match &repository {
        Some(repository) => private_git::refresh(
            repository,
            root,
            offers.keys(),
            old.map(|old| old.git),
            objects_show_through,
        )
        .doing("copy", &repository.git_dir)?,
        None => Fingerprints::default(),
    };
    if let Some(repository) = &repository {
        // What this writes makes the next refresh start again from the user's index and `HEAD`.
        git_state::follow(workspace, tree, repository, root)?;
    }
    if layout == Layout::Overlay {
        let borrowed = offers.iter().filter(|(_, offer)| offer.shows_through()).map(|(path, _)| &**path);
        let borrowed = borrowed.chain(objects_show_through.then_some(".git/objects")).collect();
        mask::hide_all_but(&borrowed, workspace.root(), root).doing("prepare an overlay in", root)?;
    }
    Ok(Contents { top, lent, git, inexact, finished: disk::nanos(SystemTime::now()) })
}

struct Writer<'a> {
    workspace: &'a Workspace,
    root: &'a Path,
    old: Option<&'a Contents>,
    /// Whether a path is for a later step to fill.
    is_reserved: &'a (dyn Fn(&str) -> bool + Sync),
    loans_changed: bool,
    /// The subfolders that each folder needs for what is lent, whether or not the tree has them.
    folders_for_loans: BTreeMap<&'a str, BTreeSet<&'a str>>,
    inexact: Mutex<Vec<String>>,
    parallel: Parallel,
}

impl Writer<'_> {
    /// Gives back `old` itself when all was as it should be.
    fn folder(
        &self,
        parent: Parent,
        path: &str,
        want: &Arc<Dir>,
        old: Option<&Arc<Folder>>,
    ) -> Result<Arc<Folder>> {
        let (dir, stamp) = self.open(parent, path)?;
        let mut children: Vec<(&str, Option<&Arc<Dir>>)> =
            want.dirs.iter().map(|(name, dir)| (&**name, Some(dir))).collect();
        if let Some(needed) = self.folders_for_loans.get(path) {
            children.extend(
                needed.iter().filter(|name| find(&want.dirs, name).is_none()).map(|name| (*name, None)),
            );
            children.sort_by_key(|(name, _)| *name);
        }
        let untouched = old.filter(|old| {
            !self.loans_changed && old.dir.hash == want.hash && old.stamp == stamp && self.is_settled(stamp)
        });
        if untouched.is_none() {
            self.remove_strays(&dir, path, want, &children, old.map(|old| &**old))?;
        }
        let files = self.parallel.map(want.files.len(), want.files.len(), |index| {
            let (file, entry) = &want.files[index];
            let known = match untouched {
                Some(old) => Some((*entry, old.stamps[index])),
                None => old.and_then(|old| old.file(file)),
            };
            self.file(&dir, path, file, entry, known)
        });
        let stamps = files.into_iter().collect::<Result<Vec<_>>>()?;
        let weight = old.map_or(children.len() * 32, |old| old.weight);
        let folders = self.parallel.map(children.len(), weight, |index| {
            let (child, want) = children[index];
            let (want, old) =
                (want.cloned().unwrap_or_else(Dir::empty), old.and_then(|old| find(&old.folders, child)));
            Ok((child.into(), self.folder(disk::borrow(&dir), &name::join(path, child), &want, old)?))
        });
        let folders = folders.into_iter().collect::<Result<Named<_>>>()?;
        if let Some(old) = untouched
            && old.stamps == stamps
            && stamps.iter().all(|stamp| self.is_settled(*stamp))
            && folder::are_same(&old.folders, &folders)
        {
            return Ok(old.clone());
        }
        let stamp = Stamp::of(&disk::restat(&dir).doing("read", &name::under(self.root, path))?);
        Ok(Folder::new(stamp, Basis::default(), want.clone(), stamps, folders, Vec::new()))
    }

    fn open(&self, parent: Parent, path: &str) -> Result<(Opened, Stamp)> {
        let last =
            if path.is_empty() { self.root.as_os_str().into() } else { name::to_os(name::split(path).1) };
        let (dir, stat) = match disk::open_dir(parent, &last) {
            Ok((dir, stat)) if disk::is_usable(&stat) => (dir, stat),
            _ => {
                let full = name::under(self.root, path);
                disk::force_dir(&full).and_then(|()| disk::open_dir(parent, &last)).doing("create", &full)?
            }
        };
        Ok((dir, Stamp::of(&stat)))
    }

    fn is_settled(&self, stamp: Stamp) -> bool {
        self.old.is_some_and(|old| stamp.is_settled(old.finished))
    }

    fn remove_strays(
        &self,
        dir: &Opened,
        folder: &str,
        want: &Dir,
        children: &[(&str, Option<&Arc<Dir>>)],
        old: Option<&Folder>,
    ) -> Result<()> {
        for (stray, file_type) in disk::list(dir).doing("read", &name::under(self.root, folder))? {
            if find(&want.files, &stray).is_some()
                || children.binary_search_by_key(&&*stray, |child| child.0).is_ok()
            {
                continue;
            }
            let path = name::join(folder, &stray);
            let full = name::under(self.root, &path);
            let was_in_tree =
                old.is_some_and(|old| old.file(&stray).is_some() || find(&old.folders, &stray).is_some());
            let was_lent = self.old.is_some_and(|old| old.lent.contains_key(&path));
            let is_kept = !was_in_tree
                && ((self.is_reserved)(&path) || (!was_lent && self.is_own_build(&full, file_type)));
            if !is_kept {
                disk::remove(&full).doing("remove", &full)?;
            }
        }
        Ok(())
    }

    /// With no record, a `build` folder might be part of some other tree, so only a tagged one is kept.
    fn is_own_build(&self, path: &Path, file_type: FileType) -> bool {
        match (file_type, Purpose::of(path)) {
            (FileType::Directory, Purpose::Build) if self.old.is_none() => ignored::is_tagged_cache(path),
            (FileType::Directory, Purpose::Build | Purpose::Output)
            | (FileType::RegularFile, Purpose::Build) => self.old.is_some(),
            _ => false,
        }
    }

    fn file(
        &self,
        dir: &Opened,
        folder: &str,
        file: &str,
        entry: &Entry,
        known: Option<(Entry, Stamp)>,
    ) -> Result<Stamp> {
        let found = disk::stat_in(dir, file).ok().map(|stat| (disk::kind_of(&stat), Stamp::of(&stat)));
        if let Some((kind, stamp)) = found
            && known == Some((*entry, stamp))
            && kind == Some(entry.kind)
            && (self.is_settled(stamp)
                || disk::digest(dir, &name::to_os(file), entry.kind).is_ok_and(|now| now == *entry))
        {
            return Ok(stamp);
        }
        let path = name::join(folder, file);
        let full = name::under(self.root, &path);
        if found.is_some() {
            disk::remove(&full).doing("replace", &full)?;
        }
        // The kernel's own time for the file could equal that of an output built just before.
        let write = || self.workspace.write_out(entry, &full, SystemTime::now()).doing("write", &full);
        if !(write()? || (self.workspace.recover(&path, entry) && write()?)) {
            disk::copy_file(&self.workspace.path_of(&path), &full, Some(SystemTime::now()))
                .doing("write", &full)?;
            self.inexact.lock().push(path);
            // This stamp matches no file, so the next checkout looks again.
            return Ok(Stamp::default());
        }
        Ok(Stamp::of(&disk::stat_in(dir, file).doing("write", &full)?))
    }
}
