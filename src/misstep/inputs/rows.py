"""A record → a row: a problem with its solutions, its reference answer and its label."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

from misstep.answers.finding import final_answer
from misstep.answers.reference import reference_in
from misstep.inputs import layouts
from misstep.inputs.candidates import Candidate, candidate_of, is_steps, scores_in, with_scores
from misstep.inputs.cells import unpacked
from misstep.inputs.chats import as_chat, choices_in, problem_in, turns_of, users_text
from misstep.inputs.fields import Fields
from misstep.inputs.layouts import LIST_NAMES, PROBLEM_NAMES, REASONING_NAMES, TEXT_NAMES, Layout
from misstep.inputs.record import Record, normal_name, quoted
from misstep.runs.format import CUT_OFF
from misstep.solution import Id, Solution
from misstep.text.boxes import last_box
from misstep.text.endings import is_at_the_limit
from misstep.text.prompts import opening_of, users_words

_LONGEST_ERROR = 300
_SUCCESS = (None, 200, "succeeded")


class _Found(NamedTuple):
    """The values of a row that are each a solution."""

    values: list[Any]
    names: list[str]
    """Where they are."""
    are_listed: bool
    """Whether the row lists its solutions, however many, so that each has an id of its own."""


def _says_cut_off(reply: Any) -> bool:
    """Whether an API's reply, or a row, has a field that says so."""
    if not isinstance(reply, Mapping):
        return False
    record = Record("", reply)
    reasons = ("finish_reason", "finishReason", "stop_reason", "incomplete_details.reason")
    return record.get(CUT_OFF) is True or any(is_at_the_limit(record.get(name)) for name in reasons)


@dataclass
class Row:
    """Each part is read when it is asked for, so a record need have only those."""

    record: Record
    position: int = 0
    fields: Fields = field(default_factory=Fields)
    default_problem: str | None = None
    """For a record that states none."""
    is_pool: bool = False
    """Whether candidates are expected, so that any list of texts is taken for them."""

    @cached_property
    def layout(self) -> Layout:
        return layouts.USUAL if self.fields.as_in_format_1 else layouts.layout_of(self.record)

    @property
    def id(self) -> Id:
        name = self._named("id") or self.layout.id or "id"
        value = self.record.get(name)
        if value is None or value == "":
            return self.position
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, list | Mapping):
            raise self.record.error("the id must be a text or a number.")
        return value if type(value) is int else str(value)

    @cached_property
    def problem(self) -> str:
        record, named = self.record, self._named("problem")
        names = [named] if named else [*self.layout.problem.split(), *PROBLEM_NAMES, "messages"]
        own = record.all(self.fields.solution_field) if self.fields.solution_field else []
        if not named and len(own) == 1 and as_chat(own[0]):
            names.append(str(self.fields.solution_field))
        name = next((name for name in names if record.get(name)), None)
        if name is None:
            if self.default_problem is None and self._hides_problem(names):
                raise record.missing("problem text", "--problem-field")
            return self.default_problem or ""
        value = record.get(name)
        if self.layout.has_raw_prompt and not named:
            asked = turns_of(as_chat(value) or [], record, "user")
            return asked[-1].text if asked else users_words(str(value))
        if chat := as_chat(value):
            if self.fields.as_in_format_1:
                return users_text(chat, record)
            is_whole = name in (
                "messages",
                self.fields.solution_field,
                *self.layout.solutions.split(),
            )
            ends_with_reply = is_whole and (name != "messages" or self._reply_is_in_messages())
            return problem_in(chat, record, holds_the_solution=ends_with_reply)
        if not isinstance(value, str):
            raise record.error(f"the problem must be text, not {type(value).__name__}.")
        context = record.get(self.layout.context) if self.layout.context and not named else None
        return f"{value}\n\n{context}" if context else value

    def _reply_is_in_messages(self) -> bool:
        if self.fields.solution_field:
            return normal_name(self.fields.solution_field) == "messages"
        others = ("steps", *TEXT_NAMES, *LIST_NAMES, *self.layout.solutions.split())
        return not any(name in self.record for name in others)

    def _hides_problem(self, names: list[str]) -> bool:
        """Whether a record without the usual names has other text, which may be the problem."""
        if self.layout.may_lack_problem or any(name in self.record for name in names):
            return False
        known = ["id", *layouts.SOLUTION_NAMES, *layouts.ANSWER_NAMES, *REASONING_NAMES]
        used = set(map(normal_name, [*known, *self.fields.given()]))
        return any(
            isinstance(value, str) and normal_name(name) not in used
            for name, value in self.record.fields.items()
        )

    @cached_property
    def answer(self) -> str | None:
        """The reference."""
        if self.fields.as_in_format_1:
            return reference_in(self.record.get(*layouts.FORMAT_1_ANSWER_NAMES), from_prose=False)
        if named := self._named("answer"):
            if isinstance(self.record.get(named), Mapping):
                raise self.record.error(f'"{named}" holds further fields. Give the path to one.')
            return reference_in(self.record.with_plain_number(named))
        if (index := self.record.get(*self.layout.answer_index.split())) is not None:
            entry = f"{self.layout.answer}.{index}"
            return reference_in(self.record.get(f"{entry}.0", entry))
        own = normal_name(self.fields.solution_field or self.layout.solutions)
        names = [n for n in (*self.layout.answer.split(), *layouts.ANSWER_NAMES) if n != own]
        references = (reference_in(self.record.with_plain_number(name)) for name in names)
        reference = next(filter(None, references), None) or self._in_reference_solution()
        choices = self.record.get("choices", "doc.choices")
        is_index = is_steps(choices) and type(self.record.get(*names)) is int
        letters = (
            dict(zip(map(str, range(len(choices))), ascii_uppercase, strict=False))
            if is_index
            else {}
        )
        return reference and letters.get(reference, reference)

    @property
    def has_answer_field(self) -> bool:
        """Whether the row has a place for a reference, which may be blank."""
        names = [self.fields.answer_field] if self.fields.answer_field else layouts.ANSWER_NAMES
        return any(name in self.record for name in (*names, *self.layout.answer.split()))

    def _in_reference_solution(self) -> str | None:
        """Where something else is judged, `solution` is the data set's own."""
        worked, named = self.record.get("solution"), self.fields.solution_field
        if not isinstance(worked, str):
            return None
        if named:
            return None if normal_name(named) == "solution" else last_box(worked)
        if not self._listed_name():
            return None
        return reference_in(worked) if len(worked.split()) == 1 else final_answer(worked)

    def label(self, solution: Solution) -> int:
        """The first wrong step, counted from 0, or -1."""
        name, first = self._named("label") or "label", self.fields.labels_from
        if name not in self.record:
            raise self.record.missing('"label"', "--label-field")
        if self.fields.part != "all" and solution.answer_starts is not None:
            raise self.record.error("its label counts all the steps. Leave out --part.")
        if str(self.record.get(name)).strip().lower() in ("none", "null", "nan", ""):
            return -1
        given, count = self.record.integer(name), len(solution.steps)
        label = -1 if given == -1 else given - first
        if label < -1 or label >= count > 0:
            advice = "" if first else " For labels that count from 1, give --labels-from 1."
            raise self.record.error(
                f"the label is {given}, but there are {count} steps. A label counts from {first}, "
                f"and is -1 or null for a solution without an error.{advice}"
            )
        return label

    @property
    def data_set(self) -> str | None:
        return None if (name := self.record.get("set")) is None else str(name)

    @property
    def lists_solutions(self) -> bool:
        return not self._failure and self._found.are_listed

    @property
    def _failure(self) -> str | None:
        """Why a model's server gave no reply for this row."""
        error = self.record.get(*self.layout.error.split())
        status = self.record.get(*self.layout.status.split())
        error = error or (None if status in _SUCCESS else status)
        message = error.get("message", error) if isinstance(error, Mapping) else error
        return f"its request failed: {str(message)[:_LONGEST_ERROR]}" if error else None

    @property
    def description(self) -> str:
        """For the user, once the row has been read. Empty for the usual layout."""
        found = vars(self).get("_found")
        if found and not self.layout.name and not found.are_listed and self._reasoning().strip():
            return "solutions after their reasoning, which --part answer leaves out"
        if found is None or not (self.layout.name or found.are_listed):
            return self.layout.name
        what = "several solutions" if found.are_listed else "the solution"
        return f"{self.layout.name or 'a pool'}, with {what} in {quoted(found.names)}"

    def solution(self) -> Solution:
        """For a reader that needs one solution a row."""
        if self.lists_solutions and "solution" in self.record and not self.fields.solution_field:
            return replace(self, fields=replace(self.fields, solution_field="solution")).solution()
        candidate, *others = self.candidates() or [Candidate([], "")]
        if others:
            raise self.record.error(
                f"{quoted(self._found.names)} holds several solutions, and one is needed here. "
                "Name it with --solution-field, or read the list as its steps with --no-many."
            )
        return candidate.solution(self.problem, self.id)

    def candidates(self, *, scored: bool = False) -> list[Candidate]:
        """Its one solution, or those that it lists. With `scored`, as its scores divide them."""
        record = self.record
        if self._failure:
            return [Candidate([], "", fault=self._failure)]
        values, _, are_listed = self._found
        if not are_listed:
            candidate = self._candidate(values[0], record, self._reasoning(), 0)
            scores = scores_in(record) if scored else None
            return [with_scores(candidate, scores, record, self.fields).only(self.fields.part)]
        scores = (scored and unpacked(record.get("scores", "pred_score"))) or [None] * len(values)
        if not isinstance(scores, list) or len(scores) != len(values):
            raise record.error(f"the scores do not match the {len(values)} candidates.")
        return [
            self._listed(value, score, number, scored).only(self.fields.part)
            for number, (value, score) in enumerate(zip(values, scores, strict=True))
        ]

    def _candidate(self, value: Any, record: Record, reasoning: str, number: int) -> Candidate:
        if self.layout.has_raw_prompt and isinstance(value, str):
            value = opening_of(self.record.get(self.layout.problem)) + value
        candidate = candidate_of(value, record, self.fields, reasoning)
        listed = self.record.get(f"finish_reasons.{number}", f"finish_reason.{number}")
        is_unfinished_path = "search" in self.record and self.record.get("finished") is False
        is_said = _says_cut_off(value) or _says_cut_off(self.record.fields)
        return replace(
            candidate, met_the_limit=is_said or is_at_the_limit(listed) or is_unfinished_path
        )

    def _listed_reasoning(self, number: int) -> str:
        return str(
            self.record.get(f"{self.layout.reasoning or 'reasoning_content'}.{number}") or ""
        )

    def _reasoning(self) -> str:
        """From a field of its own. A label counts the solution's steps alone."""
        if "label" in self.record or self.fields.label_field or self.fields.as_in_format_1:
            return ""
        judged = normal_name(self._found.names[0]) if self._found.names else ""
        # Beside a data set's "solution", "reasoning" is as often a grader's note.
        names = [
            n for n in REASONING_NAMES if n != judged and (n, judged) != ("reasoning", "solution")
        ]
        return (
            text if isinstance(text := self.record.get(*names), str) else self._listed_reasoning(0)
        )

    def _listed(self, value: Any, score: Any, number: int, scored: bool) -> Candidate:
        is_record = isinstance(value, Mapping)
        inner = Record(f"{self.record.where}, candidate {number}", value if is_record else {})
        if is_record and "text" not in inner and (as_chat(value) is None or "steps" in inner):
            usual = replace(self.fields, solution_field=None, many=False, part="all")
            [candidate] = Row(inner, fields=usual).candidates()
        else:
            reasoning = str(inner.get(*REASONING_NAMES) or self._listed_reasoning(number))
            written = inner.get("text") if "text" in inner else value
            candidate = self._candidate(written, inner, reasoning, number)
        candidate = replace(candidate, met_the_limit=True) if _says_cut_off(value) else candidate
        # Qwen's evaluation wraps an outcome score in a list.
        if "pred_score" in self.record and isinstance(score, list) and len(score) == 1:
            [score] = score
        return with_scores(
            candidate, scores_in(inner, score) if scored else None, inner, self.fields
        )

    def metadata(self) -> dict[str, Any]:
        """The user's own columns: those that gave neither the id, the problem nor the solution."""
        named = (self.fields.problem_field, self.fields.solution_field, self.fields.id_field)
        used = {"id", "problem", "steps", "answer_starts", *map(normal_name, filter(None, named))}
        if self.lists_solutions:
            used.update(map(normal_name, self._found.names))
        if not self.fields.solution_field:
            used.update([*TEXT_NAMES, "messages"] if not self.lists_solutions else [])
        return {k: value for k, value in self.record.fields.items() if normal_name(k) not in used}

    def _named(self, part: str) -> str | None:
        """The field that the user has named for a part, which the record must then have."""
        name: str | None = getattr(self.fields, f"{part}_field")
        may_lack_it = part == "problem" and self.default_problem is not None
        if name and name not in self.record and not may_lack_it:
            raise self.record.missing(f'field "{name}"', f"--{part}-field")
        return name

    @cached_property
    def _found(self) -> _Found:
        record = self.record
        if named := self._named("solution"):
            return self._at([named])
        if name := self._listed_name():
            return self._at([name])
        if self.layout.solutions:
            paths = (layouts.present(record, path) for path in self.layout.solutions.split())
            return self._at([path for path in paths if path], as_laid_out=True)
        if self.is_pool and record.get("candidates") is not None:
            raise record.error('"candidates" must be a list.')
        if record.get("steps"):
            return self._at(["steps"])
        names = [name for name in TEXT_NAMES if name in record]
        chat = as_chat(record.get("messages"))
        if "messages" in record and (not names or (chat and turns_of(chat, record, "assistant"))):
            names.append("messages")
        if not names and "steps" not in record:
            missing = record.missing("solution text", "--solution-field")
            if self.layout.name:
                raise type(missing)(
                    f"{missing} This looks like {self.layout.name}, for misstep sample."
                )
            raise missing
        # An empty one counts: the reference solution must not stand in for an empty response.
        versions = (candidate_of(record.get(name), record, self.fields).steps for name in names)
        if len(names) > 1 and len(set(map(tuple, versions))) > 1:
            raise record.error(
                f"{quoted(names)} could each be the solution; name one with --solution-field."
            )
        return self._at(names[:1] or ["steps"])

    def _listed_name(self) -> str | None:
        """The list that has the row's solutions. Beside one, `solution` is the reference."""
        record = self.record
        name = next((n for n in LIST_NAMES if isinstance(unpacked(record.get(n)), list)), None)
        if name is None or self.is_pool:
            return name
        if record.get("steps") or self.fields.as_in_format_1:
            return None
        if name == "code":
            return name if "gt" in record else None  # Only Qwen's evaluation calls them so.
        return None if record.get("response", "completion") else name

    def _at(self, paths: list[str], *, as_laid_out: bool = False) -> _Found:
        values = [
            each for path in paths for value in self.record.all(path) for each in choices_in(value)
        ]
        if len(values) != 1:
            return _Found(values or [None], paths, are_listed=bool(values))
        listed, name = unpacked(values[0]), normal_name(paths[0].rpartition(".")[2])
        if not isinstance(listed, list) or as_chat(listed):
            return _Found(values, paths, are_listed=False)
        are_lists = bool(listed) and all(isinstance(each, list) for each in listed)
        if name == "*" and as_laid_out:
            raise self.record.error(f'"{paths[0]}" holds no generated text.')
        if are_lists or self._is_many(name, as_laid_out):
            return _Found(listed, paths, are_listed=True)
        is_one_text = is_steps(listed) and len(listed) == 1 and name not in ("steps", "completions")
        return _Found(
            listed if is_one_text and not self.fields.as_in_format_1 else values, paths, False
        )

    def _is_many(self, name: str, as_laid_out: bool) -> bool:
        if self.fields.many is not None:
            return self.fields.many
        if self.is_pool and not as_laid_out:
            return name in LIST_NAMES or bool(self.fields.solution_field)
        # In TRL's stepwise layout and in PRM800K's, these lists are steps.
        are_steps = (
            name == "completions" and "labels" in self.record
        ) or "next_response" in self.record
        return name in LIST_NAMES and not are_steps and not self.fields.as_in_format_1
