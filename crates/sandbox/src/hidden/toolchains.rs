//! Follows the environment to the toolchains that commands will use, wherever they are installed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::lists;
use crate::Reach;
use crate::git::config;
use crate::paths::{entries, real, small_text};

/// Variables that name an active Python environment.
const ENVIRONMENTS: [&str; 3] = ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"];

/// Real paths, which may not exist. `shared` are the folders that hold many programs' data, and never open whole.
pub(super) fn needed(reach: &Reach, shared: &[PathBuf], caches: &[PathBuf]) -> Vec<PathBuf> {
    // A check in a copy of the project is given the project itself to read.
    let projects = || std::iter::once(&reach.root).chain(&reach.readable);
    // A command can plant a link in any of these, so nothing that they lead to is believed.
    let is_plantable = |path: &Path| {
        let mut open = projects().chain(&reach.writable).chain([&reach.temp]).chain(caches);
        open.any(|folder| path.starts_with(folder) && !reach.home.starts_with(folder))
    };
    let mut found = Found { paths: caches.to_vec(), shared };
    for name in lists::VARIABLES.split_whitespace().chain(ENVIRONMENTS) {
        found.paths.extend(reach.paths_in(name).filter(|path| !is_plantable(path)).map(|path| real(&path)));
    }
    for folder in reach.paths_in("PATH").filter(|folder| !is_plantable(folder)) {
        found.add_programs(&real(&folder));
        // The system's own folders hold thousands of links, and none into a home.
        if folder.starts_with(&reach.home) {
            found.follow_links_in(&folder);
        }
    }
    let in_project =
        projects().flat_map(|root| entries(root)).filter(crate::paths::is_folder).map(|entry| entry.path());
    for environment in in_project.chain(ENVIRONMENTS.iter().flat_map(|name| reach.paths_in(name))) {
        found.add_interpreter_of(&environment);
    }
    found.paths.extend(config::files_of_the_user(reach).iter().map(|path| real(path)));
    found.paths.retain(|path| !shared.iter().any(|folder| folder.starts_with(path)));
    found.paths
}

struct Found<'a> {
    paths: Vec<PathBuf>,
    shared: &'a [PathBuf],
}

impl Found<'_> {
    /// A folder of programs, and the installation around it. One with no libraries, such as `~/.fly`, is more
    /// likely to hold a login than anything that its program needs.
    fn add_programs(&mut self, folder: &Path) {
        self.paths.push(folder.into());
        let packages = folder.ancestors().filter(|above| above.ends_with("node_modules")).last();
        self.paths.extend(packages.map(PathBuf::from));
        let Some(above) = folder.parent() else { return };
        let is_installation =
            ["lib", "libexec", "versions", "installs"].iter().any(|name| above.join(name).is_dir());
        if is_installation && !self.shared.iter().any(|shared| shared.starts_with(above)) {
            self.paths.push(above.into());
            self.add_interpreter_of(above);
        }
    }

    fn follow_links_in(&mut self, folder: &Path) {
        for link in entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())) {
            let program = real(&link.path());
            let Some(own) = program.parent().filter(|_| program.is_file()) else { continue };
            let is_installed = own.ends_with("bin") || own.iter().any(|name| name == "node_modules");
            if !is_installed {
                self.paths.push(program);
            } else if !self.paths.iter().any(|known| known == own) {
                self.add_programs(own);
            }
        }
    }

    /// A command can rewrite `pyvenv.cfg`, so what that names counts only if a Python is really installed there.
    fn add_interpreter_of(&mut self, environment: &Path) {
        let Some(settings) = small_text(&environment.join("pyvenv.cfg")) else { return };
        let pairs = settings.lines().filter_map(|line| line.split_once('='));
        let homes = pairs.filter(|(key, _)| key.trim() == "home").map(|(_, home)| Path::new(home.trim()));
        let is_python = |name: &OsStr| name.as_encoded_bytes().starts_with(b"python3");
        for home in homes.filter(|home| home.is_absolute()).map(real) {
            let Some(installation) = home.parent().filter(|_| home.ends_with("bin")) else { continue };
            let mut libraries = entries(&installation.join("lib"));
            if libraries.any(|entry| is_python(&entry.file_name()) && entry.path().join("os.py").is_file()) {
                self.paths.push(installation.into());
            }
        }
    }
}
