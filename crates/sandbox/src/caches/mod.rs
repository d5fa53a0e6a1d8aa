//! The package caches that builds and installs write to.
//!
//! Only downloads are listed, never a tool's own programs or settings, which would run unconfined the
//! next time that the user calls it.
#![cfg_attr(windows, expect(dead_code, reason = "Windows has no sandbox, and needs only the locations"))]

#[cfg(unix)]
mod made;
#[cfg(unix)]
pub(crate) mod redirected;
#[cfg(unix)]
mod signs;

#[cfg(unix)]
use std::cell::LazyCell;
use std::ffi::OsStr;
#[cfg(unix)]
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[cfg(unix)]
pub(crate) use self::made::Made;
use crate::Reach;

#[derive(Clone, Copy)]
enum Base {
    Home,
    /// The system's cache folder: `~/Library/Caches` on macOS.
    Cache,
    /// `~/.cache`, on macOS too.
    XdgCache,
    Data,
}

struct Cache {
    /// Programs on the `PATH`, or files at the top of the workspace, that could need it.
    users: &'static [&'static str],
    /// The names of files that show that a project uses the toolchain. With none, `users` show that.
    signs: &'static [&'static str],
    /// Whether `variable` can send the tool elsewhere, with no warning and no trace in the project.
    can_move: bool,
    /// Moves the folder.
    variable: &'static str,
    default: (Base, &'static str),
    /// The writable folders inside it. With none, all of it is writable.
    parts: &'static [&'static str],
    locks: &'static [&'static str],
}

impl Cache {
    const fn new(users: &'static [&str], variable: &'static str, base: Base, folder: &'static str) -> Self {
        Self { users, signs: &[], can_move: true, variable, default: (base, folder), parts: &[], locks: &[] }
    }

    const fn only(self, parts: &'static [&str]) -> Self {
        Self { parts, ..self }
    }

    const fn used_by(self, signs: &'static [&str]) -> Self {
        Self { signs, ..self }
    }

    const fn fixed(self) -> Self {
        Self { can_move: false, ..self }
    }

    fn folder(&self, reach: &Reach) -> PathBuf {
        folder_in(reach, self.variable).unwrap_or_else(|| base(reach, self.default.0).join(self.default.1))
    }

    fn writable_parts(&self, folder: &Path) -> Vec<PathBuf> {
        if self.parts.is_empty() {
            vec![folder.into()]
        } else {
            self.parts.iter().map(|part| folder.join(part)).collect()
        }
    }
}

const GRADLE_PARTS: &[&str] =
    &["caches", "wrapper", "daemon", "native", "jdks", "notifications", "workers", ".tmp"];

const NODE: &[&str] = &["package.json"];
const PNPM: &[&str] = &["pnpm", "pnpm-lock.yaml"];
const PYTHON: &[&str] = &["pyproject.toml", "requirements.txt", "setup.py", "Pipfile"];
const GRADLE: &[&str] =
    &["gradlew", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

const CACHES: &[Cache] = &[
    Cache {
        locks: &[".package-cache", ".package-cache-mutate"],
        ..Cache::new(&["cargo"], "CARGO_HOME", Base::Home, ".cargo")
            .used_by(&["Cargo.toml"])
            .only(&["registry", "git"])
    },
    Cache::new(&["npm"], "npm_config_cache", Base::Home, ".npm").used_by(NODE),
    Cache::new(&["npm"], "npm_config_devdir", Base::Cache, "node-gyp").used_by(NODE).fixed(),
    Cache::new(&["corepack"], "COREPACK_HOME", Base::XdgCache, "node/corepack").used_by(NODE),
    Cache::new(PNPM, "PNPM_HOME", Base::Data, "pnpm").used_by(NODE).fixed().only(&["store"]),
    Cache::new(PNPM, "npm_config_cache_dir", Base::Cache, "pnpm").used_by(NODE).fixed(),
    Cache::new(&[], "npm_config_store_dir", Base::Data, "pnpm/store"),
    Cache::new(&[], "pnpm_config_store_dir", Base::Data, "pnpm/store"),
    Cache::new(&["yarn", "yarn.lock"], "YARN_CACHE_FOLDER", Base::Cache, "yarn").used_by(&["yarn.lock"]),
    Cache::new(&[".yarnrc.yml"], "YARN_GLOBAL_FOLDER", Base::Home, ".yarn/berry"),
    Cache::new(&["bun"], "BUN_INSTALL_CACHE_DIR", Base::Home, ".bun/install/cache")
        .used_by(&["bun.lock", "bun.lockb"]),
    Cache::new(&["deno"], "DENO_DIR", Base::Cache, "deno").used_by(&["deno.json", "deno.jsonc"]),
    Cache::new(&["python3", "pip"], "PIP_CACHE_DIR", Base::Cache, "pip").used_by(PYTHON),
    Cache::new(&["uv", "uv.lock"], "UV_CACHE_DIR", Base::XdgCache, "uv").used_by(&["uv.lock"]),
    Cache::new(&["poetry"], "POETRY_CACHE_DIR", Base::Cache, "pypoetry").used_by(&["poetry.lock"]),
    Cache::new(&["go"], "GOPATH", Base::Home, "go").used_by(&["go.mod"]).only(&["pkg/mod", "pkg/sumdb"]),
    Cache::new(&[], "GOMODCACHE", Base::Home, "go/pkg/mod"),
    Cache::new(&["go"], "GOCACHE", Base::Cache, "go-build").used_by(&["go.mod"]),
    Cache::new(&["pom.xml", "mvn"], "MAVEN_USER_HOME", Base::Home, ".m2")
        .used_by(&["pom.xml"])
        .fixed()
        .only(&["repository", "wrapper"]),
    Cache::new(&["gradle", "gradlew"], "GRADLE_USER_HOME", Base::Home, ".gradle")
        .used_by(GRADLE)
        .only(GRADLE_PARTS),
    Cache::new(&["composer"], "COMPOSER_CACHE_DIR", Base::Cache, "composer").used_by(&["composer.json"]),
    Cache::new(&["dotnet"], "NUGET_PACKAGES", Base::Home, ".nuget/packages")
        .used_by(&["global.json", "Directory.Build.props"]),
    Cache::new(&["zig"], "ZIG_GLOBAL_CACHE_DIR", Base::XdgCache, "zig").used_by(&["build.zig"]),
    Cache::new(&["Package.swift"], "SWIFTPM_CACHE_DIR", Base::Cache, "org.swift.swiftpm"),
    Cache::new(&["ccache"], "CCACHE_DIR", Base::Cache, "ccache").used_by(&["CMakeLists.txt", "meson.build"]),
];

/// Removes the empty caches that a run left behind because it was killed.
#[cfg_attr(windows, expect(unused_variables, reason = "none are made there"))]
pub fn remove_unused_caches(state_dir: &Path) {
    #[cfg(unix)]
    drop(Made::join(state_dir));
}

/// Where each cache is or would be.
pub(crate) fn locations(reach: &Reach) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> =
        CACHES.iter().flat_map(|cache| cache.writable_parts(&cache.folder(reach))).collect();
    // A cache in the workspace or the temp folder is open already, and a command can swap it for a link.
    let open = [&reach.root, &reach.temp].into_iter().filter(|open| !reach.home.starts_with(open));
    folders
        .retain(|folder| !reach.home.starts_with(folder) && !open.clone().any(|it| folder.starts_with(it)));
    folders
}

/// The real paths that a command may write to for its tools' sake, and the variables that it needs for that.
/// A missing cache is made only for a toolchain that the project uses. Any other tool gets one in the state folder.
#[cfg(unix)]
pub(crate) fn prepare(reach: &Reach, temp: &Path, made: &Made) -> (Vec<PathBuf>, Vec<(OsString, OsString)>) {
    let (mut found, mut variables) = (Vec::new(), Vec::new());
    let names = LazyCell::new(|| signs::names_near_the_top(&reach.root));
    for cache in CACHES.iter().filter(|_| !reach.read_only) {
        let mut folder = cache.folder(reach);
        if folder_in(reach, cache.variable).is_none() && !folder.exists() {
            if !is_used(reach, cache.users) {
                continue;
            }
            if !cache.signs.is_empty() && !cache.signs.iter().any(|sign| names.contains(OsStr::new(sign))) {
                if !cache.can_move {
                    continue;
                }
                folder = redirected::holder(reach).join(cache.variable.to_lowercase());
                variables.push((cache.variable.into(), folder.clone().into()));
            }
        }
        found.extend(cache.writable_parts(&folder).into_iter().filter(|part| made.folder(part)));
        found.extend(cache.locks.iter().map(|name| folder.join(name)).filter(|lock| made.file(lock)));
    }
    let (redirected, more_variables) = redirected::prepare(reach, temp, made);
    found.extend(redirected);
    variables.extend(more_variables);
    let home = crate::paths::real(&reach.home);
    // As in `locations`, no path that a command can swap for a link is followed.
    let is_in = |path: &Path, folder: &Path| path.starts_with(folder) && !reach.home.starts_with(folder);
    found.retain(|path| !is_in(path, temp) && (reach.read_only || !is_in(path, &reach.root)));
    let found = found.iter().filter_map(|path| path.canonicalize().ok());
    (found.filter(|cache| !home.starts_with(cache)).collect(), variables)
}

/// Whether `command` names a tool whose cache is made only once the project uses it, as it may have begun to.
#[cfg(target_os = "linux")]
pub(crate) fn may_need_a_new_cache(command: &std::process::Command) -> bool {
    let mut tools = CACHES.iter().filter(|cache| !cache.can_move).flat_map(|cache| cache.users);
    tools.any(|tool| command.get_args().any(|word| word.to_string_lossy().contains(tool)))
}

fn base(reach: &Reach, base: Base) -> PathBuf {
    let xdg = |variable, default| folder_in(reach, variable).unwrap_or_else(|| reach.home.join(default));
    match base {
        Base::Home => reach.home.clone(),
        Base::Cache if cfg!(target_os = "macos") => reach.home.join("Library/Caches"),
        Base::Data if cfg!(target_os = "macos") => reach.home.join("Library"),
        Base::Cache | Base::XdgCache => xdg("XDG_CACHE_HOME", ".cache"),
        Base::Data => xdg("XDG_DATA_HOME", ".local/share"),
    }
}

/// Whether one of `names` is a file at the top of the workspace, or a program on the `PATH`.
fn is_used(reach: &Reach, names: &[&str]) -> bool {
    let path = reach.variable("PATH").unwrap_or(OsStr::new("/usr/local/bin:/usr/bin"));
    names.iter().any(|name| {
        let holds = |folder: &Path| folder.join(name).is_file();
        holds(&reach.root)
            || (!name.contains('.') && std::env::split_paths(path).any(|folder| holds(&folder)))
    })
}

/// `GOPATH` may be a list, of which the first entry takes the downloads.
fn folder_in(reach: &Reach, name: &str) -> Option<PathBuf> {
    reach.paths_in(name).next()
}
