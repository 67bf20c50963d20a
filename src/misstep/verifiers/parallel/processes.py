"""`--workers N`: copies in processes on this machine."""

import multiprocessing
import os
import signal
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cached_property
from threading import Thread
from typing import Any

from misstep.errors import RunError
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.config import Config
from misstep.verifiers.jobs import Job
from misstep.verifiers.parallel.copies import Copies, Copy, Parcel

_copies: list[Copy] = []
"""In a worker, its one copy."""


class Processes(Copies):
    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        # A forked worker would inherit the run folder's lock, and CUDA cannot be forked.
        context = multiprocessing.get_context("spawn")
        numbers = context.SimpleQueue()
        for number in range(self._workers):
            numbers.put(number)
        threads = max((os.cpu_count() or 1) // self._workers, 1)
        pool = ProcessPoolExecutor(self._workers, context, _start, (self._config, numbers, threads))
        weakref.finalize(self, pool.shutdown, wait=False, cancel_futures=True)
        return pool

    def stream(self, jobs: Iterable[Job]) -> Iterator[tuple[int, Verdict]]:
        pool = self._pool

        def judge(parcel: Parcel) -> list[tuple[int, Verdict]]:
            return pool.submit(_judge, parcel).result()

        in_flight = 2 * self._workers  # Each has its next parcel waiting.
        try:
            for _, verdicts in concurrently(judge, self._parcels(jobs), in_flight):
                yield from verdicts
        except BrokenExecutor:
            del self._pool
            raise RunError(
                "A worker died, perhaps for lack of memory. With `out`, the same command resumes. "
                'In a script, workers need the guard: if __name__ == "__main__".'
            ) from None


def _start(config: Config, numbers: Any, threads: int) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _copies.append(Copy(config, numbers.get(), gpus=None))
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _judge(parcel: Parcel) -> list[tuple[int, Verdict]]:
    return _copies[0].judge(parcel)
