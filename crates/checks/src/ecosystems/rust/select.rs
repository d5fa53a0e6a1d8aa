//! Keeps `cargo test` to some tests, and to the targets that hold them, since each target takes time to link.

use std::collections::BTreeSet;
use std::path::Path;

use super::CARGO;
use crate::ecosystem::Preparation;
use crate::{Pick, Selection};

const TARGET_OPTIONS: &[&str] = &["--lib", "--bin", "--test", "--doc", "--example", "--bench", "--all-targets"];

pub(super) fn narrow(run: &mut Preparation, selection: &Selection) {
    // A doc test has no function, and its name starts with its file.
    let filters = selection.picks.iter().filter_map(|pick| pick.function.as_deref().or(pick.place.as_deref()));
    let filters: Vec<&str> = filters.collect();
    let targets: Option<BTreeSet<String>> = selection.picks.iter().map(|pick| target(pick, &run.roots[0])).collect();
    let targets: Vec<&str> = targets.iter().flatten().map(String::as_str).collect();
    for call in run.invocation.calls.iter().filter(|call| call.test_runner == Some(CARGO)) {
        let words = call.command.arguments();
        let names_targets = call.arguments().any(|word| TARGET_OPTIONS.iter().any(|it| word.starts_with(it)));
        let subcommand = words.iter().find(|word| word.text == "test" || word.text == "t");
        if let Some(subcommand) = subcommand.filter(|_| !names_targets) {
            run.add_options(subcommand, &targets);
        }
        if let Some(last) = words.last() {
            let separator = if call.has(&["--"]) { &[][..] } else { &["--"] };
            run.add_options(last, &[separator, &filters].concat());
        }
    }
}

/// The option that chooses the target of `pick`. None for a doc test, which Cargo does not mix with other targets.
fn target(pick: &Pick, root: &Path) -> Option<String> {
    pick.function.as_ref()?;
    let Some(place) = &pick.place else { return Some("--tests".into()) };
    let parts: Vec<&str> = place.split('/').collect();
    Some(match parts.iter().position(|part| ["src", "tests"].contains(part)) {
        Some(at) if parts[at] == "tests" => format!("--test={}", parts.get(at + 1)?.trim_end_matches(".rs")),
        Some(at) if matches!(parts.get(at + 1), Some(&("main.rs" | "bin"))) => "--bins".into(),
        Some(at) if root.join(parts[..=at].join("/")).join("lib.rs").is_file() => "--lib".into(),
        None if parts.len() == 1 => "--lib".into(),
        _ => "--tests".into(),
    })
}
