"""The functions of numbers that the checker knows. Each refuses what would grow too large."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache

from misstep.verifiers.symbolic.numbers import (
    MAX_BITS,
    WHOLE_BITS,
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

_MAX_EXPONENT = 1e6
_MAX_INEXACT_BITS = 4 * MAX_BITS
_MAX_ROOT_DEGREE = 10**9
_MAX_FACTORIAL = 1_400
_MAX_ANGLE = 1e4
_GAUSS_ORDERS = (20, 33)
_INTEGRAL_TOLERANCE = 1e-13


def _power(base: Number, exponent: Number) -> Number:
    base, exponent = settled(base), settled(exponent)
    if not base and not exponent:
        raise UncheckableError
    if type(exponent) is Fraction and exponent.denominator != 1 and type(base) is Fraction:
        return _power(_root(base, Fraction(exponent.denominator)), Fraction(exponent.numerator))
    if type(base) is Fraction and type(exponent) is Fraction:
        if (bits(base) - 1) * abs(exponent.numerator) > MAX_BITS:
            raise UncheckableError
        return base**exponent.numerator
    size = abs(complex(exponent))
    if size > _MAX_EXPONENT:
        raise UncheckableError
    if base and size * (abs(mp.mag(inexact(base))) + 1) > _MAX_INEXACT_BITS:
        raise UncheckableError
    is_whole = type(exponent) is Fraction and exponent.denominator == 1
    return settled(inexact(base) ** (exponent.numerator if is_whole else inexact(exponent)))


@lru_cache(maxsize=256)
def _root(radicand: Number, index: Number) -> Number:
    radicand, degree = settled(radicand), integer(index)
    if not 0 < degree <= _MAX_ROOT_DEGREE:
        raise UncheckableError
    if degree == 2:
        return settled(mp.sqrt(inexact(radicand)))
    if real(radicand) < 0 and degree % 2 == 0:
        raise UncheckableError
    return settled(mp.sign(inexact(radicand)) * mp.power(abs(inexact(radicand)), mp.one / degree))


def _factorial(value: Number) -> Number:
    if (count := integer(value)) > _MAX_FACTORIAL:
        raise UncheckableError
    return Fraction(math.factorial(count))


def _binomial(top: Number, bottom: Number) -> Number:
    whole, part = integer(top), integer(bottom)
    if min(part, whole - part) * whole.bit_length() > MAX_BITS:
        raise UncheckableError
    return Fraction(math.comb(whole, part))


def _floor(value: Number) -> Number:
    value = real(value)
    if type(value) is not Fraction and mp.mag(value) >= WHOLE_BITS:
        raise UncheckableError
    return Fraction(math.floor(value) if type(value) is Fraction else int(mp.floor(value)))


def _elementary(function: Callable[[Number], Number], limit: float) -> Callable[[Number], Number]:
    @lru_cache(maxsize=256)
    def bounded(value: Number) -> Number:
        if abs(inexact(value)) > limit:
            raise UncheckableError
        return settled(function(inexact(value)))

    return bounded


_sin, _cos = _elementary(mp.sin, _MAX_ANGLE), _elementary(mp.cos, _MAX_ANGLE)


@lru_cache(maxsize=256)
def _logarithm(value: Number) -> Number:
    return real(mp.ln(inexact(value)))


def _over(top: Number, bottom: Number) -> Number:
    top, bottom = alike(top, settled(bottom))
    return top / bottom


def _inverse(value: Number) -> Number:
    value = settled(value)
    return Fraction(value.denominator, value.numerator) if type(value) is Fraction else 1 / value


COSTLY: dict[str, Callable[..., Number]] = {
    "root": _root,
    "exp": _elementary(mp.exp, limit=5e3),
    "ln": _logarithm,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _over(_sin(angle), _cos(angle)),
    "cot": lambda angle: _over(_cos(angle), _sin(angle)),
    "sec": lambda angle: _inverse(_cos(angle)),
    "csc": lambda angle: _inverse(_sin(angle)),
    "arcsin": _elementary(mp.asin, limit=1),
    "arccos": _elementary(mp.acos, limit=1),
    "arctan": _elementary(mp.atan, limit=1e30),
}
OPERATIONS: dict[str, Callable[..., Number]] = {
    "pi": lambda: +mp.pi,
    "neg": lambda value: -value,
    "inverse": _inverse,
    "percent": lambda value: value / 100,
    "degrees": lambda value: inexact(value) * mp.pi / 180,
    "abs": abs,
    "pow": _power,
    "factorial": _factorial,
    "binom": _binomial,
    "i": lambda: mp.mpc(0, 1),
    "cis": lambda angle: mp.mpc(inexact(real(_cos(angle))), inexact(real(_sin(angle)))),
    "gcd": lambda *values: Fraction(math.gcd(*map(integer, values))),
    "lcm": lambda *values: Fraction(math.lcm(*map(integer, values))),
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    **COSTLY,
}


def derivative(function: Callable[[Number], Number], place: Number) -> Number:
    step = mp.mpf(10) ** -15
    above, below = (inexact(function(inexact(place) + shift)) for shift in (step, -step))
    slope = (above - below) / (2 * step)
    return slope if abs(slope) > step else Fraction(0)


def integral(function: Callable[[Number], Number], start: Number, end: Number) -> Number:
    """By Gauss's rule at two orders. Unless they agree, the function is too rough to tell."""
    low, high = inexact(real(start)), inexact(real(end))
    half, middle = (high - low) / 2, (high + low) / 2
    coarse, fine = (
        half
        * sum(weight * inexact(function(middle + half * node)) for node, weight in _gauss(order))
        for order in _GAUSS_ORDERS
    )
    if abs(coarse - fine) > _INTEGRAL_TOLERANCE * max(abs(fine), 1):
        raise UncheckableError
    return fine if abs(fine) > _INTEGRAL_TOLERANCE else Fraction(0)


@cache
def _gauss(order: int) -> list[tuple[float, float]]:
    from numpy.polynomial.legendre import leggauss

    return [(float(node), float(weight)) for node, weight in zip(*leggauss(order), strict=True)]
