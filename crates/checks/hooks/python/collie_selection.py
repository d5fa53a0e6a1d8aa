"""Keeps pytest or unittest to some tests. `src/selection.rs` gives the format of the list."""

from __future__ import annotations

import os
import sys

from collie_record import file_of

# Importing typing would slow the start of every Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Selection:
    """It is also a plug-in for pytest."""

    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            lines = [line.rstrip("\n").split("\t") for line in file]
        self.skipped_files = [line[1] for line in lines if line[0] == "skip"]
        self._picks = {(_plain(line[1]), line[2]) for line in lines if line[0] == "pick"}

    def has(self, path: str, function: str) -> bool:
        path = _plain(path)
        return not self._picks.isdisjoint([(path, function), (path, ""), ("", function)])

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def path_of(item: Any) -> str:
            return str(getattr(item, "path", None) or item.fspath)

        items[:] = [item for item in items if self.has(path_of(item), item.name.split("[")[0])]

    def of_unittest(self, test: Any) -> Iterator[Any]:
        """A file that did not load is a test of unittest's own making, and is always kept."""
        module = type(test).__module__
        if hasattr(test, "addTest"):
            for inner in test:
                yield from self.of_unittest(inner)
        elif module == "unittest.loader" or self.has(
            file_of(sys.modules.get(module)), test.id().split(".")[-1]
        ):
            yield test


def _plain(path: str) -> str:
    return path and os.path.abspath(path)
