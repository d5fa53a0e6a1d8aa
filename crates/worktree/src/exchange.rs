//! Takes changes from a worktree to its checkout, and from the checkout to the worktree.

use std::time::{SystemTime, UNIX_EPOCH};

use collie_workspace::{Applied, Change, Entry, FileStat, Kind, Tree};

use crate::compare::{Comparison, Version};
use crate::error::Result;
use crate::record::{Exchange, Worktree};

#[derive(Debug, Default)]
pub struct BroughtHome {
    /// What was written to the checkout.
    pub files: Vec<FileStat>,
    /// If there are any, nothing was written.
    pub conflicts: Vec<String>,
    /// Files in which the worktree dropped the user's uncommitted edits. The checkout keeps those.
    pub left: Vec<String>,
    /// Ignored files that were made or changed in the worktree. They stay there.
    pub ignored: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Update {
    /// What was written to the worktree.
    pub files: Vec<FileStat>,
    /// Those of them that now hold conflict markers.
    pub marked: Vec<String>,
    /// Files that both sides changed and that cannot hold markers. They were left as they are.
    pub unmerged: Vec<String>,
}

impl Worktree {
    /// Merges the worktree's change into the checkout's files, whole or not at all. Nothing is staged or committed.
    pub fn bring_home(&mut self) -> Result<BroughtHome> {
        let _turn = self.worktrees.take_turn()?;
        self.reload()?;
        let comparison = self.compare()?;
        let Comparison { checkout, own, due, left, .. } = &comparison;
        if !comparison.conflicting.is_empty() {
            return Ok(BroughtHome { conflicts: comparison.conflicts(), ..BroughtHome::default() });
        }
        let new_base = own.files.clone();
        let exchange = self.prepare(&comparison, true, due, &new_base)?;
        let files = comparison.diffstat(due)?;
        let label = format!("worktree {} brought home", self.name());
        if !due.is_empty()
            && let Applied::Conflicts(conflicts) =
                checkout.workspace.apply(due, &own.workspace, &exchange.session, &label)?
        {
            return Ok(BroughtHome { conflicts, ..BroughtHome::default() });
        }
        self.record.marked.clear();
        self.conclude(&comparison, exchange, &new_base)?;
        Ok(BroughtHome {
            files,
            conflicts: Vec::new(),
            left: left.clone(),
            ignored: self.changed_ignored(own),
        })
    }

    /// Merges what the checkout has changed since into the worktree's files, with markers where they conflict.
    pub fn update(&mut self) -> Result<Update> {
        let _turn = self.worktrees.take_turn()?;
        self.reload()?;
        let comparison = self.compare()?;
        let Comparison { checkout, own, base, .. } = &comparison;
        let (mut update, mut due) = (Update::default(), Vec::new());
        for Change { path, before, after } in base.diff(&checkout.files) {
            let versions = [before, own.files.get(&path), after];
            let mut merged = comparison.merge(versions, checkout)?;
            if merged.is_none() {
                merged = self.mark_conflicts(&comparison, versions)?.map(Some);
                (if merged.is_some() { &mut update.marked } else { &mut update.unmerged }).push(path.clone());
            }
            due.extend(merged.filter(|merged| *merged != versions[1]).map(|after| Change {
                path,
                before: versions[1],
                after,
            }));
        }
        let new_base = checkout.files.with(update.unmerged.iter().map(|path| (path.clone(), base.get(path))));
        let exchange = self.prepare(&comparison, false, &due, &new_base)?;
        update.files = comparison.diffstat(&due)?;
        if !due.is_empty()
            && let Applied::Conflicts(unmerged) = own.workspace.apply(
                &due,
                &checkout.workspace,
                &exchange.session,
                "update from the checkout",
            )?
        {
            return Ok(Update { unmerged, ..Update::default() });
        }
        self.record.marked.extend(update.marked.iter().cloned());
        self.conclude(&comparison, exchange, &new_base)?;
        Ok(update)
    }

    /// `None` where one side has deleted the file, or it is not text.
    fn mark_conflicts(
        &self,
        comparison: &Comparison,
        [base, own, checkout]: [Version; 3],
    ) -> Result<Option<Entry>> {
        let text = |version: Version| comparison.read(&version.filter(|entry| entry.kind != Kind::Symlink)?);
        let old = if base.is_some() { text(base) } else { Some(Vec::new()) };
        let (Some(like), Some(old), Some(ours), Some(theirs)) = (own, old, text(own), text(checkout)) else {
            return Ok(None);
        };
        let versions = [("worktree", &ours[..]), ("before", &old[..]), ("checkout", &theirs[..])];
        let marked = self.git().merge_with_markers(versions, &self.data)?;
        Ok(marked.map(|content| comparison.checkout.workspace.store(&content, &like)).transpose()?)
    }

    /// Saves the trees that an exchange will refer to, before any file is written.
    fn prepare(
        &self,
        comparison: &Comparison,
        went_home: bool,
        due: &[Change],
        new_base: &Tree,
    ) -> Result<Exchange> {
        let before = &comparison.base;
        let after = before.with(due.iter().map(|change| (change.path.clone(), new_base.get(&change.path))));
        for tree in [before, &after, new_base] {
            comparison.saved.keep(tree, |entry| comparison.read(entry))?;
        }
        let moment = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        Ok(Exchange {
            went_home,
            session: format!("worktree-{moment:x}"),
            before: before.digest(),
            after: after.digest(),
            head: self.git().head_of(&self.record.registered_as),
        })
    }

    /// A crash before this leaves changes that are on both sides, which the next merge takes for done.
    fn conclude(&mut self, comparison: &Comparison, exchange: Exchange, new_base: &Tree) -> Result<()> {
        self.record.exchanges = comparison.standing.iter().cloned().chain([exchange]).collect();
        self.record.base = new_base.digest();
        self.save()
    }
}
