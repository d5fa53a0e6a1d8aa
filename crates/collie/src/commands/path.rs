//! For the Windows installer, whose own strings are too short to hold a long PATH without cutting it.

use clap::{Args, ValueEnum};
use windows_registry::CURRENT_USER;

use crate::exit::Exit;

#[derive(Args)]
pub struct Path {
    change: Change,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Change {
    Add,
    Remove,
}

impl Path {
    pub fn run(self) -> anyhow::Result<Exit> {
        let program = collie_host::this_program()?;
        let folder = program.parent().unwrap_or(&program).to_string_lossy();
        let variables = CURRENT_USER.create("Environment")?;
        let is_set = variables.values()?.any(|(name, _)| name.eq_ignore_ascii_case("Path"));
        let before = if is_set { variables.get_string("Path")? } else { String::new() };
        let is_ours = |entry: &&str| entry.trim_end_matches('\\').eq_ignore_ascii_case(&folder);
        let mut entries: Vec<&str> = if before.is_empty() { Vec::new() } else { before.split(';').collect() };
        match (self.change, entries.iter().any(is_ours)) {
            (Change::Add, false) => entries.push(&folder),
            (Change::Remove, true) => entries.retain(|entry| !is_ours(entry)),
            _ => return Ok(Exit::Success),
        }
        match entries.as_slice() {
            [] => variables.remove_value("Path")?,
            entries => variables.set_expand_string("Path", entries.join(";"))?,
        }
        Ok(Exit::Success)
    }
}
