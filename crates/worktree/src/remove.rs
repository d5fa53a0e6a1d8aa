//! Drops a worktree, once it is known what would be lost with it.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, fs};

use collie_host::disk::is_real_dir;
use collie_host::disk::paths_in;
use collie_host::disk::{self, Stamp};
use collie_protocol::text::{count, some_of};
use collie_workspace::{Purpose, Stored, is_made_by_a_tool};
use serde::Serialize;

use crate::compare::Side;
use crate::error::{Error, IoContext, Result};
use crate::record::{Record, Worktree};

/// What a worktree holds that its checkout does not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Unsaved {
    /// Files whose change is not home.
    pub files: Vec<String>,
    /// Commits that no other branch has, and that were made since it last came home.
    pub commits: usize,
    /// Files that are staged in a version that they no longer have.
    pub staged: Vec<String>,
    /// Ignored files and dependencies that were made or changed there. Caches and build folders do not count.
    pub ignored: Vec<String>,
    /// Submodules and nested repositories in which a branch was made or moved.
    pub repositories: Vec<String>,
    /// Why the worktree has to be kept whatever it holds, or why that cannot be told.
    pub doubt: Option<String>,
}

#[derive(Debug, Default)]
pub struct Dropped {
    /// The branch, if it stays because no other has all of its commits.
    pub kept_branch: Option<String>,
}

impl Unsaved {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Completes "the worktree holds".
impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = [
            ("changes that are not home", &self.files),
            ("staged versions", &self.staged),
            ("ignored files that were made or changed there", &self.ignored),
            ("new history in nested repositories", &self.repositories),
        ];
        let named = named.into_iter().filter(|(_, paths)| !paths.is_empty());
        let mut parts: Vec<String> =
            named.map(|(what, paths)| format!("{what} ({})", some_of(paths))).collect();
        parts.extend(
            (self.commits > 0).then(|| format!("{} that no other branch has", count(self.commits, "commit"))),
        );
        parts.extend(self.doubt.iter().map(|doubt| format!("what may be work ({doubt})")));
        f.write_str(&parts.join(", and "))
    }
}

impl Worktree {
    /// What dropping it would lose. Whatever keeps that from being known is a reason to keep it.
    pub fn unsaved(&self) -> Unsaved {
        self.find_unsaved()
            .unwrap_or_else(|error| Unsaved { doubt: Some(error.to_string()), ..Unsaved::default() })
    }

    /// Deletes the folder, and the branch unless it has commits of its own. Without `discard` it refuses if anything
    /// is unsaved. It always refuses while a run is at work.
    pub fn remove(self, discard: bool) -> Result<Dropped> {
        let _turn = self.worktrees.take_turn()?;
        self.remove_in_turn(discard)
    }

    pub(crate) fn remove_in_turn(mut self, discard: bool) -> Result<Dropped> {
        let alone = self.hold_alone()?;
        self.reload()?;
        if let Some(unsaved) = (!discard).then(|| self.unsaved()).filter(|unsaved| !unsaved.is_empty()) {
            return Err(Error::Unsaved(Box::new(unsaved)));
        }
        // A folder that is half deleted must never pass for one in which a run deleted files.
        self.record.ready = None;
        self.save()?;
        let (git, Record { folder, registered_as, branch, links, .. }) = (self.git(), &self.record);
        for link in
            links.iter().filter(|link| fs::read_link(link).is_ok_and(|target| target.starts_with(folder)))
        {
            disk::remove(link).doing("remove", link)?;
        }
        // What is left of this, `collie clean` finds.
        let _ = Stored::of(folder, &self.worktrees.paths.state).map(|stored| stored.free_all());
        disk::remove(folder).doing("remove", folder)?;
        for own_dir in paths_in(&git.common_dir.join("worktrees")) {
            // A crash may have kept `registered_as` from being saved.
            let name = own_dir.file_name().unwrap_or_default().to_string_lossy();
            if (registered_as.is_empty() || name == *registered_as) && git.registers(&name, folder) {
                disk::remove(&own_dir).doing("remove", &own_dir)?;
            }
        }
        let is_spare = |tip: &String| git.commits_only_at(tip, branch, &[]).is_ok_and(|commits| commits == 0);
        let stays = git.tip_of(branch).is_some_and(|tip| !is_spare(&tip) || !git.delete_branch(branch));
        drop(alone);
        disk::remove(&self.data).doing("remove", &self.data)?;
        folder.parent().into_iter().for_each(remove_if_unused);
        Ok(Dropped { kept_branch: stays.then(|| branch.clone()) })
    }

    fn find_unsaved(&self) -> Result<Unsaved> {
        let (git, Record { registered_as, branch, .. }) = (self.git(), &self.record);
        let mut unsaved = Unsaved::default();
        if git.registers(registered_as, self.folder()) && git.own_dir(registered_as).join("locked").exists() {
            unsaved.doubt = self.record.ready.map(|_| "it is locked with `git worktree lock`".into());
        }
        let comparison = self.is_whole().then(|| self.compare()).transpose()?;
        let exchanges = comparison.iter().flat_map(|comparison| &comparison.standing);
        let came_home: Vec<&str> =
            exchanges.filter(|it| it.went_home).filter_map(|it| it.head.as_deref()).collect();
        // With no files left, only commits that are on no branch can be lost.
        let own_branch = if comparison.is_some() { branch.as_str() } else { "HEAD" };
        for tip in [git.head_of(registered_as), git.tip_of(branch)].iter().flatten() {
            unsaved.commits = unsaved.commits.max(git.commits_only_at(tip, own_branch, &came_home)?);
        }
        if let (Some(comparison), Some(since)) = (&comparison, self.record.ready) {
            unsaved.files = comparison.differing()?;
            unsaved.staged = self.only_staged()?;
            unsaved.ignored = self.changed_ignored(&comparison.own);
            unsaved.repositories = repositories_with_new_history(&comparison.own, since);
        }
        Ok(unsaved)
    }

    pub(crate) fn changed_ignored(&self, own: &Side) -> Vec<String> {
        let touched = own.workspace.touched_ignored(&own.files, self.record.ready.unwrap_or(UNIX_EPOCH));
        // A folder called `out` or `target` may as well hold results as a build.
        let is_only_built = |path: &Path| {
            is_made_by_a_tool(path) || (path.is_file() && path.extension().is_some_and(|it| it != "obj"))
        };
        let outputs = touched.builds.into_iter().filter(|path| !is_only_built(&own.workspace.path_of(path)));
        let mut changed: Vec<String> =
            touched.files.into_iter().chain(touched.dependencies).chain(outputs).collect();
        // No cache was copied here, and a folder that is only named like one may hold results.
        let is_doubtful_cache = |path: &&String| {
            let path = own.workspace.path_of(path);
            Purpose::of(&path) == Purpose::Cache && is_real_dir(&path) && !is_made_by_a_tool(&path)
        };
        changed.extend(own.files.ignored().iter().filter(is_doubtful_cache).cloned());
        changed.extend_from_slice(own.files.unread());
        changed.retain(|path| !is_same_file(&self.folder().join(path), &self.checkout().join(path)));
        changed.sort();
        changed
    }

    fn only_staged(&self) -> Result<Vec<String>> {
        let git = self.git();
        let without_returns =
            |bytes: Vec<u8>| bytes.into_iter().filter(|byte| *byte != b'\r').collect::<Vec<u8>>();
        let mut paths = Vec::new();
        for (path, id) in git.staged_in(&self.record.registered_as)? {
            let file = self.folder().join(&path);
            if self.record.staged.contains(&id) || file.is_symlink() {
                continue;
            }
            let staged = without_returns(git.blob(&id)?);
            if !staged.is_empty() && staged != without_returns(fs::read(&file).unwrap_or_default()) {
                paths.push(path);
            }
        }
        Ok(paths)
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    let digest = |path: &Path| {
        let file = path.is_file().then(|| fs::File::open(path).ok())??;
        Some(blake3::Hasher::new().update_reader(file).ok()?.finalize())
    };
    let size = |path: &Path| path.metadata().ok().map(|found| found.len());
    size(a) == size(b) && digest(a).is_some_and(|first| digest(b) == Some(first))
}

/// Only files come home, so the commits of a nested repository would go with the worktree.
fn repositories_with_new_history(own: &Side, since: SystemTime) -> Vec<String> {
    let since = since.duration_since(UNIX_EPOCH).unwrap_or_default();
    let since = (since.as_secs().cast_signed(), i64::from(since.subsec_nanos()));
    let mut folders = BTreeSet::new();
    for (path, _) in own.files.files() {
        folders.extend(path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
    }
    let has_new_history = |folder: &String| {
        let git_dir = own.workspace.path_of(folder).join(".git");
        // A `.git` that is a file was not copied here, and its repository may lie in the worktree's git folder.
        git_dir.is_file()
            || ["HEAD", "refs", "logs", "reftable"].iter().any(|part| has_changed(&git_dir.join(part), since))
    };
    folders.into_iter().filter(has_new_history).collect()
}

fn has_changed(path: &Path, since: (i64, i64)) -> bool {
    match is_real_dir(path) {
        true => paths_in(path).any(|item| has_changed(&item, since)),
        false => Stamp::at(path).is_ok_and(|stamp| stamp.changed >= since),
    }
}

/// After a project's last worktree, its folder holds only links and Collie's own support files.
fn remove_if_unused(parent: &Path) {
    if paths_in(parent).all(|item| item.is_symlink() || item.ends_with(".support"))
        && disk::remove(parent).is_ok()
    {
        let _ = parent.parent().map(fs::remove_dir);
    }
}
