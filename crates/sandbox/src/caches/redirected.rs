//! Sends tools to folders that only confined commands use.
//!
//! Some tools keep programs in their cache, which the user would later run unconfined, so the real one stays
//! read-only. In plan mode the same goes for whatever a test runner writes.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Base, Made, PNPM, base, is_used};
use crate::Reach;
use crate::paths::{real, small_text};

/// The programs or files that show a tool is in use, its variable, and its folder.
type Redirection = (&'static [&'static str], &'static str, &'static str);

const PRE_COMMIT: &[&str] = &["pre-commit", ".pre-commit-config.yaml"];
const PYTHON: &[&str] = &["python3", "python", "uv", "pytest"];

const ALWAYS: &[Redirection] = &[
    (PRE_COMMIT, "PRE_COMMIT_HOME", "pre-commit"),
    (&["prek"], "PREK_HOME", "prek"),
    (&["uv", "uvx"], "UV_TOOL_DIR", "uv-tools"),
    (&["pipx"], "PIPX_HOME", "pipx"),
    (
        &["pre-commit", ".pre-commit-config.yaml", "tox", "tox.ini", "nox", "virtualenv", "poetry", "pipenv"],
        "VIRTUALENV_OVERRIDE_APP_DATA",
        "virtualenv",
    ),
];

const IN_PLAN_MODE: &[Redirection] = &[
    (&["Cargo.toml"], "CARGO_TARGET_DIR", "cargo-target"),
    (&["go"], "GOCACHE", "go-build"),
    (&["npm"], "npm_config_cache", "npm"),
    (&["uv"], "UV_CACHE_DIR", "uv"),
    (PYTHON, "RUFF_CACHE_DIR", "ruff"),
    (PYTHON, "MYPY_CACHE_DIR", "mypy"),
    (PYTHON, "HYPOTHESIS_STORAGE_DIRECTORY", "hypothesis"),
];

pub(super) fn holder(reach: &Reach) -> PathBuf {
    real(&reach.state_dir).join("tool-caches")
}

fn in_use(reach: &Reach) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let (all, holder) =
        (ALWAYS.iter().chain(if reach.read_only { IN_PLAN_MODE } else { &[] }), holder(reach));
    all.filter(|(users, ..)| is_used(reach, users))
        .map(move |(_, variable, name)| (*variable, holder.join(name)))
}

/// The folders to make writable, and the variables that lead tools to them.
pub(super) fn prepare(reach: &Reach, temp: &Path, made: &Made) -> (Vec<PathBuf>, Vec<(OsString, OsString)>) {
    let (mut folders, mut variables) = (Vec::new(), Vec::new());
    for (variable, folder) in in_use(reach) {
        if variable == "PRE_COMMIT_HOME" {
            share_installed_hooks(reach, &folder);
        }
        variables.push((variable.into(), folder.clone().into()));
        folders.push(folder);
    }
    variables.extend(pnpm_store(reach));
    folders.extend(pnpm_locks(reach));
    folders.extend(chosen_pnpm_store(reach).filter(|_| !reach.read_only));
    folders.retain(|folder| made.folder(folder));
    if reach.read_only {
        let mut options = reach.variable("PYTEST_ADDOPTS").unwrap_or_default().to_owned();
        // Pytest expands the variable itself, so the path needs no quoting.
        options.push(" -o cache_dir=$COLLIE_PYTEST_CACHE");
        variables.extend([
            ("PYTEST_ADDOPTS".into(), options),
            ("COLLIE_PYTEST_CACHE".into(), temp.join("collie-pytest-cache").into()),
            ("COVERAGE_FILE".into(), temp.join("collie.coverage").into()),
            ("PYTHONDONTWRITEBYTECODE".into(), "1".into()),
            ("UV_NO_SYNC".into(), "1".into()),
        ]);
        // Vite compiles its settings into the first, Vitest keeps a token in the second, and neither can be moved.
        let packages = real(&reach.root).join("node_modules");
        if !packages.is_symlink() && ["vite", "vitest"].iter().any(|name| packages.join(name).is_dir()) {
            let own = [".vite-temp", ".vitest"].map(|name| packages.join(name));
            folders.extend(own.into_iter().filter(|folder| made.passing_folder(folder)));
        }
    }
    (folders, variables)
}

/// Pre-commit's index names each hook's folder by its whole path. With a copy of it, the hooks that the user has
/// installed run from where they are, and nothing is downloaded twice.
fn share_installed_hooks(reach: &Reach, own: &Path) {
    let theirs = reach
        .paths_in("PRE_COMMIT_HOME")
        .next()
        .unwrap_or_else(|| base(reach, Base::XdgCache).join("pre-commit"));
    let modified = |folder: &Path| folder.join("db.db").metadata().and_then(|file| file.modified()).ok();
    if modified(&theirs) <= modified(own) || fs::create_dir_all(own).is_err() {
        return;
    }
    // A command may have left a link under that name, so the copy is made outside its reach and then renamed.
    if let Ok(copy) = tempfile::NamedTempFile::new_in(holder(reach))
        && fs::copy(theirs.join("db.db"), copy.path()).is_ok()
    {
        let _ = copy.persist(own.join("db.db"));
    }
}

/// Pnpm picks its store by trying to write beside its own programs. Confined it cannot, so it would pick another
/// store, and then reject the packages that are installed.
fn pnpm_store(reach: &Reach) -> Vec<(OsString, OsString)> {
    const VARIABLES: [&str; 2] = ["npm_config_store_dir", "pnpm_config_store_dir"];
    let own = reach.paths_in("PNPM_HOME").next().unwrap_or_else(|| base(reach, Base::Data).join("pnpm"));
    let device =
        |path: &Path| path.ancestors().find_map(|above| above.metadata().ok()).map(|folder| folder.dev());
    let is_chosen = || {
        let of_the_project = [".npmrc", "pnpm-workspace.yaml"].map(|name| reach.root.join(name));
        let names_a_store = |file: &PathBuf| small_text(file).as_deref().and_then(store_named_in).is_some();
        VARIABLES.iter().any(|name| reach.variable(name).is_some())
            || chosen_pnpm_store(reach).is_some()
            || of_the_project.iter().any(names_a_store)
    };
    if !is_used(reach, PNPM)
        || !own.join("store").is_dir()
        || device(&own) != device(&reach.root)
        || is_chosen()
    {
        return Vec::new();
    }
    // Only pnpm before version 11 reads the first.
    let is_for_npm = reach.root.join("package-lock.json").is_file();
    VARIABLES
        .iter()
        .skip(usize::from(is_for_npm))
        .map(|name| (name.into(), own.join("store").into()))
        .collect()
}

/// Npm warns of a variable that it does not know, so only a command that may start pnpm gets pnpm's.
#[cfg(target_os = "linux")]
pub(crate) fn is_of_use(variable: &std::ffi::OsStr, command: &std::process::Command, root: &Path) -> bool {
    variable != "npm_config_store_dir"
        || command.get_args().any(|word| word.to_string_lossy().contains("pnpm"))
        || ["pnpm-lock.yaml", "pnpm-workspace.yaml"].iter().any(|name| root.join(name).is_file())
        || small_text(&root.join("package.json")).is_some_and(|text| text.contains("pnpm"))
}

/// From version 12, pnpm takes no notice of `TMPDIR` for these.
fn pnpm_locks(reach: &Reach) -> Vec<PathBuf> {
    if !is_used(reach, PNPM) {
        return Vec::new();
    }
    let holder =
        reach.paths_in("XDG_RUNTIME_DIR").find(|folder| folder.is_dir()).unwrap_or_else(|| "/tmp".into());
    let user = rustix::process::geteuid().as_raw();
    let folders = ["store-operation", "dir"].map(|kind| holder.join(format!("pnpm-{kind}-locks-{user}")));
    folders.into_iter().filter(|folder| !folder.is_symlink()).collect()
}

/// The store that the user's own settings name.
fn chosen_pnpm_store(reach: &Reach) -> Option<PathBuf> {
    let settings = reach.paths_in("XDG_CONFIG_HOME").next().unwrap_or_else(|| {
        reach.home.join(if cfg!(target_os = "macos") { "Library/Preferences" } else { ".config" })
    });
    let files = [settings.join("pnpm/config.yaml"), settings.join("pnpm/rc"), reach.home.join(".npmrc")];
    let written = files.iter().find_map(|file| store_named_in(&small_text(file)?))?;
    Some(crate::paths::written_in(Path::new(""), &reach.home, &written)).filter(|store| store.is_absolute())
}

fn store_named_in(settings: &str) -> Option<String> {
    let mut pairs = settings.lines().filter_map(|line| line.split_once(['=', ':']));
    let (_, store) = pairs.find(|(key, _)| matches!(key.trim(), "store-dir" | "storeDir"))?;
    Some(store.trim().trim_matches(['"', '\'']).into())
}
