//! Frees the content that neither the present files nor a recent checkpoint needs.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use crate::checkpoint::Checkpoints;
use crate::codec::Reader;
use crate::data::Data;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::large::LargeFiles;
use crate::limits::Limits;
use crate::node::{Dir, Entry, Hash};
use crate::store::Store;

/// A run and its undo are kept whole at any size.
const ALWAYS_KEPT: usize = 2;
/// Large files of older checkpoints may take up one part in this many of the free space.
const SHARE_OF_FREE_SPACE: u64 = 10;

/// Nobody else may have the workspace open.
pub(crate) fn collect_if_due(
    dir: &Path,
    checkpoints: &Checkpoints,
    large: &LargeFiles,
    limits: Limits,
) -> Result<()> {
    let [current, new, old] = ["store", "store.new", "store.old"].map(|name| dir.join(name));
    if !current.exists() && old.exists() {
        fs::rename(&old, &current).doing("restore", &old)?;
    }
    for leftover in [&new, &old, &dir.join("staging")] {
        disk::remove(leftover).doing("remove", leftover)?;
    }
    let size = current.join("objects").metadata().map_or(0, |metadata| metadata.len()) + large.size();
    let size_when_collected = Reader(&disk::read_or_empty(&current.join("collected"))).u64().unwrap_or(0);
    if size <= size_when_collected.saturating_add(limits.growth_bytes) {
        return Ok(());
    }
    let free = fs4::available_space(dir).unwrap_or_default().saturating_add(large.size());
    let mut copier = Copier {
        from: Store::open(&current)?,
        to: Store::open(&new)?,
        copied: HashSet::new(),
        large,
        large_kept: HashSet::new(),
        large_room: None,
    };
    let copied = copier.copy_live(checkpoints, limits, limits.history_bytes.max(free / SHARE_OF_FREE_SPACE));
    let Copier { large_kept, .. } = copier;
    let size = copied.inspect_err(|_| drop(disk::remove(&new)))?;
    large.remove_all_but(&large_kept);
    fs::write(new.join("collected"), (size + large.size()).to_le_bytes()).doing("write to", &new)?;
    fs::rename(&current, &old).doing("replace", &current)?;
    fs::rename(&new, &current).or_else(|_| fs::rename(&old, &current)).doing("replace", &current)?;
    disk::remove(&old).doing("remove", &old)
}

struct Copier<'a> {
    from: Store,
    to: Store,
    /// Each with whether it is a folder.
    copied: HashSet<(Hash, bool)>,
    large: &'a LargeFiles,
    large_kept: HashSet<Hash>,
    /// None while everything is kept.
    large_room: Option<u64>,
}

impl Copier<'_> {
    /// Copies the latest scan, then checkpoints from the newest back until history is full, and drops the rest.
    fn copy_live(&mut self, checkpoints: &Checkpoints, limits: Limits, room_for_large: u64) -> Result<u64> {
        let scan = Data::load_scan(&self.from);
        scan.iter().try_for_each(|scan| self.copy_tree(scan.dir.hash))?;
        let (mut all, mut ceiling) = (checkpoints.list()?, None);
        all.sort_by_key(|checkpoint| checkpoint.held_by.is_none());
        let always_kept = ALWAYS_KEPT + all.iter().filter(|checkpoint| checkpoint.held_by.is_some()).count();
        for (index, checkpoint) in all.into_iter().enumerate() {
            if index == always_kept {
                (ceiling, self.large_room) =
                    (Some(self.to.size() + limits.history_bytes), Some(room_for_large));
            }
            if ceiling.is_some_and(|ceiling| self.to.size() > ceiling) {
                checkpoints.remove(checkpoint.id)?;
                continue;
            }
            let edits = checkpoints.edits(checkpoint.id).unwrap_or_default();
            for entry in edits.entries() {
                self.copy_file(&entry)?;
                self.keep_if_large(&entry);
            }
            let trees = [Some(checkpoint.start), checkpoint.end];
            trees
                .iter()
                .flatten()
                .filter_map(|tree| Hash::parse(tree))
                .try_for_each(|tree| self.copy_tree(tree))?;
            self.to.flush()?;
        }
        self.to.sync()?;
        // Finding damage in the old store withdraws its cache.
        if let Some(scan) = scan.filter(|_| self.from.cache_path().exists()) {
            Data::save_scan(&self.to, &scan);
        }
        Ok(self.to.size())
    }

    fn copy_tree(&mut self, tree: Hash) -> Result<()> {
        let Some(node) = self.copied.insert((tree, true)).then(|| self.from.get(tree)).flatten() else {
            return Ok(());
        };
        let (files, dirs) = Dir::decode(&node).unwrap_or_default();
        files.iter().try_for_each(|(_, entry)| self.copy_file(entry))?;
        dirs.into_iter().try_for_each(|(_, child)| self.copy_tree(child))?;
        self.to.put(tree, &node)
    }

    fn copy_file(&mut self, entry: &Entry) -> Result<()> {
        let content = self.copied.insert((entry.hash, false)).then(|| self.from.get(entry.hash)).flatten();
        content.map_or(Ok(()), |content| self.to.put(entry.hash, &content))
    }

    fn keep_if_large(&mut self, entry: &Entry) {
        let fits = self.large_room.is_none_or(|room| entry.size <= room);
        if fits && self.large.find(entry.hash).is_some() && self.large_kept.insert(entry.hash) {
            self.large_room = self.large_room.map(|room| room - entry.size);
        }
    }
}
