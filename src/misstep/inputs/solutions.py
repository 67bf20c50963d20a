"""A file → its solutions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from misstep.inputs.fields import Fields
from misstep.inputs.rows import Rows
from misstep.solution import Solution
from misstep.support.options import takes


class SolutionFile:
    """The solutions in a file, read anew each time they are iterated."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._count = sum(1 for _ in self)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Solution]:
        return (row.solution() for row in self._rows)


@takes(Fields)
def read_solutions(
    source: str | Path, *, problem: str | None = None, **fields: Any
) -> SolutionFile:
    """The solutions in a file, which is checked whole at once.

    The result has a length and can be iterated repeatedly. It holds no solutions in memory.

    Args:
        source: A JSON Lines, JSON, CSV, TSV, Parquet or text file; "-" is standard input.
        problem: The problem, for a file that states none.
        fields: `problem_field`, `solution_field` and `id_field`, where the names are unusual.
    """
    return SolutionFile(Rows(source, Fields(**fields), problem=problem))
