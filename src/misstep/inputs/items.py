"""A row → items. Every command that reads solutions converts its rows here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from misstep.answers.finding import is_cut_off
from misstep.answers.grading import stated_in
from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.layouts.data_sets import PAIRS
from misstep.inputs.reader import Rows
from misstep.inputs.record import Record, quoted
from misstep.inputs.rows import Row
from misstep.item import Ending, Item
from misstep.solution import Id, Solution, last_words, with_references

LABELS_FORMAT = 1


@dataclass(frozen=True)
class Items:
    """The items of some rows, read anew each time that they are iterated."""

    rows: Rows

    def __iter__(self) -> Iterator[Item]:
        return (item for items in self.rows.read(items_of, unreadable) for item in items)


def items_of(row: Row) -> list[Item]:
    """At least one item, so that a row which lists no solution is reported as unjudged."""
    if items := solutions_in(row):
        return items
    nothing = Solution(row.problem, [], row.id, fault="the row lists no solution")
    return [Item(nothing, row_index=row.record.index)]


def solutions_in(row: Row, *, scored: bool = False) -> list[Item]:
    """An item for each of a row's solutions, with its label if the user has named that field.

    With `scored`, a text is cut into as many steps as the row has scores for it.
    """
    items = []
    for number, candidate in enumerate(row.candidates(scored=scored)):
        id = f"{row.id}/{number}" if row.lists_solutions else row.id
        is_rejected = row.layout is PAIRS and number > 0 and not row.fields.solution_field
        item = item_from(candidate, row.problem, id, row.answer or None, row.references)
        item = replace(
            item, metadata=row.metadata, row_index=row.record.index, is_rejected=is_rejected
        )
        items.append(with_label(item, row) if row.fields.label_field else item)
    return items


def item_of(row: Row, *, with_reference: bool = False) -> Item:
    """The item of a row that must have one solution, as a row with a label must."""
    if row.lists_solutions and "solution" in row.record and not row.fields.solution_field:
        row = replace(row, fields=replace(row.fields, solution_field="solution"))
    candidate, *others = row.candidates() or [Candidate([], "")]
    if others:
        raise row.record.error(
            f"{quoted(row.solution_names)} holds several solutions, and one is needed here. "
            "Name it with `solution_field`, or read the list as its steps with `many=False`."
        )
    if with_reference:
        item = item_from(candidate, row.problem, row.id, row.answer or None, row.references)
    else:
        item = Item(candidate.solution(row.problem, row.id), text=candidate.cut_from)
    return replace(item, metadata=row.metadata)


def item_from(
    candidate: Candidate, problem: str, id: Id, reference: str | None, shown: Mapping[str, str]
) -> Item:
    solution = with_references(candidate.solution(problem, id), shown)
    ending = _ending(candidate, problem, reference)
    return Item(solution, reference=reference, text=candidate.cut_from, ending=ending)


def with_label(item: Item, row: Row) -> Item:
    """With the row's first wrong step as `label`, unless the row says that it has none."""
    if is_unlabelled(row.record):
        return item
    return replace(item, labels=item.labels | {"label": row.label(item.solution)})


def is_unlabelled(record: Record) -> bool:
    """Whether `misstep label` could not label this row, or nobody has voted on it."""
    version = record.get("labels_format")
    if version not in (None, "") and record.integer("labels_format") > LABELS_FORMAT:
        raise record.error(f"these labels have format {version}. Upgrade misstep to read them.")
    has_no_vote = "votes_format" in record and record.get("label") in (None, "")
    return has_no_vote or record.get("status") == "unjudged"


def unreadable(row: Row, reason: str) -> list[Item]:
    """The item that stands for a bad row, so that the row is reported as unjudged."""
    try:
        name = row.id
    except InputError:
        name = row.position
    return [
        Item(Solution("", [], name, fault=reason.removesuffix(".")), row_index=row.record.index)
    ]


def _ending(candidate: Candidate, problem: str, reference: str | None) -> Ending | None:
    """None where the steps show how the text ends."""
    if candidate.is_far_too_long:
        return Ending(None)
    text, joined = candidate.text, last_words(candidate.solution(problem, 0))
    # An answer that is graded is read from the text as it was written, blank lines and all.
    is_shown = text == joined or (not reference and _lines(text) == _lines(joined))
    if is_shown and not candidate.met_the_limit:
        return None
    answer = candidate.answer(problem, reference)
    return Ending(answer, answer is None and (candidate.met_the_limit or is_cut_off(text, problem)))


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def stated_answer(item: Item) -> str | None:
    """The final answer that an item's solution states."""
    solution = item.solution
    if item.ending:
        return item.ending.answer
    return stated_in(last_words(solution), solution.problem, item.reference)


def was_cut_off(item: Item) -> bool:
    solution = item.solution
    if item.ending:
        return item.ending.is_cut_off
    if solution.trajectory and any(turn.calls for turn in solution.trajectory.turns[-1:]):
        return False  # Its reasoning has led to a call.
    return is_cut_off(last_words(solution), solution.problem)
