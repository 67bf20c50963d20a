"""Solving an equation for one variable, where that is a matter of a linear or quadratic formula."""

from fractions import Fraction
from functools import reduce
from itertools import product, starmap, zip_longest
from math import isqrt
from operator import add, mul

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
_MAX_COEFFICIENT_BITS = 500
_QUADRATIC_WORK = 60
_WORK_PER_PRODUCT = 3
_ZERO = Fraction(0)
_ONE: Polynomial = [Fraction(1)]
_UNKNOWN: Polynomial = [_ZERO, *_ONE]


def roots(difference: Node, name: str, point: Point, evaluator: Evaluator) -> list[Number]:
    """Where `difference` may be zero, the other variables being at `point`."""
    numerator, _ = _Expander(name, point, evaluator).quotient(difference)
    top = [settled(coefficient) for coefficient in numerator]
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
        evaluator.spend(_QUADRATIC_WORK)
        c, b, a = map(inexact, top)
        root = mp.sqrt(inexact(settled(b * b - 4 * a * c)))
        found += [settled((-b + sign * root) / (2 * a)) for sign in (1, -1)]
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
        if node.op == "var" and node.name == self._name:
            return _UNKNOWN, _ONE
        if node.op not in ("add", "mul", "neg") and self._name not in variables(node):
            return [self._evaluator.number(node, self._point)], _ONE
        if node.op == "call":
            return _UNKNOWN, _ONE
        if node.op == "add":
            return reduce(self._sum, map(self.quotient, node.args))
        if node.op == "mul":
            return reduce(self._product, map(self.quotient, node.args))
        if node.op not in ("neg", "inverse", "pow"):
            raise UncheckableError
        top, bottom = self.quotient(node.args[0])
        if node.op == "neg":
            return [-c for c in top], bottom
        if node.op == "inverse":
            power = -1
        else:
            power = integer(self._evaluator.number(node.args[1], self._point))
        if not 0 < abs(power) <= _MAX_DEGREE:
            raise UncheckableError
        factor = (top, bottom) if power > 0 else (bottom, top)
        return reduce(self._product, [factor] * abs(power))

    def _sum(self, first: Quotient, second: Quotient) -> Quotient:
        (first_top, first_bottom), (second_top, second_bottom) = first, second
        if first_bottom == second_bottom:
            return _added(first_top, second_top), first_bottom
        top = _added(self._times(first_top, second_bottom), self._times(second_top, first_bottom))
        return top, self._times(first_bottom, second_bottom)

    def _product(self, first: Quotient, second: Quotient) -> Quotient:
        (first_top, first_bottom), (second_top, second_bottom) = first, second
        return self._times(first_top, second_top), self._times(first_bottom, second_bottom)

    def _times(self, first: Polynomial, second: Polynomial) -> Polynomial:
        if first is _ONE or second is _ONE:
            return second if first is _ONE else first
        self._evaluator.spend(_WORK_PER_PRODUCT * len(first) * len(second))
        too_large = any(
            type(coefficient) is Fraction and bits(coefficient) > _MAX_COEFFICIENT_BITS
            for coefficient in first + second
        )
        degree = (len(first) - 1) + (len(second) - 1)
        if too_large or degree > _MAX_DEGREE:
            raise UncheckableError
        total = [_ZERO] * (degree + 1)
        for (power, one), (other_power, other) in product(enumerate(first), enumerate(second)):
            if one and other:
                place = power + other_power
                total[place] = _plus(total[place], mul(*alike(one, other)))
        return total


def _added(first: Polynomial, second: Polynomial) -> Polynomial:
    return list(starmap(_plus, zip_longest(first, second, fillvalue=_ZERO)))


def _plus(first: Number, second: Number) -> Number:
    if first is _ZERO or second is _ZERO:
        return second if first is _ZERO else first
    return add(*alike(first, second))
