"""Runs the project's tests on a tree, and keeps each run on disk."""

import hashlib
import json
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from . import process
from .clone import Clone
from .formats import FORMATS, Outcome, numbered


@dataclass(frozen=True)
class Run:
    status: int | None  # None after a timeout.
    tests: dict[str, Outcome]
    seconds: float
    output: str

    @property
    def is_green(self) -> bool:
        return self.status == 0 and not self.named("failed")

    def named(self, *outcomes: Outcome) -> set[str]:
        return {name for name, outcome in self.tests.items() if outcome in outcomes}


@dataclass(frozen=True)
class Suite:
    clone: Clone
    command: str
    format: str
    environment: dict[str, str]
    timeout: float
    cache: Path

    def run(self, tree: str, attempt: int = 0) -> Run:
        """Runs are kept by tree, so a commit's run also serves as the next commit's parent run."""
        setup = json.dumps([str(self.clone.path), self.command, self.format, self.environment, self.timeout])
        file = self.cache / hashlib.sha256(setup.encode()).hexdigest()[:16] / f"{tree}-{attempt}.json"
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            partial = file.with_suffix(".partial")
            partial.write_text(json.dumps(asdict(self.observe(tree)), indent=1))
            partial.replace(file)
        return Run(**json.loads(file.read_text()))

    def observe(self, tree: str) -> Run:
        self.clone.lay_out(tree)
        with tempfile.TemporaryDirectory(prefix="replay-reports-") as folder:
            # Python tells stale bytecode by size and whole seconds, which two trees may share.
            added = {"CI": "1", "REPORTS": folder, "PYTHONDONTWRITEBYTECODE": "1"}
            command = ["sh", "-c", self.command]
            done = process.run(command, self.clone.path, self.environment | added, self.timeout)
            files = sorted(file for file in Path(folder).rglob("*") if file.is_file())
            reports = [file.read_text(errors="replace") for file in files] or [done.stdout]
        tests = numbered(result for report in reports for result in FORMATS[self.format](report))
        return Run(done.status, tests, done.seconds, done.stdout[-3000:] + done.stderr[-3000:])
