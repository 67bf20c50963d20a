"""The everyday meanings of an equals sign between numbers that are not equal."""

import re
from fractions import Fraction
from itertools import product

from misstep.verifiers.symbolic import units
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link, Side
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.expression import apply, division, walk
from misstep.verifiers.symbolic.numbers import Number, equal, inexact, less, real
from misstep.verifiers.symbolic.parser import readings
from misstep.verifiers.symbolic.rounding import is_neighbour
from misstep.verifiers.symbolic.running_totals import comes_soon, is_working_aloud
from misstep.verifiers.symbolic.suppositions import is_instance

Pairs = list[tuple[Number, Number]]
"""The values of the two sides, in each reading."""

_BROKEN_NUMBER = re.compile(r", \d{3}\b|\.\.\.|…|\\boxed")
_ROUNDS = re.compile(
    r"\b(?:round\w*|approx\w*|about|around|nearest|whole|at least|ceil\w*|floor|integers?|full"
    r"|left over)\b",
    re.IGNORECASE,
)
_SIGN_WORDS = re.compile(
    r"\b(?:loss|loses|lost|below|deficit|debt|owes?|decrease)\b", re.IGNORECASE
)
_AVERAGES = re.compile(r"\b(?:mean|average|median|midpoint|slope)\b", re.IGNORECASE)
_SUBSTITUTES = re.compile(r"substitut|plug", re.IGNORECASE)
_CENTS = re.compile(r"\bcents?\b|¢|\bpennies\b")
_LEAST_CONVERSION = 1.9
_SHARES = (*range(2, 13), 100)
"""The denominators by which people name a part of a whole."""


def why_no_equation(link: Link, pairs: Pairs, analysis: Analysis) -> str | None:
    """Why the sides are not two numbers that are said to be equal."""
    left, right, chain = link.left, link.right, link.chain
    first, second = pairs[0]
    is_quantity = left.units and not (
        any(token.text in "+-*/÷" for token in left.tokens)
        or (_is_quotient_of_quantities(left) and second != 1)  # That is a conversion factor.
    )
    is_heading = left.literal and left is chain.sides[0] and len(chain.sides) > 2
    if is_quantity or left.readings[0].op == "pi" or (is_heading and link.relation == "="):
        return "it names or converts a quantity"
    if _is_share(left, second, right) or (
        right.units[:1] == ["of"] and _is_share(right, first, left)
    ):
        return "it gives the size of a share"
    if _may_convert(link, first, second) or _adds_unlike_things(link, first, second, analysis):
        return "its units differ"
    if _BROKEN_NUMBER.match(chain.text, right.span[1]) and less(abs(second) * 9, abs(first)):
        return "its last number breaks off"
    if equal(-first, second) and (
        right.units[:1] in (["less"], ["fewer"], ["more"])
        or _SIGN_WORDS.search(analysis.context.sentence(chain.step, chain.span))
    ):
        return "a word gives the sign"
    if left.follows_a_bullet and equal(-first, second):
        return "the dash before it may be a minus"
    return None


def _is_quotient_of_quantities(side: Side) -> bool:
    """A fraction with a unit inside it, not only after it."""
    return side.tokens[0].text == "frac" and any(t.kind == "unit" for t in side.tokens[:-1])


def _may_convert(link: Link, left: Number, right: Number) -> bool:
    """In a sum, one term may be converted. Otherwise all is, and at least doubles or halves."""
    words = link.left.units + link.right.units
    if not words or not units.are_mixed(words + ["dollar"] * ("$" in link.left.quote)):
        return False
    small, large = sorted(abs(inexact(value)) for value in (left, right))
    return large > _LEAST_CONVERSION * small or any(
        side.units and any(part.op == "add" for part in walk(side.readings[0]))
        for side in (link.left, link.right)
    )


def _is_share(side: Side, amount: Number, other: Side) -> bool:
    """ "15% = 80 × 0.15", or "2/5 = 12.8 hectares"."""
    tree = side.readings[0]
    if side.literal:
        return side.tokens[-1].text == "%"
    parts = division(tree)
    if not parts or any(token.text == "÷" for token in side.tokens):
        return False
    numbers = [part for part in walk(tree) if part.op == "num"]
    if len(numbers) != 2 or parts[1].value not in _SHARES:
        return False
    is_part = max(part.value for part in numbers) == parts[1].value
    is_part = is_part and (numbers[0] != numbers[1] or side.tokens[0].text != "frac")
    is_fraction = division(other.readings[0]) and len(other.tokens) == len(side.tokens)
    is_amount = less(Fraction(1), abs(amount)) and other.tokens[-1].text != "%"
    return (
        is_part
        and is_amount
        and not (is_fraction and not side.units and less(abs(amount), Fraction(2)))
    )


def _adds_unlike_things(link: Link, left: Number, right: Number, analysis: Analysis) -> bool:
    """ "3 boxes + 2 pencils = 26 pencils", or "1 pack + 2 packs = 36 cards"."""
    things = [
        {word.removesuffix("s") for word in token.text.split()}
        for token in link.left.tokens
        if token.kind == "unit"
    ]
    if link.left.readings[0].op != "add" or not things or not less(abs(left), abs(right)):
        return False
    result = {word.removesuffix("s") for word in link.right.units[:1]}
    matches = {bool(thing & result) for thing in things}
    if matches == {True} or not type(left) is type(right) is Fraction:
        return False
    # One term, or all, must count a whole number of times.
    terms = map(analysis.evaluator.number, link.left.readings[0].args)
    parts = [left, *terms] if True in matches else [left]
    return any(type(part) is Fraction and part and (right - left) % part == 0 for part in parts)


def why_true_loosely(link: Link, pairs: Pairs, analysis: Analysis) -> str | None:
    """In what sense the equation is true, though its sides differ."""
    sentence = analysis.context.sentence(link.chain.step, link.chain.span)
    if _is_rounded(link, pairs, sentence, analysis.evaluator):
        return "it is rounded to a whole number"
    factors = _factors(link, sentence, analysis)
    if any(units.converts(left, right, factors) for left, right in pairs):
        return "it converts a unit"
    if is_working_aloud(link, analysis):
        return "it is a running total"
    if _is_trial(link, pairs, sentence, analysis):
        return "it tries values in an equation, and is then worked out"
    if _AVERAGES.search(sentence) and _lacks_brackets(link, pairs, analysis.evaluator):
        return "it holds with brackets on either side of its slash"
    return None


def _is_cut_off(exact: Number, whole: Number) -> bool:
    """Towards zero, or down."""
    return less(abs(whole), abs(exact)) or less(real(whole), real(exact))


def says_rounded(sentence: str) -> bool:
    return bool(_ROUNDS.search(sentence))


def _is_rounded(link: Link, pairs: Pairs, sentence: str, evaluator: Evaluator) -> bool:
    tree, other = link.left.readings[0], link.right.readings[0]
    if link.right.literal:
        return any(
            is_neighbour(left, right)
            and (
                (any(map(division, link.left.readings)) and _is_cut_off(left, right))
                or says_rounded(sentence)
            )
            for left, right in pairs
        )
    if not tree.op == other.op == "add" or len(tree.args) != len(other.args):
        return False
    # Term by term: 200/5 + 200/25 + 200/125 = 40 + 8 + 1.
    floored = apply("add", *(apply("floor", term) for term in tree.args))
    return any(map(division, tree.args)) and equal(evaluator.number(floored), pairs[0][1])


def _factors(link: Link, sentence: str, analysis: Analysis) -> set[Fraction]:
    left, right = (set(map(units.measure, side.units)) - {None} for side in (link.left, link.right))
    factors = (
        set() if left == right else units.conversion_factors(link.left.units + link.right.units)
    )
    in_cents = _CENTS.search(sentence) or (
        re.search(r"\$|dollar", sentence) and _CENTS.search(analysis.context.text)
    )
    to_dollars = link.right.quote.startswith("$") and "$" not in link.left.quote
    if to_dollars and "." in link.right.quote and "." not in link.left.quote:
        factors.add(Fraction(1, 100))
    percents = sum(token.text == "%" for token in link.left.tokens + link.right.tokens)
    if (in_cents and "cent" not in left & right) or percents > 1:
        factors |= {Fraction(100), Fraction(1, 100)}
    return factors


def _is_trial(link: Link, pairs: Pairs, sentence: str, analysis: Analysis) -> bool:
    if not (_SUBSTITUTES.search(sentence) and is_instance(link, analysis)):
        return False
    return all(comes_soon(value, link, analysis) for value in pairs[0])


def _lacks_brackets(link: Link, pairs: Pairs, evaluator: Evaluator) -> bool:
    """ "The mean is 4 + 6 + 8 / 3 = 6"."""
    tokens = link.left.tokens
    slashes = [place for place, token in enumerate(tokens) if token.text == "/"]
    if len(slashes) != 1:
        return False
    halves = tokens[: slashes[0]], tokens[slashes[0] + 1 :]
    tops, bottoms = (readings(half, link.left.notation) for half in halves)
    return any(
        equal(evaluator.number(apply("mul", top, apply("inverse", bottom))), pairs[0][1])
        for top, bottom in product(tops, bottoms)
    )
