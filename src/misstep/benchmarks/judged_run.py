"""Finished runs, read back from their folders."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from misstep.benchmarks import prmbench
from misstep.benchmarks.scoring import SCORERS
from misstep.benchmarks.statistics import Tally
from misstep.errors import RunError
from misstep.runs.format import Item, Manifest, StoredRun
from misstep.verdict import Verdict, step_passes


@dataclass
class Run:
    name: str
    manifest: Manifest
    results: list[tuple[Item, Verdict]]

    @cached_property
    def tally(self) -> Tally | None:
        """None for a run without labels."""
        scorer = SCORERS.get(self.manifest.task)
        return scorer.tally(self.results) if scorer else None

    def decisions(self, position: int) -> list[bool]:
        """Whether each step passes, as the benchmark counts it."""
        item, verdict = self.results[position]
        if self.manifest.task == "prmbench":
            return prmbench.decisions(item, verdict)
        passes = step_passes(verdict)
        return [passed and step != verdict.first_error for step, passed in enumerate(passes)]


def read_runs(folders: Sequence[str | Path]) -> list[Run]:
    paths = [Path(folder).expanduser() for folder in folders]
    runs, seen = [], Counter[str]()
    for path in paths:
        stored = StoredRun(path)
        if not stored.finished:
            raise RunError(f"{path} is unfinished. Run the command that made it again.")
        name = path.resolve().name
        seen[name] += 1
        runs.append(
            Run(
                name + f" ({seen[name]})" * (seen[name] > 1),
                stored.manifest,
                list(stored.results()),
            )
        )
    return runs
