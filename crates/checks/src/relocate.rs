//! Points a command at a copy of the project.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use collie_host::RealPath;

use crate::env::{self, Env};
use crate::hooks::Hooks;
use crate::shell;

/// Pairs of original and copy, oldest first, with this between all paths.
pub(crate) const MOVES: &str = "COLLIE_MOVES";
const SEPARATOR: &str = "\x1f";
/// These are the user's and not the project's, even when the project is a home folder.
const LEFT_ALONE: &[&str] = &["HOME", "TMPDIR", "CARGO_HOME", "RUSTUP_HOME", "XDG_", "COLLIE_"];

/// Changes `env`, and gives the command to run, so that what runs in the copy `to` tests the copy's code
/// and not that in `from`. Calls compose: from an original to an attempt, then to that one's scratch.
///
/// It rewrites `from` in the command and in variables, takes Cargo off any shared target folder, and
/// redirects Python's editable installs. The last needs Python to honour `PYTHONPATH`, so it does not
/// reach `python -I` or a script that replaces that variable. The command must be able to read
/// `support_dir`.
pub fn relocate(
    command: &str,
    env: &mut Env,
    from: &Path,
    to: &Path,
    support_dir: &Path,
) -> io::Result<String> {
    let mut command = command.to_string();
    let mut moves = env::get(env, MOVES).map(OsString::from).unwrap_or_default();
    for from in spellings(from, env) {
        if let (Some(from), Some(to)) = (from.to_str(), to.to_str()) {
            let quoted = |before: &str| shell::quote(to, shell::quoting_after(before));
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
        moves.extend([from.as_os_str(), SEPARATOR.as_ref(), to.as_os_str(), SEPARATOR.as_ref()]);
    }
    env::set(env, MOVES, moves);
    keep_cargo_inside(env, to);
    if to.join(".venv").is_symlink() {
        // `uv run` would reinstall the project into the user's own environment, pointing at the copy.
        env::set(env, "UV_NO_SYNC", "1");
    }
    Ok(Hooks::install(support_dir)?.load_into_python(&command, env))
}

/// `path` as given, with its links resolved, and as the user's shell reached it.
pub(crate) fn spellings(path: &Path, env: &Env) -> Vec<PathBuf> {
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
fn replace_path(text: &str, from: &str, to: &str, written: impl Fn(&str) -> String) -> String {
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

/// Cargo gives two copies of a project the same fingerprints, so in a shared folder one would be taken for
/// the other.
fn keep_cargo_inside(env: &mut Env, to: &Path) {
    let home = env::get(env, "HOME").map(|home| Path::new(home).join(".cargo"));
    let home = env::get(env, "CARGO_HOME").map(PathBuf::from).or(home);
    let folders = to.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    let files = folders.flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)));
    let parse = |path: &Path| fs::read_to_string(path).ok()?.parse::<toml_edit::DocumentMut>().ok();
    let settings: Vec<_> =
        files.filter(|path| path.is_file()).filter_map(|path| Some((parse(&path)?, path))).collect();
    let kinds: [(&str, &[&str]); 2] = [
        ("target-dir", &["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"]),
        ("build-dir", &["CARGO_BUILD_BUILD_DIR"]),
    ];
    for (key, variables) in kinds {
        let by_variable = variables.iter().find_map(|name| env::get(env, name)).map(|value| to.join(value));
        let chosen = by_variable.or_else(|| {
            settings.iter().find_map(|(document, path)| {
                Some(path.parent()?.parent()?.join(document.get("build")?.get(key)?.as_str()?))
            })
        });
        if chosen.is_some_and(|path| !path.starts_with(to) || path.iter().any(|part| part == "..")) {
            env::set(env, variables[0], to.join("target"));
        }
    }
}
