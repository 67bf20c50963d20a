"""What a verifier is, and what all of ours share."""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, Self

from misstep.errors import InputError
from misstep.solution import Solution, obstacle
from misstep.verdict import DEFAULT_THRESHOLD, Verdict, fitted

Job = tuple[int, Solution]
"""A solution after its position in the input."""


class Verifier(Protocol):
    """Anything with this one method works wherever misstep's own verifiers do.

    ```python
    class Terse:
        signature = "terse-80"  # optional: names it in results, and keeps run folders apart

        def verify(self, solutions):
            return [
                misstep.Verdict(scores=[float(len(step) <= 80) for step in solution.steps])
                for solution in solutions
            ]
    ```
    """

    def verify(self, solutions: Sequence[Solution]) -> Sequence[Verdict]:
        """One verdict for each solution, in the same order."""


class BaseVerifier:
    """A verifier that can also hand over verdicts as they are ready.

    A subclass implements `_judge_batch`, or `_judge` if its verdicts arrive out of order.
    """

    threshold: float | None = None
    """The user's threshold. None lets the verifier's own decisions stand."""
    _own_threshold = f"{DEFAULT_THRESHOLD} (default)"
    _window = 1

    def verify(self, solutions: Iterable[Solution]) -> list[Verdict]:
        """One verdict for each solution, in the same order."""
        verdicts = dict(self._stream(enumerate(solutions)))
        return [verdicts[position].at_threshold(self.threshold) for position in sorted(verdicts)]

    def _identity(self) -> dict[str, str]:
        """All that decides the scores. A run folder is resumed only if this is unchanged."""
        raise NotImplementedError

    def _prepare(self) -> None:
        """Load now what would otherwise be loaded on first use."""

    def _share(self, worker: int) -> dict[str, str]:
        """The options that give one of several local copies its part of the machine."""
        return {}

    def _for_benchmark(self, benchmark: str, data: Path | None) -> Self:
        """This verifier, following the benchmark's protocol if it has a choice."""
        return self

    def _stream(
        self, jobs: Iterable[Job], folder: Path | None = None
    ) -> Iterator[tuple[int, Verdict]]:
        """Verdicts in any order, before the user's threshold. `folder` is the run's, if any."""
        refused: deque[tuple[int, Verdict]] = deque()
        waiting: dict[int, Solution] = {}

        def admitted() -> Iterator[Job]:
            for position, given in jobs:
                solution = identified(given, position)
                if reason := obstacle(solution):
                    refused.append((position, Verdict.unjudged(solution, reason)))
                else:
                    waiting[position] = solution
                    yield position, solution

        for position, verdict in self._judge(admitted(), folder):
            yield position, fitted(verdict, waiting.pop(position))
            while refused:
                yield refused.popleft()
        yield from refused

    def _judge(self, jobs: Iterator[Job], folder: Path | None) -> Iterator[tuple[int, Verdict]]:
        for batch in windows(jobs, self._window):
            positions, solutions = zip(*batch, strict=True)
            yield from zip(positions, self._judge_batch(list(solutions)), strict=True)

    def _judge_batch(self, solutions: list[Solution]) -> list[Verdict]:
        raise NotImplementedError


class Adapted(BaseVerifier):
    """A user's own verifier, given the same limits and checks as ours."""

    _window = 64

    def __init__(self, inner: Verifier) -> None:
        if not callable(getattr(inner, "verify", None)):
            raise InputError(f"{inner!r:.80} is no verifier: it has no verify method.")
        self._inner = inner

    def _identity(self) -> dict[str, str]:
        return {"verifier": str(getattr(self._inner, "signature", type(self._inner).__qualname__))}

    def _stream(
        self, jobs: Iterable[Job], folder: Path | None = None
    ) -> Iterator[tuple[int, Verdict]]:
        if folder and not hasattr(self._inner, "signature"):
            warnings.warn(
                f"{type(self._inner).__name__} has no signature attribute, so {folder} cannot tell "
                "it from another verifier of the same class.",
                stacklevel=2,
            )
        return super()._stream(jobs, folder)

    def _judge_batch(self, solutions: list[Solution]) -> list[Verdict]:
        given: list[object] = list(self._inner.verify(solutions))
        mapped = [Verdict.from_dict(item) if isinstance(item, Mapping) else item for item in given]
        verdicts = [item for item in mapped if isinstance(item, Verdict)]
        if not len(given) == len(verdicts) == len(solutions):
            raise InputError(
                f"{type(self._inner).__name__}.verify returned {len(verdicts)} verdicts for "
                f"{len(solutions)} solutions. It must return one misstep.Verdict for each."
            )
        ids = {solution.id for solution in solutions}
        if any(v.id != s.id and v.id in ids for v, s in zip(verdicts, solutions, strict=True)):
            raise InputError(f"{type(self._inner).__name__}.verify must keep the solutions' order.")
        return verdicts


def identified(solution: Solution, position: int) -> Solution:
    if not isinstance(solution, Solution):
        raise InputError(f"Expected a misstep.Solution, found {type(solution).__name__}.")
    return replace(solution, id=position) if solution.id is None else solution


def windows(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    """Runs of `size` jobs, grown up to fourfold so as not to part a problem's solutions."""
    window: list[Job] = []
    for job in jobs:
        if len(window) >= size and (
            len(window) >= 4 * size or job[1].problem != window[-1][1].problem
        ):
            yield window
            window = []
        window.append(job)
    if window:
        yield window
