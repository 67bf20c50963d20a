"""inequality: an inequality in one variable that is said to be the one before, rearranged."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Chain, Link
from misstep.verifiers.symbolic.continuity import Tie, tie, words_between
from misstep.verifiers.symbolic.equations import Equation, described
from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.expression import variables, walk
from misstep.verifiers.symbolic.numbers import (
    Number,
    equal,
    inexact,
    less,
    mp,
    real,
)
from misstep.verifiers.symbolic.rulings import CONFIRMED, Result, Ruling, refuted

_RELATIONS = frozenset("<>≤≥")
_LISTED = re.compile(r"\W*(?:(?:quad|text)\W+)*(?:and|or)\W*|[\s$\\)\]]*,[\s$\\(\[&]*")
_OF_A_PART = re.compile(
    r"\b(?:part|first|right|left|condition|constraint|with|inequalities)", re.IGNORECASE
)
_SUPPOSES = re.compile(r"\b(?:if|for|when|case)\b", re.IGNORECASE)


def check(analysis: Analysis) -> Iterator[Result]:
    """One of a list is no source: what follows may stem from another."""
    chains = [chain for chain in analysis.chains if chain.relations]
    is_listed = False
    for before, after in pairwise(chains):
        if not _RELATIONS.issuperset(before.relations + after.relations):
            is_listed = False
            continue
        words = words_between(before, after)
        if words and not is_listed and _is_rearranged(before, words, analysis):
            source, claim = _single(before), _single(after)
            if source and claim and _variables(source) == _variables(claim):
                yield from analysis.each([claim], partial(_decide, source))
        is_listed = bool(words and _LISTED.fullmatch(words))


def _is_rearranged(before: Chain, words: str, analysis: Analysis) -> bool:
    """The mere next line is too often another condition."""
    strength = tie(before, words, analysis.context)
    return (
        strength is not Tie.NONE
        and bool(re.search("[a-z⇒]|=>", words))
        and not _OF_A_PART.search(words)
        and not _SUPPOSES.search(analysis.context.before(before.step, before.span))
    )


def _single(chain: Chain) -> Link | None:
    link = next(chain.links(), None) if len(chain.relations) == 1 else None
    return link if link and len(_variables(link)) == 1 else None


def _variables(link: Link) -> frozenset[str]:
    return link.left.variables | link.right.variables


def _decide(source: Link, claim: Link, analysis: Analysis) -> Ruling | None:
    evaluator = analysis.evaluator
    [name] = _variables(claim)
    old, new = (Equation(link.left, link.right, link.chain) for link in (source, claim))
    # A bare bound is the end of the working. What follows it is a use of it, or the next condition.
    if (old.solved and source.right.literal) or _divides_by_it(old) or _divides_by_it(new):
        return None
    old_bounds, new_bounds = (
        [real(point[name]) for point in each.solutions(evaluator)] for each in (old, new)
    )
    if len(old_bounds) != len(new_bounds):
        return None  # It rests on a sign that the solution knows.
    if old.agrees_with(new, evaluator):
        places = _around(old_bounds) if len(old_bounds) == 1 else []
    elif _is_rounded(old_bounds, new_bounds):
        return None
    else:
        places = _around(old_bounds + new_bounds)
    for point in ({name: place} for place in places):
        if (holds := _holds(source, point, evaluator)) != _holds(claim, point, evaluator):
            holding, failing = (source, claim) if holds else (claim, source)
            if holding is claim and new.solved and new_bounds == [0]:
                continue  # A sign is worth noting, though it says less.
            return refuted(
                f"these are not the same: {described(point)} satisfies {_quote(holding)}, "
                f"but not {_quote(failing)}"
            )._replace(is_mended_by=partial(_mends, source, claim, analysis))
    return CONFIRMED if places else None


def _mends(source: Link, claim: Link, analysis: Analysis, chain: Chain) -> bool:
    """Whether it has the claim's left side, and is the source rearranged."""
    later = _single(chain) if _RELATIONS.issuperset(chain.relations) else None
    return bool(
        later
        and later.left.readings == claim.left.readings
        and _variables(later) == _variables(claim)
        and _quote(later) != _quote(source)
        and _decide(source, later, analysis) is CONFIRMED
    )


def _divides_by_it(equation: Equation) -> bool:
    return any(part.op == "inverse" and variables(part) for part in walk(equation.differences[0]))


def _is_rounded(old: list[Number], new: list[Number]) -> bool:
    """For a whole number n, 4n > 17 is n ≥ 5."""
    return len(old) == 1 and abs(inexact(old[0]) - inexact(new[0])) <= 1


def _around(bounds: list[Number]) -> list[Number]:
    """A simple number on either side of the bounds, and between each two."""
    ends = sorted(map(inexact, bounds))
    places = [Fraction(int(mp.floor(ends[0])) - 1), Fraction(int(mp.ceil(ends[-1])) + 1)]
    for low, high in pairwise(ends):
        whole = int(mp.floor(low)) + 1
        if not equal(low, high):
            places.append(Fraction(whole) if whole < high else (low + high) / 2)
    return places


def _holds(link: Link, point: Point, evaluator: Evaluator) -> bool:
    left, right = (evaluator.number(side.readings[0], point) for side in (link.left, link.right))
    return less(real(left), real(right)) == (link.relation in "<≤")


def _quote(link: Link) -> str:
    return f"{link.left.quote} {link.relation} {link.right.quote}"
