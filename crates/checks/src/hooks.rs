//! Installs the small programs in `hooks/`, which load into a check's own processes.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::env::{self, Env};

const FOLDER_PREFIX: &str = "collie-hooks-";

/// Gives a folder that holds just `files`, each a name and a text. Checks can write to `support_dir`, so
/// whatever differs from what was shipped is put right each time.
pub(crate) fn install(support_dir: &Path, files: &[(&str, &str)]) -> io::Result<PathBuf> {
    let mut version = DefaultHasher::new();
    files.hash(&mut version);
    let dir = std::path::absolute(support_dir)?.join(format!("{FOLDER_PREFIX}{:016x}", version.finish()));
    ensure_real_dir(&dir)?;
    for item in fs::read_dir(&dir)?.flatten() {
        let name = item.file_name();
        if !files.iter().any(|file| name == file.0) && !name.as_encoded_bytes().starts_with(b".tmp") {
            let _ = fs::remove_file(item.path()).or_else(|_| fs::remove_dir_all(item.path()));
        }
    }
    for (name, text) in files {
        let path = dir.join(name);
        if !(path.is_file() && fs::read(&path).is_ok_and(|found| found == text.as_bytes())) {
            let mut draft = tempfile::NamedTempFile::new_in(&dir)?;
            draft.write_all(text.as_bytes())?;
            draft.persist(path)?;
        }
    }
    Ok(dir)
}

/// Puts `hooks` at the start of the search path in `variable`, in place of any earlier hooks.
pub(crate) fn put_first(env: &mut Env, variable: &str, hooks: &Path) {
    let is_ours = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(FOLDER_PREFIX))
    };
    let others =
        env::get(env, variable).into_iter().flat_map(std::env::split_paths).filter(|path| !is_ours(path));
    if let Ok(path) = std::env::join_paths([hooks.to_path_buf()].into_iter().chain(others)) {
        env::set(env, variable, path);
    }
}

/// A check could have left a link here, to make Collie write or delete somewhere else.
pub(crate) fn ensure_real_dir(dir: &Path) -> io::Result<()> {
    if dir.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
        fs::remove_file(dir)?;
    }
    fs::create_dir_all(dir)
}
