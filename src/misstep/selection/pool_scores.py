"""The scores that come with a pool, as a verifier."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from misstep.inputs.pools import Problem
from misstep.support import jsonl
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, Job
from misstep.verifiers.loading import VerifierLike, resolve


class Given(BaseVerifier):
    def __init__(self, verdicts: Sequence[Verdict | None]) -> None:
        self._verdicts = verdicts

    def _identity(self) -> dict[str, str]:
        content = jsonl.digest(verdict and verdict.to_dict() for verdict in self._verdicts)
        return {"verifier": f"pool#{content}"}

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        for position, solution in jobs:
            missing = Verdict.unjudged(solution, "the pool has no scores for this candidate")
            yield position, self._verdicts[position] or missing


def pool_verifier(problems: Sequence[Problem], verifier: VerifierLike | None) -> BaseVerifier:
    """The one that is named; else the pool's own scores; else the built-in checker."""
    given = [candidate.given for problem in problems for candidate in problem.candidates]
    if verifier is None and any(given):
        return Given(given)
    return resolve("symbolic" if verifier is None else verifier)
