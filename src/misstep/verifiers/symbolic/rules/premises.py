"""premise: the first equation of a solution that the problem's own equations rule out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.continuity import Tie, tie, words_before
from misstep.verifiers.symbolic.equations import Equation, described, seeded_point
from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.numbers import UncheckableError, inexact, mp, settled
from misstep.verifiers.symbolic.rules import derivation
from misstep.verifiers.symbolic.rulings import CONFIRMED, Outcome, Result, Ruling, refuted

_MOST_UNKNOWNS = 4
_MOST_FOLLOWED = 12
_REWRITES = re.compile(r"re-?writ|rearrang|solv|complet|isolat", re.IGNORECASE)
_CONCLUDES = re.compile(r"(?:answer|solution) is\W*$")


def check(analysis: Analysis) -> Iterator[Result]:
    given = [equation for equation in analysis.equations if equation.chain.step < 0]
    unknowns = frozenset[str]().union(*(equation.variables for equation in given))
    if not _are_premises(given, unknowns, analysis):
        return
    analysis.evaluator.begin_claim(len(analysis.context.problem))
    decide = partial(derivation.decide, given[0])
    if given[1:]:
        if (point := _solution(given, sorted(unknowns), analysis.evaluator)) is None:
            return
        decide = partial(_decide, point)
    is_determined = len(given) == len(unknowns)
    since = analysis.context.offset(0, 0)
    own = [each for each in analysis.equations[len(given) :] if each.variables & unknowns]
    # One equation in several unknowns leaves room for others, so only its first rewriting counts.
    for claim in own[: _MOST_FOLLOWED if is_determined else 1]:
        if not (claim.variables <= unknowns if is_determined else claim.variables == unknowns):
            if claim.solved and claim.solved[0] in unknowns:
                return  # The letter may have been given another use.
            continue
        [result] = analysis.each([claim], decide)
        if result.ruling.outcome is Outcome.CONFIRMED:
            since = analysis.context.offset(claim.chain.step, claim.chain.span[1])
            yield result
        elif result.ruling.outcome is Outcome.REFUTED or not claim.is_identity(analysis.evaluator):
            if _is_said_to_follow(claim, since, is_determined, analysis):
                yield result
            return  # What follows may rightly follow from this one.


def _is_said_to_follow(
    claim: Equation, since: int, is_determined: bool, analysis: Analysis
) -> bool:
    words = words_before(claim.chain, since, analysis.context)
    strength = tie(None, words, analysis.context)
    if not is_determined:  # It may be another line, or a second condition.
        return strength is Tie.SAID and bool(_REWRITES.search(words))
    concludes = _CONCLUDES.search(words) and "Solve" in analysis.context.problem
    return strength is not Tie.NONE or bool(concludes)


def _are_premises(given: list[Equation], unknowns: frozenset[str], analysis: Analysis) -> bool:
    """Whether they are all that the problem has, and are one or as many as their unknowns."""
    count = sum(chain.relations.count("=") for chain in analysis.given)
    return (
        0 < len(given) == count == analysis.context.problem.count("=")
        and len(given) in (1, len(unknowns))
        and len(unknowns) <= _MOST_UNKNOWNS
        and all(re.fullmatch(r"[a-z]", name) for name in unknowns)
        and not all(equation.solved for equation in given)
        and not any(equation.is_opaque for equation in given)
    )


def _solution(system: list[Equation], names: list[str], evaluator: Evaluator) -> Point | None:
    """The only one, if the system is linear."""

    def gaps(point: Point) -> mp.matrix:
        return mp.matrix([inexact(evaluator.number(e.differences[0], point)) for e in system])

    with suppress(UncheckableError, ZeroDivisionError, TypeError):
        origin = dict.fromkeys(names, Fraction(0))
        constants = gaps(origin)
        slopes = mp.matrix(
            [list(gaps(origin | {name: Fraction(1)}) - constants) for name in names]
        ).T
        other = {name: -value for name, value in seeded_point(frozenset(names), 0).items()}
        linear = slopes * mp.matrix([inexact(other[name]) for name in names]) + constants
        if mp.chop(mp.norm(linear - gaps(other)), 1e-20) == 0:
            return dict(zip(names, map(settled, mp.lu_solve(slopes, -constants)), strict=True))
    return None


def _decide(point: Point, claim: Equation, analysis: Analysis) -> Ruling | None:
    if claim.left.is_measured or claim.right.is_measured:
        return None
    if claim.holds(point, analysis.evaluator):
        return CONFIRMED
    if claim.chain.relations[1:]:
        return None  # Other rules tell which of its links is wrong.
    return refuted(f"the problem's equations give {described(point)}, which does not solve {claim}")
