#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(unix)]
mod apply;
#[cfg(unix)]
mod authors;
#[cfg(unix)]
mod copies;
#[cfg(unix)]
mod git_state;
mod portable;
#[cfg(unix)]
mod revisions;
#[cfg(unix)]
mod scan;
#[cfg(unix)]
mod undo;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use collie_host::RealPath;
use collie_workspace::{Change, Tree, Workspace};
use tempfile::TempDir;

struct Project {
    home: TempDir,
    root: PathBuf,
}

impl Project {
    fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().real_path().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { home, root }
    }

    fn copies(&self) -> PathBuf {
        self.root.with_file_name("copies")
    }

    fn open(&self) -> Workspace {
        Workspace::open(&self.root, &self.home.path().join("state")).unwrap()
    }
}

#[cfg(unix)]
impl Project {
    /// A folder that `script` has filled.
    fn new(script: &str) -> Self {
        let project = Self::empty();
        project.sh(script);
        project
    }

    /// The same, with all of it committed.
    fn committed(script: &str) -> Self {
        Self::new(&format!("git init -qb main; {script}; git add -A; git commit -qm start"))
    }

    fn sh(&self, script: &str) -> String {
        self.sh_in(&self.root, script)
    }

    /// Scripts have `put PATH [TEXT]`, which also makes the folders.
    fn sh_in(&self, dir: &Path, script: &str) -> String {
        let put = r#"put() { mkdir -p "$(dirname "$1")"; printf "${2-$1}" > "$1"; }"#;
        let output = std::process::Command::new("/bin/sh")
            .args(["-ec", &format!("{put}; {script}")])
            .current_dir(dir)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.home.path())
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_AUTHOR_NAME", "t"), ("GIT_COMMITTER_NAME", "t")])
            .env("EMAIL", "t@example.test")
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }
}

/// Waits until the stamps of what was just written are old enough to be trusted, so that caches get used.
fn settle() {
    std::thread::sleep(Duration::from_millis(40));
}

fn paths(tree: &Tree) -> Vec<String> {
    let mut paths: Vec<_> = tree.files().map(|(path, _)| path).collect();
    paths.sort();
    paths
}

fn changed(from: &Tree, to: &Tree) -> Vec<String> {
    let describe = |change: Change| match (change.before, change.after) {
        (None, _) => format!("+{}", change.path),
        (_, None) => format!("-{}", change.path),
        _ => change.path,
    };
    from.diff(to).into_iter().map(describe).collect()
}
