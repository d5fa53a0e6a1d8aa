//! Reads git's index file, versions 2 to 4. Running git for this would take longer than a small scan.

use std::ops::Range;

use super::Repository;
use crate::codec::Reader;
use crate::disk::{self, SECOND, Stamp};
use crate::name;

pub(crate) struct Index {
    bytes: Vec<u8>,
    paths: String,
    pub items: Vec<Item>,
    /// False in mid-merge and for a split index, when the items are not simply one for each file.
    pub is_plain: bool,
    /// Whether nothing was staged since the items were last read from a tree or written as one.
    pub is_committed: bool,
}

pub(crate) struct Item {
    path: Range<usize>,
    folder_length: usize,
    object: Range<usize>,
    pub mode: u32,
    /// With size and inode cut to 32 bits.
    stamp: Stamp,
    /// A sparse checkout leaves it out.
    pub is_skipped: bool,
}

impl Item {
    /// Git records a size of 0 when it does not know.
    pub fn may_have_size(&self, size: u64) -> bool {
        [0, size & 0xffff_ffff].contains(&self.stamp.size)
    }

    /// Whether a file with this stamp is sure to be as it was when the index was `written`.
    pub fn is_unchanged_file(&self, stamp: Stamp, written: u64) -> bool {
        let cut = Stamp { size: stamp.size & 0xffff_ffff, inode: stamp.inode & 0xffff_ffff, ..stamp };
        cut == self.stamp && (1..written).contains(&stamp.ctime)
    }
}

impl Index {
    pub fn read(repository: &Repository) -> Option<Self> {
        Self::parse(disk::read_or_empty(&repository.index_path()), repository.hash_length())
    }

    pub fn tracked_paths(repository: &Repository) -> Vec<String> {
        match Self::read(repository) {
            Some(index) if index.is_plain => index.items.iter().map(|item| index.path(item).into()).collect(),
            Some(_) => {
                let listed = repository.run(&["ls-files", "-z"], b"").unwrap_or_default();
                name::from_bytes(&listed).split_terminator('\0').map(String::from).collect()
            }
            None => Vec::new(),
        }
    }

    pub fn path(&self, item: &Item) -> &str {
        &self.paths[item.path.clone()]
    }

    pub fn find(&self, path: &str) -> Option<&Item> {
        let wanted = name::to_bytes(path);
        let at = self.items.binary_search_by(|item| name::to_bytes(self.path(item)).cmp(&wanted));
        self.items.get(at.ok()?)
    }

    pub fn folder(&self, item: &Item) -> &str {
        &self.path(item)[..item.folder_length]
    }

    pub fn object(&self, item: &Item) -> String {
        hex::encode(&self.bytes[item.object.clone()])
    }

    fn parse(bytes: Vec<u8>, hash_length: usize) -> Option<Self> {
        let word = |reader: &mut Reader| reader.array().map(u32::from_be_bytes);
        let half = |reader: &mut Reader| reader.array().map(u16::from_be_bytes);
        let mut reader = Reader(bytes.strip_prefix(b"DIRC")?);
        let version = word(&mut reader).filter(|version| (2..=4).contains(version))?;
        let count = word(&mut reader)? as usize;
        let mut items = Vec::with_capacity(count.min(bytes.len() / 64));
        let (mut paths, mut path, mut is_plain) = (String::with_capacity(bytes.len() / 2), Vec::new(), true);
        for _ in 0..count {
            let start = bytes.len() - reader.0.len();
            let mut words = [0; 10];
            for slot in &mut words {
                *slot = u64::from(word(&mut reader)?);
            }
            let [ctime, ctime_rest, mtime, mtime_rest, _device, inode, mode, _user, _group, size] = words;
            reader.take(hash_length)?;
            let flags = half(&mut reader)?;
            let more_flags = if flags & 0x4000 == 0 { 0 } else { half(&mut reader)? };
            is_plain &= flags & 0x3000 == 0;
            let shared = if version == 4 { path.len().checked_sub(varint(&mut reader)?)? } else { 0 };
            let rest = std::ffi::CStr::from_bytes_until_nul(reader.0).ok()?.to_bytes();
            path.truncate(shared);
            path.extend_from_slice(reader.take(rest.len())?);
            let length = bytes.len() - reader.0.len() - start;
            reader.take(if version == 4 { 1 } else { 8 - length % 8 })?;
            let path_start = paths.len();
            paths.push_str(&name::from_bytes(&path));
            items.push(Item {
                path: path_start..paths.len(),
                folder_length: paths.as_bytes()[path_start..]
                    .iter()
                    .rposition(|byte| *byte == b'/')
                    .unwrap_or(0),
                object: start + 40..start + 40 + hash_length,
                mode: mode as u32,
                stamp: Stamp {
                    size,
                    mtime: mtime * SECOND + mtime_rest,
                    ctime: ctime * SECOND + ctime_rest,
                    inode,
                },
                is_skipped: more_flags & 0x4000 != 0,
            });
        }
        let mut is_committed = false;
        while reader.0.len() > hash_length {
            let extension = reader.take(4)?;
            let length = word(&mut reader)? as usize;
            let content = reader.take(length)?;
            is_plain &= extension != b"link";
            // The top folder comes first, with a count of -1 once anything in it has changed.
            is_committed |= extension == b"TREE" && !content.starts_with(b"\0-");
        }
        Some(Self { bytes, paths, items, is_plain, is_committed })
    }
}

/// Git's offset encoding, in which each further byte also adds one.
fn varint(reader: &mut Reader) -> Option<usize> {
    let mut byte = reader.byte()?;
    let mut value = usize::from(byte & 0x7f);
    while byte & 0x80 != 0 {
        byte = reader.byte()?;
        value = value.checked_add(1)?.checked_mul(128)? | usize::from(byte & 0x7f);
    }
    Some(value)
}
