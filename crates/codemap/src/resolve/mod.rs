//! Finds the files that an import names. One that leaves the project names none.

mod rust;

use std::collections::HashMap;

use collie_protocol::path::{join, split};

use crate::language::Language;

const SCRIPT_EXTENSIONS: [&str; 9] = ["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "d.ts"];

pub(crate) fn is_manifest(path: &str) -> bool {
    matches!(split(path).1, "Cargo.toml" | "go.mod")
}

/// Paths are relative to the project, whose own folder is the empty path.
#[derive(Default)]
pub(crate) struct Resolver<'a> {
    places: HashMap<&'a str, usize>,
    by_folder: HashMap<&'a str, Vec<(&'a str, usize)>>,
    /// The folders that hold Python's top-level packages, by the package's name.
    python_roots: HashMap<&'a str, Vec<&'a str>>,
    /// Each way of ending the path of a folder of Java files, with the folders that end so.
    java_packages: HashMap<&'a str, Vec<&'a str>>,
    /// Each crate's or Go module's folder, by its name.
    packages: HashMap<String, &'a str>,
}

impl<'a> Resolver<'a> {
    /// An answer is a place in `paths`. `manifests` has each one's path and text.
    pub fn new(paths: &'a [String], manifests: impl Iterator<Item = (&'a str, String)>) -> Self {
        let places = paths.iter().map(String::as_str).zip(0..).collect();
        let mut resolver = Self { places, ..Self::default() };
        for (place, path) in paths.iter().enumerate() {
            let (folder, name) = split(path);
            resolver.by_folder.entry(folder).or_default().push((name, place));
            let (above, package) = split(folder);
            if name == "__init__.py" && resolver.find(above, name).is_none() {
                resolver.python_roots.entry(package).or_default().push(above);
            }
        }
        for (&folder, files) in &resolver.by_folder {
            if files.iter().any(|(name, _)| name.ends_with(".java")) {
                let endings = folder.match_indices('/').map(|(at, _)| &folder[at + 1..]).chain([folder]);
                endings.for_each(|ending| resolver.java_packages.entry(ending).or_default().push(folder));
            }
        }
        for (path, text) in manifests {
            let name = if path.ends_with("go.mod") { go_module(&text) } else { rust::crate_name(&text) };
            resolver.packages.extend(name.map(|name| (name, split(path).0)));
        }
        resolver
    }

    pub fn resolve(&self, importer: &str, import: &str) -> Vec<usize> {
        let folder = split(importer).0;
        let one = match Language::of(importer) {
            Some(Language::Go) => return self.go(import),
            Some(Language::Java) => return self.java(import),
            Some(Language::Python) => self.python(folder, import),
            Some(Language::Rust) => self.rust(importer, import),
            Some(Language::JavaScript | Language::TypeScript) => self.script(folder, import),
            Some(Language::Other) | None => None,
        };
        one.into_iter().collect()
    }

    fn find(&self, folder: &str, path: &str) -> Option<usize> {
        self.places.get(join(folder, path)?.as_str()).copied()
    }

    fn files_in(&self, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        let files = self.by_folder.get(folder).into_iter().flatten();
        files.filter(|(name, _)| is_wanted(name)).map(|(_, place)| *place).collect()
    }

    fn python(&self, folder: &str, import: &str) -> Option<usize> {
        let name = import.trim_start_matches('.');
        let (dots, parts) = (import.len() - name.len(), name.split('.').collect::<Vec<_>>());
        let roots: Vec<&str> = match dots.checked_sub(1) {
            Some(up) => ancestors(folder).nth(up).into_iter().collect(),
            None => {
                let near = ancestors(folder).filter(|folder| self.find(folder, "__init__.py").is_none());
                near.chain(self.python_roots.get(parts.first()?).into_iter().flatten().copied()).collect()
            }
        };
        roots.iter().find_map(|root| {
            (usize::from(dots == 0)..=parts.len()).rev().find_map(|length| {
                let module = parts[..length].join("/");
                self.find(root, &format!("{module}/__init__.py"))
                    .or_else(|| self.find(root, &format!("{module}.py")))
            })
        })
    }

    fn script(&self, folder: &str, import: &str) -> Option<usize> {
        let path = join(folder, import).filter(|_| import.starts_with('.'))?;
        // TypeScript imports a file by the name that it has once compiled.
        let stem = [".js", ".jsx", ".mjs", ".cjs"].iter().find_map(|ending| path.strip_suffix(ending));
        let stems = [stem.unwrap_or(&path).to_owned(), format!("{path}/index")];
        let mut spellings =
            stems.iter().flat_map(|stem| SCRIPT_EXTENSIONS.map(|ending| format!("{stem}.{ending}")));
        self.find("", &path).or_else(|| spellings.find_map(|path| self.find("", &path)))
    }

    /// A package is all of its folder.
    fn go(&self, import: &str) -> Vec<usize> {
        let folder =
            ancestors(import).find_map(|module| join(self.packages.get(module)?, &import[module.len()..]));
        let is_source = |name: &str| name.ends_with(".go") && !name.ends_with("_test.go");
        folder.map(|folder| self.files_in(&folder, is_source)).unwrap_or_default()
    }

    /// After the package comes a class or a star, and then perhaps a member of that class.
    fn java(&self, import: &str) -> Vec<usize> {
        let path = import.replace('.', "/");
        let mut found = ancestors(&path).map(split).map(|(package, class)| {
            let is_named =
                |name: &str| name.strip_suffix(".java").is_some_and(|name| class == "*" || class == name);
            let folders = self.java_packages.get(package).into_iter().flatten();
            folders.flat_map(|folder| self.files_in(folder, is_named)).collect::<Vec<_>>()
        });
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }
}

fn go_module(manifest: &str) -> Option<String> {
    let mut words = manifest.lines().map(str::split_whitespace);
    words
        .find_map(|mut words| (words.next()? == "module").then(|| words.next())?)
        .map(|name| name.replace('"', ""))
}

/// `path`, and each folder above it.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| split(path).0))
}
