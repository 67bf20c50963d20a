"""Finding the first wrong step of one solution, or of many."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeGuard

from misstep.checking.judging import describe, graded, judge
from misstep.display.notebook import Judged
from misstep.inputs.fields import Fields
from misstep.inputs.items import Items, items_of
from misstep.inputs.record import Record
from misstep.inputs.rows import Row
from misstep.inputs.solutions import SolutionFile, solution_rows
from misstep.inputs.sources import Source
from misstep.item import Item
from misstep.solution import Solution
from misstep.support.options import takes
from misstep.verdict import Verdict, checked_threshold, with_row_index, with_solution
from misstep.verifiers.base import verdicts_of
from misstep.verifiers.jobs import identified
from misstep.verifiers.loading import VerifierLike, resolve
from misstep.verifiers.stopping import require_same_threshold


@takes()
def check(
    problem: str,
    solution: str | Sequence[str],
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
    answer: str | None = None,
    part: str = "all",
    split: str | None = None,
) -> Verdict:
    """Judge one solution.

    Args:
        problem: The problem's text.
        solution: A text, which is split into steps, or a list of steps.
        verifier: A spec or a verifier. Load a spec once if you use it more than once.
        threshold: A step passes above this score. By default the verifier decides.
        answer: The reference answer. With it, the verdict has `answer_correct`.
        part: Judge "all" of a reasoning trace, its "answer" or its "reasoning".
        split: How a text is cut: "paragraphs" (the default), "lists", "lines" or "sentences".

    >>> check("What is 17 × 23?", "17 × 23 = 381.").first_error
    0
    """
    if isinstance(solution, str):
        # As a message, a text is never taken for a list of steps, whatever it looks like.
        given = Solution(problem, []).to_dict() | {
            "solution": [{"role": "assistant", "content": solution}]
        }
    else:
        given = Solution(problem, solution).to_dict()
    record = Record("The solution", given | {"answer": answer})
    [item] = items_of(Row(record, fields=Fields(part=part, split=split)))
    resolved, threshold = resolve(verifier), checked_threshold(threshold)
    if threshold is not None:
        require_same_threshold(resolved, threshold)
    [verdict] = verdicts_of(resolved, [item.solution])
    return with_solution(graded(item, verdict).at_threshold(threshold), item.solution)


@takes(Fields)
def check_many(
    solutions: Source,
    verifier: VerifierLike = "symbolic",
    *,
    threshold: float | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    problem: str | None = None,
    **fields: Any,
) -> Iterator[tuple[Solution, Verdict]]:
    """Judge many solutions, and give a (solution, verdict) pair for each, in order.

    Args:
        solutions: `Solution`s, or any input of `read_solutions`.
        verifier: A spec or a verifier.
        threshold: A step passes above this score. By default the verifier decides.
        out: A run folder, which a second call resumes. With it, the work is done at once.
            Without it, solutions are judged as the result is iterated.
        progress: Show a progress bar on a terminal.
        problem: The problem, for an input that states none.
        fields: How the input is read, as in `read_solutions`.
    """
    given = list(solutions) if isinstance(solutions, Iterator) else solutions
    reading = Fields(**fields)
    items: Iterable[Item]
    if reading == Fields() and problem is None and _are_solutions(given):
        items = _AsGiven(given)
    else:
        items = Items(solution_rows(given, reading, problem))
    resolved = resolve(verifier)
    items, manifest = describe("check", items, resolved, threshold, out)
    results = judge(items, resolved, manifest, out, progress)
    return (
        Judged((item.solution, with_row_index(verdict, item.row_index)))
        for item, verdict in results
    )


def _are_solutions(source: Source) -> TypeGuard[Iterable[Solution]]:
    if isinstance(source, SolutionFile) or not isinstance(source, Iterable):
        return False
    return isinstance(next(iter(source), None), Solution)


@dataclass(frozen=True)
class _AsGiven:
    """The caller's own solutions, whose steps are never cut anew."""

    solutions: Iterable[Solution]

    def __iter__(self) -> Iterator[Item]:
        return (Item(identified(given, position)) for position, given in enumerate(self.solutions))
