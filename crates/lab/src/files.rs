//! A task's files, held in memory so that every trial starts from the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use collie_checks::{FileKind, graft_manifest, is_manifest, kind_of};
use collie_host::disk::{remove, slashed};
use collie_host::{FileError, RealPath};

const MAX_BYTES: u64 = 500 << 20;

#[derive(Debug, Clone, Default)]
pub(crate) struct Files(BTreeMap<PathBuf, (Vec<u8>, Option<Permissions>)>);

impl Files {
    /// Leaves out what git ignores.
    pub fn read(folder: &Path) -> Result<Self, FileError> {
        let (mut files, mut room) = (Self::default(), MAX_BYTES);
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.hidden(false).require_git(false).git_global(false).parents(false);
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build() {
            let entry = entry.map_err(|error| FileError::new(folder, error))?;
            let path = entry.path();
            let (Ok(name), Ok(file)) = (path.strip_prefix(folder), path.metadata()) else { continue };
            if file.is_file() {
                room = room
                    .checked_sub(file.len())
                    .ok_or_else(|| FileError::new(folder, "it holds over 500 MB"))?;
                let bytes = fs::read(path).map_err(|error| FileError::new(path, error))?;
                files.0.insert(name.into(), (bytes, Some(file.permissions())));
            }
        }
        Ok(files)
    }

    pub fn add(&mut self, name: &str, text: &str) -> Result<(), String> {
        let path = Path::new(name);
        if name.is_empty() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(format!("`{name}` is not a path inside the project"));
        }
        self.0.insert(path.into(), (text.replace("\r\n", "\n").into(), None));
        Ok(())
    }

    /// The tests, and the files that say how they are run.
    pub fn tests(&self) -> Self {
        let judges = |path: &Path| matches!(kind_of(&slashed(path)), FileKind::Test | FileKind::SetUp);
        Self(self.0.iter().filter(|(path, _)| judges(path)).map(|(a, b)| (a.clone(), b.clone())).collect())
    }

    /// In `root`, which began as these files, undoes each new way to run the tests: a set-up file that was not
    /// there, or a change to that part of a manifest.
    pub fn reset_set_up(&self, root: &Path) -> io::Result<()> {
        let root = &root.real_path()?;
        let is_no_link = |name: &Path| root.join(name).real_path().is_ok_and(|real| real == root.join(name));
        let folders: BTreeSet<&Path> = self.0.keys().flat_map(|name| name.ancestors().skip(1)).collect();
        for folder in folders.iter().filter(|folder| is_no_link(folder)) {
            for entry in fs::read_dir(root.join(folder))? {
                let name = folder.join(entry?.file_name());
                let is_new = !self.0.contains_key(&name) && !folders.contains(name.as_path());
                let text = slashed(&name) + if root.join(&name).is_dir() { "/" } else { "" };
                if is_new && (kind_of(&text) == FileKind::SetUp || name.ends_with("conftest.py")) {
                    remove(&root.join(name))?;
                }
            }
        }
        let mut manifests = Self::default();
        for (name, (start, permissions)) in self.0.iter().filter(|(name, _)| is_manifest(&slashed(name))) {
            let path = root.join(name);
            let now = (is_no_link(name) && path.is_file()).then(|| fs::read_to_string(path).ok()).flatten();
            let graft =
                now.and_then(|now| graft_manifest(&slashed(name), &now, &String::from_utf8_lossy(start)));
            manifests
                .0
                .insert(name.clone(), (graft.map_or_else(|| start.clone(), Vec::from), permissions.clone()));
        }
        manifests.lay_over(root)
    }

    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn hash_into(&self, hasher: &mut blake3::Hasher) {
        for (path, (bytes, _)) in &self.0 {
            hasher.update(blake3::hash(path.as_os_str().as_encoded_bytes()).as_bytes());
            hasher.update(blake3::hash(bytes).as_bytes());
        }
    }

    /// Whatever is in the way goes. No link is followed, since a harness may have left one that leads outside.
    pub fn lay_over(&self, root: &Path) -> io::Result<()> {
        for (name, (bytes, permissions)) in &self.0 {
            let mut path = root.to_owned();
            for part in name.components() {
                if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                    remove(&path)?;
                    fs::create_dir(&path)?;
                }
                path.push(part);
            }
            remove(&path)?;
            let mut file = File::create_new(&path)?;
            file.write_all(bytes)?;
            permissions.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        }
        Ok(())
    }
}
