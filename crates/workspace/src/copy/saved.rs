//! Trees that are kept for as long as their folder is, whatever becomes of the workspaces that they came from.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::node::{Entry, Hash};
use crate::store::Store;
use crate::tree::Tree;

/// The content of a larger file is not kept.
const MAX_KEPT: u64 = 8 << 20;

pub struct SavedTrees(Store);

impl SavedTrees {
    pub fn open(folder: &Path) -> Result<Self> {
        Store::open(folder).map(Self)
    }

    /// Keeps `tree`, with as much of its content as `read` gives.
    pub fn keep(&self, tree: &Tree, read: impl Fn(&Entry) -> Option<Vec<u8>>) -> Result<()> {
        for (_, entry) in tree.files().filter(|(_, entry)| entry.size <= MAX_KEPT && !self.0.has(entry.hash))
        {
            if let Some(content) = read(&entry) {
                self.0.put(entry.hash, &content)?;
            }
        }
        self.0.put_tree(&tree.top)?;
        self.0.sync()
    }

    pub fn load(&self, digest: &str) -> Result<Tree> {
        let top = Hash::parse(digest).and_then(|hash| self.0.get_tree(hash));
        Ok(Tree { top: top.ok_or_else(|| Error::UnknownTree(digest.into()))?, outside: Arc::default() })
    }

    pub fn read(&self, entry: &Entry) -> Option<Vec<u8>> {
        self.0.get(entry.hash)
    }
}
