"""What became of each claim of a solution, and why."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from misstep.solution import Solution
from misstep.verifiers.symbolic.chains import Chain, Side
from misstep.verifiers.symbolic.judgement import Judgement
from misstep.verifiers.symbolic.quoting import quoted
from misstep.verifiers.symbolic.rulings import Outcome
from misstep.verifiers.symbolic.tool_calls import check_calls
from misstep.verifiers.symbolic.turns import judgements


class Claim(NamedTuple):
    step: int
    span: tuple[int, int]
    text: str
    outcome: str
    reason: str


_CONFIRMED_BY = {
    "identity": "both sides agree at the points tried",
    "derivation": "it follows from the equation before",
    "premise": "it agrees with the problem's equations",
    "root": "it solves the equation before",
    "substitution": "it holds for what was given",
    "final-answer": "it is the value just derived",
}


def explain(solution: Solution) -> list[Claim]:
    claims = []
    for judged in judgements(solution):
        for claim in _claims(judged.solution, judged.judgement):
            step, span = judged.place(claim.step, claim.span)
            claims.append(claim._replace(step=step, span=span))
    for outcome, finding in check_calls(solution):
        step, span, message = finding.step, finding.span or (0, 0), finding.message
        text = quoted(solution.steps[step], span)
        claims.append(Claim(step, span, text, (outcome or Outcome.LEFT_ALONE).value, message))
    return sorted(claims, key=lambda claim: claim.step)


def _claims(solution: Solution, judgement: Judgement) -> list[Claim]:
    analysis, results, reached = judgement
    found = {
        (chain.step, span[1]): (span, Outcome.LEFT_ALONE, reason)
        for chain in analysis.chains
        if chain.step < reached
        for span, reason in _as_read(chain)
    }
    for step, span, ruling, rule, *_ in results:
        is_confirmed = ruling.outcome is Outcome.CONFIRMED
        reason = ruling.message or (_CONFIRMED_BY.get(rule, "computed") if is_confirmed else "")
        if reason:
            found[step, span[1]] = span, ruling.outcome, reason
    return [
        Claim(step, span, quoted(solution.steps[step], span), outcome.value, reason)
        for (step, _), (span, outcome, reason) in sorted(found.items(), key=lambda item: item[0])
    ]


def _as_read(chain: Chain) -> Iterator[tuple[tuple[int, int], str]]:
    """Each link's span, and why it is left alone if no rule has more to say."""
    for (left, right), relation in zip(pairwise(chain.sides), chain.relations, strict=True):
        if right.tokens:
            is_here = left.tokens and left.text is chain.text and left.span[0] >= chain.span[0]
            start = left.span[0] if is_here else chain.span[0]
            yield (start, right.span[1]), _reason(left, relation, right)


def _reason(left: Side, relation: str, right: Side) -> str:
    if not left.tokens:
        return "it gives a name to a value"
    if not (left.whole and right.whole):
        return "the words beside it may be part of it"
    if not (left.readings and right.readings):
        return "a side holds notation that is not known"
    if left.variables or right.variables:
        return "it has unknowns, and nothing before it is plainly its source"
    if relation == "≡" and not (left.modulus or right.modulus):
        return "no modulus stands beside it"
    return "no rule could decide it: a value may be undefined, or too costly"
