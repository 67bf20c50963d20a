"""The consensus filter: labels on which two sources agree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import NOT_FOR_LABELS, Fields
from misstep.inputs.items import is_unlabelled, item_of
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, name_of
from misstep.item import Item
from misstep.labelling.labels import labelled
from misstep.runs.folder import opened
from misstep.runs.format import Manifest
from misstep.support import jsonl
from misstep.support.options import takes


@dataclass(frozen=True)
class Consensus:
    kept: list[dict[str, Any]]
    disagreed: int
    unmatched: int
    """Solutions that only one source has, or has labelled."""


@takes(Fields, without=NOT_FOR_LABELS)
def label_consensus(
    first: Source, second: Source, *, out: str | Path | None = None, **fields: Any
) -> Consensus:
    """Keep the solutions in which both label files have the same first error, or none.

    Args:
        first: A file or run folder of labels.
        second: Another, of the same solutions.
        out: A run folder for those that are kept.
        fields: How both are read, as in `read_solutions`.
    """
    reading = Fields(**fields)
    ours, theirs = dict(_keyed(first, reading)), dict(_keyed(second, reading))
    if ours.keys().isdisjoint(theirs):
        raise InputError(f"{name_of(first)} and {name_of(second)} have no solution in common.")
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
    manifest = Manifest(task="consensus", data=data, count=len(kept), verifier={})
    with opened(out, manifest, (Item(Item.from_dict(row).solution) for row in kept)) as run:
        run.save(kept)
    return Consensus(kept, len(pairs) - len(kept), len(ours.keys() | theirs.keys()) - len(pairs))


def _keyed(source: Source, fields: Fields) -> Iterator[tuple[tuple[str, int], dict[str, Any]]]:
    """By text, and for equal texts by turn: ids may differ between files, or repeat."""
    origin = {"method": "file", "file": Path(name_of(source)).name}

    def entries_of(row: Row) -> dict[str, Any]:
        record, solution = row.record, item_of(row).solution
        entries = solution.to_dict() | {"source": record.get("source") or origin}
        kept = {"answer": fields.answer_field or "answer", "soft_labels": "soft_labels"}
        entries |= {key: record.get(name) for key, name in kept.items() if record.get(name)}
        return entries if is_unlabelled(record) else entries | {"label": row.label(solution)}

    seen = Counter[str]()
    for entries in labelled_rows(source, fields, unanimous=True).read(entries_of):
        text = jsonl.digest([entries["problem"], entries["steps"]])
        seen[text] += 1
        yield (text, seen[text]), entries
