//! Saving what a file holds, at any size, and getting it back.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::disk::{self, CWD};
use crate::error::{Error, IoContext, Result};
use crate::state::{PathStatus, State};
use crate::{Entry, Workspace};

impl Workspace {
    /// A file's bytes, or a link's target. A snapshot does not store a file over 8 MiB, so one that no run has
    /// saved can be read only while the root still has it; after that this is [`Error::NotKept`].
    pub fn read(&self, entry: &Entry) -> Result<Vec<u8>> {
        let from_a_file = || {
            let content = disk::content(CWD, self.file_holding(entry)?.as_os_str(), entry.kind).ok()?;
            (Entry::of(entry.kind, &content) == *entry).then_some(content)
        };
        let content = self.0.data.store.get(entry.hash).or_else(from_a_file);
        content.ok_or_else(|| Error::NotKept(vec![entry.hash.to_string()]))
    }

    /// Whether [`Workspace::read`] has this content, as far as the last snapshot shows.
    pub fn has(&self, entry: &Entry) -> bool {
        self.0.data.store.has(entry.hash) || self.file_holding(entry).is_some()
    }

    /// Stores new content, as an entry of the same kind as `like`.
    pub fn store(&self, bytes: &[u8], like: &Entry) -> Result<Entry> {
        let entry = Entry::of(like.kind, bytes);
        self.0.data.store.put(entry.hash, bytes)?;
        self.0.data.store.flush()?;
        Ok(entry)
    }

    /// Whether content of this size is never held in memory.
    pub(crate) fn is_large(&self, size: u64) -> bool {
        size > self.0.limits.stored_file
    }

    /// Whether the content is safe from whatever happens to the root.
    pub(crate) fn has_saved(&self, entry: &Entry) -> bool {
        self.0.data.store.has(entry.hash) || self.0.data.large.find(entry.hash).is_some()
    }

    /// Makes a file with `entry`'s content at `target`, where nothing is. False if that content is not to be had.
    pub(crate) fn write_out(&self, entry: &Entry, target: &Path, modified: SystemTime) -> io::Result<bool> {
        let Some(source) = self.is_large(entry.size).then(|| self.file_holding(entry)).flatten() else {
            let Ok(content) = self.read(entry) else { return Ok(false) };
            return disk::create(target, entry.kind, &content, modified).map(|()| true);
        };
        let Ok(source) = fs::File::open(source) else { return Ok(false) };
        disk::create_from(target, entry.kind, source, modified)?;
        let is_right = disk::digest(CWD, target.as_os_str(), entry.kind)? == *entry;
        if is_right { Ok(true) } else { disk::remove(target).map(|()| false) }
    }

    /// The state of the file at `path`, without saving it.
    pub(crate) fn examine(&self, path: &str, status: PathStatus) -> State {
        let PathStatus::File { kind, .. } = status else { return status.unread() };
        let entry = self.scanned_entry(path, status);
        let entry = entry.or_else(|| disk::digest(CWD, self.path_of(path).as_os_str(), kind).ok());
        entry.map_or(status.unread(), |entry| status.holding(entry))
    }

    /// The state of the file at `path`, with its content saved. A large one is refused unless `room` has its
    /// size, which is then taken from `room`. Nothing can read a small one back until the store is flushed.
    pub(crate) fn save(&self, path: &str, status: PathStatus, room: &mut CopyAllowance) -> Result<State> {
        let PathStatus::File { kind, stamp, .. } = status else { return Ok(status.unread()) };
        let full = self.path_of(path);
        if !self.is_large(stamp.size) {
            let content = match disk::content(CWD, full.as_os_str(), kind) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(State::Absent),
                content => content.doing("save a copy of", &full)?,
            };
            let entry = Entry::of(kind, &content);
            return self.0.data.store.put(entry.hash, &content).map(|()| status.holding(entry));
        }
        let is_saved = |state: &State| state.entry().is_some_and(|entry| self.has_saved(&entry));
        if let Some(known) = Some(self.examine(path, status)).filter(is_saved) {
            return Ok(known);
        }
        if !room.take(stamp.size, &self.0.data.dir) {
            return Err(Error::NoRoom(path.into()));
        }
        Ok(status.holding(self.0.data.large.add_file(&full, kind).doing("save a copy of", &full)?))
    }

    /// What the last snapshot found in the file, if it has not been written since.
    pub(crate) fn scanned_entry(&self, path: &str, status: PathStatus) -> Option<Entry> {
        let PathStatus::File { kind, stamp, .. } = status else { return None };
        let (folder, file) = crate::name::split(path);
        let (entry, then) = self.latest()?.folder.descend(folder)?.file(file)?;
        (then == stamp && entry.kind == kind).then_some(entry)
    }

    fn file_holding(&self, entry: &Entry) -> Option<PathBuf> {
        let in_root = || Some(self.path_of(self.latest_or_scan().ok()?.locate(entry.hash)?));
        self.0.data.large.find(entry.hash).or_else(in_root)
    }
}

/// What one run may spend on copies of large files: half of the space that was free, so that it fills no disk.
pub(crate) struct CopyAllowance {
    pub most: u64,
    pub used: u64,
}

impl CopyAllowance {
    fn take(&mut self, size: u64, folder: &Path) -> bool {
        let free = fs4::available_space(folder).unwrap_or(u64::MAX);
        let wanted = self.used.saturating_add(size);
        let fits = wanted <= self.most.min(free.saturating_sub(size));
        if fits {
            self.used = wanted;
        }
        fits
    }
}
