"""Steps that are scored line by line, as MR-MATH's are. A step takes its worst line's score."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers.jobs import Job


def line_by_line(
    stream: Callable[[Iterable[Job]], Iterator[tuple[int, Verdict]]], jobs: Iterable[Job]
) -> Iterator[tuple[int, Verdict]]:
    """A verifier's stream, to which each line is a step."""
    whole: dict[int, Solution] = {}

    def cut() -> Iterator[Job]:
        for position, solution in jobs:
            whole[position] = solution
            lines = [line for step in solution.steps for line in step.split("\n")]
            yield position, Solution(solution.problem, lines, solution.id)

    for position, verdict in stream(cut()):
        yield position, by_step(verdict, whole.pop(position))


def by_step(verdict: Verdict, solution: Solution) -> Verdict:
    """A verdict on the solution's lines, as one on its steps. Any other is left as it is."""
    sizes = [step.count("\n") + 1 for step in solution.steps]
    if not verdict.judged or len(verdict.scores) != sum(sizes) or sum(sizes) == len(sizes):
        return verdict

    def worst(of: Callable[..., Any], per_line: Sequence[Any] | None) -> Any:
        lines = iter(per_line or [])
        steps = ([each for each in islice(lines, size) if each is not None] for size in sizes)
        return per_line and [of(step, default=None) for step in steps]

    return replace(
        verdict,
        first_error=None,
        scores=worst(min, verdict.scores),
        passed=worst(min, verdict.passed),
        redundancy=worst(max, verdict.redundancy),
        redundant=worst(max, verdict.redundant),
    )
