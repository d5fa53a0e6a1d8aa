//! `just`, which starts other ecosystems' runners.

use crate::ecosystem::{Ecosystem, Folder, Names};

pub(super) struct Just;

impl Ecosystem for Just {
    fn names(&self) -> Names {
        Names { set_up: &["justfile", ".justfile", "*.just"], ..Names::default() }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let text =
            ["justfile", "Justfile", ".justfile", "JUSTFILE"].iter().find_map(|name| folder.text(name))?;
        let recipes: Vec<&str> = text.lines().filter_map(recipe_without_arguments).collect();
        let recipe = ["test", "tests", "check"].into_iter().find(|name| recipes.contains(name))?;
        folder.files.on_path("just").then(|| format!("just {recipe}"))
    }
}

/// The name of the recipe that `line` opens, if it can be run with no arguments.
fn recipe_without_arguments(line: &str) -> Option<&str> {
    let (head, _) = line.split_once(':').filter(|(_, rest)| !rest.starts_with('='))?;
    let mut words = head.trim_start_matches('@').split(' ');
    let name = words.next()?;
    let first_parameter = words.find(|word| !word.is_empty());
    first_parameter
        .is_none_or(|parameter| parameter.starts_with('*') || parameter.contains('='))
        .then_some(name)
}
