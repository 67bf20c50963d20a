"""`--workers N`: copies in processes on this machine."""

import multiprocessing
import os
import signal
import weakref
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import Any

from misstep.errors import RunError
from misstep.support.concurrency import concurrently
from misstep.verdict import Verdict
from misstep.verifiers.base import Job, windows
from misstep.verifiers.parallel.copies import WINDOW, Copies, Copy, Recipe

_copies: list[Copy] = []
"""In a worker, its one copy."""


class Processes(Copies):
    def __init__(self, recipe: Recipe, workers: int) -> None:
        super().__init__(recipe)
        self._workers = workers

    @cached_property
    def _pool(self) -> ProcessPoolExecutor:
        # A forked worker would inherit the run folder's lock, and CUDA cannot be forked.
        context = multiprocessing.get_context("spawn")
        shares = context.SimpleQueue()
        for index in range(self._workers):
            shares.put(self._original._share(index))
        threads = max((os.cpu_count() or 1) // self._workers, 1)
        pool = ProcessPoolExecutor(self._workers, context, _start, (self._recipe, shares, threads))
        weakref.finalize(self, pool.shutdown, wait=False, cancel_futures=True)
        return pool

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        pool = self._pool
        try:
            for _, verdicts in concurrently(
                lambda w: pool.submit(_judge, w).result(), windows(jobs, WINDOW), 2 * self._workers
            ):
                yield from verdicts
        except BrokenExecutor:
            del self._pool
            raise RunError(
                "A worker died, perhaps for lack of memory. With --out, the same command resumes. "
                'In a script, workers need the guard: if __name__ == "__main__".'
            ) from None


def _start(recipe: Recipe, shares: Any, threads: int) -> None:
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _copies.append(Copy(recipe.but(**shares.get())))
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _judge(window: list[Job]) -> list[tuple[int, Verdict]]:
    return _copies[0].judge(window)
