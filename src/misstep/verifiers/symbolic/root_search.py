"""Comparing two equations that no formula solves, by a root of each that a search finds."""

from contextlib import suppress

from misstep.verifiers.symbolic.equations import Equation, seeded_point
from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.numbers import Number, UncheckableError, equal, inexact, mp, settled

MANY_VALUED = frozenset("degrees percent floor ceil abs sin cos tan cot sec csc".split())
"""With these, what follows depends on a range, a sign or a scale that the solution may know."""

_STARTS = (mp.mpf(1.3), mp.mpf(7.7), mp.mpc(0.6, 0.8))
_FIRST_STEP = 0.1
_MOST_STEPS = 20
_SETTLED = 1e-22
_FARTHEST = 1e6


def are_multiples(first: Equation, second: Equation, evaluator: Evaluator) -> bool:
    """Whether one is the other with terms moved and both sides scaled."""
    (a, b), (c, d) = (
        [
            inexact(evaluator.number(equation.differences[0], seeded_point(first.variables, trial)))
            for trial in (0, 1)
        ]
        for equation in (first, second)
    )
    return equal(a * d, b * c)


def share_a_root(first: Equation, second: Equation, evaluator: Evaluator) -> bool:
    """Each is tried at a root of the other, since either may have roots of its own."""
    return any(
        other.holds(some_root(solved, evaluator), evaluator, rounded=solved.is_rounded)
        for solved, other in ((first, second), (second, first))
    )


def some_root(equation: Equation, evaluator: Evaluator, trial: int = 0) -> Point:
    with suppress(UncheckableError):
        return equation.solutions(evaluator, trial)[0]
    name = max(equation.variables)
    rest = seeded_point(equation.variables - {name}, trial)
    for start in _STARTS:
        with suppress(UncheckableError, ZeroDivisionError):
            return {**rest, name: _secant(equation, name, rest, start, evaluator)}
    raise UncheckableError


def _secant(
    equation: Equation, name: str, rest: Point, start: Number, evaluator: Evaluator
) -> Number:
    def height(place: Number) -> Number:
        return inexact(evaluator.number(equation.differences[0], {**rest, name: place}))

    last, place, last_height = start, start + _FIRST_STEP, height(start)
    for _ in range(_MOST_STEPS):
        new_height = height(place)
        step = new_height * (place - last) / (new_height - last_height)
        last, place, last_height = place, place - step, new_height
        if abs(step) < _SETTLED:
            return settled(place)
        if abs(place) > _FARTHEST:
            break
    raise UncheckableError
