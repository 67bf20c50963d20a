"""Solutions on their way to a verifier."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from misstep.errors import InputError
from misstep.solution import Solution

Job = tuple[int, Solution]
"""A solution after its position in the input."""

_MOST_GROWTH = 4


def identified(solution: Solution, position: int) -> Solution:
    if not isinstance(solution, Solution):
        raise InputError(f"Expected a misstep.Solution, found {type(solution).__name__}.")
    return replace(solution, id=position) if solution.id is None else solution


def windows(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    """Runs of `size` jobs, grown so as not to part a problem's solutions. Runs of 1 never grow."""
    most = size * _MOST_GROWTH if size > 1 else 1
    window: list[Job] = []
    problem = None
    for position, solution in jobs:
        limit = most if solution.problem == problem else size
        if len(window) >= limit:
            yield window
            window = []
        window.append((position, solution))
        problem = solution.problem
    if window:
        yield window
