"""Reads per-test results from a runner's report. A name is `GROUP :: TEST`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal
from xml.etree import ElementTree

Outcome = Literal["passed", "failed", "skipped"]
Results = Iterator[tuple[str, Outcome]]
SEPARATOR = " :: "


def outcome(*, passed: bool, skipped: bool) -> Outcome:
    return "skipped" if skipped else "passed" if passed else "failed"


def junit(text: str) -> Results:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return  # A runner that crashes leaves half a report. Its exit status tells of the crash.
    for case in root.iter("testcase"):
        tags = {child.tag for child in case}
        name = case.get("classname", "") + SEPARATOR + case.get("name", "")
        yield name, outcome(passed=not tags & {"failure", "error"}, skipped="skipped" in tags)


def go(text: str) -> Results:
    """`go test -json`."""
    for line in text.splitlines():
        event = json.loads(line) if line.startswith("{") and line.endswith("}") else {}
        action = event.get("Action")
        if "Test" in event and action in ("pass", "fail", "skip"):
            name = event["Package"] + SEPARATOR + event["Test"]
            yield name, outcome(passed=action == "pass", skipped=action == "skip")


def libtest(text: str) -> Results:
    """`cargo test`. The name of a doc test loses its line number, which any edit moves."""
    for path, result in re.findall(r"^test (.+?) \.\.\. (ok|FAILED|ignored)", text, re.MULTILINE):
        group, _, test = re.sub(r" \(line \d+\)| - should panic", "", path).rpartition("::")
        yield group + SEPARATOR + test, outcome(passed=result == "ok", skipped=result == "ignored")


def minitest(text: str) -> Results:
    """Minitest with `--verbose`. The name of a spec loses its number, which any new spec moves."""
    line = r"^(.+?)#(?:test_\d{4}_|(?=test_))(.*) = [\d.]+ s = ([.FES])$"
    for group, test, result in re.findall(line, text, re.MULTILINE):
        yield group + SEPARATOR + test, outcome(passed=result == ".", skipped=result == "S")


def tap(text: str) -> Results:
    line = r"^\s*(ok|not ok)\b *\d* *(?:- )?(.*?)( # (?i:skip|todo).*)?$"
    for result, name, directive in re.findall(line, text, re.MULTILINE):
        yield name, outcome(passed=result == "ok", skipped=bool(directive))


FORMATS: dict[str, Callable[[str], Results]] = {
    reader.__name__: reader for reader in (junit, go, libtest, minitest, tap)
}


def numbered(results: Iterable[tuple[str, Outcome]]) -> dict[str, Outcome]:
    """Keeps apart the tests that share a name."""
    seen: Counter[str] = Counter()
    found = {}
    for name, result in results:
        seen[name] += 1
        found[name if seen[name] == 1 else f"{name} #{seen[name]}"] = result
    return found
