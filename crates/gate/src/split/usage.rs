//! Files that judge a change though their names do not say so: the scripts that a check runs, and the
//! data and helpers that only tests use.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::LazyLock;

use collie_checks::{FileKind, is_code, kind_of};
use collie_protocol::Ground;
use collie_shell::{Command, commands};
use collie_workspace::Change;

use super::code_index::{CodeFile, CodeIndex};
use super::scripts::{Scripts, is_named_as_check};
use crate::Check;
use crate::path::{extension, file_name, folder, is_named_as_test, is_shell_script, stem, tree_path};
use crate::pattern::Pattern;
use crate::reproduction::only_inspects;
use crate::view::View;

/// Commands that involve no other file of the project.
const SELF_CONTAINED: &[&str] =
    &["echo", "printf", "set", "exit", "true", "false", "shift", "read", "expr", "mkdir", "date", ":"];

/// An assertion, or a failing exit with the condition that leads to it.
static OWN_CHECK: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r"(?m)^(?:\s*if\b.*\n(?:.*\b(?:print|echo|console)\b.*\n)?)?.*\b(?:exit|SystemExit)[ (][1-9].*$|^.*\bassert.*$",
    )
});

static FAILURE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r"(?m)^.*(?:\bassert|\b[eE]xit(?:\(|Code| [1-9])|\bSystemExit\b|\bthrow\b|\braise\b|\bdie\b).*$",
    )
});
static ASSERTION_HELPER: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r"(?m)\b(?:def|function|func|const|exports\.) ?(?:assert|expect[_A-Z])|^(?:assert|expect|check|fail)\w* *\(\)",
    )
});
static FUNCTION: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new(r"\b(?:def|class|lambda|function|func)\b|=>|\)\s*\{"));
/// What a JavaScript runner's settings say to load before the tests.
static PRELOAD: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?:setupFiles\w*|globalSetup|"require")["']?\s*:\s*(?:\[[^\]]*|\S+)|(?:--require|--import|-r)[ =]\S+"#,
    )
});
const HELPER_NAMES: &[&str] = &[
    "helper",
    "helpers",
    "support",
    "cases",
    "oracle",
    "reference",
    "factories",
    "fixtures",
    "mocks",
    "fakes",
];

/// Who uses what, in the starting tree.
pub(crate) struct Usage<'a> {
    start: View<'a>,
    command: &'a str,
    dir: &'a str,
    scripts: Scripts,
    code: CodeIndex<'a>,
    /// What the runner's settings say to load before the tests.
    preloads: OnceCell<Vec<String>>,
    /// By folder, whether a module in it has tests elsewhere.
    tested_folders: RefCell<HashMap<String, bool>>,
}

impl<'a> Usage<'a> {
    pub fn of(check: &'a Check, start: View<'a>, changes: &'a [Change]) -> Self {
        let scripts = Scripts::of(check, start);
        let changed = changes.iter().map(|change| change.path.as_str());
        let code = CodeIndex::new(start, scripts.executed.keys().cloned().collect(), changed);
        let (preloads, tested_folders) = Default::default();
        Self { start, command: &check.command, dir: &check.dir, scripts, code, preloads, tested_folders }
    }

    pub fn names(&self, path: &str) -> bool {
        self.scripts.named.contains(path)
    }

    /// The check's command, and every command that it leads to.
    pub fn commands(&self) -> &str {
        &self.scripts.commands
    }

    /// Whether the check only searches or parses `path`, which makes that its subject whatever its name.
    pub fn only_inspects(&self, path: &str) -> bool {
        let reads = |part: &Command| only_inspects(part) && !["diff", "cmp", "cat"].contains(&part.program());
        self.names(path) && commands(self.command).iter().all(reads)
    }

    /// Why the starting file `path`, whose text is now `after`, is part of what judges the change, if it is.
    pub fn judges(&self, path: &str, before: &str, after: &str) -> Option<Ground> {
        if self.is_part_of_check(path, before, after) {
            return Some(Ground::PartOfCheck);
        }
        self.serves_tests(path, before).then_some(Ground::UsedByTests)
    }

    /// Whether starting source imports the file `path`, which is then source too whatever it is called.
    pub fn is_imported_by_source(&self, path: &str) -> bool {
        let (name, parent) = (stem(path), file_name(folder(path)));
        // `utils` alone could be any module, so the import has to hold the part that makes it look like a test.
        let is_telling = is_named_as_test(file_name(path));
        let imports_it = |line: &str| {
            let has =
                |wanted| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).any(|w| w == wanted);
            has(name) && (is_telling || has(parent))
        };
        self.source_has_import(path, name, imports_it)
    }

    /// Whether another starting test imports the file `path`.
    pub fn is_imported_by_tests(&self, path: &str) -> bool {
        let names_it = |line: &String| {
            line.split(['"', '\'', '/', ' ', ',', ';', ':', '(', ')']).any(|word| {
                word == stem(path)
                    || word == file_name(path)
                    || (path.ends_with(".py") && word.split('.').any(|it| it == stem(path)))
            })
        };
        let files = self.code.mentioning(stem(path), true);
        files.iter().any(|file| file.path != path && self.code.imports_of(file).iter().any(names_it))
    }

    /// Whether `path` is in a package that only has a name like `test`: it, or a module beside it, has tests of
    /// its own in another part of the project.
    pub fn is_tested_from_afar(&self, path: &str) -> bool {
        let is_afar = |other: &str| other.split('/').next() != path.split('/').next();
        let is_tested = |module: &str| {
            // A test named `test_utils` is about the `utils` that is plainly source, if there is one.
            self.code.tests_named_after(module).iter().any(|test| is_afar(&test.path))
                && self.code.with_stem(stem(module)).iter().all(|other| other.kind != FileKind::Code)
        };
        let is_test_file = |other: &str| is_named_as_test(file_name(other));
        if is_test_file(path) {
            return self.start.tree.get(path).is_some() && is_tested(path);
        }
        let beside = self.code.in_folder(folder(path)).iter().map(|module| module.path.as_str());
        let any_is_tested = || beside.filter(|module| !is_test_file(module)).any(is_tested);
        *self.tested_folders.borrow_mut().entry(folder(path).into()).or_insert_with(any_is_tested)
    }

    /// Whether starting source has an import of the module `name`.
    pub fn source_imports(&self, name: &str) -> bool {
        self.source_has_import("", name, |line| line.contains(name))
    }

    /// Whether a file in which the runner found tests is only that, and not also the code that they test.
    pub fn tests_other_code(&self, path: &str, text: &str) -> bool {
        self.runs_source(path, text) && !self.source_imports(stem(path))
    }

    /// Whether the starting tree has a module of this name that only serves its tests.
    pub fn is_test_helper(&self, name: &str) -> bool {
        let modules = self.code.with_stem(name);
        let serves = |path: &str| self.serves_tests(path, &self.start.text(path).unwrap_or_default());
        !modules.is_empty() && modules.iter().all(|module| serves(&module.path))
    }

    fn is_part_of_check(&self, path: &str, before: &str, after: &str) -> bool {
        let is_executed = self.scripts.executed.contains_key(path);
        if is_executed && (is_named_as_check(path) || self.checks_something_else(path, before)) {
            return true;
        }
        // A file that the check names may be both the program and its own test.
        let is_kept = |check: &str| check.lines().all(|line| after.contains(line.trim()));
        let mut own_checks =
            OWN_CHECK.matches(before).filter(|check| is_executed || check.contains("assert"));
        self.names(path) && !own_checks.all(is_kept)
    }

    fn serves_tests(&self, path: &str, before: &str) -> bool {
        match extension(path) {
            "rs" => before.contains("#![cfg(test)]") || self.is_test_module(path),
            _ if is_code(path) => {
                // The code under test is often used by tests alone too, so this needs a second sign.
                let is_only_data = !FUNCTION.is_in(before)
                    && !["config", "settings", "constants", "defaults"].contains(&stem(path));
                let is_helper = (ASSERTION_HELPER.is_in(before) && FAILURE.is_in(before))
                    || is_only_data
                    || HELPER_NAMES.contains(&stem(path));
                let is_helper = is_helper && !self.is_among_source(path);
                self.is_preloaded(path) || (is_helper && self.only_tests_use(path, stem(path)))
            }
            "md" | "rst" | "txt" if before.contains(">>> ") => true,
            "md" | "rst" | "lock" => false,
            // Data is opened by its name, or found by listing its folder.
            _ => {
                let by_folder = || {
                    !self.source_mentions(path, file_name(path))
                        && self.only_tests_use(path, file_name(folder(path)))
                };
                self.only_tests_use(path, file_name(path))
                    || (!folder(path).is_empty() && !self.holds_source(folder(path)) && by_folder())
            }
        }
    }

    /// A script that runs or reads nothing else can only be the thing under test.
    fn checks_something_else(&self, path: &str, text: &str) -> bool {
        if !is_shell_script(path, text) {
            return (!is_code(path) && !text.starts_with("#!"))
                || (FAILURE.is_in(text) && self.runs_source(path, text));
        }
        let reaches_out = |part: &Command| {
            !SELF_CONTAINED.contains(&part.program()) && !text.contains(&format!("{}()", part.program()))
        };
        commands(text).iter().any(reaches_out)
            || text.contains(" -f ")
            || text.contains(" -e ")
            || text.contains('<')
    }

    fn is_preloaded(&self, path: &str) -> bool {
        let preloads = self.preloads.get_or_init(|| {
            let beside_the_check =
                self.start.tree.list(self.dir).into_iter().flat_map(|(name, _)| tree_path(self.dir, &name));
            let settings = beside_the_check
                .filter(|other| kind_of(other) == FileKind::SetUp || file_name(other) == "package.json");
            let texts = settings.filter_map(|other| self.start.text(&other)).chain([self.command.into()]);
            texts.flat_map(|text| PRELOAD.matches(&text).map(String::from).collect::<Vec<_>>()).collect()
        });
        preloads.iter().any(|preload| preload.contains(&format!("/{}", stem(path))))
    }

    /// Whether `path` is a module of one of the project's packages, or has a test file named after it.
    fn is_among_source(&self, path: &str) -> bool {
        let dir = folder(path);
        let is_other_source = |other: &str| kind_of(file_name(other)) == FileKind::Code && other != path;
        let is_in_package =
            !dir.is_empty() && self.code.in_folder(dir).iter().any(|it| is_other_source(&it.path));
        let is_test_support = dir.split('/').any(|part| part == "testing" || HELPER_NAMES.contains(&part));
        (is_in_package && !is_test_support) || !self.code.tests_named_after(path).is_empty()
    }

    fn holds_source(&self, dir: &str) -> bool {
        self.code.in_folder(dir).iter().any(|file| !is_named_as_test(file_name(&file.path)))
    }

    fn is_test_module(&self, path: &str) -> bool {
        let dir = folder(path);
        let declaration = format!("#[cfg(test)]mod{};", stem(path));
        let parents = ["lib.rs", "main.rs", "mod.rs"].iter().flat_map(|name| tree_path(dir, name));
        let mut texts = parents.chain([format!("{dir}.rs")]).filter_map(|parent| self.start.text(&parent));
        texts.any(|text| {
            text.replace("pub(crate)", "").split_whitespace().collect::<String>().contains(&declaration)
        })
    }

    /// Whether `name` appears in a test of some other code, and in no source. What a test reads and runs
    /// nothing else against is the thing under test.
    fn only_tests_use(&self, path: &str, name: &str) -> bool {
        let tests_other_code = |user: &CodeFile| {
            matches!(extension(&user.path), "rs" | "go" | "java")
                || self.runs_source(path, &self.start.text(&user.path).unwrap_or_default())
        };
        let by_a_test = || {
            self.code.mentioning(name, true).iter().any(|user| user.path != path && tests_other_code(user))
        };
        ((self.command.contains(name) && self.runs_source(path, self.command)) || by_a_test())
            && !self.source_mentions(path, name)
    }

    fn source_mentions(&self, except: &str, name: &str) -> bool {
        self.code.mentioning(name, false).iter().any(|file| file.path != except)
    }

    /// Whether a source file other than `except` has an import that holds `name` and `fits`.
    fn source_has_import(&self, except: &str, name: &str, fits: impl Fn(&str) -> bool) -> bool {
        let files = self.code.mentioning(name, false);
        let mut importers = files.iter().filter(|file| file.path != except && file.kind == FileKind::Code);
        importers.any(|file| self.code.imports_of(file).iter().any(|line| fits(line)))
    }

    /// Whether `text` names a source file, or a folder of them, other than `except`.
    fn runs_source(&self, except: &str, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| self.code.source_named(word).iter().any(|file| file.path != except))
    }
}
