//! Asks git about a repository's commits, from an empty repository that only borrows its objects. No setting or hook
//! of the real one is read.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) struct Objects {
    program: PathBuf,
    stand_in: TempDir,
}

impl Objects {
    /// `git_dirs` lend their objects. `tips` are the ids that still have a name.
    pub fn of(program: PathBuf, holder: &Path, git_dirs: &[PathBuf], tips: &[&String]) -> io::Result<Self> {
        crate::paths::create_private_folder(holder)?;
        let stand_in = tempfile::tempdir_in(holder)?;
        let at = |name: &str| stand_in.path().join(name);
        ["refs", "objects/info"].iter().try_for_each(|name| fs::create_dir_all(at(name)))?;
        fs::write(at("HEAD"), "ref: refs/heads/none\n")?;
        let lenders = git_dirs.iter().map(|folder| format!("{}\n", folder.join("objects").display()));
        fs::write(at("objects/info/alternates"), lenders.collect::<String>())?;
        fs::write(at("tips"), tips.iter().map(|id| format!("^{id}\n")).collect::<String>())?;
        if tips.iter().any(|id| id.len() == 64) {
            fs::write(
                at("config"),
                "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n",
            )?;
        }
        if let Some(shallow) = git_dirs.iter().find_map(|it| crate::paths::small_text(&it.join("shallow"))) {
            fs::write(at("shallow"), shallow)?;
        }
        Ok(Self { program, stand_in })
    }

    /// Whether one of the tips leads to `id`.
    pub fn is_reached(&self, id: &str) -> bool {
        self.ask(&["rev-list", "-n1", id, "--ignore-missing", "--stdin"]).is_some_and(|left| left.is_empty())
    }

    /// The files that applying a stash entry would write or delete.
    pub fn files_of_stash(&self, id: &str) -> Option<Vec<String>> {
        let tracked = self.ask(&["diff-tree", "-r", "-z", "--name-only", &format!("{id}^"), id])?;
        let untracked = self.ask(&["ls-tree", "-rz", "--name-only", &format!("{id}^3")]).unwrap_or_default();
        Some((tracked + &untracked).split_terminator('\0').map(String::from).collect())
    }

    fn ask(&self, args: &[&str]) -> Option<String> {
        let folder = self.stand_in.path();
        let mut command = Command::new(&self.program);
        command
            .args(args)
            .current_dir(folder)
            .env_clear()
            .env("GIT_DIR", ".")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let output =
            command.stdin(File::open(folder.join("tips")).ok()?).stderr(Stdio::null()).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
