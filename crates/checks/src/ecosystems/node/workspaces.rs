//! Package managers and task runners. Each must run every package's tests afresh, and install nothing.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::ecosystem::{Outcome, Preparation};
use crate::env;

const SETTINGS: &[(&str, &str)] = &[
    // pnpm reads these from version 11 on.
    ("pnpm_config_verify_deps_before_run", "false"),
    ("pnpm_config_bail", "false"),
    ("TURBO_FORCE", "true"),
    // Its strict mode would drop the variables that load the hooks.
    ("TURBO_ENV_MODE", "loose"),
    ("TURBO_DAEMON", "false"),
    ("TURBO_LOG_ORDER", "grouped"),
    ("TURBO_LOG_PREFIX", "none"),
    ("NX_SKIP_NX_CACHE", "true"),
    ("NX_DAEMON", "false"),
    ("NX_BAIL", "false"),
];

pub(super) fn prepare(run: &mut Preparation) {
    for (name, value) in SETTINGS {
        env::set(run.env, name, value);
    }
    // Turborepo refuses this together with `TURBO_FORCE`.
    env::unset(run.env, "TURBO_CACHE");
    // This is for pnpm 10. npm warns of settings that it does not know, so other projects do without it.
    let has_lock_file = |root: &PathBuf| root.join("pnpm-lock.yaml").exists();
    if run.command.contains("pnpm") || run.roots.iter().any(has_lock_file) {
        env::set(run.env, "npm_config_verify_deps_before_run", "false");
    }
    if pnpm_only_tests(run.command, run.start) {
        env::set(run.env, "pnpm_config_sort", "false");
    }
}

pub(super) fn stopped_early(run: &Outcome) -> bool {
    // Yarn stops at a workspace that fails, unless it runs several at once.
    let yarn_stopped = (run.mentions("The command failed in workspace ") && !run.command.contains("--jobs"))
        || (run.mentions("yarn workspaces v1") && run.mentions("error Command failed"));
    let pnpm_stopped = run.mentions("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL")
        || (run.mentions("ERR_PNPM_RECURSIVE_FAIL") && !pnpm_only_tests(run.command, run.start));
    yarn_stopped || pnpm_stopped || run.mentions("Tasks not run because")
}

/// From version 11, pnpm skips the packages that depend on one that failed, unless it does not sort them.
/// Tests need no order, and builds do.
fn pnpm_only_tests(command: &str, start: &Path) -> bool {
    let text = fs::read_to_string(start.join("package.json")).unwrap_or_default();
    let package: Value = serde_json::from_str(&text).unwrap_or_default();
    let scripts =
        ["pretest", "test", "posttest"].into_iter().filter_map(|name| package["scripts"][name].as_str());
    let mut commands: Vec<_> = scripts.chain([command]).flat_map(collie_shell::commands).collect();
    commands.retain(|command| ["pnpm", "npm"].contains(&command.program()));
    let is_test = |word: &collie_shell::Word| word.text == "test" || word.text.starts_with("test:");
    !commands.is_empty() && commands.iter().all(|command| command.arguments().iter().any(is_test))
}
