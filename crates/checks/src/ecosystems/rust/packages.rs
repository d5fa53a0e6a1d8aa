//! Cargo names a file of tests from its own package, and does not say which package that is.

use std::cell::OnceCell;
use std::fs;
use std::path::PathBuf;

use toml_edit::DocumentMut;

use crate::ecosystem::Outcome;
use crate::folder::folders_below;

struct Package {
    folder: PathBuf,
    /// Its own name and its library's, as Cargo spells them in the names of binaries.
    crates: Vec<String>,
}

pub(super) struct Packages<'a> {
    run: &'a Outcome<'a>,
    all: OnceCell<Vec<Package>>,
    /// The crates whose inline tests have run. Those come just before the same package's files of tests.
    entered: Vec<String>,
}

impl<'a> Packages<'a> {
    pub fn new(run: &'a Outcome<'a>) -> Self {
        Self { run, all: OnceCell::new(), entered: Vec::new() }
    }

    pub fn enter(&mut self, name: &str) {
        self.entered.push(name.into());
    }

    /// `file` from the top of the project. It need not exist there, as the run may have been of another tree.
    pub fn path_of(&self, file: &str) -> String {
        let all =
            self.all.get_or_init(|| folders_below(self.run.root, 4).into_iter().filter_map(read).collect());
        let named = |name: &String| all.iter().find(|package| package.crates.contains(name));
        let current = self.entered.iter().rev().find_map(named);
        let holds_it = |package: &&Package| package.folder.join(file).is_file();
        let at_start = || all.iter().find(|package| package.folder == self.run.start);
        let package = current.or_else(|| at_start().filter(holds_it)).or_else(|| all.iter().find(holds_it));
        let folder = package.and_then(|package| package.folder.strip_prefix(self.run.root).ok());
        folder.map_or_else(|| file.into(), |folder| folder.join(file).to_string_lossy().replace('\\', "/"))
    }
}

fn read(folder: PathBuf) -> Option<Package> {
    let manifest: DocumentMut = fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()?;
    manifest.get("package")?;
    let programs = manifest.get("bin").and_then(|item| item.as_array_of_tables()).into_iter().flatten();
    let names = ["package", "lib"].into_iter().filter_map(|table| manifest.get(table)?.get("name"));
    let names =
        names.chain(programs.filter_map(|program| program.get("name"))).filter_map(|name| name.as_str());
    Some(Package { crates: names.map(|name| name.replace('-', "_")).collect(), folder })
}
