//! The nodes of a Merkle tree, and the bytes that they are hashed and stored as.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::codec::{Reader, put_count, put_str, put_u64};

/// A BLAKE3 hash. It prints as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[display("{}", hex::encode(_0))]
pub struct Hash(#[serde(with = "hex")] pub(crate) [u8; 32]);

impl Hash {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        hex::decode(text).ok()?.try_into().ok().map(Self)
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    File = 0,
    Executable = 1,
    /// Its content is the link's target.
    Symlink = 2,
}

/// One file of a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub size: u64,
    pub hash: Hash,
}

impl Entry {
    pub(crate) fn of(kind: Kind, content: &[u8]) -> Self {
        Self { kind, size: content.len() as u64, hash: Hash::of(content) }
    }
}

/// Items sorted by name.
pub(crate) type Named<T> = Vec<(Box<str>, T)>;

pub(crate) fn position<T>(items: &Named<T>, name: &str) -> Option<usize> {
    items.binary_search_by(|(other, _)| (**other).cmp(name)).ok()
}

pub(crate) fn find<'a, T>(items: &'a Named<T>, name: &str) -> Option<&'a T> {
    position(items, name).map(|index| &items[index].1)
}

/// One folder of a tree. Only the top one may be empty.
pub(crate) struct Dir {
    pub hash: Hash,
    pub files: Named<Entry>,
    pub dirs: Named<Arc<Dir>>,
}

impl Dir {
    pub fn new(files: Named<Entry>, mut dirs: Named<Arc<Dir>>) -> Arc<Self> {
        dirs.retain(|(_, dir)| !dir.is_empty());
        let mut dir = Self { hash: Hash([0; 32]), files, dirs };
        dir.hash = Hash::of(&dir.encode());
        Arc::new(dir)
    }

    pub fn empty() -> Arc<Self> {
        Self::new(Vec::new(), Vec::new())
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.dirs.is_empty()
    }

    /// Digests in saved receipts rest on these bytes, so they never change.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(8 + 64 * (self.files.len() + self.dirs.len()));
        put_files(&mut out, &self.files);
        put_count(&mut out, self.dirs.len());
        for (name, dir) in &self.dirs {
            put_str(&mut out, name);
            out.extend_from_slice(&dir.hash.0);
        }
        out
    }

    /// The files, and the hashes of the folders, that [`Dir::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Option<(Named<Entry>, Named<Hash>)> {
        let mut reader = Reader(bytes);
        let files = read_files(&mut reader)?;
        Some((files, reader.list(|reader| Some((reader.str()?.into(), Hash(reader.array()?))))?))
    }
}

pub(crate) fn put_files(out: &mut Vec<u8>, files: &Named<Entry>) {
    put_count(out, files.len());
    for (name, entry) in files {
        put_str(out, name);
        out.push(entry.kind as u8);
        put_u64(out, entry.size);
        out.extend_from_slice(&entry.hash.0);
    }
}

pub(crate) fn read_files(reader: &mut Reader) -> Option<Named<Entry>> {
    reader.list(|reader| {
        let name = reader.str()?.into();
        let kind = *[Kind::File, Kind::Executable, Kind::Symlink].get(usize::from(reader.byte()?))?;
        Some((name, Entry { kind, size: reader.u64()?, hash: Hash(reader.array()?) }))
    })
}
