"""The verifier: runs the rules over a solution, and scores its steps."""

from collections.abc import Iterable, Iterator

from misstep.solution import Solution
from misstep.verdict import Finding, Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.jobs import Job
from misstep.verifiers.symbolic.analysis import Analysis
from misstep.verifiers.symbolic.rules import (
    arithmetic,
    congruence,
    derivation,
    final_answer,
    identity,
    prose,
    substitution,
)
from misstep.verifiers.symbolic.version import rules_version

_RULES = {
    "arithmetic": arithmetic.check,
    "remainder": congruence.check_remainders,
    "congruence": congruence.check,
    "identity": identity.check,
    "derivation": derivation.check,
    "substitution": substitution.check,
    "number-fact": prose.check_facts,
    "worded-calculation": prose.check_calculations,
    "final-answer": final_answer.check,
}


class Checker(BaseVerifier):
    """Needs no model, and flags only what it can refute."""

    batch_size = 1

    def __init__(self) -> None:
        self.signature = f"symbolic@{rules_version()}"

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        return ((position, _verdict(solution)) for position, solution in jobs)


def _verdict(solution: Solution) -> Verdict:
    analysis = Analysis(solution)
    scores: list[float | None] = [None] * len(solution.steps)
    # Under the step and the claim's end: of two rules that refute one claim, the first speaks.
    findings: dict[tuple[int, int], Finding] = {}
    notes: dict[tuple[int, int], Finding] = {}
    for rule, check in _RULES.items():
        for step, (start, end), (message, is_note), other_rule in check(analysis):
            is_refuted = scores[step] == 0 or (message and not is_note)
            scores[step] = 0.0 if is_refuted else 1.0
            if message:
                remark = Finding(step, message, (start, end), other_rule or rule)
                (notes if is_note else findings).setdefault((step, end), remark)
    return Verdict(scores=scores, findings=_in_order(findings), notes=_in_order(notes) or None)


def _in_order(remarks: dict[tuple[int, int], Finding]) -> list[Finding]:
    return [remarks[place] for place in sorted(remarks)]
