//! A tree together with the stamps that its files had on disk, and the cache file that keeps both.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crate::codec::{Reader, put_count, put_str, put_u64};
use crate::disk::Stamp;
use crate::node::{self, Dir, Entry, Hash, Named, find, position};

const MAGIC: &[u8] = b"collie folders 1\n";

/// Why a name in a folder is not in the tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Omitted {
    Ignored = 0,
    Unreadable = 1,
    PastCap = 2,
}

/// What a scan's choice of names in one folder rested on, besides the folder's own stamp.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Basis {
    pub rules: u64,
    /// Zero unless some name matched a rule, so that it mattered what git tracks.
    pub tracked: u64,
    pub has_ignore_file: bool,
    pub has_repository: bool,
    /// It holds a mark, such as `pyvenv.cfg`, that makes it ignored.
    pub marked: bool,
    /// It is marked and nothing in it is tracked, so the scan did not go in.
    pub sealed: bool,
    /// A rule ignores it, but something in it is tracked.
    pub entered_for_tracked: bool,
}

pub(crate) struct Folder {
    pub stamp: Stamp,
    pub basis: Basis,
    pub dir: Arc<Dir>,
    /// One for each of `dir.files`.
    pub stamps: Vec<Stamp>,
    /// Those with no file of the tree in them too.
    pub folders: Named<Arc<Folder>>,
    pub omitted: Named<Omitted>,
    /// How many files and folders lie below.
    pub weight: usize,
}

impl Folder {
    pub fn new(
        stamp: Stamp,
        basis: Basis,
        dir: Arc<Dir>,
        stamps: Vec<Stamp>,
        folders: Named<Arc<Folder>>,
        omitted: Named<Omitted>,
    ) -> Arc<Self> {
        let weight = stamps.len() + folders.iter().map(|(_, folder)| 1 + folder.weight).sum::<usize>();
        Arc::new(Self { stamp, basis, dir, stamps, folders, omitted, weight })
    }

    pub fn file(&self, name: &str) -> Option<(Entry, Stamp)> {
        position(&self.dir.files, name).map(|index| (self.dir.files[index].1, self.stamps[index]))
    }

    pub fn descend(&self, path: &str) -> Option<&Folder> {
        let mut names = path.split('/').filter(|name| !name.is_empty());
        names.try_fold(self, |folder, name| find(&folder.folders, name).map(|child| &**child))
    }

    /// Writes the cache file, with `header` for the caller's own use.
    pub fn save(&self, path: &Path, header: &[u8]) -> io::Result<()> {
        let mut out = Vec::with_capacity(256 + header.len() + self.weight * 112);
        out.extend_from_slice(MAGIC);
        put_u64(&mut out, header.len() as u64);
        out.extend_from_slice(header);
        self.encode(&mut out);
        let checksum = Hash::of(&out);
        out.extend_from_slice(&checksum.0);
        let draft = path.with_extension("new");
        // Replacing a file makes ext4 start writing the new one out at once, which a cache is not worth.
        let _ = fs::remove_file(&draft);
        fs::File::create_new(&draft)?.write_all(&out)?;
        let _ = fs::remove_file(path);
        fs::rename(draft, path)
    }

    /// `None` for a file that is missing, damaged or of another version.
    pub fn load(path: &Path) -> Option<(Arc<Folder>, Vec<u8>)> {
        let bytes = fs::read(path).ok()?;
        let (body, checksum) = bytes.split_last_chunk::<32>()?;
        let mut reader = Reader(body.strip_prefix(MAGIC).filter(|_| Hash::of(body).0 == *checksum)?);
        let header_length = reader.u64()? as usize;
        let header = reader.take(header_length)?.to_vec();
        Some((Self::decode(&mut reader)?, header))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        let Basis { rules, tracked, has_ignore_file, has_repository, marked, sealed, entered_for_tracked } =
            self.basis;
        out.extend_from_slice(&self.stamp.to_bytes());
        put_u64(out, rules);
        put_u64(out, tracked);
        out.extend([has_ignore_file, has_repository, marked, sealed, entered_for_tracked].map(u8::from));
        out.extend_from_slice(&self.dir.hash.0);
        node::put_files(out, &self.dir.files);
        put_count(out, self.stamps.len());
        for stamp in &self.stamps {
            out.extend_from_slice(&stamp.to_bytes());
        }
        put_count(out, self.omitted.len());
        for (name, why) in &self.omitted {
            put_str(out, name);
            out.push(*why as u8);
        }
        put_count(out, self.folders.len());
        for (name, folder) in &self.folders {
            put_str(out, name);
            folder.encode(out);
        }
    }

    fn decode(reader: &mut Reader) -> Option<Arc<Self>> {
        let read_stamp = |reader: &mut Reader| {
            Some(Stamp {
                size: reader.u64()?,
                mtime: reader.u64()?,
                ctime: reader.u64()?,
                inode: reader.u64()?,
            })
        };
        let (stamp, rules, tracked) = (read_stamp(reader)?, reader.u64()?, reader.u64()?);
        let [has_ignore_file, has_repository, marked, sealed, entered_for_tracked] =
            reader.array()?.map(|flag| flag != 0);
        let basis =
            Basis { rules, tracked, has_ignore_file, has_repository, marked, sealed, entered_for_tracked };
        let hash = Hash(reader.array()?);
        let files = node::read_files(reader)?;
        let stamps = reader.list(read_stamp).filter(|stamps| stamps.len() == files.len())?;
        let reasons = [Omitted::Ignored, Omitted::Unreadable, Omitted::PastCap];
        let omitted =
            reader.list(|reader| Some((reader.str()?.into(), *reasons.get(usize::from(reader.byte()?))?)))?;
        let folders = reader.list(|reader| Some((reader.str()?.into(), Self::decode(reader)?)))?;
        let dir = Arc::new(Dir { hash, files, dirs: dirs_of(&folders) });
        Some(Self::new(stamp, basis, dir, stamps, folders, omitted))
    }
}

pub(crate) fn dirs_of(folders: &Named<Arc<Folder>>) -> Named<Arc<Dir>> {
    let filled = folders.iter().filter(|(_, folder)| !folder.dir.is_empty());
    filled.map(|(name, folder)| (name.clone(), folder.dir.clone())).collect()
}

/// Whether a walk handed back the very folders that it was given, so that nothing below changed.
pub(crate) fn are_same(old: &Named<Arc<Folder>>, new: &Named<Arc<Folder>>) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(a, b)| Arc::ptr_eq(&a.1, &b.1))
}
