//! Makes a copy's index and `HEAD` follow its tree, so that git reports no difference there that it does not
//! report in the user's folder. Otherwise a committed change would fail `git diff --exit-code` on every
//! other tree, and so look like a fix.

use std::collections::BTreeSet;
use std::path::Path;

use crate::disk::Stamp;
use crate::error::{Error, Result};
use crate::git::{Index, PrivateRepository, Repository, SUBMODULE, Versions};
use crate::{Change, Tree, Workspace, name};

/// The copy at `root` holds `tree`, and the user's own index and `HEAD`.
pub(super) fn follow(workspace: &Workspace, tree: &Tree, users: &Repository, root: &Path) -> Result<()> {
    let changes = workspace.latest_or_scan()?.tree.diff(tree);
    if changes.is_empty() {
        return Ok(());
    }
    let hints = IndexHints::at(users, &changes);
    if !hints.is_needed && !hints.is_in_doubt {
        return Ok(());
    }
    match rewrite(users, root, tree, &changes, &hints.as_indexed) {
        Err(_) if !hints.is_needed && !users.can_run_git() => Ok(()),
        Err(Error::Git(cause)) => {
            Err(Error::Git(format!("cannot make git's index and HEAD match the files to check: {cause}")))
        }
        done => done,
    }
}

/// What the user's index tells without git.
#[derive(Default)]
struct IndexHints<'a> {
    /// The files whose stamps show that the index has them as they are.
    as_indexed: BTreeSet<&'a str>,
    is_needed: bool,
    is_in_doubt: bool,
}

impl<'a> IndexHints<'a> {
    fn at(users: &Repository, changes: &'a [Change]) -> Self {
        let written = Stamp::at(&users.index_path()).mtime;
        let Some(index) = Index::read(users).filter(|index| index.is_plain) else {
            let is_needed = written == 0 && changes.iter().any(|change| change.before.is_none());
            return Self { is_needed, is_in_doubt: true, ..Self::default() };
        };
        // With something staged, `HEAD` may have a file's present version although the index has not.
        let mut hints =
            Self { is_in_doubt: !index.is_committed || users.was_just_reset(), ..Self::default() };
        for Change { path, before, after } in changes {
            match (index.find(path), before) {
                _ if name::parents(path)
                    .any(|parent| index.find(parent).is_some_and(|it| it.mode == SUBMODULE)) =>
                {
                    hints.is_in_doubt |= after.is_none();
                }
                (None, None) => hints.is_needed = true,
                (None, Some(_)) | (Some(_), None) => {}
                (Some(item), Some(_))
                    if item.is_unchanged_file(Stamp::at(&name::under(&users.top, path)), written) =>
                {
                    hints.as_indexed.insert(path);
                    hints.is_needed = true;
                }
                (Some(_), Some(_)) if after.is_none() => hints.is_needed = true,
                (Some(item), Some(present)) => hints.is_in_doubt |= item.may_have_size(present.size),
            }
        }
        hints
    }
}

fn rewrite(
    users: &Repository,
    root: &Path,
    tree: &Tree,
    changes: &[Change],
    as_indexed: &BTreeSet<&str>,
) -> Result<()> {
    let git = PrivateRepository::open(root, users)?;
    let (index, head) = (git.index()?, git.head()?);
    let staged_over = head.as_deref().map(|head| git.staged_over(head)).transpose()?;
    let in_index = |path: &str| index.get(path).map(|listed| listed.object.clone());
    let in_head = |path: &str| staged_over.as_ref()?.get(path).cloned().unwrap_or_else(|| in_index(path));

    // Each path that git compares, with whether the workspace has a file or a submodule there.
    let mut paths = Vec::new();
    for Change { path, before, .. } in changes {
        match name::parents(path).find(|parent| in_index(parent).is_some_and(|it| it.mode == SUBMODULE)) {
            Some(submodule) => paths.extend((!tree.holds(submodule)).then_some((submodule, false, true))),
            None if index.get(path).is_some_and(|listed| !listed.is_ordinary) => {}
            None => paths.push((path.as_str(), before.is_some(), false)),
        }
    }
    let unknown = paths.iter().filter(|(path, is_file, _)| {
        *is_file && !as_indexed.contains(path) && (in_index(path).is_some() || in_head(path).is_some())
    });
    let identified =
        git.identify(&users.top, &unknown.map(|(path, ..)| (*path, in_index(path))).collect())?;

    let (mut for_index, mut for_head) = (Vec::new(), Vec::new());
    for (path, is_file, is_submodule) in paths {
        let (indexed, committed) = (in_index(path), in_head(path));
        if is_file && indexed.is_none() && committed.is_none() {
            continue;
        }
        let present = match identified.get(path) {
            Some(object) => object.clone(),
            None => indexed.clone().filter(|_| is_file || is_submodule),
        };
        // Whichever version the index has, `git ls-files` must not name a file that only this tree lacks.
        let index_follows = indexed == present || (indexed.is_some() && tree.get(path).is_none());
        for_index.extend(index_follows.then_some(path));
        for_head.extend((committed == present || (index_follows && committed == indexed)).then_some(path));
    }

    let files = for_index.iter().chain(&for_head).filter(|path| tree.get(path).is_some());
    let stored = git.store(&files.map(|path| (*path, in_index(path))).collect())?;
    let wanted = |path| (path, stored.get(path).cloned().flatten());
    git.stage(&for_index.into_iter().map(wanted).collect(), users.hash_length())?;
    let edits: Versions = for_head.into_iter().map(wanted).collect();
    if edits.is_empty() { Ok(()) } else { git.commit(head.as_deref(), &edits) }
}
