//! Splits what differs from the start into the run's own change and other people's.

use super::{Recording, RecordingState};
use crate::edits::{Edit, Edits};
use crate::error::Result;
use crate::ignored::MadeByTools;
use crate::state::PathStatus;
use crate::{Change, Entry, Tree, name};

/// Who changed what, at one moment. Each list is sorted.
#[derive(Debug, Clone)]
pub struct Account {
    /// What the run's change is measured from.
    pub start: Tree,
    /// The start with the run's own change, and nobody else's.
    pub end: Tree,
    /// The files as they are.
    pub on_disk: Tree,
    /// The run's changes to ignored files, bar those that builds and tests make in passing.
    pub ignored: Vec<Change>,
    /// Files that only someone else changed.
    pub others: Vec<String>,
    /// Files that the run changed and someone else did too.
    pub shared: Vec<String>,
    /// Those of `shared` in which both edited the same lines, so that `end` has some of the other's work.
    pub tangled: Vec<String>,
    /// Files that changed during an unwatched command, or while someone else had them open too. They count as the run's, and may be someone else's.
    pub unsure: Vec<String>,
}

/// One file's part in the run's change.
struct Share {
    start: Option<Entry>,
    end: Option<Entry>,
    is_shared: bool,
    is_tangled: bool,
}

impl Recording {
    /// Takes a new snapshot.
    pub fn account(&self) -> Result<Account> {
        self.notes().account()
    }

    /// Trusts that nothing has changed since the run found the files.
    pub fn account_at_start(&self) -> Account {
        let notes = self.notes();
        notes.account_for(notes.found.clone())
    }
}

impl RecordingState {
    pub(super) fn account(&mut self) -> Result<Account> {
        self.compare()?;
        self.settle_written()?;
        self.forget_histories_that_stand();
        let on_disk = self.workspace.snapshot_after(&self.found)?;
        // A folder can look generated and still not be ignored. Its files were skipped, and are the run's.
        let mut skipped = self.found.diff(&on_disk);
        let is_skipped = |path: &str| self.generated.covers(path) || self.is_unlisted(path);
        skipped.retain(|change| !self.edits.by_path.contains_key(&change.path) && is_skipped(&change.path));
        let mut found = Edits::default();
        found.add_found(skipped, true, |_| true);
        self.note(found.events().collect())?;
        Ok(self.account_for(on_disk))
    }

    /// Such a system deletes files of its own all the time. Only the loss of its whole folder is to be undone.
    fn forget_histories_that_stand(&mut self) {
        for folder in self.other_histories.iter().filter(|folder| self.workspace.path_of(folder).exists()) {
            self.edits.by_path.retain(|path, _| !name::is_within(path, folder));
        }
    }

    fn account_for(&self, on_disk: Tree) -> Account {
        let (ignored, others, shared, tangled, unsure) = Default::default();
        let (start, end) = (self.start.clone(), on_disk.clone());
        let mut account = Account { start, end, on_disk, ignored, others, shared, tangled, unsure };
        let (mut starts, mut ends, mut made_by_tools) = (Vec::new(), Vec::new(), MadeByTools::default());
        let only_inherited = self.inherited.keys().filter(|path| !self.edits.by_path.contains_key(*path));
        for path in self.edits.by_path.keys().chain(only_inherited) {
            let own = self.edits.by_path.get(path).map_or(&[][..], Vec::as_slice);
            let is_in_a_tree =
                [&self.start, &self.found, &account.on_disk].iter().any(|it| it.get(path).is_some());
            if !is_in_a_tree {
                let change = self.ignored_change(path, own, &mut made_by_tools);
                let is_unsure = change.is_some() && own.iter().any(|edit| !edit.is_sure);
                account.unsure.extend(is_unsure.then(|| path.clone()));
                account.ignored.extend(change);
                continue;
            }
            let edits: Vec<Edit> = self.inherited.get(path).into_iter().chain(own).copied().collect();
            let Some(share) = self.share(path, &edits, account.on_disk.get(path)) else { continue };
            account.shared.extend(share.is_shared.then(|| path.clone()));
            account.tangled.extend(share.is_tangled.then(|| path.clone()));
            account.unsure.extend(own.iter().any(|edit| !edit.is_sure).then(|| path.clone()));
            starts.extend((share.start != self.start.get(path)).then(|| (path.clone(), share.start)));
            ends.push((path.clone(), share.end));
        }
        starts.extend(self.ignored_before_other_runs(&account.on_disk));
        account.start = self.start.with(starts);
        let own = account.start.with(ends);
        let apart = own.diff(&account.on_disk);
        account.shared.sort();
        account.tangled.sort();
        let others = apart.iter().map(|change| change.path.clone());
        account.others = others.filter(|path| account.shared.binary_search(path).is_err()).collect();
        account.end = account.on_disk.with(apart.into_iter().map(|change| (change.path, change.before)));
        account
    }

    /// Takes the run's edits out of the file as it is, which leaves what others did, and then takes that out instead.
    /// So an edit that someone has since taken back is no part of the change. None if nothing of it is left.
    fn share(&self, path: &str, edits: &[Edit], on_disk: Option<Entry>) -> Option<Share> {
        let mut edits = edits.to_vec();
        // A file that is there and in no tree has become unreadable, and so has no entry to go by.
        if on_disk.is_none()
            && matches!(self.workspace.status(path), PathStatus::File { .. } | PathStatus::Closed)
        {
            edits.last_mut()?.after = None;
        }
        let (start, theirs) = (self.start.get(path), self.workspace.without(&edits, on_disk));
        let whole = Share { start, end: on_disk, is_shared: theirs != Some(start), is_tangled: false };
        let own = theirs.and_then(|theirs| self.workspace.merge_lines(theirs, start, on_disk));
        let share = match (own, theirs) {
            (Some(end), _) => Share { end, ..whole },
            // The run's edits were made on top of the other's, and make sense only there.
            (None, Some(theirs)) if theirs == edits.first()?.before.entry() => {
                Share { start: theirs, ..whole }
            }
            (None, _) => Share { is_tangled: !self.taken_over.contains(path), ..whole },
        };
        (share.start != share.end).then_some(share)
    }

    fn ignored_change(&self, path: &str, edits: &[Edit], made_by_tools: &mut MadeByTools) -> Option<Change> {
        let (before, is_named) = (edits.first()?.before.entry(), self.named.is_exactly(path));
        if !is_named && (before.is_none() || made_by_tools.holds(&self.workspace, path)) {
            return None;
        }
        let after =
            edits.last()?.after.unwrap_or_else(|| self.workspace.examine(path, self.workspace.status(path)));
        (before != after.entry()).then(|| Change { path: path.into(), before, after: after.entry() })
    }
}
