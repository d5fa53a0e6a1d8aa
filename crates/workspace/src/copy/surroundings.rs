//! Gives a copy the folders that lie above the project, as links to what they hold. A `node_modules` or a
//! setting higher up is then found, and a relative path out of the project leads where it should.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use collie_host::disk::link;

use crate::disk;

/// In a folder with more entries, such as a busy `/tmp`, only those are linked that tools look upwards for.
const CROWDED: usize = 2000;

/// Where the copy of `project` lies, when `top` stands for the top of the file system.
pub(super) fn place_under(top: &Path, project: &Path) -> PathBuf {
    let names: PathBuf = project.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    top.join(project.file_name().map_or("root".as_ref(), |_| names.as_path()))
}

/// Makes the folders above `copy`, from the top down, so that no link that was left there is followed.
pub(super) fn mirror(project: &Path, copy: &Path) -> io::Result<()> {
    let levels: Vec<_> = project.ancestors().zip(copy.ancestors()).collect();
    for pair in levels.windows(2).rev() {
        let [(way_down, _), (real, mirrored)] = pair else { continue };
        disk::force_dir(mirrored)?;
        let items = fs::read_dir(real).into_iter().flatten().flatten();
        let mut wanted: HashMap<_, _> = items.map(|item| (item.file_name(), item.path())).collect();
        let is_crowded = wanted.len() > CROWDED;
        wanted.retain(|name, path| {
            let is_sought = name == "node_modules" || name.as_encoded_bytes().starts_with(b".");
            // Some ways of deleting a folder on Windows follow its junctions, so only packages are risked there.
            let is_safe = !cfg!(windows) || name == "node_modules";
            // Git must not take a repository higher up for the copy's.
            is_safe && (is_sought || !is_crowded) && name != ".git" && path != way_down
        });
        for found in fs::read_dir(mirrored)?.flatten() {
            let name = found.file_name();
            let is_right =
                wanted.get(&name).is_some_and(|to| fs::read_link(found.path()).is_ok_and(|now| now == *to));
            if is_right {
                wanted.remove(&name);
            } else if Some(&*name) != way_down.file_name() {
                disk::remove(&found.path())?;
            }
        }
        for (name, target) in wanted {
            // One that cannot be made leaves the copy no worse than without.
            let _ = link(&target, &mirrored.join(name));
        }
    }
    Ok(())
}
