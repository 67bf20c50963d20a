"""Whether a claim that is false in ordinary arithmetic may hold in the one that is in force."""

import re
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import gcd

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.expression import Node, number
from misstep.verifiers.symbolic.numbers import Number, UncheckableError, equal
from misstep.verifiers.symbolic.rulings import Result

_DEGREES = re.compile(r"°|\\circ|degree")
_REDUCES = re.compile(r"mod(?:ulo)?\b|\\equiv|≡|remainder|digit|°|\\circ")
_FULL_TURN = 360
_MODULO = "it holds modulo a number that the solution uses"


def why_it_may_hold(result: Result, analysis: Analysis) -> str | None:
    """A plain calculation is done again in the other arithmetic. Anything else is left alone."""
    claim, known = result.claim, analysis.arithmetics
    written = analysis.context.steps[result.step][slice(*result.span)]
    if known.has_other_signs(written):
        return "its notation may have another meaning here"
    if isinstance(claim, Link) and result.rule in ("arithmetic", "final-answer"):
        with suppress(UncheckableError):
            return _why_it_holds(claim, analysis) if claim.relation in "=≈" else None
        return None
    if claim and (claim.left.variables or claim.right.variables):
        if known.is_modular(result.step):
            return "it may be meant as a congruence"
        written += "".join(
            f" {each.chain.written}" for each in analysis.around(claim.chain)[0][-1:]
        )
    elif result.rule == "worded-calculation" and known.is_modular(-1):
        with suppress(ValueError):
            pair = Fraction(result.ruling.value), Fraction(result.ruling.claimed)
            if any(_is_residue(*pair, modulus) for modulus in known.moduli):
                return _MODULO
    is_checked = result.rule == "remainder"
    return (
        "it may hold in another base"
        if not is_checked and known.may_be_in_a_base(written)
        else None
    )


def _why_it_holds(link: Link, analysis: Analysis) -> str | None:
    evaluator, known = analysis.evaluator, analysis.arithmetics
    sentence = analysis.context.sentence(link.chain.step, link.chain.span)
    moduli = known.moduli + ([_FULL_TURN] if _DEGREES.search(sentence) else [])
    # A result must be a residue. On the way to it, any smaller number will do.
    on_the_way = not link.right.literal and _REDUCES.search(link.chain.text)
    holds = _are_congruent if on_the_way else _is_residue
    for modulus, left, right in product(moduli, link.left.readings, link.right.readings):
        pair = evaluator.value(left), evaluator.value(right)
        if holds(*pair, modulus) or (link.left.literal and _is_residue(*pair[::-1], modulus)):
            return _MODULO
    marked = all(any(t.text == "_" for t in side.tokens) for side in (link.left, link.right))
    if not marked and any(_holds_in_base(link, base, evaluator) for base in known.bases):
        return "it holds in another base"
    return None


def _is_residue(value: Number, claimed: Number, modulus: int) -> bool:
    return _are_congruent(value, claimed, modulus) and abs(claimed) < modulus


def _are_congruent(first: Number, second: Number, modulus: int) -> bool:
    """A fraction is a product with an inverse, so 1/2 is 4 modulo 7."""
    if not type(first) is type(second) is Fraction:
        return False
    top, bottom = (first - second).as_integer_ratio()
    return top % modulus == 0 and (bottom == 1 or (second.denominator == 1 == gcd(bottom, modulus)))


def _holds_in_base(link: Link, base: int, evaluator: Evaluator) -> bool:
    def converted(node: Node) -> Node:
        if node.op == "num":
            return number(int(str(node.value), base))
        return node._replace(args=tuple(map(converted, node.args)))

    def values(node: Node) -> list[Number]:
        try:
            return [evaluator.number(node), evaluator.number(converted(node))]
        except ValueError:
            return [evaluator.number(node)]

    sides = values(link.left.readings[0]), values(link.right.readings[0])
    return any(equal(first, second) for first, second in product(*sides))
