"""A verdict: what every verifier returns for a solution."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, NoReturn, Self, TypeVar

from misstep.errors import InputError
from misstep.solution import Id, Solution

DEFAULT_THRESHOLD = 0.5

V = TypeVar("V", bound="Verdict")


def _each(kind: type) -> Callable[[Any], Any]:
    return lambda values: [None if value is None else kind(value) for value in values]


_NUMERIC: dict[str, Callable[[Any], Any]] = {
    "first_error": int,
    "stopped_at": int,
    "scores": _each(float),
    "passed": _each(bool),
    "redundancy": _each(float),
    "redundant": _each(bool),
    "outcome": float,
    "agreement": float,
}


@dataclass(frozen=True)
class Finding:
    """A remark on one step. `span` is a range of characters in that step.

    The `kind` of an error is "calculation", "logic", "concept", "completeness", "misreading" (of
    the problem) or "tool".
    """

    step: int
    message: str
    span: tuple[int, int] | None = None
    rule: str | None = None
    kind: str | None = None

    @property
    def worded(self) -> str:
        """The message after its kind. That of a checker's rule shows the kind by itself."""
        return f"{self.kind}: {self.message}" if self.kind and not self.rule else self.message

    def to_dict(self) -> dict[str, Any]:
        span = list(self.span) if self.span else None
        entries = {"step": self.step, "span": span, "message": self.message}
        entries |= {"rule": self.rule, "kind": self.kind}
        return {name: value for name, value in entries.items() if value is not None}

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Self:
        span = entries.get("span")
        span = (int(span[0]), int(span[1])) if span else None
        rule, kind = entries.get("rule"), entries.get("kind")
        return cls(int(entries["step"]), str(entries["message"]), span, rule, kind)


class RowIndex(NamedTuple):
    """A row's label in the index of a DataFrame, and the names of that index's levels."""

    label: Hashable
    names: tuple[Hashable, ...]


@dataclass(frozen=True, kw_only=True)
class _Judgement:
    """What every verifier says about the steps."""

    id: Id | None = None
    status: Literal["judged", "unjudged"] = "judged"
    first_error: int | None = None
    scores: list[float | None]
    findings: list[Finding] = field(default_factory=list)
    reason: str | None = None
    transient: bool | None = None
    """True if a request failed in transit. A resumed run judges such a solution again."""
    notes: list[Finding] | None = None
    passed: list[bool] | None = None
    """Each step's decision, where that is not simply "the score is above 0.5"."""
    redundancy: list[float | None] | None = None
    redundant: list[bool] | None = None
    """Each step's decision, where that is not simply "the redundancy is above 0.5"."""
    outcome: float | None = None


@dataclass(frozen=True, kw_only=True)
class _FromACritic:
    """What a language model wrote, and what its replies cost."""

    critiques: list[str] | None = None
    reasoning: list[str] | None = None
    agreement: float | None = None
    with_reference: bool | None = None
    """True if the critic was shown the reference."""
    usage: dict[str, int] | None = None
    """Counts of a language model's tokens and replies, and of what a cascade's members did."""


@dataclass(frozen=True, kw_only=True)
class _FromGrading:
    """What misstep itself reads from the solution. No verifier sets these."""

    answer_starts: int | None = None
    """In a reasoning trace, the index of the first step after the reasoning."""
    step_messages: list[int] | None = None
    """In a trajectory, each step's index among the row's messages."""
    first_error_message: int | None = None
    """That index for the first error, if there is one."""
    final_answer: str | None = None
    """The final answer that the solution states, as it is written there."""
    answer_correct: bool | None = None
    """Whether the final answer equals the reference. It never changes `first_error`."""


@dataclass(frozen=True, kw_only=True)
class _FromAPrm:
    """How much of the solution a PRM, or a critic, read."""

    stopped_at: int | None = None
    """The index of the last step that was scored, where later ones were not."""
    windowed: bool | None = None
    """True if some steps were scored without all of the steps before them."""


@dataclass(frozen=True, kw_only=True)
class _FromACombination:
    """Which member of a combination said what."""

    scored_by: list[str | None] | None = None
    """In a cascade or a minimum, the member whose score each step has."""
    decided_by: str | None = None
    """The member that gave the first error."""
    settled: list[bool] | None = None
    """For each step, whether its decision stands at any threshold."""


# A dataclass lists the fields of its last base first, and the JSON has them in that order.
@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(_FromACombination, _FromAPrm, _FromGrading, _FromACritic, _Judgement):
    """A verifier's result for one solution, made as in `Verdict(scores=[1, 0], findings=[…])`.

    `first_error` counts from 0, is -1 where no error was found, and None where the solution is
    unjudged. `scores` has an entry per step: higher is better, None is no opinion.
    """

    row_index: ClassVar[RowIndex | None] = None
    """For `to_dataframe`, where a DataFrame was checked. It is no field, and is never stored."""
    _solution: ClassVar[Solution | None] = None
    """For a notebook, where `check` made the verdict. Likewise no field."""

    def __post_init__(self) -> None:
        if self.status not in ("judged", "unjudged"):
            raise InputError(f'A status is "judged" or "unjudged", not {self.status!r}.')
        settle = partial(object.__setattr__, self)
        # NumPy's and PyTorch's numbers become Python's, which JSON can hold.
        for name, kind in _NUMERIC.items():
            if (value := getattr(self, name)) is not None:
                settle(name, kind(value))
        if not self.judged:
            settle("first_error", None)
            settle("reason", self.reason or "no reason was given")
        elif self.first_error is None:
            settle("first_error", _first_failure(step_passes(self)))
        messages: dict[int | None, int] = dict(enumerate(self.step_messages or []))
        settle("first_error_message", messages.get(self.first_error))
        if self.scored_by:
            members: dict[int | None, str | None] = dict(enumerate(self.scored_by))
            settle("decided_by", members.get(self.first_error))

    def __repr__(self) -> str:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["status"] = None if self.judged else self.status
        values["findings"] = self.findings or None
        shown = (f"{name}={value!r}" for name, value in values.items() if value is not None)
        return f"Verdict({', '.join(shown)})"

    def _repr_html_(self) -> str:
        from misstep.display.notebook import verdict_html

        return verdict_html(self, self._solution)

    @property
    def judged(self) -> bool:
        return self.status == "judged"

    @classmethod
    def from_first_error(cls, solution: Solution, first_error: int, **extras: Any) -> Self:
        """Make a verdict with the scores 1 before the error, 0 at it and None after it."""
        count = len(solution.steps)
        if not -1 <= first_error < count:
            reason = f"the first error is given as index {first_error}, but there are {count} steps"
            return cls.unjudged(solution, reason, **extras)
        scores: list[float | None] = [1.0] * count
        if first_error >= 0:
            scores[first_error:] = [0.0] + [None] * (count - first_error - 1)
        return cls(id=solution.id, first_error=first_error, scores=scores, **extras)

    @classmethod
    def unjudged(cls, solution: Solution, reason: str, **extras: Any) -> Self:
        scores: list[float | None] = [None] * len(solution.steps)
        return cls(id=solution.id, status="unjudged", scores=scores, reason=reason, **extras)

    def at_threshold(self, threshold: float | None) -> Self:
        """Return the verdict in which a step passes above `threshold`. None changes nothing."""
        if threshold is None or not self.judged:
            return self
        passed = _above(deciding_scores(self), threshold)
        if self.stopped_at is not None and all(passed):
            refuse_stopped(f"The threshold {threshold}")
        return with_decisions(self, passed)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict as `--json` prints it."""
        entries = {item.name: getattr(self, item.name) for item in fields(self)}
        entries["findings"] = [finding.to_dict() for finding in self.findings]
        entries["notes"] = [note.to_dict() for note in self.notes] if self.notes else None
        always = ("id", "first_error")
        return {key: value for key, value in entries.items() if value is not None or key in always}

    @classmethod
    def from_dict(cls, entries: Mapping[str, Any]) -> Self:
        known = {item.name: entries[item.name] for item in fields(cls) if item.name in entries}
        for name in ("findings", "notes"):
            if remarks := known.pop(name, None):
                known[name] = [Finding.from_dict(remark) for remark in remarks]
        return cls(**known)


def with_row_index(verdict: V, index: RowIndex | None) -> V:
    if index is not None:
        verdict = replace(verdict)
        object.__setattr__(verdict, "row_index", index)
    return verdict


def with_solution(verdict: V, solution: Solution) -> V:
    object.__setattr__(verdict := replace(verdict), "_solution", solution)
    return verdict


def with_decisions(verdict: V, passed: list[bool]) -> V:
    usual = passed == _above(verdict.scores, DEFAULT_THRESHOLD)
    return replace(verdict, first_error=_first_failure(passed), passed=None if usual else passed)


def step_scores(verdict: Verdict) -> list[float | None]:
    """The scores, with 0 for a step that is flagged without one."""
    flagged = {step for step, passes in enumerate(verdict.passed or []) if not passes}
    flagged.add(-1 if verdict.first_error is None else verdict.first_error)
    return [
        0.0 if score is None and step in flagged else score
        for step, score in enumerate(verdict.scores)
    ]


def deciding_scores(verdict: Verdict) -> list[float | None]:
    """What a threshold is set against. A settled step lies above or below every one."""
    if not verdict.settled:
        return step_scores(verdict)
    steps = zip(step_scores(verdict), step_decisions(verdict), verdict.settled, strict=True)
    return [
        (math.inf if passes else -math.inf) if is_settled else score
        for score, passes, is_settled in steps
    ]


def step_passes(verdict: Verdict) -> list[bool]:
    return verdict.passed or _above(step_scores(verdict), DEFAULT_THRESHOLD)


def step_decisions(verdict: Verdict) -> list[bool]:
    """Whether each step passes, which the first error never does, whatever its score."""
    passes = step_passes(verdict)
    return [passed and step != verdict.first_error for step, passed in enumerate(passes)]


def is_flagged(verdict: Verdict) -> bool:
    return verdict.first_error not in (None, -1)


def is_right_by_a_wrong_step(verdict: Verdict) -> bool:
    return bool(verdict.answer_correct) and is_flagged(verdict)


def has_an_opinion(verdict: Verdict) -> bool:
    """Whether the verifier scored anything: a step, or the whole."""
    return verdict.outcome is not None or any(score is not None for score in step_scores(verdict))


def are_graded(scores: Iterable[float | None]) -> bool:
    """Whether they say more than yes and no."""
    return any(score not in (None, 0, 1) for score in scores)


def step_redundancies(verdict: Verdict) -> list[bool] | None:
    if verdict.redundant or not verdict.redundancy:
        return verdict.redundant
    return [score is not None and score > DEFAULT_THRESHOLD for score in verdict.redundancy]


def stopped(verdict: Verdict, steps: int) -> Verdict:
    """A verdict on the first steps, as one on a solution with so many."""
    unread = steps - len(verdict.scores)
    return replace(
        verdict,
        stopped_at=len(verdict.scores) - 1,
        scores=[*verdict.scores, *[None] * unread],
        redundancy=verdict.redundancy and [*verdict.redundancy, *[None] * unread],
        redundant=verdict.redundant and [*verdict.redundant, *[False] * unread],
        outcome=None,
    )


def refuse_stopped(purpose: str) -> NoReturn:
    raise InputError(
        f"{purpose} needs the scores of the steps after the first error. Score without "
        "`stop_at_error`."
    )


def checked_threshold(threshold: float | None) -> float | None:
    is_number = hasattr(threshold, "__float__") and not isinstance(threshold, bool)
    if threshold is not None and not (is_number and math.isfinite(threshold)):
        raise InputError(f"The threshold must be a finite number, not {threshold!r}.")
    return None if threshold is None else float(threshold)


def _above(scores: Iterable[float | None], threshold: float) -> list[bool]:
    return [score is None or score > threshold for score in scores]


def _first_failure(passed: Sequence[bool]) -> int:
    return next((index for index, passes in enumerate(passed) if not passes), -1)
