//! Runs git so that a repository's settings can start no program. In the user's repository, callers use only
//! plumbing that never reads a working file, so no filter, textconv or diff driver applies; the rest is switched
//! off here.

use std::io::{self, BufRead, BufReader, Write};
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
    /// Runs git at the top of the working tree, and gives what it printed.
    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        run(git_in(&self.top), args, input)
    }

    /// Hands git's output to `read` as it comes, for what may be too large to hold.
    pub fn stream<T>(
        &self,
        args: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
    ) -> Result<T> {
        stream(git_in(&self.top), args, input, read)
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

pub(super) fn run(git: Command, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    stream(git, args, input, |printed| printed.read_to_end(&mut output)).map(|_| output)
}

fn stream<T>(
    mut git: Command,
    args: &[&str],
    input: &[u8],
    read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>,
) -> Result<T> {
    let cannot_run = |error| Error::Git(format!("cannot run git: {error}"));
    let mut child = git
        .args(args)
        .stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
    let ended = thread::scope(|scope| {
        if let Some(mut stdin) = stdin {
            thread::Builder::new().spawn_scoped(scope, move || stdin.write_all(input))?;
        }
        let ending = thread::Builder::new().spawn_scoped(scope, || child.wait_with_output())?;
        let read = read(&mut BufReader::new(stdout.ok_or(io::ErrorKind::BrokenPipe)?));
        Ok((read, ending.join().map_err(|_| io::ErrorKind::Other)??))
    });
    let (read, ending) = ended.map_err(cannot_run)?;
    // Git ends without a word if its reader gives up first, and then the reader knows why.
    if ending.status.success() || (read.is_err() && ending.stderr.is_empty()) {
        return read.map_err(|error| Error::Git(error.to_string()));
    }
    let message = one_line(&plain(&String::from_utf8_lossy(&ending.stderr)), 300);
    Err(Error::Git(message.trim_start_matches("fatal: ").into()))
}
