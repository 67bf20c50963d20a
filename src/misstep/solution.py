"""A worked solution: what every verifier takes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from misstep.errors import InputError
from misstep.text.steps import split_steps

MAX_STEPS = 2_000
MAX_CHARACTERS = 500_000

Id = str | int


@dataclass(frozen=True)
class Solution:
    """A problem and the steps that solve it. Without an `id`, its position serves as one."""

    problem: str
    steps: Sequence[str]
    id: Id | None = None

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

    @classmethod
    def from_text(cls, problem: str, text: str, id: Id | None = None) -> Self:
        """A solution whose steps are split from one text."""
        return cls(problem, split_steps(text), id)

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "problem": self.problem, "steps": list(self.steps)}


def obstacle(solution: Solution) -> str | None:
    """Why no verifier is given this solution, if there is a reason."""
    if not any(step.strip() for step in solution.steps):
        return "the solution is empty"
    if len(solution.steps) > MAX_STEPS:
        return f"{len(solution.steps):,} steps; the limit is {MAX_STEPS:,}"
    characters = len(solution.problem) + sum(map(len, solution.steps))
    if characters > MAX_CHARACTERS:
        return f"{characters:,} characters; the limit is {MAX_CHARACTERS:,}"
    return None
