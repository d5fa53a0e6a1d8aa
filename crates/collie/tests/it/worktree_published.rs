//! Eight runs at once in worktrees of a published project, as a user who is not root. `scripts/e2e` downloads the
//! projects and their dependencies.

use std::process::Stdio;
use std::time::Instant;

use collie_testkit::Step;
use serde_json::json;

use crate::support::*;
use crate::worktree::{as_ordinary_user, has_user_namespaces};

struct Published {
    /// Puts its files and dependencies in the project. `$FROM` is where they were downloaded to.
    install: &'static str,
    /// How its user runs its tests.
    by_hand: &'static str,
    source: &'static str,
    /// Five starts of lines in `source`, before which a function can be added.
    places: [&'static str; 5],
    /// A function `addedN` that gives a number, the name of its test file, and a test that it gives N.
    function: fn(usize, usize) -> String,
    test: fn(usize) -> (String, String),
    /// Edits to `source`: one that breaks a test, and one that changes no result.
    breaking: [&'static str; 2],
    harmless: [&'static str; 2],
    old_test: &'static str,
}

const MINIMIST: Published = Published {
    // Its own script wants a release of `tap` that no longer runs on Node. This `tape` loads each argument
    // in its own time and may finish before the last, so it is given one.
    install: "cp -R $FROM/minimist-1.2.6/. . && cp -RP $FROM/packages/node_modules . && echo node_modules > .gitignore
        npm pkg set scripts.test='tape \"test/*.js\"'
        printf '\\n// fourth\\n\\n// fifth\\n' >> index.js",
    by_hand: "npm test",
    source: "index.js",
    places: ["function hasKey", "function isNumber", "function isConstructorOrProto", "// fourth", "// fifth"],
    function: |n, gives| format!("module.exports.added{n} = function () {{ return {gives}; }};\n\n"),
    test: |n| {
        let check = format!("t.equal(parse.added{n} && parse.added{n}(), {n}); t.end();");
        let test = format!("var parse = require('../');\nrequire('tape')('added{n}', function (t) {{ {check} }});\n");
        (format!("test/added{n}.js"), test)
    },
    breaking: ["if (/^0x[0-9a-f]+$/i.test(x)) return true;", "if (/^0x[0-9a-f]+$/i.test(x)) return false;"],
    harmless: ["if (!opts) opts = {};", "opts = opts || {};"],
    old_test: "test/dash.js",
};

const CACHETOOLS: Published = Published {
    // Its code is in `src`, so only the editable install lets the tests find it.
    install:
        "cp -R $FROM/cachetools-5.3.3/. . && printf '.venv/\\n*.egg-info/\\n__pycache__/\\n' > .gitignore
        python -m venv .venv && .venv/bin/pip install -q --no-index --find-links $FROM/wheels pytest -e .",
    by_hand: ".venv/bin/pytest -q",
    source: "src/cachetools/__init__.py",
    places: ["class FIFOCache", "class LFUCache", "class LRUCache", "class MRUCache", "class RRCache"],
    function: |n, gives| format!("def added{n}():\n    return {gives}\n\n\n"),
    test: |n| {
        let test =
            format!("import cachetools\n\n\ndef test_added():\n    assert cachetools.added{n}() == {n}\n");
        (format!("tests/test_added{n}.py"), test)
    },
    breaking: ["raise ValueError(\"value too large\")", "return"],
    harmless: [
        "    def __len__(self):\n        return len(self.__data)",
        "    def __len__(self):\n        return self.__data.__len__()",
    ],
    old_test: "tests/test_keys.py",
};

impl Published {
    /// What each of the eight models does, its right verdict, and whether its tests then pass.
    fn runs(&self) -> Vec<(Vec<Step>, &'static str, bool)> {
        let add = |n: usize, gives| {
            let (place, (path, test)) = (self.places[n], (self.test)(n));
            vec![edit(self.source, place, &((self.function)(n, gives) + place)), write(&path, &test)]
        };
        let change = |[old, new]: [&str; 2]| vec![edit(self.source, old, new)];
        let mut runs: Vec<_> = (0..4).map(|n| (add(n, n), "verified", true)).collect();
        runs.extend([
            (add(4, 99), "failed", false),
            (change(self.breaking), "failed", false),
            (change(self.harmless), "unbroken", true),
            (vec![bash(&format!("rm {}", self.old_test))], "tests_changed", true),
        ]);
        runs
    }

    fn eight_at_once(&self, with_namespaces: bool) {
        assert!(
            has_user_namespaces(),
            "this test needs user namespaces, in order to run both with and without"
        );
        let project = Project::empty();
        let installed =
            project.shell(&format!("set -e; FROM=$COLLIE_DEV_TOOLS/worktree-projects; {}", self.install));
        assert_eq!(installed.code, 0, "{installed:?}");
        project.commit().write("NOTES", "uncommitted\n");
        let collie = |args: &[&str]| as_ordinary_user(&project.collie(args), with_namespaces).ran();

        let (runs, began) = (self.runs(), Instant::now());
        let start = |(number, (steps, ..)): (usize, &(Vec<Step>, &str, bool))| {
            let server = model(steps.clone());
            let mut command = project
                .with_model(&server, &["run", "Do it.", "--json", "--worktree", &format!("w{number}")]);
            let mut command = as_ordinary_user(command.env("COLLIE_REPAIR_ROUNDS", "0"), with_namespaces);
            (
                command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
                server,
            )
        };
        let started: Vec<_> = runs.iter().enumerate().map(start).collect();
        let receipts: Vec<_> = started
            .into_iter()
            .map(|(run, _server)| Ran::from(run.wait_with_output().unwrap()).json())
            .collect();
        println!("eight runs took {:.1?}", began.elapsed());
        assert_eq!(project.git(&["status", "--short"]), "?? NOTES\n");
        for (receipt, (_, verdict, passes)) in receipts.iter().zip(&runs) {
            assert_eq!(receipt["verdict"], *verdict, "{receipt:#}");
            let by_hand = project
                .shell(&format!("cd {} && cat NOTES && {}", receipt["worktree"]["path"], self.by_hand));
            assert_eq!(by_hand.code == 0, *passes, "{by_hand:?}");
        }
        let listed: Vec<_> =
            project.worktrees().iter().map(|it| [it["verdict"].clone(), it["changed"].clone()]).collect();
        assert_eq!(
            listed,
            receipts.iter().map(|it| [it["verdict"].clone(), it["changed"].clone()]).collect::<Vec<_>>()
        );

        for number in [0, 1, 2, 3, 6, 7, 4, 5] {
            if [4, 5].contains(&number) {
                assert_eq!(project.shell(self.by_hand).code == 0, number == 4, "before w{number} came home");
            }
            let ran = collie(&["worktree", "home", &format!("w{number}"), "--json"]);
            assert_eq!((ran.code, &ran.json()["changed"]), (0, &receipts[number]["changed"]), "{ran:?}");
        }
        let source = project.read(self.source);
        let added = [0, 1, 2, 3, 99].into_iter().enumerate().map(|(n, gives)| (self.function)(n, gives));
        added.chain([self.harmless[1].into()]).for_each(|part| assert_says(&source, &part));
        assert!(!source.contains(self.breaking[0]) && !project.exists(self.old_test));
        assert_eq!(collie(&["clean", "--yes", "--json"]).json()["errors"], json!([]));
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    }
}

#[test]
#[ignore = "needs Node, a published package and user namespaces"]
fn eight_runs_on_a_node_project_each_get_their_verdict_and_all_come_home() {
    [true, false].into_iter().for_each(|with_namespaces| MINIMIST.eight_at_once(with_namespaces));
}

#[test]
#[ignore = "needs Python, a published package and user namespaces"]
fn eight_runs_on_a_python_project_each_get_their_verdict_and_all_come_home() {
    [true, false].into_iter().for_each(|with_namespaces| CACHETOOLS.eight_at_once(with_namespaces));
}
