"""One verifier for several threads."""

from collections.abc import Sequence
from concurrent.futures import Future
from threading import Lock

from misstep.solution import Solution
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, verdicts_of


class SharedVerifier:
    """It gets one call at a time. Those that arrive meanwhile become the next call, together."""

    def __init__(self, verifier: BaseVerifier) -> None:
        self.verifier = verifier
        self._waiting: list[tuple[Sequence[Solution], Future[list[Verdict]]]] = []
        self._turn = Lock()

    def verify(self, solutions: Sequence[Solution]) -> list[Verdict]:
        answer: Future[list[Verdict]] = Future()
        self._waiting.append((solutions, answer))
        with self._turn:
            if not answer.done():
                self._judge([self._waiting.pop(0) for _ in range(len(self._waiting))])
        return answer.result()

    def _judge(self, calls: list[tuple[Sequence[Solution], Future[list[Verdict]]]]) -> None:
        try:
            verdicts = iter(verdicts_of(self.verifier, [s for own, _ in calls for s in own]))
        except BaseException as error:
            for _, answer in calls:
                answer.set_exception(error)
        else:
            for own, answer in calls:
                answer.set_result([next(verdicts) for _ in own])
