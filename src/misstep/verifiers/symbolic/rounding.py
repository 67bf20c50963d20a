"""How far two numbers may differ because of the digits that were shown."""

from enum import Enum
from fractions import Fraction

from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.expression import Node, literal, replaced, walk
from misstep.verifiers.symbolic.numbers import Number, distance, inexact, less, real

_FAMILIAR = {Fraction(text) for text in ("3.14", "1.41", "1.73", "2.72", "2.24")}
_THIRDS_ENDINGS = (33, 66, 67)
# A gap of exactly one in the last digit is no rounding, whichever way inexact arithmetic errs.
_JUST_UNDER = 0.999999

# In units of the last digit shown.
_SMALL_SLIP = 2.5
_LARGEST_SLIP = 9.5
# As one part in so many of the claimed value.
_SLIP_PARTS = 50
_APPROXIMATION_PARTS = 500


class Fit(Enum):
    ROUNDED = "the same, to the digits shown"
    SLIP = "off in the last digit"
    APART = "different"


class Rounding:
    """Remembers which decimals of a solution came from rounding."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._rounded: set[Fraction] = set()

    def fit(self, left: Node, right: Node, point: Point, *, approximate: bool) -> Fit:
        """For two sides whose values are not equal."""
        exact, claimed = (self._evaluator.number(side, point) for side in (left, right))
        gap = distance(exact, claimed)
        shown = _decimals(right)
        result = literal(right)
        if result and not result.unit:
            digits = str(result.value.numerator)
            zeros = len(digits) - len(digits.rstrip("0"))
            unit = Fraction(10) ** zeros if approximate else Fraction(1, 2)
            shown = [result._replace(unit=unit)]
            right = replaced(right, result, shown[0])
        inputs = [
            node
            for node in _decimals(left)
            if approximate or literal(left) or self._is_rounded(node)
        ]
        inherited = inexact(self._play(left, inputs, exact, point))
        own = inexact(self._play(right, shown, claimed, point))
        needs_rounding = not (result and result.unit) or not _ends_within(exact, own)
        allowed = inherited + (own if needs_rounding else 0)
        if inexact(gap) < allowed * _JUST_UNDER:
            self._rounded.update(node.value for node in shown)
            return Fit.ROUNDED
        if shown and (result is None or result.unit) and (needs_rounding or inherited):
            size = abs(inexact(claimed))
            largest = _LARGEST_SLIP * own
            slip = min(largest, max(_SMALL_SLIP * own, size / _SLIP_PARTS))
            in_last_digit = inexact(gap) < inherited + slip and size > largest
            if in_last_digit or (
                (approximate or inherited) and inexact(gap) < size / _APPROXIMATION_PARTS
            ):
                self._rounded.update(node.value for node in shown)
                return Fit.SLIP
        close = (
            approximate
            and type(exact) is not Fraction
            and gap < abs(inexact(claimed)) / _APPROXIMATION_PARTS
        )
        return Fit.SLIP if close else Fit.APART

    def _is_rounded(self, node: Node) -> bool:
        assert node.unit
        digits = int(node.value / node.unit)
        three_places = node.unit <= Fraction(1, 1000) and digits >= 100
        # Decimals that end like 0.125 or 0.375 are usually exact.
        many = three_places and digits % 25 != 0
        thirds = node.unit <= Fraction(1, 100) and digits % 100 in _THIRDS_ENDINGS
        return many or thirds or node.value in self._rounded or node.value in _FAMILIAR

    def _play(self, side: Node, decimals: list[Node], value: Number, point: Point) -> Number:
        """How far the side moves, in all, when each decimal moves by one in its last digit."""
        total = inexact(Fraction(0))
        for node in set(decimals):
            assert node.unit
            self._evaluator.spend(sum(1 for _ in walk(side)))
            nudged = replaced(side, node, node._replace(value=node.value + node.unit))
            total += inexact(distance(self._evaluator.number(nudged, point), value))
        return total


def _decimals(side: Node) -> list[Node]:
    return [node for node in walk(side) if node.unit]


def _ends_within(exact: Number, unit: Number) -> bool:
    """Whether the exact value could have been written with these digits."""
    if type(exact) is not Fraction or not unit:
        return False
    multiple = real(inexact(exact) / unit)
    return type(multiple) is Fraction


def is_neighbour(exact: Number, claimed: Number) -> bool:
    """Whether `claimed` is a whole number next to a value that is not whole."""
    whole = type(claimed) is Fraction and claimed.denominator == 1
    return whole and less(distance(exact, claimed), Fraction(1))
