"""`--long window`: a solution that is longer than the context, as inputs that fit."""

from collections.abc import Iterator

from misstep.prm.families.base import Family
from misstep.prm.tokens import Encoding
from misstep.solution import Solution


def oversized_step(family: Family, solution: Solution, context: int) -> str | None:
    """Why there are no windows, if one step is too long even alone."""
    for number, step in enumerate(solution.steps, 1):
        tokens = len(family.encode(Solution(solution.problem, [step])).ids)
        if tokens > context:
            return (
                f"step {number} has {tokens:,} tokens with the problem; the model takes {context:,}"
            )
    return None


def window_inputs(family: Family, solution: Solution, context: int) -> Iterator[Encoding]:
    """Each step is read once, after the problem and as many of the steps before it as fit.

    Steps whose windows begin at the same step share an input.
    """

    def window(start: int, end: int) -> Solution:
        return Solution(solution.problem, solution.steps[start:end])

    def fits(start: int, end: int) -> bool:
        return len(family.encode(window(start, end)).ids) <= context

    start = unread = 0
    for step in range(1, len(solution.steps)):
        if not fits(start, step + 1):
            yield from family.inputs(window(start, step), first=unread - start)
            start = next(n for n in range(start + 1, step + 1) if fits(n, step + 1))
            unread = step
    yield from family.inputs(window(start, len(solution.steps)), first=unread - start)
