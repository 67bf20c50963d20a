"""Which tokens are computed next, and which stay in memory for later."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from threading import Lock
from typing import Any, NamedTuple

from misstep.prm.backends.base import Logits, Task
from misstep.prm.batch import Batch
from misstep.prm.tokens import Encoding
from misstep.prm.tree import Integers, Path, PrefixTree, length_of, marked, outputs_along

Compute = Callable[[Batch], tuple[Iterator[Logits], Iterator[Any]]]
"""From a batch to the logits at its reads, and each branch's keys and values."""

_SMALLEST_BATCH = 16
_MOST_CONTEXT = 2**18
"""On a GPU, a layer copies the context of every branch. So many tokens take about 1 GB."""


class _Goal(NamedTuple):
    """A sequence to compute, and the reads that are wanted of it: those from `first` on."""

    encoding: Encoding
    first: int
    marks: Integers


def _goals(task: Task) -> Iterator[_Goal]:
    """A task that may stop advances by one step at a time."""
    for encoding in task.inputs:
        marks = marked(encoding)
        if task.goes_on is None:
            yield _Goal(encoding, 0, marks)
            continue
        for step, read in enumerate(encoding.reads):
            yield _Goal(Encoding(encoding.ids, encoding.reads[: step + 1]), step, marks[: read + 1])


class _Reading:
    """A task that has begun."""

    def __init__(self, index: int, task: Task) -> None:
        self.index, self.task = index, task
        self._later = _goals(task)
        self._due = deque([next(self._later)])
        self.path: Path = []
        """What its next tokens build on."""

    @property
    def is_done(self) -> bool:
        return not self._due

    def goals(self) -> Iterator[_Goal]:
        """Those that are certain to be needed."""
        yield from self._due
        if self.task.goes_on is None:
            for goal in self._later:
                self._due.append(goal)
                yield goal

    def collect(self, tree: PrefixTree) -> Iterator[Logits]:
        """The outputs of the goals that the tree now holds."""
        while self._due:
            goal = self._due[0]
            self.path = tree.find(goal.marks)
            if length_of(self.path) < len(goal.marks):
                return
            outputs = outputs_along(self.path, goal.encoding)[goal.first :]
            yield from outputs
            self._due.popleft()
            stops = self.task.goes_on and not self.task.goes_on(outputs[-1])
            if not (self._due or stops) and (later := next(self._later, None)):
                self._due.append(later)


class _Call:
    """The tasks of one call, from waiting to done."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._waiting = deque(enumerate(tasks))
        self._begun: list[_Reading] = []
        self._last_path: Path = []
        """That of the latest to finish, with which the next is likely to share."""

    @property
    def is_done(self) -> bool:
        return not (self._waiting or self._begun)

    def paths(self) -> list[Path]:
        return [self._last_path, *(reading.path for reading in self._begun)]

    def goals(self, most_tokens: int) -> Iterator[_Goal]:
        """Further tasks begin for as long as those under way have at most so many tokens."""
        for reading in self._begun:
            yield from reading.goals()
        while self._waiting:
            _, task = self._waiting[0]
            # Only a task that may stop outlasts the batch in which there was room for it.
            held = sum(reading.task.tokens for reading in self._begun if reading.task.goes_on)
            if held and held + task.tokens > most_tokens:
                return
            self._begun.append(_Reading(*self._waiting.popleft()))
            yield from self._begun[-1].goals()

    def collect(self, tree: PrefixTree) -> list[tuple[int, Logits]]:
        ready = [(r.index, logits) for r in self._begun for logits in r.collect(tree)]
        self._last_path = next((r.path for r in self._begun[::-1] if r.is_done), self._last_path)
        self._begun = [reading for reading in self._begun if not reading.is_done]
        return ready


class Scheduler:
    """Runs calls, also from several threads, over one tree that lasts from call to call."""

    def __init__(self, compute: Compute, batch_tokens: int, cached_tokens: int) -> None:
        """`compute` raises MemoryError for a batch that is too large."""
        self._batch_tokens, self._cached_tokens = batch_tokens, cached_tokens
        self._compute = compute
        self._tree = PrefixTree()
        self._calls: set[_Call] = set()
        self._lock = Lock()

    def outputs(self, tasks: Sequence[Task]) -> Iterator[tuple[int, Logits]]:
        call = _Call(tasks)
        try:
            while not call.is_done:
                with self._lock:
                    self._calls.add(call)
                    ready = self._advance(call)
                yield from ready
        finally:
            self._calls.discard(call)

    def _advance(self, call: _Call) -> list[tuple[int, Logits]]:
        new: list[Path] = []
        try:
            self._plan(call, new)
            if new:
                batch = Batch(new)
                batch.record(*self._compute(batch))
        except BaseException as error:
            for path in new:
                self._tree.remove(path[-1].segment)
            if not isinstance(error, MemoryError) or not self._make_room(new):
                raise
            return []
        ready = call.collect(self._tree)
        self._trim()
        return ready

    def _plan(self, call: _Call, new: list[Path]) -> None:
        room, context = self._batch_tokens, 0
        for goal in call.goals(max(self._cached_tokens, self._batch_tokens)):
            path = self._tree.find(goal.marks)
            missing = goal.marks[length_of(path) :][:room]
            if len(missing):
                new.append(self._tree.extend(path, missing))
                room, context = room - len(missing), context + length_of(new[-1])
            if not room or context > _MOST_CONTEXT:
                return

    def _trim(self) -> None:
        under_way = [call for call in list(self._calls) if not call.is_done]
        self._tree.trim(self._cached_tokens, [path for call in under_way for path in call.paths()])

    def _make_room(self, failed: list[Path]) -> bool:
        """Halves the batch and the cache. False if there is nothing left to give up."""
        tokens, held = sum(path[-1].length for path in failed), self._tree.size
        self._batch_tokens = max(tokens // 2, min(self._batch_tokens, _SMALLEST_BATCH))
        self._cached_tokens = min(self._cached_tokens, held) // 2
        self._trim()
        return self._batch_tokens < tokens or self._tree.size < held
