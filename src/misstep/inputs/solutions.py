"""Any input → its solutions, each with what its row says about it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from misstep.answers.extraction import final_answer
from misstep.errors import InputError
from misstep.inputs.candidates import Candidate
from misstep.inputs.fields import Fields
from misstep.inputs.reader import Rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.runs.format import Item, has_format_1
from misstep.solution import Id, Solution
from misstep.support.options import takes
from misstep.text.reasoning import text_of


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
    also = ["label"] if fields.label_field else []
    return Rows(source, fields.for_folder(out), problem=problem, also=also)


def items_in(rows: Rows) -> Iterator[Item]:
    return (item for items in rows.read(items_of, unreadable) for item in items)


def items_of(row: Row) -> list[Item]:
    """Where there is a reference `answer`, the labels also hold the solution's `stated_answer`."""
    items = []
    for number, candidate in enumerate(row.candidates()):
        solution = candidate.solution(row.problem, id_of(row, number))
        labels: dict[str, Any] = {}
        if row.answer and not row.fields.as_in_format_1:
            labels = {
                "answer": row.answer,
                "stated_answer": final_answer(candidate.text, row.problem),
            }
        if row.fields.label_field:
            labels["label"] = row.label(solution)
        items.append(Item(solution, labels))
    return items or [Item(Solution(row.problem, [], row.id, fault="the row lists no solution"))]


def id_of(row: Row, number: int) -> Id:
    return f"{row.id}/{number}" if row.lists_solutions else row.id


def unreadable(row: Row, reason: str) -> list[Item]:
    try:
        name = row.id
    except InputError:
        name = row.position
    return [Item(Solution("", [], name, fault=reason.removesuffix(".")))]


def answer_labels(candidate: Candidate, problem: str) -> dict[str, Any]:
    """Its final answer, for where that cannot be told from its steps alone."""
    if candidate.text.split() == text_of(candidate.steps, candidate.answer_starts).split():
        return {}
    return {"stated_answer": final_answer(candidate.text, problem)}


def stated_answer(item: Item) -> str | None:
    solution = item.solution
    if "stated_answer" in item.labels:
        return item.labels["stated_answer"] and str(item.labels["stated_answer"])
    return final_answer(text_of(solution.steps, solution.answer_starts), solution.problem)
