//! One workspace's folder in the state folder.
//!
//! Every user holds a shared lock on the `format` file. Garbage is collected only by one that finds
//! itself alone as it opens the folder, so nothing is ever taken from a tree that is in use.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use collie_host::RealPath;
use collie_host::disk::{Advisory, Positioned};

use crate::checkpoint::Checkpoints;
use crate::codec::Reader;
use crate::disk::{self, Lock};
use crate::error::{Error, IoContext, Result};
use crate::folder::Folder;
use crate::git::Repository;
use crate::large::LargeFiles;
use crate::limits::Limits;
use crate::node::Hash;
use crate::store::Store;
use crate::{copy, garbage, name};

/// Version 2 adds files of edits, large files and `place`. All that version 1 stored is read as it is.
pub(crate) const VERSION: u32 = 2;

pub(crate) struct Data {
    pub dir: PathBuf,
    pub store: Store,
    pub large: LargeFiles,
    pub checkpoints: Checkpoints,
    _in_use: Lock,
}

/// Whose data a folder holds. `format` has the version and the root, and `place` a line for each of the rest.
#[derive(PartialEq)]
pub(crate) struct Marker {
    pub version: u32,
    pub root: PathBuf,
    /// See [`mark_of`].
    pub folder: Option<String>,
    /// Some if the root is a linked worktree.
    pub main_checkout: Option<PathBuf>,
}

impl Marker {
    pub fn read(dir: &Path) -> Option<Self> {
        let path = |text: &str| PathBuf::from(name::to_os(text).into_owned());
        let format = fs::read_to_string(dir.join("format")).ok()?;
        let (version, root) = format.split_once('\n')?;
        let place = fs::read_to_string(dir.join("place")).unwrap_or_default();
        let (folder, main_checkout) = place.split_once('\n').unwrap_or_default();
        let [folder, main_checkout] =
            [folder, main_checkout].map(|text| Some(text).filter(|it| !it.is_empty()));
        let (folder, main_checkout) = (folder.map(str::to_owned), main_checkout.map(path));
        Some(Self { version: version.parse().ok()?, root: path(root), folder, main_checkout })
    }

    fn of(root: &Path) -> Self {
        let linked = Repository::at(root).filter(|repository| repository.git_dir != repository.common_dir);
        let main_checkout = linked.and_then(|it| Some(it.common_dir.real_path().ok()?.parent()?.to_owned()));
        Self { version: VERSION, root: root.into(), folder: mark_of(root), main_checkout }
    }

    fn write(&self, dir: &Path, format: &fs::File) -> io::Result<()> {
        let main_checkout = self.main_checkout.as_deref().unwrap_or(Path::new(""));
        let folder = self.folder.as_deref().unwrap_or_default();
        fs::write(dir.join("place"), format!("{folder}\n{}", name::from_os(main_checkout.as_os_str())))?;
        let text = format!("{VERSION}\n{}", name::from_os(self.root.as_os_str()));
        format.write_all_at(text.as_bytes(), 0).and_then(|()| format.set_len(text.len() as u64))
    }
}

pub(crate) fn dir_of(root: &Path, state_dir: &Path) -> PathBuf {
    state_dir.join("workspaces").join(&Hash::of(root.as_os_str().as_encoded_bytes()).to_string()[..16])
}

/// What a folder keeps when it is renamed. An inode's number is used again, so its time of birth goes with it.
pub(crate) fn mark_of(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let inode = collie_host::disk::Stamp::with(&metadata, folder).ok()?.inode;
    Some(format!("{inode}:{}", metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos()))
}

impl Data {
    pub fn open(root: &Path, state_dir: &Path, limits: Limits) -> Result<Self> {
        let dir = dir_of(root, state_dir);
        disk::create_private_dirs(&dir).doing("create", &dir)?;
        let format = dir.join("format");
        let lock = Lock(disk::open_or_create(&format).doing("open", &format)?);
        let alone = lock.0.try_hold().is_ok();
        if !alone {
            lock.0.hold_shared().doing("lock", &format)?;
        }
        let (stored, marker) = (Marker::read(&dir), Marker::of(root));
        if stored.as_ref().is_some_and(|stored| stored.version > VERSION) {
            return Err(Error::Newer(dir));
        } else if stored.as_ref() != Some(&marker) {
            marker.write(&dir, &lock.0).doing("write", &format)?;
        }
        let checkpoints = Checkpoints { dir: dir.join("checkpoints"), limit: limits.checkpoints };
        let large = LargeFiles::of(&dir);
        if alone {
            // Version 1 kept its copies here.
            let _ = disk::remove(&dir.join("scratch"));
            // A full disk stops a collection, which must not stop an undo.
            let _ = garbage::collect_if_due(&dir, &checkpoints, &large, limits);
            lock.0.hold_shared().doing("lock", &format)?;
        }
        Ok(Self { store: Store::open(&dir.join("store"))?, dir, large, checkpoints, _in_use: lock })
    }

    /// Removes a workspace's folder, and its copies elsewhere.
    pub fn remove(dir: &Path) -> io::Result<()> {
        copy::outside_copies(dir).chain([dir.into()]).try_for_each(|folder| disk::remove(&folder))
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
