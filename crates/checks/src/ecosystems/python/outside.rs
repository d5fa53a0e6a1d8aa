//! Finds the environments that a project keeps outside its folder, and says where a second checkout's copies go.

use std::path::{Path, PathBuf};

use collie_host::disk::paths_in;
use collie_host::RealPath;

use super::environment::{FOLDERS, hatch_data, hatch_id, of_pipenv, of_poetry, path_id};
use crate::OutsideEnvironment;
use crate::env::{self, Env};
use crate::folder::folders_below;

const MANIFESTS: &[&str] = &["pyproject.toml", "Pipfile", "setup.py", "setup.cfg", "requirements.txt"];

pub(crate) fn python_environments(env: &Env, from: &Path, to: &Path) -> Vec<OutsideEnvironment> {
    let is_outside = |folder: &PathBuf| folder.real_path().is_ok_and(|real| !real.starts_with(from));
    let active = env::get(env, "VIRTUAL_ENV").map(PathBuf::from);
    let mut active = active.filter(|folder| is_outside(folder) && folder.join("pyvenv.cfg").is_file());
    let mut found = Vec::new();
    for project in folders_below(from, 2) {
        if !MANIFESTS.iter().any(|name| project.join(name).is_file()) {
            continue;
        }
        let twin: PathBuf = to.join(project.strip_prefix(from).unwrap_or(&project)).components().collect();
        let has_its_own = FOLDERS.iter().any(|name| project.join(name).join("pyvenv.cfg").exists());
        if !has_its_own && !project.join(".venv").exists() {
            let poetry = of_poetry(&project, env);
            let link = poetry.as_deref().and_then(|original| poetry_name_for(original, &project, &twin));
            // Poetry and Pipenv use an active environment too. All of them find one called `.venv`.
            let original = active.take().or(poetry).or_else(|| of_pipenv(&project, env)).filter(is_outside);
            found.extend(original.map(|original| OutsideEnvironment { original, copy: twin.join(".venv"), link }));
        }
        found.extend(of_hatch(env, &project, &twin).into_iter().filter(|it| is_outside(&it.original)));
    }
    found
}

/// Poetry passes over `.venv` if it is set to, and then looks for this.
fn poetry_name_for(original: &Path, project: &Path, twin: &Path) -> Option<PathBuf> {
    let [old, new] = [project, twin].map(|path| format!("-{}-py", path_id(path, cfg!(windows))));
    Some(original.with_file_name(original.file_name()?.to_str()?.replace(&old, &new)))
}

/// Hatch keeps all of a project's environments in one folder, and what it knows of them in another.
fn of_hatch(env: &Env, project: &Path, twin: &Path) -> Vec<OutsideEnvironment> {
    let Some(data) = hatch_data(env) else { return Vec::new() };
    let environments = paths_in(&data.join("env/virtual")).map(|parent| (parent, ".hatch-envs"));
    let parents = environments.chain([(data.join("env/.metadata"), ".hatch-metadata")]);
    let found = parents.map(|(parent, name)| OutsideEnvironment {
        original: parent.join(hatch_id(project)),
        copy: twin.join(name),
        link: Some(parent.join(hatch_id(twin))),
    });
    found.filter(|environment| environment.original.is_dir()).collect()
}
