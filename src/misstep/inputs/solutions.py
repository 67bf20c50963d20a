"""Records → solutions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from misstep.errors import InputError
from misstep.inputs.cells import unpacked
from misstep.inputs.files import RecordFile
from misstep.inputs.record import Record, normal_name, quoted
from misstep.solution import Id, Solution
from misstep.text.steps import split_steps

PROBLEM_NAMES = ("problem", "question", "prompt")
_TEXT_NAMES = ("solution", "response", "completion")
_USUAL_NAMES = ("id", *PROBLEM_NAMES, "steps", *_TEXT_NAMES, "messages")
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "model"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool")),
}
_BROKEN_LIST = re.compile(r"""\s*\[\s*["'“‘{].*["'”’}\]]\s*""", re.DOTALL)


@dataclass(frozen=True)
class Fields:
    """The user's names for a record's fields. None means the usual ones."""

    problem_field: str | None = None
    solution_field: str | None = None
    id_field: str | None = None

    def names(self) -> list[str]:
        return [*_USUAL_NAMES, *filter(None, astuple(self))]

    def solution(self, record: Record, position: int, problem: str | None = None) -> Solution:
        """`problem` serves a record that states none."""
        steps = steps_of(self.solution_value(record), record)
        return Solution(self.problem(record, problem), steps, self.id(record, position))

    def id(self, record: Record, position: int) -> Id:
        if self.id_field and self.id_field not in record:
            raise record.missing(f'field "{self.id_field}"', "--id-field")
        value = record.get(self.id_field or "id")
        if value is None or value == "":
            return position
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, list | Mapping):
            raise record.error("the id must be a text or a number.")
        return value if type(value) is int else str(value)

    def problem(self, record: Record, default: str | None = None) -> str:
        names = [self.problem_field] if self.problem_field else [*PROBLEM_NAMES, "messages"]
        values = [record.get(name) for name in names if name in record]
        value = next(filter(None, values), None)
        if value is None and self.solution_field and not self.problem_field:
            value = _chat(record.get(self.solution_field))
        if chat := _chat(value):
            return "\n\n".join(_turns(chat, "user", record))
        if isinstance(value, str):
            return value
        if value is not None:
            raise record.error(f"the problem must be text, not {type(value).__name__}.")
        known = set(map(normal_name, self.names()))
        others = [v for name, v in record.fields.items() if normal_name(name) not in known]
        may_hold_it = self.problem_field or any(isinstance(other, str) for other in others)
        if default is None and not values and may_hold_it:
            raise record.missing("problem text", "--problem-field")
        return default or ""

    def solution_value(self, record: Record) -> Any:
        if self.solution_field:
            if self.solution_field not in record:
                raise record.missing(f'field "{self.solution_field}"', "--solution-field")
            return record.get(self.solution_field)
        if steps := record.get("steps"):
            return steps
        values = {name: record.get(name) for name in _TEXT_NAMES if name in record}
        chat = _chat(record.get("messages"))
        if "messages" in record and (not values or (chat and _turns(chat, "assistant", record))):
            values["messages"] = record.get("messages")
        if not values and "steps" not in record:
            raise record.missing("solution text", "--solution-field")
        # An empty one counts: the reference solution must not stand in for an empty response.
        if len(values) > 1 and len({tuple(steps_of(v, record)) for v in values.values()}) > 1:
            raise record.error(
                f"{quoted(values)} could each be the solution; name one with --solution-field."
            )
        return next(iter(values.values()), None)


def steps_of(value: Any, record: Record) -> list[str]:
    """The steps in a list, a text or a chat."""
    if chat := _chat(value):
        return split_steps(reply_in(chat, record))
    listed = unpacked(value)
    if isinstance(listed, list | tuple) and all(isinstance(step, str) for step in listed):
        return list(listed)
    if isinstance(value, str) and _BROKEN_LIST.fullmatch(value):
        raise record.error('the steps look like a list, but not a valid one. Write ["…", "…"].')
    if value is None or type(value) in (str, int, float):
        return split_steps("" if value is None else str(value))
    raise record.error("the solution must be a text, a list of texts or chat messages.")


def reply_in(chat: list[Any], record: Record) -> str:
    replies = _turns(chat, "assistant", record)
    if len(replies) > 1:
        raise record.error(
            f"the chat has {len(replies)} assistant turns, and a solution is one. "
            "Keep the question and the reply to be checked."
        )
    return "".join(replies)


def _chat(value: Any) -> list[Any] | None:
    value = unpacked(value)
    is_chat = isinstance(value, list) and value and isinstance(value[0], Mapping)
    return value if is_chat and "role" in map(normal_name, value[0]) else None


def _turns(chat: list[Any], role: str, record: Record) -> list[str]:
    turns = []
    for message in (Record(record.where, entry) for entry in chat):
        speaker = normal_name(message.get("role"))
        if speaker not in _ROLES:
            raise record.error(f'a message has the role "{speaker}". Use user and assistant.')
        if _ROLES[speaker] != role:
            continue
        content = message.get("content") or ""
        parts = content if isinstance(content, list) else [content]
        texts: list[Any] = [p.get("text") if isinstance(p, Mapping) else p for p in parts]
        if not all(isinstance(text, str) for text in texts):
            raise record.error(f"a message of the {role} holds something other than text.")
        turns.append("".join(texts))
    return turns


class SolutionFile:
    """The solutions in a file, read anew each time they are iterated."""

    def __init__(self, source: str | Path, fields: Fields, problem: str | None = None) -> None:
        self._records = RecordFile(source, fields.names())
        self._fields = fields
        self._problem = problem
        self._count = sum(1 for _ in self)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Solution]:
        return (solution for solution, _ in self._with_records())

    def _with_records(self) -> Iterator[tuple[Solution, Record]]:
        for position, record in enumerate(self._records):
            solution = self._fields.solution(record, position, self._problem)
            if self._problem and solution.problem != self._problem:
                raise InputError(f"{record.where} states its own problem. Leave out --problem.")
            yield solution, record

    def _rows(self) -> Iterator[dict[str, Any]]:
        """Each solution in the standard layout, followed by its record's other fields."""
        for solution, record in self._with_records():
            used = {
                "id",
                "problem",
                "steps",
                *map(normal_name, filter(None, astuple(self._fields))),
            }
            used.update([] if self._fields.solution_field else [*_TEXT_NAMES, "messages"])
            rest = {k: value for k, value in record.fields.items() if normal_name(k) not in used}
            yield solution.to_dict() | rest


def read_solutions(
    source: str | Path,
    *,
    problem: str | None = None,
    problem_field: str | None = None,
    solution_field: str | None = None,
    id_field: str | None = None,
) -> SolutionFile:
    """The solutions in a JSON Lines, JSON, CSV, TSV, Parquet or text file ("-": standard input).

    The whole file is checked at once. The result has a length and can be iterated repeatedly;
    it holds no solutions in memory. `problem` is for a file that states none.
    """
    return SolutionFile(source, Fields(problem_field, solution_field, id_field), problem)
