//! Finds the worktrees that Collie has made.

use std::path::{Path, PathBuf};

use collie_host::Paths;
use collie_host::disk::paths_in;
use collie_workspace::Lock;

use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::record::{Record, Worktree, lock_alone};

/// All of one user's worktrees.
#[derive(Debug, Clone)]
pub struct Worktrees {
    pub(crate) paths: Paths,
}

impl Worktrees {
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone() }
    }

    /// Those of every project, by name.
    pub fn all(&self) -> Result<Vec<Worktree>> {
        let mut all = Vec::new();
        for data in paths_in(&self.records()).filter(|path| path.is_dir()) {
            all.extend(self.load(data)?);
        }
        all.sort_by(|a, b| a.name().cmp(b.name()));
        Ok(all)
    }

    /// The one whose folder is `root`. For an ordinary checkout this costs one look at the disk.
    pub fn at(&self, root: &Path) -> Result<Option<Worktree>> {
        if !root.join(".git").is_file() {
            return Ok(None);
        }
        Ok(self.load(self.data_for(root))?.filter(Worktree::is_whole))
    }

    /// Those of the repository that has a checkout at `root`. They follow it if it has been moved.
    pub fn of_project(&self, root: &Path) -> Result<Vec<Worktree>> {
        let git = match self.at(root)? {
            Some(here) => here.git(),
            None => Git::of_checkout(root)?,
        };
        let mut found = Vec::new();
        for mut worktree in self.all()? {
            let Record { repository, registered_as, folder, checkout, .. } = &mut worktree.record;
            if *repository != git.common_dir && !repository.exists() && git.registers(registered_as, folder) {
                git.repair(folder)?;
                repository.clone_from(&git.common_dir);
                if !checkout.is_dir() {
                    *checkout = root.into();
                }
                worktree.save()?;
            }
            if worktree.record.repository == git.common_dir {
                found.push(worktree);
            }
        }
        Ok(found)
    }

    /// The worktree called `name`. With no name, it is the one at `root`, or else the project's only one.
    pub fn find(&self, root: &Path, name: Option<&str>) -> Result<Worktree> {
        let all = self.of_project(root)?;
        let is_meant = |worktree: &&Worktree| match name {
            Some(name) => worktree.name() == name,
            None => worktree.folder() == root || all.len() == 1,
        };
        all.iter().find(is_meant).cloned().ok_or_else(|| {
            let names = all.iter().map(Worktree::name).collect::<Vec<_>>().join(", ");
            Error::Refused(match name {
                _ if all.is_empty() => {
                    "this project has no worktree. `--worktree` starts work in one.".into()
                }
                Some(name) => format!("there is no worktree {name}. This project has {names}."),
                None => format!("name a worktree. This project has {names}."),
            })
        })
    }

    /// Held while git's list of worktrees or a record changes, so that runs that start at once take turns.
    pub(crate) fn take_turn(&self) -> Result<Lock> {
        let records = self.records();
        collie_host::create_private_dir(&records).doing("create", &records)?;
        lock_alone(&records.join("lock"))
    }

    pub(crate) fn data_for(&self, folder: &Path) -> PathBuf {
        self.records().join(short_hash(folder, 16))
    }

    fn records(&self) -> PathBuf {
        self.paths.state.join("worktrees")
    }

    fn load(&self, data: PathBuf) -> Result<Option<Worktree>> {
        let record: Record = Worktree::file_in(&data).read()?;
        // A record that was edited or copied must not lead Collie to some other folder.
        let is_genuine = !record.name.is_empty() && self.data_for(&record.folder) == data;
        Ok(is_genuine.then(|| Worktree { worktrees: self.clone(), data, record }))
    }
}

pub(crate) fn short_hash(path: &Path, digits: usize) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex().chars().take(digits).collect()
}
