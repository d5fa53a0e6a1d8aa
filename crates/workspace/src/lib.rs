//! Trees of files: digests, checkpoints and isolated copies.
//!
//! A [`Tree`] is a Merkle tree of Collie's own and not of git's, so it is exact to the byte, needs no
//! repository, and takes nested repositories for plain folders. Only [`Workspace::apply`] writes to the
//! user's files, and nothing writes to their `.git`. Every call blocks.

mod apply;
mod checkpoint;
mod codec;
mod copy;
mod crew;
mod data;
mod disk;
mod error;
mod folder;
mod git;
mod identity;
mod ignored;
mod limits;
mod name;
mod node;
mod patch;
mod scan;
mod store;
mod tree;
mod workspace;

pub use apply::Applied;
pub use checkpoint::{Checkpoint, CheckpointId};
pub use copy::{Packages, Scratch, isolate, remove_orphaned_copies};
pub use error::{Error, Result};
pub use identity::Identity;
pub use ignored::Touched;
pub use node::{Entry, Hash, Kind};
pub use patch::FileStat;
pub use tree::{Change, Tree};
pub use workspace::{Workspace, find_root};
