"""A tree → its value, within a budget of work that does not depend on the clock."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from misstep.verifiers.symbolic.expression import Node
from misstep.verifiers.symbolic.numbers import (
    MAX_BITS,
    Number,
    UncheckableError,
    alike,
    bits,
    inexact,
    integer,
    mp,
    real,
    settled,
)

Point = Mapping[str, Number]
"""A value for each variable."""

# One unit of work is about one addition of small fractions.
_PER_CLAIM = 20_000
_RESERVE = 60_000
_PER_CHARACTER = 6
_TRANSCENDENTAL = 20


class Evaluator:
    """Evaluates the claims of one solution.

    Costly claims draw on a reserve that they share. Each claim also brings an allowance in
    proportion to its length, so ordinary ones are still checked once the reserve is spent.
    """

    def __init__(self) -> None:
        self._reserve = _RESERVE
        self._left = 0

    def begin_claim(self, characters: int) -> None:
        self._reserve += max(self._left, 0) + _PER_CHARACTER * characters
        self._left = min(self._reserve, _PER_CLAIM)
        self._reserve -= self._left

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise UncheckableError

    def value(self, node: Node, point: Point | None = None) -> Number:
        try:
            return settled(self._value(node, point or {}))
        except (ZeroDivisionError, OverflowError, ValueError):
            raise UncheckableError from None

    def _value(self, node: Node, point: Point) -> Number:
        self.spend(1)
        if node.op == "num":
            return node.value
        if node.op == "var":
            if node.name not in point:
                raise UncheckableError
            return point[node.name]
        values = [self._value(arg, point) for arg in node.args]
        if node.op in ("add", "mul"):
            return self._folded(node.op, values)
        if node.op in _COSTLY:
            self.spend(_TRANSCENDENTAL)
        return self._paid(_OPERATIONS[node.op](*values))

    def _folded(self, op: str, values: list[Number]) -> Number:
        total = values[0]
        for value in values[1:]:
            first, second = alike(total, value)
            total = self._paid(first + second if op == "add" else first * second)
            if op == "add" and type(total) is not Fraction and first:
                lost = mp.mag(first) - mp.mag(total)
                if lost > 50 and mp.mag(first) > 50:
                    raise UncheckableError  # What is left of such a difference is rounding noise.
        return total

    def _paid(self, value: Number) -> Number:
        if type(value) is not Fraction:
            self.spend(3)
        elif (size := bits(value)) > 256:
            self.spend(size // 64 + (size // 1024) ** 2)
            if size > MAX_BITS:
                raise UncheckableError
        return value


def _power(base: Number, exponent: Number) -> Number:
    base, exponent = settled(base), settled(exponent)
    if not base and not exponent:
        raise UncheckableError
    if type(exponent) is Fraction and exponent.denominator != 1 and type(base) is Fraction:
        return _power(_root(base, Fraction(exponent.denominator)), Fraction(exponent.numerator))
    if type(base) is Fraction and type(exponent) is Fraction:
        if (bits(base) - 1) * abs(exponent) > MAX_BITS:
            raise UncheckableError
        return base**exponent.numerator
    size = abs(inexact(exponent))
    if size > 1e6 or (base and size * (abs(mp.mag(inexact(base))) + 1) > 4 * MAX_BITS):
        raise UncheckableError
    return settled(mp.power(inexact(base), inexact(exponent)))


def _root(radicand: Number, index: Number) -> Number:
    radicand, degree = settled(radicand), integer(index)
    if not 0 < degree <= 10**9:
        raise UncheckableError
    if degree == 2:
        return settled(mp.sqrt(inexact(radicand)))
    if real(radicand) < 0 and degree % 2 == 0:
        raise UncheckableError
    return settled(mp.sign(inexact(radicand)) * mp.power(abs(inexact(radicand)), mp.one / degree))


def _factorial(value: Number) -> Number:
    if (count := integer(value)) > 1_400:
        raise UncheckableError
    return Fraction(math.factorial(count))


def _binomial(top: Number, bottom: Number) -> Number:
    whole, part = integer(top), integer(bottom)
    if min(part, whole - part) * whole.bit_length() > MAX_BITS:
        raise UncheckableError
    return Fraction(math.comb(whole, part))


def _floor(value: Number) -> Number:
    value = real(value)
    if type(value) is not Fraction and mp.mag(value) >= 50:
        raise UncheckableError
    return Fraction(math.floor(value) if type(value) is Fraction else int(mp.floor(value)))


def _elementary(function: Callable[[Number], Number], limit: float) -> Callable[[Number], Number]:
    def bounded(value: Number) -> Number:
        if abs(inexact(value)) > limit:
            raise UncheckableError
        return settled(function(inexact(value)))

    return bounded


_sin, _cos = _elementary(mp.sin, 1e4), _elementary(mp.cos, 1e4)


def _over(top: Number, bottom: Number) -> Number:
    top, bottom = alike(top, settled(bottom))
    return top / bottom


_COSTLY: dict[str, Callable[..., Number]] = {
    "root": _root,
    "exp": _elementary(mp.exp, 5e3),
    "ln": lambda value: real(mp.ln(inexact(value))),
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _over(_sin(angle), _cos(angle)),
    "cot": lambda angle: _over(_cos(angle), _sin(angle)),
    "sec": lambda angle: _over(Fraction(1), _cos(angle)),
    "csc": lambda angle: _over(Fraction(1), _sin(angle)),
    "arcsin": _elementary(mp.asin, 1),
    "arccos": _elementary(mp.acos, 1),
    "arctan": _elementary(mp.atan, 1e30),
}
_OPERATIONS: dict[str, Callable[..., Number]] = {
    "pi": lambda: +mp.pi,
    "neg": lambda value: -value,
    "inverse": lambda value: _over(Fraction(1), value),
    "percent": lambda value: value / 100,
    "degrees": lambda value: inexact(value) * mp.pi / 180,
    "abs": abs,
    "pow": _power,
    "factorial": _factorial,
    "binom": _binomial,
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    **_COSTLY,
}
