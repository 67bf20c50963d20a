"""What every way of labelling reads and writes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from misstep.generation.results import RowResult
from misstep.inputs.fields import Fields
from misstep.inputs.items import LABELS_FORMAT, solutions_in, unreadable
from misstep.inputs.layouts import ANSWER_NAMES
from misstep.inputs.reader import Rows
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.inputs.step_labels import first_error_labels
from misstep.item import Item
from misstep.usage import Usage


def read_items(
    source: Source,
    fields: Fields,
    *,
    needs_answer: bool,
    carried: Callable[[Record], dict[str, Any]] = lambda _: {},
) -> list[Item]:
    """The solutions of a file, or all the candidates of a pool, with their reference `answer`.

    `carried` gives what else an item keeps of its record.
    """

    def read(row: Row) -> list[Item]:
        if needs_answer and row.answer is None and not row.has_answer_field:
            raise row.record.missing('reference "answer" to grade against', "`answer_field`")
        items = solutions_in(row, scored=row.lists_solutions)
        if row.lists_solutions and row.data_set is not None:
            items = [_named(item, f"{row.data_set}/{item.solution.id}") for item in items]
        return [replace(item, labels=carried(row.record)) for item in items]

    rows = Rows(source, fields, also=ANSWER_NAMES, is_pool=not fields.solution_field)
    rows.fields = replace(fields, label_field=None)  # Earlier labels play no part in new ones.
    found = (item for items in rows.read(read, unreadable) for item in items)
    return [replace(item, row_index=None, is_rejected=False) for item in found]


def _named(item: Item, id: str) -> Item:
    return replace(item, solution=replace(item.solution, id=id))


def labelled(
    item: Item,
    first_error: int,
    source: dict[str, Any],
    usage: Usage | None = None,
    **more: Any,
) -> RowResult:
    labels = first_error_labels(first_error, len(item.solution.steps))
    entries = {**item.to_dict(), "label": first_error, "labels": labels, **more}
    return RowResult(entries | {"source": source, "labels_format": LABELS_FORMAT}, usage)


def unlabelled(
    item: Item,
    reason: str,
    source: dict[str, Any],
    usage: Usage | None = None,
    **more: Any,
) -> RowResult:
    entries = {"status": "unjudged", **more, "source": source, "labels_format": LABELS_FORMAT}
    return RowResult(item.to_dict() | entries, usage, failure=reason)
