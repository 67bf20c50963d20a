"""Any input → its solutions."""

from collections.abc import Iterator
from typing import Any

from misstep.errors import InputError
from misstep.inputs.fields import Fields
from misstep.inputs.items import Items
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.reader import Rows
from misstep.inputs.sources import Source
from misstep.solution import Solution
from misstep.support.options import takes


class SolutionFile:
    """The solutions in an input, read anew each time they are iterated."""

    def __init__(self, source: Source, fields: Fields, problem: str | None) -> None:
        self.rows = solution_rows(source, fields, problem)
        self._count = sum(1 for _ in self)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Solution]:
        return (item.solution for item in Items(self.rows))


@takes(Fields)
def read_solutions(source: Source, *, problem: str | None = None, **fields: Any) -> SolutionFile:
    """Read the solutions of an input. A bad row is refused at once.

    The result has a length and can be iterated repeatedly. It holds no solutions in memory.

    Args:
        source: A file, a folder of shards, "-" for standard input, a list of dicts, a pandas
            DataFrame or a Hugging Face Dataset; or a list of those.
        problem: The problem, for an input that states none.
        fields: The flags that say how input is read, with underscores: `problem_field`,
            `solution_field`, `id_field`, `answer_field`, `reference_field`, `label_field`,
            `labels_from`, `many`, `part`, `split`, `turns` and `skip_bad`.
    """
    return SolutionFile(source, Fields(**fields), problem)


def solution_rows(source: Source, fields: Fields, problem: str | None) -> Rows:
    if isinstance(source, SolutionFile):
        if fields != Fields() or problem is not None:
            raise InputError("These solutions are read already. Give read_solutions the options.")
        return source.rows
    read = labelled_rows if fields.label_field else Rows
    return read(source, fields, problem=problem)
