"""Runs the rules over a solution, step by step, until its budget is spent."""

from bisect import bisect_right
from collections.abc import Iterator
from heapq import merge
from itertools import accumulate
from typing import NamedTuple

from misstep.solution import Solution
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.retraction import reconsidered
from misstep.verifiers.symbolic.rules import (
    arithmetic,
    congruence,
    derivation,
    final_answer,
    identity,
    prose,
    substitution,
)
from misstep.verifiers.symbolic.rulings import Outcome, Result

# Each yields its results in the order of the steps.
_RULES = (
    ("arithmetic", arithmetic.check),
    ("remainder", congruence.check_remainders),
    ("congruence", congruence.check),
    ("identity", identity.check),
    ("derivation", derivation.check),
    ("substitution", substitution.check_values),
    ("substitution", substitution.check_functions),
    ("number-fact", prose.check_facts),
    ("worded-calculation", prose.check_calculations),
    ("final-answer", final_answer.check),
)
_MOST_CHARACTERS = 400_000
_RANK = {outcome: rank for rank, outcome in enumerate(Outcome)}


class Judgement(NamedTuple):
    analysis: Analysis
    results: list[Result]
    """One for each claim on which a rule was tried, in the order of the text."""
    reached: int
    """How many steps the budget sufficed for."""


def judge(solution: Solution) -> Judgement:
    # A problem that is too long by itself leaves nothing for the steps.
    room = _MOST_CHARACTERS - len(solution.problem)
    reached = bisect_right(list(accumulate(map(len, solution.steps))), room)
    analysis = Analysis(solution.problem if reached else "", solution.steps[:reached])
    streams = [_named(rule, check(analysis)) for rule, check in _RULES]
    results, reached = _within_budget(
        merge(*streams, key=lambda result: result.step), analysis, reached
    )
    analysis.evaluator.renew()
    results, reached = _within_budget(reconsidered(results, analysis), analysis, reached)
    # Under the step and the claim's end. Of two rules that say the same, the first speaks.
    strongest: dict[tuple[int, int], Result] = {}
    for result in sorted(results, key=_weakness):
        strongest.setdefault((result.step, result.span[1]), result)
    return Judgement(analysis, [strongest[place] for place in sorted(strongest)], reached)


def _within_budget(
    results: Iterator[Result], analysis: Analysis, steps: int
) -> tuple[list[Result], int]:
    """The results of the steps that were finished, and how many those are."""
    taken: list[Result] = []
    for result in results:
        if analysis.evaluator.is_exhausted:
            return [each for each in taken if each.step < result.step], result.step
        taken.append(result)
    return taken, steps


def _named(rule: str, results: Iterator[Result]) -> Iterator[Result]:
    return (result if result.rule else result._replace(rule=rule) for result in results)


def _weakness(result: Result) -> tuple[int, bool]:
    return _RANK[result.ruling.outcome], not result.ruling.message
