"""What the rules share while they check one solution."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TypeVar

from misstep.solution import Solution
from misstep.verifiers.symbolic.arithmetics import Arithmetics
from misstep.verifiers.symbolic.chains import Chain, Link, Side, chains
from misstep.verifiers.symbolic.context import Context
from misstep.verifiers.symbolic.continuity import connected, restatements, rewordings
from misstep.verifiers.symbolic.equations import Equation
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.lexer import plain
from misstep.verifiers.symbolic.notation import notation_of
from misstep.verifiers.symbolic.numbers import UncheckableError
from misstep.verifiers.symbolic.rounding import Rounding
from misstep.verifiers.symbolic.rulings import Result, Ruling, left_alone

T = TypeVar("T", bound=Link | Equation)

_MOST_TOKENS = 30_000
_MOST_GIVEN = 200
_REMEMBERED = 16
_FORESEEN = 3
_FIRST_STEP_START = (0, 0)
_NO_OPINION = left_alone("")


class Analysis:
    def __init__(self, solution: Solution) -> None:
        self.context = Context(plain(solution.problem), [plain(step) for step in solution.steps])
        self.arithmetics = Arithmetics(self.context.problem, self.context.steps, self.context.text)
        self.evaluator = Evaluator()
        self.rounding = Rounding(self.evaluator)
        self._notation = notation_of(self.context.text)
        self.steps_read = len(solution.steps)
        self.chains = connected(self._read())
        self.links = [link for chain in self.chains if chain.relations for link in chain.links()]
        self.links += [
            *restatements(self.chains, self.context),
            *rewordings(self.chains, self.context),
        ]
        self.links.sort(key=lambda link: link.chain.step)

    def _read(self) -> Iterator[Chain]:
        tokens = 0
        for step, text in enumerate(self.context.steps):
            for chain in chains(step, text, self._notation):
                tokens += sum(len(side.tokens) + 1 for side in chain.sides)
                if tokens > _MOST_TOKENS:
                    self.steps_read = step
                    return
                yield chain

    @cached_property
    def given(self) -> list[Chain]:
        """The problem's own chains, as step -1."""
        return list(islice(chains(-1, self.context.problem, self._notation), _MOST_GIVEN))

    @cached_property
    def equations(self) -> list[Equation]:
        """From each chain of equals signs that has variables, its first side with its last."""
        found = []
        for chain in [*self.given, *self.chains]:
            if chain.relations and set(chain.relations) <= {"=", "≈"} and not chain.modulus:
                equation = Equation(chain.sides[0], chain.sides[-1], chain)
                if equation.left.readings and equation.right.readings and equation.variables:
                    found.append(equation)
        return found

    @cached_property
    def last_values(self) -> dict[str, Side]:
        """For each variable, the last number that it is said to be."""
        return dict(e.solved for e in self.equations if e.solved and len(e.variables) == 1)

    @cached_property
    def _positions(self) -> list[tuple[int, int]]:
        return [equation.chain.position for equation in self.equations]

    def around(self, chain: Chain) -> tuple[list[Equation], list[Equation]]:
        """The latest equations before a chain, with the problem's; and the next ones after it."""
        start, end = (
            search(self._positions, chain.position) for search in (bisect_left, bisect_right)
        )
        given = min(bisect_left(self._positions, _FIRST_STEP_START), _REMEMBERED)
        earlier = self.equations[:given] + self.equations[max(start - _REMEMBERED, given) : start]
        return earlier, self.equations[end : end + _FORESEEN]

    def each(
        self, claims: Iterable[T], decide: Callable[[T, "Analysis"], Ruling | None]
    ) -> Iterator[Result]:
        """Decide each claim within its budget."""
        for claim in claims:
            chain, (start, end) = claim.chain, claim.right.span
            if claim.left.text is chain.text:
                start = min(start, claim.left.span[0])
            self.evaluator.begin_claim(end - start)
            try:
                ruling = decide(claim, self) or _NO_OPINION
            except UncheckableError:
                ruling = _NO_OPINION
            # A solution may reject the case that it derives, but the deriving must still be right.
            may_be_trial = (
                isinstance(claim, Link)
                and not claim.restates
                and (claim.right is chain.sides[-1] or claim.relation not in "=≈")
                and claim.relation != "≠"  # A rejection that follows is its conclusion.
                and bool(chain.sides[0].tokens)
                and not chain.sides[0].name
            )
            yield Result(chain.step, (start, end), ruling, "", may_be_trial, claim)
