"""Sorts a commit's files into tests, source and prose, and builds the trees that mix it with its parent."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from .clone import Clone, Commit, Entry

CODE = re.compile(
    r"\.(py|[cm]?[jt]sx?|rs|go|rb|php|c|h|cc|cpp|cxx|hpp|exs?|erl|java|kt|scala|cs|fs|swift|dart|lua|pl|pm|sh)$"
)
PROSE = re.compile(
    r"(?!CMakeLists|requirements|constraints).*\.(md|markdown|rst|adoc|rdoc|txt)"
    r"|(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|NEWS)(-[\w-]+)?"
)
# A test module at the top level of a Rust file, as rustfmt lays it out.
INLINE_TESTS = re.compile(
    r"^#\[cfg\(test\)\]\n(?:#\[.*\n)*(?:pub )?mod \w+ \{\n(?:.*\n)*?\}$\n?", re.MULTILINE
)
GARBAGE = ")]}\x01 this is no language {[(\n"

Files = dict[str, Entry]


class Change:
    def __init__(self, clone: Clone, commit: Commit, test_globs: list[str]) -> None:
        self.clone = clone
        self.test_globs = test_globs
        self.parent_tree = clone.tree_of(commit.parent)
        self.tree = clone.tree_of(commit.id)
        self.before = clone.entries(self.parent_tree)
        self.after = clone.entries(self.tree)
        self.paths = sorted(
            path for path in self.before | self.after if self.before.get(path) != self.after.get(path)
        )

    def is_test(self, path: str) -> bool:
        return any(fnmatchcase(path, glob) for glob in self.test_globs)

    def is_prose(self, path: str) -> bool:
        return not self.is_test(path) and bool(PROSE.fullmatch(PurePosixPath(path).name))

    def rust_parts(self, path: str) -> list[tuple[str, str]]:
        """The source and the inline tests of a Rust file, before and after. Empty for any other file."""
        entries = [files[path] for files in (self.before, self.after) if path in files]
        if not path.endswith(".rs") or self.is_test(path) or len(entries) < 2:
            return []
        texts = [self.clone.read(entry) for entry in entries]
        return [(INLINE_TESTS.sub("", text), "".join(INLINE_TESTS.findall(text))) for text in texts]

    def with_old_tests(self) -> str:
        """The commit's source with the parent's tests."""
        return self.mixed(source=1, tests=0)

    def with_old_source(self) -> str:
        """The parent's source with the commit's tests."""
        return self.mixed(source=0, tests=1)

    def mixed(self, source: int, tests: int) -> str:
        sides = (self.before, self.after)
        files = {path: entry for path, entry in sides[source].items() if not self.is_test(path)}
        files |= {path: entry for path, entry in sides[tests].items() if self.is_test(path)}
        for path in self.paths:
            parts = self.rust_parts(path)
            if parts and parts[0][1] != parts[1][1]:
                files[path] = self.clone.with_text(files[path], parts[source][0] + parts[tests][1])
        return self.clone.write_tree(files)

    def to_reach(self) -> list[str]:
        """The changed source code, or if there is none, every changed file that is not prose."""
        present = [path for path in self.paths if path in self.after and self.after[path].is_file]
        code = [path for path in present if CODE.search(path) and not self.is_test(path)]
        return code or [path for path in present if not self.is_prose(path)]

    def with_garbage(self) -> str:
        ruined = {path: self.clone.with_text(self.after[path], GARBAGE) for path in self.to_reach()}
        return self.clone.write_tree(self.after | ruined)

    def changed_text(self, files: Files) -> str:
        """All the text that the changed files have on one side."""
        entries = [files[path] for path in self.paths if path in files and not self.is_prose(path)]
        return "\n".join(self.clone.read(entry) for entry in entries if entry.is_file)
