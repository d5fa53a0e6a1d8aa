//! Rust's paths, which go by modules and crates.

use super::{Resolver, ancestors, join, split};

const ROOTS: [&str; 2] = ["lib.rs", "main.rs"];

pub(super) fn crate_name(manifest: &str) -> Option<String> {
    let manifest: toml_edit::DocumentMut = manifest.parse().ok()?;
    let name = ["lib", "package"].into_iter().find_map(|table| manifest.get(table)?.get("name")?.as_str())?;
    Some(name.replace('-', "_"))
}

impl Resolver<'_> {
    /// The file of the innermost module on the path.
    pub(super) fn rust(&self, importer: &str, import: &str) -> Option<usize> {
        let (folder, name) = split(importer);
        let own =
            if name == "mod.rs" || ROOTS.contains(&name) { folder } else { importer.strip_suffix(".rs")? };
        let mut parts = import.split("::").map(str::trim).filter(|part| !part.is_empty());
        let mut module = match parts.next()? {
            "self" => own.to_owned(),
            "super" => split(own).0.into(),
            "crate" => ancestors(folder).find(|folder| self.crate_root(folder).is_some())?.into(),
            first => match join(own, first).filter(|child| self.module(child).is_some()) {
                Some(child) => child,
                None => join(self.packages.get(first)?, "src")?,
            },
        };
        for part in parts {
            match join(&module, if part == "super" { ".." } else { part }) {
                Some(inner) if self.module(&inner).is_some() => module = inner,
                _ => break,
            }
        }
        self.module(&module)
    }

    fn module(&self, path: &str) -> Option<usize> {
        let file = self.find("", &format!("{path}.rs"));
        file.or_else(|| self.find(path, "mod.rs")).or_else(|| self.crate_root(path))
    }

    fn crate_root(&self, folder: &str) -> Option<usize> {
        ROOTS.iter().find_map(|name| self.find(folder, name))
    }
}
