"""Runs the rules over a solution, step by step, until its budget is spent."""

from collections.abc import Iterator
from heapq import merge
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
    inequality,
    premises,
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
    ("inequality", inequality.check),
    ("substitution", substitution.check_values),
    ("substitution", substitution.check_functions),
    ("premise", premises.check),
    ("number-fact", prose.check_facts),
    ("worded-calculation", prose.check_calculations),
    ("final-answer", final_answer.check),
)
_RANK = {outcome: rank for rank, outcome in enumerate(Outcome)}


class Judgement(NamedTuple):
    analysis: Analysis
    results: list[Result]
    """One for each claim on which a rule was tried, in the order of the text."""
    reached: int
    """How many steps the budget sufficed for."""


def judge(solution: Solution) -> Judgement:
    analysis = Analysis(solution)
    streams = [_named(rule, check(analysis)) for rule, check in _RULES]
    results, reached = _within_budget(
        merge(*streams, key=lambda result: result.step), analysis, analysis.steps_read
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
    """The results, and how many steps were finished. Of the next, only slips count."""
    taken: list[Result] = []
    for result in results:
        if analysis.evaluator.is_exhausted or result.step > steps:
            steps = min(steps, result.step)
            break
        taken.append(result)
    return [
        result
        for result in taken
        if result.step < steps or result.ruling.outcome is Outcome.REFUTED
    ], steps


def _named(rule: str, results: Iterator[Result]) -> Iterator[Result]:
    for step, span, ruling, own_name, may_be_trial, claim in results:
        yield Result(step, span, ruling, own_name or rule, may_be_trial, claim)


def _weakness(result: Result) -> tuple[int, bool]:
    return _RANK[result.ruling.outcome], not result.ruling.message
