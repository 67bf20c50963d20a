"""Records → rows: a problem with its solution or its candidates, and its reference answer."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.candidates import Candidate, candidate_of, scores_in, steps_of
from misstep.inputs.cells import unpacked
from misstep.inputs.chats import as_chat, turns_of
from misstep.inputs.fields import ANSWER_NAMES, LIST_NAMES, PROBLEM_NAMES, TEXT_NAMES, Fields
from misstep.inputs.files import RecordFile
from misstep.inputs.record import Record, normal_name, quoted
from misstep.solution import Id, Solution
from misstep.text.boxes import last_box

Source = str | Path | Iterable[Mapping[str, Any]]


@dataclass
class Row:
    """Each part is read when it is asked for, so a record need have only those."""

    record: Record
    position: int = 0
    fields: Fields = field(default_factory=Fields)
    default_problem: str | None = None
    """For a record that states none."""

    @property
    def id(self) -> Id:
        record, name = self.record, self.fields.id_field
        if name and name not in record:
            raise record.missing(f'field "{name}"', "--id-field")
        value = record.get(name or "id")
        if value is None or value == "":
            return self.position
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, list | Mapping):
            raise record.error("the id must be a text or a number.")
        return value if type(value) is int else str(value)

    @cached_property
    def problem(self) -> str:
        record, fields = self.record, self.fields
        names = [fields.problem_field] if fields.problem_field else [*PROBLEM_NAMES, "messages"]
        values = [record.get(name) for name in names if name in record]
        value = next(filter(None, values), None)
        if value is None and fields.solution_field and not fields.problem_field:
            value = as_chat(record.get(fields.solution_field))
        if chat := as_chat(value):
            return "\n\n".join(turns_of(chat, "user", record))
        if isinstance(value, str):
            return value
        if value is not None:
            raise record.error(f"the problem must be text, not {type(value).__name__}.")
        known = set(map(normal_name, fields.names()))
        others = [v for name, v in record.fields.items() if normal_name(name) not in known]
        may_hold_it = fields.problem_field or any(isinstance(other, str) for other in others)
        if self.default_problem is None and not values and may_hold_it:
            raise record.missing("problem text", "--problem-field")
        return self.default_problem or ""

    @property
    def answer(self) -> str | None:
        """The reference."""
        value = self.record.get(*ANSWER_NAMES)
        if isinstance(value, list):
            value = ", ".join(map(str, value))
        text = "" if value is None else str(value).rpartition("####")[2].strip()
        return (last_box(text) or re.sub(r"(?<!\\)\$", "", text).strip()) or None

    @property
    def data_set(self) -> str | None:
        return None if (name := self.record.get("set")) is None else str(name)

    def solution(self) -> Solution:
        """The row as one solution."""
        steps = steps_of(self._solution_value(), self.record)
        return Solution(self.problem, steps, self.id)

    def as_candidate(self) -> Candidate:
        """The row as one candidate of its problem."""
        return candidate_of(self._solution_value(), scores_in(self.record), self.record)

    def candidates(self) -> list[Candidate] | None:
        """Those that the row lists, or None if it is one solution."""
        record, name = self.record, self.fields.solution_field
        entries = unpacked(record.get(name) if name else record.get(*LIST_NAMES))
        if not isinstance(entries, list):
            if record.get("candidates") is not None and not name:
                raise record.error('"candidates" must be a list.')
            return None
        scores = unpacked(record.get("scores", "pred_score")) or [None] * len(entries)
        if not isinstance(scores, list) or len(scores) != len(entries):
            raise record.error(f"the scores do not match the {len(entries)} candidates.")
        candidates = []
        for number, (entry, score) in enumerate(zip(entries, scores, strict=True)):
            where = f"{record.where}, candidate {number}"
            if isinstance(entry, Mapping):
                inner = Record(where, entry)
                value = inner.get("text") if "text" in inner else Row(inner)._solution_value()
                candidates.append(candidate_of(value, scores_in(inner, score), inner))
            else:
                # Qwen's evaluation wraps an outcome score in a list.
                outcome = "pred_score" in record and isinstance(score, list) and len(score) == 1
                candidates.append(
                    candidate_of(entry, score[0] if outcome else score, Record(where, {}))
                )
        return candidates

    def metadata(self) -> dict[str, Any]:
        """The user's own columns: those that gave neither the id, the problem nor the solution."""
        used = {"id", "problem", "steps", *map(normal_name, self.fields.given())}
        if not self.fields.solution_field:
            used.update([*TEXT_NAMES, "messages"])
        return {k: value for k, value in self.record.fields.items() if normal_name(k) not in used}

    def _solution_value(self) -> Any:
        record = self.record
        if self.fields.solution_field:
            if self.fields.solution_field not in record:
                raise record.missing(f'field "{self.fields.solution_field}"', "--solution-field")
            return record.get(self.fields.solution_field)
        if steps := record.get("steps"):
            return steps
        values = {name: record.get(name) for name in TEXT_NAMES if name in record}
        chat = as_chat(record.get("messages"))
        if "messages" in record and (not values or (chat and turns_of(chat, "assistant", record))):
            values["messages"] = record.get("messages")
        if not values and "steps" not in record:
            raise record.missing("solution text", "--solution-field")
        # An empty one counts: the reference solution must not stand in for an empty response.
        if len(values) > 1 and len({tuple(steps_of(v, record)) for v in values.values()}) > 1:
            raise record.error(
                f"{quoted(values)} could each be the solution; name one with --solution-field."
            )
        return next(iter(values.values()), None)


class Rows:
    """The rows of a file or of records in memory, read anew each time they are iterated.

    `also` are further field names that the caller reads, which help to find a table's header.
    """

    def __init__(
        self,
        source: Source,
        fields: Fields | None = None,
        *,
        also: Iterable[str] = (),
        problem: str | None = None,
    ) -> None:
        self._fields, self._problem = fields or Fields(), problem
        self._records: Iterable[Record]
        if isinstance(source, str | Path):
            self._records = RecordFile(source, [*self._fields.names(), *also])
        else:
            listed = [source] if isinstance(source, Mapping) else source
            self._records = [Record(f"Record {n}", row) for n, row in enumerate(listed, 1)]

    def __iter__(self) -> Iterator[Row]:
        for position, record in enumerate(self._records):
            row = Row(record, position, self._fields, self._problem)
            if self._problem and row.problem != self._problem:
                raise InputError(f"{record.where} states its own problem. Leave out --problem.")
            yield row
