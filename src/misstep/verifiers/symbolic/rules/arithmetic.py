"""arithmetic: a link between two numbers, or two matrices of numbers."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from misstep.verifiers.symbolic import loose
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.expression import Node, literal, walk
from misstep.verifiers.symbolic.loose import Pairs
from misstep.verifiers.symbolic.matrices import Matrix
from misstep.verifiers.symbolic.numbers import (
    Number,
    equal,
    inexact,
    less,
    look_alike,
    real,
    shown,
    shown_apart,
)
from misstep.verifiers.symbolic.quoting import in_the_form_of
from misstep.verifiers.symbolic.rounding import Fit
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Outcome,
    Result,
    Ruling,
    left_alone,
    refuted,
)

_NAMES_A_QUANTITY = left_alone("it names or converts a quantity")
_ROUGHEST = 100
"""No estimate is off by so large a factor."""
_EXACT = frozenset("num add neg mul inverse percent abs factorial binom gcd lcm".split())
_ROUGH = left_alone("it is only meant to hold roughly")


def check(analysis: Analysis) -> Iterator[Result]:
    numeric = (link for link in analysis.links if not (link.left.variables or link.right.variables))
    return analysis.each(
        (
            link
            for link in numeric
            if link.relation != "≡" and not (link.chain.modulus or link.modulus)
        ),
        _decide,
    )


def _decide(link: Link, analysis: Analysis) -> Ruling | None:
    left, right = link.left, link.right
    left_values = [analysis.evaluator.value(node) for node in left.readings]
    right_values = [analysis.evaluator.value(node) for node in right.readings]
    pairs = list(product(left_values, right_values))
    if link.relation in "<>≠" and _is_too_close(link, pairs, analysis):
        return left_alone("its sides agree in all digits that were computed")
    if link.relation == "≠":
        return _difference(link, pairs)
    if Matrix in map(type, left_values + right_values):
        return _matrices(link, pairs)
    # Two bare numbers are a contradiction or a naming, unless one is written in another base.
    converts = any(token.text == "_" for token in left.tokens + right.tokens)
    bare = left.literal and right.literal and not converts
    if any(_holds(first, link.relation, second) for first, second in pairs):
        # A whole number is corrected by writing it out; a surd or a fraction has many forms.
        is_whole = type(pairs[0][0]) is Fraction and pairs[0][0].denominator == 1
        subject = "" if is_whole or link.relation not in "=≈" else left.text[slice(*left.span)]
        return _NAMES_A_QUANTITY if bare else CONFIRMED._replace(subject=subject)
    if reason := loose.why_no_equation(link, pairs, analysis):
        return left_alone(reason)
    fits = {
        analysis.rounding.fit(first, second, {}, approximate=link.relation == "≈")
        for first, second in product(left.readings, right.readings)
    }
    if link.relation not in "=≈":
        may_be_rounding = fits != {Fit.APART} and _has_decimals(link)
        return _ROUGH if may_be_rounding else _inequality(link, *pairs[0])
    if Fit.ROUNDED in fits:
        return CONFIRMED._replace(message="computed, and rounded")
    if bare:
        return _NAMES_A_QUANTITY
    if link.relation == "≈" and not right.literal and not _is_far(*pairs[0]):
        return _ROUGH
    if reason := loose.why_true_loosely(link, pairs, analysis):
        return left_alone(reason)
    ruling = _refutation(link, *pairs[0])
    return ruling._replace(outcome=Outcome.NEARLY) if Fit.SLIP in fits else ruling


def _is_too_close(link: Link, pairs: Pairs, analysis: Analysis) -> bool:
    """Sides that seem equal are known to be so only if no digit was lost on the way."""

    def is_exact(part: Node) -> bool:
        if part.op == "root":
            root, radicand, degree = map(analysis.evaluator.number, (part, *part.args))
            return type(root) is Fraction and root**degree == radicand
        return part.op in _EXACT or (
            part.op == "pow" and bool(literal(part.args[1])) and not part.args[1].unit
        )

    if not any(Matrix not in map(type, pair) and equal(*pair) for pair in pairs):
        return False
    return not all(map(is_exact, walk(link.left.readings[0]) + walk(link.right.readings[0])))


def _is_far(first: Number, second: Number) -> bool:
    small, large = sorted(abs(inexact(value)) for value in (first, second))
    return bool(large > _ROUGHEST * small > 0)


def _holds(first: Number, relation: str, second: Number) -> bool:
    if equal(first, second):
        return relation in "=≈≤≥"
    return relation not in "=≈" and less(real(first), real(second)) == (relation in "<≤")


def _difference(link: Link, pairs: Pairs) -> Ruling | None:
    """Between two bare numbers, ≠ reports a contradiction and claims nothing."""
    left, right = link.left, link.right
    if (left.literal and right.literal) or left.units or right.units:
        return None
    if any(isinstance(value, Matrix) for pair in pairs for value in pair):
        return None
    if not all(equal(*pair) for pair in pairs):
        return CONFIRMED
    return refuted(f"{left.quote} ≠ {right.quote} is false: both are {shown(pairs[0][0])}")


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
    sides = [(link.left, left), (link.right, right)]
    if equal(left, right):
        values = f"both are {shown(left, decimal=True)}"
    else:
        told = zip((link.left, link.right), shown_apart(left, right, decimal=True), strict=True)
        values = " and ".join(f"{side.quote} is {text}" for side, text in told if not side.literal)
    claim = f"{link.left.quote} {link.relation} {link.right.quote} is false"
    (subject, value), (_, other) = sides[::-1] if link.left.literal else sides
    message = f"{claim}: {values}" if values else claim
    if subject.literal:
        return refuted(message)
    return refuted(message, subject.quote, shown(value), shown(other))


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
        return CONFIRMED
    tree = link.left.readings[0]
    if tree.op == "matrix" and all(map(literal, tree.args)):
        return None  # It names a point, or is one of several.
    left, right = (
        str(value) if isinstance(value, Matrix) else shown(value) for value in comparable[0]
    )
    return refuted(f"the left side is {left}, and the right side is {right}")


def _entries(value: Number) -> list[Number]:
    return value.entries if isinstance(value, Matrix) else [value]


def _refutation(link: Link, left: Number, right: Number) -> Ruling:
    first, second = link.left, link.right
    if first.literal and not second.literal:
        first, second, left, right = second, first, right, left
    decimal = _has_decimals(link)
    value = in_the_form_of(second.quote, left, decimal=decimal)
    if value == first.quote.replace(" ", "").replace("÷", "/"):  # Not "17 / 5 is 17/5".
        if first.literal:
            first, second, left, right = second, first, right, left
        value, decimal = in_the_form_of(second.quote, left, decimal=True), True
    other = shown(right, decimal=decimal)
    if look_alike(value, other):
        value, other = shown_apart(left, right)
    is_plain = second.quote in (other, in_the_form_of(second.quote, right, decimal=decimal))
    ending = (
        f"not {second.quote}" if second.literal or is_plain else f"but {second.quote} is {other}"
    )
    return refuted(f"{first.quote} is {value}, {ending}", first.quote, value, other)
