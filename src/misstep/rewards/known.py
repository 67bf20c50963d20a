"""The numbers that work on a problem may use, and where each comes from."""

import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from misstep.answers.choices import before_the_choices
from misstep.text.numbers import SCALES, in_digits
from misstep.verifiers.symbolic.expression import Node, walk
from misstep.verifiers.symbolic.units import conversion_factors

Sources = frozenset[Fraction]
"""The numbers of the problem from which a value was calculated."""

# With fewer of the problem's numbers, an invented sum would often give the answer by chance.
_SHARE_USED = 0.75
_NUMBER = re.compile(
    r"(?P<digits>\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    r"(?: ?(?P<scale>thousand|[mb]illion)|(?P<percent> ?\\?%| ?percent| cent))?"
)
_IN_WORDS = {
    2: "half halves halved twice double doubled doubles pair pairs both couple",
    3: "third thirds thrice triple tripled triples",
    4: "quarter quarters fourth fourths quadruple quadrupled",
    5: "fifth fifths",
    12: "dozen dozens",
}
# What a word of the problem brings with it.
_FACTORS = {
    "week": (2, 5, 7),
    "month": (4, 12, 30),
    "year|annual": (12, 52, 365),
    "triangle|trapezoid|perimeter|circle|diameter|average|mean|midpoint": (2,),
}
_UNDOING = {"add": "neg", "mul": "inverse"}
_ANGLES = 90, 180, 360
# Numbers around the question: its own number, its marks, and how the answer is to be written.
# Nor are the exponent of a square and the count in "two angles are 50 and 60" any data.
_NO_DATA = re.compile(
    r"\A.*(?:\n|\A)\W*(?:question|problem|q|user) ?\d*[:.]"
    r"|\^\{?[23](?!\d)|\b(?:two|three) (?:angles|sides|numbers)\b"
    r"|\A\d+[.)] |[(（]\d+ ?(?:points?|marks?|分)[)）]"
    r"|(?<![^.?!\n])[^.?!\n]*\b(?:for example|words|decimal places?|format|boxed)\b[^.?!\n]*",
    re.DOTALL,
)


def numbers_in(text: str) -> set[Fraction]:
    return {Fraction(number["digits"]) for number in _NUMBER.finditer(_plain(text))}


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d)\{?,\}?(?=\d{3})", "", in_digits(text.lower()))


class Known:
    """At first the problem's numbers. Each confirmed calculation on them adds its result."""

    def __init__(self, problem: str) -> None:
        text = _plain(before_the_choices(problem))
        words = set(re.findall("[a-z]+", text))
        self._data = numbers_in(_NO_DATA.sub(" ", before_the_choices(problem).lower())) - {0, 1}
        self.given = numbers_in(text) | {
            Fraction(n) for n, names in _IN_WORDS.items() if words & set(names.split())
        }
        self._values = {number: frozenset([number]) for number in sorted(self.given)}
        for number in _NUMBER.finditer(text):
            value = Fraction(number["digits"])
            others = [value * 10 ** SCALES.get(number["scale"], 0)]
            if number["percent"]:
                others += [value / 100, 1 - value / 100, 1 + value / 100, 100 - value, 100 + value]
            for other in others:
                self._values.setdefault(other, frozenset([value]))
        if "angle" in text:
            self._values = (
                dict.fromkeys(map(Fraction, _ANGLES), frozenset[Fraction]()) | self._values
            )

        # These may multiply and divide. As summands they could make up any number.
        constants = [Fraction(1), Fraction(100), *conversion_factors(words)]
        constants += [
            Fraction(n) for cue in _FACTORS if re.search(cue, text) for n in _FACTORS[cue]
        ]
        self._factors: dict[Fraction, Sources] = {
            Fraction(int(digit) * 10**place): frozenset([whole])  # 23 is 20 and 3.
            for whole in sorted(self.given)
            if whole.denominator == 1
            for place, digit in enumerate(reversed(str(whole)))
            if digit != "0"
        } | dict.fromkeys(constants, frozenset())

    def suffice(self, sources: Sources) -> bool:
        """Whether a result rests on enough of the problem."""
        has_most = len(sources - {1}) >= _SHARE_USED * len(self._data)
        return has_most and len(sources) >= min(len(self.given), 2)

    def add(self, value: Fraction, sources: Sources) -> None:
        self._values[value] = self._values.get(value, frozenset()) | sources

    def sources(
        self, expression: Node, said_with: Callable[[Fraction], set[Fraction]]
    ) -> Sources | None:
        """None if it has a number from nowhere, or one that it only takes away again.

        A number may be mental arithmetic, as in "half of 100 is 50": one operation on two known
        numbers, of which it was `said_with` at least one.
        """
        if any(map(_cancels, walk(expression))):
            return None
        found: set[Fraction] = set()
        for number, is_factor in _numbers(expression, is_factor=False):
            own = self._values.get(number)
            if own is None and is_factor:
                own = self._factors.get(number)
            if own is None and (own := self._by_one_operation(number, said_with(number))) is None:
                return None
            found |= own
        return frozenset(found)

    def _by_one_operation(self, number: Fraction, operands: set[Fraction]) -> Sources | None:
        for first in sorted(operands & self._values.keys() - {0}):
            others = [
                number - first,
                number + first,
                first - number,
                number / first,
                number * first,
            ]
            for second in [*others, *([first / number] if number else [])]:
                if second in self._values:
                    return self._values[first] | self._values[second]
        return None


def _cancels(node: Node) -> bool:
    """As in 88 / 88 or + 14 - 14, by which any number could be made, or any made to look used."""
    undone = (each.args[0] for each in node.args if each.op == _UNDOING.get(node.op))
    return any(each in node.args for each in undone)


def _numbers(node: Node, *, is_factor: bool) -> Iterator[tuple[Fraction, bool]]:
    """Each number in an expression, with whether it is anything but a summand.

    Squares, cubes and their roots need no source, nor does the whole in (1 - 0.25) as a factor.
    """
    operands = list(node.args)
    if node.op == "num":
        yield node.value, is_factor
    elif node.op in ("pow", "root") and operands[1].value in (2, 3):
        del operands[1]
    elif node.op == "add" and is_factor and operands[0].value in (1, 100):
        del operands[0]
    for operand in operands:
        yield from _numbers(operand, is_factor=is_factor if node.op == "neg" else node.op != "add")
