//! Trees of files: digests, checkpoints and isolated copies.
//!
//! A [`Tree`] is a Merkle tree of Collie's own and not of git's, so it is exact to the byte, needs no
//! repository, and takes nested repositories for plain folders. A [`Recording`] tells one run's changes
//! from other people's, and saves what they destroy. Only [`Workspace::apply`] and an undo write to the user's
//! files. Every call blocks.

mod apply;
mod bookmark;
mod checkpoint;
mod codec;
mod content;
mod copy;
mod data;
mod disk;
mod edits;
mod error;
mod folder;
mod garbage;
mod git;
mod identity;
mod ignored;
mod large;
mod limits;
mod merge;
mod moved;
mod name;
mod node;
mod other_core;
mod own_changes;
mod parallel;
mod patch;
mod recording;
mod recover;
mod scan;
mod state;
mod store;
mod tree;
mod undo;
mod usage;
mod workspace;
mod write;

pub use apply::Applied;
pub use bookmark::Bookmark;
pub use checkpoint::{Checkpoint, CheckpointId, runs_undone_by};
pub use copy::{
    Packages, SavedTrees, Scratch, isolate, remove_orphaned_copies, repoint_package_map, stray_copies,
};
pub use disk::{Lock, copy_file, open_or_create};
pub use error::{Error, IoContext, Result};
pub use git::{CommitTrees, Repository};
pub use identity::Identity;
pub use ignored::{Purpose, Touched};
pub use merge::merge;
pub use moved::{Moved, removed_worktrees};
pub use node::{Entry, Hash, Kind};
pub use other_core::{ParentCore, beside};
pub use own_changes::OwnChanges;
pub use patch::FileStat;
pub use recording::{Account, Recorder, Recording, Unwatched, Writer};
pub use tree::{Change, Tree};
pub use undo::{PutBack, Undo, Undone};
pub use usage::{Stored, bytes_on_disk, is_made_by_a_tool};
pub use workspace::{Workspace, find_root};
