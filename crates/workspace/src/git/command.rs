//! Runs git so that a repository's settings can start no program. In the user's repository, callers use only
//! plumbing that never reads a working file, so no filter, textconv or diff driver applies; the rest is switched
//! off here.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use collie_host::Environment;
use collie_protocol::text::{one_line, plain};

use super::Repository;
use crate::error::{Error, Result};

const PASSED_ON: &[&str] = &[
    "PATH",
    "HOME",
    "XDG_CONFIG_HOME",
    "SUDO_UID",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
];

impl Repository {
    pub(super) fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        run(git_in(&self.top), args, input)
    }

    pub fn can_run_git(&self) -> bool {
        self.run(&["--version"], b"").is_ok()
    }
}

pub(super) fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["--no-pager", "--no-optional-locks", "--no-replace-objects"])
        .args(["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"])
        .current_dir(folder)
        .env_clear()
        .envs(Environment::of_this_process().essentials().variables)
        .envs(PASSED_ON.iter().filter_map(|key| Some((key, std::env::var_os(key)?))))
        // A partial clone would fetch a missing object, through whatever transport its settings name.
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("LC_ALL", "C")]);
    git
}

pub(super) fn run(mut git: Command, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let cannot_run = |error| Error::Git(format!("cannot run git: {error}"));
    let mut child = git
        .args(args)
        .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let output = thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input))?;
        }
        child.wait_with_output()
    });
    let output = output.map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = one_line(&plain(&String::from_utf8_lossy(&output.stderr)), 300);
    Err(Error::Git(message.trim_start_matches("fatal: ").into()))
}
