"""Concurrent requests → the verifier's batches."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import NamedTuple

from misstep.errors import MisstepError, ServerError
from misstep.solution import Solution
from misstep.support.plugins import UserCodeError
from misstep.verdict import Verdict
from misstep.verifiers.base import BaseVerifier, verdicts_of

_LARGEST_BATCH = 256
# Clients that were answered together ask again together, and are worth this wait.
_LINGER_SECONDS = 0.02


class QueueFullError(Exception):
    """Too many solutions are waiting."""


class _Request(NamedTuple):
    solutions: Sequence[Solution]
    verdicts: "Future[list[Verdict]]"


class Batcher:
    """One thread runs the verifier on whatever has arrived while it was busy."""

    def __init__(self, verifier: BaseVerifier, capacity: int) -> None:
        self._verifier, self._room = verifier, capacity
        gains_from_batches = verifier.batch_size > 1 and verifier.runs_on != "server"
        self._linger = _LINGER_SECONDS if gains_from_batches else 0
        self._queue: SimpleQueue[_Request] = SimpleQueue()
        self._lock = Lock()
        Thread(target=self._work, daemon=True).start()

    def submit(self, solutions: Sequence[Solution]) -> "Future[list[Verdict]]":
        with self._lock:
            if len(solutions) > self._room:
                raise QueueFullError
            self._room -= len(solutions)
        request = _Request(solutions, Future())
        request.verdicts.set_running_or_notify_cancel()  # From here on, nobody can cancel it.
        self._queue.put(request)
        return request.verdicts

    def _work(self) -> None:
        while True:
            requests = self._next_batch()
            solutions = [solution for request in requests for solution in request.solutions]
            order = sorted(range(len(solutions)), key=lambda n: solutions[n].problem)
            found = dict(zip(order, self._verdicts([solutions[n] for n in order]), strict=True))
            with self._lock:
                self._room += len(solutions)
            verdicts = (found[n] for n in range(len(solutions)))
            for request in requests:
                request.verdicts.set_result([next(verdicts) for _ in request.solutions])

    def _next_batch(self) -> list[_Request]:
        requests = [self._queue.get()]
        size = len(requests[0].solutions)
        while size < _LARGEST_BATCH and len(requests) < _LARGEST_BATCH:
            try:
                requests.append(self._queue.get(timeout=self._linger))
            except Empty:
                break
            size += len(requests[-1].solutions)
        return requests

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
