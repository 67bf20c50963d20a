"""Which runs share a table's columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from misstep.analysis.judged_run import JudgedRun
from misstep.benchmarks.definition import Definition
from misstep.errors import RunError


@dataclass
class Group:
    """Runs on one benchmark, or on one file of the user's, whole or in part."""

    benchmark: Definition
    runs: list[JudgedRun]
    title: str = ""

    def takes(self, run: JudgedRun) -> bool:
        if run.manifest.task != self.benchmark.name:
            return False
        return not self.benchmark.has_users_data or any(_is_alike(run, own) for own in self.runs)


def _is_alike(first: JudgedRun, second: JudgedRun) -> bool:
    """Whether most items of the smaller are in the larger. Two files may share a few."""
    by_problem = first.is_pool
    ours, theirs = (
        {(i.solution.problem, *([] if by_problem else i.solution.steps)) for i, _ in run.results}
        for run in (first, second)
    )
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def groups_of(runs: Sequence[JudgedRun]) -> list[Group]:
    groups: list[Group] = []
    for run in runs:
        if not run.is_graded:
            raise RunError(f"{run.name} has no reference answers, and so no figures.")
        if run.benchmark is None:
            raise RunError(
                f"{run.name} is a run of {run.manifest.task}. A table takes those of eval."
            )
        if (group := next((group for group in groups if group.takes(run)), None)) is None:
            groups.append(group := Group(run.benchmark, []))
        group.runs.append(run)
    seen: Counter[str] = Counter()
    for group in groups:
        seen[title := group.benchmark.title] += 1
        group.title = title if seen[title] == 1 else f"{title} {seen[title]}"
    return groups
