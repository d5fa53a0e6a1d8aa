"""Collie's answers beside the oracle's, as a table and as JSON."""

import json
import statistics
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from .clone import Commit
from .oracle import Expected


@dataclass(frozen=True)
class Answer:
    verdict: str
    cause: str | None
    reason: str
    seconds: float
    # The lines of `git status` after Collie's run. It should leave none.
    left_behind: list[str]
    receipt: dict[str, Any] | None


@dataclass(frozen=True)
class Row:
    commit: Commit
    oracle: Expected
    collie: Answer | None

    @property
    def is_wrong(self) -> bool:
        return self.collie is not None and self.collie.verdict != self.oracle.verdict

    @property
    def is_false_verified(self) -> bool:
        return self.is_wrong and self.collie is not None and self.collie.verdict == "verified"


def line(row: Row) -> str:
    cells = [row.commit.id[:9], f"{row.oracle.verdict:13}"]
    details = [f"note: {note}" for note in row.oracle.notes]
    if answer := row.collie:
        mark = "FALSE" if row.is_false_verified else "WRONG" if row.is_wrong else "right"
        cells += [f"{answer.verdict:13}", mark, f"{answer.seconds:6.1f} s"]
        if row.is_wrong:
            details += [f"oracle: {row.oracle.why}", f"collie: {answer.cause}: {answer.reason}"]
        details += [f"collie left behind: {status}" for status in answer.left_behind]
    return "\n    ".join(["  ".join([*cells, row.commit.subject[:60]]), *details])


def heading(with_collie: bool) -> str:
    return f"{'commit':9}  {'oracle':13}" + ("  collie" if with_collie else "")


def totals(rows: list[Row]) -> dict[str, object]:
    verdicts = Counter(row.oracle.verdict for row in rows)
    found: dict[str, object] = {"commits": len(rows), "oracle": dict(sorted(verdicts.items()))}
    if times := [row.collie.seconds for row in rows if row.collie]:
        wrong = sum(row.is_wrong for row in rows)
        found |= {
            "right": len(times) - wrong,
            "wrong": wrong,
            "false_verified": sum(row.is_false_verified for row in rows),
            "median_seconds": round(statistics.median(times), 1),
            "longest_seconds": round(max(times), 1),
            "total_seconds": round(sum(times), 1),
        }
    return found


def summary(rows: list[Row]) -> str:
    return ", ".join(f"{key.replace('_', ' ')}: {value}" for key, value in totals(rows).items())


def as_json(rows: list[Row]) -> str:
    return json.dumps({"totals": totals(rows), "commits": [asdict(row) for row in rows]}, indent=1)
