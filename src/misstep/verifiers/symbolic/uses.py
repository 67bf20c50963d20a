"""Whether a solution builds on a false value that it has only asked, supposed or taken back."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.chains import Chain, Side
from misstep.verifiers.symbolic.equations import Equation
from misstep.verifiers.symbolic.lexer import GROUPING
from misstep.verifiers.symbolic.numbers import UncheckableError, shown
from misstep.verifiers.symbolic.quoting import typeset
from misstep.verifiers.symbolic.rulings import Result

_NUMBER = re.compile(
    r"\\[dt]?frac\{\d+\}\{\d+\}|(?<![\w.^_])(?<![\^_]\{)"
    rf"\d+(?:{GROUPING}\d{{3}})*(?:\.\d+|/\d+)?"
)
_ANSWER = re.compile(r"(?:[Aa]nswer|boxed|####)[^\d.\n]{0,20}$")
_NEGATED = re.compile(r"\b(?:not|wrong|false|incorrect|instead)\b|n't|≠|\\neq?\b")
_SENTENCE_END = re.compile(r"[.!?]\s|\n|$")
_NEAR = 120
_FOLLOWED = 20
"""So many chains after a claim, or uses of a number, are looked at."""


class Uses:
    """A number is known by its digits. The shorter it is, the likelier it recurs by chance."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis, self._context = analysis, analysis.context

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for number in _NUMBER.finditer(self._context.text):
            places[_digits(number[0])].append(number.start())
        return places

    @cached_property
    def _starts(self) -> list[int]:
        return [self._context.offset(*chain.position) for chain in self._analysis.chains]

    def is_built_on(self, result: Result, is_rejected: bool, contradiction: int | None) -> bool:
        """A value that is not rejected is adopted by any later mention of it."""
        end = self._context.offset(result.step, result.statement[1])
        claim, value = result.claim, self._false_value(result)
        if (corrected := self._last_mention(result.ruling.value)) > end:
            places = self._after(value, corrected) if len(value) > len("99") else []
            return any(self._is_answer(place) or self._worked_on(place) for place in places)
        if claim and claim.left.variables and not contradiction and self._is_carried_on(result):
            return True
        values = [(value, end)] if value else []
        for value, start in values:
            for place in self._after(value, start):
                if self._is_answer(place):
                    return True
                if chain := self._worked_on(place):
                    if place > (contradiction or 0):
                        return len(value) > 1 or not contradiction
                    if len(values) < _FOLLOWED:  # What the supposition yields may outlive it.
                        after = self._context.offset(chain.step, chain.span[1])
                        values.append((_stated_by(chain.sides[-1]), after))
                elif self._is_derived_anew(place):
                    break
                elif not is_rejected and len(value) > 1 and not self._is_negated(place):
                    return True
        return False

    def _after(self, value: str, start: int) -> list[int]:
        places = self._places.get(value, [])
        return places[(first := bisect_right(places, start)) : first + _FOLLOWED]

    def _last_mention(self, right_value: str) -> int:
        """The end of the last sentence that has the right value."""
        places = self._places.get(_digits(right_value.removeprefix("about ")))
        end = places and _SENTENCE_END.search(self._context.text, places[-1], places[-1] + _NEAR)
        return end.start() if end else 0

    def _false_value(self, result: Result) -> str:
        """Nothing if the number was known before, since a later use may then be of that."""
        claim, start = result.claim, self._context.offset(result.step, result.span[0])
        if claim is None:
            value = _digits(result.ruling.claimed)
        elif set(claim.chain.relations) <= {"=", "≈", "≡"}:
            value = _stated_by(claim.left if claim.left.literal else claim.chain.sides[-1])
            start += 0 if claim.left.literal else max(claim.right.span[0] - result.span[0], 0)
        else:
            return ""
        earlier = [place for place in self._places.get(value, [])[:_FOLLOWED] if place < start]
        is_known = any(
            place < self._context.offset(0, 0) or self._chain_at(place) for place in earlier
        )
        return "" if is_known or value in ("0", "1", self._worked_out_before(start)) else value

    def _worked_out_before(self, place: int) -> str:
        """A trial is worked out on both sides: 2 + 5 = 3 × 4, so 7 = 12."""
        with suppress(UncheckableError, IndexError):
            if (number := bisect_right(self._starts, place) - 2) >= 0:
                tree = self._analysis.chains[number].sides[-1].readings[0]
                return _digits(shown(self._analysis.evaluator.number(tree), decimal=True))
        return ""

    def _chain_at(self, place: int) -> Chain | None:
        number = bisect_right(self._starts, place) - 1
        chain = self._analysis.chains[number] if number >= 0 else None
        is_within = chain and place < self._context.offset(chain.step, chain.span[1])
        return chain if chain and is_within and chain.relations else None

    def _is_in_last_side(self, place: int, chain: Chain) -> bool:
        last = chain.sides[-1]
        return bool(last.tokens) and place >= self._context.offset(chain.step, last.span[0])

    def _worked_on(self, place: int) -> Chain | None:
        """The calculation of which the number at this place is an operand."""
        chain = self._chain_at(place)
        calculates = chain and set(chain.relations) <= {"=", "≈"} and not chain.sides[0].literal
        return chain if chain and calculates and not self._is_in_last_side(place, chain) else None

    def _is_derived_anew(self, place: int) -> bool:
        chain = self._chain_at(place)
        return chain is not None and bool(chain.sides[0].tokens) and not chain.sides[0].name

    def _is_answer(self, place: int) -> bool:
        lead = _ANSWER.search(self._context.text, max(place - _NEAR, 0), place)
        return bool(lead) and not self._is_negated(place)

    def _is_negated(self, place: int) -> bool:
        text = self._context.text
        before = _SENTENCE_END.split(text[max(place - _NEAR, 0) : place] + "x")[-2]
        return bool(_NEGATED.search(before + _SENTENCE_END.split(text[place : place + _NEAR])[0]))

    def _is_carried_on(self, result: Result) -> bool:
        """Whether a false equation is solved further, or a false rewriting is put to use."""
        claim, analysis = result.claim, self._analysis
        assert claim
        if isinstance(claim, Equation):
            with suppress(UncheckableError, IndexError):
                later = analysis.around(claim.chain)[1][0]
                is_other = (
                    later.variables == claim.variables and later.differences != claim.differences
                )
                return is_other and bool(later.agrees_with(claim, analysis.evaluator))
            return False
        first = bisect_right(self._starts, self._context.offset(*claim.chain.position))
        return bool(claim.right.variables) and any(
            _spelled(claim.right) in side
            for side in _working(analysis.chains[first : first + _FOLLOWED])
        )


def _digits(number: str) -> str:
    return re.sub(r"[^\d./]", "", typeset(number) if "frac" in number else number)


def _stated_by(side: Side) -> str:
    """The side's digits, if it is one number or one fraction."""
    texts = [token.text for token in side.tokens if token.kind == "num"]
    is_fraction = len(texts) == 2 and _NUMBER.fullmatch(side.text[slice(*side.span)].lstrip("-"))
    return "/".join(texts) if side.literal or is_fraction else ""


def _spelled(side: Side) -> str:
    return f" {' '.join(token.text for token in side.tokens)} "


def _working(chains: list[Chain]) -> Iterator[str]:
    return (_spelled(side) for chain in chains for side in chain.sides[:-1])
