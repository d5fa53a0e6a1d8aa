use collie_checks::{Files, checks_for};

struct Project<'a> {
    files: &'a [(&'a str, &'a str)],
    programs: &'a [&'a str],
}

impl Files for Project<'_> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.files.iter().find(|file| file.0 == path).map(|file| file.1.into())
    }

    fn list(&self, dir: &str) -> Vec<(String, bool)> {
        let prefix = if dir.is_empty() { String::new() } else { format!("{dir}/") };
        let inside = self.files.iter().filter_map(|file| file.0.strip_prefix(&prefix));
        let mut names: Vec<_> =
            inside.map(|rest| (rest.split('/').next().unwrap().into(), rest.contains('/'))).collect();
        names.dedup();
        names
    }

    fn exists(&self, path: &str) -> bool {
        self.read(path).is_some()
    }

    fn on_path(&self, program: &str) -> bool {
        self.programs.contains(&program)
    }
}

fn found(files: &[(&str, &str)], programs: &[&str], dir: &str) -> String {
    checks_for(&Project { files, programs }, dir, &[])
        .first()
        .map_or("none".into(), |check| format!("{}: {}", check.dir, check.command))
}

/// The folder and the program of each check, for a change made from the top.
fn for_change(files: &[(&str, &str)], changed: &[&str]) -> Vec<String> {
    let checks = checks_for(&Project { files, programs: &["pnpm"] }, "", changed);
    checks
        .iter()
        .map(|check| format!("{}: {}", check.dir, check.command.split(' ').next().unwrap()))
        .collect()
}

#[test]
fn each_kind_of_project_gets_its_command() {
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("Cargo.toml", "[package]")], ": cargo test --no-fail-fast"),
        (&[("Cargo.toml", "[workspace]")], ": cargo test --workspace --no-fail-fast"),
        (&[("go.mod", "")], ": go test ./..."),
        (&[("pom.xml", ""), ("mvnw", "")], ": ./mvnw --batch-mode --fail-at-end test"),
        (&[("build.gradle.kts", "")], ": gradle cleanTest test --continue --no-daemon --no-build-cache"),
        (&[("Makefile", "test := 1\nall check: a\n\techo test: x")], ": make -k check"),
        (&[("Makefile", ".PHONY: test\nall:")], "none"),
        (&[("package.json", r#"{"scripts":{"test":"jest"}}"#), ("pnpm-lock.yaml", "")], ": pnpm test"),
        (&[("package.json", r#"{"scripts":{"test":"jest"}}"#), ("yarn.lock", "")], ": npm test"),
        (&[("package.json", r#"{"scripts":{"test":"echo \"Error: no test specified\""}}"#)], "none"),
        (&[("package.json", "{"), ("src/a.test.mjs", "import 'node:test'")], ": node --test"),
        (&[("pyproject.toml", ""), ("app.py", "")], "none"),
        (
            &[("go.work", "go 1.22\nuse (\n\t.\n\t./b // too\n)"), ("go.mod", ""), ("b/go.mod", "")],
            ": go test ./... ./b/...",
        ),
        (&[("Gemfile", ""), ("bin/rails", ""), ("test/a_test.rb", "")], ": bin/rails test"),
        (&[("Gemfile", "gem 'jekyll'")], "none"),
        (
            &[("composer.json", ""), ("tests/ATest.php", ""), ("vendor/bin/phpunit", "")],
            ": vendor/bin/phpunit tests",
        ),
        (&[("My App.sln", "")], ": dotnet test 'My App.sln'"),
        (&[("a.csproj", "<Project/>")], "none"),
        (&[("CMakeLists.txt", "project(a)")], "none"),
        (&[("pubspec.yaml", ""), ("test/a_test.dart", "")], ": dart test"),
        (&[("pubspec.yaml", "sdk: flutter"), ("test/a_test.dart", "")], ": flutter test"),
        (&[("Package.swift", ".testTarget(name: \"A\")")], ": swift test"),
        (
            &[("setup.py", ""), ("test_a.py", "import unittest"), (".venv/Scripts/python.exe", "")],
            ": .venv/Scripts/python.exe -m unittest discover",
        ),
    ];
    for (files, expected) in cases {
        assert_eq!(found(files, &["pnpm"], ""), *expected);
    }
}

#[test]
fn python_uses_pytest_where_it_is_there_or_needed() {
    let pytest = "-m pytest --continue-on-collection-errors";
    let classic = ("tests/test_a.py", "import unittest");
    assert_eq!(found(&[classic], &["pytest"], ""), format!(": python3 {pytest}"));
    assert_eq!(found(&[classic], &[], ""), ": python3 -m unittest discover -s tests");
    assert_eq!(found(&[classic, ("tests/__init__.py", "")], &[], ""), ": python3 -m unittest discover");
    assert_eq!(found(&[("test_a.py", "def test(): ...")], &[], ""), format!(": python3 {pytest}"));
    let venv = [(".venv/bin/python", ""), (".venv/bin/pytest", ""), ("api/pytest.ini", "")];
    assert_eq!(found(&venv, &[], "api"), format!("api: ../.venv/bin/python {pytest}"));
    assert_eq!(
        found(&[venv[0], classic], &["pytest"], ""),
        ": .venv/bin/python -m unittest discover -s tests"
    );
}

#[test]
fn the_search_goes_up_to_the_nearest_project() {
    let files = [
        ("Cargo.toml", ""),
        ("web/package.json", r#"{"scripts":{"test":"vitest"}}"#),
        ("tools/test_a.py", ""),
    ];
    assert_eq!(found(&files, &[], "web/src/deep"), "web: npm test");
    assert_eq!(found(&files, &[], "tools"), ": cargo test --no-fail-fast");
    assert_eq!(
        found(&[("tests/test_a.py", "import unittest")], &[], "tests"),
        ": python3 -m unittest discover -s tests"
    );
}

const TESTED: &str = r#"{"scripts": {"test": "jest"}}"#;

#[test]
fn each_project_that_a_change_touches_is_checked() {
    let files = [
        ("pytest.ini", ""),
        ("package.json", TESTED),
        ("web/package.json", TESTED),
        ("tests/fixtures/app/package.json", TESTED),
        ("cli/go.mod", ""),
    ];
    assert_eq!(for_change(&files, &["cart.py", "tests/fixtures/app/a.json"]), [": python3"]);
    assert_eq!(for_change(&files, &["web/src/a.js", "web/b.js", "cart.py"]), [": python3", "web: npm"]);
    assert_eq!(for_change(&files, &["static/a.js"]), [": python3", ": npm"]);
    assert_eq!(for_change(&files[2..], &["web/a.js", "cli/a.go", "README.md"]), ["cli: go", "web: npm"]);
}

#[test]
fn a_workspace_covers_only_the_members_that_its_check_runs() {
    let script = |test: &str| format!(r#"{{"workspaces": ["*", "!out"], "scripts": {{"test": "{test}"}}}}"#);
    let (all, own, some) = (script("turbo run test"), script("jest"), script("turbo run test --filter x"));
    let cases = [
        (("Cargo.toml", "[workspace]\nmembers = ['*']\nexclude = ['out']"), ("Cargo.toml", ""), 2),
        (("Cargo.toml", "[workspace]\nmembers = ['*']\ndefault-members = ['x']"), ("Cargo.toml", ""), 3),
        (("go.work", "use ./in"), ("go.mod", ""), 2),
        (("go.mod", ""), ("go.mod", ""), 3),
        (("pom.xml", "<project><modules><module>in</module></modules></project>"), ("pom.xml", ""), 2),
        (("a.sln", r#""in\a.csproj""#), ("a.csproj", "Microsoft.NET.Test.Sdk"), 2),
        (
            ("pnpm-workspace.yaml", "packages:\n  - 'in' # Only.\nother:\n  - out"),
            ("package.json", TESTED),
            2,
        ),
        (("package.json", &all), ("package.json", TESTED), 2),
        (("package.json", &own), ("package.json", TESTED), 3),
        (("package.json", &some), ("package.json", TESTED), 3),
    ];
    for (root, (name, text), count) in cases {
        let (inside, outside) = (format!("in/{name}"), format!("out/{name}"));
        let checks = for_change(&[root, (&inside, text), (&outside, text)], &["in/a", "out/a"]);
        assert_eq!(checks.len(), count, "{root:?}: {checks:?}");
        assert!(checks[0].starts_with(':') && checks[count - 1].starts_with("out:"), "{checks:?}");
    }
}
