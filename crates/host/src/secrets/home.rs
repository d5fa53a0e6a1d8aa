//! The files outside the project that may hold secrets and that a command can print.

use std::fs;
use std::path::{Path, PathBuf};

use super::scan;
use crate::Environment;

/// The usual settings of toolchains. Then the logins that a command can print when it runs unconfined.
const USUAL: &str = ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/gradle.properties \
    .pip/pip.conf .config/pip/pip.conf .config/uv/uv.toml .condarc .cargo/config .cargo/config.toml \
    .bundle/config .nuget/NuGet/NuGet.Config .config/go/env .gitconfig .config/git/config \
    .env .envrc .bashrc .bash_profile .profile .zshrc .zshenv .zprofile \
    .pypirc .netrc .git-credentials .cargo/credentials .cargo/credentials.toml .gem/credentials .pgpass .my.cnf \
    .config/composer/auth.json .aws/credentials .config/gh/hosts.yml .docker/config.json .cache/huggingface/token \
    .collie/mcp.json";

/// Programs look for these in every folder above a project.
const ABOVE: [&str; 5] = [".env", ".env.local", ".envrc", ".npmrc", ".yarnrc.yml"];

/// The first and the last parts of the names of a toolchain's settings.
const SETTINGS_STARTS: &str = "config settings rc env auth credentials profiles postactivate preactivate";
const SETTINGS_ENDS: &str = "toml conf config cfg ini properties yml yaml sbt gradle";
/// Settings lie near the top of a toolchain's folder. Whatever has more entries than this is a store of packages.
const MAX_ENTRIES: usize = 64;
const MAX_INCLUDED: usize = 64;

/// From the home folder and `XDG_CONFIG_HOME`, the toolchains' files and folders that confined commands may read.
pub type OpenPlaces = fn(&Path, Option<&Path>) -> Vec<PathBuf>;

pub(super) fn usual(environment: &Environment) -> Vec<PathBuf> {
    let home = environment.home();
    home.iter().flat_map(|home| USUAL.split_whitespace().map(move |name| home.join(name))).collect()
}

pub(super) fn above(root: &Path) -> impl Iterator<Item = PathBuf> {
    root.ancestors().skip(1).flat_map(|folder| ABOVE.map(|name| folder.join(name)))
}

/// The settings in the `open` places, and the files that git's settings include.
pub(super) fn search(
    environment: &Environment,
    open: Option<OpenPlaces>,
    root: Option<&Path>,
) -> Vec<PathBuf> {
    let config_home = environment.get("XDG_CONFIG_HOME").map(Path::new);
    let places =
        open.zip(environment.home()).map(|(open, home)| open(&home, config_home)).unwrap_or_default();
    let mut files = git_settings(environment, root);
    for place in places {
        match fs::metadata(&place) {
            Ok(found) if found.is_dir() => add_settings(&place, true, &mut files),
            Ok(_) => files.push(place),
            Err(_) => {}
        }
    }
    files
}

fn add_settings(folder: &Path, is_top: bool, files: &mut Vec<PathBuf>) {
    let most = if is_top { MAX_ENTRIES * 8 } else { MAX_ENTRIES };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(most) {
        let (name, path) = (entry.file_name().to_string_lossy().to_ascii_lowercase(), entry.path());
        let is_in = |list: &str, part: Option<&str>| list.split(' ').any(|known| Some(known) == part);
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            let is_settings = is_in(SETTINGS_STARTS, name.trim_start_matches('.').split('.').next())
                || is_in(SETTINGS_ENDS, name.rsplit('.').next());
            files.extend(is_settings.then_some(path));
        } else if is_top {
            add_settings(&path, false, files);
        } else if name == "bin" {
            // The hooks of a virtual environment.
            files.extend(
                ["postactivate", "preactivate"]
                    .map(|hook| path.join(hook))
                    .into_iter()
                    .filter(|it| it.is_file()),
            );
        }
    }
}

fn git_settings(environment: &Environment, root: Option<&Path>) -> Vec<PathBuf> {
    let Some(home) = environment.home() else { return Vec::new() };
    let mut files = vec![home.join(".gitconfig"), home.join(".config/git/config")];
    files.extend(environment.get("XDG_CONFIG_HOME").map(|folder| Path::new(folder).join("git/config")));
    files.extend(environment.get("GIT_CONFIG_GLOBAL").map(PathBuf::from));
    files.extend(root.map(scan::git_config));
    for index in 0..MAX_INCLUDED {
        let Some(file) = files.get(index).cloned() else { break };
        let text = file.is_file().then(|| scan::read(&file)).flatten().unwrap_or_default();
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            if name.rsplit(']').next().is_some_and(|name| name.trim().eq_ignore_ascii_case("path")) {
                let value = value.split(['#', ';']).next().unwrap_or_default().trim().trim_matches('"');
                let path =
                    value.strip_prefix("~/").map_or_else(|| file.with_file_name(value), |it| home.join(it));
                files.extend(Some(path).filter(|path| !files.contains(path)));
            }
        }
    }
    files
}
