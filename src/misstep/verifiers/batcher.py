"""Calls from several threads → batches for one verifier, which gets one batch at a time."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import count
from queue import Empty, SimpleQueue
from threading import Lock

from misstep.solution import Solution
from misstep.verdict import Verdict

_LARGEST_BATCH = 256
_CHARACTERS_OF_A_SOLUTION = 2_000
"""In a share, a longer solution counts as several."""


@dataclass
class _Request:
    solutions: Sequence[Solution]
    answer: "Future[list[Verdict]]" = field(default_factory=Future)
    verdicts: list[Verdict] = field(default_factory=list)

    def next_part(self, share: float) -> Sequence[Solution]:
        start = end = len(self.verdicts)
        while end < len(self.solutions) and share > 0:
            solution = self.solutions[end]
            characters = len(solution.problem) + sum(map(len, solution.steps))
            share -= 1 + characters // _CHARACTERS_OF_A_SOLUTION
            end += 1
        return self.solutions[start:end]


class Batcher:
    """Requests that arrive while the verifier is busy are judged together in its next batch.

    Args:
        judge: Gives a verdict for each solution of a batch.
        share: How many solutions of one request a batch takes. The rest wait for later turns.
        linger: The seconds that a batch waits for a further request.
    """

    def __init__(
        self,
        judge: Callable[[list[Solution]], list[Verdict]],
        share: float = math.inf,
        linger: float = 0,
    ) -> None:
        self._judge, self._share, self._linger = judge, share, linger
        self._new: SimpleQueue[_Request] = SimpleQueue()
        self._begun: deque[_Request] = deque()
        self._turn = Lock()

    def verify(self, solutions: Sequence[Solution]) -> list[Verdict]:
        """The verifier runs in a caller's thread, where Ctrl-C can stop it."""
        answer = self.submit(solutions)
        with self._turn:
            while not answer.done():
                self.take_turn()
        return answer.result()

    def submit(self, solutions: Sequence[Solution]) -> "Future[list[Verdict]]":
        """For a caller that cannot wait. Some thread must then keep calling `take_turn`."""
        request = _Request(solutions)
        request.answer.set_running_or_notify_cancel()  # From here on, nobody can cancel it.
        self._new.put(request)
        return request.answer

    def take_turn(self) -> None:
        """Judge a share of each new request, and then one more share of the oldest request."""
        self._answer(self._newcomers())
        if self._begun:
            self._answer([self._begun.popleft()])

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

    def _answer(self, requests: list[_Request]) -> None:
        parts = [request.next_part(self._share) for request in requests]
        solutions = [solution for part in parts for solution in part]
        # A problem's solutions stand together, since a PRM computes what they share only once.
        places = dict(zip(dict.fromkeys(solution.problem for solution in solutions), count()))
        order = sorted(range(len(solutions)), key=lambda n: places[solutions[n].problem])
        try:
            found = dict(zip(order, self._judge([solutions[n] for n in order]), strict=True))
        except BaseException as error:
            for request in requests:
                request.answer.set_exception(error)
            return
        verdicts = (found[n] for n in range(len(solutions)))
        for request, part in zip(requests, parts, strict=True):
            request.verdicts += [next(verdicts) for _ in part]
            if len(request.verdicts) == len(request.solutions):
                request.answer.set_result(request.verdicts)
            else:
                self._begun.append(request)
