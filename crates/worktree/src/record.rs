//! One worktree: what is recorded about it, and who is using it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use collie_checks::Env;
use collie_host::JsonFile;
use collie_host::disk::Advisory;
use collie_workspace::{Lock, SavedTrees, Workspace};
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::list::Worktrees;

/// Trees are named by their digests, and kept in [`Worktree::saved_trees`].
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub name: String,
    pub branch: String,
    pub folder: PathBuf,
    /// The folder that it was started from, and that its work goes home to.
    pub checkout: PathBuf,
    /// The git folder that all checkouts of the repository share.
    pub repository: PathBuf,
    /// Its own folder in the repository's `worktrees`.
    pub registered_as: String,
    /// When its files were all in place. `None` while it is being made or dropped.
    pub ready: Option<SystemTime>,
    /// The files as the checkout and the worktree last had them in common.
    pub base: String,
    /// The files of the commit that it started from.
    pub committed: String,
    /// The ids of the file versions that were staged when it started.
    pub staged: Vec<String>,
    pub exchanges: Vec<Exchange>,
    /// Files that an update gave conflict markers.
    pub marked: Vec<String>,
    /// Environments from outside the checkout, each with its copy in the worktree.
    pub environments: Vec<(PathBuf, PathBuf)>,
    /// The links by which Python's tools find those copies.
    pub links: Vec<PathBuf>,
}

/// One time that changes went from one side to the other. It is recorded since it may be undone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub went_home: bool,
    /// Of the checkpoint that undoes it.
    pub session: String,
    /// The base before it.
    pub before: String,
    /// That base with the changes that were written.
    pub after: String,
    /// The commit that the worktree was at.
    pub head: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Worktree {
    pub(crate) worktrees: Worktrees,
    /// Holds the record, the saved trees and the locks.
    pub(crate) data: PathBuf,
    pub(crate) record: Record,
}

pub(crate) fn lock_alone(path: &Path) -> Result<Lock> {
    let file = open_lock(path)?;
    file.hold().doing("lock", path)?;
    Ok(Lock(file))
}

fn open_lock(path: &Path) -> Result<File> {
    Ok(collie_workspace::open_or_create(path).doing("open", path)?)
}

impl Worktree {
    pub fn name(&self) -> &str {
        &self.record.name
    }

    pub fn branch(&self) -> &str {
        &self.record.branch
    }

    pub fn folder(&self) -> &Path {
        &self.record.folder
    }

    /// Where its work goes home to. If the folder that it started from has gone, that is the main checkout.
    pub fn checkout(&self) -> &Path {
        let Record { checkout, repository, .. } = &self.record;
        let main = repository.parent().filter(|_| repository.ends_with(".git") && !checkout.is_dir());
        main.unwrap_or(checkout)
    }

    /// False if its folder was deleted, or if making or dropping it was cut short.
    pub fn is_whole(&self) -> bool {
        self.record.ready.is_some() && self.folder().is_dir()
    }

    /// While the lock lives, the worktree counts as at work and cannot be dropped.
    pub fn hold(&self) -> Result<Lock> {
        let path = self.data.join("in-use");
        let file = open_lock(&path)?;
        file.hold_shared().doing("lock", &path)?;
        Ok(Lock(file))
    }

    /// Whether a run, a chat or a workbench is using it.
    pub fn is_at_work(&self) -> bool {
        matches!(self.hold_alone(), Err(Error::AtWork(_)))
    }

    /// Rewrites what names the checkout in `variables`, so that tools use the worktree's code and dependencies.
    pub fn redirect(&self, variables: &mut Env) -> io::Result<()> {
        let Record { folder, environments, .. } = &self.record;
        // Commands cannot read the state folder.
        let support_dir = folder.with_file_name(".support");
        collie_checks::settle_in(variables, self.checkout(), folder, environments, &support_dir)
    }

    /// `command`, with the worktree's paths in place of the checkout's.
    pub fn redirect_paths(&self, command: &str, variables: &Env) -> String {
        let environments = self.record.environments.iter().map(|(from, to)| (from.as_path(), to.as_path()));
        let moves = environments.chain([(self.checkout(), self.folder())]);
        moves.fold(command.into(), |command, (from, to)| {
            collie_checks::rewrite_paths(&command, &mut variables.clone(), from, to)
        })
    }

    pub fn bytes_on_disk(&self) -> u64 {
        collie_workspace::bytes_on_disk(self.folder()) + collie_workspace::bytes_on_disk(&self.data)
    }

    pub(crate) fn hold_alone(&self) -> Result<[Lock; 2]> {
        // Those who try take turns, or each would take the other for a run.
        let turn = lock_alone(&self.data.join("turn"))?;
        let file = open_lock(&self.data.join("in-use"))?;
        file.try_hold().map_err(|_| Error::AtWork(self.name().into()))?;
        Ok([Lock(file), turn])
    }

    pub(crate) fn file_in(data: &Path) -> JsonFile {
        JsonFile { path: data.join("record.json") }
    }

    pub(crate) fn reload(&mut self) -> Result<()> {
        let record: Record = Self::file_in(&self.data).read()?;
        if record.name.is_empty() {
            return Err(Error::Refused(format!("the worktree {} has just been dropped.", self.name())));
        }
        self.record = record;
        Ok(())
    }

    pub(crate) fn save(&self) -> Result<()> {
        Ok(Self::file_in(&self.data).replace(self.record.clone()).map(drop)?)
    }

    pub(crate) fn saved_trees(&self) -> Result<SavedTrees> {
        Ok(SavedTrees::open(&self.data.join("trees"))?)
    }

    pub(crate) fn workspace(&self, root: &Path) -> Result<Workspace> {
        Ok(Workspace::open(root, &self.worktrees.paths.state)?)
    }

    pub(crate) fn git(&self) -> Git {
        Git::new(&self.record.repository)
    }
}
