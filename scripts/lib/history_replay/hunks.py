"""The slow way to each hunk's status: the whole suite on every version of the hunk, in the clone itself.

The versions come from the gate's own code. What this leaves out is all that makes the gate quick: choosing tests,
reusing runs, marking many hunks at once, overlays and the time budget.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .clone import Commit, Entry
from .suite import Run, Suite

# What a mark calls in Python and in Node.
PYTHON_MARK = "import os\ndef reached(_): open(os.environ['COLLIE_REACHED'], 'w').write('.')\n"
NODE_MARK = "process.collieReached = () => require('fs').writeFileSync(process.env.COLLIE_REACHED, '.');\n"


@dataclass(frozen=True)
class HunkRow:
    place: str
    given: str
    expected: str


@dataclass(frozen=True)
class HunkOracle:
    suite: Suite
    commit: Commit
    versions_program: str

    def compare(self, hunks: list[dict[str, Any]]) -> list[HunkRow]:
        return [HunkRow(f"{it['path']}:{it['start']}", it["status"], self.status(it)) for it in hunks]

    def status(self, hunk: dict[str, Any]) -> str:
        path = hunk["path"]
        overlapping = [
            it for it in self.hunks_of(path) if it["start"] <= hunk["end"] and hunk["start"] <= it["end"]
        ]
        if not overlapping:
            return "(no such hunk)"
        own = overlapping[0]
        final = self.suite.run(self.suite.clone.tree_of(self.commit.id))
        # Damaged code may hang.
        hurried = replace(self.suite, timeout=min(self.suite.timeout, 30 + round(final.seconds / 10) * 50))
        for text in own["versions"]:
            if is_noticed(hurried.run(self.tree_with([(path, text)])), final, own["only_declares"]):
                return "proven"
        return "run" if not own["marked"] or self.is_reached(own["marked"]) else "not_run"

    def hunks_of(self, path: str) -> list[dict[str, Any]]:
        clone = self.suite.clone
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, "old"), Path(folder, "new")]
            for file, revision in zip(files, [self.commit.parent, self.commit.id], strict=True):
                entry = clone.entries(revision).get(path)
                file.write_text(clone.read(entry) if entry else "", newline="")
            command = [self.versions_program, path, *map(str, files)]
            found: list[dict[str, Any]] = json.loads(subprocess.check_output(command))
        return found

    def tree_with(self, files: list[tuple[str, str]]) -> str:
        clone = self.suite.clone
        altered = {path: clone.with_text(Entry("100644", ""), text) for path, text in files}
        return clone.write_tree(clone.entries(self.commit.id) | altered)

    def is_reached(self, files: list[tuple[str, str]]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "collie_record.py").write_text(PYTHON_MARK)
            Path(folder, "mark.cjs").write_text(NODE_MARK)
            reached = Path(folder, "reached")
            reached.touch()
            added = {
                "COLLIE_REACHED": str(reached),
                "PYTHONPATH": folder,
                "NODE_OPTIONS": f"-r {folder}/mark.cjs",
            }
            replace(self.suite, environment=self.suite.environment | added).observe(self.tree_with(files))
            return reached.stat().st_size > 0


def is_noticed(run: Run, final: Run, only_declares: bool) -> bool:
    """Tests that cannot be built or loaded show only that a declaration is needed."""
    if run.status is None:
        return False
    return bool(run.named("failed") & final.named("passed")) or (
        only_declares and final.is_green and not run.is_green
    )


def summary(rows: list[list[HunkRow]]) -> str:
    hunks = [hunk for row in rows for hunk in row]
    agreeing = sum(hunk.given == hunk.expected for hunk in hunks)
    wrongly_proven = sum(hunk.given == "proven" != hunk.expected for hunk in hunks)
    return f"{len(hunks)} hunks of {len(rows)} commits: {agreeing} agree, and {wrongly_proven} are wrongly proven."
