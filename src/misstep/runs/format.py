"""What a run folder holds. docs/reference/runs.md describes the files."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from misstep.support.jsonl import digest
from misstep.version import __version__

FORMAT = 2
MANIFEST = "run.json"
SOLUTIONS = "solutions.jsonl"
VERDICTS = "verdicts.jsonl"
FIGURES = "figures.json"
JUDGED = "judged.jsonl"
COLUMNS = "columns.jsonl"
AUDIT = "audit.json"
REPLIES = "replies.jsonl"
BATCHES = "batches.jsonl"
VERIFIER = "verifier.toml"
OUTPUTS = {
    "split": SOLUTIONS,
    **dict.fromkeys(("sample", "search"), "pool.jsonl"),
    **dict.fromkeys(("rollouts", "judge", "consensus"), "labels.jsonl"),
}
"""Where each task that makes records leaves them."""
WITH_VERDICTS = ("check", "select", "judge")
WITHOUT_VERDICTS = ("split", "sample", "search", "rollouts", "consensus", "train")
"""These are the tasks of commands. Any other task is the name of a benchmark."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What produced a set of verdicts."""

    format: int = FORMAT
    task: str
    data: str
    count: int
    partial: bool = False
    verifier: dict[str, str]
    threshold: float | None = None
    threshold_label: str = "none"
    tuned_on: int = 0
    """How many of the solutions are of problems on which a threshold was chosen."""
    tuning_subset: str | None = None
    """The subset on which `--tune-threshold` chose the threshold."""
    migrated: bool = False
    """Whether an earlier release began the folder, and so may have read its rows otherwise."""
    rehashed: str | None = None
    """The hash that a migrated run's items have today. `data` stays, so that runs still compare."""
    raised_from: str | None = None
    """The sampling with which the run began, if a later command gave its replies more room."""
    version: str = __version__

    @classmethod
    def of(cls, task: str, rows: Iterable[object], verifier: dict[str, str]) -> Self:
        """For work on these rows, which are read once."""
        numbers = itertools.count()
        data = digest(row for row, _ in zip(rows, numbers, strict=False))
        return cls(task=task, data=data, count=next(numbers), verifier=verifier)

    def signature(self) -> str:
        verifier = {"verifier": "", "prompt": "none", **self.verifier}
        parts = {
            "data": self.data,
            "n": f"{self.count} (partial)" if self.partial else self.count,
            **verifier,
            "threshold": self.threshold_label,
            "version": self.version,
        }
        return "|".join([self.task, *(f"{name}:{value}" for name, value in parts.items())])


def is_run(path: Path) -> bool:
    return (path / MANIFEST).is_file()
