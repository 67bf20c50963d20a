"""A worked solution: what every verifier takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

from misstep.errors import InputError
from misstep.text.reasoning import text_of
from misstep.text.steps import chosen_steps, find_steps, texts_at
from misstep.trajectory import Message, Trajectory, Turn

MAX_STEPS = 2_000
MAX_CHARACTERS = 500_000
FAR_TOO_LONG = 2 * MAX_CHARACTERS
"""A text of more characters is not even cut into steps, or searched for its answer."""

MAX_CONTEXT = 5_000_000
"""The characters of a trajectory's context."""

REFERENCE_NAMES = ("reference_answer", "reference_solution")

Id = str | int


@dataclass(frozen=True)
class Solution:
    """A problem and the steps that solve it.

    Attributes:
        problem: The problem's text.
        steps: The solution's texts, in order.
        id: The solution's name. The default is its position in the input.
        answer_starts: In a reasoning trace, the index of the first step after the reasoning.
        fault: Why the row could not be read. The solution is then unjudged, with this reason.
        trajectory: The tool calls and the context, if this is an agent's run.
        reference_answer: The right answer. Only a critic that has `with_reference` is given it.
        reference_solution: A right worked solution, for the same critics.
    """

    problem: str
    steps: Sequence[str]
    id: Id | None = None
    _: KW_ONLY
    answer_starts: int | None = None
    fault: str | None = None
    trajectory: Trajectory | None = field(default=None, repr=False)
    reference_answer: str | None = field(default=None, compare=False, repr=False)
    reference_solution: str | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.problem, str):
            raise InputError(f"The problem must be text, not {type(self.problem).__name__}.")
        if isinstance(self.steps, str | Mapping) or not isinstance(self.steps, Iterable):
            raise InputError("steps must be a list. For one text, use Solution.from_text.")
        object.__setattr__(self, "steps", list(self.steps))
        if self.id is not None and not isinstance(self.id, str):
            plain = int(self.id) if hasattr(self.id, "__index__") else str(self.id)
            object.__setattr__(self, "id", plain)
        for index, step in enumerate(self.steps):
            if not isinstance(step, str):
                raise InputError(f"Step {index + 1} must be text, not {type(step).__name__}.")
        if self.trajectory:
            _check_turns(self.trajectory.turns, self.steps)
        if self.answer_starts not in (None, *range(len(self.steps) + 1)):
            raise InputError(
                f"answer_starts is {self.answer_starts}, with {len(self.steps)} steps."
            )

    @classmethod
    def from_text(cls, problem: str, text: str, id: Id | None = None) -> Self:
        """Make a solution by cutting one text into steps. It may be a reasoning trace."""
        spans, answer_starts = find_steps(text)
        return cls(problem, texts_at(spans, text), id, answer_starts=answer_starts)

    def to_dict(self) -> dict[str, Any]:
        entries = {"id": self.id, "problem": self.problem, "steps": list(self.steps)}
        rare: dict[str, Any] = {"answer_starts": self.answer_starts, "fault": self.fault}
        rare["trajectory"] = self.trajectory and self.trajectory.to_dict()
        return entries | {name: value for name, value in rare.items() if value is not None}


def references_of(solution: Solution) -> dict[str, str]:
    """Those that it has. `to_dict` leaves them out, since they are no part of the solution."""
    given = {name: getattr(solution, name) for name in REFERENCE_NAMES}
    texts = {name: str(value).strip() for name, value in given.items() if value is not None}
    return {name: text for name, text in texts.items() if text}


def with_references(solution: Solution, references: Mapping[str, str]) -> Solution:
    """With these and no others."""
    answer, worked = map(references.get, REFERENCE_NAMES)
    if (solution.reference_answer, solution.reference_solution) == (answer, worked):
        return solution
    return replace(solution, reference_answer=answer, reference_solution=worked)


def steps_between(solution: Solution, start: int, end: int) -> Solution:
    trajectory = solution.trajectory and solution.trajectory.window(start, end)
    steps = solution.steps[start:end]
    return replace(solution, steps=steps, answer_starts=None, trajectory=trajectory)


def with_context_as_text(solution: Solution) -> Solution:
    """For a model that takes a problem and steps: each step begins with what came before it."""
    if not (trajectory := solution.trajectory):
        return solution

    def text(messages: Iterable[Message], *rest: str) -> str:
        return "\n\n".join([*(f"{each.heading}: {each.text}" for each in messages), *rest])

    tools = (f"Tool that may be called: {tool}" for tool in trajectory.tools)
    steps = [
        text(turn.before, f"{turn.speaker or 'Assistant'}: {step}")
        for turn, step in zip(trajectory.turns, solution.steps, strict=True)
    ]
    return Solution(text(trajectory.opening, *tools), steps, solution.id)


def _check_turns(turns: Sequence[Turn], steps: Sequence[str]) -> None:
    if len(turns) != len(steps):
        raise InputError(f"The trajectory has {len(turns)} turns, for {len(steps)} steps.")
    for turn, step in zip(turns, steps, strict=True):
        if not step.endswith(turn.step("")):
            raise InputError("A trajectory's step must end with the calls of its turn.")


def own_words(solution: Solution) -> list[str]:
    """Its steps, without an agent's calls."""
    if not solution.trajectory:
        return list(solution.steps)
    return list(map(Turn.words_in, solution.trajectory.turns, solution.steps))


def last_words(solution: Solution) -> str:
    """The text in which a final answer is sought: all steps, or an agent's last turn."""
    if solution.trajectory and solution.steps:
        return solution.trajectory.turns[-1].words_in(solution.steps[-1])
    return text_of(solution.steps, solution.answer_starts)


def only(solution: Solution, part: str) -> Solution:
    """With the steps of "all", of the "answer" or of the "reasoning"."""
    if part == "all" or solution.trajectory:  # An agent's turns are divided as they are read.
        return solution
    steps = solution.steps[chosen_steps(part, solution.answer_starts)]
    fault = solution.fault
    if solution.steps and not steps:
        fault = "the trace ends before its answer" if part == "answer" else "it has no reasoning"
    start = 0 if part == "answer" else len(steps)
    is_trace = solution.answer_starts is not None
    return replace(solution, steps=steps, answer_starts=start if is_trace else None, fault=fault)


def obstacle(solution: Solution) -> str | None:
    """Why no verifier is given this solution, if there is a reason."""
    if solution.fault:
        return solution.fault
    if not any(step.strip() for step in solution.steps):
        return "the solution is empty"
    if len(solution.steps) > MAX_STEPS:
        return f"{len(solution.steps):,} steps; the limit is {MAX_STEPS:,}"
    if solution.trajectory:
        context = sum(len(message.text) for message in solution.trajectory.context())
        if (context := context + sum(map(len, map(str, solution.trajectory.tools)))) > MAX_CONTEXT:
            return f"{context:,} characters of context; the limit is {MAX_CONTEXT:,}"
    characters = len(solution.problem) + sum(map(len, solution.steps))
    return too_long(characters) if characters > MAX_CHARACTERS else None


def too_long(characters: int) -> str:
    return f"{characters:,} characters; the limit is {MAX_CHARACTERS:,}"
