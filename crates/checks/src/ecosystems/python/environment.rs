//! Finds the Python that has the project's dependencies, and keeps a copy of the project using that same one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use collie_host::disk::paths_in;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use collie_host::RealPath;
use toml_edit::{DocumentMut, Item};

use crate::ecosystem::{Folder, Move};
use crate::env::{self, Env};
use crate::folder::{folders_below, quoted};

pub(super) const FOLDERS: &[&str] = &[".venv", "venv", "env"];
/// An environment's folder of programs, and their ending.
const LAYOUTS: &[(&str, &str)] = &[("bin", ""), ("Scripts", ".exe")];

pub(super) struct Interpreter {
    pub command: String,
    pub has_pytest: bool,
    /// Where its programs are, if it is a virtual environment in a known place.
    pub programs: Option<String>,
}

/// The project's own environment, or else that of the tool that manages it.
pub(super) fn of_project(folder: &Folder) -> Option<Interpreter> {
    let in_project = |path: &str| folder.find_above(path);
    let in_checkout = |path: &str| {
        let found = main_checkout(folder.files.location()?)?.join(path);
        found.exists().then(|| quoted(&found.to_string_lossy().replace('\\', "/")))
    };
    virtual_environment(&in_project).or_else(|| managed(folder)).or_else(|| virtual_environment(&in_checkout))
}

pub(super) fn of_system(folder: &Folder, is_windows: bool) -> Interpreter {
    let on_path = |program: &str| folder.files.on_path(program);
    // Windows comes with a `python3` and a `python` that only open its Store. A real `python` has `pip` too.
    let command = match is_windows {
        true if on_path("py") && !on_path("pip") => "py",
        false if on_path("python3") || !on_path("python") => "python3",
        _ => "python",
    };
    Interpreter { command: command.into(), has_pytest: on_path("pytest"), programs: None }
}

fn virtual_environment(find: &dyn Fn(&str) -> Option<String>) -> Option<Interpreter> {
    FOLDERS.iter().flat_map(|name| LAYOUTS.iter().map(move |layout| (name, layout))).find_map(
        |(name, (bin, ending))| {
            let command = find(&format!("{name}/{bin}/python{ending}"))?;
            let has_pytest = find(&format!("{name}/{bin}/pytest{ending}")).is_some();
            let programs = command.strip_suffix(&format!("/python{ending}")).map(String::from);
            Some(Interpreter { command, has_pytest, programs })
        },
    )
}

/// The checkout that `top` is a linked worktree of.
fn main_checkout(top: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(top.join(".git")).ok()?;
    let private = top.join(link.strip_prefix("gitdir:")?.trim());
    let shared = private.parent().filter(|folder| folder.ends_with(".git/worktrees"))?;
    shared.parent()?.parent()?.real_path().ok()
}

fn managed(folder: &Folder) -> Option<Interpreter> {
    let signs = [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile", "pipenv")];
    let by_file =
        signs.into_iter().filter(|(file, _)| folder.find_above(file).is_some()).map(|(_, tool)| tool);
    let by_section = folder.mentions("pyproject.toml", "[tool.poetry").then_some("poetry");
    let tool = by_file.chain(by_section).find(|tool| folder.files.on_path(tool));
    let command = tool.map(|tool| format!("{tool} run python")).or_else(|| {
        let name = ["test", "tests", "default"]
            .into_iter()
            .find(|name| hatch_environment(folder, name).is_some())?;
        Some(format!("hatch run {name}:python"))
    })?;
    let has_pytest =
        ["pyproject.toml", "Pipfile", "hatch.toml"].iter().any(|name| folder.mentions(name, "pytest"));
    Some(Interpreter { command, has_pytest, programs: None })
}

/// None too if Hatch is not installed.
pub(super) fn hatch_environment(folder: &Folder, name: &str) -> Option<Item> {
    let places: [(&str, &[&str]); 2] =
        [("hatch.toml", &["envs"]), ("pyproject.toml", &["tool", "hatch", "envs"])];
    let found = places.into_iter().find_map(|(file, keys)| {
        let document: DocumentMut = folder.text(file)?.parse().ok()?;
        keys.iter().chain([&name]).try_fold(document.as_item(), |item, key| item.get(key)).cloned()
    });
    found.filter(|_| folder.files.on_path("hatch"))
}

/// Poetry, Pipenv and Hatch keep an environment for each path, and would make an empty one for a copy.
pub(super) fn share_with_copy(moved: &mut Move) -> io::Result<()> {
    // `uv run` would reinstall the project into the user's own environment.
    if moved.from.join(".venv").exists() {
        env::set(moved.env, "UV_NO_SYNC", "1");
    }
    if moved.from == moved.to {
        return Ok(());
    }
    let mut projects = folders_below(moved.from, 2);
    projects.retain(|folder| ["pyproject.toml", "Pipfile"].iter().any(|name| folder.join(name).is_file()));
    // One variable names the environment, so it is that of the project in which the check starts.
    let start = env::get(moved.env, "PWD").and_then(|folder| Path::new(folder).strip_prefix(moved.to).ok());
    let start = moved.from.join(start.unwrap_or(Path::new("")));
    let nearest = projects.iter().rfind(|folder| start.starts_with(folder));
    let only = projects.first().filter(|_| projects.len() == 1);
    if let Some(project) = nearest.or(only)
        && let Some(found) = of_poetry(project, moved.env).or_else(|| of_pipenv(project, moved.env))
    {
        env::set_default(moved.env, "VIRTUAL_ENV", found);
    }
    if !projects.is_empty() {
        // Any other that they make goes with the copy.
        env::set(moved.env, "POETRY_VIRTUALENVS_IN_PROJECT", "true");
        env::set(moved.env, "PIPENV_VENV_IN_PROJECT", "1");
    }
    share_hatch(&projects, moved)
}

/// What Poetry and Hatch name an environment by.
pub(super) fn path_id(project: &Path, ignores_case: bool) -> String {
    let path = project.real_path().unwrap_or_else(|_| project.into()).to_string_lossy().into_owned();
    let path = if ignores_case { path.to_lowercase() } else { path };
    let digest = ring::digest::digest(&ring::digest::SHA256, path.as_bytes());
    URL_SAFE.encode(digest).chars().take(8).collect()
}

/// A user's folder of one kind: by its XDG variable, its place in `~/Library` or its place in the home folder.
fn user_folder(env: &Env, variable: &str, on_mac: &str, elsewhere: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        return env::get(env, if variable == "XDG_CONFIG_HOME" { "APPDATA" } else { "LOCALAPPDATA" })
            .map(PathBuf::from);
    }
    let usual = if cfg!(target_os = "macos") { on_mac } else { elsewhere };
    env::get(env, variable).map(PathBuf::from).or_else(|| Some(Path::new(env::get(env, "HOME")?).join(usual)))
}

fn read_toml(path: &Path) -> Option<DocumentMut> {
    fs::read_to_string(path).ok()?.parse().ok()
}

pub(super) fn of_poetry(project: &Path, env: &Env) -> Option<PathBuf> {
    let variable = |name: &str| env::get(env, name).map(PathBuf::from);
    let config = variable("POETRY_CONFIG_DIR").or_else(|| {
        Some(user_folder(env, "XDG_CONFIG_HOME", "Library/Application Support", ".config")?.join("pypoetry"))
    });
    let files = [Some(project.join("poetry.toml")), config.map(|folder| folder.join("config.toml"))];
    let settings: Vec<DocumentMut> = files.iter().flatten().filter_map(|path| read_toml(path)).collect();
    let setting = |keys: &[&str]| {
        let value = settings.iter().find_map(|file| crate::manifests::find(file.as_item(), keys)?.as_str());
        value.filter(|value| !value.contains('{')).map(PathBuf::from)
    };
    let usual_cache = if cfg!(windows) { "pypoetry/Cache" } else { "pypoetry" };
    let cache = variable("POETRY_CACHE_DIR")
        .or_else(|| setting(&["cache-dir"]))
        .or_else(|| Some(user_folder(env, "XDG_CACHE_HOME", "Library/Caches", ".cache")?.join(usual_cache)));
    let folder = variable("POETRY_VIRTUALENVS_PATH")
        .or_else(|| setting(&["virtualenvs", "path"]))
        .or_else(|| Some(cache?.join("virtualenvs")))?;

    // The names are `project-ID-py3.12`, and `envs.toml` says which version the user chose.
    let id = format!("-{}", path_id(project, cfg!(windows)));
    let chosen = read_toml(&folder.join("envs.toml")).and_then(|file| {
        let (name, table) = file.iter().find(|(name, _)| name.ends_with(&id))?;
        Some(folder.join(format!("{name}-py{}", table.get("minor")?.as_str()?)))
    });
    let candidates = paths_in(&folder).filter(|path| path.to_string_lossy().contains(&format!("{id}-py")));
    chosen
        .filter(|path| path.is_dir())
        .or_else(|| candidates.max_by_key(|path| path.metadata().and_then(|found| found.modified()).ok()))
}

/// Each of Pipenv's environments names its project in a file.
pub(super) fn of_pipenv(project: &Path, env: &Env) -> Option<PathBuf> {
    let usual = match cfg!(windows) {
        true => env::get(env, "USERPROFILE").map(|home| Path::new(home).join(".virtualenvs")),
        false => user_folder(env, "XDG_DATA_HOME", ".local/share", ".local/share")
            .map(|data| data.join("virtualenvs")),
    };
    let folder = env::get(env, "WORKON_HOME").map(PathBuf::from).or(usual)?;
    let project = project.real_path().ok().filter(|project| project.join("Pipfile").is_file())?;
    let owner =
        |path: &Path| Path::new(fs::read_to_string(path.join(".project")).ok()?.trim()).real_path().ok();
    paths_in(&folder).find(|path| owner(path).as_ref() == Some(&project))
}

/// Hatch has several environments for a project, and no variable for them all. So the copy gets a data folder
/// of its own, which links to the original's environments under the copy's name.
fn share_hatch(projects: &[PathBuf], moved: &mut Move) -> io::Result<()> {
    let Some(data) = hatch_data(moved.env).filter(|_| !projects.is_empty()) else { return Ok(()) };
    let own = std::path::absolute(moved.support_dir)?.join(format!("hatch-{}", hatch_id(moved.to)));
    // A check can write here, and so may have left links.
    crate::hooks::ensure_real_dir(&own)?;
    fs::remove_dir_all(&own)?;
    for project in projects {
        let copy = moved.to.join(project.strip_prefix(moved.from).unwrap_or(project));
        let parents = paths_in(&data.join("env/virtual")).chain([data.join("env/.metadata")]);
        for parent in parents.filter(|parent| parent.join(hatch_id(project)).is_dir()) {
            let own_parent = own.join(parent.strip_prefix(&data).unwrap_or(&parent));
            fs::create_dir_all(&own_parent)?;
            collie_host::disk::link(&parent.join(hatch_id(project)), &own_parent.join(hatch_id(&copy)))?;
        }
    }
    env::set(moved.env, "HATCH_DATA_DIR", own);
    Ok(())
}

pub(super) fn hatch_data(env: &Env) -> Option<PathBuf> {
    let usual = user_folder(env, "XDG_DATA_HOME", "Library/Application Support", ".local/share");
    let data = env::get(env, "HATCH_DATA_DIR").map(PathBuf::from).or_else(|| Some(usual?.join("hatch")));
    data.filter(|data| data.is_dir())
}

pub(super) fn hatch_id(project: &Path) -> String {
    path_id(project, cfg!(any(windows, target_os = "macos")))
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Programs(&'static [&'static str]);

    impl crate::Files for Programs {
        fn read(&self, _: &str) -> Option<Vec<u8>> {
            None
        }
        fn list(&self, _: &str) -> Vec<(String, bool)> {
            Vec::new()
        }
        fn exists(&self, _: &str) -> bool {
            false
        }
        fn on_path(&self, program: &str) -> bool {
            self.0.contains(&program)
        }
    }

    #[test]
    fn on_windows_the_stores_stubs_are_passed_over() {
        let chosen =
            |programs| of_system(&Folder { files: &Programs(programs), path: String::new() }, true).command;
        assert_eq!(chosen(&["python3", "python", "py"]), "py");
        assert_eq!(chosen(&["python3", "python", "py", "pip"]), "python");
    }
}
