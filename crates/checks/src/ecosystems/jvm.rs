//! Maven and Gradle, read from the JUnit files that they write. A test is named `module/Class.method`.

use std::io;
use std::path::Path;

use crate::ecosystem::{Call, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Suite};
use crate::folder::folders_below;
use crate::formats::junit::JUNIT;
use crate::{env, hooks};

const GRADLE_SCRIPTS: &[&str] =
    &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const REPORT_FOLDERS: &[&str] = &["target/surefire-reports", "target/failsafe-reports", "build/test-results"];

/// Gradle would skip the tests that it takes for up to date, or finds in its build cache.
const ALWAYS_TEST: &str = "allprojects {
    tasks.withType(Test).configureEach { outputs.upToDateWhen { false }; outputs.cacheIf { false } }
}";

pub(super) struct Jvm;

impl Ecosystem for Jvm {
    fn names(&self) -> Names {
        Names {
            code: &["java", "kt", "scala", "groovy"],
            tests: &["*IT.java", "*TestCase.java", "*Spec.groovy", "*Spec.scala"],
            test_folders: &["testFixtures", "*Test"],
            set_up: &["mvnw", "gradlew", "gradle.properties", "junit-platform.properties"],
            set_up_folders: &[".mvn"],
            manifests: &[
                "pom.xml",
                "build.gradle",
                "build.gradle.kts",
                "settings.gradle",
                "settings.gradle.kts",
            ],
            set_up_words: &["test", "junit", "surefire", "failsafe", "skip", "exclude", "include", "ignore"],
            signs_of_test_runner: &[
                "org.junit",
                "org.testng",
                "surefire.test.class.path",
                "org.gradle.test.worker",
            ],
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        if folder.has("pom.xml") {
            return Some(format!("{} --batch-mode --fail-at-end test", launcher(folder, "mvnw", "mvn")));
        }
        // Tests that Gradle takes for up to date write no report, and a daemon would run them unconfined.
        let options = "--continue --no-daemon --no-build-cache";
        folder
            .has_any(GRADLE_SCRIPTS)
            .then(|| format!("{} cleanTest test {options}", launcher(folder, "gradlew", "gradle")))
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        if root.has("pom.xml") {
            return is_maven_module(root, member);
        }
        let has_settings = |folder: &Folder| folder.has_any(&["settings.gradle", "settings.gradle.kts"]);
        root.and_above().any(|folder| has_settings(&folder)) && !has_settings(&root.child(member))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        let is_build_tool = ["mvn", "mvnw", "gradle", "gradlew"].contains(&call.program());
        (is_build_tool && call.has(&["test"]) && !call.has(&["-x"])).then_some(JUNIT)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if !run.may_run(&[JUNIT]) {
            return Ok(());
        }
        // A script's Gradle cannot be given the init script, and so only loses its build cache.
        env::prepend(run.env, "GRADLE_OPTS", "-Dorg.gradle.caching=false", " ");
        for call in run.invocation.calls.iter().filter(|call| ["gradle", "gradlew"].contains(&call.program()))
        {
            let script =
                hooks::install(run.support_dir, &[("collie.gradle", ALWAYS_TEST)])?.join("collie.gradle");
            if let Some(program) = call.command.unwrapped().first() {
                run.add_options(program, &["--init-script", &script.to_string_lossy()]);
            }
        }
        run.remove_options(JUNIT, &["--continuous"]);
        Ok(())
    }

    /// The search is made only where Maven or Gradle seems to have run.
    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let has_run = run.invocation.names(JUNIT)
            || ["BUILD SUCCESS", "BUILD FAIL", "Tests run:"].iter().any(|sign| run.mentions(sign))
            || self.names().manifests.iter().any(|name| run.root.join(name).exists());
        if !has_run || !run.invocation.may_run(JUNIT) {
            return Vec::new();
        }
        let is_replayed =
            |line: &&str| [":test UP-TO-DATE", ":test FROM-CACHE"].iter().any(|end| line.ends_with(end));
        let replayed = run.lines.iter().any(is_replayed).then(|| Suite::new(JUNIT));
        folders_below(&run.xml_files.top, 6)
            .iter()
            .flat_map(|module| reports_of(module, run))
            .chain(replayed)
            .collect()
    }

    /// Maven skips the modules that need one whose tests failed, and Gradle stops unless told to go on.
    fn stopped_early(&self, run: &Outcome) -> bool {
        let is_skipped_module = |line: &&str| line.starts_with("[INFO] ") && line.ends_with(". SKIPPED");
        let goes_on = run.command.contains("--continue");
        run.lines.iter().any(is_skipped_module) || (run.mentions("BUILD FAILED in ") && !goes_on)
    }
}

/// The project's own wrapper script where it has one.
fn launcher(folder: &Folder, wrapper: &str, program: &str) -> String {
    match folder.find_above(wrapper) {
        Some(path) if path == wrapper => format!("./{path}"),
        path => path.unwrap_or_else(|| program.into()),
    }
}

/// A module that only a profile lists is not built by default.
fn is_maven_module(root: &Folder, member: &str) -> bool {
    let text = root.text("pom.xml").unwrap_or_default();
    let Ok(pom) = roxmltree::Document::parse(&text) else { return false };
    let lists = pom.root_element().children().filter(|node| node.has_tag_name("modules"));
    lists.flat_map(|list| list.children()).filter_map(|module| module.text()).map(str::trim).any(|module| {
        let below = member.strip_prefix(module).and_then(|rest| rest.strip_prefix('/'));
        module == member || below.is_some_and(|rest| is_maven_module(&root.child(module), rest))
    })
}

fn reports_of(module: &Path, run: &Outcome) -> Vec<Suite> {
    let folders = REPORT_FOLDERS.iter().flat_map(|reports| folders_below(&module.join(reports), 1));
    let mut files: Vec<_> = folders.flat_map(|folder| collie_host::disk::paths_in(&folder)).collect();
    let is_report = |name: &str| name.starts_with("TEST-") && name.ends_with(".xml");
    files.retain(|path| path.file_name().is_some_and(|name| is_report(&name.to_string_lossy())));
    files.sort();
    let inside = module.strip_prefix(&run.xml_files.top).ok();
    let folder =
        inside.map(|inside| run.root.join(inside).components().as_path().to_string_lossy().into_owned());
    let suites = files.iter().filter_map(|path| run.xml_files.read_if_new(path));
    suites.map(|suite| Suite { folder: folder.clone(), ..suite }).collect()
}
