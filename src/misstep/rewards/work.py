"""Whether work that the checker confirms leads from a problem's numbers to an answer."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from misstep.answers.comparison import same_answer
from misstep.answers.grading import as_offered
from misstep.rewards.known import Known, Sources, numbers_in
from misstep.solution import Solution, own_words
from misstep.verifiers.symbolic.chains import Chain, Side
from misstep.verifiers.symbolic.expression import walk
from misstep.verifiers.symbolic.judgement import judge
from misstep.verifiers.symbolic.rulings import Outcome

_MOST_COMPARED = 12
_LOOKED_BACK = 2_000
_LABEL = re.compile(
    r"(?<=[\w%]) \((?![^()]*(?:sqrt|sin|cos|tan|log|mod)(?![a-z]))"
    r"[^()=]{0,80}[a-z]{3}[^()=]{0,80}\)"
    r"|（[\u4e00-\u9fff]+）"
)
_FROM_AN_EQUATION = ("derivation", "root", "substitution")


def leads_to(answer: str, solution: Solution, told: Sources = frozenset()) -> bool:
    """Where the problem is not known, any confirmed calculation that gives the answer will do.

    `told` are numbers from tools. Most are no data of the problem, so using one is enough.
    """
    known, answer = Known(solution.problem), as_offered(answer, solution.problem)
    told -= known.given | {0, 1}
    for number in told:
        known.add(number, frozenset([number]))
    # The checker leaves "4 (travel) + 6 (visit) = 10" alone, since a remark might be an operand.
    steps = [_LABEL.sub("", step) for step in own_words(solution)]
    plain = replace(solution, steps=steps, trajectory=None)
    results = [
        side.quote
        for side, sources in _Trail(plain, known, answer)
        if known.suffice(sources) or sources & told
    ]
    return any(same_answer(answer, result) for result in results[-_MOST_COMPARED:])


def _gives_back(left: Side, right: Side) -> bool:
    """Whether a calculation returns what was put in, as "5 × 1 = 5" and "5 + 3 × 0 = 5" do."""
    if not (right.literal and left.readings) or left.variables:
        return False
    operands = [node.value for node in walk(left.readings[0]) if node.op == "num"]
    others = [number for number in operands if number != right.literal.value]
    cancel = set(others) <= {0, 1} or 0 in others
    return len(operands) > len(others) > 0 and cancel


class _Trail:
    """Each confirmed result that comes from known numbers alone, with its sources."""

    def __init__(self, solution: Solution, known: Known, answer: str) -> None:
        self._solution, self._known = solution, known
        self._analysis, results, _ = judge(solution)
        self._rules = {
            (result.step, result.span[1]): result.rule
            for result in results
            if result.ruling.outcome in (Outcome.CONFIRMED, Outcome.NEARLY)
            and result.rule != "premise"  # A value that fits the problem may be a guess.
        }
        self._to_be_shown = numbers_in(answer)
        """These never pass for mental arithmetic: the answer, and what came of unknown numbers."""

    def __iter__(self) -> Iterator[tuple[Side, Sources]]:
        of_left: Sources | None = None
        of_equations: Sources | None = None
        for chain in self._analysis.chains:
            left, *others = chain.sides
            if others and (not chain.continues or of_left is None):
                of_left = self._sources(left, chain)
            is_derived = False
            for right in others:
                rule = self._rules.get((chain.step, right.span[1])) if right.tokens else None
                result, sources = right, of_left
                if rule in _FROM_AN_EQUATION:
                    sources, is_derived = of_equations, True
                elif left.literal and not right.literal:  # 391 = 17 × 23
                    result, sources = left, self._sources(right, chain)
                if rule and _gives_back(left, right):
                    rule = None
                if rule:
                    self._note(result, sources)
                if rule and sources is not None:
                    yield result, sources
                    of_left = sources
                else:
                    of_left = self._sources(right, chain)
                left = right
            if others and any(side.variables for side in chain.sides) and not is_derived:
                of_equations = self._of_equation(chain, of_equations)

    def _note(self, result: Side, sources: Sources | None) -> None:
        if result.literal and sources is None:
            self._to_be_shown.add(result.literal.value)
        elif result.literal and sources is not None:
            self._known.add(result.literal.value, sources)

    def _of_equation(self, chain: Chain, earlier: Sources | None) -> Sources | None:
        """An equation that is set up with a number from nowhere spoils all that follows from it."""
        each = [self._sources(side, chain) for side in chain.sides if side.readings]
        known = [sources for sources in each if sources is not None]
        if len(known) == len(each):
            return frozenset().union(earlier or (), *known)
        return frozenset(self._known.given) if self._follows_from_the_problem(chain) else None

    def _follows_from_the_problem(self, chain: Chain) -> bool:
        equations, evaluator = self._analysis.equations, self._analysis.evaluator
        own = next((equation for equation in equations if equation.chain is chain), None)
        evaluator.begin_claim(len(chain.written))
        return own is not None and any(
            given.variables == own.variables and given.agrees_with(own, evaluator)
            for given in equations
            if given.chain.step < 0
        )

    def _sources(self, side: Side, chain: Chain) -> Sources | None:
        if not side.readings:
            return None
        if not self._solution.problem.strip():
            return frozenset()
        return self._known.sources(side.readings[0], lambda number: self._said_with(number, chain))

    def _said_with(self, number: Fraction, chain: Chain) -> set[Fraction]:
        """The other numbers of the earlier sentences that state this one."""
        if number in self._to_be_shown:
            return set()
        steps = [
            *self._solution.steps[max(chain.step - 9, 0) : chain.step],
            chain.text[: chain.span[0]],
        ]
        before = "\n".join(step[-_LOOKED_BACK:] for step in steps)[-_LOOKED_BACK:]
        sentences = map(numbers_in, re.split(r"\n|\. ", before))
        return {each for said in sentences if number in said for each in said} - {number}
