"""The solutions that wait for the served verifier. One request's fault spoils no other."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future
from threading import Lock, Thread

from misstep.errors import CostLimitError, MisstepError, ServerError
from misstep.llm.options import Connection
from misstep.solution import Solution
from misstep.support.flags import with_flags
from misstep.support.plugins import UserCodeError
from misstep.verdict import Verdict
from misstep.verifiers.base import USUAL_BATCH, BaseVerifier, verdicts_of
from misstep.verifiers.batcher import Batcher

_USUAL_SHARE = 32
# Clients that were answered together ask again together, and are worth this wait.
_LINGER_SECONDS = 0.02


class QueueFullError(Exception):
    """Too many solutions are waiting."""


class Queue:
    """A thread of its own runs the verifier. A large request takes turns with all the others."""

    def __init__(self, verifier: BaseVerifier, capacity: int) -> None:
        self._verifier, self._room, self._lock = verifier, capacity, Lock()
        size = verifier.batch_size
        # Copies, or a server, work on a large batch all at once. The checker takes one solution.
        share = _USUAL_SHARE if 1 < size <= USUAL_BATCH else size
        gains_from_batches = size > 1 and verifier.runs_on != "server"
        self._batcher = Batcher(self._judge, share, _LINGER_SECONDS if gains_from_batches else 0)
        Thread(target=self._work, daemon=True).start()

    def submit(self, solutions: Sequence[Solution]) -> "Future[list[Verdict]]":
        with self._lock:
            if len(solutions) > self._room:
                raise QueueFullError
            self._room -= len(solutions)
        return self._batcher.submit(solutions)

    def _work(self) -> None:
        while True:
            self._batcher.take_turn()

    def _judge(self, solutions: list[Solution]) -> list[Verdict]:
        verdicts = self._verdicts(solutions)
        with self._lock:
            self._room += len(solutions)
        return verdicts

    def _verdicts(self, solutions: list[Solution]) -> list[Verdict]:
        try:
            return verdicts_of(self._verifier, solutions)
        except (ServerError, CostLimitError) as error:
            reason = with_flags(str(error), {"out", *vars(Connection())})
            return [Verdict.unjudged(solution, reason, transient=True) for solution in solutions]
        except Exception as error:  # Halving finds the solution at fault, and spares the others.
            if len(solutions) > 1:
                half = len(solutions) // 2
                return self._verdicts(solutions[:half]) + self._verdicts(solutions[half:])
            logging.getLogger("misstep").exception("The verifier failed on a solution")
            cause = error.__cause__ if isinstance(error, UserCodeError) else error
            is_for_clients = isinstance(cause, MisstepError)
            reason = str(cause) if is_for_clients else f"the verifier raised {type(cause).__name__}"
            return [Verdict.unjudged(solution, reason, transient=True) for solution in solutions]
