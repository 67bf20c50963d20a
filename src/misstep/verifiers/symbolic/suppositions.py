"""Proofs by contradiction: what is supposed is false, and so is what rightly follows from it."""

import re
from bisect import bisect_right
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.expression import walk
from misstep.verifiers.symbolic.numbers import UncheckableError, equal, inexact, less, real
from misstep.verifiers.symbolic.rulings import Result

_SUPPOSES = re.compile(r"\b(?:suppos|assum|otherwise\b)", re.IGNORECASE)
_CLOSES = re.compile(
    r"[Cc]ontradict|CONTRADICT|[Aa]bsurd|[Ii]mpossible|⊥|↯"
    r"|(?:is|are) (?:\w+ly )?[Ff]alse|[Nn]o (?:\w+ )?[Ss]olution"
    r"|[Nn]ot (?:an? )?(?:true|possible|valid|solution|root|satisf|(?:hold|work|happen)\b|be true)"
)
_ANNOUNCED = re.compile(
    r"\b(?:for|of|by|towards?|no|not|without|(?:to|will) \w+)(?: an?)? (?:contra|absurd|imposs)$",
    re.IGNORECASE,
)
_LONGEST_ANNOUNCEMENT = 30
_NEAR = 250
_COMPARISONS = "<>≤≥"
_POWERS = (1, 2, 3)


class Suppositions:
    """It is given a solution's false claims in their order."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._latest: dict[int, Link] = {}
        """Under the place of a contradiction, the latest false claim that leads to it."""

    @cached_property
    def _contradictions(self) -> list[int]:
        text = self._analysis.context.text
        return [
            start
            for start in map(re.Match.start, _CLOSES.finditer(text))
            if not _ANNOUNCED.search(text, start - _LONGEST_ANNOUNCEMENT, start + len("contra"))
        ]

    @cached_property
    def _suppositions(self) -> list[int]:
        context = self._analysis.context
        return [match.start() for match in _SUPPOSES.finditer(context.text, context.offset(0, 0))]

    def follow(self, result: Result) -> int | None:
        """Takes the next claim. Returns the place of the contradiction that it leads to."""
        context, ends = self._analysis.context, self._contradictions
        start, end = (context.offset(result.step, place) for place in result.statement)
        if not result.may_be_trial or (following := bisect_right(ends, start)) == len(ends):
            return None
        since, contradiction = ends[following - 1] if following else 0, ends[following]
        is_supposing = len({bisect_right(self._suppositions, at) for at in (since, start)}) > 1
        is_near = contradiction - end < _NEAR  # A case or a trial lasts only for a few sentences.
        if not (is_near or is_supposing):
            return None
        lead = context.before(result.step, result.statement)
        opens = _SUPPOSES.search(lead) or re.search(r"\b[Ii]f\W*$", lead)
        is_supposed = opens and not re.search(r"[=<>≤≥]|\bthen\b|\bso\b", lead)
        if result.rule != "arithmetic" or not isinstance(link := result.claim, Link):
            may_follow = is_near and is_supposing and result.rule in ("number-fact", "congruence")
            return contradiction if is_supposed or may_follow else None
        if not (is_supposed or self._follows(link, self._latest.get(contradiction), is_near)):
            return None
        self._latest[contradiction] = link
        return contradiction

    def _follows(self, claim: Link, latest: Link | None, is_near: bool) -> bool:
        """A slip within the proof is still a slip."""
        is_comparison = claim.relation in _COMPARISONS
        with suppress(UncheckableError):
            if latest and (is_comparison or claim.relation in "=≈"):
                follows = _may_be_made_of(claim, latest, self._analysis)
                if follows or is_comparison:
                    return follows
        is_trial = claim.relation == "=" and is_instance(claim, self._analysis)
        return is_near and (is_comparison or is_trial)


def is_instance(link: Link, analysis: Analysis) -> bool:
    """Whether it may be an equation with values put in, and is no calculation with its result."""
    earlier, _ = analysis.around(link.chain)
    return len(link.chain.sides) == 2 and (
        not link.right.literal
        or any(each.right.readings == link.right.readings for each in earlier)
    )


def _may_be_made_of(claim: Link, source: Link, analysis: Analysis) -> bool:
    sides = source.left, source.right, claim.left, claim.right
    left, right, new_left, new_right = (
        inexact(real(analysis.evaluator.number(side.readings[0]))) for side in sides
    )
    if claim.relation in _COMPARISONS:
        # A comparison may follow in many ways. But where one side is squared, so is the other.
        is_squared = equal(left**2, new_left) and not equal(left, new_left)
        says_more = less(new_right, right**2) == (claim.relation in "<≤")
        return not (is_squared and says_more and not equal(right**2, new_right))
    # Both sides are raised to a power, shifted, and scaled by a number that is written there.
    written = {part.value for side in sides for part in walk(side.readings[0]) if part.op == "num"}
    factors = {Fraction(1), *filter(None, written)}
    return any(
        equal(abs(new_left - new_right), abs(left**power - right**power) * inexact(scale))
        for power in _POWERS
        for factor in factors
        for scale in (factor, 1 / factor)
    )
