"""The scores that come with a pool, as a verifier."""

import logging
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from misstep.errors import InputError
from misstep.inputs.pools import Problem
from misstep.support import jsonl
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, asked_threshold
from misstep.verifiers.jobs import Job
from misstep.verifiers.loading import VerifierLike, load, resolve

_log = logging.getLogger("misstep")


class Fallback(NamedTuple):
    """The verifier for data without scores of its own, where the user gave options and no spec."""

    verifier: BaseVerifier


class PoolScores(BaseVerifier):
    def __init__(self, verdicts: Sequence[Verdict | None], unscored: Collection[int]) -> None:
        """The checker judges those at the positions `unscored`."""
        self._verdicts, self._unscored = verdicts, unscored
        self._checker = load() if unscored else None
        content = jsonl.digest(verdict and verdict.to_dict() for verdict in verdicts)
        self.signature = f"pool#{content}"

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        for position, solution in jobs:
            if self._checker and position in self._unscored:
                yield position, self._checker.verify([solution])[0]
                continue
            missing = Verdict.unjudged(solution, "the pool has no scores for this candidate")
            yield position, self._verdicts[position] or missing


def given_scores(problems: Sequence[Problem]) -> list[Verdict | None]:
    return [candidate.given for problem in problems for candidate in problem.candidates]


def refuse_threshold(verifier: VerifierLike | Fallback | None, threshold: float | None) -> None:
    """One that is saved with a verifier is no mistake, and just has no effect on a ranking."""
    given = verifier.verifier if isinstance(verifier, Fallback) else verifier
    if threshold is not None or (
        isinstance(given, BaseVerifier) and asked_threshold(given) is not None
    ):
        raise InputError("`threshold` does not apply: candidates are ranked by their scores.")


def pool_verifier(
    given: Sequence[Verdict | None],
    verifier: VerifierLike | Fallback | None,
    unscored: Collection[int] = (),
) -> BaseVerifier:
    """The one that is named; else the pool's own scores; else the built-in checker."""
    if verifier is not None and not isinstance(verifier, Fallback):
        return resolve(verifier)
    if any(given):
        return PoolScores(given, unscored)
    if given:
        _log.info('The pool has no "score" or "scores", so the built-in checker judges it.')
    return verifier.verifier if verifier else load()
