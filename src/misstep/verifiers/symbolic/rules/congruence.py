"""congruence: a link modulo a number. remainder: a division with its remainder stated."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.expression import Node, division, number
from misstep.verifiers.symbolic.numbers import UncheckableError, integer, shown
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Result,
    Ruling,
    left_alone,
    refuted,
)

_REMAINDER = re.compile(
    r"[\s$\\)\]},(]{0,9}(?:\\?text\{)?\s{0,3}(?:(?:\w+ )?with |and )?(?:a )?"
    r"(?:remainder(?: of| is)?|rem\.?|R)[\s$\\(}:]{0,9}(\d{1,30})\b(?![./,]\d| ?[-+*×] ?\d)",
    re.IGNORECASE,
)

_MODULUS_LIMIT = 10**30
_EXPONENT_BITS_PER_WORK = 4


def check(analysis: Analysis) -> Iterator[Result]:
    return analysis.each(
        (link for link in analysis.links if link.modulus and link.relation in "≡="), _congruence
    )


def check_remainders(analysis: Analysis) -> Iterator[Result]:
    links = (
        link
        for link in analysis.links
        if link.relation == "=" and _REMAINDER.match(link.chain.text, link.right.span[1])
    )
    return analysis.each(links, _remainder)


def _congruence(link: Link, analysis: Analysis) -> Ruling | None:
    assert link.modulus
    modulus = integer(analysis.evaluator.number(link.modulus))
    if (
        link.left.variables
        or link.right.variables
        or not 1 < modulus < _MODULUS_LIMIT
        or not set(link.chain.relations) <= {"=", "≡"}
        or (link.left.modulus and link.right.readings[0] == number(modulus))  # mod 17² = 289
    ):
        return None
    left, right = (
        [_residue(node, modulus, analysis.evaluator) for node in side.readings]
        for side in (link.left, link.right)
    )
    if set(left) & set(right):
        return CONFIRMED
    if (
        link.left.literal
        and link.right.literal
        and max(link.left.literal.value, link.right.literal.value) < modulus
    ):
        return left_alone("two bare residues are how a contradiction is written")
    other = (
        f"not {right[0]}"
        if link.right.quote == str(right[0])
        else f"but {link.right.quote} is {right[0]}"
    )
    return refuted(
        f"modulo {modulus}, {link.left.quote} is {left[0]}, {other}",
        link.left.quote,
        str(left[0]),
        str(right[0]),
    )


def _residue(node: Node, modulus: int, evaluator: Evaluator) -> int:
    """Powers are reduced as they grow, so 7^{2023} costs little."""
    evaluator.spend(2)
    if node.op == "pow":
        exponent = integer(evaluator.number(node.args[1]))
        evaluator.spend(exponent.bit_length() // _EXPONENT_BITS_PER_WORK)
        base = _residue(node.args[0], modulus, evaluator)
        if exponent < 0 and math.gcd(base, modulus) > 1:
            raise UncheckableError
        return pow(base, exponent, modulus)
    if node.op in ("add", "neg") or (
        node.op == "mul" and all(arg.op != "inverse" for arg in node.args)
    ):
        parts = [_residue(arg, modulus, evaluator) for arg in node.args]
        return {"add": sum(parts), "neg": -parts[0], "mul": math.prod(parts)}[node.op] % modulus
    return integer(evaluator.number(node)) % modulus


def _divides_in_base(numerals: list[str], base: int) -> bool:
    try:
        dividend, divisor, quotient, rest = (int(numeral, base) for numeral in numerals)
    except ValueError:
        return False
    return dividend == divisor * quotient + rest


def _remainder(link: Link, analysis: Analysis) -> Ruling | None:
    parts, quotient = division(link.left.readings[0]), link.right.literal
    stated = parts and _REMAINDER.match(link.chain.text, link.right.span[1])
    if not (parts and stated and quotient) or quotient.unit:
        return None
    dividend, divisor = (integer(analysis.evaluator.number(part)) for part in parts)
    if min(dividend, divisor) < 1:
        return None
    if dividend == quotient.value * divisor + int(stated[1]):
        return CONFIRMED
    numerals = [str(value) for value in (dividend, divisor, quotient.value, stated[1])]
    if any(_divides_in_base(numerals, base) for base in analysis.arithmetics.bases):
        return left_alone("it holds in another base")
    whole, rest = (shown(Fraction(part)) for part in divmod(dividend, divisor))
    return refuted(
        f"{link.left.quote} is {whole} remainder {rest}, not {shown(quotient.value)} "
        f"remainder {stated[1]}",
        link.left.quote,
        f"{whole} {rest}",
    )
