//! One workspace's folder in the state folder, and the collection of its garbage.
//!
//! Every user holds a shared lock on the `format` file. Garbage is collected only by one that finds
//! itself alone as it opens the folder, so nothing is ever taken from a tree that is in use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use collie_host::disk::{Advisory, Positioned};

use crate::checkpoint::Checkpoints;
use crate::codec::Reader;
use crate::disk::{self, Lock};
use crate::error::{Doing, Error, Result};
use crate::folder::Folder;
use crate::limits::Limits;
use crate::node::{Dir, Hash};
use crate::store::Store;
use crate::{copy, name};

const VERSION: u32 = 1;
const ABANDONED_AFTER: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub(crate) struct Data {
    pub dir: PathBuf,
    pub store: Store,
    pub checkpoints: Checkpoints,
    _in_use: Lock,
}

impl Data {
    pub fn open(root: &Path, state_dir: &Path, limits: Limits) -> Result<Self> {
        let all = state_dir.join("workspaces");
        let dir = all.join(&Hash::of(root.as_os_str().as_encoded_bytes()).to_string()[..16]);
        disk::create_private_dirs(&dir).doing("create", &dir)?;
        let format = dir.join("format");
        let lock = Lock(disk::open_or_create(&format).doing("open", &format)?);
        let alone = lock.0.try_hold().is_ok();
        if !alone {
            lock.0.hold_shared().doing("lock", &format)?;
        }
        match read_format(&format) {
            Some((version, _)) if version > VERSION => return Err(Error::Newer(dir)),
            Some(_) => {}
            None => {
                let text = format!("{VERSION}\n{}", name::from_os(root.as_os_str()));
                lock.0.write_all_at(text.as_bytes(), 0).doing("write", &format)?;
                remove_abandoned(&all);
            }
        }
        let checkpoints = Checkpoints::new(dir.join("checkpoints"), limits.checkpoints);
        if alone {
            // The first release kept its copies here.
            let _ = disk::remove(&dir.join("scratch"));
            // A full disk stops a collection, which must not stop an undo.
            let _ = collect_if_due(&dir, &checkpoints, limits);
            lock.0.hold_shared().doing("lock", &format)?;
        }
        Ok(Self { store: Store::open(&dir.join("store"))?, dir, checkpoints, _in_use: lock })
    }

    /// Removes a workspace's folder, and its copies elsewhere.
    pub fn remove(dir: &Path) -> io::Result<()> {
        copy::remove_outside(dir).and_then(|()| disk::remove(dir))
    }

    pub fn load_scan(store: &Store) -> Option<std::sync::Arc<Folder>> {
        let (folder, header) = Folder::load(&store.cache_path())?;
        (Reader(&header).u64()? <= store.records()).then_some(folder)
    }

    /// Without its cache the next scan is only slower, so a failure is not worth reporting.
    pub fn save_scan(store: &Store, folder: &Folder) {
        let _ = folder.save(&store.cache_path(), &store.records().to_le_bytes());
    }
}

fn read_format(path: &Path) -> Option<(u32, PathBuf)> {
    let text = fs::read_to_string(path).ok()?;
    let (version, root) = text.split_once('\n')?;
    Some((version.parse().ok()?, name::to_os(root).into_owned().into()))
}

/// Removes the data of workspaces that no longer exist. The wait allows for a disk that is unplugged.
fn remove_abandoned(all: &Path) {
    for item in fs::read_dir(all).into_iter().flatten().flatten() {
        let modified = item.path().join("store").metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
            && let Some((VERSION, root)) = read_format(&item.path().join("format"))
            && matches!(root.try_exists(), Ok(false))
        {
            let _ = Data::remove(&item.path());
        }
    }
}

fn collect_if_due(dir: &Path, checkpoints: &Checkpoints, limits: Limits) -> Result<()> {
    let [current, new, old] = ["store", "store.new", "store.old"].map(|name| dir.join(name));
    if !current.exists() && old.exists() {
        fs::rename(&old, &current).doing("restore", &old)?;
    }
    for leftover in [&new, &old] {
        disk::remove(leftover).doing("remove", leftover)?;
    }
    let size = current.join("objects").metadata().map_or(0, |metadata| metadata.len());
    let size_when_collected = Reader(&disk::read_or_empty(&current.join("collected"))).u64().unwrap_or(0);
    if size <= size_when_collected.saturating_add(limits.growth_bytes) {
        return Ok(());
    }
    let copied = copy_live(&Store::open(&current)?, &Store::open(&new)?, checkpoints, limits);
    let size = copied.inspect_err(|_| drop(disk::remove(&new)))?;
    fs::write(new.join("collected"), size.to_le_bytes()).doing("write to", &new)?;
    fs::rename(&current, &old).doing("replace", &current)?;
    fs::rename(&new, &current).or_else(|_| fs::rename(&old, &current)).doing("replace", &current)?;
    disk::remove(&old).doing("remove", &old)
}

/// Copies the latest scan, then checkpoints from the newest back until history is full, and drops the rest.
fn copy_live(from: &Store, to: &Store, checkpoints: &Checkpoints, limits: Limits) -> Result<u64> {
    let mut copied = HashSet::new();
    let scan = Data::load_scan(from);
    if let Some(scan) = &scan {
        copy_tree(from, to, scan.dir.hash, &mut copied)?;
    }
    let mut ceiling = None;
    for checkpoint in checkpoints.list()? {
        if ceiling.is_some_and(|ceiling| to.size() > ceiling) {
            checkpoints.remove(checkpoint.id)?;
            continue;
        }
        for tree in
            [Some(checkpoint.start), checkpoint.end].iter().flatten().filter_map(|tree| Hash::parse(tree))
        {
            copy_tree(from, to, tree, &mut copied)?;
        }
        to.flush()?;
        ceiling.get_or_insert(to.size() + limits.history_bytes);
    }
    to.sync()?;
    // Finding damage in the old store withdraws its cache.
    if let Some(scan) = scan.filter(|_| from.cache_path().exists()) {
        Data::save_scan(to, &scan);
    }
    Ok(to.size())
}

fn copy_tree(from: &Store, to: &Store, tree: Hash, copied: &mut HashSet<(Hash, bool)>) -> Result<()> {
    let Some(node) = copied.insert((tree, true)).then(|| from.get(tree)).flatten() else { return Ok(()) };
    let (files, dirs) = Dir::decode(&node).unwrap_or_default();
    for (_, entry) in files {
        if let Some(content) = copied.insert((entry.hash, false)).then(|| from.get(entry.hash)).flatten() {
            to.put(entry.hash, &content)?;
        }
    }
    dirs.into_iter().try_for_each(|(_, child)| copy_tree(from, to, child, copied))?;
    to.put(tree, &node)
}
