"""Writes results to a file, where printed text cannot reach them. `src/formats/records.rs` gives the format."""

from __future__ import annotations

import atexit
import os
import sys
import time
from importlib.machinery import SourceFileLoader

# Importing typing would slow the start of every Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

_FOLDER = "COLLIE_RESULTS"
_LOADED = "COLLIE_LOADED"
_HOOKS = os.path.dirname(__file__)
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
# Taken now, since tests may patch them.
_open, _write, _close, _absolute = os.open, os.write, os.close, os.path.abspath
# Files that were run and may never reach sys.modules, as with runpy.
_compiled: set[str] = set()
_REACHED = os.environ.get("COLLIE_REACHED", "")
_environment = os.environ
_noted: set[tuple[int, str]] = set()
# The test that unittest is running, and the folder that pytest's names start from.
running = {"test": "", "root": ""}


def _line(word: str, text: str) -> bytes:
    line = word + "\t" + text.replace("\n", "\\n").replace("\r", "\\r") + "\n"
    return line.encode("utf-8", "backslashreplace")


def reached(hunk: int) -> None:
    """The marks that Collie puts into a change's hunks call this."""
    test = _environment.get("PYTEST_CURRENT_TEST") or running["test"]
    if (hunk, test) not in _noted:
        _noted.add((hunk, test))
        # Without the folder, the test's function is still enough to pick it.
        root, (_, separator, function) = running["root"], test.partition("::")
        name = test if not separator else os.path.join(root, test) if root else separator + function
        file = _open(_REACHED, os.O_WRONLY | os.O_APPEND)
        _write(file, _line(str(hunk), name.rsplit(" (", 1)[0]))
        _close(file)


def is_library(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def file_of(module: object) -> str:
    """Reads past a lazy module's own attribute look-up, which would load it."""
    try:
        path = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return ""
    return path if isinstance(path, str) else ""


def _loaded_lines() -> bytes:
    paths = {file_of(module) for module in list(sys.modules.values())} | _compiled
    absolute = {_absolute(path) for path in paths if path}
    kept = (path for path in absolute if is_library(path) or not path.startswith((_STANDARD_LIBRARY, _HOOKS)))
    return b"".join(_line("loaded", path) for path in kept)


def follow_loading() -> None:
    """In a process that the tests started, also add what was loaded to their record, at exit."""
    get_code = SourceFileLoader.get_code

    def noting_get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        _compiled.add(loader.path)
        return get_code(loader, fullname)

    method = "get_code"
    setattr(SourceFileLoader, method, noting_get_code)
    if _LOADED in os.environ:
        atexit.register(_append_loaded, os.environ[_LOADED])


def _append_loaded(path: str) -> None:
    # Python has dropped the script's own __file__ by now.
    _compiled.update(script for script in sys.argv[:1] if os.path.isfile(script))
    try:
        file = _open(path, os.O_WRONLY | os.O_APPEND)
        _write(file, _loaded_lines())
        _close(file)
    except OSError:
        return


class Record:
    """While one is open, the variable is withheld, so that runners started by a test are not counted."""

    def __init__(self, runner: str, folder: str) -> None:
        self._results = os.environ.pop(_FOLDER)
        path = os.path.join(self._results, f"{int(time.time() * 1e6)}-{os.getpid()}.{runner}")
        self._file = _open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._subtests: dict[str, int] = {}
        os.environ[_LOADED] = path
        self.add("folder", folder)

    def add(self, word: str, text: str = "") -> None:
        _write(self._file, _line(word, text))

    def add_subtest(self, word: str, name: str) -> None:
        """Subtests need not have different descriptions, and an address in one changes with each run."""
        import re

        name = re.sub(r" at 0x[0-9a-fA-F]+", "", name)
        number = self._subtests[name] = self._subtests.get(name, 0) + 1
        self.add(word, name if number == 1 else f"{name} #{number}")

    def close(self) -> None:
        _write(self._file, _loaded_lines())
        _close(self._file)
        os.environ.pop(_LOADED, None)
        os.environ[_FOLDER] = self._results


def open_record(runner: str, folder: str) -> Record | None:
    try:
        return Record(runner, folder)
    except (KeyError, OSError):
        return None
