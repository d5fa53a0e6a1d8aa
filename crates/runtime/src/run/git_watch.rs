//! Git runs its hooks, and the programs named in its settings, with all of the user's access. Landlock
//! cannot keep a command out of them, so a change there is at least reported.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use collie_host::disk::Stamp;

/// Parts of the names of settings that hold a program, or bring in more settings.
const RUNS_A_PROGRAM: &[&str] = &[
    "fsmonitor",
    "hook",
    "command",
    "pager",
    "editor",
    "helper",
    "program",
    "textconv",
    "external",
    "clean",
    "smudge",
    "process",
    "driver",
    "askpass",
    "pack",
    "cmd",
    "path",
];

pub(crate) struct GitWatch {
    git_dir: PathBuf,
    /// Each hook and each such setting: its file, and something that changes when it does.
    seen: BTreeSet<(String, String)>,
}

impl GitWatch {
    pub fn start(root: &Path) -> Self {
        let mut git_dir = root.join(".git");
        // A linked worktree or a submodule points at its git folder, which may point at a shared one.
        for (pointer, prefix) in [("", "gitdir:"), ("commondir", "")] {
            let file = if pointer.is_empty() { git_dir.clone() } else { git_dir.join(pointer) };
            if let (Some(text), Some(folder)) = (read(&file), file.parent()) {
                git_dir = folder.join(text.trim_start_matches(prefix).trim());
            }
        }
        Self { seen: survey(&git_dir), git_dir }
    }

    /// The files in the git folder that have gained or changed something that git would run.
    pub fn changed(&self) -> Vec<String> {
        let files: BTreeSet<String> =
            survey(&self.git_dir).difference(&self.seen).map(|(file, _)| file.clone()).collect();
        files.into_iter().collect()
    }
}

fn survey(git_dir: &Path) -> BTreeSet<(String, String)> {
    let hooks = fs::read_dir(git_dir.join("hooks")).into_iter().flatten().flatten().filter_map(|hook| {
        let name = hook.file_name().to_string_lossy().into_owned();
        let file = (!name.ends_with(".sample")).then(|| hook.metadata().ok())??;
        let (seconds, nanos) = Stamp::with(&file, &hook.path()).ok()?.changed;
        Some((format!(".git/hooks/{name}"), format!("{seconds}.{nanos}")))
    });
    let config = read(&git_dir.join("config")).unwrap_or_default();
    let settings = config.lines().filter(|line| {
        let (name, value) = line.split_once('=').unwrap_or_default();
        value.trim_start_matches([' ', '"']).starts_with('!')
            || RUNS_A_PROGRAM.iter().any(|word| name.to_lowercase().contains(word))
    });
    hooks.chain(settings.map(|line| (".git/config".into(), line.into()))).collect()
}

fn read(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&path.is_file().then(|| fs::read(path).ok())??).into_owned())
}
