"""Any input → its solutions, each with what its row says about it."""

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from misstep.answers.finding import is_cut_off
from misstep.answers.grading import stated_in
from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.layouts import PAIRS
from misstep.inputs.memory import InMemory
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.inputs.step_labels import is_unlabelled
from misstep.runs.format import CUT_OFF, INDEX, REJECTED, STATED, Item, has_format_1
from misstep.solution import Id, Solution
from misstep.support.options import takes
from misstep.text.reasoning import text_of
from misstep.verdict import RowIndex


class SolutionFile:
    """The solutions in an input, read anew each time they are iterated."""

    def __init__(self, source: Source, fields: Fields, problem: str | None) -> None:
        self._reading = source, fields, problem
        self._rows = solution_rows(source, fields, problem)
        self._count = sum(1 for _ in self)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Solution]:
        return (item.solution for item in items_in(self._rows))


@takes(Fields)
def read_solutions(source: Source, *, problem: str | None = None, **fields: Any) -> SolutionFile:
    """The solutions in an input, which is checked whole at once.

    The result has a length and can be iterated repeatedly. It holds no solutions in memory.

    Args:
        source: A file, a folder of shards, "-" for standard input, a list of dicts, a pandas
            DataFrame or a Hugging Face Dataset; or a list of those.
        problem: The problem, for an input that states none.
        fields: The flags that say how input is read, with underscores: `problem_field`,
            `solution_field`, `id_field`, `answer_field`, `label_field`, `labels_from`, `many`,
            `part`, `split` and `skip_bad`.
    """
    return SolutionFile(source, Fields(**fields), problem)


def solution_rows(
    source: Source, fields: Fields, problem: str | None, out: str | Path | None = None
) -> Rows:
    """`out` is a run folder that may be resumed."""
    if isinstance(source, SolutionFile):
        if fields != Fields() or problem is not None:
            raise InputError("These solutions are read already. Give read_solutions the options.")
        if not has_format_1(out):
            return source._rows
        source, fields, problem = source._reading
    read = labelled_rows if fields.label_field else Rows
    return read(source, fields.for_folder(out), problem=problem)


def items_in(rows: Rows) -> Iterator[Item]:
    return (item for items in rows.read(items_of, unreadable) for item in items)


def items_of(row: Row) -> list[Item]:
    items = []
    for number, candidate in enumerate(row.candidates()):
        solution = candidate.solution(row.problem, id_of(row, number))
        labels: dict[str, Any] = {}
        if not row.fields.as_in_format_1:
            labels = answer_labels(candidate, row.problem, row.answer)
            if row.answer:
                labels = {
                    "answer": row.answer,
                    **(labels or _ending(candidate, row.problem, row.answer)),
                }
        if row.record.index:
            labels[INDEX] = row.record.index
        if row.layout is PAIRS and number and not row.fields.solution_field:
            labels[REJECTED] = True
        if row.fields.label_field and not is_unlabelled(row.record):
            labels["label"] = row.label(solution)
        items.append(Item(solution, labels))
    return items or [Item(Solution(row.problem, [], row.id, fault="the row lists no solution"))]


def indices_in(rows: Rows) -> Iterator[RowIndex | None]:
    """For each item, the index of its row in a DataFrame."""
    if not any(isinstance(part, InMemory) and part.is_data_frame for part in rows.parts):
        return repeat(None)
    listed = rows.read(lambda row: [row.record.index] * len(items_of(row)), _only_index)
    return chain.from_iterable(listed)


def _only_index(row: Row, reason: str) -> list[RowIndex | None]:
    return [row.record.index]


def id_of(row: Row, number: int) -> Id:
    return f"{row.id}/{number}" if row.lists_solutions else row.id


def unreadable(row: Row, reason: str) -> list[Item]:
    try:
        name = row.id
    except InputError:
        name = row.position
    return [Item(Solution("", [], name, fault=reason.removesuffix(".")))]


def answer_labels(candidate: Candidate, problem: str, reference: str | None) -> dict[str, Any]:
    """How the candidate ends, where that cannot be told from its steps alone."""
    if candidate.is_far_too_long:
        return {STATED: None}
    joined = text_of(candidate.steps, candidate.answer_starts)
    is_shown = _lines(candidate.text) == _lines(joined) and not candidate.met_the_limit
    return {} if is_shown else _ending(candidate, problem, reference)


def _ending(candidate: Candidate, problem: str, reference: str | None) -> dict[str, Any]:
    answer = candidate.answer(problem, reference)
    if answer is None and (candidate.met_the_limit or is_cut_off(candidate.text, problem)):
        return {STATED: None, CUT_OFF: True}
    return {STATED: answer}


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def stated_answer(item: Item) -> str | None:
    solution = item.solution
    if STATED in item.labels:
        return item.labels[STATED] and str(item.labels[STATED])
    text = text_of(solution.steps, solution.answer_starts)
    return stated_in(text, solution.problem, item.labels.get("answer"))


def was_cut_off(item: Item) -> bool:
    solution = item.solution
    if STATED in item.labels:
        return CUT_OFF in item.labels
    return is_cut_off(text_of(solution.steps, solution.answer_starts), solution.problem)
