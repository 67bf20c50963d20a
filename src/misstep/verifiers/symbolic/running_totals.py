"""Chains that work a calculation a piece at a time: "14 + 27 + 9 = 14 + 27 = 41, plus 9 is 50"."""

import re
from contextlib import suppress
from itertools import pairwise

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link, Side
from misstep.verifiers.symbolic.expression import division, walk
from misstep.verifiers.symbolic.numbers import Number, UncheckableError, equal, shown
from misstep.verifiers.symbolic.rounding import Fit

_SOON = 400
_LONGEST_WORKING = 12


def is_working_aloud(link: Link, analysis: Analysis) -> bool:
    """Whether the chain takes a calculation a piece at a time."""
    sides = link.chain.sides
    if _carries_on(link.left, link.right, analysis) and not _is_result(link.right, link):
        return True
    value = analysis.evaluator.number(link.left.readings[0])
    if _is_piece(link.right, link.left) and (
        division(link.right.readings[0]) or comes_soon(value, link, analysis)
    ):
        return True
    # (300 + 28)² = 90000 + 2·300·28 = 16800 + 784 = 107584 strays, and comes home.
    if not 3 < len(sides) <= _LONGEST_WORKING or not all(side.readings for side in sides[1:]):
        return False
    numeric = [side for side in sides if side.readings and not side.variables]
    with suppress(UncheckableError):
        first, last = (analysis.evaluator.number(numeric[n].readings[0]) for n in (0, -1))
        comes_home = equal(first, last) or comes_soon(first, link, analysis)
        return comes_home and any(
            _carries_on(*pair, analysis, or_last_term=True) for pair in pairwise(numeric)
        )
    return False


def _is_result(side: Side, link: Link) -> bool:
    return side is link.chain.sides[-1] and not division(side.readings[0])


def _carries_on(left: Side, right: Side, analysis: Analysis, *, or_last_term: bool = False) -> bool:
    """Whether the right side opens with the left one's value, or that of its last term."""
    opening = right.readings[0]
    while opening.op in ("add", "mul") and right.tokens[0].kind in ("num", "op"):
        opening = opening.args[0]
    if opening is right.readings[0] or len(walk(opening)) > 2:
        return False
    tree = left.readings[0]
    parts = [tree, tree.args[-1]] if or_last_term and tree.op == "add" else [tree]
    stated = analysis.evaluator.number(opening)
    return any(
        equal(analysis.evaluator.number(part), stated)
        or (
            opening.unit
            and analysis.rounding.fit(part, opening, {}, approximate=False) is not Fit.APART
        )
        for part in parts
    )


def _is_piece(part: Side, whole: Side) -> bool:
    """Whether a calculation is made of the first few numbers of a longer one."""
    few, many = ([t.text for t in side.tokens if t.kind == "num"] for side in (part, whole))
    return 1 < len(few) < len(many) and many[: len(few)] == few


def comes_soon(value: Number, link: Link, analysis: Analysis) -> bool:
    step, (_, end) = link.chain.step, link.right.span
    following = " ".join(text[:_SOON] for text in analysis.context.steps[step + 1 : step + 4])
    text = f"{link.chain.text[end : end + _SOON]} {following}".replace(",", "")
    return shown(value, decimal=True) in re.findall(r"-?\d+(?:\.\d+)?", text)
