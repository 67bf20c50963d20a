"""final-answer: a boxed number that contradicts the value just derived for it."""

import re
from collections.abc import Iterator
from fractions import Fraction

from misstep.verifiers.symbolic import units
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Link
from misstep.verifiers.symbolic.numbers import integer
from misstep.verifiers.symbolic.rulings import (
    CONFIRMED,
    Result,
    Ruling,
    refuted,
)

_ANSWER_IS = r"(?:(?:so|thus|hence|therefore)\W+)?(?:the\W+)?(?:final\W+)?answer(?:\W+is)?"
_VALUE_IS = r"(?:(?:so|thus|hence|therefore)\W+)?(?:the\W+)?value of\W+{}\W+is"


def check(analysis: Analysis) -> Iterator[Result]:
    boxed = [
        index
        for index, chain in enumerate(analysis.chains)
        if "box" in chain.text and any(token.text == "boxed" for token in chain.sides[-1].tokens)
    ]
    if not boxed:
        return
    answer = analysis.chains[boxed[-1]]
    derived = next(
        (chain for chain in reversed(analysis.chains[: boxed[-1]]) if chain.relations), None
    )
    if not derived or answer.relations or set(derived.relations) != {"="}:
        return
    if not (derived.sides[-1].literal and answer.sides[0].readings):
        return
    if re.search("check|verif", analysis.context.before(derived.step, derived.span), re.IGNORECASE):
        return
    name = derived.sides[0].name
    asked = name and re.search(
        rf"(?:find|value of|what is|for|compute)\W+{re.escape(name)}[$\\) ]*[.?]\W*$",
        analysis.context.problem,
        re.IGNORECASE,
    )
    # After a bare calculation, "the answer" can mean nothing else. After x = 4, only if x is asked.
    phrases = [_VALUE_IS.format(re.escape(name))] if name else []
    if asked or (derived.sides[0].readings and not derived.sides[0].variables):
        phrases.append(_ANSWER_IS)
    gap = answer.gap_after(derived) or ""
    if any(re.fullmatch(rf"\W*{phrase}\W*", gap, re.IGNORECASE) for phrase in phrases):
        yield from analysis.each([Link(derived.sides[-1], "=", answer.sides[0], answer)], _decide)


def _decide(link: Link, analysis: Analysis) -> Ruling | None:
    sides = link.left, link.right
    if any(side.tokens[-1].text == "%" for side in sides):
        return None
    derived, boxed = (integer(analysis.evaluator.number(side.readings[0])) for side in sides)
    if derived == boxed:
        return CONFIRMED
    # A number from earlier on may be the answer, and the last line only a check of it.
    text = analysis.context.text.replace(",", "")
    seen = len(re.findall(rf"(?<![\d.]){abs(boxed)}(?!\d)", text)) > 1
    converted = derived and Fraction(boxed, derived) in units.conversion_factors(
        re.findall("[a-z]+", analysis.context.problem)
    )
    if (
        (seen and abs(boxed) != abs(derived))
        or converted
        or re.search("round|nearest|digit|remainder|how many", analysis.context.problem.lower())
    ):
        return None
    return refuted(f"the value just derived is {link.left.quote}, not {link.right.quote}")
