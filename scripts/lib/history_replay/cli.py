"""The command line, and the loop over commits."""

import argparse
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from . import hunks, process, report
from .change import Change
from .clone import Clone, Commit, ReplayError
from .formats import FORMATS
from .oracle import Oracle
from .report import Answer, Row
from .suite import Suite

DESCRIPTION = """Puts a clone's commits through `collie verify`, and compares each verdict with an independent
oracle's. Exits with 1 if a verdict is wrong, and with 2 if the replay could not run."""


def variable(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=DESCRIPTION)
    add = parser.add_argument
    add("clone", type=Path, help="a clone with its dependencies installed and nothing uncommitted")
    add("--range", default="HEAD", help="the newest commit, or OLD..NEW (default: HEAD)")
    add("--count", type=int, help="take only this many of the newest first-parent commits")
    add("--only", action="append", metavar="COMMIT", help="of those, replay just this one; may be repeated")
    add("--every", type=int, default=1, metavar="N", help="of those, replay every Nth")
    add(
        "--run", required=True, metavar="COMMAND", help="runs the tests, reporting to stdout or into $REPORTS"
    )
    add("--format", required=True, choices=FORMATS, help="the format of that report")
    add(
        "--tests", action="append", default=[], metavar="GLOB", help="tests and their set-up; * matches / too"
    )
    add(
        "--env",
        action="append",
        default=[],
        type=variable,
        metavar="NAME=VALUE",
        help="only PATH is inherited",
    )
    add("--timeout", type=float, default=600, metavar="SECONDS", help="for one run of the tests or of Collie")
    add("--cache", type=Path, metavar="FOLDER", help="keeps the oracle's runs (default: in the clone's .git)")
    add("--json", type=Path, metavar="FILE", help="write every result here, with Collie's receipts")
    add(
        "--hunks",
        metavar="PROGRAM",
        help="also check each hunk's status, given collie-syntax's `versions` example",
    )
    judge = parser.add_mutually_exclusive_group(required=True)
    judge.add_argument("--collie", metavar="PROGRAM", help="the binary on trial")
    judge.add_argument("--oracle-only", action="store_true", help="do not run Collie")
    options = parser.parse_args()
    if options.count is None and ".." not in options.range:
        parser.error("give --count, or --range OLD..NEW")
    if options.every < 1 or (options.count is not None and options.count < 1):
        parser.error("--count and --every start at 1")
    if options.collie:
        found = shutil.which(options.collie) or parser.error(f"{options.collie} is not a program")
        options.collie = os.path.abspath(found)
    return options


def selected(clone: Clone, options: argparse.Namespace) -> list[Commit]:
    commits = clone.commits(options.range, options.count)[:: options.every]
    for prefix in options.only or []:
        if not any(commit.id.startswith(prefix) for commit in commits):
            raise ReplayError(f"{prefix} is not among the commits of {options.range}")
    if not commits:
        raise ReplayError(f"{options.range} holds no commit that has a parent")
    return [commit for commit in commits if commit.id.startswith(tuple(options.only or [""]))]


def ask_collie(program: str, suite: Suite, commit: Commit) -> Answer:
    """Collie is given no check, so that its detection is on trial too."""
    suite.clone.check_out(commit.id)
    command = [program, "verify", "--base", commit.parent, "--json"]
    done = process.run(command, suite.clone.path, suite.environment, suite.timeout)
    left_behind = suite.clone.uncommitted()
    try:
        receipt = json.loads(done.stdout)
        verdict, cause, reason = receipt["verdict"], receipt.get("cause"), receipt["reason"]
    except (ValueError, KeyError, TypeError):
        verdict = "(timed out)" if done.status is None else "(no verdict)"
        receipt, cause, reason = None, None, (done.stdout + done.stderr)[-1000:].strip()
    return Answer(verdict, cause, reason, done.seconds, left_behind, receipt)


def replay(options: argparse.Namespace) -> list[Row]:
    clone = Clone(options.clone)
    commits = selected(clone, options)
    environment = {"PATH": os.environ.get("PATH", os.defpath), **dict(options.env)}
    cache = options.cache or Path(clone.git("rev-parse", "--absolute-git-dir").strip(), "replay")
    suite = Suite(clone, options.run, options.format, environment, options.timeout, cache)
    rows, hunk_rows = [], []
    with clone.borrowed():
        print(report.heading(with_collie=not options.oracle_only))
        for commit in commits:
            expected = Oracle(suite, Change(clone, commit, options.tests)).expected()
            answer = ask_collie(options.collie, suite, commit) if options.collie else None
            rows.append(Row(commit, expected, answer))
            print(report.line(rows[-1]).encode(errors="replace").decode(), flush=True)
            receipt = answer.receipt if answer and answer.verdict in ("verified", "unbroken") else None
            if options.hunks and receipt and receipt["hunks"]:
                hunk_rows.append(hunks.HunkOracle(suite, commit, options.hunks).compare(receipt["hunks"]))
                for hunk in (hunk for hunk in hunk_rows[-1] if hunk.given != hunk.expected):
                    print(
                        f"    {hunk.place} is {hunk.given}, and the oracle says {hunk.expected}", flush=True
                    )
            if options.json:
                options.json.write_text(report.as_json(rows))
    if options.hunks:
        print(hunks.summary(hunk_rows))
    return rows


def main() -> int:
    options = arguments()
    # Being ended counts as Ctrl-C, so that the clone is put back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        rows = replay(options)
    except (ReplayError, OSError) as error:
        print(f"replay: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(report.summary(rows))
    return 1 if any(row.is_wrong for row in rows) else 0
