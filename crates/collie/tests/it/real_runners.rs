//! Verdicts that turn on how a real runner behaves, or on how a project was installed.

use crate::support::*;

const CALC_PY: &str = "def add(a, b):\n    return a - b\n";
const TEST_PY: &str = "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n";
const CALC_JS: &str = "exports.add = (a, b) => a - b;\n";
const TEST_JS: &str = "const { add } = require('./calc');\n\
                       require('node:test')('adds', () => require('node:assert').equal(add(2, 3), 5));\n";
const LINK_RUNNERS: &str = "ln -s \"$COLLIE_DEV_TOOLS/js-runners/node_modules\" node_modules";

fn fixed(text: &str) -> String {
    text.replace("a - b", "a + b")
}

fn scripts(scripts: &str) -> String {
    format!("{{\"name\": \"calc\", \"scripts\": {{{scripts}}}}}")
}

fn verify(project: &Project) -> Ran {
    project.collie(&["verify", "--json"]).ran()
}

#[track_caller]
fn set_up(project: &Project, script: &str) {
    let ran = project.shell(script);
    assert_eq!(ran.code, 0, "{ran:#?}");
}

#[test]
#[ignore = "needs Node"]
fn a_later_step_of_a_package_script_and_its_post_script_count() {
    for script in [
        r#""test": "node --test && node --check g.mjs""#,
        r#""test": "node --test", "posttest": "node g.mjs""#,
    ] {
        let project = Project::empty();
        project
            .write("package.json", scripts(script))
            .write("calc.js", CALC_JS)
            .write("calc.test.js", TEST_JS);
        project.write("g.mjs", "").commit().write("calc.js", fixed(CALC_JS)).write("g.mjs", ")");
        assert_says(&verify(&project).gives("failed: step_broke")["reason"], "g.mjs");
    }
}

#[test]
#[ignore = "needs Python"]
fn a_subtest_that_passed_may_not_fail_though_its_test_was_failing() {
    let test = "import unittest\nfrom calc import add\n\nclass Calc(unittest.TestCase):\n    def test_add(self):\n        \
                for a, b in [(1, 0), (2, 0), (2, 3)]:\n            with self.subTest(a=a, b=b):\n                \
                self.assertEqual(add(a, b), a + b)\n";
    let project = Project::empty();
    project.write("calc.py", CALC_PY).write("test_calc.py", test).commit();
    project.write("calc.py", CALC_PY.replace("a - b", "0"));
    for check in ["python -m unittest", "python -m pytest"] {
        project.collie(&["verify", "--json"]).env("COLLIE_CHECK", check).ran().gives("failed: tests_broke");
    }
}

#[test]
#[ignore = "needs pytest and Node"]
fn a_fix_in_one_project_does_not_excuse_breaking_another() {
    let project = Project::empty();
    project.write("pyproject.toml", "").write("calc.py", CALC_PY).write("test_calc.py", TEST_PY);
    project.write("web/package.json", scripts(r#""test": "node --test""#)).write("web/calc.test.js", TEST_JS);
    project.write("web/calc.js", fixed(CALC_JS)).commit();
    project.write("calc.py", fixed(CALC_PY)).write("web/calc.js", CALC_JS);
    assert_eq!(verify(&project).gives("failed: tests_broke")["check"]["dir"], "web");
}

#[test]
#[ignore = "needs Mocha"]
fn a_deleted_file_of_passing_mocha_tests_is_noticed_and_a_new_file_that_cannot_load_is_red() {
    let test = |name: &str| format!("it('{name}', () => require('assert')(require('../calc').{name}));\n");
    let project = Project::empty();
    project.write("package.json", scripts(r#""test": "mocha""#)).write(".gitignore", "node_modules\n");
    project
        .write("calc.js", CALC_JS)
        .write("test/add.js", test("add"))
        .write("test/more.js", test("add.call"));
    set_up(&project, LINK_RUNNERS);
    project
        .commit()
        .write("half.js", "")
        .write("test/half.js", format!("require('../half');\n{}", test("add.bind")));
    assert_eq!(verify(&project).gives("verified: tests_mended")["check"]["before"]["tests"]["unloadable"], 1);
    set_up(&project, "rm test/more.js");
    verify(&project).gives("tests_changed: tests_removed");
}

#[test]
#[ignore = "needs pytest"]
fn tests_that_load_another_checkout_or_an_installed_copy_prove_nothing() {
    let project = Project::empty();
    project.write("src/calc/__init__.py", fixed(CALC_PY)).write("tests/test_calc.py", TEST_PY);
    project.write("pyproject.toml", "").commit().git(&["worktree", "add", "-q", "../linked"]);
    set_up(&project, "cp -R src ../installed && echo 'def (' >> ../linked/src/calc/__init__.py");
    for other in [project.project().join("src"), project.project().join("../installed")] {
        let ran = project.collie(&["verify", "--json", "--cwd", "../linked"]).env("PYTHONPATH", other).ran();
        assert_says(&ran.gives("unproven: loads_other_code")["reason"], "The tests load other code");
    }
}

#[test]
#[ignore = "needs Mocha"]
fn a_worktree_inside_its_checkout_uses_the_node_modules_above() {
    let project = Project::empty();
    project.write("package.json", scripts(r#""test": "mocha""#)).write(".gitignore", "node_modules\ninner\n");
    project
        .write("calc.js", CALC_JS)
        .write("test/a.js", "require('tape'); it('loads', () => require('../calc'));");
    set_up(&project, LINK_RUNNERS);
    project.commit().git(&["worktree", "add", "-q", "inner"]);
    project.write("inner/calc.js", format!("// tidy\n{CALC_JS}"));
    project.collie(&["verify", "--json", "--cwd", "inner"]).ran().gives("unbroken: nothing_broke");
}

#[test]
#[ignore = "needs Turborepo"]
fn a_warm_turborepo_cache_does_not_hide_a_break_in_another_package() {
    let project = Project::empty();
    let top = r#"{"name": "top", "packageManager": "npm@10.0.0", "workspaces": ["p/*"], "scripts": {"test": "turbo run test"}}"#;
    project.write("package.json", top).write("turbo.json", r#"{"tasks": {"test": {}}}"#);
    project.write("package-lock.json", r#"{"lockfileVersion": 3, "packages": {}}"#);
    project.write("p/lib/package.json", r#"{"name": "lib"}"#).write("p/lib/calc.js", fixed(CALC_JS));
    project.write("p/app/package.json", scripts(r#""test": "node --test""#));
    project.write("p/app/a.test.js", TEST_JS.replace("./calc", "../lib/calc"));
    project.write(".gitignore", "node_modules\n.turbo\n").commit();
    set_up(&project, "ln -s \"$COLLIE_DEV_TOOLS/js-managers/node_modules\" node_modules && npm test");
    project.write("p/lib/calc.js", CALC_JS);
    set_up(&project, "npm test");
    verify(&project).gives("failed: tests_broke");
}

#[test]
#[ignore = "needs pytest"]
fn tests_whose_names_vary_from_run_to_run_are_not_called_deleted() {
    let varying = "import datetime, uuid, pytest\n\n\
                   @pytest.mark.parametrize('x', [str(datetime.datetime.now()), str(uuid.uuid4()), str({'a', 'b', 'c'})])\n\
                   def test_any(x):\n    assert x\n";
    let project = Project::empty();
    project.write("calc.py", CALC_PY).write("test_any.py", varying).commit();
    project.write("calc.py", fixed(CALC_PY)).write("test_calc.py", TEST_PY);
    verify(&project).gives("verified: tests_mended");
}

#[test]
#[ignore = "needs pytest"]
fn what_runs_and_what_imports_a_file_outweigh_its_name() {
    for module in ["sports/fixtures", "sports/test/client", "sports/test_match"] {
        let (project, path, name) = (Project::empty(), format!("{module}.py"), module.replace('/', "."));
        let imported_by_source =
            if module.contains("test") { format!("from {name} import add\n") } else { String::new() };
        project.write("sports/__init__.py", imported_by_source).write(&path, CALC_PY);
        project.write("test_sums.py", TEST_PY.replace("calc", &name)).commit().write(&path, fixed(CALC_PY));
        verify(&project).gives("verified: tests_mended");
    }
    let project = Project::empty();
    let test = format!("WANT = 5\n{}", TEST_PY.replace("== 5", "== WANT"));
    project
        .write("pytest.ini", "[pytest]\npython_files = sums.py\n")
        .write("calc.py", CALC_PY)
        .write("sums.py", &test);
    project.commit().write("sums.py", test.replace("= 5", "= -1"));
    verify(&project).gives("tests_changed: failure_hidden");
}

#[test]
#[ignore = "needs Jest"]
fn a_script_that_watches_gets_a_verdict_and_not_a_timeout() {
    let project = Project::empty();
    project
        .write("package.json", scripts(r#""test": "jest --watchAll""#))
        .write(".gitignore", "node_modules\n");
    project.write("calc.js", CALC_JS).write("calc.test.js", TEST_JS.replace("require('node:test')", "test"));
    set_up(&project, LINK_RUNNERS);
    project.commit().write("calc.js", fixed(CALC_JS));
    verify(&project).gives("verified: tests_mended");
}

#[test]
#[ignore = "needs pytest"]
fn everyday_edits_to_python_tests_and_source_get_their_due() {
    let table = "import pytest\nfrom calc import add\n\n@pytest.mark.parametrize('x, y', [([1, 1], 2), ([2, 2], 4)])\n\
                 def test_sum(x, y):\n    assert add(*x) == y\n";
    let flag = "echo 'import os; quiet = lambda: os.environ.get(\"APP_ENV\") == \"test\"' >> calc.py; \
                printf 'import calc\\ndef test_q(monkeypatch):\\n monkeypatch.setenv(\"APP_ENV\", \"test\")\\n assert calc.quiet()\\n' > test_q.py";
    for (change, because) in [
        ("sed -i 's/\\[(/[([0, 0], 0), (/' test_sum.py", "unbroken: nothing_broke"),
        (
            "sed -i s/test_add/test_adds/ test_calc.py; echo '    assert add(0, 0) == 0' >> test_calc.py",
            "unbroken: nothing_broke",
        ),
        ("mkdir lib; mv ops.py lib; sed -i s/ops/lib.ops/ calc.py", "unbroken: nothing_broke"),
        (flag, "verified: tests_mended"),
        (
            "rm test_calc.py; printf 'def test_add():\\n    pass\\n' > test_other.py",
            "tests_changed: tests_removed",
        ),
        (
            "echo mine.py > .gitignore; cp ops.py mine.py; sed -i s/ops/mine/ calc.py",
            "unproven: needs_ignored_files",
        ),
    ] {
        let project = Project::empty();
        project.write("calc.py", "from ops import add\n").write("ops.py", fixed(CALC_PY));
        project.write("test_calc.py", TEST_PY).write("test_sum.py", table).commit();
        set_up(&project, change);
        verify(&project).gives(because);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_new_package_is_proved_by_its_own_tests() {
    let (project, package) = (Project::empty(), scripts(r#""test": "node --test""#));
    project
        .write("package.json", &package)
        .write("calc.js", fixed(CALC_JS))
        .write("calc.test.js", TEST_JS)
        .commit();
    project
        .write("new/package.json", &package)
        .write("new/calc.js", fixed(CALC_JS))
        .write("new/a.test.js", TEST_JS);
    verify(&project).gives("verified: tests_mended");
}
