//! Rust, with `cargo test` and nextest.

mod cargo;
mod nextest;
mod packages;
mod select;

use std::path::{Path, PathBuf};
use std::{fs, io};

use toml_edit::{DocumentMut, Item};

use crate::ecosystem::{Call, Ecosystem, Folder, Invocation, Move, Names, Outcome, Preparation, TestRunner, Suite};
use crate::env::{self, Env};
use crate::folder::matches_glob;
use crate::manifests::graft_toml;

const CARGO: TestRunner = TestRunner("cargo test");
const NEXTEST: TestRunner = TestRunner("nextest");
const TEST_KEYS: &[&str] = &[
    "test",
    "lib.test",
    "lib.doctest",
    "lib.harness",
    "package.autotests",
    "profile",
    "lints",
    "workspace.lints",
    "workspace.default-members",
    "workspace.exclude",
];

pub(super) struct Rust;

impl Ecosystem for Rust {
    fn names(&self) -> Names {
        Names {
            code: &["rs"],
            set_up: &[
                "nextest.toml",
                "clippy.toml",
                ".clippy.toml",
                "rustfmt.toml",
                ".rustfmt.toml",
                "rust-toolchain",
                "rust-toolchain.toml",
            ],
            // It can replace the program that runs tests.
            set_up_folders: &[".cargo"],
            manifests: &["Cargo.toml"],
            signs_of_test_runner: &["NEXTEST", "NEXTEST_RUN_ID", "RUST_TEST_THREADS", "CARGO_TARGET_TMPDIR"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let manifest = folder.text("Cargo.toml")?.parse::<DocumentMut>().unwrap_or_default();
        let has_members =
            manifest.get("workspace").is_some_and(|workspace| workspace.get("default-members").is_none());
        Some(format!("cargo test {}--no-fail-fast", if has_members { "--workspace " } else { "" }))
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        let manifest =
            root.text("Cargo.toml").and_then(|text| text.parse::<DocumentMut>().ok()).unwrap_or_default();
        let Some(workspace) = manifest.get("workspace") else { return false };
        let lists = |key: &str| {
            let patterns = workspace.get(key).and_then(Item::as_array)?;
            Some(
                patterns
                    .iter()
                    .filter_map(|pattern| pattern.as_str())
                    .any(|pattern| matches_glob(pattern, member)),
            )
        };
        // A package that the root depends on by path is a member without being listed.
        let is_member =
            lists("members") == Some(true) || root.mentions("Cargo.toml", &format!("path = \"{member}\""));
        lists("default-members").unwrap_or(is_member && lists("exclude") != Some(true))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        match call.start() {
            _ if call.has(&["--no-run"]) => None,
            ("cargo", "test" | "t") => Some(CARGO),
            ("cargo", "nextest") if call.has(&["run", "r"]) => Some(NEXTEST),
            _ => None,
        }
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if run.may_make_verbose(&[NEXTEST]) {
            env::set(run.env, "NEXTEST_STATUS_LEVEL", "skip");
        }
        if run.may_make_verbose(&[CARGO]) && run.invocation.names(CARGO) {
            env::set(run.env, "CARGO_TERM_QUIET", "false");
            run.remove_options(CARGO, &["-q", "--quiet"]);
        }
        run.selection.into_iter().for_each(|selection| select::narrow(run, selection));
        Ok(())
    }

    fn selectable(&self, invocation: &Invocation) -> &[TestRunner] {
        if invocation.names(CARGO) { &[CARGO] } else { &[] }
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let (mut suites, outside_nextest) = nextest::read(run.lines);
        suites.extend(cargo::read(&outside_nextest, run));
        suites
    }

    /// Only with `--no-fail-fast` does Cargo go on, and then it counts the targets that failed.
    fn stopped_early(&self, run: &Outcome) -> bool {
        let went_on = run.mentions(" target failed:") || run.mentions(" targets failed:");
        (run.mentions("error: test failed, to rerun pass") && !went_on) || run.mentions(" not run due to ")
    }

    fn graft(&self, _file_name: &str, source: &str, tests: &str) -> Option<String> {
        graft_toml(source, tests, TEST_KEYS, &["dev-dependencies"])
    }

    fn relocate(&self, moved: &mut Move) -> io::Result<()> {
        keep_cargo_inside(moved.env, moved.to);
        Ok(())
    }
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
