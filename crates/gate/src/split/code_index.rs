//! The code of the starting tree, indexed so that a question about each changed file does not go over all of it.
//! Each part is worked out when it is first asked for.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use aho_corasick::AhoCorasick;
use collie_checks::{FileKind, is_code, kind_of};

use crate::path::{file_name, folder, stem};
use crate::signs::is_import;
use crate::view::View;

pub(super) struct CodeFile {
    pub path: String,
    pub kind: FileKind,
    /// It is named as a test, or the check runs it.
    pub is_test: bool,
    imports: OnceCell<Vec<String>>,
}

type Files = Rc<[Rc<CodeFile>]>;

pub(super) struct CodeIndex<'a> {
    start: View<'a>,
    executed: HashSet<String>,
    /// The names that are likely to be looked for, so that one reading of the files finds them all.
    expected: Vec<&'a str>,
    files: OnceCell<Vec<Rc<CodeFile>>>,
    /// By name, for the source and for the tests.
    mentions: [RefCell<HashMap<String, Files>>; 2],
    by_stem: OnceCell<HashMap<String, Vec<Rc<CodeFile>>>>,
    by_folder: OnceCell<HashMap<String, Vec<Rc<CodeFile>>>>,
    by_subject: OnceCell<HashMap<String, Vec<Rc<CodeFile>>>>,
    source_by_name: OnceCell<HashMap<String, Vec<Rc<CodeFile>>>>,
}

impl<'a> CodeIndex<'a> {
    pub fn new(start: View<'a>, executed: HashSet<String>, changed: impl Iterator<Item = &'a str>) -> Self {
        let expected =
            changed.flat_map(|path| [stem(path), file_name(path), file_name(folder(path))]).collect();
        let (files, mentions, by_stem, by_folder, by_subject, source_by_name) = Default::default();
        Self { start, executed, expected, files, mentions, by_stem, by_folder, by_subject, source_by_name }
    }

    /// The tests, or else the source files, whose text holds `name`.
    pub fn mentioning(&self, name: &str, tests: bool) -> Files {
        let mut known = self.mentions[usize::from(tests)].borrow_mut();
        if !known.contains_key(name) {
            let expected = if known.is_empty() { &self.expected[..] } else { &[] };
            let names: Vec<&str> =
                Vec::from_iter(expected.iter().copied().chain([name]).collect::<HashSet<_>>());
            known.extend(names.iter().map(|name| name.to_string()).zip(self.search(&names, tests)));
        }
        known.get(name).cloned().unwrap_or_default()
    }

    pub fn imports_of<'f>(&self, file: &'f CodeFile) -> &'f [String] {
        let text = || self.start.text(&file.path).unwrap_or_default();
        file.imports.get_or_init(|| text().lines().filter(|line| is_import(line)).map(String::from).collect())
    }

    pub fn with_stem(&self, name: &str) -> &[Rc<CodeFile>] {
        self.look_up(&self.by_stem, name, |file| vec![stem(&file.path)])
    }

    pub fn in_folder(&self, dir: &str) -> &[Rc<CodeFile>] {
        self.look_up(&self.by_folder, dir, |file| vec![folder(&file.path)])
    }

    /// The files that are named after `module`, as `test_calc.py` and `calc.spec.ts` are after `calc`.
    pub fn tests_named_after(&self, module: &str) -> &[Rc<CodeFile>] {
        self.look_up(&self.by_subject, stem(module), |file| subjects_of(stem(&file.path)))
    }

    /// The source files that have this stem, or are in a folder of this name.
    pub fn source_named(&self, name: &str) -> &[Rc<CodeFile>] {
        self.look_up(&self.source_by_name, name, |file| {
            let names = [stem(&file.path), file_name(folder(&file.path))];
            names.into_iter().filter(|name| !file.is_test && !name.is_empty()).collect()
        })
    }

    fn look_up<'s>(
        &'s self,
        table: &'s OnceCell<HashMap<String, Vec<Rc<CodeFile>>>>,
        key: &str,
        keys_of: impl Fn(&CodeFile) -> Vec<&str>,
    ) -> &'s [Rc<CodeFile>] {
        let table = table.get_or_init(|| {
            let mut table: HashMap<String, Vec<_>> = HashMap::new();
            for file in self.files() {
                keys_of(file)
                    .into_iter()
                    .for_each(|key| table.entry(key.into()).or_default().push(file.clone()));
            }
            table
        });
        table.get(key).map_or(&[], Vec::as_slice)
    }

    fn files(&self) -> &[Rc<CodeFile>] {
        let describe = |path: String| {
            let kind = kind_of(&path);
            let is_test = kind == FileKind::Test || self.executed.contains(&path);
            Rc::new(CodeFile { path, kind, is_test, imports: OnceCell::new() })
        };
        self.files.get_or_init(|| self.start.paths().filter(|path| is_code(path)).map(describe).collect())
    }

    /// For each of `names`, the files that hold it.
    fn search(&self, names: &[&str], tests: bool) -> Vec<Files> {
        let mut found: Vec<Vec<Rc<CodeFile>>> = vec![Vec::new(); names.len()];
        let files = self.files().iter().filter(|file| file.is_test == tests);
        // An empty name is in every text, and would be found at every byte.
        let patterns = names.iter().map(|name| if name.is_empty() { "\n" } else { name });
        if let Ok(searcher) = AhoCorasick::new(patterns) {
            for file in files {
                let text = self.start.text(&file.path).unwrap_or_default();
                for hit in searcher.find_overlapping_iter(&text) {
                    let holders = &mut found[hit.pattern().as_usize()];
                    if !holders.last().is_some_and(|last| Rc::ptr_eq(last, file)) {
                        holders.push(file.clone());
                    }
                }
            }
        }
        found.into_iter().map(Files::from).collect()
    }
}

/// The names of the modules that a file with this stem would be the test of.
fn subjects_of(test: &str) -> Vec<&str> {
    let is_marker = |rest: &str| {
        ["test", "tests", "spec"]
            .iter()
            .any(|marker| rest.trim_matches(['_', '.', '-']).eq_ignore_ascii_case(marker))
    };
    let halves = test.char_indices().map(|(at, _)| test.split_at(at)).flat_map(|(a, b)| [(a, b), (b, a)]);
    halves.filter(|(_, rest)| is_marker(rest)).map(|(module, _)| module).collect()
}
