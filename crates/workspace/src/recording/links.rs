//! Files with several names. A write through one name changes them all, so all have to be saved.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use collie_host::disk::Stamp;

use super::RecordingState;
use crate::state::PathStatus;

#[derive(Default)]
pub(super) struct Links {
    /// Paths of the workspace, by inode.
    names: HashMap<u64, BTreeSet<String>>,
    /// The whole folder has been searched, which is put off until a file with several names is written.
    is_listed: bool,
}

impl RecordingState {
    /// Notes that the file at `from` is about to be at `to` as well.
    pub(super) fn will_link(&mut self, from: &Path, to: &Path) {
        let names = [from, to].map(|path| self.workspace.inside(path));
        let is_recorded = |path: &String| self.generated.around(&self.workspace, &self.found, path).is_none();
        let names: Vec<String> = names.into_iter().flatten().filter(is_recorded).collect();
        if let Some(stamp) = (!names.is_empty()).then(|| Stamp::at(from).ok()).flatten() {
            self.links.names.entry(stamp.inode).or_default().extend(names);
        }
    }

    /// The workspace's names for the file at `path`, if it has more than one. `is_recorded` says that `path` is one.
    pub(super) fn names_of(&mut self, path: &Path, is_recorded: bool) -> Vec<String> {
        let stamp = (is_recorded || !self.links.names.is_empty()).then(|| Stamp::at(path).ok()).flatten();
        let Some(stamp) = stamp.filter(|stamp| stamp.links > 1 && path.is_file()) else { return Vec::new() };
        if is_recorded && !std::mem::replace(&mut self.links.is_listed, true) {
            for (name, status) in self.list().found {
                if let PathStatus::File { stamp, .. } = status {
                    self.links.names.entry(stamp.inode).or_default().insert(name);
                }
            }
        }
        let is_still_it = |name: &&String| matches!(self.workspace.status(name), PathStatus::File { stamp: now, .. } if now.inode == stamp.inode);
        self.links.names.get(&stamp.inode).into_iter().flatten().filter(is_still_it).cloned().collect()
    }
}
