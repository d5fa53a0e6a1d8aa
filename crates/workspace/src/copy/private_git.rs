//! A copy's own `.git`, so that `git describe` and `git diff` work there. It has the user's refs and index
//! and borrows their objects, but none of their remotes, hooks or commands.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::lend::{Budget, Fingerprints, children, fingerprint};
use super::pattern_for;
use crate::codec::mix;
use crate::git::Repository;
use crate::{disk, name};

const CARRIED_SETTINGS: &[(&str, &str)] = &[
    ("core", "repositoryformatversion"),
    ("core", "filemode"),
    ("core", "autocrlf"),
    ("core", "ignorecase"),
    #[cfg(windows)]
    ("core", "symlinks"),
    ("extensions", "objectformat"),
    ("extensions", "refstorage"),
    ("user", "name"),
    ("user", "email"),
];

pub(super) fn refresh<'a>(
    repository: &Repository,
    root: &Path,
    lent: impl Iterator<Item = &'a String>,
    last: Option<Fingerprints>,
    objects_show_through: bool,
) -> io::Result<Fingerprints> {
    let Repository { git_dir, common_dir, .. } = repository;
    let is_shared_index = |path: &PathBuf| path.file_stem().is_some_and(|stem| stem == "sharedindex");
    let mut parts: Vec<_> = children(git_dir).map(|item| item.path()).filter(is_shared_index).collect();
    parts.extend(["HEAD", "index"].map(|part| git_dir.join(part)));
    parts.extend(["refs", "packed-refs", "reftable", "shallow"].map(|part| common_dir.join(part)));
    let own_patterns: String =
        lent.map(|path| pattern_for(path)).chain([pattern_for(name::COPY_MARKER)]).collect();
    let excludes = [&repository.excludes(), &b"\n"[..], &name::to_bytes(&own_patterns)].concat();

    let copy = root.join(".git");
    let print = |path: &Path| fingerprint(path, Budget::UNLIMITED).unwrap_or_default();
    let original = parts.iter().fold(mix(0, &excludes), |sum, part| sum.wrapping_add(print(part)));
    // An overlay's marks and writes are left in the copy, so there it is always made afresh.
    if let Some(last) =
        last.filter(|last| !objects_show_through && *last == Fingerprints { original, copy: print(&copy) })
    {
        return Ok(last);
    }
    disk::remove(&copy)?;
    fs::create_dir_all(copy.join("info"))?;
    for part in &parts {
        copy_all(part, &copy.join(part.file_name().unwrap_or_default()))?;
    }
    if !objects_show_through {
        let objects = common_dir.join("objects");
        fs::create_dir_all(copy.join("objects/info"))?;
        fs::write(
            copy.join("objects/info/alternates"),
            [objects.as_os_str().as_encoded_bytes(), b"\n"].concat(),
        )?;
    }
    fs::write(copy.join("info/exclude"), excludes)?;
    let setting = |(section, key): &(&str, &str)| {
        let value = repository.setting(section, key)?.replace(['"', '\\'], "");
        Some(format!("[{section}]\n\t{key} = \"{value}\"\n"))
    };
    fs::write(copy.join("config"), CARRIED_SETTINGS.iter().filter_map(setting).collect::<String>())?;
    Ok(Fingerprints { original, copy: print(&copy) })
}

/// Keeps file times, since build scripts watch `HEAD` and git compares files with the index's own time.
fn copy_all(original: &Path, copy: &Path) -> io::Result<()> {
    if !original.is_dir() {
        return disk::copy_file(original, copy, None);
    }
    fs::create_dir(copy)?;
    let mut items =
        children(original).filter(|item| !item.file_name().as_encoded_bytes().ends_with(b".lock"));
    items.try_for_each(|item| copy_all(&item.path(), &copy.join(item.file_name())))
}
