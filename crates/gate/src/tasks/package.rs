//! The scripts of a `package.json`.

use collie_shell::Command;

pub(crate) const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// The script that `command` runs, if it is a package manager's and does nothing else.
pub(super) fn script_run_by(command: &Command) -> Option<&str> {
    let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
    let words: Vec<&str> = words.into_iter().filter(|word| !["-s", "--silent"].contains(word)).collect();
    match words.as_slice() {
        [manager, "run" | "run-script", name] if MANAGERS.contains(manager) => Some(name),
        ["npm", "test" | "t"] => Some("test"),
        ["pnpm" | "yarn", name] => Some(name),
        _ => None,
    }
}

/// The script `name` with those that run before and after it, each with its own name.
pub(crate) fn scripts(manifest: &str, name: &str) -> Vec<(String, String)> {
    let manifest: serde_json::Value =
        serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let script = |name: String| Some((name.clone(), manifest["scripts"][&name].as_str()?.to_owned()));
    let with_hooks = ["pre", "", "post"].into_iter().filter_map(|when| script(format!("{when}{name}")));
    script(name.into()).map(|_| with_hooks.collect()).unwrap_or_default()
}
