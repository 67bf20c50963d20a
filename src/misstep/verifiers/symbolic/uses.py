"""Whether a solution builds on a false value that it has only asked, supposed or taken back."""

import re
from collections.abc import Iterator
from contextlib import suppress

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Chain, Link, Side
from misstep.verifiers.symbolic.equations import Equation
from misstep.verifiers.symbolic.numbers import UncheckableError, shown
from misstep.verifiers.symbolic.rulings import Result

_Value = str
"""The tokens of a side, with a space on either side of each."""

_NUMBER = re.compile(r"(?<![\w.^_])\d+(?:(?:,|\{,\}|,\\!)\d{3})*(?:\.\d+)?")
_NEGATED = re.compile(r"\b(?:not|no|wrong|false|incorrect|instead)\b|n't|≠|\\neq?\b", re.IGNORECASE)
_WORK_PER_CHAIN = 2


def is_built_on(result: Result, analysis: Analysis, beyond: int = 0) -> bool:
    """Whether the value, or one that was computed from it, is used after that place in the text."""
    return any(place > beyond for place in _uses(result, analysis))


def last_mention(value: str, analysis: Analysis) -> int:
    """Where the right value stands for the last time. One that is no number may stand anywhere."""
    text, wanted = analysis.context.text, _NUMBER.search(value)
    found = [m.end() for m in _NUMBER.finditer(text) if wanted and _plain(m) == _plain(wanted)]
    return max(found, default=len(text))


def _plain(number: re.Match[str]) -> _Value:
    return f" {re.sub('[^0-9.]', '', number[0])} "


def _value(side: Side) -> _Value:
    kept = (t.text for t in side.tokens if t.kind != "unit" and t.text not in ("boxed", "{", "}"))
    return f" {' '.join(kept)} "


def _uses(result: Result, analysis: Analysis) -> Iterator[int]:
    context, place = analysis.context, (result.step, result.statement[0])
    values = _stated(result, analysis)
    if isinstance(result.claim, Equation) and (later := _consequence(result.claim, analysis)):
        yield context.offset(*later.position)
        values.add(_value(later.sides[-1]))
    for chain in analysis.chains:
        analysis.evaluator.charge(_WORK_PER_CHAIN)
        if not (values and chain.relations and chain.position > place):
            continue
        *working, outcome = map(_value, chain.sides)
        if any(value in side and value != side for value in values for side in working):
            yield context.offset(*chain.position)
            values.add(outcome)
        elif not any(side.variables for side in chain.sides) and chain.sides[0].tokens[1:]:
            values.discard(outcome)  # From here on, the number has another source.
    if (last := context.conclusion) > context.offset(result.step, result.statement[1]):
        numbers = (
            [] if _NEGATED.search(context.text, last) else _NUMBER.finditer(context.text, last)
        )
        yield from (number.start() for number in numbers if _plain(number) in values)


def _stated(result: Result, analysis: Analysis) -> set[_Value]:
    """The false value, unless it was known before: then a later use need not be of this claim."""
    if (claim := result.claim) is None:
        value = f" {result.ruling.claimed} "
    elif set(claim.chain.relations) <= {"=", "≈", "≡"}:
        value = _value(claim.left if claim.left.literal else claim.chain.sides[-1])
    else:
        return set()
    end = claim.right.span[0] if claim and not claim.left.literal else result.span[0]
    before = analysis.context.text[: analysis.context.offset(result.step, end)]
    known = {*map(_plain, _NUMBER.finditer(before)), *_worked_out_before(claim, analysis)}
    return {value} - known - {"  ", " 0 ", " 1 "}


def _worked_out_before(claim: Link | Equation | None, analysis: Analysis) -> Iterator[_Value]:
    """A trial is worked out on both sides: 2 + 5 = 3 × 4, so 7 = 12."""
    place = analysis.chains.index(claim.chain) if claim else 0
    for side in analysis.chains[place - 1].sides[-1:] if place else []:
        with suppress(UncheckableError, IndexError):
            yield f" {shown(analysis.evaluator.number(side.readings[0]), decimal=True)} "


def _consequence(claim: Equation, analysis: Analysis) -> Chain | None:
    """The next equation, if it is this one solved further."""
    _, later = analysis.around(claim.chain)
    with suppress(UncheckableError, IndexError):
        is_other = (
            later[0].variables == claim.variables and later[0].differences != claim.differences
        )
        if is_other and later[0].agrees_with(claim, analysis.evaluator):
            return later[0].chain
    return None
