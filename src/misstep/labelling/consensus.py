"""The consensus filter: labels on which two sources agree."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import NOT_FOR_LABELS, Fields
from misstep.inputs.items import item_of, with_label
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source, name_of
from misstep.item import Item
from misstep.labelling.labels import labelled
from misstep.runs.folder import opened, planned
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
        second: Other labels of the same solutions.
        out: A run folder for the solutions that are kept.
        fields: How the input is read, as in `read_solutions`.
    """
    reading = Fields(**fields)
    given = [_read(source, reading) for source in (first, second)]
    planned_items, manifest = planned("consensus", [*given[0], *given[1]], {}, out)
    rows = [item.hashed() for item in planned_items]
    ours, theirs = _keyed(rows[: len(given[0])]), _keyed(rows[len(given[0]) :])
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
    with opened(out, replace(manifest, count=len(kept))) as run:
        run.save(kept)
    return Consensus(kept, len(pairs) - len(kept), len(ours.keys() | theirs.keys()) - len(pairs))


def _read(source: Source, fields: Fields) -> list[Item]:
    origin = {"method": "file", "file": Path(name_of(source)).name}

    def read(row: Row) -> Item:
        record, kept = row.record, {"answer": fields.answer_field or "answer"}
        labels = {"source": record.get("source") or origin}
        for key, name in (kept | {"soft_labels": "soft_labels"}).items():
            labels |= {key: value} if (value := record.get(name)) else {}
        return with_label(replace(item_of(row), labels=labels), row)

    return list(labelled_rows(source, fields, unanimous=True).read(read))


def _keyed(rows: list[dict[str, Any]]) -> dict[tuple[str, int], dict[str, Any]]:
    """By text, and for equal texts by turn: ids may differ between files, or repeat."""
    seen, keyed = Counter[str](), {}
    for row in rows:
        text = jsonl.digest([row["problem"], row["steps"]])
        seen[text] += 1
        keyed[text, seen[text]] = row
    return keyed
