//! Content by hash, in two files that only grow: `objects` holds the bytes, and `index` a record of
//! hash, offset and length for each. Bytes are written before their record, under a lock, so a writer
//! that is killed leaves at worst some bytes that nothing points to.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasherDefault, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use collie_host::disk::{Advisory, Positioned};
use parking_lot::Mutex;

use crate::codec::{Reader, put_u64};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::node::{Dir, Hash};

const RECORD: u64 = 48;
const BATCH_BYTES: usize = 1 << 20;
/// As a length, withdraws the earlier records of a hash.
const DAMAGED: u64 = u64::MAX;

pub(crate) struct Store {
    dir: PathBuf,
    objects: File,
    index: File,
    state: Mutex<State>,
}

type ByHash<T> = HashMap<Hash, T, BuildHasherDefault<AlreadyHashed>>;

#[derive(Default)]
struct State {
    /// Offset and length. Read on first use, since a scan that finds no change needs none of it.
    places: ByHash<(u64, u64)>,
    index_bytes_read: u64,
    batch: Vec<u8>,
    places_in_batch: ByHash<(u64, u64)>,
}

#[derive(Default)]
struct AlreadyHashed(u64);

impl Hasher for AlreadyHashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = Reader(bytes).u64().unwrap_or_default();
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

impl Store {
    pub fn open(dir: &Path) -> Result<Self> {
        disk::create_private_dirs(dir).doing("create", dir)?;
        let open = |name| disk::open_or_create(&dir.join(name)).doing("open", dir);
        Ok(Self {
            dir: dir.into(),
            objects: open("objects")?,
            index: open("index")?,
            state: Mutex::default(),
        })
    }

    /// The scan cache vouches that its files are stored, so it lives and dies with the store.
    pub fn cache_path(&self) -> PathBuf {
        self.dir.join("scan")
    }

    pub fn size(&self) -> u64 {
        self.objects.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn records(&self) -> u64 {
        self.index.metadata().map_or(0, |metadata| metadata.len() / RECORD)
    }

    /// Nothing can read `bytes` back until [`Store::flush`].
    pub fn put(&self, hash: Hash, bytes: &[u8]) -> Result<()> {
        let mut state = self.state.lock();
        if state.index_bytes_read == 0 && state.places_in_batch.is_empty() {
            self.catch_up(&mut state).doing("read", &self.dir)?;
        }
        if state.places.contains_key(&hash) || state.places_in_batch.contains_key(&hash) {
            return Ok(());
        }
        let place = (state.batch.len() as u64, bytes.len() as u64);
        state.places_in_batch.insert(hash, place);
        state.batch.extend_from_slice(bytes);
        if state.batch.len() < BATCH_BYTES { Ok(()) } else { self.write_batch(&mut state) }
    }

    pub fn flush(&self) -> Result<()> {
        self.write_batch(&mut self.state.lock())
    }

    pub fn sync(&self) -> Result<()> {
        self.flush()?;
        self.objects.sync_data().and_then(|()| self.index.sync_data()).doing("write to", &self.dir)
    }

    pub fn has(&self, hash: Hash) -> bool {
        self.place(hash).is_some()
    }

    /// `None` if it was never stored, or a power cut damaged it. The next scan then stores it again.
    pub fn get(&self, hash: Hash) -> Option<Vec<u8>> {
        let (offset, length) = self.place(hash)?;
        let plausible = length <= BATCH_BYTES as u64 || length <= self.size();
        let mut bytes = vec![0; if plausible { length as usize } else { 0 }];
        if self.objects.read_exact_at(&mut bytes, offset).is_ok() && Hash::of(&bytes) == hash {
            return Some(bytes);
        }
        let _ = std::fs::remove_file(self.cache_path());
        let mut state = self.state.lock();
        state.places_in_batch.insert(hash, (0, DAMAGED));
        let _ = self.write_batch(&mut state);
        None
    }

    /// Stores the folders of a tree, whose files are stored already.
    pub fn put_tree(&self, dir: &Dir) -> Result<()> {
        if !self.has(dir.hash) {
            dir.dirs.iter().try_for_each(|(_, child)| self.put_tree(child))?;
            self.put(dir.hash, &dir.encode())?;
        }
        Ok(())
    }

    pub fn get_tree(&self, hash: Hash) -> Option<Arc<Dir>> {
        let (files, dirs) = Dir::decode(&self.get(hash)?)?;
        let dirs = dirs.into_iter().map(|(name, hash)| Some((name, self.get_tree(hash)?)));
        Some(Arc::new(Dir { hash, files, dirs: dirs.collect::<Option<_>>()? }))
    }

    fn place(&self, hash: Hash) -> Option<(u64, u64)> {
        let mut state = self.state.lock();
        if !state.places.contains_key(&hash) {
            self.catch_up(&mut state).ok()?;
        }
        state.places.get(&hash).copied()
    }

    /// Reads the records that were added since the last look, by this process or another.
    fn catch_up(&self, state: &mut State) -> io::Result<()> {
        let end = self.index.metadata()?.len() / RECORD * RECORD;
        let mut records = vec![0; end.saturating_sub(state.index_bytes_read) as usize];
        self.index.read_exact_at(&mut records, state.index_bytes_read)?;
        state.places.reserve(records.len() / RECORD as usize);
        let mut reader = Reader(&records);
        while let (Some(hash), Some(offset), Some(length)) = (reader.array(), reader.u64(), reader.u64()) {
            match length {
                DAMAGED => state.places.remove(&Hash(hash)),
                _ => state.places.insert(Hash(hash), (offset, length)),
            };
        }
        state.index_bytes_read = end;
        Ok(())
    }

    fn write_batch(&self, state: &mut State) -> Result<()> {
        if state.places_in_batch.is_empty() {
            return Ok(());
        }
        self.index.hold().doing("lock", &self.dir)?;
        let written = self.append(state);
        let _ = self.index.release();
        written.doing("write to", &self.dir)
    }

    fn append(&self, state: &mut State) -> io::Result<()> {
        self.catch_up(state)?;
        let start = self.objects.metadata()?.len();
        self.objects.write_all_at(&state.batch, start)?;
        let mut records = Vec::new();
        for (hash, (offset, length)) in &state.places_in_batch {
            records.extend_from_slice(&hash.0);
            put_u64(&mut records, start + offset);
            put_u64(&mut records, *length);
        }
        // This also overwrites any part of a record that a killed writer left.
        self.index.write_all_at(&records, state.index_bytes_read)?;
        state.batch.clear();
        state.places_in_batch.clear();
        self.catch_up(state)
    }
}
