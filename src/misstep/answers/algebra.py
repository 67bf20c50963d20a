"""Math-Verify and SymPy, for the values of answers. As a process, it answers a question a line."""

import faulthandler
import json
import logging
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify

from misstep.answers.magnitudes import magnitudes
from misstep.answers.part import AND, OR

_ORPHAN_SECONDS = 30
_MAX_EXPONENT = 1e6
_DIGITS = 50
# Relative to the larger value.
_DECIMAL_TOLERANCE = 1e-4
_EXACT_TOLERANCE = 1e-30
_NEAR = 0.05
# Math-Verify's own removal of units would also take the h from \pi r^2 h.
_WHOLE = LatexExtractionConfig(
    normalization_config=LatexNormalizationConfig(units=False, malformed_operators=True, nits=True)
)


@lru_cache(maxsize=4_096)
def _parsed(value: str) -> Any:
    for joiner, combined in ((OR, sympy.Or), (AND, sympy.And)):
        if joiner.strip() in value:
            conditions = [_parsed(each.strip()) for each in value.split(joiner.strip())]
            return combined(*conditions, evaluate=False)
    # In a box, the whole value is read. Bare, only the last number of an equation would be.
    found = parse(f"$\\boxed{{{value}}}$", [_WHOLE], "no_fallback", parsing_timeout=None)
    return found[0] if found else None


def _is_tractable(parsed: Any) -> bool:
    if isinstance(parsed, sympy.Basic):
        for power in parsed.atoms(sympy.Pow):
            if power.exp.is_number and abs(power.exp.evalf()) > _MAX_EXPONENT:
                return False
    return parsed is not None


def _same(reference: Any, answer: Any) -> bool:
    pair = reference, answer
    if all(isinstance(side, sympy.Eq) for side in pair):
        return _same_equations(*pair)
    if any(map(_is_condition, pair)) and len(reference.free_symbols | answer.free_symbols) == 1:
        pair = _as_set(reference), _as_set(answer)
        if not all(isinstance(side, sympy.Set) for side in pair):
            return False
    # Math-Verify would take any equation for its right side: 3x - y = 0 for 0.
    if _is_condition(pair[0]) != _is_condition(pair[1]):
        return False
    return bool(verify(*pair, timeout_seconds=None)) and not _differ(*pair)


def _is_condition(value: Any) -> bool:
    return isinstance(value, sympy.Rel | sympy.And | sympy.Or)


def _as_set(value: Any) -> Any:
    return value.as_set() if _is_condition(value) else value


def _same_equations(first: Any, second: Any) -> bool:
    """One is a multiple of the other. But 2x = 8 has yet to be solved, and is not x = 4."""
    solved = [side.lhs.is_Symbol and side.rhs.is_number for side in (first, second)]
    ratio = sympy.simplify(((first.lhs - first.rhs) / (second.lhs - second.rhs)).doit())
    return solved[0] == solved[1] and bool(ratio.is_number and ratio.is_finite and ratio != 0)


def _differ(first: Any, second: Any) -> bool:
    """Math-Verify rounds to a fixed number of places, so all tiny values are equal to it."""
    if not all(isinstance(side, sympy.Expr) and side.is_number for side in (first, second)):
        return False
    has_decimals = first.has(sympy.Float) or second.has(sympy.Float)
    tolerance = _DECIMAL_TOLERANCE if has_decimals else _EXACT_TOLERANCE
    left, right = first.evalf(_DIGITS, chop=False), second.evalf(_DIGITS, chop=False)
    finite = left.is_finite and right.is_finite
    return bool(finite and abs(left - right) > tolerance * max(abs(left), abs(right)))


def _is_near(exact: str, rounded: str) -> bool:
    return bool(abs(_parsed(exact) / _parsed(rounded) - 1).evalf() <= _NEAR)


def _is_rounded(decimal: str, value: str) -> bool:
    """Whether the decimal is what becomes of a value whose digits never end, as 6.67 of 20/3."""
    exact = sympy.simplify(_parsed(value).doit())
    if not exact.is_number or exact.has(sympy.Float) or (exact * 10**_DIGITS).is_integer:
        return False
    half_a_place = sympy.Rational(5, 10 ** (len(decimal.partition(".")[2]) + 1))
    return bool(abs(exact - sympy.Rational(decimal)).evalf(_DIGITS) < half_a_place)


_QUESTIONS: dict[str, Callable[..., Any]] = {
    "tractable": lambda value: _is_tractable(_parsed(value)),
    "same": lambda reference, answer: _same(_parsed(reference), _parsed(answer)),
    "is near": _is_near,
    "is rounded": _is_rounded,
    "magnitudes": lambda value: magnitudes(_parsed(value)),
}


def main() -> None:
    logging.disable()
    _same(_parsed("x + 1"), _parsed(r"\frac{2}{3} + x"))  # Whatever is imported lazily, untimed.
    print("ready", flush=True)
    for line in sys.stdin:
        # If its parent is killed, nobody else would end a calculation that never does.
        faulthandler.dump_traceback_later(_ORPHAN_SECONDS, exit=True)
        question, *answers = json.loads(line)
        try:
            reply = json.dumps(_QUESTIONS[question](*answers), allow_nan=False)
        except Exception:  # SymPy raises anything on nonsense, which then equals only itself.
            reply = "null"
        faulthandler.cancel_dump_traceback_later()
        print(reply, flush=True)


if __name__ == "__main__":
    main()
