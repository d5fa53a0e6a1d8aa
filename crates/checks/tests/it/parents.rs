//! A test with a failing subtest has the status of its own code. In each project both parents have one such
//! subtest, and only the second fails itself.

use crate::project::{Project, tools};
use crate::*;

fn assert_parents(project: &Project, command: &str, [sound, failing]: [&str; 2]) {
    let (succeeded, report) = project.probe(command);
    let report = report.unwrap();
    assert!(!succeeded && report.finished, "{command}: {report:?}");
    let statuses = [sound, failing].map(|name| report.tests.get(name).copied());
    assert_eq!(statuses, [Some(Status::Passed), Some(Status::Failed)], "{command}: {report:?}");
    assert_eq!(report.passed + report.failed, report.tests.len(), "{command}: {report:?}");
}

#[test]
#[ignore = "needs pytest"]
fn python() {
    let cases = "import unittest\nclass A(unittest.TestCase):\n def test_a(s):\n  with s.subTest('old'): s.fail()\n \
        def test_b(s):\n  with s.subTest('old'): s.fail()\n  s.fail()";
    let functions = "def test_a(subtests):\n with subtests.test('old'): assert 0\n\
        def test_b(subtests):\n with subtests.test('old'): assert 0\n assert 0";
    let project = Project::with_files(&[("test_u.py", cases), ("test_p.py", functions)]);
    // With `-E`, the hook does not load.
    for python in ["python", "python -E"] {
        let check = |rest, names| assert_parents(&project, &format!("{python} -m {rest}"), names);
        check("unittest -v test_u", ["test_u.A.test_a", "test_u.A.test_b"]);
        check("pytest test_u.py", ["test_u.py::A::test_a", "test_u.py::A::test_b"]);
        check("pytest test_p.py", ["test_p.py::test_a", "test_p.py::test_b"]);
    }
    for command in ["python -m unittest -f test_u.A.test_b", "pytest -x test_p.py::test_b"] {
        assert!(project.report(command).stopped_early, "{command}");
    }
}

#[test]
#[ignore = "needs node"]
fn node() {
    let tests = "const { test, describe, after } = require('node:test'), fail = () => { throw Error() };\n\
        test('a', async t => { await t.test('old', fail) });\n\
        test('b', async t => { await t.test('old', fail); fail() });\n";
    let project = Project::with_files(&[("a.test.js", tests)]);
    assert_parents(&project, "node --test", ["a.test.js > a", "a.test.js > b"]);
    assert_parents(&project, "NODE_OPTIONS= node --test --test-reporter=tap", ["a", "b"]);
    let spec = project.report("NODE_OPTIONS= node --test --test-reporter=spec");
    assert_eq!((spec.tests.get("a"), spec.tests.get("b")), (None, Some(&Status::Failed)));

    project.write(&[(
        "a.test.js",
        &format!("{tests}describe('c', () => {{ after(fail); test('old', fail) }})"),
    )]);
    assert_eq!(project.report("node --test").broken, ["a.test.js > c"]);
    assert_eq!(project.report("NODE_OPTIONS= node --test --test-reporter=tap").broken, ["c"]);
}

#[test]
#[ignore = "needs deno"]
fn deno() {
    let tests = "const fail = () => { throw Error() };\n\
        Deno.test('a', async t => { await t.step('old', fail) });\n\
        Deno.test('b', async t => { await t.step('old', fail); fail() });";
    let mut project = Project::with_files(&[("a_test.js", tests)]);
    project.put_on_path(&tools("other-runners/bin"));
    project.env.push(("DENO_NO_UPDATE_CHECK".into(), "1".into()));
    for command in ["deno test", "deno test --parallel"] {
        assert_parents(&project, command, ["a_test.js > a", "a_test.js > b"]);
    }
}

#[test]
#[ignore = "needs go"]
fn go() {
    let mut project = Project::with_files(&[("go.mod", "module m\ngo 1.21")]);
    project.env.push(("GOCACHE".into(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-cache").into()));
    let end_with = |code: &str| {
        let tests = format!(
            "package m\nimport \"testing\"\nfunc old(t *testing.T) {{ t.Error(\"old\") }}\n\
            func TestA(t *testing.T) {{ t.Run(\"old\", old) }}\n\
            func TestB(t *testing.T) {{ t.Run(\"old\", old); {code} }}"
        );
        project.write(&[("a_test.go", &tests)]);
    };
    end_with("t.Log(t.TempDir()); t.Error(\"own\")");
    let with_error = project.check("go test");
    for command in ["go test", "go test -json"] {
        assert_parents(&project, command, ["m::TestA", "m::TestB"]);
    }
    let terse = project.report("GOFLAGS= go test");
    assert_eq!([terse.tests["m::TestA"], terse.tests["m::TestB"]], [Status::Passed, Status::Failed]);

    end_with("t.Log(t.TempDir())");
    let with_log = project.check("go test");
    assert!(with_error.iter().any(|line| line.starts_with("! m::TestB ") && !with_log.contains(line)));
    end_with("\n\nt.Log(t.TempDir())");
    assert_eq!(project.check("go test"), with_log);
}
