//! Points a command at a copy of the project.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use collie_host::RealPath;

use crate::ecosystems::ALL;
use crate::env::{self, Env};

/// Pairs of original and copy, oldest first, with this between all paths.
pub(crate) const MOVES: &str = "COLLIE_MOVES";
const SEPARATOR: &str = "\x1f";
/// These are the user's and not the project's, even when the project is a home folder.
const LEFT_ALONE: &[&str] = &["HOME", "TMPDIR", "CARGO_HOME", "RUSTUP_HOME", "XDG_", "COLLIE_"];

/// A command on its way to a copy of the project, for each ecosystem to adjust.
pub(crate) struct Move<'a> {
    pub command: String,
    pub env: &'a mut Env,
    pub from: &'a Path,
    pub to: &'a Path,
    pub support_dir: &'a Path,
    /// The copy has dependencies of its own, and must not be lent the original's.
    pub has_own_dependencies: bool,
}

/// Changes `env`, and gives the command to run, so that what runs in the copy `to` tests the copy's code
/// and not that in `from`. Calls compose: from an original to an attempt, then to that one's scratch.
///
/// It rewrites `from` in the command and in variables, and then each ecosystem does what its tools need.
/// The command must be able to read `support_dir`.
pub fn relocate(
    command: &str,
    env: &mut Env,
    from: &Path,
    to: &Path,
    support_dir: &Path,
) -> io::Result<String> {
    Move { command: command.into(), env, from, to, support_dir, has_own_dependencies: false }.carry_out()
}

impl Move<'_> {
    /// Gives the command to run in the copy.
    pub fn carry_out(mut self) -> io::Result<String> {
        let mut moves = env::get(self.env, MOVES).map(OsString::from).unwrap_or_default();
        for from in spellings(self.from, self.env) {
            moves.extend([from.as_os_str(), SEPARATOR.as_ref(), self.to.as_os_str(), SEPARATOR.as_ref()]);
        }
        self.command = rewrite_paths(&self.command, self.env, self.from, self.to);
        env::set(self.env, MOVES, moves);
        for ecosystem in ALL {
            ecosystem.relocate(&mut self)?;
        }
        Ok(self.command)
    }
}

/// Puts `to` in place of `from`, in the variables and in the command that it gives.
pub fn rewrite_paths(command: &str, env: &mut Env, from: &Path, to: &Path) -> String {
    let mut command = command.to_string();
    for from in spellings(from, env) {
        let (Some(from), Some(to)) = (from.to_str(), to.to_str()) else { continue };
        let quoted = |before: &str| collie_shell::quote(to, collie_shell::quoting_after(before));
        command = replace_path(&command, from, to, quoted);
        if from.contains(' ') {
            command = replace_path(&command, &from.replace(' ', "\\ "), to, quoted);
        }
        let is_left_alone =
            |name: &OsString| LEFT_ALONE.iter().any(|start| name.to_string_lossy().starts_with(start));
        for (_, value) in env.iter_mut().filter(|(name, _)| !is_left_alone(name)) {
            if let Some(text) = value.to_str() {
                *value = replace_path(text, from, to, |_| to.into()).into();
            }
        }
    }
    command
}

/// `path` as given, with its links resolved, and as the user's shell reached it.
pub fn spellings(path: &Path, env: &Env) -> Vec<PathBuf> {
    let real = path.real_path().ok();
    let reached = env::get(env, "PWD").map(Path::new).into_iter().flat_map(Path::ancestors);
    let reached =
        reached.filter(|folder| real.is_some() && folder.real_path().ok() == real).map(PathBuf::from);
    let mut paths: Vec<_> = reached.chain([path.components().collect()]).chain(real.clone()).collect();
    paths.retain(|path| path.is_absolute() && path.parent().is_some());
    paths.sort_by(|a, b| b.as_os_str().len().cmp(&a.as_os_str().len()).then_with(|| a.cmp(b)));
    paths.dedup();
    paths
}

/// Replaces `from` where it is a whole path or the start of one. `written` is told what comes before.
pub fn replace_path(text: &str, from: &str, to: &str, written: impl Fn(&str) -> String) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "._-+~@".contains(c);
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        let (before, after) = (&text[..at], &text[at + from.len()..]);
        let is_start = !before.ends_with(is_in_name) || before.ends_with("-I") || before.ends_with("-L");
        // The copy may lie inside the original.
        let is_moved = text[at..]
            .strip_prefix(to)
            .is_some_and(|rest| to.len() > from.len() && !rest.starts_with(is_in_name));
        if is_start && !after.starts_with(is_in_name) && !is_moved {
            result.extend([&text[done..at], &written(before)]);
            done = at + from.len();
        }
    }
    result + &text[done..]
}
