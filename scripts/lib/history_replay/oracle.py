"""Says what a commit's verdict must be. Each run is made only once the verdict depends on it."""

from dataclasses import dataclass, replace

from . import names
from .change import Change
from .suite import Run, Suite


@dataclass(frozen=True)
class Expected:
    verdict: str
    why: str
    # What a reader should know before blaming Collie for another verdict.
    notes: tuple[str, ...] = ()


def some(tests: set[str]) -> str:
    return min(tests) + (f" and {len(tests) - 1} more" if len(tests) > 1 else "")


def regressions(good: Run, other: Run) -> str | None:
    """What passes in `good` and fails in `other`, or is kept from running by a failure there."""
    if failing := good.named("passed") & other.named("failed"):
        return some(failing)
    if good.is_green and not other.is_green:
        return some(other.named("failed") or {"the check as a whole"})
    has_new_failure = bool(other.named("failed") - good.named("failed")) or not other.named("failed")
    missing = good.named("passed") - other.tests.keys()
    return some(missing) if missing and not other.is_green and has_new_failure else None


class Oracle:
    def __init__(self, suite: Suite, change: Change) -> None:
        self.suite = suite
        self.change = change
        self.varying: set[str] = set()
        self.notes: set[str] = set()

    def expected(self) -> Expected:
        return replace(self.decide(), notes=tuple(sorted(self.notes)))

    def run(self, tree: str) -> Run:
        """A failure counts only if it happens twice, since a busy machine makes tests time out."""
        run = names.steadied(self.suite.run(tree), self.varying)
        if run.is_green:
            return run
        again = names.steadied(self.suite.run(tree, attempt=1), self.varying)
        if again.is_green or again.named("failed") != run.named("failed"):
            self.notes.add("two runs of one tree disagreed")
        return min(run, again, key=lambda each: (not each.is_green, -len(each.named("passed"))))

    def find_varying_names(self) -> None:
        first = self.suite.run(self.change.tree)
        if self.suite.run(self.change.parent_tree).tests.keys() - first.tests.keys():
            self.varying = names.varying_stems(first, self.suite.run(self.change.tree, attempt=1))

    def decide(self) -> Expected:
        change = self.change
        if not change.paths:
            return Expected("unchanged", "the commit is empty")
        self.find_varying_names()
        parent, final = self.run(change.parent_tree), self.run(change.tree)
        if not parent.is_green:
            self.notes.add("the parent's check fails")
        if broken := regressions(parent, final):
            return Expected("failed", f"passed on the parent and fails now: {broken}")
        if all(change.is_prose(path) for path in change.paths):
            return Expected("unbroken", "only prose changed")
        if hidden := self.hidden_by_test_edits(parent, final):
            return Expected("tests_changed", hidden)
        if final.status is None or not final.named("passed", "failed"):
            return Expected("unproven", "the check timed out or ran no test")
        if not final.is_green and not parent.named("failed") >= final.named("failed") > set():
            return Expected("unproven", "a failure is left that is not shown to be old")
        old_source = self.run(change.with_old_source())
        if fixed := regressions(final, old_source):
            return Expected("verified", f"fails without the change: {fixed}")
        if untried := final.named("passed") - old_source.tests.keys():
            self.notes.add(f"part of the source, so not tried without the change: {some(untried)}")
        if change.to_reach() and regressions(final, self.run_on_garbage()):
            return Expected(
                "unbroken", f"the check gets worse with garbage in {some(set(change.to_reach()))}"
            )
        return Expected("unproven", "the check does not reach the change")

    def run_on_garbage(self) -> Run:
        return names.steadied(self.suite.run(self.change.with_garbage()), self.varying)

    def hidden_by_test_edits(self, parent: Run, final: Run) -> str | None:
        change = self.change
        tree = change.with_old_tests()
        if tree == change.tree:
            return None
        old_tests = self.run(tree)
        if excused := old_tests.named("failed") - final.named("failed"):
            return f"a parent's test fails on the commit's source: {some(excused)}"
        kept_from_running = (parent.tests.keys() & final.tests.keys()) - old_tests.tests.keys()
        if not old_tests.is_green and (final.is_green or kept_from_running):
            return "the parent's tests do not build or load on the commit's source"
        ran, runs = parent.named("passed", "failed"), final.named("passed", "failed")
        if ran <= runs:
            return None
        texts = change.changed_text(change.before), change.changed_text(change.after)
        lost = names.not_renamed(ran - runs, runs - ran, *texts)
        return f"no longer runs: {some(lost)}" if lost else None
