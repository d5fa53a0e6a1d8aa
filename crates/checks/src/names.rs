//! What a path's name says about the file. It is a first guess, which what a check does can correct.

pub(crate) use collie_protocol::path::{extension, file_name, folder as parent, stem};

use crate::ecosystems::ALL;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A test, or what one compares against.
    Test,
    /// It tells a test runner, a linter or a type checker what to do.
    SetUp,
    Code,
    /// Documents, licences, changelogs and their pictures.
    Prose,
    /// Manifests, lock files, data and the rest.
    Other,
}

/// One ecosystem's names. In those of files and folders, a `*` stands for any text.
#[derive(Default)]
pub(crate) struct Names {
    /// Extensions.
    pub code: &'static [&'static str],
    /// File names, beyond those that mark a test in any language.
    pub tests: &'static [&'static str],
    pub test_folders: &'static [&'static str],
    /// In lower case.
    pub set_up: &'static [&'static str],
    pub set_up_folders: &'static [&'static str],
    pub manifests: &'static [&'static str],
    /// For manifests that are programs, and so have no keys: how the words start that mark their test set-up.
    pub set_up_words: &'static [&'static str],
    /// Modules, variables and globals by which code could tell that it is under test.
    pub signs_of_test_runner: &'static [&'static str],
}

const TEST_FOLDERS: &[&str] = &[
    "test",
    "tests",
    "spec",
    "specs",
    "e2e",
    "testdata",
    "test_data",
    "test-data",
    "testsuite",
    "snapshots",
    "golden",
    "expected",
];
/// A file whose name starts or ends with one of these is a test.
const TEST_WORDS: &[&str] =
    &["test", "tests", "testutil", "testutils", "testhelpers", "runtests", "selftest"];
/// These mark data as a test's. Code of such a name is as often part of the product.
const DATA_FOLDERS: &[&str] = &["fixtures", "testing"];
const DATA_WORDS: &[&str] = &["fixture", "fixtures", "golden", "expected", "snap"];

const DOCUMENT_FOLDERS: &[&str] = &["doc", "docs", "documentation", "changelog.d", ".changeset", ".github"];
const DOCUMENT_EXTENSIONS: &[&str] = &["md", "markdown", "mdx", "rst", "adoc", "asciidoc", "rdoc", "org"];
const PICTURE_EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "gif", "svg", "webp", "pdf"];
const DOCUMENT_NAMES: &[&str] = &[
    "readme",
    "license",
    "licence",
    "copying",
    "copyright",
    "notice",
    "authors",
    "contributors",
    "contributing",
    "changelog",
    "changes",
    "history",
    "news",
    "thanks",
    "todo",
    "notes",
];

impl Names {
    /// Whether `path` is this ecosystem's code or one of its manifests.
    pub fn owns(&self, path: &str) -> bool {
        self.code.contains(&extension(path)) || matches_any(self.manifests, file_name(path))
    }
}

pub fn kind_of(path: &str) -> FileKind {
    let name = file_name(path).to_lowercase();
    let is_set_up = |names: Names| {
        matches_any(names.set_up, &name) || folders(path).any(|part| names.set_up_folders.contains(&part))
    };
    let is_in_documents = folders(path).next().is_some_and(|top| DOCUMENT_FOLDERS.contains(&top));
    if path == ".collie/checks.toml" || path.ends_with("/.collie/checks.toml") {
        FileKind::SetUp
    } else if is_prose(path) && (is_in_documents || !is_test(path)) {
        FileKind::Prose
    } else if is_test(path) {
        FileKind::Test
    } else if all_names().any(is_set_up) {
        FileKind::SetUp
    } else if is_code(path) && !crate::is_manifest(path) {
        FileKind::Code
    } else {
        FileKind::Other
    }
}

/// By its extension alone, so tests count too.
pub fn is_code(path: &str) -> bool {
    all_names().any(|names| names.code.contains(&extension(path)))
}

/// Names by which code could tell that it runs under some test runner: modules, variables and globals.
pub fn test_runner_names() -> Vec<&'static str> {
    all_names().flat_map(|names| names.signs_of_test_runner).copied().collect()
}

/// Whether a project in `folder` is there for another project's tests to use, or is a dependency.
pub(crate) fn holds_test_data(folder: &str) -> bool {
    let is_data = |part: &str| part.contains("fixture") || ["node_modules", "vendor"].contains(&part);
    folder.split('/').any(|part| is_test_folder(part) || is_data(part))
}

fn all_names() -> impl Iterator<Item = Names> {
    ALL.iter().map(|ecosystem| ecosystem.names())
}

fn is_test_folder(name: &str) -> bool {
    TEST_FOLDERS.contains(&name.to_lowercase().as_str())
        || all_names().any(|names| matches_any(names.test_folders, name))
}

fn is_test(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let words: Vec<&str> = stem(&name).split(['.', '_', '-']).collect();
    let is_marked = |marks: &[&str]| {
        [words.first(), words.last(), Some(&extension(&name))]
            .into_iter()
            .flatten()
            .any(|word| marks.contains(word))
    };
    let is_data = is_marked(DATA_WORDS) || folders(path).any(|part| DATA_FOLDERS.contains(&part));
    folders(path).any(is_test_folder)
        || is_marked(TEST_WORDS)
        || (is_data && !is_code(path))
        || (words.len() > 1 && words.last() == Some(&"spec"))
        || ["Test", "Tests"].iter().any(|ending| stem(path).ends_with(ending))
        || all_names().any(|names| matches_any(names.tests, file_name(path)))
}

fn is_prose(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let is_in_documents = folders(path).any(|part| DOCUMENT_FOLDERS.contains(&part));
    let has_document_name =
        name.split(['.', '-', '_']).next().is_some_and(|word| DOCUMENT_NAMES.contains(&word));
    let lists_dependencies = path.contains("requirements") || path.contains("constraints");
    match extension(&name) {
        // A program in `bin` has no extension either, and no capitals.
        "" => has_document_name && (parent(path).is_empty() || name != file_name(path)),
        "txt" => (has_document_name || is_in_documents) && !lists_dependencies && !crate::is_manifest(path),
        picture if PICTURE_EXTENSIONS.contains(&picture) => is_in_documents,
        other => DOCUMENT_EXTENSIONS.contains(&other),
    }
}

pub(crate) fn matches_any(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => *pattern == name,
    })
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    parent(path).split('/')
}
