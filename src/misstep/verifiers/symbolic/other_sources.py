"""Where else an equation may stem from, if it does not follow from the one before."""

import re
from fractions import Fraction

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.continuity import words_between
from misstep.verifiers.symbolic.equations import Equation, seeded_point
from misstep.verifiers.symbolic.expression import variables, walk
from misstep.verifiers.symbolic.numbers import equal, inexact, mp

_AND = re.compile(r"\W*and\W*")
_MOST_COMBINED = 5
_ELIMINATION_WORK = 40
COMPARISON_WORK = 10


def is_system(source: Equation, claim: Equation, analysis: Analysis) -> bool:
    """Whether the values that the solution arrives at satisfy both."""
    values = analysis.last_values
    if len(claim.variables) == 1 or not claim.variables <= values.keys():
        return False
    point = {name: analysis.evaluator.number(values[name].readings[0]) for name in claim.variables}
    return all(equation.holds(point, analysis.evaluator) for equation in (source, claim))


def takes_a_factor(source: Equation, claim: Equation, analysis: Analysis) -> bool:
    """From x² - y² = 13 in whole numbers, x - y = 1 and x + y = 13."""
    if len(claim.variables) == 1:
        return False
    _, later = analysis.around(claim.chain)
    if later and _AND.fullmatch(words_between(claim.chain, later[0].chain) or ""):
        return later[0].variables == claim.variables
    product = source.left.readings[0]
    factors = [factor for factor in product.args if variables(factor)]
    return product.op == "mul" and len(factors) > 1 and claim.left.readings[0] in factors


def has_another_source(source: Equation, claim: Equation, analysis: Analysis) -> bool:
    """Whether it follows from an earlier equation instead, or from a sum of several."""
    preceding, _ = analysis.around(claim.chain)
    earlier = [
        other for other in preceding if other.variables <= claim.variables and other is not source
    ]
    alike = [other for other in earlier if other.variables == claim.variables]
    analysis.evaluator.charge(COMPARISON_WORK * len(alike))
    if any(
        not other.is_identity(analysis.evaluator) and other.agrees_with(claim, analysis.evaluator)
        for other in alike
    ):
        return True
    if any(other.variables < claim.variables and not other.solved for other in earlier):
        return True
    if len(claim.variables) > 1 and any(_may_be_put_in(other, source) for other in alike):
        return True
    latest = earlier[-_MOST_COMBINED:]
    return len(claim.variables) > 1 and _is_combination(claim, [source, *latest], analysis)


def _may_be_put_in(fact: Equation, source: Equation) -> bool:
    """Whether it gives a number for a bracket of the source."""
    brackets = [part for side in (source.left, source.right) for part in walk(side.readings[0])[1:]]
    return bool(fact.right.literal) and fact.left.readings[0] in brackets


def _is_combination(claim: Equation, others: list[Equation], analysis: Analysis) -> bool:
    """By elimination on the values that each takes at the same points."""
    analysis.evaluator.spend(_ELIMINATION_WORK * len(others) ** 2)
    points = [
        {
            name: value + Fraction(trial, 7 + 2 * n)
            for n, (name, value) in enumerate(seeded_point(claim.variables, trial).items())
        }
        for trial in range(len(others) + 2)
    ]
    rows = [
        [inexact(analysis.evaluator.number(equation.differences[0], point)) for point in points]
        for equation in [*others, claim]
    ]
    while len(rows) > 1:
        pivot = rows.pop(0)
        column = max(range(len(pivot)), key=lambda n: abs(pivot[n]))
        if not equal(pivot[column], mp.zero):
            rows = [
                [
                    entry - row[column] / pivot[column] * above
                    for entry, above in zip(row, pivot, strict=True)
                ]
                for row in rows
            ]
    return all(equal(value, mp.zero) for value in rows[0])
