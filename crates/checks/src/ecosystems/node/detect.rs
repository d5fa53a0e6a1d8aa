use serde_json::Value;

use crate::folder::{Folder, matches_glob};

const LOCK_FILES: &[(&str, &str)] = &[
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
/// With one of these, a script runs another script in every member of the workspace.
const FOR_ALL_MEMBERS: &[&str] =
    &["-r", "--recursive", "--workspaces", "-ws", "workspaces", "turbo", "lerna", "run-many"];
const FOR_SOME_MEMBERS: &[&str] = &[
    "--filter",
    "-F",
    "--scope",
    "--projects",
    "-p",
    "--since",
    "--affected",
    "--include",
    "--exclude",
    "--ignore",
];

fn manifest(folder: &Folder) -> Option<Value> {
    serde_json::from_str(&folder.text("package.json")?).ok()
}

fn test_script(folder: &Folder) -> Option<String> {
    let package = manifest(folder)?;
    let script = package["scripts"]["test"].as_str()?;
    (!script.trim().is_empty() && !script.contains("no test specified")).then(|| script.into())
}

fn package_manager(folder: &Folder) -> &'static str {
    let manager = folder.and_above().find_map(|folder| {
        let declared =
            manifest(&folder).and_then(|package| package["packageManager"].as_str().map(String::from));
        let by_name =
            LOCK_FILES.iter().find(|(_, name)| declared.as_ref().is_some_and(|text| text.starts_with(name)));
        by_name.or_else(|| LOCK_FILES.iter().find(|(file, _)| folder.has(file))).map(|(_, name)| *name)
    });
    match manager {
        Some(name) if folder.files.on_path(name) => name,
        // npm cannot load Plug'n'Play's packages.
        Some("yarn") if folder.find_above(".pnp.cjs").is_some() => "corepack yarn",
        _ => "npm",
    }
}

pub(super) fn script(folder: &Folder) -> Option<String> {
    let manager = package_manager(folder);
    if test_script(folder).is_some() {
        // `bun test` is Bun's own runner, and not the script.
        return Some(if manager == "bun" { "bun run test".into() } else { format!("{manager} test") });
    }
    if member_patterns(folder).is_empty() {
        return None;
    }
    let manifests = folder.files_below("", 3);
    let mut members = manifests.iter().filter_map(|path| path.strip_suffix("/package.json"));
    members.any(|member| is_member(folder, member) && test_script(&folder.child(member)).is_some()).then(
        || match manager {
            "pnpm" => "pnpm --recursive --no-bail run test".into(),
            "bun" => "bun run --filter '*' test".into(),
            "yarn" | "corepack yarn" if folder.has(".yarnrc.yml") || folder.has(".pnp.cjs") => {
                format!("{manager} workspaces foreach --all --parallel --jobs 4 run test")
            }
            _ => "npm test --workspaces --if-present".into(),
        },
    )
}

/// A workspace's own test script may well run none of its members' scripts.
pub(super) fn covers(root: &Folder, member: &str) -> bool {
    let runs_all = |script: String| {
        let has = |options: &[&str]| script.split([' ', '=']).any(|word| options.contains(&word));
        has(FOR_ALL_MEMBERS) && has(&["test"]) && !has(FOR_SOME_MEMBERS)
    };
    is_member(root, member) && test_script(root).is_none_or(runs_all)
}

fn is_member(root: &Folder, member: &str) -> bool {
    let patterns = member_patterns(root);
    let mut excluded = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
    patterns.iter().any(|pattern| matches_glob(pattern, member))
        && !excluded.any(|pattern| matches_glob(pattern, member))
}

fn member_patterns(root: &Folder) -> Vec<String> {
    if let Some(text) = root.text("pnpm-workspace.yaml") {
        let list = text.split_once("packages:").map_or("", |(_, rest)| rest);
        let lines = list.split('\n').take_while(|line| !line.starts_with(char::is_alphabetic));
        let items = lines.filter_map(|line| line.split('#').next()).flat_map(|line| line.split(','));
        let items =
            items.map(|item| item.trim().trim_start_matches("- ").trim_matches([' ', '[', ']', '"', '\'']));
        return items.filter(|item| !item.is_empty()).map(String::from).collect();
    }
    let package = manifest(root).unwrap_or_default();
    let patterns = package["workspaces"].as_array().or(package["workspaces"]["packages"].as_array());
    patterns.into_iter().flatten().filter_map(|pattern| pattern.as_str().map(String::from)).collect()
}

/// Files that `node --test` would find by itself, and that use its runner.
pub(super) fn bare(folder: &Folder) -> Option<String> {
    let is_test = |path: &String| {
        let (stem, extension) = path.rsplit_once('.').unwrap_or_default();
        let name = stem.rsplit('/').next().unwrap_or(stem);
        let is_named = name == "test"
            || name.starts_with("test-")
            || [".test", "-test", "_test"].iter().any(|end| name.ends_with(end));
        ["js", "cjs", "mjs", "ts"].contains(&extension)
            && (is_named || path.split('/').any(|part| part == "test"))
            && folder.mentions(path, "node:test")
    };
    (!folder.is_in_tests() && folder.files_below("", 2).iter().any(is_test)).then(|| "node --test".into())
}
