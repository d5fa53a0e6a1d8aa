//! What one run of a check says about each test.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

pub use collie_protocol::TestStatus as Status;

/// A test runner, by the name that reports give it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TestRunner(pub &'static str);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report {
    /// Such as `cargo test`, `pytest` or `mocha`; one of them if the check ran several.
    pub test_runner: &'static str,
    /// Every test that was named, which may be fewer than the totals. A name is the same in any copy of
    /// the project and holds no line number. The second test of one name ends in ` #2`. A test
    /// that has subtests has the status of its own code alone.
    pub tests: BTreeMap<String, Status>,
    /// The totals cover all suites in the output.
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Files or packages that failed to build, import or collect, and groups whose own code failed, or in Go
    /// may have. They are not counted in `failed`.
    pub broken: Vec<String>,
    /// Every suite that started gave its summary, and the numbers agree. Rely on a pass only if so.
    pub finished: bool,
    /// Some of it was read from a file, which what tests print does not reach.
    pub is_private: bool,
    /// Files, from the top of the project, in which the runner found tests. Source files that hold only doc
    /// tests or inline tests are not among them.
    pub test_files: BTreeSet<String>,
    /// Absolute paths of the code files that the tests' processes loaded, bar the standard library. Empty
    /// if that was not seen.
    pub loaded: BTreeSet<String>,
    /// Top-level modules and environment variables that were there only because of the runner.
    pub test_runner_names: BTreeSet<String>,
    /// The runner gave up at a failure and left tests unrun.
    pub stopped_early: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Counts {
    pub fn total(self) -> usize {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }
}

/// One start of a runner: a test binary, a package or a session.
#[derive(Default)]
pub(crate) struct Suite {
    pub test_runner: TestRunner,
    pub tests: Vec<(String, Status)>,
    /// From the runner's summary, where it has one with numbers.
    pub totals: Option<Counts>,
    pub broken: Vec<String>,
    pub ended: bool,
    /// It was read from a file, which what tests print does not reach.
    pub is_private: bool,
    /// Where in the project it ran, as an absolute path. It goes before each name, so that two packages'
    /// tests of one name stay apart.
    pub folder: Option<String>,
    /// Those that hold tests: absolute, or from the top of the project.
    pub files: Vec<String>,
    pub loaded: Vec<String>,
    pub signs_of_test_runner: Vec<String>,
    /// The output repeats these results as TAP.
    pub prints_tap: bool,
    pub stopped_early: bool,
}

impl Suite {
    pub fn new(test_runner: TestRunner) -> Self {
        Self { test_runner, ..Self::default() }
    }

    pub fn add(&mut self, name: impl Into<String>, status: Status) {
        self.tests.push((name.into(), status));
    }

    /// Python's subtests need not have different descriptions, and an address in one changes with each run.
    pub fn add_failed_subtest(&mut self, parent: &str, description: &str) {
        let mut parts = description.split(" at 0x");
        let start = parts.next().unwrap_or_default();
        let rest: String =
            parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_hexdigit())).collect();
        let name = format!("{parent} {start}{rest}");
        match self.tests.iter().filter(|test| test.0.starts_with(&name)).count() {
            0 => self.add(name, Status::Failed),
            earlier => self.add(format!("{name} #{}", earlier + 1), Status::Failed),
        }
    }

    pub fn end(&mut self, totals: Counts) {
        (self.totals, self.ended) = (Some(totals), true);
    }

    /// For a runner whose names are unique: all that was said of one name becomes the worst of it.
    pub fn keep_worst(&mut self) {
        self.tests.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)));
        self.tests.dedup_by(|a, b| a.0 == b.0);
    }

    pub fn named(&self) -> Counts {
        let count = |status| self.tests.iter().filter(|test| test.1 == status).count();
        Counts {
            passed: count(Status::Passed),
            failed: count(Status::Failed),
            skipped: count(Status::Skipped),
        }
    }

    /// `name` with the suite's folder before it, and without the project's own path.
    fn portable(&self, name: &str, roots: &[String]) -> String {
        let folder = self.folder.as_ref().map(|folder| without_roots(&format!("{folder}/"), roots));
        let folder = folder.filter(|folder| !is_absolute(folder) && !is_absolute(name));
        folder.unwrap_or_default() + &without_roots(name, roots)
    }

    fn is_finished(&self) -> bool {
        let named = self.named();
        self.ended
            && self.totals.is_none_or(|totals| named.passed <= totals.passed && named.failed <= totals.failed)
    }
}

impl Report {
    /// `roots` are the spellings of the copy's path, which names must not hold.
    pub(crate) fn of(suites: &[Suite], roots: &[PathBuf]) -> Option<Self> {
        let roots: Vec<String> = roots.iter().map(|root| root.to_string_lossy().into()).collect();
        let mut report =
            Self { test_runner: suites.first()?.test_runner.0, finished: true, ..Self::default() };
        for suite in suites {
            report.is_private |= suite.is_private;
            report.stopped_early |= suite.stopped_early;
            report.broken.extend(suite.broken.iter().map(|name| suite.portable(name, &roots)));
            let files = suite.files.iter().map(|file| without_roots(file, &roots));
            let files = files.filter(|file| !is_absolute(file) && !file.is_empty());
            report.test_files.extend(files.map(|file| file.replace(std::path::MAIN_SEPARATOR, "/")));
            report.loaded.extend(suite.loaded.iter().cloned());
            report.test_runner_names.extend(suite.signs_of_test_runner.iter().cloned());
        }
        report.broken.sort();
        report.broken.dedup();
        let mut failed_in: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, suite) in suites.iter().enumerate() {
            for (name, _) in suite.tests.iter().filter(|test| test.1 == Status::Failed) {
                failed_in.entry(suite.portable(name, &roots)).or_default().push(index);
            }
        }
        let mut uses: HashMap<String, usize> = HashMap::new();
        for (index, suite) in suites.iter().enumerate() {
            let (named, is_finished) = (suite.named(), suite.is_finished());
            let totals = suite.totals.unwrap_or(named);
            report.passed = report.passed.saturating_add(totals.passed);
            report.failed = report.failed.saturating_add(totals.failed.max(named.failed));
            report.skipped = report.skipped.saturating_add(totals.skipped);
            report.finished &= is_finished;
            for (name, status) in &suite.tests {
                let base = suite.portable(name, &roots);
                // A failing test can print that it passed, even as a whole suite, and so take its own name.
                let may_be_forged = !suite.is_private
                    && failed_in
                        .get(&base)
                        .is_some_and(|at| !is_finished || at.iter().any(|at| *at != index));
                let mut name = base.clone();
                while report.tests.contains_key(&name) {
                    let number = uses.entry(base.clone()).or_insert(1);
                    *number += 1;
                    name = format!("{base} #{number}");
                }
                report.tests.insert(name, if may_be_forged { Status::Failed } else { *status });
            }
        }
        Some(report)
    }
}

fn is_absolute(path: &str) -> bool {
    Path::new(path).has_root()
}

/// Hooks and runners write a Windows path with either kind of slash.
pub(crate) fn without_roots(text: &str, roots: &[String]) -> String {
    let spellings = roots.iter().flat_map(|root| [root.clone(), root.replace('\\', "/")]);
    spellings.fold(text.to_string(), |text, root| {
        text.replace(&format!("{root}/"), "").replace(&format!("{root}\\"), "").replace(&root, ".")
    })
}
