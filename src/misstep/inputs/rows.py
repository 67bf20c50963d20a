"""A record → a row: a problem with its solutions, its reference answer and its label."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from misstep.errors import InputError
from misstep.inputs import layouts
from misstep.inputs.agents.assembly import Surroundings
from misstep.inputs.candidates import Candidate, candidate_of, scores_in, with_scores
from misstep.inputs.cells import unpacked
from misstep.inputs.chats import as_chat, problem_in, turns_of
from misstep.inputs.fields import Fields
from misstep.inputs.layouts.base import Layout
from misstep.inputs.layouts.data_sets import PAIRS
from misstep.inputs.layouts.names import LIST_NAMES, PROBLEM_NAMES, REASONING_NAMES, TEXT_NAMES
from misstep.inputs.layouts.roles import Found, Roles
from misstep.inputs.record import Record, normal_name, quoted
from misstep.solution import Id, Solution
from misstep.text.endings import is_at_the_limit
from misstep.text.prompts import opening_of, users_words
from misstep.trajectory import is_stored_trajectory

_LONGEST_ERROR = 300
_HISTORIES = ("messages", "input")
"""The replies in such a field are the model's own. In another prompt, they are examples."""
_SUCCESS = (None, 200, "succeeded")


def _says_cut_off(reply: Any) -> bool:
    """Whether an API's reply, or a row, has a field that says so."""
    if not isinstance(reply, Mapping):
        return False
    record = Record("", reply)
    reasons = ("finish_reason", "finishReason", "stop_reason", "incomplete_details.reason")
    return record.get("cut_off") is True or any(
        is_at_the_limit(record.get(name)) for name in reasons
    )


def _may_be_a_chat(value: Any) -> bool:
    return isinstance(value, Mapping) or as_chat(value) is not None


def _shared_messages(sides: list[Any]) -> int:
    """How many messages begin all of these chats, before the last."""
    places = zip(*((as_chat(side) or [])[:-1] for side in sides), strict=False)
    return len(list(takewhile(lambda same: same.count(same[0]) == len(same) > 1, places)))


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
    is_problem: bool = False
    """Whether it only poses a problem, so that a chat counts up to its last question."""
    leaves_out_turns: bool = field(default=False, init=False)
    """Whether a chat that has been read has earlier replies, and the user has not chosen."""

    @cached_property
    def layout(self) -> Layout:
        return layouts.layout_of(self.record)

    @property
    def id(self) -> Id:
        name = self._roles.named("id") or self.layout.id or "id"
        value = self.record.get(name)
        if value is None or value == "":
            return self.position
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, list | Mapping):
            raise self.record.error("the id must be a text or a number.")
        return value if type(value) is int else str(value)

    @cached_property
    def _problem_names(self) -> list[str]:
        if named := self.fields.problem_field:
            return [
                named if self.default_problem is not None else str(self._roles.named("problem"))
            ]
        names = [*self.layout.problem.split(), *PROBLEM_NAMES, "messages"]
        own = self.record.all(self.fields.solution_field) if self.fields.solution_field else []
        is_a_chat = len(own) == 1 and as_chat(own[0])
        return [*names, str(self.fields.solution_field)] if is_a_chat else names

    @cached_property
    def _problem_name(self) -> str | None:
        return next((name for name in self._problem_names if self.record.get(name)), None)

    @cached_property
    def problem(self) -> str:
        if (run := next(filter(None, self._runs), None)) and not self._states_a_problem:
            return run.problem or self.default_problem or ""
        record, name, named = self.record, self._problem_name, self.fields.problem_field
        if name is None:
            if self.default_problem is None and self._hides_problem(self._problem_names):
                raise record.missing("problem text", "`problem_field`")
            return self.default_problem or ""
        value = record.get(name)
        if self.layout.has_raw_prompt and not named:
            asked = turns_of(as_chat(value) or [], record, "user")
            return asked[-1].text if asked else users_words(str(value))
        if chat := as_chat(value):
            is_whole = name in (
                "messages",
                self.fields.solution_field,
                *self.layout.solutions.split(),
            )
            ends_with_reply = is_whole and (name != "messages" or self._reply_is_in_messages())
            return problem_in(
                chat, record, holds_the_solution=ends_with_reply and not self.is_problem
            )
        if not isinstance(value, str):
            raise record.error(f"the problem must be text, not {type(value).__name__}.")
        context = record.get(self.layout.context) if self.layout.context and not named else None
        return f"{value}\n\n{context}" if context else value

    @property
    def _states_a_problem(self) -> bool:
        """Whether it has one as a text, beside any chat."""
        value = self.record.get(self._problem_name) if self._problem_name else None
        return isinstance(value, str) and as_chat(value) is None

    @cached_property
    def _runs(self) -> list[Solution | None]:
        """For each of its solutions, the trajectory, if that solution is read as one."""
        try:
            values, names, are_listed = self._found
        except InputError:
            return []  # A row need have a solution only if one is asked for.
        turns, name = self.fields.turns, self._problem_name
        prompt = self.record.get(name) if name and name not in names else self.default_problem
        if turns == "last" or not (as_chat(prompt) or any(map(_may_be_a_chat, values))):
            return []
        layout = self.layout._replace(transcript="") if self.fields.solution_field else self.layout
        is_history = not are_listed and (
            turns == "all" or str(name).rpartition(".")[2] in _HISTORIES
        )
        shared = _shared_messages(values) if self.layout is PAIRS else 0
        surroundings = Surroundings(self.record, layout, prompt, is_history, shared)
        runs: list[Solution | None] = []
        for transcript in map(surroundings.transcript, values):
            if transcript and transcript.is_trajectory(turns):
                runs.append(transcript.solution(self.fields.part))
            else:
                self.leaves_out_turns |= bool(transcript and transcript.replies > 1)
                runs.append(None)
        return runs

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

    @property
    def answer(self) -> str | None:
        """The reference."""
        return self._roles.reference.answer

    @cached_property
    def references(self) -> dict[str, str]:
        """Those that a critic may be shown, under the names that a Solution has for them."""
        return self._roles.shown()

    @property
    def has_answer_field(self) -> bool:
        """Whether the row has a place for a reference, which may be blank."""
        names = [self.fields.answer_field] if self.fields.answer_field else layouts.ANSWER_NAMES
        return any(name in self.record for name in (*names, *self.layout.answer.split()))

    @cached_property
    def _label_name(self) -> str:
        return self._roles.named("label") or "label"

    @property
    def has_blank_label(self) -> bool:
        return str(self.record.get(self._label_name)).strip().lower() in ("none", "null", "nan", "")

    def label(self, solution: Solution) -> int:
        """The first wrong step, counted from 0, or -1."""
        name, first = self._label_name, self.fields.labels_from
        if name not in self.record:
            raise self.record.missing('"label"', "`label_field`")
        if self.fields.part != "all" and solution.answer_starts is not None:
            raise self.record.error("its label counts all the steps. Leave out `part`.")
        if self.has_blank_label:
            return -1
        given, count = self.record.integer(name), len(solution.steps)
        label = -1 if given == -1 else given - first
        if label < -1 or label >= count > 0:
            advice = "" if first else " For labels that count from 1, give `labels_from=1`."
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
        found: Found | None = vars(self._roles).get("solutions")
        if found is None:
            return self.layout.name
        if any(vars(self).get("_runs", [])):
            return f"{self.layout.name or 'trajectories'}, with a step for each turn of the agent"
        choice = self._roles.choice(self._problem_name or "")
        if self.layout.name or found.are_listed or choice:
            what = "several solutions" if found.are_listed else "the solution"
            kind = self.layout.name or ("a pool" if found.are_listed else "rows")
            return f"{kind}, with {what} in {quoted(found.names)}{choice}"
        has_reasoning = self._reasoning().strip()
        return (
            "solutions after their reasoning, which --part answer leaves out"
            if has_reasoning
            else ""
        )

    @property
    def solution_names(self) -> list[str]:
        """The fields that hold the solutions."""
        return self._found.names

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
        if run := self._run(number):
            candidate = Candidate.of_an_agent(run)
        else:
            candidate = candidate_of(value, record, self.fields, reasoning)
        listed = self.record.get(f"finish_reasons.{number}", f"finish_reason.{number}")
        is_unfinished_path = "search" in self.record and self.record.get("finished") is False
        is_said = _says_cut_off(value) or _says_cut_off(self.record.fields)
        return replace(
            candidate, met_the_limit=is_said or is_at_the_limit(listed) or is_unfinished_path
        )

    def _run(self, number: int) -> Solution | None:
        return self._runs[number] if self._runs else None

    def _listed_reasoning(self, number: int) -> str:
        return str(
            self.record.get(f"{self.layout.reasoning or 'reasoning_content'}.{number}") or ""
        )

    def _reasoning(self) -> str:
        """From a field of its own. A label counts the solution's steps alone."""
        if "label" in self.record or self.fields.label_field:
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
        is_a_row = (
            is_record and "text" not in inner and (as_chat(value) is None or "steps" in inner)
        )
        if is_a_row and not self._run(number):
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

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """The user's own columns: those that gave neither the id, the problem nor the solution."""
        named = (self.fields.problem_field, self.fields.solution_field, self.fields.id_field)
        used = {"id", "problem", "steps", "answer_starts", *map(normal_name, filter(None, named))}
        if is_stored_trajectory(self.record.get("trajectory")):
            used.add("trajectory")
        if self.lists_solutions:
            used.update(map(normal_name, self._found.names))
        if not self.fields.solution_field:
            used.update([*TEXT_NAMES, "messages"] if not self.lists_solutions else [])
        return {k: value for k, value in self.record.as_given.items() if normal_name(k) not in used}

    @cached_property
    def _roles(self) -> Roles:
        return Roles(self.record, self.fields, self.layout, self.is_pool)

    @property
    def _found(self) -> Found:
        return self._roles.solutions
