//! PHP, with PHPUnit. A hook that an extra `.ini` file loads asks it for a JUnit report. A test is named
//! `Namespace.Class.method`.

use std::path::Path;
use std::{fs, io};

use crate::ecosystem::{Call, Ecosystem, Folder, Move, Names, Outcome, Preparation, TestRunner, Suite};
use crate::formats::{junit, records};
use crate::manifests::graft_json;
use crate::{env, hooks};

const PHPUNIT: TestRunner = TestRunner("phpunit");
const SETTINGS: &[&str] = &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
const HOOKS: &[(&str, &str)] = &[
    ("collie_results.php", include_str!("../../hooks/php/collie_results.php")),
    ("collie.ini", "auto_prepend_file = \"${COLLIE_PHP_HOOK}\"\n"),
];

pub(super) struct Php;

impl Ecosystem for Php {
    fn names(&self) -> Names {
        Names {
            code: &["php"],
            tests: &["*.phpt", "*TestCase.php"],
            set_up: &["phpunit.*", "phpstan.*", "psalm.xml*"],
            manifests: &["composer.json"],
            signs_of_test_runner: &["PHPUnit", "PHPUNIT_COMPOSER_INSTALL", "COLLIE_PHP_HOOK"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let installed =
            ["vendor/bin/pest", "vendor/bin/phpunit"].iter().find_map(|path| folder.find_above(path));
        let program = installed.unwrap_or_else(|| "phpunit".into());
        if folder.has_any(SETTINGS) {
            return Some(program);
        }
        let has_tests =
            |dir: &&&str| folder.files_below(dir, 3).iter().any(|path| path.ends_with("Test.php"));
        let dir =
            folder.has("composer.json").then(|| ["tests", "test", "Tests"].iter().find(has_tests))??;
        Some(format!("{program} {dir}"))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        let program = if call.program() == "php" { call.command.script()? } else { call.program().into() };
        ["phpunit", "phpunit.phar", "pest"].contains(&collie_shell::program_name(&program)).then_some(PHPUNIT)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if run.may_run(&[PHPUNIT]) {
            let folder = hooks::install(run.support_dir, HOOKS)?;
            // An empty entry stands for PHP's own folder.
            let others = env::get(run.env, "PHP_INI_SCAN_DIR").unwrap_or_default();
            let folders = std::env::split_paths(others).chain([folder.clone()]);
            if let Ok(folders) = std::env::join_paths(folders) {
                env::set(run.env, "PHP_INI_SCAN_DIR", folders);
                env::set(run.env, "COLLIE_PHP_HOOK", folder.join(HOOKS[0].0));
            }
        }
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        // Only the line of progress shows that every test was reached, and TestDox's listing has none.
        let has_progress =
            !["✔ ", "✘ ", " [x] ", " [ ] ", " PASS ", " FAIL "].iter().any(|mark| run.mentions(mark));
        let is_cut_short = has_progress && !run.mentions("(100%)");
        let read = |text: &String| match junit::read(text) {
            Some(suite) => {
                Suite { test_runner: PHPUNIT, stopped_early: is_cut_short && suite.named().failed > 0, ..suite }
            }
            None => records::read(PHPUNIT, text),
        };
        run.files_of(PHPUNIT).iter().map(read).collect()
    }

    fn graft(&self, _file_name: &str, source: &str, tests: &str) -> Option<String> {
        graft_json(source, tests, &["scripts", "autoload-dev"])
    }

    /// Composer's autoloader finds the project from its own real path. So where the copy's `vendor` is a link
    /// to the original's, it becomes a folder with an autoloader of its own and links to the packages.
    fn relocate(&self, moved: &mut Move) -> io::Result<()> {
        for project in crate::folder::folders_below(moved.to, 2).iter().filter(|_| moved.from != moved.to) {
            let vendor = project.join("vendor");
            let Ok(original) = fs::read_link(&vendor).map(|target| project.join(target)) else { continue };
            if !original.join("composer/ClassLoader.php").is_file() {
                continue;
            }
            fs::remove_file(&vendor).or_else(|_| fs::remove_dir(&vendor))?;
            mirror(&original, &vendor, &["composer", "bin"])?;
        }
        Ok(())
    }
}

/// Copies the files in `from` and in its folders named in `copied`, and links to every other folder.
fn mirror(from: &Path, to: &Path, copied: &[&str]) -> io::Result<()> {
    fs::create_dir(to)?;
    for item in fs::read_dir(from)?.flatten() {
        let (original, copy) = (item.path(), to.join(item.file_name()));
        if item.file_type()?.is_file() {
            fs::copy(original, copy)?;
        } else if copied.iter().any(|name| item.file_name() == *name) {
            mirror(&original, &copy, &[])?;
        } else {
            collie_host::disk::link(&original, &copy)?;
        }
    }
    Ok(())
}
