//! Manifests hold both what the code needs and how it is tested, so they are split key by key.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::names::file_name;

const PACKAGE_JSON: &[&str] = &[
    "scripts",
    "config",
    "workspaces",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "tap",
    "babel",
    "c8",
    "nyc",
    "eslintConfig",
];
const CARGO_TOML: &[&str] = &[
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
const PYPROJECT_TOML: &[&str] = &[
    "tool.pytest",
    "tool.coverage",
    "tool.tox",
    "tool.mypy",
    "tool.pyright",
    "tool.ruff",
    "tool.pylint",
    "tool.poe",
    "tool.hatch.envs",
    "tool.pdm.scripts",
    "project.entry-points.pytest11",
];

pub fn is_manifest(path: &str) -> bool {
    matches!(file_name(path), "package.json" | "Cargo.toml" | "pyproject.toml")
}

/// `source` with the test set-up of `tests`. None if either cannot be parsed.
pub fn graft(path: &str, source: &str, tests: &str) -> Option<String> {
    match file_name(path) {
        "package.json" => graft_json(source, tests),
        "Cargo.toml" => graft_toml(source, tests, CARGO_TOML),
        _ => graft_toml(source, tests, PYPROJECT_TOML),
    }
}

fn graft_json(source: &str, tests: &str) -> Option<String> {
    let parse = |text: &str| match text.trim() {
        "" => Some(serde_json::Map::new()),
        text => serde_json::from_str::<serde_json::Map<String, Value>>(text).ok(),
    };
    let (original, tests) = (parse(source)?, parse(tests)?);
    let mut grafted = original.clone();
    for key in PACKAGE_JSON {
        match tests.get(*key) {
            Some(value) => grafted.insert((*key).into(), value.clone()),
            None => grafted.shift_remove(*key),
        };
    }
    Some(if grafted == original { source.into() } else { format!("{:#}\n", Value::Object(grafted)) })
}

fn graft_toml(source: &str, tests: &str, keys: &[&str]) -> Option<String> {
    let (mut grafted, tests): (DocumentMut, DocumentMut) = (source.parse().ok()?, tests.parse().ok()?);
    // What tests depend on is added to and never taken away, so that the lock file still fits.
    let needed = tests
        .get("dev-dependencies")
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter());
    let needed = needed.map(|(name, _)| vec!["dev-dependencies", name]);
    for key in keys.iter().map(|key| key.split('.').collect()).chain(needed) {
        let wanted = find(tests.as_item(), &key);
        if wanted.map(spelled_out) != find(grafted.as_item(), &key).map(spelled_out) {
            put(grafted.as_item_mut(), &key, wanted)?;
        }
    }
    Some(grafted.to_string())
}

fn find<'a>(document: &'a Item, key: &[&str]) -> Option<&'a Item> {
    key.iter().try_fold(document, |item, part| item.get(part))
}

/// A table's own `Display` leaves out the tables inside it.
fn spelled_out(item: &Item) -> String {
    item.clone().into_value().map(|value| value.to_string()).unwrap_or_default()
}

fn put(document: &mut Item, key: &[&str], value: Option<&Item>) -> Option<()> {
    let (name, parents) = key.split_last()?;
    let parent = parents.iter().try_fold(document, |item, part| {
        Some(item.as_table_like_mut()?.entry(part).or_insert(Item::Table(Table::new())))
    })?;
    match value {
        Some(value) => parent.as_table_like_mut()?.insert(name, value.clone()),
        None => parent.as_table_like_mut()?.remove(name),
    };
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_dependency_stays_and_a_narrowed_script_does_not() {
        let start = r#"{"scripts": {"test": "jest"}}"#;
        let end = r#"{"scripts": {"test": "jest easy"}, "jest": {"bail": 1}, "dependencies": {"a": "1"}}"#;
        let judged: Value = serde_json::from_str(&graft("package.json", end, start).unwrap()).unwrap();
        assert_eq!(judged, serde_json::json!({"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}));
    }

    #[test]
    fn runner_options_go_back_and_an_untouched_manifest_keeps_its_bytes() {
        let start = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
        let bumped = start.replace("'1'", "'2'");
        assert_eq!(graft("pyproject.toml", &bumped, start).unwrap(), bumped);
        assert_eq!(graft("pyproject.toml", &bumped.replace("-q", "-k easy"), start).unwrap(), bumped);
    }
}
