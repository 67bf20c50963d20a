"""Finding the first wrong step of one solution, or of many."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from misstep.checking.judging import describe, judge
from misstep.inputs.solutions import read_solutions
from misstep.runs.format import Item
from misstep.solution import Solution
from misstep.support.options import takes
from misstep.verdict import Verdict, checked_threshold
from misstep.verifiers.base import verdicts_of
from misstep.verifiers.jobs import identified
from misstep.verifiers.loading import VerifierLike, resolve


@takes()
def check(
    problem: str,
    solution: str | Sequence[str],
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
) -> Verdict:
    """Judge one solution.

    Args:
        problem: The problem's text.
        solution: A text, which is split into steps, or a list of steps.
        verifier: A spec or a verifier. Load a spec once if you use it more than once.
        threshold: A step passes above this score. By default the verifier decides.

    >>> check("What is 17 × 23?", "17 × 23 = 381.").first_error
    0
    """
    if isinstance(solution, str):
        worked = Solution.from_text(problem, solution)
    else:
        worked = Solution(problem, solution)
    [verdict] = verdicts_of(resolve(verifier), [worked])
    return verdict.at_threshold(checked_threshold(threshold))


@takes()
def check_many(
    solutions: str | Path | Iterable[Solution],
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
    out: str | Path | None = None,
    progress: bool = False,
) -> Iterator[tuple[Solution, Verdict]]:
    """Each solution of a file or a collection with its verdict, in input order.

    Args:
        solutions: A file, or `Solution`s.
        verifier: A spec or a verifier.
        threshold: A step passes above this score. By default the verifier decides.
        out: A run folder, which a second call resumes. With it, the work is done at once.
            Without it, solutions are judged as the result is iterated.
        progress: Show a progress bar on a terminal.
    """
    if isinstance(solutions, str | Path):
        solutions = read_solutions(solutions)
    source = list(solutions) if isinstance(solutions, Iterator) else solutions

    def items() -> Iterator[Item]:
        return (Item(identified(solution, position)) for position, solution in enumerate(source))

    resolved = resolve(verifier)
    manifest = describe("check", items(), resolved, threshold)
    results = judge(items(), resolved, manifest, out, progress)
    return ((item.solution, verdict) for item, verdict in results)
