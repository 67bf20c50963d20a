"""The helper process that runs algebra.py. Safe in any thread, and it cannot hang.

Math-Verify bounds its time with signals, which work only in a main thread and cannot interrupt a
long multiplication. A process can be killed.
"""

import atexit
import json
import subprocess
import sys
from functools import lru_cache
from queue import Empty, LifoQueue, SimpleQueue
from threading import Thread
from typing import IO, Any

from misstep.errors import MisstepError

_SECONDS = 4
_START_SECONDS = 300
_REMEMBERED = 16_384


@lru_cache(maxsize=_REMEMBERED)
def ask(question: str, *answers: str) -> Any:
    """The reply to one of algebra.py's questions. None if that fails, or takes too long."""
    helper = _idle_helpers.get()
    try:
        return helper.ask(question, *answers)
    finally:
        _idle_helpers.put(helper)


class _Helper:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._lines: SimpleQueue[str] = SimpleQueue()
        atexit.register(self._stop)

    def ask(self, *words: str) -> Any:
        reply = ""
        try:
            if self._process is None or self._process.poll() is not None:
                self._start()
            assert self._process and self._process.stdin
            print(json.dumps(words), file=self._process.stdin, flush=True)
            reply = self._next_line(_SECONDS)
        finally:
            # Also after Ctrl-C: a late reply must not be taken for the next question's.
            if not reply:
                self._stop()
        return json.loads(reply or "null")

    def _start(self) -> None:
        self._lines = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "misstep.answers.algebra"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        Thread(target=_relay, args=(self._process.stdout, self._lines), daemon=True).start()
        if self._next_line(_START_SECONDS) != "ready":
            raise MisstepError(
                "Math-Verify did not start. To see why: python -m misstep.answers.algebra"
            )

    def _next_line(self, seconds: float) -> str:
        try:
            return self._lines.get(timeout=seconds)
        except Empty:
            return ""

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None


def _relay(stream: IO[str], lines: SimpleQueue[str]) -> None:
    with stream:
        for line in stream:
            lines.put(line.strip())
    lines.put("")


# The second starts only while the first is busy, so a costly answer holds up no other thread.
_idle_helpers: LifoQueue[_Helper] = LifoQueue()
_idle_helpers.put(_Helper())
_idle_helpers.put(_Helper())
