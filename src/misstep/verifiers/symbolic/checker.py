"""The verifier: runs the rules over a solution, and scores its steps."""

from misstep.solution import Solution
from misstep.verdict import Finding, Verdict
from misstep.verifiers.base import BaseVerifier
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

# Raise it with any change that can alter a verdict, so that a resumed run is not a mixture.
_RULES_VERSION = 1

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

    def _identity(self) -> dict[str, str]:
        return {"verifier": f"symbolic@{_RULES_VERSION}"}

    def _judge_batch(self, solutions: list[Solution]) -> list[Verdict]:
        return [_verdict(solution) for solution in solutions]


def _verdict(solution: Solution) -> Verdict:
    analysis = Analysis(solution)
    scores: list[float | None] = [None] * len(solution.steps)
    remarks: dict[tuple[bool, int, int], Finding] = {}
    for rule, check in _RULES.items():
        for step, span, (message, note), other_rule in check(analysis):
            refuted = scores[step] == 0 or (message and not note)
            scores[step] = 0.0 if refuted else 1.0
            if message:
                remarks.setdefault(
                    (note, step, span[1]), Finding(step, message, span, other_rule or rule)
                )
    findings, notes = (
        [remarks[k] for k in sorted(remarks) if k[0] == note] for note in (False, True)
    )
    return Verdict(id=solution.id, scores=scores, findings=findings, notes=notes or None)
