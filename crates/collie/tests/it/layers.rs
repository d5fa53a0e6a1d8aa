//! The table of layers in ARCHITECTURE.md is the rule: a crate depends only on crates in rows above its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

#[test]
fn every_crate_is_on_the_map_and_depends_only_on_lower_layers() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let map = fs::read_to_string(top.join("ARCHITECTURE.md")).unwrap();
    let layer_of = |name: &str| -> u32 {
        let row = map.lines().find(|row| row.contains(&format!(" | `{name}` | ")));
        let row = row.unwrap_or_else(|| panic!("ARCHITECTURE.md has no row for {name}"));
        row.split('|').nth(1).unwrap().trim().parse().unwrap_or(u32::MAX)
    };
    for folder in fs::read_dir(top.join("crates")).unwrap().flatten() {
        let name = folder.file_name().into_string().unwrap();
        let manifest: DocumentMut =
            fs::read_to_string(folder.path().join("Cargo.toml")).unwrap().parse().unwrap();
        let layer = layer_of(&name);
        let dependencies = manifest["dependencies"].as_table().unwrap().iter();
        for dependency in dependencies.filter_map(|(name, _)| name.strip_prefix("collie-")) {
            assert!(layer_of(dependency) < layer, "{name} must not depend on {dependency}");
        }
    }
}

/// Each Rust file in `folder` of the crates, or that file itself, with its text up to its tests.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    if let Ok(entries) = fs::read_dir(&path) {
        return entries.flatten().flat_map(|entry| sources(&folder.join(entry.file_name()))).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    vec![(folder.into(), text.split("#[cfg(test)]\nmod tests {").next().unwrap().into())]
}

#[test]
fn the_modules_of_llm_import_each_other_in_no_circle() {
    let mut imports: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (path, text) in sources(Path::new("llm/src")) {
        let module = path.iter().nth(2).unwrap().to_str().unwrap().trim_end_matches(".rs");
        let named = text.split("crate::").skip(1).map(|rest| rest.split([':', ';', '(']).next().unwrap());
        imports.entry(module.into()).or_default().extend(named.filter(|it| *it != module).map(String::from));
    }
    // A name that is no module's comes through `lib.rs`, which imports them all, so it is never cleared.
    let mut cleared = Vec::new();
    while let Some((module, _)) = imports.iter().find(|(_, used)| used.iter().all(|it| cleared.contains(it)))
    {
        cleared.push(module.clone());
        imports.retain(|module, _| !cleared.contains(module));
    }
    assert!(imports.is_empty(), "these are in a circle, or import one: {imports:?}");
}

#[test]
fn a_run_reads_its_settings_only_where_its_configuration_is_resolved() {
    let folders = ["runtime/src", "runners/src", "agent/src", "browser/src", "desktop/src", "memory/src"];
    for (path, text) in folders.into_iter().flat_map(|folder| sources(Path::new(folder))) {
        let is_allowed = path.ends_with("runtime/src/config.rs");
        for method in ["get", "text", "is_on", "list", "source", "set_flag", "withdraw"] {
            let compact = text.split_whitespace().collect::<String>();
            let calls = ["(", "::<"].iter().any(|next| compact.contains(&format!("settings.{method}{next}")));
            assert!(is_allowed || !calls, "{} calls settings.{method}", path.display());
        }
    }
}
