"""Matches tests across runs when their names differ."""

import re
from dataclasses import replace

from .formats import SEPARATOR, numbered
from .suite import Run

# What runners put after the name of a test for one of its cases, and what `numbered` adds.
CASE = re.compile(r"(\[.*\]| with data set .*|(?<=\w)/.*| #\d+)$", re.DOTALL)


def stem(name: str) -> str:
    """The name without the parts that a clock or a random value may fill."""
    return re.sub(r"\d+", "0", re.sub(r"\[.*", "", name, flags=re.DOTALL))


def varying_stems(first: Run, second: Run) -> set[str]:
    """The stems of the names that differ between two runs of one tree."""
    return {stem(name) for name in first.tests.keys() ^ second.tests.keys()}


def steadied(run: Run, varying: set[str]) -> Run:
    """Names each test with a varying stem by its place among those with that stem."""
    results = ((stem(name) if stem(name) in varying else name, result) for name, result in run.tests.items())
    return replace(run, tests=numbered(results))


def title_and_case(name: str) -> tuple[str, str]:
    test = name.rpartition(SEPARATOR)[2].rpartition(" > ")[2]
    title = CASE.sub("", test)
    return title, test.removeprefix(title)


def bodies(title: str, text: str) -> list[str]:
    """Without white space, the indented block under each line that names `title`."""
    mention = re.compile(rf"(?<!\w){re.escape(title)}(?!\w)")
    lines = [line for line in text.splitlines() if line.strip() not in ("", "{")]
    depths = [len(line) - len(line.lstrip()) for line in lines]
    found = []
    for start, line in enumerate(lines):
        if mention.search(line):
            end = next((at for at in range(start + 1, len(lines)) if depths[at] <= depths[start]), len(lines))
            found.append("".join("".join(lines[start + 1 : end]).split()))
    return [body for body in found if body]


def not_renamed(gone: set[str], new: set[str], old_text: str, new_text: str) -> set[str]:
    """Those of `gone` for which no test in `new` has the same body and the same case."""
    unclaimed = {}
    for name in sorted(new):
        title, case = title_and_case(name)
        unclaimed[name] = {(body, case) for body in bodies(title, new_text)}
    lost = set()
    for name in sorted(gone):
        title, case = title_and_case(name)
        wanted = {(body, case) for body in bodies(title, old_text)}
        successor = next((other for other, held in unclaimed.items() if held & wanted), None)
        if successor is None:
            lost.add(name)
        else:
            del unclaimed[successor]
    return lost
