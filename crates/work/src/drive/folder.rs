//! Folders that Collie makes for work to be done in, and the trees that work is judged against.

use std::fs;
use std::path::{Path, PathBuf};

use collie_workspace::Workspace;

use crate::record::Record;
use crate::spec::Folder;
use crate::{Result, Work};

/// How many of an automation's latest runs keep their folders.
const KEPT: u32 = 20;

pub(crate) fn own_folder(work: &Work, id: &str) -> PathBuf {
    work.folder("folders").join(id)
}

impl Work {
    /// Gives the tree that the work starts from, if it has a check and no baseline yet.
    pub(super) fn prepare(&self, record: &Record) -> Result<Option<String>> {
        let spec = record.spec()?;
        if spec.place != Folder::Given && !spec.cwd.exists() {
            collie_host::create_private_dir(&self.folder("folders"))?;
            // Keeps each folder a workspace of its own, should the state folder be inside a repository.
            fs::write(self.folder("folders").join(".gitignore"), "*\n")?;
            // A copy that a crash cut short must never be taken for a whole one.
            let staged = spec.cwd.with_extension("part");
            let _ = fs::remove_dir_all(&staged);
            collie_host::create_private_dir(&staged)?;
            if let Folder::CopyOf(source) = &spec.place {
                let source = self.workspace(source)?;
                collie_workspace::isolate(
                    &source,
                    &source.snapshot()?,
                    &staged,
                    collie_workspace::Packages::Linked,
                )?;
            }
            fs::rename(&staged, &spec.cwd)?;
        }
        if let Some(digest) = &spec.baseline {
            let workspace = self.workspace(record.workspace.as_ref())?;
            workspace.hold(&record.id, &workspace.load(digest)?)?;
        } else if spec.names_a_check() {
            let workspace = self.workspace(record.workspace.as_ref())?;
            let tree = workspace.snapshot()?;
            workspace.hold(&record.id, &tree)?;
            return Ok(Some(tree.digest()));
        }
        Ok(None)
    }

    /// Lets go of what finished work no longer needs. What cannot be removed does no harm.
    pub(crate) fn tidy(&self, id: &str) -> Result<()> {
        let record = self.read(|db| db.record(id))?;
        let has_baseline = record.spec.as_ref().is_ok_and(|spec| spec.baseline.is_some());
        if record.state.is_final() && (has_baseline || record.session.is_some()) {
            let _ = self.release_baseline(record.workspace.as_ref(), &record.id);
        }
        for old in self.read(|db| db.runs_of(record.automation.as_deref().unwrap_or_default(), KEPT, 5))? {
            let folder = own_folder(self, &old.id);
            if old.state.is_final() && Path::new(&old.workspace) == folder && folder.exists() {
                let _ = self.delete_folder(&old.id);
            }
        }
        if record.state.is_final() { self.prune_empty_folders() } else { Ok(()) }
    }

    pub(crate) fn release_baseline(&self, root: &Path, owner: &str) -> Result<()> {
        Ok(self.workspace(root)?.release(owner)?)
    }

    fn workspace(&self, root: &Path) -> Result<Workspace> {
        Ok(Workspace::open(root, &self.host.paths.state)?)
    }
}
