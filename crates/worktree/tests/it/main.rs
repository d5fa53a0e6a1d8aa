//! Worktrees of small projects, with real git.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod dependencies;
mod dropping;
mod home;
mod making;

use std::ops::Deref;
use std::path::Path;

use collie_checks::Env;
use collie_host::{Environment, Paths};
use collie_testkit::Home;
use collie_worktree::{Wanted, Worktree, Worktrees};

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

struct Project(Home);

impl Deref for Project {
    type Target = Home;

    fn deref(&self) -> &Home {
        &self.0
    }
}

impl Project {
    /// Committed, with `a.txt` and `b.txt`, and rules that ignore the usual things.
    fn new() -> Self {
        let project = Self(Home::new());
        let rules = ".env\n*.log\nnode_modules/\n.venv/\nvendor/\ntarget/\n*.egg-info/\n__pycache__/\n";
        project.write("a.txt", LINES).write("b.txt", LINES).write(".gitignore", rules).commit();
        project
    }

    fn variables(&self) -> Env {
        vec![("HOME".into(), self.home().into()), ("PATH".into(), Home::search_path())]
    }

    fn paths(&self) -> Paths {
        Paths::resolve(&Environment { variables: self.variables() }).unwrap()
    }

    fn worktrees(&self) -> Worktrees {
        Worktrees::new(&self.paths())
    }

    fn worktree(&self, name: &str) -> Worktree {
        self.worktrees().enter(&self.project(), Wanted::Named(name), &self.variables()).unwrap().worktree
    }

    /// Runs a script as the user would, and gives what it printed.
    #[track_caller]
    fn sh_in(&self, folder: &Path, script: &str) -> String {
        let tools = std::env::var_os("COLLIE_DEV_TOOLS").unwrap_or_default();
        let mut command = self.command("sh");
        let output = command.args(["-ec", script]).current_dir(folder).env("TOOLS", tools).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "{script}\n{stdout}{stderr}");
        stdout
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.sh_in(&self.project(), script)
    }

    /// Replaces one whole line of a file in `folder`.
    fn edit(&self, folder: &Path, file: &str, line: &str, with: &str) {
        let text = format!("\n{}", self.read(folder.join(file)));
        self.write(folder.join(file), &text.replacen(&format!("\n{line}\n"), &format!("\n{with}\n"), 1)[1..]);
    }
}
