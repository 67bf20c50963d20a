"""The verifier: scores a solution's steps by what the rules say of their claims."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from misstep.solution import Solution
from misstep.verdict import Finding, Verdict
from misstep.verifiers.base import BaseVerifier
from misstep.verifiers.jobs import Job
from misstep.verifiers.symbolic.rulings import Outcome
from misstep.verifiers.symbolic.tool_calls import check_calls
from misstep.verifiers.symbolic.turns import judgements
from misstep.verifiers.symbolic.version import rules_version

_KIND = "calculation"
"""As in ProcessBench, this covers algebra too, and so all that a rule can refute."""
_OVER_BUDGET = "the budget of work for one solution ran out: from here on, nothing was checked"


class Checker(BaseVerifier):
    """Needs no model, and flags only what it can refute."""

    batch_size = 1

    def __init__(self) -> None:
        self.signature = f"symbolic@{rules_version()}"

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        return ((position, _verdict(solution)) for position, solution in jobs)


def _verdict(solution: Solution) -> Verdict:
    scores: list[float | None] = [None] * len(solution.steps)
    findings: dict[tuple[int, str], Finding] = {}
    notes = []
    for outcome, finding in chain(_of_claims(solution), check_calls(solution)):
        if outcome is Outcome.REFUTED:
            scores[finding.step] = 0.0
            # GSM8K's calculator notes state each claim twice.
            findings.setdefault((finding.step, finding.message), finding)
        elif outcome in (Outcome.CONFIRMED, Outcome.NEARLY) and scores[finding.step] is None:
            scores[finding.step] = 1.0
        if outcome in (Outcome.TAKEN_BACK, Outcome.NEARLY, None):
            notes.append(replace(finding, kind=None))
    by_step = sorted(findings.values(), key=attrgetter("step"))
    return Verdict(
        scores=scores, findings=by_step, notes=sorted(notes, key=attrgetter("step")) or None
    )


def _of_claims(solution: Solution) -> Iterator[tuple[Outcome | None, Finding]]:
    """None is the outcome of a note that is on no claim."""
    for judged in judgements(solution):
        for step, span, ruling, rule, *_ in judged.judgement.results:
            step, span = judged.place(step, span)
            yield ruling.outcome, Finding(step, ruling.message, span, rule, _KIND)
        if not judged.is_finished:
            step, _ = judged.place(judged.judgement.reached)
            yield None, Finding(step, _OVER_BUDGET, rule="budget")
