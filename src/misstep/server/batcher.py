"""Concurrent requests → the verifier's batches, in which each has its share."""

import logging
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Lock, Thread

from misstep.errors import MisstepError, ServerError
from misstep.solution import Solution
from misstep.support.plugins import UserCodeError
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, verdicts_of

_LARGEST_BATCH = 256
_USUAL_BATCH = 64
_USUAL_SHARE = 32
_CHARACTERS_OF_A_SOLUTION = 2_000
"""A longer one counts as several."""
# Clients that were answered together ask again together, and are worth this wait.
_LINGER_SECONDS = 0.02


class QueueFullError(Exception):
    """Too many solutions are waiting."""


@dataclass
class _Request:
    solutions: Sequence[Solution]
    answer: "Future[list[Verdict]]" = field(default_factory=Future)
    verdicts: list[Verdict] = field(default_factory=list)

    def next_part(self, share: int) -> Sequence[Solution]:
        start = end = len(self.verdicts)
        while end < len(self.solutions) and share > 0:
            share -= _weight(self.solutions[end])
            end += 1
        return self.solutions[start:end]


def _weight(solution: Solution) -> int:
    characters = len(solution.problem) + sum(map(len, solution.steps))
    return 1 + characters // _CHARACTERS_OF_A_SOLUTION


class Batcher:
    """One thread runs the verifier. New requests go first, and a large one takes turns with all."""

    def __init__(self, verifier: BaseVerifier, capacity: int) -> None:
        self._verifier, self._room = verifier, capacity
        gains_from_batches = verifier.batch_size > 1 and verifier.runs_on != "server"
        self._linger = _LINGER_SECONDS if gains_from_batches else 0
        # Copies, or a server, work on a large batch all at once.
        self._share = verifier.batch_size if verifier.batch_size > _USUAL_BATCH else _USUAL_SHARE
        if verifier.batch_size == 1:  # As the checker, whose time no size foretells.
            self._share = 1
        self._new: SimpleQueue[_Request] = SimpleQueue()
        self._begun: deque[_Request] = deque()
        self._lock = Lock()
        Thread(target=self._work, daemon=True).start()

    def submit(self, solutions: Sequence[Solution]) -> "Future[list[Verdict]]":
        with self._lock:
            if len(solutions) > self._room:
                raise QueueFullError
            self._room -= len(solutions)
        request = _Request(solutions)
        request.answer.set_running_or_notify_cancel()  # From here on, nobody can cancel it.
        self._new.put(request)
        return request.answer

    def _work(self) -> None:
        while True:
            self._judge(self._newcomers())
            if self._begun:
                self._judge([self._begun.popleft()])

    def _newcomers(self) -> list[_Request]:
        requests = [] if self._begun else [self._new.get()]
        size = sum(len(request.next_part(self._share)) for request in requests)
        while max(size, len(requests)) < _LARGEST_BATCH:
            try:
                requests.append(self._new.get(timeout=self._linger if requests else 0))
            except Empty:
                break
            size += len(requests[-1].next_part(self._share))
        return requests

    def _judge(self, requests: list[_Request]) -> None:
        parts = [request.next_part(self._share) for request in requests]
        solutions = [solution for part in parts for solution in part]
        order = sorted(range(len(solutions)), key=lambda n: solutions[n].problem)
        found = dict(zip(order, self._verdicts([solutions[n] for n in order]), strict=True))
        with self._lock:
            self._room += len(solutions)
        verdicts = (found[n] for n in range(len(solutions)))
        for request, part in zip(requests, parts, strict=True):
            request.verdicts += [next(verdicts) for _ in part]
            if len(request.verdicts) == len(request.solutions):
                request.answer.set_result(request.verdicts)
            else:
                self._begun.append(request)

    def _verdicts(self, solutions: list[Solution]) -> list[Verdict]:
        try:
            return verdicts_of(self._verifier, solutions)
        except ServerError as error:
            return [
                Verdict.unjudged(solution, str(error), transient=True) for solution in solutions
            ]
        except Exception as error:  # Halving finds the solution at fault, and spares the others.
            if len(solutions) > 1:
                half = len(solutions) // 2
                return self._verdicts(solutions[:half]) + self._verdicts(solutions[half:])
            logging.getLogger("misstep").exception("The verifier failed on a solution")
            cause = error.__cause__ if isinstance(error, UserCodeError) else error
            is_for_clients = isinstance(cause, MisstepError)
            reason = str(cause) if is_for_clients else f"the verifier raised {type(cause).__name__}"
            return [Verdict.unjudged(solution, reason, transient=True) for solution in solutions]
