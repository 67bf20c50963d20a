"""identity: an expression that is rewritten must keep its value."""

import re
from collections.abc import Iterator
from itertools import pairwise

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.equations import Equation, described, seeded_point
from misstep.verifiers.symbolic.evaluator import Point
from misstep.verifiers.symbolic.expression import Node, variables, walk
from misstep.verifiers.symbolic.numbers import UncheckableError, equal
from misstep.verifiers.symbolic.root_search import MANY_VALUED, share_a_root
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Result,
    Ruling,
    refuted,
)

_REWRITES = re.compile(
    r"expan[ds]|factor(?:ing|s|ed)?\b|factori[sz]|distribut|multiply(?:ing)? (?:out|the)|FOIL"
    r"|like terms"
    r"|(?:simplif|re-?writ)\w+ (?:the |this |each )?(?:expression|numerator|denominator|term"
    r"|fraction)"
    r"|complet\w+ the square|common denominator|identity|the property|partial fraction"
    r"|(?:difference|sum) of (?:cubes|squares)"
    r"|(?:long|synthetic|polynomial) division|quotient|(?:polynomial|expression) can be \w+ as",
    re.IGNORECASE,
)
_SOLVES = re.compile(
    r"equat|both sides|solv|\bset\b|setting|\bif\b|suppose|assum|\bwant|must|such that|equal"
    r"|condition"
    r"|(?:left|right)(?:-hand)? side|\bgiven\b(?! (?:polynomial|expression))|\blet\b(?!')",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"[\s$\\)\],.(]{0,12}(?:quad\W*)?(?:text\W+)?"
    r"(?:for(?! all| any| every)|if|when|whenever|only|provided|as long as)\b"
)
_LIKE_TERMS = re.compile(r"[\d.]*([A-Za-z])(?:[-+][\d.]*\1)+=[\d.]+\1")
_BOUND = re.compile(r"\bfrom\b.*=.*\bto\W*$")
_ASKS_TO_REWRITE = re.compile(r"\s*(?:expand|simplify|factor)", re.IGNORECASE)
_UNSAFE = {
    "abs",
    "floor",
    "ceil",
    "gcd",
    "lcm",
    "matrix",
    "percent",
    "degrees",
    "arcsin",
    "arccos",
    "arctan",
}


def check(analysis: Analysis) -> Iterator[Result]:
    links = [
        link
        for link in analysis.links
        if link.relation == "=" and _has_one_set_of_unknowns(link) and not link.chain.modulus
    ]
    return analysis.each(links, _decide)


def _has_one_set_of_unknowns(link: Link) -> bool:
    left, right = link.left, link.right
    if not left.variables or left.name:
        return False
    return (left.variables == right.variables and not right.name) or _differentiates(link)


def _differentiates(link: Link) -> bool:
    return "{d}" in link.left.text and any(
        part.op == "derivative" for part in walk(link.left.readings[0])
    )


def _collects_like_terms(link: Link) -> bool:
    """Nobody sets up x + 10x = 12x in order to solve it."""
    left, right = ("".join(token.text for token in side.tokens) for side in (link.left, link.right))
    return bool(_LIKE_TERMS.fullmatch(f"{left}={right}"))


def _is_rewriting(link: Link, analysis: Analysis) -> bool:
    """Whether the link is offered as true for all values, and not as an equation to solve."""
    chain = link.chain
    # Two sides that differ only in their numbers are two quantities set equal.
    if _shape(link.left.readings[0]) == _shape(link.right.readings[0]) and not link.restates:
        return False
    if _differentiates(link) or _collects_like_terms(link):
        return True
    if link.restates:
        return link.is_cued
    lead = analysis.context.before(chain.step, chain.span)
    if _equates_several(link, analysis) and not _REWRITES.search(lead):
        return False
    if link.left is not chain.sides[0] or chain.continues:
        return set(chain.relations) == {"="} and not (
            chain.sides[0].literal
            or chain.sides[-1].literal
            or (chain.sides[0].name and _BOUND.search(lead))
        )
    asked = (
        bool(_ASKS_TO_REWRITE.match(analysis.context.problem))
        and "=" not in analysis.context.problem
    )
    # "Simplifying" also opens equations, but only where there has been one to simplify.
    simplifies = "simplif" in lead.lower() and not _has_open_equation(link, analysis)
    rewrites = asked or simplifies or _REWRITES.search(lead)
    return bool(rewrites) and not _SOLVES.search(lead)


def _equates_several(link: Link, analysis: Analysis) -> bool:
    """As in PA = PB = PC, written out, or N = abc = 6(a + b + c): several unknowns, and no link
    that is an identity."""
    chain, names = link.chain, link.left.variables
    sides = chain.sides
    if sides[0].name and not any(n.op == "num" for tree in sides[1].readings for n in walk(tree)):
        sides = sides[1:]  # What the name stands for leaves nothing to work out.
    return (
        len(chain.sides) > 2
        and len(names) > 1
        and all(side.variables == names for side in sides)
        and not any(
            Equation(*pair, chain).is_identity(analysis.evaluator) for pair in pairwise(sides)
        )
    )


def _has_open_equation(link: Link, analysis: Analysis) -> bool:
    """Whether an equation to solve, in some of the link's variables, stands before or after it."""
    earlier, later = analysis.around(link.chain)
    return any(
        other.variables & link.left.variables and not other.is_identity(analysis.evaluator)
        for other in earlier + later[:1]
    )


def _shape(tree: Node) -> list[tuple[str, str]]:
    return [(part.op, part.name) for part in walk(tree)]


def _decide(link: Link, analysis: Analysis) -> Ruling | None:
    left, right = link.left, link.right
    claim = Equation(left, right, link.chain)
    if left.is_measured or right.is_measured or _UNSAFE & claim.operations:
        return None
    points, outcomes = zip(*claim.trials(analysis.evaluator), strict=True)
    small_point = seeded_point(claim.variables, -1)
    subject = "".join(token.text for token in left.tokens)
    if all(outcomes):
        return CONFIRMED._replace(subject=subject)
    # True for small values, it may rest on a sign or a range that the solution knows.
    if (
        not _is_rewriting(link, analysis)
        or claim.is_opaque
        or _CONDITION.match(link.chain.text, link.chain.span[1])
        or _may_rest_on_a_sign(claim, points[0], analysis)
        or (not any(outcomes) and _holds(claim, small_point, analysis))
    ):
        return None
    if (outcomes[0] and len(claim.variables) > 1) or _rests_on_an_equation(claim, link, analysis):
        return None
    point = points[outcomes.index(False)]
    left_value, right_value = claim.shown_at(point, analysis.evaluator)
    place = f"at {described(point)}"
    if link.restates:  # The two are not the sides of one equation.
        message = f"{place}, {left.quote} is {left_value}, but {right.quote} is {right_value}"
    else:
        message = f"{place} the left side is {left_value} and the right side is {right_value}"
    return refuted(message, subject)


def _may_rest_on_a_sign(claim: Equation, point: Point, analysis: Analysis) -> bool:
    """√(a²) is -a, and √(1 - sin² t) is cos t, in a range that the solution may know."""
    trees = claim.left.readings[0], claim.right.readings[0]
    roots = [part for tree in trees for part in walk(tree) if part.op == "root" and variables(part)]
    if any(part.op in ("sin", "cos", "tan") for root in roots for part in walk(root)):
        return True
    may_be_negated = bool(roots) or claim.left.follows_a_bullet
    return may_be_negated and equal(
        *(abs(analysis.evaluator.number(tree, point)) for tree in trees)
    )


def _holds(claim: Equation, point: Point, analysis: Analysis) -> bool:
    try:
        return claim.holds(point, analysis.evaluator)
    except UncheckableError:
        return False


def _rests_on_an_equation(claim: Equation, link: Link, analysis: Analysis) -> bool:
    """Whether it may be true only for the values that another equation allows."""
    earlier, later = analysis.around(claim.chain)
    sides = {claim.left.readings, claim.right.readings}
    is_solved = len(claim.chain.sides) == 2 or (
        claim.right is claim.chain.sides[-1]
        and later
        and later[0].variables == claim.variables
        and not later[0].left.name
        and later[0].left.readings != claim.chain.sides[0].readings
    )
    following = later[:1] if is_solved and not link.restates else []
    for other in [*earlier, *following]:
        if not other.variables <= claim.variables:
            continue
        # A value is put in for its variable; it does not turn one expression in it into another.
        # Nor does the equation whose side is being rewritten.
        rewritten = other.right.literal and other.left.readings in sides
        if rewritten or (other.solved and len(other.variables) == 1 and other not in later):
            continue
        if other.is_identity(analysis.evaluator):
            continue
        if other.variables == claim.variables:
            agrees = other.agrees_with(claim, analysis.evaluator)
            if agrees is None and len(claim.variables) == 1 and not other.operations & MANY_VALUED:
                agrees = share_a_root(other, claim, analysis.evaluator)
        else:
            rest = seeded_point(claim.variables, 2)
            agrees = any(
                claim.holds({**rest, **point}, analysis.evaluator)
                for point in other.solutions(analysis.evaluator)
            )
        if agrees is not False:
            return True
    return False
