"""derivation: an equation said to follow from the one before. root: a value said to solve it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise, product

from misstep.verifiers.symbolic import loose, units
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Chain
from misstep.verifiers.symbolic.continuity import Tie, tie, words_between
from misstep.verifiers.symbolic.equations import Equation, described
from misstep.verifiers.symbolic.expression import number
from misstep.verifiers.symbolic.numbers import UncheckableError, shown
from misstep.verifiers.symbolic.other_sources import (
    COMPARISON_WORK,
    has_another_source,
    is_system,
    takes_a_factor,
)
from misstep.verifiers.symbolic.quoting import in_the_form_of
from misstep.verifiers.symbolic.root_search import (
    MANY_VALUED,
    are_multiples,
    share_a_root,
    some_root,
)
from misstep.verifiers.symbolic.rounding import is_neighbour
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Outcome,
    Result,
    Ruling,
    refuted,
)

_ALSO = re.compile(r"\W*(?:and|or)\W*", re.IGNORECASE)
_ZERO = (number(0),)
_BESIDE = re.compile(r"\W+(?:(?:and|or)\W+)?", re.IGNORECASE)


def _is_value(equation: Equation) -> bool:
    return bool(equation.solved) and len(equation.variables) == 1


def check(analysis: Analysis) -> Iterator[Result]:
    source, deriving = None, False
    steps = analysis.context.steps
    for before, after in pairwise(analysis.equations):
        comparable = before.chain.step >= 0 and before.variables == after.variables
        may_follow = comparable and (source or not _is_value(before))
        words = words_between(before.chain, after.chain, steps) if may_follow else None
        if words is None or after.chain.continues:
            source = None
        elif not _is_value(before):
            strength = tie(before.chain, words, analysis.context)
            if (
                strength is Tie.SAID
                and not re.search("[a-z]", words)
                and _may_be_a_system(before, after)
            ):
                strength = Tie.NEXT
            source = before if _follows(before, strength, after, deriving) else None
        elif not (_is_value(after) and _ALSO.fullmatch(words)):
            source = None  # Otherwise it is a second root of the same equation.
        results = list(analysis.each([after], partial(decide, source))) if source else []
        deriving = any(result.ruling.outcome is not Outcome.LEFT_ALONE for result in results)
        for result in results:
            yield result._replace(rule="root") if _is_value(after) else result


def _may_be_a_system(first: Equation, second: Equation) -> bool:
    """Two lines in several unknowns, of which the second rewrites more than one side."""
    keeps_a_side = (
        first.left.readings == second.left.readings or first.right.readings == second.right.readings
    )
    return len(second.variables) > 1 and not keeps_a_side


def _follows(before: Equation, strength: Tie, after: Equation, deriving: bool) -> bool:
    calculations = len(before.chain.sides) > 2 and len(after.chain.sides) > 2
    if calculations and not _is_value(after):
        return False  # Each works out a quantity of its own.
    if strength is Tie.NONE or len(after.variables) == 1:
        return strength is not Tie.NONE  # Two equations in one variable are no system.
    defines = before.left.name and not after.left.name
    return (
        (strength is Tie.SAID or deriving)
        and len(before.chain.sides) == 2
        and not (defines or after.is_opaque)
    )


def decide(source: Equation, claim: Equation, analysis: Analysis) -> Ruling | None:
    """Both have the same variables."""
    evaluator = analysis.evaluator
    if any(side.is_measured for side in (source.left, source.right, claim.left)):
        return None
    first, second = (claim, source) if _is_value(claim) else (source, claim)
    agrees = first.agrees_with(second, evaluator)
    if agrees:
        return CONFIRMED
    if claim.is_identity(evaluator) or source.is_identity(evaluator):
        return None
    if agrees is None and are_multiples(source, claim, evaluator):
        return CONFIRMED
    if (source.operations | claim.operations) & MANY_VALUED:
        return None
    if agrees is None and share_a_root(source, claim, evaluator):
        return CONFIRMED
    if (
        _is_loosely_a_root(source, claim, analysis)
        or _goes_wrong_later(source, claim, analysis)
        or has_another_source(source, claim, analysis)
        or takes_a_factor(source, claim, analysis)
        or is_system(source, claim, analysis)
    ):
        return None
    ruling = (_wrong_root if _is_value(claim) else _gap)(source, claim, analysis)
    if ruling:
        ruling = _with_right_value(ruling, source, claim, analysis)
        return ruling._replace(is_mended_by=partial(_mends, source, claim, analysis))
    return None


def _with_right_value(
    ruling: Ruling, source: Equation, claim: Equation, analysis: Analysis
) -> Ruling:
    """Where the claim is that a side is some number, and the source leaves it only one."""
    side, stated = (claim.right, claim.left) if claim.right.variables else (claim.left, claim.right)
    with suppress(UncheckableError, ValueError):
        [point] = source.solutions(analysis.evaluator)
        if len(point) == 1 and not stated.variables:
            right, wrong = (
                analysis.evaluator.number(each.readings[0], point) for each in (side, stated)
            )
            value = in_the_form_of(stated.quote, right, decimal=claim.is_rounded)
            message = f"from {source}, {side.quote} is {value}, not {stated.quote}"
            return refuted(message, side.quote, value, shown(wrong, decimal=claim.is_rounded))
    return ruling


def _mends(source: Equation, claim: Equation, analysis: Analysis, chain: Chain) -> bool:
    """Whether it has the claim's form and one of its sides, and does follow.

    Another root is no correction.
    """
    left, right = chain.sides[0], chain.sides[-1]
    are_zero = right.readings == claim.right.readings == _ZERO and not _is_value(claim)
    if left.readings != claim.left.readings and not are_zero:
        return False
    analysis.evaluator.charge(COMPARISON_WORK)
    later = Equation(left, right, chain)
    known = [source, *_listed_with(claim, analysis)]
    return (
        set(chain.relations) == {"="}
        and bool(later.left.readings and later.right.readings)
        and later.variables == claim.variables
        and (_is_value(later) if _is_value(claim) else later.operations == claim.operations)
        and all(later.differences != other.differences for other in known)
        and bool(later.agrees_with(source, analysis.evaluator))
        and not later.is_identity(analysis.evaluator)
    )


def _listed_with(claim: Equation, analysis: Analysis) -> list[Equation]:
    """The other values that stand right beside a value."""
    earlier, later = analysis.around(claim.chain)
    pairs = [(other, claim) for other in earlier[-1:]] + [(claim, other) for other in later[:1]]
    return [
        equation
        for before, after in pairs
        if _is_value(before)
        and _is_value(after)
        and _BESIDE.fullmatch(words_between(before.chain, after.chain) or "")
        for equation in (before, after)
    ]


def _is_loosely_a_root(source: Equation, claim: Equation, analysis: Analysis) -> bool:
    """Whether the value is a root in another unit, or one that is said to be rounded."""
    if not (claim.left.name and claim.right.literal):
        return False
    value = analysis.evaluator.number(claim.right.readings[0])
    is_rounded = loose.says_rounded(analysis.context.sentence(claim.chain.step, claim.chain.span))
    factors = units.conversion_factors(claim.right.units)
    with suppress(UncheckableError):
        return any(
            (is_rounded and is_neighbour(root, value)) or units.converts(root, value, factors)
            for point in source.solutions(analysis.evaluator)
            for root in point.values()
        )
    return False


def _goes_wrong_later(source: Equation, claim: Equation, analysis: Analysis) -> bool:
    """The chain's own first link is what was derived; the rest is for other rules."""
    first = Equation(claim.left, claim.chain.sides[1], claim.chain)
    return first.right is not claim.right and (
        not first.right.readings
        or first.variables != claim.variables
        or first.agrees_with(source, analysis.evaluator) is not False
    )


def _wrong_root(source: Equation, claim: Equation, analysis: Analysis) -> Ruling:
    point = claim.solutions(analysis.evaluator)[0]
    left, right = source.shown_at(point, analysis.evaluator)
    return refuted(
        f"{described(point)} does not solve {source}: its left side is then {left}, and its "
        f"right side {right}"
    )


def _gap(source: Equation, claim: Equation, analysis: Analysis) -> Ruling | None:
    evaluator = analysis.evaluator
    for trial, (holding, failing) in product((0, 1), ((source, claim), (claim, source))):
        with suppress(UncheckableError):
            point = some_root(holding, evaluator, trial)
            # It may be a pole, or happen to solve both.
            if holding.holds(point, evaluator) and not failing.holds(point, evaluator):
                return refuted(
                    f"this does not follow: {described(point)} solves {holding}, but not {failing}"
                )
    return None
