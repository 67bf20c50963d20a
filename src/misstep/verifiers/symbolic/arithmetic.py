"""The rule for links between two numbers."""

import re
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from misstep.verifiers.symbolic import units
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.context import Context
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.expression import Node, number, walk
from misstep.verifiers.symbolic.numbers import (
    Number,
    UncheckableError,
    alike,
    equal,
    less,
    real,
    shown,
)
from misstep.verifiers.symbolic.rounding import Fit, Rounding, is_neighbour

_ROUNDS = re.compile(
    r"round|approx|about|nearest|whole|at least|ceil|floor|integer|full", re.IGNORECASE
)
_REMAINDER = re.compile(
    r"[\s$\\)\]},(]*(?:\\text\{)?\s*(?:\w+ )?"
    r"(?:with |and )?(?:a )?(?:remainder(?: of| is)?|rem\.?|R)"
    r"[\s$\\(}:]*(\d{1,30})\b(?![./]\d)",
    re.IGNORECASE,
)


class Result(NamedTuple):
    """A claim that was checked. With a message it is refuted, unless it is only a note."""

    message: str | None = None
    note: bool = False


def check_link(
    link: Link, context: Context, evaluator: Evaluator, rounding: Rounding
) -> Result | None:
    left, right = link.left, link.right
    if left.variables or right.variables or link.relation in ("≡", "≠"):
        return None
    pairs = [
        (evaluator.value(first), evaluator.value(second))
        for first, second in product(left.readings, right.readings)
    ]
    if (remainder := _remainder(link, evaluator)) is not None:
        return remainder
    if any(_holds(first, link.relation, second) for first, second in pairs):
        return None if left.literal and right.literal else Result()
    words = left.units + right.units
    # "3 boxes = 3 * 12" names or converts a quantity.
    quantity = left.units and not any(token.text in "+-*/÷" for token in left.tokens)
    if quantity or units.are_mixed(words) or context.has_own_operation:
        return None
    if link.relation not in "=≈":
        if any(node.unit for side in (left, right) for node in walk(side.readings[0])):
            fit = rounding.fit(left.readings[0], right.readings[0], {}, approximate=False)
            if fit is not Fit.APART:
                return None
        quotes = link.chain.quote(left), link.chain.quote(right)
        values = [
            f"{q} is {shown(v)}"
            for q, v, s in zip(quotes, pairs[0], (left, right), strict=True)
            if not s.literal
        ]
        claim = f"{quotes[0]} {link.relation} {quotes[1]} is false"
        return Result(f"{claim}: {' and '.join(values)}" if values else claim)
    fits = {
        rounding.fit(first, second, {}, approximate=link.relation == "≈")
        for first, second in product(left.readings, right.readings)
    }
    if Fit.ROUNDED in fits:
        return Result()
    if (left.literal and right.literal) or (link.relation == "≈" and not right.literal):
        return None
    if _is_loose(link, pairs, context, evaluator):
        return None
    return Result(_message(link, *pairs[0]), note=Fit.SLIP in fits)


def _holds(first: Number, relation: str, second: Number) -> bool:
    if equal(first, second):
        return relation in "=≈≤≥"
    return relation not in "=≈" and less(real(first), real(second)) == (relation in "<≤")


def _division(node: Node) -> tuple[Node, Node] | None:
    if node.op == "mul" and node.args[-1].op == "inverse":
        return node._replace(args=node.args[:-1]), node.args[-1].args[0]
    return None


def _remainder(link: Link, evaluator: Evaluator) -> Result | None:
    """17 ÷ 5 = 3 remainder 2."""
    division, quotient = _division(link.left.readings[0]), link.right.literal
    match = _REMAINDER.match(link.chain.text, link.right.span[1])
    if not (division and quotient and match and link.relation == "="):
        return None
    dividend, divisor = map(evaluator.value, division)
    if not all(type(v) is Fraction and v.denominator == 1 and v > 0 for v in (dividend, divisor)):
        raise UncheckableError
    if quotient.unit or dividend == quotient.value * divisor + int(match[1]):
        return Result()
    whole, rest = divmod(dividend, divisor)
    return Result(
        f"{link.chain.quote(link.left)} is {shown(Fraction(whole))} remainder {shown(rest)}, "
        f"not {shown(quotient.value)} remainder {match[1]}"
    )


def _is_loose(
    link: Link, pairs: list[tuple[Number, Number]], context: Context, evaluator: Evaluator
) -> bool:
    """Whether the equals sign has one of its everyday meanings, and is true in that sense."""
    start, end = link.span
    nearby = link.chain.text[max(start - 200, 0) : end + 200]
    factors = units.conversion_factors(link.left.units + link.right.units)
    if "cent" in nearby:
        factors |= {Fraction(100), Fraction(1, 100)}
    moduli = context.moduli + [360] * bool(re.search("°|circ|degree", nearby))
    opening = link.right.readings[0]
    while opening.op in ("add", "mul") and link.right.tokens[0].kind == "num":
        opening = opening.args[0]
    for left, right in pairs:
        quotient = _division(link.left.readings[0]) and less(abs(right), abs(left))
        if (
            link.right.literal
            and is_neighbour(left, right)
            and (quotient or _ROUNDS.search(nearby))
        ):
            return True
        if any(
            equal(scaled * factor, right) for f in factors for scaled, factor in [alike(left, f)]
        ):
            return True
        if type(left) is type(right) is Fraction and any((left - right) % m == 0 for m in moduli):
            return True
        # A running total: 3 + 4 = 7 * 2 = 14.
        if (
            opening.op == "num"
            and link.right is not link.chain.sides[-1]
            and equal(left, opening.value)
        ):
            return True
    return any(_holds_in_base(link, base, evaluator) for base in context.bases)


def _holds_in_base(link: Link, base: int, evaluator: Evaluator) -> bool:
    def converted(node: Node) -> Node:
        if node.op == "num":
            return number(int(str(node.value), base))
        return node._replace(args=tuple(map(converted, node.args)))

    def values(node: Node) -> list[Number]:
        try:
            return [evaluator.value(node), evaluator.value(converted(node))]
        except ValueError:
            return [evaluator.value(node)]

    sides = values(link.left.readings[0]), values(link.right.readings[0])
    return any(equal(first, second) for first, second in product(*sides))


def _message(link: Link, left: Number, right: Number) -> str:
    quote = link.chain.quote
    decimal = any(node.unit for side in (link.left, link.right) for node in walk(side.readings[0]))
    if link.right.literal:
        if link.right.readings[0].op == "percent":
            return (
                f"{quote(link.left)} is {shown(left * 100, decimal=True)}%, not {quote(link.right)}"
            )
        return f"{quote(link.left)} is {shown(left, decimal=decimal)}, not {quote(link.right)}"
    if quote(link.right) == shown(right):
        return f"{quote(link.left)} is {shown(left)}, not {shown(right)}"
    if link.left.literal:
        return f"{quote(link.right)} is {shown(right, decimal=decimal)}, not {quote(link.left)}"
    return (
        f"{quote(link.left)} is {shown(left, decimal=decimal)}, "
        f"but {quote(link.right)} is {shown(right, decimal=decimal)}"
    )
