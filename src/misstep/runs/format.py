"""What a run folder holds, and how it is read. docs/runs.md describes the files."""

import json
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from misstep.errors import RunError
from misstep.solution import Solution
from misstep.support.jsonl import Journal
from misstep.verdict import Verdict
from misstep.version import __version__

FORMAT = 1
MANIFEST = "run.json"
SOLUTIONS = "solutions.jsonl"
VERDICTS = "verdicts.jsonl"
FIGURES = "figures.json"
OUTPUTS = {
    "split": SOLUTIONS,
    "sample": "pool.jsonl",
    **dict.fromkeys(("rollouts", "judge", "consensus"), "labels.jsonl"),
}
"""Where each task that makes records leaves them."""
_WITH_VERDICTS = ("check", "select", "judge", "processbench", "prmbench", "labelled", "bon")

Row = dict[str, Any]


@dataclass(frozen=True)
class Item:
    """A solution with what its data set knows about it."""

    solution: Solution
    labels: dict[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {**self.solution.to_dict(), **self.labels}

    @classmethod
    def from_dict(cls, entries: dict[str, Any]) -> Self:
        labels = dict(entries)
        return cls(Solution(labels.pop("problem"), labels.pop("steps"), labels.pop("id")), labels)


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
    version: str = __version__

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


def read_manifest(folder: Path) -> Manifest:
    if not is_run(folder):
        raise RunError(f"{folder} is no run folder: it has no {MANIFEST}. Make one with --out.")
    try:
        entries = json.loads((folder / MANIFEST).read_bytes())
        if entries["format"] > FORMAT:
            raise RunError(
                f"{folder} has format {entries['format']}, and this misstep reads up to {FORMAT}. "
                "Upgrade misstep."
            )
        return Manifest(**entries)
    except (ValueError, TypeError, KeyError):
        raise RunError(f"{folder / MANIFEST} is damaged, or was not written by misstep.") from None


def output_of(folder: Path) -> Path:
    """The file that is meant when a run folder is given as input."""
    path = folder / OUTPUTS.get(read_manifest(folder).task, SOLUTIONS)
    if not path.is_file():
        raise RunError(f"{folder} is unfinished. Run the command that made it again.")
    return path


class StoredRun:
    """A run folder, finished or not, opened for reading."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        if self.manifest.task not in _WITH_VERDICTS:
            raise RunError(f"{folder} is a run of {self.manifest.task}, and holds no verdicts.")
        self.journal = Journal(folder / VERDICTS)
        self.offsets = array("q", [-1]) * self.manifest.count
        """Where each position's verdict starts in the journal; -1 if it has none yet."""
        self.retries: set[int] = set()
        """The positions whose latest verdict is a failure in transit."""
        for offset, entry in self.journal:
            if entry.get("position") not in range(self.manifest.count):
                raise RunError(f"{self.journal.path} holds a verdict that is not of this run.")
            self.offsets[entry["position"]] = offset
            (self.retries.add if entry.get("transient") else self.retries.discard)(
                entry["position"]
            )

    @property
    def finished(self) -> bool:
        return -1 not in self.offsets

    def items(self) -> Iterator[Item]:
        count = 0
        for count, (_, entry) in enumerate(Journal(self.folder / SOLUTIONS), 1):
            if count > self.manifest.count:
                break
            yield Item.from_dict(entry)
        if count != self.manifest.count:
            raise RunError(
                f"{self.folder / SOLUTIONS} does not hold the run's {self.manifest.count:,} "
                "solutions. Run the command that made the folder again."
            )

    def results(self) -> Iterator[tuple[Item, Verdict]]:
        """In input order, at the threshold that the run was last given."""
        for position, item in enumerate(self.items()):
            if (offset := self.offsets[position]) < 0:
                yield item, Verdict.unjudged(item.solution, "the run stopped before this solution")
            else:
                verdict = Verdict.from_dict(self.journal.at(offset))
                yield item, verdict.at_threshold(self.manifest.threshold)
