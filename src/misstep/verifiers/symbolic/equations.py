"""Equations in variables: testing them at points, and finding points at which they hold."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import product
from zlib import crc32

from misstep.verifiers.symbolic.chains import Chain, Side
from misstep.verifiers.symbolic.evaluator import Evaluator, Point
from misstep.verifiers.symbolic.expression import Node, apply, walk
from misstep.verifiers.symbolic.numbers import (
    UncheckableError,
    distance,
    equal,
    inexact,
    shown,
    shown_apart,
)
from misstep.verifiers.symbolic.polynomials import roots

_VALUES = (2, 3, 5, 7, 4, 6, 11, 13)
_MOST_TRIALS = 4
_MOST_UNKNOWNS_TRIED = 4
_ROUNDING_PARTS = 30
"""Rounded sides may differ by one part in so many of their largest term."""


@lru_cache(maxsize=1_024)
def seeded_point(names: frozenset[str], trial: int) -> Point:
    """Small positive integers, or for trial -1 fractions below 1. The same on every run."""
    point = {}
    for index, name in enumerate(sorted(names)):
        jitter = crc32(f"{trial}{name}".encode()) % 3 if trial > 0 else 0
        shift = trial + index + jitter
        value = Fraction(_VALUES[shift % len(_VALUES)])
        point[name] = 1 / value if trial < 0 else value
    return point


def described(point: Point) -> str:
    return ", ".join(f"{name} = {shown(value)}" for name, value in sorted(point.items()))


@dataclass(eq=False)
class Equation:
    left: Side
    right: Side
    chain: Chain
    _solutions: dict[int, list[Point]] = field(default_factory=dict)
    _trials: dict[int, tuple[Point, bool]] = field(default_factory=dict)

    @cached_property
    def variables(self) -> frozenset[str]:
        return self.left.variables | self.right.variables

    @cached_property
    def differences(self) -> list[Node]:
        """Left minus right, in each reading."""
        pairs = product(self.left.readings, self.right.readings)
        return [apply("add", left, apply("neg", right)) for left, right in pairs]

    @cached_property
    def operations(self) -> set[str]:
        return {part.op for part in walk(self.differences[0])}

    @cached_property
    def solved(self) -> tuple[str, Side] | None:
        """The variable that stands alone on one side, and the other side."""
        for alone, other in ((self.left, self.right), (self.right, self.left)):
            if alone.name and alone.name not in other.variables:
                return alone.name, other
        return None

    @cached_property
    def is_rounded(self) -> bool:
        """With π on one side and a plain number on the other, π is often 22/7."""
        return (
            "≈" in self.chain.relations
            or any(node.unit for node in walk(self.differences[0]))
            or ("pi" in self.operations and bool(self.right.literal and self.right.literal.value))
        )

    @property
    def is_opaque(self) -> bool:
        """Whether a letter in it may be a constant, or a length that a figure ties to others."""
        return any(
            name in "ei" or (len(name) > 1 and name.isupper() and name.isalpha())
            for name in self.variables
        )

    def __str__(self) -> str:
        return f"{self.left.quote} = {self.right.quote}"

    def shown_at(self, point: Point, evaluator: Evaluator) -> tuple[str, str]:
        """The values of its sides at a point where they differ."""
        return shown_apart(
            *(evaluator.number(s.readings[0], point) for s in (self.left, self.right))
        )

    def holds(self, point: Point, evaluator: Evaluator, *, rounded: bool = False) -> bool:
        """In some reading. Where decimals are involved, within a few percent."""
        for pair in product(self.left.readings, self.right.readings):
            left, right = (evaluator.number(side, point) for side in pair)
            if equal(left, right):
                return True
            if rounded or self.is_rounded:
                terms = [
                    term for side in pair for term in (side.args if side.op == "add" else [side])
                ]
                size = max(abs(inexact(evaluator.number(term, point))) for term in terms)
                if inexact(distance(left, right)) <= size / _ROUNDING_PARTS:
                    return True
        return False

    def trials(self, evaluator: Evaluator) -> list[tuple[Point, bool]]:
        """Two points at which both sides have a value, and whether it holds there."""
        for trial in range(_MOST_TRIALS):
            if len(self._trials) == 2:
                break
            point = seeded_point(self.variables, trial)
            with suppress(UncheckableError):
                self._trials[trial] = point, self.holds(point, evaluator)
        if len(self._trials) < 2:
            raise UncheckableError
        return list(self._trials.values())

    def is_identity(self, evaluator: Evaluator) -> bool:
        """False, too, where it cannot be told."""
        try:
            return all(holds for _, holds in self.trials(evaluator))
        except UncheckableError:
            return False

    def solutions(self, evaluator: Evaluator, trial: int = 0) -> list[Point]:
        """Points at which it holds, in any reading: one variable solved for, the rest seeded."""
        if trial not in self._solutions:
            self._solutions[trial] = self._solve(evaluator, trial)
        return self._solutions[trial]

    def _solve(self, evaluator: Evaluator, trial: int) -> list[Point]:
        solved = [self.solved[0]] if self.solved else []
        for name in [*solved, *sorted(self.variables, reverse=True)][:_MOST_UNKNOWNS_TRIED]:
            rest = seeded_point(self.variables - {name}, trial)
            try:
                found = [
                    root for each in self.differences for root in roots(each, name, rest, evaluator)
                ]
            except UncheckableError:
                continue
            return [{**rest, name: root} for root in found]
        raise UncheckableError

    def implies(self, other: "Equation", evaluator: Evaluator) -> bool:
        """Whether the other holds at some of this one's solutions, in two trials."""
        trials = 2 if len(self.variables) > 1 else 1
        return all(
            any(
                other.holds(point, evaluator, rounded=self.is_rounded)
                for point in self.solutions(evaluator, trial)
            )
            for trial in range(trials)
        )

    def agrees_with(self, other: "Equation", evaluator: Evaluator) -> bool | None:
        """Whether two equations in the same variables share solutions; None if unknown."""
        for first, second in ((self, other), (other, self)):
            try:
                if first.implies(second, evaluator):
                    return True
            except UncheckableError:
                continue
            # In one variable, all of the first one's solutions have been tried.
            if len(self.variables) == 1 or first is other:
                return False
        return None
