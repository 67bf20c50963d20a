"""What a run folder holds, and how it is read. docs/runs.md describes the files."""

import itertools
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from misstep.errors import RunError
from misstep.support.jsonl import digest
from misstep.version import __version__

FORMAT = 2
MANIFEST = "run.json"
SOLUTIONS = "solutions.jsonl"
VERDICTS = "verdicts.jsonl"
FIGURES = "figures.json"
JUDGED = "judged.jsonl"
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
WRAPS = "wraps"
"""The part of a verifier's identity that names its members."""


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
    version: str = __version__

    @classmethod
    def of(cls, task: str, rows: Iterable[object], verifier: dict[str, str]) -> Self:
        """For work on these rows, which are read once."""
        numbers = itertools.count()
        data = digest(row for row, _ in zip(rows, numbers, strict=False))
        return cls(task=task, data=data, count=next(numbers), verifier=verifier)

    @property
    def tuning_subset(self) -> str | None:
        """The one on which `--tune-threshold` chose the threshold."""
        named = re.search(r"\(tuned on (\w+)\)$", self.threshold_label)
        return named[1] if named else None

    def to_dict(self) -> dict[str, Any]:
        """An earlier release reads it too, unless it is tuned."""
        return {k: value for k, value in asdict(self).items() if (k, value) != ("tuned_on", 0)}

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


def manifest_in(out: str | Path | None) -> Manifest | None:
    """That of the run which `--out` resumes, if it resumes one."""
    folder = None if out is None else Path(out).expanduser()
    return read_manifest(folder) if folder is not None and is_run(folder) else None


def output_of(folder: Path) -> Path:
    """The file that is meant when a run folder is given as input."""
    path = folder / OUTPUTS.get(read_manifest(folder).task, SOLUTIONS)
    if not path.is_file():
        raise RunError(f"{folder} is unfinished. Run the command that made it again.")
    return path
