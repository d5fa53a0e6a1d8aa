//! The real JavaScript runners, package managers and task runners.

use crate::project::{Project, tools};
use crate::*;

const CALC: &str = include_str!("../projects/jest/calc.test.js");

/// A project with `script` for its test script, and the runners installed.
fn with_script(script: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::with_files(files);
    project.write(&[("package.json", &serde_json::json!({"scripts": {"test": script}}).to_string())]);
    project.sh(&format!("ln -s '{}' node_modules", tools("js-runners/node_modules").display()));
    project
}

#[test]
#[ignore = "needs mocha and nyc"]
fn mocha_is_read_whatever_starts_it() {
    let mocha = "mocha --require support/env --reporter spec --check-leaks test/";
    let files = [("test/calc.js", CALC), ("support/env.js", ""), ("lib.mjs", "")];
    let expected = [
        "mocha 2/1/1",
        "+ test/calc.js > calc > adds",
        "+ test/calc.js > calc > adds #2",
        "~ test/calc.js > calc > later",
        "- test/calc.js > calc > lies",
    ];
    for script in [
        &format!("nyc --reporter=text {mocha}"),
        "node node_modules/mocha/bin/mocha.js --watch --expose-gc -R tap",
        "node node_modules/mocha-10/bin/mocha.js --check-leaks",
    ] {
        assert_eq!(with_script(script, &files).check("npm test"), expected, "{script}");
    }

    let project = with_script(mocha, &files);
    project.write(&[("test/z.mjs", "import '../lib.mjs'; it('works', () => {})")]);
    let report = project.report("npm test");
    assert!(report.loaded.contains(project.root.join("lib.mjs").to_str().unwrap()) && !report.stopped_early);
    assert_eq!(Vec::from_iter(&report.test_files), ["test/calc.js", "test/z.mjs"]);
    assert_eq!(project.report("npm test -- --parallel --jobs 2").tests, report.tests);
    assert!(project.report("npm test -- --bail").stopped_early);

    project.write(&[("test/broken.js", "require('./missing')")]);
    let report = project.report("npm test");
    assert_eq!(describe(&report), ["mocha 0/0/0", "! test/broken.js"]);
    assert!(report.stopped_early);
    project.write(&[("test/broken.js", "it('exits', () => process.exit(0))")]);
    assert_eq!(project.check("npm test"), ["mocha 0/0/0 unfinished"]);
}

#[test]
#[ignore = "needs ava"]
fn ava_is_read_from_its_workers() {
    let calc = "import test from 'ava'; test('adds', t => t.pass()); test.skip('later', t => t.pass());\n\
        test('lies', t => { console.log('✔ lies'); t.fail() }); test.failing('known', t => t.fail())";
    let files = [("test/calc.mjs", calc), ("test/broken.mjs", "import './missing.mjs'")];
    for script in ["ava --watch", "ava --no-worker-threads --tap"] {
        let report = with_script(script, &files).check("npm test");
        let results = ["+ test/calc.mjs > adds", "~ test/calc.mjs > known", "~ test/calc.mjs > later"];
        assert_eq!(report[0], "ava 1/1/2");
        assert_eq!(report[1..4], results);
        assert_eq!(report[4..], ["- test/calc.mjs > lies", "! test/broken.mjs"]);
    }
}

#[test]
#[ignore = "needs jest and vitest"]
fn a_script_that_would_watch_runs_once() {
    for (script, import) in [
        ("jest --watchAll", ""),
        ("vitest --watch --globals", ""),
        ("vitest watch --globals", ""),
        ("node --test --watch", "const { it } = require('node:test');"),
    ] {
        let project = with_script(script, &[("a.test.js", &format!("{import} it('works', () => {{}})"))]);
        let (succeeded, report) = project.probe("npm test");
        assert!(succeeded, "{script}");
        assert_eq!(describe(&report.unwrap())[1..], ["+ a.test.js > works"], "{script}");
    }
}

#[test]
#[ignore = "needs jest and vitest"]
fn jest_and_vitest_say_when_they_bail() {
    let failing = "it('fails', () => { throw 1 }); it('works', () => {})";
    for script in ["jest --bail -i", "vitest --globals --bail 1 --no-file-parallelism"] {
        let project = with_script(script, &[("a.test.js", failing), ("b.test.js", failing)]);
        assert!(project.report("npm test").stopped_early, "{script}");
    }
}

#[test]
#[ignore = "needs node"]
fn node_subtests_are_results_and_an_early_exit_is_no_pass() {
    let test = "require('node:test')('each', async t => {\n\
        for (const n of [1, 2]) await t.test('n' + n, () => { if (n > 1) throw 1 }) })";
    let project = Project::with_files(&[("a.test.js", test)]);
    let expected = ["node 2/1/0", "+ a.test.js > each", "+ a.test.js > each > n1", "- a.test.js > each > n2"];
    assert_eq!(project.check("node --test"), expected);
    project.write(&[("a.test.js", "require('node:test')('exits', () => process.exit(0))")]);
    let report = project.report("node --test");
    assert!(report.passed == 0 && (!report.finished || report.failed > 0), "{report:?}");
}

/// Two packages with a test of one name. That of `a` fails, and `b` depends on `a`.
fn workspace(top: serde_json::Value) -> Project {
    let project =
        Project::with_files(&[("package.json", &top.to_string()), (".gitignore", "node_modules\n.*")]);
    for (name, body, needs) in [("a", "throw 1", "{}"), ("b", "", r#"{"a": "file:../a"}"#)] {
        let manifest = format!(
            r#"{{"name": "{name}", "version": "1.0.0", "scripts": {{"test": "node --test"}}, "dependencies": {needs}}}"#
        );
        project.write(&[
            (&format!("packages/{name}/package.json"), &manifest),
            (
                &format!("packages/{name}/x.test.js"),
                &format!("require('node:test')('works', () => {{ {body} }})"),
            ),
        ]);
    }
    project
}

fn assert_both_packages_ran(project: &Project) {
    let (succeeded, report) = project.probe(&project.detected());
    let report = report.unwrap();
    let expected = ["node 1/1/0", "- packages/a/x.test.js > works", "+ packages/b/x.test.js > works"];
    assert_eq!(describe(&report), expected);
    assert!(!succeeded && !report.stopped_early);
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm_neither_stops_at_a_failure_nor_installs() {
    for version in ["pnpm-10", "pnpm-11", "pnpm-12"] {
        let mut project = workspace(serde_json::json!({"scripts": {"test": "pnpm -r test"}}));
        project.put_on_path(&tools(version).join("node_modules/.bin"));
        let settings = "packages:\n  - 'packages/*'\nverifyDepsBeforeRun: install\nworkspaceConcurrency: 1";
        project.write(&[("pnpm-workspace.yaml", settings)]);
        project.sh("pnpm install --offline");
        project.move_to("copy");
        // An install would now fail.
        project.write(&[(
            "package.json",
            r#"{"scripts": {"test": "pnpm -r test"}, "dependencies": {"x": "file:x"}}"#,
        )]);
        assert_both_packages_ran(&project);
        let (succeeded, _) = project.probe("cd packages/a && pnpm test");
        assert!(!succeeded, "{version}");
    }
}

#[test]
#[ignore = "needs yarn"]
fn yarn_plug_and_play_loads_the_copy() {
    let mut project = workspace(serde_json::json!({"workspaces": ["packages/*"]}));
    project.put_on_path(&tools("js-managers/node_modules/.bin"));
    project.write(&[("packages/a/index.js", "exports.where = 'original'")]);
    project.sh(
        "sed -i.old 's|file:../a|workspace:*|' packages/b/package.json && touch yarn.lock && yarn install",
    );
    project.move_to("copy");
    project.write(&[
        ("packages/a/index.js", "exports.where = 'copy'"),
        (
            "packages/b/x.test.js",
            "require('node:test')('works', t => t.assert.equal(require('a').where, 'copy'))",
        ),
    ]);
    assert!(project.root.join(".pnp.cjs").exists());
    assert_both_packages_ran(&project);
}

#[test]
#[ignore = "needs turbo and nx"]
fn task_runners_replay_nothing_and_keep_going() {
    for (script, file, settings) in [
        ("turbo run test --concurrency 1", "turbo.json", r#"{"tasks": {"test": {}}}"#),
        ("nx run-many -t test", "nx.json", r#"{"targetDefaults": {"test": {"cache": true}}}"#),
    ] {
        let mut project = workspace(serde_json::json!({
            "name": "top", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"], "scripts": {"test": script},
            "nx": {"includedScripts": []},
        }));
        let installed = tools("js-managers/node_modules");
        project.put_on_path(&installed.join(".bin"));
        project.env.extend(env_of(&[("TURBO_TELEMETRY_DISABLED", "1"), ("NX_NO_CLOUD", "true")]));
        project.write(&[(file, settings)]);
        project.sh(&format!(
            "npm install --offline --no-audit && ln -s '{}/nx' node_modules",
            installed.display()
        ));
        // This fills the cache for the package that passes.
        let only_b = if file == "nx.json" { "--projects b" } else { "--filter b" };
        project.sh(&format!("CI=1 NX_DAEMON=false npm test -- {only_b}"));
        assert_both_packages_ran(&project);
    }
}
