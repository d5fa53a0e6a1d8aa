"""Builds trees in a clone and lays them out at the clone's own path."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


class ReplayError(Exception):
    """Something that the user has to put right."""


@dataclass(frozen=True)
class Entry:
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    subject: str


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


class Clone:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.path = Path(self.git("rev-parse", "--show-toplevel").strip())
        # What is ignored now is the installation. It stays, whatever another tree's .gitignore says.
        self.installed = self.names("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")

    def git(self, *args: str, stdin: str = "", index: Path | None = None) -> str:
        environment = {"PATH": os.environ.get("PATH", os.defpath)}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        done = subprocess.run(
            ["git", "-C", str(self.path), "-c", f"core.hooksPath={os.devnull}", *args],
            input=stdin.encode(errors="surrogateescape"),
            env=environment,
            capture_output=True,
            check=False,
        )
        if done.returncode != 0:
            raise ReplayError(f"git {args[0]} failed in {self.path}: {decode(done.stderr).strip()}")
        return decode(done.stdout)

    def names(self, *args: str) -> list[str]:
        return self.git(*args).split("\0")[:-1]

    def commits(self, revisions: str, count: int | None) -> list[Commit]:
        """The first-parent commits, oldest first. A root commit has nothing to be judged against."""
        limit = [] if count is None else [f"--max-count={count}"]
        log = ["log", "-z", "--first-parent", "--min-parents=1", "--reverse", "--format=%H%n%P%n%s", *limit]
        records = [record.split("\n", 2) for record in self.names(*log, revisions, "--")]
        return [Commit(commit, parents.split()[0], subject) for commit, parents, subject in records]

    def tree_of(self, revision: str) -> str:
        return self.git("rev-parse", f"{revision}^{{tree}}").strip()

    def entries(self, tree: str) -> dict[str, Entry]:
        found = {}
        for record in self.names("ls-tree", "-r", "-z", tree):
            header, path = record.split("\t", 1)
            mode, _, blob = header.split()
            found[path] = Entry(mode, blob)
        return found

    def read(self, entry: Entry) -> str:
        return self.git("cat-file", "blob", entry.blob)

    def with_text(self, entry: Entry, text: str) -> Entry:
        return Entry(entry.mode, self.git("hash-object", "-w", "--stdin", stdin=text).strip())

    def write_tree(self, entries: Mapping[str, Entry]) -> str:
        listing = "".join(f"{entry.mode} {entry.blob}\t{path}\0" for path, entry in entries.items())
        with tempfile.TemporaryDirectory() as folder:
            index = Path(folder, "index")
            self.git("update-index", "-z", "--index-info", stdin=listing, index=index)
            return self.git("write-tree", index=index).strip()

    def lay_out(self, tree: str) -> None:
        self.git("read-tree", "--reset", "-u", tree)
        self.clean()

    def check_out(self, commit: str) -> None:
        self.git("checkout", "--force", "--detach", commit)
        self.clean()

    def clean(self) -> None:
        patterns = [re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in self.installed]
        self.git("clean", "-fd", *(f"--exclude=/{pattern}" for pattern in patterns))

    def uncommitted(self) -> list[str]:
        return self.git("status", "--porcelain", "--untracked-files=normal").splitlines()

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Refuses a clone that holds uncommitted work, and afterwards puts it back where it was."""
        if changes := self.uncommitted():
            raise ReplayError(f"{self.path} has uncommitted files, which a replay would lose: {changes[0]}")
        start = self.git("branch", "--show-current").strip() or self.git("rev-parse", "HEAD").strip()
        try:
            yield
        finally:
            self.git("checkout", "--force", start, "--")
            self.clean()
