//! C and C++ under CMake, read from CTest's line for each test. A test has the name that `add_test` gave it.

use std::{fs, io};

use crate::ecosystem::{Call, Ecosystem, Folder, Names, Outcome, Preparation, TestRunner, Status, Suite};
use crate::env;
use crate::folder::quoted;

const CTEST: TestRunner = TestRunner("ctest");
const BUILD_FOLDERS: &[&str] = &["build", "_build", "cmake-build-debug", "build/debug", "out/build"];
/// Of the settings in a user's build folder, these and the project's own options are given to every build.
const KEPT_SETTINGS: &[&str] = &["CMAKE_BUILD_TYPE", "CMAKE_PREFIX_PATH", "CMAKE_TOOLCHAIN_FILE"];

pub(super) struct Cmake;

impl Ecosystem for Cmake {
    fn names(&self) -> Names {
        Names {
            code: &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "inl", "m", "mm", "cu"],
            set_up: &["ctestconfig.cmake", "ctestcustom.cmake", "cmakepresets.json"],
            manifests: &["CMakeLists.txt", "*.cmake"],
            set_up_words: &["test", "ctest", "gtest", "will_fail", "pass_regular_expression"],
            signs_of_test_runner: &["CTEST_INTERACTIVE_DEBUG_MODE", "COLLIE_BUILD"],
            ..Names::default()
        }
    }

    fn detect(&self, folder: &Folder) -> Option<String> {
        let script = folder.text("CMakeLists.txt")?.to_lowercase();
        let says = |command: &str| script.replace(' ', "").contains(command);
        let has_tests = ["enable_testing(", "include(ctest"].iter().any(|command| says(command));
        if !has_tests
            || (!says("project(") && folder.and_above().skip(1).any(|above| above.has("CMakeLists.txt")))
        {
            return None;
        }
        let configured = BUILD_FOLDERS.iter().find(|name| folder.has(&format!("{name}/CMakeCache.txt")));
        // With no build folder of the user's, Collie gives one outside the project.
        let build = configured.map_or("\"${COLLIE_BUILD:-build}\"", |name| name);
        let cache = configured.zip(folder.files.location()).and_then(|(name, top)| {
            fs::read_to_string(top.join(folder.join(name)).join("CMakeCache.txt")).ok()
        });
        let settings: String = settings(folder, cache.as_deref())
            .iter()
            .map(|setting| format!(" {}", quoted(setting)))
            .collect();
        Some(format!(
            "cmake -S . -B {build}{settings} && cmake --build {build} && ctest --test-dir {build} --output-on-failure"
        ))
    }

    fn covers(&self, root: &Folder, member: &str) -> bool {
        root.mentions("CMakeLists.txt", &format!("add_subdirectory({member})"))
    }

    fn test_runner_of(&self, call: &Call) -> Option<TestRunner> {
        (call.program() == "ctest" && !call.has(&["-N", "--show-only"])).then_some(CTEST)
    }

    fn prepare(&self, run: &mut Preparation) -> io::Result<()> {
        if run.command.contains("COLLIE_BUILD") {
            env::set(run.env, "COLLIE_BUILD", run.records.join("build"));
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            env::set_default(run.env, "CMAKE_BUILD_PARALLEL_LEVEL", cores.to_string());
        }
        if run.may_make_verbose(&[CTEST]) {
            run.remove_options(CTEST, &["-Q", "--quiet"]);
        }
        Ok(())
    }

    fn read(&self, run: &Outcome) -> Vec<Suite> {
        let (mut suites, mut announced) = (Vec::<Suite>::new(), 0);
        for line in run.lines {
            if line.starts_with("Test project ") && suites.last().is_none_or(|suite| suite.ended) {
                suites.push(Suite::new(CTEST));
            }
            let Some(suite) = suites.last_mut() else { continue };
            if let Some((total, name, status)) = result(line) {
                announced = total;
                suite.add(name, status);
            } else if line.contains("% tests passed") {
                suite.keep_worst();
                suite.stopped_early = suite.tests.len() < announced;
                suite.ended = suite.named().failed > 0 || (line.starts_with("100%") && !suite.stopped_early);
            } else if line.starts_with("No tests were found") {
                suite.ended = true;
            }
        }
        suites.iter_mut().for_each(Suite::keep_worst);
        suites
    }
}

/// The options to configure with. Another tree gets a new build folder, which must be set up as the user's was.
fn settings(folder: &Folder, cache: Option<&str>) -> Vec<String> {
    let script = folder.text("CMakeLists.txt").unwrap_or_default();
    let options = script.split("option(").skip(1).filter_map(|rest| {
        let line = rest.lines().next()?.trim().trim_end_matches(')');
        Some((line.split_whitespace().next()?, line.split_whitespace().last()?))
    });
    let Some(cache) = cache else {
        let is_for_tests = |name: &str| ["_TESTS", "_TESTING", "_TEST"].iter().any(|end| name.ends_with(end));
        let is_switch =
            |name: &str| ["BUILD_TEST", "ENABLE_TEST", "WITH_TEST"].iter().any(|part| name.contains(part));
        let off = options.filter(|(name, default)| {
            is_for_tests(name) && is_switch(name) && default.eq_ignore_ascii_case("off")
        });
        return off.map(|(name, _)| format!("-D{name}=ON")).collect();
    };
    let cached = |name: &str| {
        cache.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.split_once('=')?.1))
    };
    let wanted = options.chain(KEPT_SETTINGS.iter().map(|name| (*name, "")));
    wanted
        .filter_map(|(name, default)| {
            cached(name).filter(|value| *value != default).map(|value| format!("-D{name}={value}"))
        })
        .collect()
}

/// From `2/3 Test #2: adds .....***Failed    0.01 sec`, with the number of tests in all.
fn result(line: &str) -> Option<(usize, &str, Status)> {
    let (progress, rest) = line.strip_suffix(" sec")?.trim_start().split_once(" Test ")?;
    let total = progress.split_once('/')?.1.parse().ok()?;
    let (name, outcome) = rest.trim_start().strip_prefix('#')?.split_once(": ")?.1.rsplit_once(" ..")?;
    let outcome = outcome.trim_start_matches(['.', '*', ' ']);
    let status = match outcome {
        _ if outcome.starts_with("Passed") => Status::Passed,
        _ if outcome.starts_with("Skipped") || outcome.contains("(Disabled)") => Status::Skipped,
        _ => Status::Failed,
    };
    Some((total, name, status))
}
