//! Content that is too large to hold in memory: one private file for each, named by its hash.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::disk::{self, CWD};
use crate::node::{Entry, Hash, Kind};

pub(crate) struct LargeFiles {
    dir: PathBuf,
}

impl LargeFiles {
    pub fn of(data_dir: &Path) -> Self {
        Self { dir: data_dir.join("large") }
    }

    pub fn find(&self, hash: Hash) -> Option<PathBuf> {
        Some(self.dir.join(hash.to_string())).filter(|path| path.is_file())
    }

    /// The entry is that of the copy, in case the file is changing. File systems that can share blocks do.
    pub fn add_file(&self, original: &Path, kind: Kind) -> io::Result<Entry> {
        let draft = self.draft()?;
        fs::copy(original, &draft)?;
        disk::set_mode(&draft, 0o600)?;
        self.keep(draft, kind)
    }

    pub fn add(&self, mut content: impl Read, kind: Kind) -> io::Result<Entry> {
        let draft = self.draft()?;
        io::copy(&mut content, &mut File::options().write(true).open(&draft)?)?;
        self.keep(draft, kind)
    }

    pub fn size(&self) -> u64 {
        self.files().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Also removes the drafts that a kill left, so nobody else may have the workspace open.
    pub fn remove_all_but(&self, kept: &HashSet<Hash>) {
        for file in self.files() {
            if !file.file_name().to_str().and_then(Hash::parse).is_some_and(|hash| kept.contains(&hash)) {
                let _ = disk::remove(&file.path());
            }
        }
    }

    fn files(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(&self.dir).into_iter().flatten().flatten()
    }

    fn draft(&self) -> io::Result<TempPath> {
        disk::create_private_dirs(&self.dir)?;
        Ok(tempfile::NamedTempFile::new_in(&self.dir)?.into_temp_path())
    }

    fn keep(&self, draft: TempPath, kind: Kind) -> io::Result<Entry> {
        let entry = disk::digest(CWD, draft.as_os_str(), kind)?;
        draft.persist(self.dir.join(entry.hash.to_string()))?;
        Ok(entry)
    }
}
