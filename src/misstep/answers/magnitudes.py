"""Numbers that equal answers have in common, in whatever form they are written."""

import math
import zlib
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

_DIGITS = 30
_NEGLIGIBLE = 1e-25


def magnitudes(answer: Any) -> list[float]:
    """Two equal answers share one of these. Raises on an answer for which none is known."""
    if isinstance(answer, sympy.Eq):
        return _up_to_a_factor(answer)
    if isinstance(answer, sympy.core.relational.Relational | sympy.And | sympy.Or):
        return _of_condition(answer)
    return [_size(answer)]


def _size(*answers: Any) -> float:
    """From the largest and the smallest part, since a set may equal a tuple or an interval."""
    sizes = [size for answer in answers for size in _sizes(answer) if size]
    return math.sqrt(max(sizes)) * math.sqrt(min(sizes)) if sizes else 0.0


def _sizes(answer: Any) -> list[float]:
    if isinstance(answer, sympy.MatrixBase):
        return [size for part in answer for size in _sizes(part)]
    if isinstance(answer, sympy.Interval):
        return [*_sizes(answer.start), *_sizes(answer.end)]
    if isinstance(answer, sympy.Tuple | sympy.FiniteSet | sympy.Union):
        return [size for part in answer.args for size in _sizes(part)]
    return [] if answer in (sympy.oo, -sympy.oo) else [abs(_value(answer, 0))]


def _of_condition(condition: Any) -> list[float]:
    """It may stand for the set that it describes."""
    relations = condition.atoms(sympy.core.relational.Relational)
    bounds = [side for relation in relations for side in relation.args if not side.is_Symbol]
    if len(condition.free_symbols) == 1 and all(bound.is_number for bound in bounds):
        return [_size(*bounds)]
    if len(condition.free_symbols) > 1 and relations == {condition}:
        return _up_to_a_factor(condition)
    raise ValueError("Only one relation, or a variable between numbers, is known.")


def _up_to_a_factor(equation: Any) -> list[float]:
    if not (isinstance(equation.rhs, sympy.Expr) and equation.free_symbols):
        return []
    difference = equation.lhs - equation.rhs
    return [abs(_value(difference, 0) / _value(difference, 1))]


def _value(expression: Any, point: int) -> complex:
    """With a fixed number for each letter, in either case, and a fixed rule for a function."""
    expression = expression.replace(
        lambda part: isinstance(part, AppliedUndef), lambda call: 2 + sum(call.args)
    )
    numbers = {
        symbol: 1 + sympy.Rational(zlib.crc32(f"{symbol}{point}".lower().encode()), 2**32)
        for symbol in expression.free_symbols
    }
    value = complex(expression.evalf(_DIGITS, subs=numbers))
    # What is 0 but for rounding is told from a number that is written small by its sums.
    return 0 if abs(value) < _NEGLIGIBLE and expression.has(sympy.Add) else value
