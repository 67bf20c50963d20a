"""Solving an equation for one variable, where that is a matter of a linear or quadratic formula."""

from fractions import Fraction
from functools import reduce
from itertools import zip_longest
from math import isqrt

from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.expression import Node, variables
from misstep.verifiers.symbolic.numbers import (
    Number,
    UncheckableError,
    alike,
    bits,
    inexact,
    integer,
    mp,
    settled,
)

Polynomial = list[Number]
"""Coefficients, from the constant up."""
Quotient = tuple[Polynomial, Polynomial]

_MAX_DEGREE = 8
_ONE: Polynomial = [Fraction(1)]


def roots(difference: Node, name: str, point: Point, evaluator: Evaluator) -> list[Number]:
    """Where `difference` may be zero, the other variables being at `point`."""
    top = [settled(c) for c in _Expander(name, point, evaluator).quotient(difference)[0]]
    while top and not top[-1]:
        top.pop()
    found: list[Number] = []
    while len(top) > 1 and not top[0]:
        top, found = top[1:], [Fraction(0)]
    if len(top) == 2:
        constant, slope = alike(*top)
        found.append(-constant / slope)
    elif len(top) == 3 and (exact := _rational_roots(*top)):
        found += exact
    elif len(top) == 3:
        evaluator.spend(60)
        c, b, a = map(inexact, top)
        found += [
            settled((-b + sign * mp.sqrt(inexact(settled(b * b - 4 * a * c)))) / (2 * a))
            for sign in (1, -1)
        ]
    elif len(top) > 3 or not found:
        raise UncheckableError
    return found


def _rational_roots(c: Number, b: Number, a: Number) -> list[Number]:
    if not all(type(coefficient) is Fraction for coefficient in (a, b, c)):
        return []
    square = b * b - 4 * a * c
    root = Fraction(isqrt(abs(square.numerator)), isqrt(square.denominator))
    return [(sign * root - b) / (2 * a) for sign in (1, -1)] if root * root == square else []


class _Expander:
    def __init__(self, name: str, point: Point, evaluator: Evaluator) -> None:
        self._name, self._point, self._evaluator = name, point, evaluator

    def quotient(self, node: Node) -> Quotient:
        self._evaluator.spend(1)
        if node.op == "num":
            return [node.value], _ONE
        if node.op not in ("add", "mul", "neg") and self._name not in variables(node):
            return [self._evaluator.number(node, self._point)], _ONE
        if node.op == "var":
            return [Fraction(0), Fraction(1)], _ONE
        if node.op == "add":
            return reduce(self._sum, map(self.quotient, node.args))
        if node.op == "mul":
            return reduce(self._product, map(self.quotient, node.args))
        if node.op not in ("neg", "inverse", "pow"):
            raise UncheckableError
        top, bottom = self.quotient(node.args[0])
        if node.op == "neg":
            return [-c for c in top], bottom
        power = (
            -1
            if node.op == "inverse"
            else integer(self._evaluator.number(node.args[1], self._point))
        )
        if not 0 < abs(power) <= _MAX_DEGREE:
            raise UncheckableError
        return reduce(self._product, [(top, bottom) if power > 0 else (bottom, top)] * abs(power))

    def _sum(self, first: Quotient, second: Quotient) -> Quotient:
        if first[1] == second[1]:
            return _added(first[0], second[0]), first[1]
        top = _added(self._times(first[0], second[1]), self._times(second[0], first[1]))
        return top, self._times(first[1], second[1])

    def _product(self, first: Quotient, second: Quotient) -> Quotient:
        return self._times(first[0], second[0]), self._times(first[1], second[1])

    def _times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        if first is _ONE or second is _ONE:
            return second if first is _ONE else first
        self._evaluator.spend(3 * len(first) * len(second))
        too_large = any(type(c) is Fraction and bits(c) > 500 for c in first + second)
        if too_large or len(first) + len(second) - 2 > _MAX_DEGREE:
            raise UncheckableError
        rows = [
            [Fraction(0)] * shift + [a * b for a, b in (alike(c, other) for other in second)]
            for shift, c in enumerate(first)
        ]
        return reduce(_added, rows)


def _added(first: Polynomial, second: Polynomial) -> Polynomial:
    return [
        a + b
        for a, b in (alike(*pair) for pair in zip_longest(first, second, fillvalue=Fraction(0)))
    ]
