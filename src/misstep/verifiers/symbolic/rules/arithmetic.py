"""arithmetic: a link between two numbers, or two matrices of numbers."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from operator import mul

from misstep.verifiers.symbolic import units
from misstep.verifiers.symbolic.analysis import Analysis, Result, Ruling
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.expression import Node, division, literal, number, walk
from misstep.verifiers.symbolic.matrices import Matrix
from misstep.verifiers.symbolic.numbers import Number, alike, equal, less, real, shown
from misstep.verifiers.symbolic.rounding import Fit, is_neighbour

Pairs = list[tuple[Number, Number]]

_OTHER_MEANING = re.compile(r"\d ?[AaPp]\.?[Mm]\b|o'clock|Legendre|Jacobi")
_ROUNDS = re.compile(
    r"round|approx|about|nearest|whole|at least|ceil|floor|integer|full", re.IGNORECASE
)

_NEARBY_BEFORE = 250
_NEARBY_AFTER = 200
_FULL_TURN = 360


def check(analysis: Analysis) -> Iterator[Result]:
    numeric = (link for link in analysis.links if not (link.left.variables or link.right.variables))
    return analysis.each(
        (
            link
            for link in numeric
            if link.relation not in "≡≠" and not (link.chain.modulus or link.modulus)
        ),
        _decide,
    )


def _decide(link: Link, analysis: Analysis) -> Ruling | None:
    left, right = link.left, link.right
    left_values = [analysis.evaluator.value(node) for node in left.readings]
    right_values = [analysis.evaluator.value(node) for node in right.readings]
    pairs = list(product(left_values, right_values))
    if any(isinstance(value, Matrix) for pair in pairs for value in pair):
        return _matrices(link, pairs)
    # Two bare numbers are a contradiction or a naming, unless one is written in another base.
    converts = any(token.text == "_" for token in left.tokens + right.tokens)
    bare = left.literal and right.literal and not converts
    if any(_holds(first, link.relation, second) for first, second in pairs):
        return None if bare else Ruling()
    # "3 boxes = 3 * 12" names or converts a quantity.
    quantity = left.units and not any(token.text in "+-*/÷" for token in left.tokens)
    if quantity or units.are_mixed(left.units + right.units) or analysis.context.has_own_operation:
        return None
    if left.readings[0].op == "pi" or _OTHER_MEANING.search(
        analysis.context.around(link.chain.step, link.chain.span)
    ):
        return None  # "Take π = 22/7."
    fits = {
        analysis.rounding.fit(first, second, {}, approximate=link.relation == "≈")
        for first, second in product(left.readings, right.readings)
    }
    if link.relation not in "=≈":
        may_be_rounding = fits != {Fit.APART} and _has_decimals(link)
        return None if may_be_rounding else _inequality(link, *pairs[0])
    if Fit.ROUNDED in fits:
        return Ruling()
    if bare or (link.relation == "≈" and not right.literal) or _is_loose(link, pairs, analysis):
        return None
    return Ruling(_message(link, *pairs[0]), note=Fit.SLIP in fits)


def _holds(first: Number, relation: str, second: Number) -> bool:
    if equal(first, second):
        return relation in "=≈≤≥"
    return relation not in "=≈" and less(real(first), real(second)) == (relation in "<≤")


def _has_decimals(link: Link) -> bool:
    return any(node.unit for side in (link.left, link.right) for node in walk(side.readings[0]))


def _inequality(link: Link, left: Number, right: Number) -> Ruling | None:
    # A lone "0 < 0" is how a contradiction is written, and a tie may be a chain's loose end.
    if (
        link.left.literal
        and link.right.literal
        and len(link.chain.sides) == 2
        and equal(left, right)
    ):
        return None
    sides = ((link.left, left), (link.right, right))
    values = " and ".join(
        f"{side.quote} is {shown(value)}"
        for side, value in sides
        if side.quote != shown(value, decimal=True)
    )
    claim = f"{link.left.quote} {link.relation} {link.right.quote} is false"
    return Ruling(f"{claim}: {values}" if values else claim)


def _matrices(link: Link, pairs: Pairs) -> Ruling | None:
    comparable = [
        (left, right)
        for left, right in pairs
        if isinstance(left, Matrix) == isinstance(right, Matrix)
        and len(_entries(left)) == len(_entries(right))
    ]
    if link.relation != "=" or not comparable or _has_decimals(link):
        return None
    if any(all(map(equal, _entries(left), _entries(right))) for left, right in comparable):
        return Ruling()
    tree = link.left.readings[0]
    if tree.op == "matrix" and all(map(literal, tree.args)):
        return None  # It names a point, or is one of several.
    left, right = (
        str(value) if isinstance(value, Matrix) else shown(value) for value in comparable[0]
    )
    return Ruling(f"the left side is {left}, and the right side is {right}")


def _entries(value: Number) -> list[Number]:
    return value.entries if isinstance(value, Matrix) else [value]


def _is_loose(link: Link, pairs: Pairs, analysis: Analysis) -> bool:
    """Whether the equals sign has one of its everyday meanings, and is true in that sense."""
    start, end = link.right.span
    nearby = link.chain.text[max(start - _NEARBY_BEFORE, 0) : end + _NEARBY_AFTER]
    factors = units.conversion_factors(link.left.units + link.right.units)
    if "cent" in nearby:
        factors |= {Fraction(100), Fraction(1, 100)}
    moduli = analysis.context.moduli
    if re.search("°|circ|degree", nearby):
        moduli = [*moduli, _FULL_TURN]
    opening = link.right.readings[0]
    while opening.op in ("add", "mul") and link.right.tokens[0].kind == "num":
        opening = opening.args[0]
    goes_on = opening.op == "num" and link.right is not link.chain.sides[-1]
    for left, right in pairs:
        if link.right.literal and is_neighbour(left, right):
            quotient = division(link.left.readings[0]) and less(abs(right), abs(left))
            if quotient or _ROUNDS.search(nearby):
                return True
        if any(equal(mul(*alike(left, factor)), right) for factor in factors):
            return True
        if type(left) is type(right) is Fraction and any(
            (left - right) % modulus == 0 for modulus in moduli
        ):
            return True
        if goes_on and equal(left, opening.value):
            return True  # A running total: 3 + 4 = 7 * 2 = 14.
    marked = all(
        any(token.text == "_" for token in side.tokens) for side in (link.left, link.right)
    )
    bases = [] if marked else analysis.context.bases
    return any(_holds_in_base(link, base, analysis.evaluator) for base in bases)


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
    first, second = link.left.quote, link.right.quote
    first_value, second_value = (
        shown(value, decimal=_has_decimals(link)) for value in (left, right)
    )
    if link.right.literal and link.right.readings[0].op == "percent":
        return f"{first} is {shown(left * 100, decimal=True)}%, not {second}"
    if link.right.literal or second == second_value:
        return f"{first} is {first_value}, not {second}"
    if link.left.literal:
        return f"{second} is {second_value}, not {first}"
    return f"{first} is {first_value}, but {second} is {second_value}"
