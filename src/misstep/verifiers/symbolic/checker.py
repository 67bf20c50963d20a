"""The verifier: runs the rules over a solution, and scores its steps."""

from misstep.solution import Solution
from misstep.verdict import Finding, Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.symbolic.arithmetic import check_link
from misstep.verifiers.symbolic.chains import chains
from misstep.verifiers.symbolic.context import Context
from misstep.verifiers.symbolic.evaluator import Evaluator
from misstep.verifiers.symbolic.lexer import plain
from misstep.verifiers.symbolic.numbers import UncheckableError
from misstep.verifiers.symbolic.rounding import Rounding

# Raise it with any change that can alter a verdict, so that a resumed run is not a mixture.
_RULES_VERSION = 1


class Checker(BaseVerifier):
    """Needs no model, and flags only what it can refute."""

    def _identity(self) -> dict[str, str]:
        return {"verifier": f"symbolic@{_RULES_VERSION}"}

    def _judge_batch(self, solutions: list[Solution]) -> list[Verdict]:
        return [_verdict(solution) for solution in solutions]


def _verdict(solution: Solution) -> Verdict:
    context = Context(plain(solution.problem), [plain(step) for step in solution.steps])
    evaluator = Evaluator()
    rounding = Rounding(evaluator)
    scores: list[float | None] = [None] * len(solution.steps)
    findings: list[Finding] = []
    notes: list[Finding] = []
    for step, text in enumerate(context.steps):
        for chain in chains(step, text):
            for link in chain.links():
                evaluator.begin_claim(link.span[1] - link.span[0])
                try:
                    result = check_link(link, context, evaluator, rounding)
                except UncheckableError:
                    continue
                if result is None or (result.message and context.disowns(chain)):
                    continue
                if result.message:
                    finding = Finding(step, result.message, link.span, "arithmetic")
                    (notes if result.note else findings).append(finding)
                refuted = scores[step] == 0 or (result.message and not result.note)
                scores[step] = 0.0 if refuted else 1.0
    return Verdict(id=solution.id, scores=scores, findings=findings, notes=notes or None)
