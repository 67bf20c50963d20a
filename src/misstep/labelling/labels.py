"""What every way of labelling reads and writes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from misstep.generation.results import RowResult
from misstep.inputs.fields import ANSWER_NAMES, Fields
from misstep.inputs.rows import Rows
from misstep.inputs.step_labels import LABELS_FORMAT, first_error_labels
from misstep.runs.format import Item
from misstep.solution import Solution


def read_items(source: str | Path, fields: Fields, *, needs_answer: bool) -> list[Item]:
    """The solutions of a file, or all the candidates of a pool, with their reference `answer`."""
    items = []
    for row in Rows(source, fields, also=ANSWER_NAMES):
        if needs_answer and row.answer is None:
            raise row.record.missing('reference "answer" to grade against')
        candidates = None if fields.solution_field else row.candidates()
        if candidates is None:
            solutions = [row.solution()]
        else:
            name = row.id if row.data_set is None else f"{row.data_set}/{row.id}"
            solutions = [
                Solution(row.problem, candidate.steps, f"{name}/{number}")
                for number, candidate in enumerate(candidates)
            ]
        items += [Item(each, {"answer": row.answer} if row.answer else {}) for each in solutions]
    return items


def labelled(
    item: Item,
    first_error: int,
    source: dict[str, Any],
    usage: Mapping[str, int] | None = None,
    **more: Any,
) -> RowResult:
    labels = first_error_labels(first_error, len(item.solution.steps))
    entries = {**item.to_dict(), "label": first_error, "labels": labels, **more}
    return RowResult(entries | {"source": source, "labels_format": LABELS_FORMAT}, usage)


def unlabelled(item: Item, reason: str, source: dict[str, Any]) -> RowResult:
    entries = {"status": "unjudged", "source": source, "labels_format": LABELS_FORMAT}
    return RowResult(item.to_dict() | entries, failure=reason)
