//! Copies that lie outside the state folder. Each names the slot that it belongs to, and the slot names it, so
//! that neither outlives the other.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::node::Hash;
use crate::{disk, name};

const OWNER: &str = "owner";
const POINTER: &str = "outside";
pub(super) const SLOTS: &str = "copies";

/// The folder in `copies` that belongs to `slot`. One that it had anywhere else is removed.
pub(super) fn claim(slot: &Path, copies: &Path) -> io::Result<PathBuf> {
    let folder = copies.join(&Hash::of(slot.as_os_str().as_encoded_bytes()).to_string()[..12]);
    if read_path(&slot.join(POINTER)).as_ref() != Some(&folder) {
        release(slot)?;
        disk::remove(&folder)?;
        write_path(&slot.join(POINTER), &folder)?;
    }
    remove_orphans(copies);
    disk::create_private_dirs(&folder)?;
    // Written each time, or a system that clears old temporary files would take it.
    write_path(&folder.join(OWNER), slot)?;
    Ok(folder)
}

/// Removes the copies of the workspace whose data is in `data`.
pub(crate) fn remove_all(data: &Path) -> io::Result<()> {
    fs::read_dir(data.join(SLOTS)).into_iter().flatten().flatten().try_for_each(|slot| release(&slot.path()))
}

/// Removes the copies in `copies` whose workspace's data has been deleted, and then `copies` if it is empty.
pub fn remove_orphaned_copies(copies: &Path) {
    remove_orphans(copies);
    let _ = fs::remove_dir(copies);
}

fn remove_orphans(copies: &Path) {
    for item in fs::read_dir(copies).into_iter().flatten().flatten() {
        if read_path(&item.path().join(OWNER)).is_some_and(|slot| matches!(slot.try_exists(), Ok(false))) {
            let _ = disk::remove(&item.path());
        }
    }
}

/// A state folder that was moved or copied names copies that are not its own, and those are left alone.
fn release(slot: &Path) -> io::Result<()> {
    let is_ours = |folder: &PathBuf| read_path(&folder.join(OWNER)).is_some_and(|owner| owner == slot);
    read_path(&slot.join(POINTER)).filter(is_ours).map_or(Ok(()), |folder| disk::remove(&folder))
}

fn read_path(file: &Path) -> Option<PathBuf> {
    let bytes = disk::read_or_empty(file);
    Some(PathBuf::from(&name::to_os(&name::from_bytes(&bytes)))).filter(|path| path.is_absolute())
}

/// Whole or not at all, since half a path would pass for an owner that has gone.
fn write_path(file: &Path, path: &Path) -> io::Result<()> {
    let draft = file.with_extension("new");
    fs::write(&draft, name::to_bytes(&name::from_os(path.as_os_str())))?;
    fs::rename(draft, file)
}
