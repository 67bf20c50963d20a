"""Numbers that are exact where they can be, and good to 50 digits where they cannot."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import mpmath

# A context of our own: the global one's precision belongs to whoever else uses mpmath.
mp = mpmath.MPContext()
mp.dps = 50

Number = Any
"""A Fraction, or one of mpmath's real or complex numbers."""

MAX_BITS = 12_000
WHOLE_BITS = 50
"""From this magnitude on, an inexact number is not trusted to tell one integer from the next."""
_NOISE = mp.mpf(10) ** -32
_CLEARLY = 1e-9
"""So far from a whole number, even a float can tell."""
_TINY = Fraction(1, 10**32)
# What a numerical derivative or integral is good to.
_PRECISION = mp.mpf(10) ** -11

# How a finding prints a number.
_GUESSED_BITS = 40
_GUESSED_DENOMINATOR = 1000
_SHOWN_BITS = 130
_SHOWN_DENOMINATOR = 10**7
_SHOWN_PLACES = 18
_ABOUT_DIGITS = 8


class UncheckableError(Exception):
    """A value is undefined, or costs too much to compute."""


def inexact(value: Number) -> Number:
    return _converted(*value.as_integer_ratio()) if type(value) is Fraction else value


@lru_cache(maxsize=1_024)
def _converted(top: int, bottom: int) -> Number:
    return mp.mpf(top) / bottom


def alike(first: Number, second: Number) -> tuple[Number, Number]:
    if type(first) is Fraction and type(second) is Fraction:
        return first, second
    return inexact(first), inexact(second)


def bits(value: Fraction) -> int:
    top, bottom = value.as_integer_ratio()
    return (abs(top) | bottom).bit_length()


def settled(value: Number) -> Number:
    """Without the noise of inexact arithmetic around zero and the integers."""
    if type(value) is Fraction:
        return value
    if type(value) is mp.mpf and _CLEARLY < float(value) % 1 < 1 - _CLEARLY:
        return value
    if not mp.isfinite(value) or (value and abs(mp.mag(value)) > MAX_BITS):
        raise UncheckableError
    if isinstance(value, mp.mpc):
        if abs(value.imag) > _NOISE * max(1, abs(value.real)):
            return value
        value = value.real
    if mp.mag(value) < WHOLE_BITS and abs(value - (nearest := mp.nint(value))) < _NOISE:
        return Fraction(int(nearest))
    return value


def real(value: Number) -> Number:
    value = settled(value)
    if isinstance(value, mp.mpc):
        raise UncheckableError
    return value


def integer(value: Number) -> int:
    value = settled(value)
    if type(value) is not Fraction or value.denominator != 1:
        raise UncheckableError
    return value.numerator


def distance(first: Number, second: Number) -> Number:
    first, second = alike(first, second)
    return abs(first - second)


def less(first: Number, second: Number) -> bool:
    first, second = alike(first, second)
    return bool(first < second)


def equal(first: Number, second: Number) -> bool:
    if type(first) is type(second) is Fraction:
        # A zero may be what is left of an inexact value too small to tell from noise.
        return first == second or (not (first and second) and abs(first + second) < _TINY)
    first, second = inexact(first), inexact(second)
    return bool(
        first == second
        or abs(first - second) <= _PRECISION * max(_PRECISION, abs(first), abs(second))
    )


def look_alike(*texts: str) -> bool:
    return len({text.removeprefix("about ").removesuffix(".0") for text in texts}) == 1


def shown_apart(first: Number, second: Number, *, decimal: bool = False) -> tuple[str, str]:
    """Two numbers that differ, each with enough digits to show it."""
    texts = shown(first, decimal=decimal), shown(second, decimal=decimal)
    if not look_alike(*texts):
        return texts
    for digits in range(_ABOUT_DIGITS + 1, mp.dps):
        one, other = (mp.nstr(inexact(value), digits) for value in (first, second))
        if one != other:
            return f"about {one}", f"about {other}"
    word = "plus" if less(real(first), real(second)) else "minus"
    return texts[0], f"that {word} {shown(distance(first, second))}"


def shown(value: Number, *, decimal: bool = False) -> str:
    """As a finding prints it; with "about" where digits are dropped."""
    value = settled(value)
    if isinstance(value, mp.mpc):
        real_part, imaginary_part = (
            shown(part).removeprefix("about ") for part in (value.real, abs(value.imag))
        )
        sign = "-" if value.imag < 0 else "+"
        return f"{real_part} {sign} {'' if imaginary_part == '1' else imaginary_part}i"
    if type(value) is not Fraction and abs(mp.mag(value)) < _GUESSED_BITS:
        guess = Fraction(mp.nstr(value, 30, max_fixed=40)).limit_denominator(_GUESSED_DENOMINATOR)
        if guess and abs(inexact(guess) - value) < _PRECISION:
            value = guess
    if type(value) is Fraction and bits(value) < _SHOWN_BITS:
        terminates = 10**_SHOWN_PLACES % value.denominator == 0
        if value.denominator == 1 or (not decimal and value.denominator < _SHOWN_DENOMINATOR):
            return str(value)
        if terminates:
            return str(mp.nstr(inexact(value), 45, min_fixed=-20))
    return f"about {mp.nstr(inexact(value), _ABOUT_DIGITS)}"
