//! Make, which starts other ecosystems' runners.

use crate::ecosystem::{Ecosystem, Folder, Names};

pub(super) struct Make;

impl Ecosystem for Make {
    fn names(&self) -> Names {
        Names { set_up: &["makefile", "gnumakefile", "*.mk"], ..Names::default() }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|name| folder.text(name))?;
        let rules = makefile
            .lines()
            .filter(|line| !line.starts_with(['\t', '#']))
            .filter_map(|line| line.split_once(':'));
        let rules = rules.filter(|(targets, rest)| {
            !targets.contains('=') && !rest.trim_start_matches(':').starts_with('=')
        });
        let targets: Vec<&str> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
        ["test", "tests", "check"]
            .iter()
            .find(|target| targets.contains(target))
            .map(|target| format!("make -k {target}"))
    }
}
