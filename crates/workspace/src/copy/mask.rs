//! Makes a copy fit to be the upper folder of an overlay on the workspace. The overlay then shows the copy,
//! and of the workspace only what is borrowed.
//!
//! The kernel's marks do this: a *whiteout* hides the name that it has, and an *opaque* folder hides what the
//! workspace's folder of that name holds. Only the folders on the way to something borrowed need any.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use super::packages;
use crate::{disk, name};

pub(super) fn hide_all_but(borrowed: &BTreeSet<&str>, workspace: &Path, copy: &Path) -> io::Result<()> {
    let on_the_way: BTreeSet<&str> =
        borrowed.iter().flat_map(|path| name::parents(path)).chain([""]).collect();
    for folder in &on_the_way {
        set_opaque(&name::under(copy, folder), false)?;
        for child in names_in(&name::under(workspace, folder))? {
            let path = name::join(folder, &child);
            if !borrowed.contains(&*path) && !on_the_way.contains(&*path) {
                hide(&name::under(copy, &path))?;
            }
        }
    }
    for path in borrowed.iter().filter(|path| name::split(path).1 == "node_modules") {
        let (original, upper) = (name::under(workspace, path), name::under(copy, path));
        disk::force_dir(&upper)?;
        for cache in names_in(&original)?.iter().filter(|child| packages::is_cache(child)) {
            hide(&name::under(&upper, cache))?;
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        items => items?.map(|item| Ok(name::from_os(&item?.file_name()).into_owned())).collect(),
    }
}

/// A file or a link hides the workspace's by being there.
fn hide(upper: &Path) -> io::Result<()> {
    match upper.symlink_metadata() {
        Ok(found) if found.is_dir() => set_opaque(upper, true),
        Ok(_) => Ok(()),
        Err(_) => white_out(upper),
    }
}

#[cfg(target_os = "linux")]
fn white_out(path: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, FileType, Mode, mknodat};
    Ok(mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}

/// A mark that is right already is left alone, which keeps the folder's stamp.
#[cfg(target_os = "linux")]
fn set_opaque(folder: &Path, wanted: bool) -> io::Result<()> {
    use rustix::fs::{XattrFlags, lgetxattr, lremovexattr, lsetxattr};
    const MARK: &str = "user.overlay.opaque";
    let mut value = [0; 1];
    let is_opaque = lgetxattr(folder, MARK, &mut value).is_ok() && value == *b"y";
    if is_opaque != wanted {
        disk::force_dir(folder)?;
        if wanted { lsetxattr(folder, MARK, b"y", XattrFlags::empty()) } else { lremovexattr(folder, MARK) }?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn white_out(_: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn set_opaque(_: &Path, _: bool) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
