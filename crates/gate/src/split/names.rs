//! What a path's name says about the file.

const TEST_FOLDERS: &[&str] = &[
    "t",
    "test",
    "tests",
    "__tests__",
    "spec",
    "specs",
    "e2e",
    "testdata",
    "test_data",
    "test-data",
    "testsuite",
    "testing",
    "fixtures",
    "__fixtures__",
    "__snapshots__",
    "snapshots",
    "__mocks__",
    "golden",
    "expected",
];

/// A file whose name starts or ends with one of these is a test, or what a test compares against.
const TEST_WORDS: &[&str] = &[
    "test",
    "tests",
    "conftest",
    "testutil",
    "testutils",
    "testhelpers",
    "runtests",
    "selftest",
    "fixture",
    "fixtures",
    "golden",
    "expected",
    "snap",
    "bats",
];

/// Files that tell a test runner, a linter or a type checker what to do.
const SET_UP_FILES: &[&str] = &[
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "setup.cfg",
    "noxfile.py",
    ".coveragerc",
    "sitecustomize.py",
    "usercustomize.py",
    "entry_points.txt",
    "mypy.ini",
    ".mypy.ini",
    "pyrightconfig.json",
    "ruff.toml",
    ".ruff.toml",
    ".flake8",
    ".pylintrc",
    ".shellcheckrc",
    "makefile",
    "gnumakefile",
    "justfile",
    "taskfile.yml",
    "rakefile",
    ".rspec",
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "node.config.json",
    "biome.json",
    "nextest.toml",
    "clippy.toml",
    ".clippy.toml",
    "rustfmt.toml",
    ".rustfmt.toml",
    "rust-toolchain",
    "rust-toolchain.toml",
    "mvnw",
    "gradlew",
    "gradle.properties",
    "junit-platform.properties",
    "phpunit.xml",
];
const SET_UP_STARTS: &[&str] = &[
    "jest.",
    "vitest.",
    "vite.config.",
    "babel.config.",
    ".babelrc",
    ".mocharc",
    "ava.config.",
    "karma.conf",
    "playwright.config.",
    "tsconfig",
    "jsconfig",
    ".eslint",
    "eslint.config.",
    ".golangci",
];

/// `.cargo` can replace the program that runs tests; a module named like a runner is imported in its place.
const SET_UP_FOLDERS: &[&str] = &[".cargo", ".mvn"];
const RUNNER_MODULES: &[&str] = &["pytest", "_pytest", "pluggy", "unittest", "doctest", "mypy", "ruff"];

const CODE_EXTENSIONS: &[&str] = &[
    "py", "pyx", "rs", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "go", "java", "kt", "scala",
    "c", "h", "cc", "cpp", "hpp", "cs", "rb", "php", "pl", "pm", "lua", "swift", "zig", "ex", "exs", "hs",
    "ml", "sh", "bash", "ps1", "vue", "svelte", "dart",
];

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub(crate) fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub(crate) fn is_code(path: &str) -> bool {
    CODE_EXTENSIONS.contains(&extension(path))
}

/// Whether a path, by its name alone, is a test or belongs to one.
pub fn is_test(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let words: Vec<&str> = stem(&name).split(['.', '_', '-']).collect();
    let only_marks_data = |word: &str| is_code(path) && ["expected", "golden", "snap"].contains(&word);
    let marks =
        |word: Option<&&str>| word.is_some_and(|word| TEST_WORDS.contains(word) && !only_marks_data(word));
    folder(path).split('/').any(|part| TEST_FOLDERS.contains(&part.to_lowercase().as_str()))
        || marks(words.first())
        || marks(words.last())
        || TEST_WORDS.contains(&extension(&name))
        || (words.len() > 1 && words.last() == Some(&"spec"))
        || ["Test", "Tests"].iter().any(|ending| stem(path).ends_with(ending))
}

/// Whether a path, by its name alone, tells a test runner, a linter or a type checker what to do.
pub fn is_set_up(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    SET_UP_FILES.contains(&name.as_str())
        || SET_UP_STARTS.iter().any(|start| name.starts_with(start))
        || matches!(extension(path), "mk" | "pth")
        || folder(path).split('/').any(|part| SET_UP_FOLDERS.contains(&part))
}

pub(crate) fn is_check_name(path: &str) -> bool {
    stem(path)
        .split(['_', '-', '.'])
        .any(|word| ["check", "checks", "verify", "grade", "smoke", "ci"].contains(&word))
}

pub(crate) fn is_shell(path: &str, text: &str) -> bool {
    matches!(extension(path), "sh" | "bash")
        || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("sh"))
}

/// Only for a file that is new: these may well be the project itself.
pub(crate) fn shadows_a_runner(path: &str) -> bool {
    path.split('/').any(|part| RUNNER_MODULES.contains(&part.trim_end_matches(".py")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_told_from_source_with_a_similar_name() {
        let tests = [
            "test_a.py",
            "a_test.go",
            "x/a.spec.ts",
            "src/tests.rs",
            "CalcTest.java",
            "tests/data/a.json",
            "a.snap",
        ];
        assert_eq!(tests.map(is_test), [true; 7]);
        assert_eq!(
            ["src/contest.py", "expected_value.rs", "spec.py", "attestation/a.go"].map(is_test),
            [false; 4]
        );
    }
}
