"""Which columns of a record hold the solution to judge, and which the reference.

The solution is the first of these that a record has:

1. the field that the user has named;
2. a list of solutions, such as `generations`;
3. the place where a known layout has it, such as `output` or `prediction`;
4. `steps`;
5. `solution`, `response`, `completion` or `messages`. Data sets use each of these names for their
   own worked solution too, so two that differ are refused.

A model's text beside another that differs is refused too, and a brief one, such as "391" or "B",
gives way to a worked one. Beside any of the first three, `solution` is the data set's own, and so a
reference.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

from misstep.answers.finding import final_statement
from misstep.answers.marks import has_mark
from misstep.answers.reference import reference_in
from misstep.inputs import layouts
from misstep.inputs.candidates import candidate_of, is_steps
from misstep.inputs.cells import unpacked
from misstep.inputs.chats import as_chat, choices_in, turns_of
from misstep.inputs.fields import Fields
from misstep.inputs.layouts.base import Layout
from misstep.inputs.layouts.names import (
    ANSWER_NAMES,
    LIST_NAMES,
    OUTPUT_NAMES,
    PROBLEM_NAMES,
    TEXT_NAMES,
)
from misstep.inputs.record import Record, normal_name, quoted

_WORKED_REFERENCES = ("solution", "reference_solution")
_BARE_VALUE = re.compile(r"(?=.*\d)(?!.*[^\W\d]{3,} )[^\n=]{1,40}")
_BRIEF = re.compile(r"(?!.*\d ?=)(?=.{1,40}$)\S+(?: \S+){0,2}")


class Found(NamedTuple):
    """The values of a record that are each a solution."""

    values: list[Any]
    names: list[str]
    """Where they are."""
    are_listed: bool
    """Whether the record lists its solutions, however many, so that each has an id of its own."""


class Reference(NamedTuple):
    answer: str | None = None
    name: str = ""
    """Where it is."""


@dataclass
class Roles:
    record: Record
    fields: Fields
    layout: Layout
    is_pool: bool
    """Whether candidates are expected, so that any list of texts is taken for them."""

    def named(self, part: str) -> str | None:
        """The field that the user has named for a part, which the record must then have."""
        name: str | None = getattr(self.fields, f"{part}_field")
        if name and name not in self.record:
            raise self.record.missing(f'field "{name}"', f"--{part}-field")
        return name

    @cached_property
    def solutions(self) -> Found:
        record = self.record
        if name := self.named("solution") or self._listed_name():
            return self._at([name])
        if self.layout.solutions:
            paths = (layouts.present(record, path) for path in self.layout.solutions.split())
            found = self._at([path for path in paths if path], as_laid_out=True)
            return found if self.layout.is_certain else self._among_its_rivals(found)
        if self.is_pool and record.get("candidates") is not None:
            raise record.error('"candidates" must be a list.')
        if layouts.has_steps(record):
            return self._at(["steps"])
        return self._among_its_rivals(self._at([self._text_name()]))

    def _among_its_rivals(self, found: Found) -> Found:
        record, own = self.record, found.values[0]
        if found.are_listed:
            return found
        texts = {name: record.get(name) for name in ("response", "completion", *OUTPUT_NAMES)}
        rivals = [name for name, text in texts.items() if _is_worked(text) and text != own]
        if len(rivals) == 1 and _is_brief(own):
            return self._at(rivals)
        # A brief text beside a worked solution may as well be the answer that was read from it.
        if _is_brief(own) and _is_worked(record.get("solution")):
            rivals = ["solution", *rivals]
        if rivals and isinstance(own, str | int | float):
            raise self._ambiguous([*rivals, *found.names])
        return found

    def _text_name(self) -> str:
        record = self.record
        names = [name for name in TEXT_NAMES if name in record]
        chat = as_chat(record.get("messages"))
        if "messages" in record and (not names or (chat and turns_of(chat, record, "assistant"))):
            names.append("messages")
        if not names and ("steps" not in record or record.get("steps")):
            missing = record.missing("solution text", "`solution_field`")
            looks_like = f" This looks like {self.layout.name}, for misstep sample."
            raise type(missing)(f"{missing}{looks_like}") if self.layout.name else missing
        # An empty one counts: the reference solution must not stand in for an empty response.
        versions = (candidate_of(record.get(name), record, self.fields).steps for name in names)
        if len(names) > 1 and len(set(map(tuple, versions))) > 1:
            if names[0] != "solution" or len(names) > 2 or not _is_bare(record.get("solution")):
                raise self._ambiguous(names)
            return names[1]
        return names[0] if names else "steps"

    def _ambiguous(self, names: list[str]) -> Exception:
        return self.record.error(
            f"{quoted(names)} could each be the solution; name one with `solution_field`."
        )

    def _listed_name(self) -> str | None:
        record = self.record
        name = next((n for n in LIST_NAMES if isinstance(unpacked(record.get(n)), list)), None)
        if name is None or self.is_pool:
            return name
        if layouts.has_steps(record):
            return None
        if name == "code":
            return name if "gt" in record else None  # Only Qwen's evaluation calls them so.
        return None if record.get("response", "completion") else name

    def _at(self, paths: list[str], *, as_laid_out: bool = False) -> Found:
        values = [
            each for path in paths for value in self.record.all(path) for each in choices_in(value)
        ]
        if len(values) != 1:
            return Found(values or [None], paths, are_listed=bool(values))
        listed, name = unpacked(values[0]), normal_name(paths[0].rpartition(".")[2])
        if not isinstance(listed, list) or as_chat(listed):
            return Found(values, paths, are_listed=False)
        if name == "*" and as_laid_out:
            raise self.record.error(f'"{paths[0]}" holds no generated text.')
        are_lists = bool(listed) and all(isinstance(each, list) for each in listed)
        if are_lists or self._is_many(name, as_laid_out):
            return Found(listed, paths, are_listed=True)
        is_one_text = is_steps(listed) and len(listed) == 1 and name not in ("steps", "completions")
        return Found(listed if is_one_text else values, paths, False)

    def _is_many(self, name: str, as_laid_out: bool) -> bool:
        if self.fields.many is not None:
            return self.fields.many
        if self.is_pool and not as_laid_out:
            return name in LIST_NAMES or bool(self.fields.solution_field)
        # In TRL's stepwise layout and in PRM800K's, these lists are steps.
        are_steps = (
            name == "completions" and "labels" in self.record
        ) or "next_response" in self.record
        return name in LIST_NAMES and not are_steps

    @cached_property
    def reference(self) -> Reference:
        record = self.record
        if named := self.named("answer"):
            if isinstance(record.get(named), Mapping):
                raise record.error(f'"{named}" holds further fields. Give the path to one.')
            return Reference(reference_in(record.with_plain_number(named)), named)
        if (index := record.get(*self.layout.answer_index.split())) is not None:
            entry = f"{self.layout.answer}.{index}"
            return Reference(reference_in(record.get(f"{entry}.0", entry)), self.layout.answer)
        for name in self._answer_names():
            if answer := reference_in(record.with_plain_number(name)):
                return Reference(self._as_a_choice(answer, record.get(name)), name)
        for name in self._worked_names():
            if answer := _worked_out(record.get(name)):
                return Reference(answer, name)
        return Reference()

    def shown(self) -> dict[str, str]:
        """The references for a critic, in the row's own words. No answer is guessed from prose."""
        name, answer = self.reference.name, self.reference.answer
        written = text if isinstance(text := name and self.record.get(name), str) else ""
        worked = self._worked_reference.answer
        is_marked = has_mark(written) or "####" in written.rstrip().rpartition("\n")[2]
        if name in self._worked_names():
            answer = answer if is_marked or not (worked or _is_worked(written)) else None
        elif not is_marked:
            answer = written or answer
        elif not _is_brief(written):
            worked = worked or written
        given = {"reference_answer": answer, "reference_solution": worked}
        return {part: text for part, text in given.items() if text}

    @cached_property
    def _worked_reference(self) -> Reference:
        """A right solution. It is never the one that is judged, however that is cut."""
        for name in sorted(self._worked_names(), key=lambda name: name == "solution"):
            value = self.record.get(name)
            if name == self.fields.reference_field and (
                as_chat(value) or isinstance(value, Mapping)
            ):
                raise self.record.error(f'"{name}" holds further fields. Give the path to one.')
            text = _joined(value)
            is_judged = text.split() in (_joined(each).split() for each in self.solutions.values)
            is_only_the_answer = name == "solution" and text.isascii() and _is_brief(text)
            if (
                text.strip()
                and not is_only_the_answer
                and not (is_judged and len(self.solutions.values) == 1)
            ):
                return Reference(text, name)
        return Reference()

    def _answer_names(self) -> list[str]:
        own = normal_name(self.fields.solution_field or self.layout.solutions)
        names = dict.fromkeys([*self.layout.answer.split(), *ANSWER_NAMES])
        return [name for name in names if name != own and name in self.record]

    def _as_a_choice(self, answer: str, value: Any) -> str:
        """Beside a list of choices, a whole number is the index of the right one."""
        choices = self.record.get("choices", "doc.choices")
        letters = ascii_uppercase[: len(choices)] if is_steps(choices) else ""
        return letters[value] if type(value) is int and 0 <= value < len(letters) else answer

    def _worked_names(self) -> list[str]:
        """The fields with the data set's own solution. Steps are only that solution, cut up."""
        if named := self.named("reference"):
            return [named]
        names = [name for name in _WORKED_REFERENCES if name in self.record]
        judged = list(map(normal_name, self.solutions.names)) if names else []
        own = self.record.get("solution")
        is_another_text = _is_bare(own) and self.solutions.values != [[str(own)]]
        are_its_steps = judged == ["steps"] and not (self.solutions.are_listed or is_another_text)
        is_the_judged = "solution" in judged or are_its_steps
        return [
            name
            for name in names
            if name not in judged and not (is_the_judged and name == "solution")
        ]

    def choice(self, problem_name: str) -> str:
        """For the user: the roles that were chosen, if the record had other candidates for one."""
        record, worked = self.record, self._worked_reference.name
        used = {problem_name, self.reference.name, worked, *self.solutions.names}
        used = {normal_name(name.partition(".")[0]) for name in used}
        rivals = (
            *PROBLEM_NAMES,
            "steps",
            *TEXT_NAMES,
            *OUTPUT_NAMES,
            *("pred", "outputs"),
            *self._answer_names(),
        )
        unused = [
            n for n in dict.fromkeys(rivals) if n.partition(".")[0] not in used and n in record
        ]
        if not unused and not worked and self.reference.name not in _WORKED_REFERENCES:
            return ""
        roles = {"problem": problem_name, "reference": self.reference.name}
        roles |= {"worked reference": worked} if worked != self.reference.name else {}
        told = "".join(f', the {role} in "{name}"' for role, name in roles.items() if name)
        return told + (f", and nothing in {quoted(unused)}" if unused else "")


def _joined(value: Any) -> str:
    """A text, or a list of steps as one."""
    if is_steps(steps := unpacked(value)):
        return "\n\n".join(steps)
    return "" if value is None or isinstance(value, list | Mapping) else str(value)


def _is_bare(value: Any) -> bool:
    """Whether it is a value alone, with no sentence and no calculation."""
    return type(value) in (int, float) or _is_text_like(_BARE_VALUE, value)


def _is_brief(value: Any) -> bool:
    """Whether it is an answer or a grade, such as "B", "x = 381" or true, and shows no work."""
    return isinstance(value, int | float) or _is_text_like(_BRIEF, value)


def _is_text_like(pattern: re.Pattern[str], value: Any) -> bool:
    is_text = isinstance(value, str) and not isinstance(unpacked(value), list)
    return is_text and bool(pattern.fullmatch(value.strip()))


def _is_worked(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not _is_brief(value)


def _worked_out(value: Any) -> str | None:
    if _is_bare(value) or (isinstance(value, str) and len(value.split()) == 1):
        return reference_in(value)
    statement = final_statement(value, "") if isinstance(value, str) else None
    return statement.with_unit if statement else None
