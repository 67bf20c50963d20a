"""The one reader of input: any source → its rows."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from misstep.errors import InputError
from misstep.inputs import layouts
from misstep.inputs.batches import Requests
from misstep.inputs.fields import Fields
from misstep.inputs.formats.memory import InMemory
from misstep.inputs.layouts.apis import BATCH_OUTPUT
from misstep.inputs.record import Names, NoRecordsError, Record
from misstep.inputs.rows import Row
from misstep.inputs.sources import Part, Source, is_path, parts_of, sources_in
from misstep.support.flags import with_flags
from misstep.support.tables import counted

T = TypeVar("T")

_OPTIONS = ("problem", *vars(Fields()))
_BAD_ROWS_NAMED = 10
_log = logging.getLogger("misstep")


class Rows:
    """Read anew, and one at a time, whenever they are asked for."""

    def __init__(
        self,
        source: Source,
        fields: Fields | None = None,
        *,
        also: Iterable[str] = (),
        problem: str | None = None,
        is_pool: bool = False,
    ) -> None:
        """`also` are further fields that the caller reads. They help to find a table's header."""
        self.fields, self._problem, self._is_pool = fields or Fields(), problem, is_pool
        given = [name.partition(".")[0] for name in self.fields.given()] + self.fields.given()
        solution_field = self.fields.solution_field or ""
        names = Names.of(
            known=[*layouts.KNOWN_NAMES, *given, *also],
            content=[*layouts.SOLUTION_NAMES, solution_field.partition(".")[0], *also],
        )
        sources = sources_in(source)
        parts = parts_of(sources, names)
        self.paths = [Path(str(each)).expanduser() for each in sources if is_path(each)]
        """The files and folders that are read."""
        self.paths += [part.path for part in parts if part.path]
        self._requests = Requests(parts)
        self.parts = [part for part in parts if part not in self._requests.parts]
        self._said: set[str] = set()
        self._counts: dict[Part, int] = {}
        if self.fields.label_field and "label" not in also:
            warnings.warn("This reads no labels, so `label_field` has no effect.", stacklevel=2)

    def read(
        self, read: Callable[[Row], T], otherwise: Callable[[Row, str], T] | None = None
    ) -> Iterator[T]:
        """What `read` makes of each row.

        With `skip_bad`, a row that it refuses goes to `otherwise`, with the reason. Without an
        `otherwise`, that row is left out, with a warning.
        """
        position, left_out = 0, 0
        for part in self.parts:
            for record in self._as_at_first(part):
                row = Row(record, position, self.fields, self._problem, self._is_pool)
                position += 1
                try:
                    result = self._checked(row, read)
                except InputError as error:
                    if not self.fields.skip_bad:
                        raise
                    if otherwise is None:
                        left_out += 1
                        if left_out <= _BAD_ROWS_NAMED:
                            self._warn(f"Left out {error}")
                        continue
                    # A run's data hash covers the reason, so it is the same in every interface.
                    result = otherwise(row, with_flags(str(error), _OPTIONS))
                yield result
        if not position and not all(isinstance(part, InMemory) for part in self.parts):
            names = ", ".join(part.name for part in self.parts)
            raise NoRecordsError(f"{names} holds no records.")
        if left_out > _BAD_ROWS_NAMED:
            self._warn(f"Left out {counted(left_out, 'bad row')} in all.")
        if unanswered := self._requests.unanswered():
            self._warn(f"The batch's output has no line for {counted(unanswered, 'request')}.")

    def _as_at_first(self, part: Part) -> Iterator[Record]:
        """Every pass has the same rows, also while another program appends to the file."""
        count, expected = 0, self._counts.get(part)
        for record in part.records():
            if count == expected:
                self._warn(
                    f"{part.name} has grown since it was first read. Only its first "
                    f"{counted(count, 'row')} are used; run the command again for the others."
                )
                return
            count += 1
            yield record
        if self._counts.setdefault(part, count) != count:
            raise InputError(f"{part.name} has changed while it was read. Run the command again.")

    def _checked(self, row: Row, read: Callable[[Row], T]) -> T:
        if row.record.fault:
            raise row.record.fault
        if row.layout.derived:
            row.record.add(row.layout.derived(row.record))
        if self._requests.parts and row.layout is BATCH_OUTPUT:
            row.record.add({"request": self._requests.request_of(row.record)})
        if self._problem and row.problem != self._problem:
            raise InputError(f"{row.record.where} states its own problem. Leave out `problem`.")
        result = read(row)
        if row.leaves_out_turns:
            self._warn(
                "In chats with several replies, only the last reply is judged. `turns='all'` makes "
                "each reply a step, and `turns='last'` silences this."
            )
        if (description := row.description) and description not in self._said:
            self._said.add(description)
            _log.info("Read as %s.", description)
            if row.layout.may_lack_problem and not row.problem:
                is_batch = row.layout is BATCH_OUTPUT
                advice = "the batch's input too" if is_batch else "`problem_field`"
                self._warn(f"{row.record.where} states no problem. Give {advice}, or `problem`.")
        return result

    def _warn(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            warnings.warn(message, stacklevel=4)
