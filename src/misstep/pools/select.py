"""Picking the best of several candidate solutions."""

import dataclasses
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from misstep.answers.votes import answer_groups
from misstep.checking.judging import describe, judge
from misstep.inputs.fields import Fields
from misstep.inputs.pools import Problem, read_pool
from misstep.inputs.sources import Source
from misstep.item import Item
from misstep.pools.given_scores import Fallback, given_scores, pool_verifier, refuse_threshold
from misstep.pools.strategies import (
    RANKING,
    check_rule,
    choose,
    contenders,
    solution_score,
    whole_score,
)
from misstep.solution import Id
from misstep.support.options import takes
from misstep.support.tables import counted
from misstep.usage import Usage
from misstep.verdict import Verdict
from misstep.verifiers.loading import VerifierLike
from misstep.verifiers.stopping import require_all_steps


@dataclass(frozen=True)
class Choice:
    """The candidate chosen for one problem. `index` is None only where there are no candidates."""

    id: Id
    index: int | None
    answer: str | None
    score: float | None
    solution: str | None
    unjudged: int
    """How many of the problem's candidates could not be judged."""
    with_reference: bool = dataclasses.field(default=False, kw_only=True)
    """Whether a critic that was shown the reference has scored them."""

    def to_dict(self) -> dict[str, Any]:
        entries = {field.name: getattr(self, field.name) for field in dataclasses.fields(Choice)}
        return {name: value for name, value in entries.items() if name != "with_reference" or value}


@takes(Fields)
def select(
    pool: Source,
    verifier: VerifierLike | Fallback | None = None,
    *,
    strategy: str = "best",
    aggregate: str = "product",
    out: str | Path | None = None,
    progress: bool = False,
    **fields: Any,
) -> list[Choice]:
    """Pick the best candidate for each problem of a pool, and return a `Choice` for each.

    Args:
        pool: Any input of `read_solutions`, such as `[{"problem": "…", "candidates": […]}]`.
        verifier: A spec or a verifier. The default is a pool's own scores, or else the checker.
        strategy: "best", "weighted" or "majority".
        aggregate: How step scores combine: "product", "min", "last" or "mean".
        out: A run folder, which a second call resumes.
        progress: Show a progress bar on a terminal.
        fields: How the input is read, as in `read_solutions`.
    """
    check_rule(strategy, aggregate)
    problems = read_pool(pool, Fields(**fields))
    resolved = pool_verifier(given_scores(problems), verifier)
    refuse_threshold(verifier, None)
    if unfinished := sum("unfinished" in problem.how_drawn for problem in problems):
        warnings.warn(
            f"For {counted(unfinished, 'problem')} no path finished, and an unfinished one is "
            "chosen.",
            stacklevel=2,
        )
    given = [
        Item(solution, text=candidate.cut_from)
        for problem in problems
        for solution, candidate in zip(problem.solutions(), problem.candidates, strict=True)
    ]
    items, manifest = describe("select", given, resolved, None, out)
    require_all_steps(resolved, RANKING)
    judged = [verdict for _, verdict in judge(items, resolved, manifest, out, progress)]
    Usage.total(verdict.usage for verdict in judged).log_savings()
    verdicts = iter(judged)
    return [
        choice_among(problem, list(islice(verdicts, len(problem.candidates))), strategy, aggregate)
        for problem in problems
    ]


def choice_among(
    problem: Problem, verdicts: Sequence[Verdict], strategy: str, aggregate: str
) -> Choice:
    if not verdicts:
        return Choice(problem.id, None, None, None, None, 0)
    answers = [candidate.answer(problem.problem) for candidate in problem.candidates]
    # The best score needs to know only who has an answer, not which ones agree.
    groups = (
        [None if a is None else 0 for a in answers]
        if strategy == "best"
        else answer_groups(answers)
    )
    if strategy == "best" and any(candidate.trajectory for candidate in problem.candidates):
        groups = contenders(problem.items(), groups)
    index = choose(strategy, groups, [solution_score(verdict, aggregate) for verdict in verdicts])
    score = whole_score(verdicts[index], aggregate) if verdicts[index].judged else None
    unjudged = sum(not verdict.judged for verdict in verdicts)
    text, is_shown = problem.candidates[index].text, any(v.with_reference for v in verdicts)
    return Choice(problem.id, index, answers[index], score, text, unjudged, with_reference=is_shown)
