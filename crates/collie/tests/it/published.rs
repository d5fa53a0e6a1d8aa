//! Published packages with their own test suites. `scripts/e2e` downloads them.

use collie_testkit::Step;
use serde_json::json;

use crate::support::*;

impl Project {
    /// Makes the project's files those of a release.
    fn become_release(&self, release: &str) -> &Self {
        let script = format!("rm -rf ./* && cp -R \"$COLLIE_DEV_TOOLS/published/{release}/.\" .");
        assert_eq!(self.shell(&script).stderr, "");
        self
    }

    fn upgraded(from: &str, to: &str) -> Self {
        let project = Self::empty();
        project.become_release(from).commit();
        project.become_release(to);
        project
    }

    fn verify(&self, flags: &[&str]) -> Ran {
        let ran = self.collie(&["verify", "--json"]).args(flags).ran();
        println!("{} {}", ran.json()["verdict"], ran.json()["reason"]);
        ran
    }
}

#[test]
#[ignore = "needs pytest and a published package"]
fn a_bug_put_into_a_published_package_is_fixed_over_each_wire_format() {
    const SOURCE: &str = "inflection/__init__.py";
    for provider in ["anthropic", "openai", "openai-compat"] {
        let project = Project::empty();
        project.become_release("inflection-0.5.1");
        project.write(SOURCE, project.read(SOURCE).replace("(11, 12, 13)", "(11, 12)")).commit();
        let server = model([
            Step::call("grep", json!({"pattern": "% 100"})),
            edit(SOURCE, "(11, 12)", "(11, 12, 13)"),
        ]);
        let flags =
            ["run", "13 gets the wrong suffix.", "--provider", provider, "--check", "pytest", "--json"];
        let receipt =
            project.with_model(&server, &flags).env("COLLIE_API_KEY", "dummy-key").ran().has(0, "verified");
        let failed = |when: &str| receipt["check"][when]["tests"]["failed"].as_u64().unwrap();
        assert!(
            failed("before") > 0
                && failed("after") == 0
                && receipt["check"]["after"]["tests"]["passed"].as_u64() > Some(400)
        );
        assert_eq!(receipt["changed"], json!([SOURCE]));
    }
}

#[test]
#[ignore = "needs pytest and a published package"]
fn cachetools_fix_for_missing_items_drops_an_old_test_and_so_needs_review() {
    let project = Project::upgraded("cachetools-4.2.0", "cachetools-4.2.1");
    assert_says(&project.verify(&[]).has(1, "tests_changed")["reason"], "test_missing_subclass");
    assert_says(
        &project.verify(&["--allow-test-changes"]).has(0, "verified")["reason"],
        "test_missing_getsizeof",
    );
}

#[test]
#[ignore = "needs tape and a published package"]
fn minimists_fix_for_prototype_pollution_is_verified_by_its_new_test() {
    let project = Project::upgraded("minimist-1.2.5", "minimist-1.2.6");
    project.shell("ln -s \"$COLLIE_DEV_TOOLS/js-runners/node_modules\" node_modules");
    // Its own script wants a release of `tap` that no longer runs on Node.
    let ran = project.collie(&["verify", "--json"]).env("COLLIE_CHECK", "tape 'test/*.js'").ran();
    println!("{}", ran.json()["reason"]);
    assert_eq!(ran.has(0, "verified")["check"]["before"]["tests"]["failed"], 2);
}

#[test]
#[ignore = "needs a published package"]
fn shlexs_fix_for_quoting_changes_what_its_old_tests_expect_and_so_needs_review() {
    let project = Project::upgraded("shlex-1.2.0", "shlex-1.2.1");
    assert_says(&project.verify(&[]).has(1, "tests_changed")["reason"], "bytes::test_quote");
    project.verify(&["--allow-test-changes"]).has(0, "verified");
}

#[test]
#[ignore = "needs Python with setuptools"]
fn an_editable_install_in_an_ignored_environment_tests_the_tree_that_is_being_judged() {
    let project = Project::empty();
    project.write(
        "setup.py",
        "from setuptools import setup\nsetup(name='calc', package_dir={'': 'src'}, packages=['calc'])\n",
    );
    project
        .write("src/calc/__init__.py", "def add(a, b):\n    return a - b\n")
        .write(".gitignore", ".venv\n*.egg-info\n");
    let test = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self):\n        assert calc.add(2, 3) == 5\n";
    project.write("test_calc.py", test).commit();
    assert_eq!(project.shell("python -m venv .venv && .venv/bin/python setup.py -q develop").code, 0);
    project.run([edit("src/calc/__init__.py", "a - b", "a + b")], &[]).has(0, "verified");
    project.collie(&["undo"]).ran();

    let server = model([edit("src/calc/__init__.py", "a - b", "a + b")]);
    let flags = ["pack", "Fix it.", "-n", "1", "--check", ".venv/bin/python -m unittest", "--json"];
    assert_eq!(project.with_model(&server, &flags).ran().json()["winner"], 0);
}
