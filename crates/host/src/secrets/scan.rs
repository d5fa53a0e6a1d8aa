//! Finds the files that hold secrets, and notices when they appear or change.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::extract::Found;
use crate::disk::Stamp;
use crate::{decode_lossy, input};

const MAX_FILE_BYTES: u64 = 1 << 20;

const NAMES: &[&str] = &[
    ".env",
    ".envrc",
    ".flaskenv",
    ".dev.vars",
    ".secrets",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".my.cnf",
    ".git-credentials",
    ".mcp.json",
    "auth.json",
    "gradle.properties",
    "local.properties",
    "local.settings.json",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "database.yml",
    "database.yaml",
];
const ENDINGS: &[&str] =
    &[".env", ".pem", ".key", ".p8", ".tfvars", ".tfvars.json", ".tfstate", ".secret", ".token"];
/// What editors and people add to the name of a copy.
const COPIES: &[&str] = &[".bak", ".old", ".orig", "~"];
/// A file of settings whose name has one of these, such as `secrets.yml` or `service-account.json`.
const TOPICS: &[&str] =
    &["secret", "credential", "service-account", "service_account", "serviceaccount", "adminsdk"];
const FORMATS: &[&str] = &["json", "yml", "yaml", "toml", "ini", "properties", "txt"];
/// What follows `env.` in a file of variables, as opposed to source such as `env.py`.
const STAGES: &[&str] =
    &["local", "dev", "development", "test", "staging", "prod", "production", "sh", "json", "yml", "yaml"];
/// Every file of data in these holds secrets, whatever its name.
const FOLDERS: &[&str] = &[".envs", ".env", ".env.d", "secrets", ".secrets", "credentials"];
/// Here `credentials.json` holds the texts of a login form.
const TRANSLATIONS: &[&str] = &["i18n", "l10n", "locale", "locales", "lang", "translations"];
const EXAMPLES: [&str; 4] = ["example", "sample", "template", "dist"];

/// Other people's code, and what tools generate. A file in them is still read once a tool opens it.
const PASSED_OVER: &[&str] =
    &[".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__", ".cache"];

/// Whether `path`, from the top of the project, is a file that people keep secrets in.
pub(super) fn holds_secrets(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_named_for_secrets(path.parent().unwrap_or(path), &name)
}

/// Every name in a project passes through here.
fn is_named_for_secrets(folder: &Path, name: &str) -> bool {
    let is_below =
        |list: &[&str]| folder.iter().rev().take(2).any(|folder| list.iter().any(|name| folder == *name));
    let lowercase = name.to_ascii_lowercase();
    let mut name = lowercase.as_str();
    while let Some(original) = COPIES.iter().find_map(|ending| name.strip_suffix(ending)) {
        name = original;
    }
    let format = name.trim_start_matches('.').rsplit_once('.').map(|(_, format)| format);
    let is_data = format.is_some_and(|format| FORMATS.contains(&format));
    let is_usual = [".env", ".envrc"]
        .iter()
        .filter_map(|start| name.strip_prefix(start))
        .any(|rest| !rest.starts_with(char::is_alphabetic))
        || name.strip_prefix("env.").is_some_and(|rest| rest.split('.').all(|part| STAGES.contains(&part)))
        || NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_on_topic = || {
        (is_data && TOPICS.iter().any(|topic| name.contains(topic)))
            || ((is_data || format.is_none()) && is_below(FOLDERS))
    };
    (is_usual || (is_on_topic() && !is_below(TRANSLATIONS)))
        && !name.split(['.', '-', '_']).any(|part| EXAMPLES.contains(&part))
}

/// The settings of the repository at `root`, whose remotes' addresses may hold a token.
pub(super) fn git_config(root: &Path) -> PathBuf {
    let link = Some(root.join(".git")).filter(|path| path.is_file()).and_then(|path| read(&path));
    match link.as_ref().and_then(|text| text.strip_prefix("gitdir:")) {
        // A linked worktree's folder is in `worktrees` in the main one.
        Some(folder) if folder.contains("/worktrees/") => root.join(folder.trim()).join("../../config"),
        Some(folder) => root.join(folder.trim()).join("config"),
        None => root.join(".git/config"),
    }
}

#[derive(Default)]
pub(super) struct Scanner {
    /// How many times a file has been read because it was new or changed.
    pub reads: u64,
    folders: HashMap<PathBuf, Folder>,
    files: HashMap<PathBuf, Option<Stamp>>,
}

#[derive(Default)]
struct Folder {
    stamp: Option<Stamp>,
    folders: Vec<PathBuf>,
    secret_files: Vec<PathBuf>,
}

impl Scanner {
    pub fn folders_seen(&self) -> usize {
        self.folders.len()
    }

    /// The files under `root` that have been read.
    pub fn files_in(&self, root: &Path) -> Vec<PathBuf> {
        self.files.keys().filter(|path| path.starts_with(root)).cloned().collect()
    }

    /// The secret files in the first `max_folders` under `root`, the nearest first. A folder that has not changed
    /// costs one `stat`.
    pub fn secret_files(&mut self, root: &Path, max_folders: usize) -> Vec<PathBuf> {
        let (mut waiting, mut files) = (VecDeque::from([root.to_path_buf()]), Vec::new());
        for left in (0..max_folders).rev() {
            let Some(path) = waiting.pop_front() else { break };
            let stamp = Stamp::at(&path).ok().filter(Stamp::is_settled);
            let folder = self.folders.entry(path.clone()).or_default();
            if stamp.is_none() || stamp != folder.stamp {
                *folder = Folder { stamp, ..list(root, &path) };
            }
            waiting.extend(folder.folders.iter().take(left.saturating_sub(waiting.len())).cloned());
            files.extend(folder.secret_files.iter().cloned());
        }
        files
    }

    /// The secrets in `path`, unless it is as it was when it was last read.
    pub fn read_if_changed(&mut self, path: &Path) -> Option<Found> {
        // Opening a pipe would block.
        if !path.is_file() {
            return None;
        }
        let stamp = Stamp::at(path).ok().filter(Stamp::is_settled);
        if self.files.insert(path.into(), stamp) == Some(stamp) && stamp.is_some() {
            return None;
        }
        self.reads += 1;
        let mut found = Found::default();
        found.add_file(&path.file_name()?.to_string_lossy(), &read(path)?);
        // A value that is still the one from the project's example is a placeholder.
        let examples = EXAMPLES.map(|example| path.with_file_name(format!(".env.{example}")));
        let examples = examples.iter().filter(|path| !found.0.is_empty() && path.is_file());
        for example in examples.filter_map(|path| read(path)).collect::<Vec<_>>() {
            found.0.retain(|(_, value)| {
                !(example.contains(value) && super::judge::is_made_for_an_example(value))
            });
        }
        Some(found)
    }
}

/// Every kind of line end becomes a line feed, which is the only one that the readers of each format know.
pub(super) fn read(path: &Path) -> Option<String> {
    let bytes = input::read_file(path, MAX_FILE_BYTES).ok()?;
    Some(decode_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

fn list(root: &Path, path: &Path) -> Folder {
    let inner = path.strip_prefix(root).unwrap_or(path);
    let mut folder = Folder::default();
    if ["/proc", "/sys", "/dev"].iter().any(|system| path == Path::new(system)) {
        return folder;
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name == "CACHEDIR.TAG" {
            return Folder::default();
        } else if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            folder.secret_files.extend(is_named_for_secrets(inner, &name).then(|| entry.path()));
        } else if name == ".git" {
            folder.secret_files.push(entry.path().join("config"));
        } else if !PASSED_OVER.contains(&&*name) {
            folder.folders.push(entry.path());
        }
    }
    folder.folders.sort();
    folder.secret_files.sort();
    folder
}
