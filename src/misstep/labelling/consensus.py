"""The consensus filter: labels on which two sources agree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.rows import Rows
from misstep.inputs.step_labels import first_error_of, is_unlabelled
from misstep.labelling.labels import labelled
from misstep.runs.folder import save_output
from misstep.runs.format import Item, Manifest
from misstep.support import jsonl
from misstep.support.options import takes


@dataclass(frozen=True)
class Consensus:
    kept: list[dict[str, Any]]
    disagreed: int
    unmatched: int
    """Solutions that only one source has, or has labelled."""


@takes()
def label_consensus(
    first: str | Path, second: str | Path, *, out: str | Path | None = None
) -> Consensus:
    """Keep the solutions in which both label files have the same first error, or none.

    Args:
        first: A file or run folder of labels.
        second: Another, of the same solutions.
        out: A run folder for those that are kept.
    """
    ours, theirs = dict(_keyed(first)), dict(_keyed(second))
    if ours.keys().isdisjoint(theirs):
        raise InputError(f"{first} and {second} have no solution in common.")
    pairs = [
        (row, theirs[key])
        for key, row in ours.items()
        if "label" in row and "label" in theirs.get(key, {})
    ]
    kept = []
    for row, other in pairs:
        if row["label"] == other["label"]:
            origin = {"method": "consensus", "of": [row["source"], other["source"]]}
            kept.append(labelled(Item.from_dict(other | row), row["label"], origin).to_dict())
    data = jsonl.digest([*ours.values(), *theirs.values()])
    save_output(out, Manifest(task="consensus", data=data, count=len(kept), verifier={}), kept)
    return Consensus(kept, len(pairs) - len(kept), len(ours.keys() | theirs.keys()) - len(pairs))


def _keyed(source: str | Path) -> Iterator[tuple[tuple[str, int], dict[str, Any]]]:
    """By text, and for equal texts by turn: ids may differ between files, or repeat."""
    seen = Counter[str]()
    for given in Rows(source, also=["label"]):
        record, solution = given.record, given.solution()
        row = solution.to_dict() | {
            "source": record.get("source") or {"method": "file", "file": Path(source).name}
        }
        row |= {name: record.get(name) for name in ("answer", "soft_labels") if record.get(name)}
        if not is_unlabelled(record):
            row["label"] = first_error_of(record, solution)
        text = jsonl.digest([solution.problem, solution.steps])
        seen[text] += 1
        yield (text, seen[text]), row
