//! What makes a project the same project, wherever its folder is and whatever that is called.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use collie_host::RealPath;
use collie_host::disk::Stamp;

use crate::git::Repository;

pub struct Identity {
    root: PathBuf,
    repository: Option<Repository>,
}

impl Identity {
    pub fn of(root: &Path) -> Self {
        Self { root: root.into(), repository: Repository::at(root) }
    }

    /// All that there is to know a plain folder by.
    pub fn folder(&self) -> String {
        format!("folder:{}", self.root.display())
    }

    /// Names a repository's `.git` folder, which its worktrees share and a rename keeps.
    pub fn clone_mark(&self) -> Option<String> {
        let path = self.repository.as_ref()?.common_dir.real_path().ok()?;
        let folder = path.metadata().ok()?;
        let inode = Stamp::with(&folder, &path).ok()?.inode;
        // An inode's number is used again, so something must tell its uses apart.
        Some(match folder.created().ok().and_then(|born| born.duration_since(UNIX_EPOCH).ok()) {
            Some(born) => format!("clone:{inode}:{}", born.as_nanos()),
            None => format!("clone:{inode}:{}", path.display()),
        })
    }

    /// What its clones have in common: the first commit, and the address of `origin`. It runs git.
    pub fn shared_marks(&self) -> Vec<String> {
        let Some(repository) = &self.repository else { return Vec::new() };
        let is_whole = !repository.common_dir.join("shallow").exists();
        let first = is_whole.then(|| repository.first_commit()).flatten().map(|id| format!("commit:{id}"));
        let origin = repository.setting("remote.origin", "url").and_then(|url| address(&url));
        first.into_iter().chain(origin.map(|address| format!("remote:{address}"))).collect()
    }
}

/// The host and path, alike for SSH and HTTPS, and without a login. None for a folder on this computer.
fn address(url: &str) -> Option<String> {
    let (host, path) =
        url.split_once("://").map_or_else(|| url.split_once(':'), |(_, rest)| rest.split_once('/'))?;
    let host = host.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())?;
    let path = path.split('?').next()?.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_remote_is_one_address_with_no_login() {
        for url in ["git@a.test:o/r.git", "https://me:token@A.test/o/r/", "ssh://git@a.test:22/o/r.git"] {
            assert_eq!(super::address(url).as_deref(), Some("a.test/o/r"));
        }
        assert_eq!(["../r", "file:///r"].map(super::address), [None, None]);
    }
}
