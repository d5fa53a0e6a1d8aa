//! What is at one path on disk: nothing, a folder, or a file with its content and mode.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::{self, Stamp};
use crate::node::{Entry, Hash, Kind};

/// A mode is `None` where it was never seen, as for a file that is known only from a tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Absent,
    Folder {
        mode: Option<u32>,
    },
    /// `modified` is in nanoseconds since 1970.
    File {
        entry: Entry,
        mode: Option<u32>,
        modified: Option<u64>,
    },
}

impl State {
    pub fn of(entry: Option<Entry>) -> Self {
        entry.map_or(Self::Absent, |entry| Self::File { entry, mode: None, modified: None })
    }

    pub fn entry(self) -> Option<Entry> {
        match self {
            Self::File { entry, .. } => Some(entry),
            _ => None,
        }
    }

    pub fn mode(self) -> Option<u32> {
        match self {
            Self::File { mode, .. } | Self::Folder { mode } => mode,
            Self::Absent => None,
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Self::Folder { .. })
    }

    /// Times do not count, and a mode that is not known matches any.
    pub fn is_same(self, other: Self) -> bool {
        let modes_differ = self.mode().zip(other.mode()).is_some_and(|(ours, theirs)| ours != theirs);
        (self.entry(), self.is_folder()) == (other.entry(), other.is_folder()) && !modes_differ
    }
}

/// What one `stat` shows of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathStatus {
    /// Also a socket, a FIFO or a device, none of which holds anything to lose.
    Absent,
    /// A folder above it cannot be entered.
    Closed,
    Folder {
        mode: u32,
        inode: u64,
    },
    File {
        kind: Kind,
        mode: u32,
        stamp: Stamp,
    },
}

impl PathStatus {
    pub fn at(path: &Path) -> Self {
        Self::of(disk::stat_at(path))
    }

    pub fn of(stat: io::Result<disk::Stat>) -> Self {
        match stat {
            Ok(stat) => match (disk::kind_of(&stat), disk::mode_of(&stat), Stamp::of(&stat)) {
                (Some(kind), mode, stamp) => Self::File { kind, mode, stamp },
                (None, mode, Stamp { inode, .. }) if disk::is_folder(&stat) => Self::Folder { mode, inode },
                _ => Self::Absent,
            },
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Self::Closed,
            Err(_) => Self::Absent,
        }
    }

    pub fn size(self) -> u64 {
        if let Self::File { stamp, .. } = self { stamp.size } else { 0 }
    }

    /// The state, given the content of a file.
    pub fn holding(self, entry: Entry) -> State {
        match self {
            Self::Absent => State::Absent,
            Self::Closed => State::of(Some(entry)),
            Self::Folder { mode, .. } => State::Folder { mode: Some(mode) },
            Self::File { mode, stamp, .. } => {
                State::File { entry, mode: Some(mode), modified: Some(stamp.mtime) }
            }
        }
    }

    /// What a file keeps when it is moved, and loses when it is written.
    pub fn identity(self) -> Option<Hash> {
        self.unread().entry().map(|entry| entry.hash)
    }

    /// The state without reading a file. Its hash then names no content, but changes when the file is written.
    pub fn unread(self) -> State {
        let (kind, stamp) = match self {
            Self::File { kind, stamp, .. } => (kind, Stamp { ctime: 0, ..stamp }),
            _ => (Kind::File, Stamp::default()),
        };
        let hash = Hash(blake3::derive_key("collie unread file", &stamp.to_bytes()));
        self.holding(Entry { kind, size: stamp.size, hash })
    }
}
