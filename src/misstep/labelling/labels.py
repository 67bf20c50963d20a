"""What every way of labelling reads and writes."""

from collections.abc import Callable, Mapping
from typing import Any

from misstep.generation.results import RowResult
from misstep.inputs.fields import Fields
from misstep.inputs.layouts import ANSWER_NAMES
from misstep.inputs.reader import Rows
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.inputs.solutions import answer_labels, id_of, unreadable
from misstep.inputs.sources import Source
from misstep.inputs.step_labels import LABELS_FORMAT, first_error_labels
from misstep.runs.format import Item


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

    def items_of(row: Row) -> list[Item]:
        if needs_answer and row.answer is None and not row.has_answer_field:
            raise row.record.missing('reference "answer" to grade against', "--answer-field")
        in_set = f"{row.data_set}/" if row.lists_solutions and row.data_set is not None else ""
        items = []
        for number, candidate in enumerate(row.candidates(scored=row.lists_solutions)):
            name = f"{in_set}{id_of(row, number)}" if in_set else id_of(row, number)
            labels = (
                {"answer": row.answer, **answer_labels(candidate, row.problem, row.answer)}
                if row.answer
                else {}
            )
            items.append(Item(candidate.solution(row.problem, name), labels | carried(row.record)))
        return items

    rows = Rows(source, fields, also=ANSWER_NAMES, is_pool=not fields.solution_field)
    return [item for items in rows.read(items_of, unreadable) for item in items]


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


def unlabelled(
    item: Item,
    reason: str,
    source: dict[str, Any],
    usage: Mapping[str, int] | None = None,
    **more: Any,
) -> RowResult:
    entries = {"status": "unjudged", **more, "source": source, "labels_format": LABELS_FORMAT}
    return RowResult(item.to_dict() | entries, usage, failure=reason)
