//! Reads a folder on disk into a tree, doing as little as the previous scan allows. A folder whose stamp
//! and rules are unchanged is not listed again, and a file whose stamp is unchanged is not read again.

mod rules;

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

pub(crate) use self::rules::Rules;
use crate::disk::{self, CWD, FileType, Opened, Stamp};
use crate::error::{IoContext, Result};
use crate::folder::{self, Basis, Folder, Omitted};
use crate::git::Repository;
use crate::limits::MAX_DEPTH;
use crate::node::{Dir, Entry, Kind, Named, find};
use crate::parallel::Parallel;
use crate::tree::{Outside, Tree};
use crate::workspace::Shared;
use crate::{ignored, name};

/// A file that the previous scan knows most likely costs one `stat`, and a new one is read and stored.
const STATS_IN_A_READ: usize = 3;

pub(crate) struct Scan<'a> {
    workspace: &'a Shared,
    /// Overrules the ignore rules: what it holds is tracked, and what it left out stays out.
    start: Option<&'a Tree>,
    began: u64,
    files_seen: AtomicU64,
    bytes_seen: AtomicU64,
    parallel: Parallel,
}

/// Where in the walk a folder is, and what the previous scan found there.
struct ScanPosition<'a> {
    path: &'a str,
    old: Option<&'a Arc<Folder>>,
    rules: Rules,
    depth: usize,
    is_ignored: bool,
}

/// The names in one folder, sorted by what is to be done with them.
#[derive(Default)]
struct Listing<'a> {
    files: Vec<&'a str>,
    folders: Vec<&'a str>,
    omitted: Named<Omitted>,
}

enum Found<T> {
    Kept(T),
    Omitted(Omitted),
    Gone,
}

impl<T> From<io::Error> for Found<T> {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Self::Gone,
            _ => Self::Omitted(Omitted::Unreadable),
        }
    }
}

impl<'a> Scan<'a> {
    pub fn new(workspace: &'a Shared, start: Option<&'a Tree>) -> Self {
        let (began, parallel) = (disk::nanos(SystemTime::now()), Parallel::default());
        Self { workspace, start, began, files_seen: 0.into(), bytes_seen: 0.into(), parallel }
    }

    /// Gives back `old` itself when nothing changed.
    pub fn run(&self, rules: Rules, old: Option<&Arc<Folder>>) -> Result<Arc<Folder>> {
        let root = &self.workspace.root;
        let (dir, stat) = disk::open_dir(CWD, root.as_os_str()).doing("read", root)?;
        let found = self.folder(
            &dir,
            Stamp::of(&stat),
            ScanPosition { path: "", old, rules, depth: 0, is_ignored: false },
        )?;
        self.workspace.data.store.flush()?;
        match found {
            Found::Kept(folder) => Ok(folder),
            _ => Err(io::Error::other("it cannot be listed")).doing("read", root),
        }
    }

    fn folder(&self, dir: &Opened, stamp: Stamp, mut place: ScanPosition) -> Result<Found<Arc<Folder>>> {
        let inherited = place.rules.clone();
        if let Some(old) = place.old.filter(|old| old.stamp == stamp && self.start.is_none()) {
            self.add_local_rules(dir, &mut place, old.basis);
            if old.basis.rules == place.rules.key && [0, place.rules.tracked_key].contains(&old.basis.tracked)
            {
                let listing = Listing {
                    files: old.dir.files.iter().map(|(name, _)| &**name).collect(),
                    folders: old.folders.iter().map(|(name, _)| &**name).collect(),
                    omitted: old.omitted.clone(),
                };
                return self.read(dir, stamp, &place, old.basis, listing).map(Found::Kept);
            }
            place.rules = inherited;
        }
        let names = match disk::list(dir) {
            Ok(names) => names,
            Err(error) => return Ok(error.into()),
        };
        let mut basis = Basis {
            has_ignore_file: find(&names, ".gitignore").is_some(),
            has_repository: find(&names, ".git").is_some(),
            marked: place.depth > 0 && names.iter().any(|(name, _)| ignored::marks_its_folder(name)),
            entered_for_tracked: place.is_ignored,
            ..Basis::default()
        };
        self.add_local_rules(dir, &mut place, basis);
        basis.rules = place.rules.key;
        if basis.marked {
            basis.tracked = place.rules.tracked_key;
            basis.sealed = !place.rules.tracks_below(place.path) && !self.started_with(place.path);
        }
        let listing = self.sort_names(if basis.sealed { &[] } else { &names }, &place, &mut basis);
        self.read(dir, stamp, &place, basis, listing).map(Found::Kept)
    }

    fn add_local_rules(&self, dir: &Opened, place: &mut ScanPosition, basis: Basis) {
        if basis.has_repository
            && let Some(repository) = Repository::at(&name::under(&self.workspace.root, place.path))
        {
            place.rules.add_repository(place.path, repository);
        }
        if basis.has_ignore_file {
            let text = disk::content(dir, ".gitignore".as_ref(), Kind::File).unwrap_or_default();
            place.rules.add_patterns(place.path, text);
        }
        if basis.marked {
            place.rules.ignore_everything();
        }
    }

    fn sort_names<'n>(
        &self,
        names: &'n [(Box<str>, FileType)],
        place: &ScanPosition,
        basis: &mut Basis,
    ) -> Listing<'n> {
        let mut listing = Listing::default();
        for (name, file_type) in names {
            let is_dir = *file_type == FileType::Directory;
            let path = name::join(place.path, name);
            let is_special = !is_dir && !matches!(file_type, FileType::RegularFile | FileType::Symlink);
            if is_special || name::is_reserved(name) || self.workspace.excluded.as_ref() == Some(&path) {
                continue;
            }
            let mut omitted = self.start.and_then(|start| start.outside.reason(&path));
            if omitted.is_none() && place.rules.ignores(&path, is_dir) {
                basis.tracked = place.rules.tracked_key;
                let tracked = place.rules.tracks(&path) || (is_dir && place.rules.tracks_below(&path));
                omitted = (!tracked).then_some(Omitted::Ignored);
            }
            match omitted.filter(|_| !self.started_with(&path)) {
                Some(why) => listing.omitted.push((name.clone(), why)),
                None if is_dir => listing.folders.push(name),
                None => listing.files.push(name),
            }
        }
        listing
    }

    fn read(
        &self,
        dir: &Opened,
        stamp: Stamp,
        place: &ScanPosition,
        basis: Basis,
        listing: Listing,
    ) -> Result<Arc<Folder>> {
        let Listing { files, folders, mut omitted } = listing;
        let count = files.len() + folders.len();
        let seen = self.files_seen.fetch_add(count as u64, Relaxed) as usize;
        let effort = |files: usize| if place.old.is_some() { files / STATS_IN_A_READ } else { files };
        let found_files = self.parallel.map(files.len(), effort(files.len()), |index| {
            self.file(dir, place, files[index], index, seen + index >= self.workspace.limits.files)
        });
        let weight = effort(place.old.map_or(seen + count, |old| old.weight));
        let found_folders = self
            .parallel
            .map(folders.len(), weight, |index| self.subfolder(dir, place, basis, folders[index]));

        let mut repeatable = stamp.is_settled(self.began);
        let files = keep(&files, found_files, &mut omitted, &mut repeatable)?;
        let folders = keep(&folders, found_folders, &mut omitted, &mut repeatable)?;
        let folders: Named<_> = folders.into_iter().map(|(name, folder)| (name.into(), folder)).collect();
        let stamp = if repeatable && self.start.is_none() { stamp } else { Stamp::default() };
        if let Some(old) = place.old
            && (old.stamp, old.basis, &old.omitted) == (stamp, basis, &omitted)
            && folder::are_same(&old.folders, &folders)
            && (old
                .dir
                .files
                .iter()
                .zip(&old.stamps)
                .map(|((name, entry), stamp)| (&**name, (*entry, *stamp))))
            .eq(files.iter().copied())
        {
            return Ok(old.clone());
        }
        let stamps = files.iter().map(|(_, (_, stamp))| *stamp).collect();
        let files = files.into_iter().map(|(name, (entry, _))| (name.into(), entry)).collect();
        let dir = Dir::new(files, folder::dirs_of(&folders));
        if place.old.is_none_or(|old| old.dir.hash != dir.hash) {
            self.workspace.data.store.put(dir.hash, &dir.encode())?;
        }
        Ok(Folder::new(stamp, basis, dir, stamps, folders, omitted))
    }

    fn subfolder(
        &self,
        parent: &Opened,
        outer: &ScanPosition,
        basis: Basis,
        child: &str,
    ) -> Result<Found<Arc<Folder>>> {
        let path = name::join(outer.path, child);
        let is_full = self.files_seen.load(Relaxed) > self.workspace.limits.files as u64
            || self.bytes_seen.load(Relaxed) > self.workspace.limits.bytes;
        if outer.depth >= MAX_DEPTH || (is_full && !self.started_with(&path)) {
            return Ok(Found::Omitted(Omitted::PastCap));
        }
        let (dir, stat) = match disk::open_dir(parent, &name::to_os(child)) {
            Ok(opened) => opened,
            Err(error) => return Ok(error.into()),
        };
        let mut rules = outer.rules.clone();
        let old = outer.old.and_then(|old| find(&old.folders, child));
        // Under the same rules the last answer holds, which spares compiling the patterns.
        let is_ignored = match old.filter(|_| outer.old.is_some_and(|old| old.basis == basis)) {
            Some(old) => old.basis.entered_for_tracked,
            None => basis.tracked != 0 && rules.ignores(&path, true) && !rules.tracks(&path),
        };
        if is_ignored {
            rules.ignore_everything();
        }
        let place = ScanPosition { path: &path, old, rules, depth: outer.depth + 1, is_ignored };
        self.folder(&dir, Stamp::of(&stat), place)
    }

    /// `index` is where the previous scan has this file, if its folder's names are unchanged.
    fn file(
        &self,
        dir: &Opened,
        place: &ScanPosition,
        file: &str,
        index: usize,
        too_many: bool,
    ) -> Result<Found<(Entry, Stamp)>> {
        let stat = match disk::stat_in(dir, file) {
            Ok(stat) => stat,
            Err(error) => return Ok(error.into()),
        };
        let Some(kind) = disk::kind_of(&stat) else { return Ok(Found::Gone) };
        let stamp = Stamp::of(&stat);
        let path = || name::join(place.path, file);
        if stamp.size > self.workspace.limits.untracked_file
            && !self.started_with(&path())
            && !place.rules.tracks(&path())
        {
            // Its size can change while its folder's stamp does not.
            return Ok(Found::Omitted(Omitted::Ignored));
        }
        let too_big = self.bytes_seen.fetch_add(stamp.size, Relaxed) > self.workspace.limits.bytes;
        if (too_many || too_big) && !self.started_with(&path()) {
            return Ok(Found::Omitted(Omitted::PastCap));
        }
        let known = place.old.and_then(|old| match old.dir.files.get(index) {
            Some((name, entry)) if **name == *file => Some((*entry, old.stamps[index])),
            _ => old.file(file),
        });
        if let Some(known) = known.filter(|(entry, old)| *old == stamp && entry.kind == kind) {
            return Ok(Found::Kept(known));
        }
        let read = if stamp.size > self.workspace.limits.stored_file {
            disk::digest(dir, &name::to_os(file), kind).map(|entry| (entry, None))
        } else {
            disk::content(dir, &name::to_os(file), kind).map(|bytes| (Entry::of(kind, &bytes), Some(bytes)))
        };
        let (entry, content) = match read {
            Ok(read) => read,
            Err(error) => return Ok(error.into()),
        };
        if let Some(bytes) = content {
            self.workspace.data.store.put(entry.hash, &bytes)?;
        }
        Ok(Found::Kept((entry, if stamp.is_settled(self.began) { stamp } else { Stamp::default() })))
    }

    fn started_with(&self, path: &str) -> bool {
        self.start.is_some_and(|start| start.holds(path))
    }
}

/// What was found of `names`. Anything else may turn out differently next time, with no trace in the
/// folder's stamp, so the folder must then be listed again.
fn keep<'n, T>(
    names: &[&'n str],
    found: Vec<Result<Found<T>>>,
    omitted: &mut Named<Omitted>,
    repeatable: &mut bool,
) -> Result<Vec<(&'n str, T)>> {
    let mut kept = Vec::with_capacity(names.len());
    for (name, found) in names.iter().zip(found) {
        match found? {
            Found::Kept(item) => kept.push((*name, item)),
            Found::Omitted(why) => omitted.push(((*name).into(), why)),
            Found::Gone => {}
        }
    }
    *repeatable &= kept.len() == names.len();
    Ok(kept)
}

impl Outside {
    pub fn of(top: &Folder) -> Self {
        let mut outside = Self::default();
        outside.collect(top, &mut String::new());
        for list in [&mut outside.ignored, &mut outside.unread, &mut outside.empty_folders] {
            list.sort();
        }
        outside
    }

    fn collect(&mut self, folder: &Folder, path: &mut String) {
        if folder.basis.sealed {
            self.ignored.push(path.clone());
        } else if folder.weight == 0 && folder.omitted.is_empty() && !path.is_empty() {
            self.empty_folders.push(path.clone());
        }
        for (name, why) in &folder.omitted {
            self.capped |= *why == Omitted::PastCap;
            let list = if *why == Omitted::Ignored { &mut self.ignored } else { &mut self.unread };
            list.push(name::join(path, name));
        }
        let length = path.len();
        for (name, child) in &folder.folders {
            path.extend([if length == 0 { "" } else { "/" }, name]);
            self.collect(child, path);
            path.truncate(length);
        }
    }

    fn reason(&self, path: &str) -> Option<Omitted> {
        let is_in = |list: &[String]| list.binary_search_by(|other| other.as_str().cmp(path)).is_ok();
        let unread = if self.capped { Omitted::PastCap } else { Omitted::Unreadable };
        is_in(&self.ignored).then_some(Omitted::Ignored).or_else(|| is_in(&self.unread).then_some(unread))
    }
}
