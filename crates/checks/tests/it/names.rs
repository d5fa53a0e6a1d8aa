use collie_checks::{
    FileKind, graft_manifest, is_code, is_manifest, is_test_runner, kind_of, test_runner_names,
};

#[test]
fn a_name_gives_a_first_guess() {
    let cases = [
        (
            FileKind::Test,
            "test_a.py a_test.go x/a.spec.ts src/tests.rs CalcTest.java tests/data/a.json a.snap conftest.py \
            tests/fixtures.py spec/support/a.rb fixtures/a.json out.expected Calc.Tests/Sums.cs t/a.t \
            test/README.md src/__mocks__/fs.js tests/CMakeLists.txt",
        ),
        (
            FileKind::SetUp,
            ".collie/checks.toml pytest.ini Makefile justfile .mocharc.yml .cargo/config.toml phpunit.xml.dist \
            Rakefile turbo.json bunfig.toml",
        ),
        (
            FileKind::Code,
            "src/contest.py expected_value.rs spec.py attestation/a.go sports/fixtures.py lib/testing.py \
            src/testing/clock.ts app/fixtures/load.rb golden.c docs/conf.py history.py",
        ),
        (
            FileKind::Prose,
            "README.md LICENSE LICENSE-MIT CHANGES.txt History.md docs/a.png docs/testing/test-plan.md",
        ),
        (
            FileKind::Other,
            "requirements.txt docs/requirements.txt CMakeLists.txt package.json mix.exs Cargo.lock logo.png \
            words.txt bin/changelog",
        ),
    ];
    for (kind, paths) in cases {
        for path in paths.split(' ') {
            assert_eq!(kind_of(path), kind, "{path}");
        }
    }
    assert!(is_code("tests/a.php") && !is_code("a.json"));
    assert!(
        ["pytest", "JEST_WORKER_ID", "COLLIE_RESULTS"].iter().all(|name| test_runner_names().contains(name))
    );
}

#[test]
fn a_runner_is_told_from_what_may_do_more() {
    let is_runner = |command: &str| is_test_runner(&command.split(' ').map(String::from).collect::<Vec<_>>());
    for command in [
        "CI=1 timeout 5 uv run python3.12 -m pytest",
        "nyc --reporter text mocha",
        "bundle exec rspec",
        "php vendor/bin/phpunit",
        "cargo +nightly test",
        "bun test",
        "dotnet test",
    ] {
        assert!(is_runner(command), "{command}");
    }
    for command in
        ["", "npm test", "make test", "bun run test", "deno task test", "tox", "jest --help", "rake test"]
    {
        assert!(!is_runner(command), "{command}");
    }
}

#[test]
fn a_new_dependency_stays_and_a_narrowed_script_does_not() {
    let start = r#"{"scripts": {"test": "jest"}}"#;
    let end = r#"{"scripts": {"test": "jest easy"}, "jest": {"bail": 1}, "dependencies": {"a": "1"}}"#;
    let judged: serde_json::Value =
        serde_json::from_str(&graft_manifest("package.json", end, start).unwrap()).unwrap();
    assert_eq!(judged, serde_json::json!({"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}));
    assert_eq!(graft_manifest("package.json", "{", start), None);
}

#[test]
fn runner_options_go_back_and_an_untouched_manifest_keeps_its_bytes() {
    let start = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let bumped = start.replace("'1'", "'2'");
    assert_eq!(graft_manifest("pyproject.toml", &bumped, start).unwrap(), bumped);
    assert_eq!(graft_manifest("pyproject.toml", &bumped.replace("-q", "-k easy"), start).unwrap(), bumped);
}

#[test]
fn a_build_file_that_is_a_program_is_split_by_its_changed_lines() {
    // Each is a file, its text with the two places that change, and the set-up before and after.
    for (path, text, set_up) in [
        ("a/CMakeLists.txt", "add_library(latest SOURCE)\nproject(a)\nSET_UP\n", ["add_test(a a)", "# gone"]),
        (
            "build.gradle",
            "version = 'SOURCE'\ntest {\n  SET_UP\n}\n",
            ["maxHeapSize = '1g'", "enabled = false"],
        ),
        ("pom.xml", "<a>\n <b>SOURCE</b>\n <c/>\n SET_UP\n</a>", ["<d/>", "<skipTests>true</skipTests>"]),
        ("mix.exs", "[\n  version: SOURCE,\n  app: :a,\n  SET_UP\n]", ["", "test_paths: [\"none\"]"]),
        (
            "a.csproj",
            "<P>\r\n <V>SOURCE</V>\r\n <c/>\r\n SET_UP\r\n</P>",
            ["", "<IsTestProject>false</IsTestProject>"],
        ),
    ] {
        let version =
            |source: &str, tests: usize| text.replace("SOURCE", source).replace("SET_UP", set_up[tests]);
        let (start, end) = (version("1", 0), version("2", 1));
        assert!(is_manifest(path));
        assert_eq!(graft_manifest(path, &end, &start).unwrap(), version("2", 0), "{path}");
        assert_eq!(graft_manifest(path, &start, &end).unwrap(), version("1", 1), "{path}");
    }
}
