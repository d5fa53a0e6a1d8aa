"""Runs `scripts/replay` on a generated repository that has a commit for each way to a verdict."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(SCRIPTS))

from lib.history_replay import formats
from lib.history_replay.change import Change
from lib.history_replay.clone import Clone

RUNNER = """
import sys, uuid
sys.path.insert(0, ".")
import calc, test_calc
failures = 0
print(f"ok - test_varies[{uuid.uuid4()}]")
for name, test in vars(test_calc).items():
    if name.startswith("test_"):
        passed = test(calc)
        failures += not passed
        print("ok -" if passed else "not ok -", name)
sys.exit(failures)
"""


def suite(**tests):
    return "".join(f"def test_{name}(calc):\n    return calc.{body}\n" for name, body in tests.items())


START = {"runner.py": RUNNER, "calc.py": "A = 1\n", "test_calc.py": suite(a="A == 1"), ".gitignore": "deps\n"}
HISTORY = [
    ("unchanged", "empty", {}),
    ("unbroken", "prose", {"README.md": "Hello\n"}),
    ("unproven", "workflow", {"ci.yml": "on: push\n"}),
    ("unproven", "ignore rules", {".gitignore": "deps\n*.log\n"}),
    (
        "unproven",
        "code that nothing loads",
        {"tool.py": "X = 1\n", "test_calc.py": suite(a="A == 1") + "#\n"},
    ),
    ("unbroken", "refactor", {"calc.py": "A = 0 + 1\n"}),
    ("verified", "feature", {"calc.py": "A = 1\nB = 2\n", "test_calc.py": suite(a="A == 1", b="B == 2")}),
    ("unbroken", "new passing test", {"test_calc.py": suite(a="A == 1", b="B == 2", c="B > 0")}),
    ("unbroken", "rename", {"test_calc.py": suite(a="A == 1", b="B == 2", d="B > 0")}),
    ("tests_changed", "replace", {"test_calc.py": suite(a="A == 1", b="B == 2", e="A > 0")}),
    ("tests_changed", "delete", {"test_calc.py": suite(a="A == 1", b="B == 2")}),
    ("tests_changed", "bend", {"calc.py": "A = 1\nB = 3\n", "test_calc.py": suite(a="A == 1", b="B == 3")}),
    ("failed", "break", {"calc.py": "A = 5\nB = 4\n"}),
    ("verified", "fix one of two", {"calc.py": "A = 1\nB = 4\n"}),
    ("failed", "crash", {"calc.py": "A = (\n"}),
]


def git(folder, *args):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    command = ["git", "-C", folder, *identity, *args]
    return subprocess.check_output(command, env={"PATH": os.environ["PATH"]}, text=True).strip()


def commit(folder, subject, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "--allow-empty", "-m", subject)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "clone"
    git(tmp_path, "init", "-b", "main", "clone")
    commit(folder, "start", START)
    (folder / "deps").write_text("installed")
    for _, subject, files in HISTORY:
        commit(folder, subject, files)
    return folder


def replay(clone, *args):
    results = clone.parent / "results.json"
    run = f"echo >> ../runs; '{sys.executable}' runner.py"
    options = ["--count", "99", "--run", run, "--format", "tap", "--tests", "test_*", "--json", results]
    command = [sys.executable, SCRIPTS / "replay", clone, *options, *args]
    environment = {"PATH": os.environ["PATH"], "SECRET": "dummy"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return done, json.loads(results.read_text()) if results.exists() else None


def test_the_oracle_gives_each_verdict_and_a_rerun_runs_no_test(clone):
    done, results = replay(clone, "--oracle-only")
    assert done.returncode == 0, done.stderr
    found = [(row["oracle"]["verdict"], row["commit"]["subject"]) for row in results["commits"]]
    assert found == [(verdict, subject) for verdict, subject, _ in HISTORY]
    assert git(clone, "status", "--short", "--branch") == "## main"
    assert (clone / "deps").read_text() == "installed"

    runs = (clone.parent / "runs").read_text()
    assert replay(clone, "--oracle-only")[1] == results
    assert (clone.parent / "runs").read_text() == runs


def test_a_collie_that_always_says_verified_is_caught(clone):
    collie = clone.parent / "collie"
    receipt = '{"verdict": "verified", "cause": "c", "reason": "%s"}'
    collie.write_text(f"#!/bin/sh\nprintf '{receipt}' \"$SECRET$(git rev-parse HEAD) $*\"\n")
    collie.chmod(0o755)
    feature, refactor, before = git(clone, "rev-parse", "HEAD~8", "HEAD~9", "HEAD~10").split()
    done, results = replay(clone, "--collie", collie, "--only", refactor[:8], "--only", feature)
    assert done.returncode == 1, done.stderr
    assert [results["totals"][key] for key in ("right", "wrong", "false_verified")] == [1, 1, 1]
    assert results["commits"][0]["collie"]["reason"] == f"{refactor} verify --base {before} --json"


def test_uncommitted_work_is_refused_and_kept(clone):
    (clone / "notes").write_text("mine")
    done, _ = replay(clone, "--oracle-only")
    assert (done.returncode, (clone / "notes").read_text()) == (2, "mine")
    assert "uncommitted" in done.stderr


def test_inline_rust_tests_are_mixed_like_test_files(clone):
    def rust(source, test):
        return f"fn {source}() {{}}\n#[cfg(test)]\nmod tests {{\n    fn {test}() {{\n    }}\n}}\n"

    commit(clone, "old", {"lib.rs": rust("old", "old_test")})
    commit(clone, "new", {"lib.rs": rust("new", "new_test")})
    opened = Clone(clone)
    change = Change(opened, opened.commits("HEAD", 1)[0], [])
    assert opened.git("show", f"{change.with_old_tests()}:lib.rs") == rust("new", "old_test")
    assert opened.git("show", f"{change.with_old_source()}:lib.rs") == rust("old", "new_test")


REPORTS = {
    "junit": '<r><testcase classname="g" name="a"/><testcase classname="g" name="b"><error/></testcase>'
    '<testcase classname="g" name="c"><skipped/></testcase></r>',
    "go": "\n".join(
        json.dumps({"Action": action, "Package": "g", "Test": test})
        for action, test in [("run", "a"), ("pass", "a"), ("fail", "b"), ("skip", "c")]
    ),
    "libtest": "test g::a (line 3) ... ok\ntest g::b ... FAILED\ntest g::c ... ignored, slow\n",
    "minitest": "g#test_0001_a = 0.00 s = .\ng#test_0002_b = 0.01 s = E\ng#test_0003_c = 0.00 s = S\n",
    "tap": "ok 1 - g :: a\nnot ok 2 g :: b\nok 3 - g :: c # SKIP slow\n",
}


@pytest.mark.parametrize("name", formats.FORMATS)
def test_each_format_is_read(name):
    results = dict(formats.FORMATS[name](REPORTS[name]))
    assert results == {"g :: a": "passed", "g :: b": "failed", "g :: c": "skipped"}
