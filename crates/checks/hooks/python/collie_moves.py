"""Makes editable installs, which name the original project, import from its copy."""

from __future__ import annotations

import os
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder

_moves: list[tuple[str, str]] = []


def install(moves: list[tuple[str, str]]) -> None:
    """Apply each move, from an original to its copy, in turn."""
    _moves.extend(moves)
    sys.path[:] = [_moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            _move_setuptools_tables(vars(module))
    for finder in sys.meta_path:
        if finder not in (BuiltinImporter, FrozenImporter, PathFinder):
            _move_results_of(finder)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _moved(path: str) -> str:
    libraries = os.path.dirname(os.path.dirname(os.__file__))
    if "site-packages" in path.split(os.sep) or _is_within(path, libraries) or not os.path.isabs(path):
        return path
    for original, copy in _moves:
        for spelling in (path, os.path.realpath(path)):
            # The copy may lie inside the original.
            is_moved = _is_within(spelling, copy) and not _is_within(original, copy)
            if _is_within(spelling, original) and not is_moved:
                path = copy + spelling[len(original) :]
                break
    return path


def _move_setuptools_tables(tables: dict[str, object]) -> None:
    packages, namespaces = tables.get("MAPPING"), tables.get("NAMESPACES")
    if isinstance(packages, dict):
        packages.update({name: _moved(path) for name, path in packages.items()})
    if isinstance(namespaces, dict):
        namespaces.update({name: [_moved(path) for path in paths] for name, paths in namespaces.items()})


def _move_results_of(finder: object) -> None:
    """Cover the finders of other build backends, whose tables are their own affair."""
    find = getattr(finder, "find_spec", None)
    if find is None:
        return

    def find_spec(*args: object, **options: object) -> ModuleSpec | None:
        spec: ModuleSpec | None = find(*args, **options)
        if spec is None or spec.origin is None or _moved(spec.origin) == spec.origin:
            return spec
        origin = _moved(spec.origin)
        if not os.path.exists(origin):
            # A compiled module lives in a build folder that the copy does not have.
            return None if origin.endswith(".py") else spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(spec.name, origin)

    name = "find_spec"
    try:
        setattr(finder, name, staticmethod(find_spec) if isinstance(finder, type) else find_spec)
    except (AttributeError, TypeError):
        return
