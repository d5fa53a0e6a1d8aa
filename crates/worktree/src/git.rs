//! What git is asked to do. It always runs in the repository's own folder, where no run can have changed what it
//! finds, and it never reads a working file, so no hook or filter has cause to run.

use std::fs;
use std::path::{Path, PathBuf};

use collie_host::RealPath;
use collie_host::disk::normalize;
use collie_workspace::Repository;

use crate::error::{Error, IoContext, Result};
use crate::name;

pub(crate) struct Git {
    pub common_dir: PathBuf,
}

impl Git {
    pub fn new(common_dir: &Path) -> Self {
        Self { common_dir: common_dir.into() }
    }

    pub fn of_checkout(root: &Path) -> Result<Self> {
        let common_dir = repository_at(root)?.common_dir;
        Ok(Self { common_dir: common_dir.real_path().doing("open", &common_dir)? })
    }

    /// Registers an empty worktree at `folder`, on a new branch at `commit`. Gives the name it is registered as.
    pub fn add(&self, folder: &Path, branch: &str, commit: &str) -> Result<String> {
        let options = ["worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", branch, "--"];
        self.text(&[&options[..], &[&folder.to_string_lossy(), commit]].concat())?;
        Ok(repository_at(folder)?.git_dir.file_name().unwrap_or_default().to_string_lossy().into())
    }

    /// A name for a new branch. Git cannot have both `a` and `a/b`.
    pub fn free_branch(&self, name: &str) -> Result<String> {
        let listed =
            self.text(&["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])?.to_lowercase();
        let clashes = |a: &str, b: &str| Path::new(a).starts_with(b) || Path::new(b).starts_with(a);
        let is_free = |branch: &String| !listed.lines().any(|taken| clashes(taken, &branch.to_lowercase()));
        let stems = [format!("collie/{name}"), format!("collie-{}", name.replace('/', "-"))];
        let found = stems.iter().flat_map(|stem| name::numbered(stem)).find(is_free);
        found.ok_or_else(|| Error::Refused(format!("every branch name for {name} is taken.")))
    }

    /// The worktree's own folder in the repository, which holds its `HEAD` and its index.
    pub fn own_dir(&self, registered_as: &str) -> PathBuf {
        self.common_dir.join("worktrees").join(registered_as)
    }

    /// Whether the repository has `folder` as the worktree `registered_as`.
    pub fn registers(&self, registered_as: &str, folder: &Path) -> bool {
        let own_dir = self.own_dir(registered_as);
        let pointer = fs::read_to_string(own_dir.join("gitdir")).unwrap_or_default();
        !registered_as.is_empty() && normalize(&own_dir.join(pointer.trim())) == folder.join(".git")
    }

    /// Points a worktree at its repository again, after that has moved.
    pub fn repair(&self, folder: &Path) -> Result<()> {
        if folder.is_dir() {
            self.text(&["worktree", "repair", "--", &folder.to_string_lossy()])?;
        }
        Ok(())
    }

    pub fn head_of(&self, registered_as: &str) -> Option<String> {
        self.commit(&format!("worktrees/{registered_as}/HEAD"))
    }

    pub fn tip_of(&self, branch: &str) -> Option<String> {
        self.commit(&format!("refs/heads/{branch}"))
    }

    /// How many commits lead to `tip` that no branch, tag or remote has, other than `own_branch`.
    pub fn commits_only_at(&self, tip: &str, own_branch: &str, also_known: &[&str]) -> Result<usize> {
        let exclude = format!("--exclude={own_branch}");
        let others = ["rev-list", "--count", tip, "--not", &exclude, "--branches", "--tags", "--remotes"];
        let main_head = self.commit("HEAD");
        let known = also_known.iter().copied().filter(|id| self.commit(id).is_some());
        let args: Vec<&str> =
            others.into_iter().chain(known).chain(main_head.as_deref()).chain(["--"]).collect();
        let count = self.text(&args)?;
        count.parse().map_err(|_| Error::Refused(format!("git counted {count:?} commits.")))
    }

    /// Git refuses if some checkout is on the branch.
    pub fn delete_branch(&self, branch: &str) -> bool {
        self.text(&["branch", "--quiet", "-D", "--", branch]).is_ok()
    }

    /// Each file that a worktree's index has in another version than its `HEAD`, with that version's id.
    pub fn staged_in(&self, registered_as: &str) -> Result<Vec<(String, String)>> {
        let rows = Self::new(&self.own_dir(registered_as)).text(&[
            "diff-index",
            "--cached",
            "--raw",
            "-z",
            "--no-renames",
            "--ignore-submodules",
            "--diff-filter=AM",
            "HEAD",
            "--",
        ])?;
        let fields: Vec<&str> = rows.split('\0').collect();
        let staged = |[row, path]: &[&str; 2]| Some((path.to_string(), row.split(' ').nth(3)?.to_owned()));
        Ok(fields.as_chunks().0.iter().filter_map(staged).collect())
    }

    pub fn blob(&self, id: &str) -> Result<Vec<u8>> {
        self.run(&["cat-file", "blob", id])
    }

    /// Merges three versions of a text, with markers where they conflict. `None` if they are not text.
    pub fn merge_with_markers(
        &self,
        versions: [(&str, &[u8]); 3],
        scratch: &Path,
    ) -> Result<Option<Vec<u8>>> {
        let folder = tempfile::tempdir_in(scratch).doing("write in", scratch)?;
        let files = ["0", "1", "2"].map(|name| folder.path().join(name));
        let mut args = vec!["merge-file".to_owned(), "--diff3".into()];
        for (file, (label, content)) in files.iter().zip(versions) {
            fs::write(file, content).doing("write", file)?;
            args.extend(["-L".into(), label.into()]);
        }
        args.extend(files.iter().map(|file| file.to_string_lossy().into()));
        match self.run(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
            // Conflicts make it fail in silence.
            Err(error) if !error.to_string().is_empty() => Ok(None),
            _ => Ok(Some(fs::read(&files[0]).doing("read", &files[0])?)),
        }
    }

    pub fn unset(&self, key: &str) {
        // It fails if the key is not set.
        let _ = self.text(&["config", "--file", "config", "--unset-all", key]);
    }

    fn commit(&self, name: &str) -> Option<String> {
        self.text(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
            .ok()
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args)?).trim().into())
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        let folder = self.common_dir.clone();
        let bare = Repository { top: folder.clone(), git_dir: folder.clone(), common_dir: folder };
        // A work tree is named, or a submodule's settings would send git to one that may not exist.
        Ok(bare.run(&[&["--git-dir=.", "--work-tree=."], args].concat(), b"")?)
    }
}

pub(crate) fn repository_at(root: &Path) -> Result<Repository> {
    Repository::at(root).ok_or_else(|| {
        Error::Refused(format!(
            "a worktree needs a git repository, and {} is not in one. Run `git init` and make a commit first.",
            root.display()
        ))
    })
}

/// The commit that a checkout is at.
pub(crate) fn head(checkout: &Repository) -> Result<String> {
    match checkout.run(&["rev-parse", "--quiet", "--verify", "HEAD^{commit}"], b"") {
        Ok(id) => Ok(String::from_utf8_lossy(&id).trim().into()),
        Err(collie_workspace::Error::Git(cause)) if cause.is_empty() => Err(Error::Refused(
            "a worktree needs a commit to branch from, and this repository has none yet. Make one first."
                .into(),
        )),
        Err(error) => Err(error.into()),
    }
}
