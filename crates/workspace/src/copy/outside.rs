//! Copies that lie outside the state folder. Each names the slot that it belongs to, and the slot names it, so
//! that neither outlives the other.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use collie_host::disk::lock_of_folder;
use collie_host::disk::paths_in;

use crate::node::Hash;
use crate::{disk, name};

const OWNER: &str = "owner";
const POINTER: &str = "outside";
pub(super) const SLOTS: &str = "copies";

/// The folder in `copies` that belongs to `slot`. One that it had anywhere else is removed.
pub(super) fn claim(slot: &Path, copies: &Path) -> io::Result<PathBuf> {
    let folder = copies.join(&Hash::of(slot.as_os_str().as_encoded_bytes()).to_string()[..12]);
    if read_path(&slot.join(POINTER)).as_ref() != Some(&folder) {
        of_slot(slot).iter().try_for_each(|folder| disk::remove(folder))?;
        disk::remove(&folder)?;
        write_path(&slot.join(POINTER), &folder)?;
    }
    remove_orphans(copies);
    disk::create_private_dirs(&folder)?;
    // Written each time, or a system that clears old temporary files would take it.
    write_path(&folder.join(OWNER), slot)?;
    Ok(folder)
}

/// The copies of the workspace whose data is in `data`.
pub(crate) fn outside_copies(data: &Path) -> impl Iterator<Item = PathBuf> {
    paths_in(&data.join(SLOTS)).filter_map(|slot| of_slot(&slot))
}

/// What lies in `copies` and belongs neither to a workspace nor to a `pack` that is running.
pub fn stray_copies(copies: &Path) -> Vec<PathBuf> {
    let is_free = |folder: &Path| lock_of_folder(folder).is_ok_and(|lock| lock.try_lock().is_ok());
    let is_stray = |item: &PathBuf| match read_path(&item.join(OWNER)) {
        Some(slot) => matches!(slot.try_exists(), Ok(false)),
        None if item.ends_with("pack") => is_free(item) && paths_in(item).all(|attempts| is_free(&attempts)),
        None => true,
    };
    paths_in(copies).filter(is_stray).collect()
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
fn of_slot(slot: &Path) -> Option<PathBuf> {
    let is_ours = |folder: &PathBuf| read_path(&folder.join(OWNER)).is_some_and(|owner| owner == slot);
    read_path(&slot.join(POINTER)).filter(is_ours)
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
