"""Token sequences, held so that each distinct prefix stands once."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from misstep.prm.tokens import Encoding

Integers = NDArray[np.int64]


def marked(encoding: Encoding) -> Integers:
    """Each token as twice its id, plus 1 if it is read. Nothing after the last read matters.

    So sequences share a token only if both read it or neither does, and a shared prefix always
    has the outputs that are wanted of it.
    """
    marks = 2 * np.array(encoding.ids[: encoding.reads[-1] + 1], np.int64)
    marks[encoding.reads] += 1
    return marks


class _Fork(NamedTuple):
    """Where a segment begins."""

    parent: "Segment | None"
    offset: int
    mark: int


@dataclass(eq=False)
class Segment:
    """Consecutive tokens, which are computed together."""

    marks: Integers
    fork: _Fork
    states: Any = None
    """Its keys and values."""
    outputs: list[Any] = field(default_factory=list)
    """One for each token that is read."""


class Span(NamedTuple):
    """The first tokens of a segment."""

    segment: Segment
    length: int


Path = list[Span]


def length_of(path: Path) -> int:
    return sum(span.length for span in path)


def outputs_along(path: Path, encoding: Encoding) -> list[Any]:
    """Those at the encoding's reads. Empty steps can make two of them the same token."""
    distinct = [
        output
        for segment, length in path
        for output in segment.outputs[: np.count_nonzero(segment.marks[:length] % 2)]
    ]
    at = dict(zip(sorted(set(encoding.reads)), distinct, strict=False))
    return [at[read] for read in encoding.reads if read in at]


class PrefixTree:
    def __init__(self) -> None:
        # From the longest unused on. A segment always stands before its parent.
        self._segments: OrderedDict[_Fork, Segment] = OrderedDict()
        self.size = 0
        """The tokens held."""

    def find(self, marks: Integers) -> Path:
        """The longest prefix that is held, which now counts as used."""
        path: Path = []
        depth = 0
        while depth < len(marks) and (segment := self._segments.get(_fork(path, marks[depth]))):
            common = min(len(segment.marks), len(marks) - depth)
            differs = segment.marks[:common] != marks[depth : depth + common]
            path.append(Span(segment, int(np.append(differs, True).argmax())))
            depth += path[-1].length
        self._use(path)
        return path

    def extend(self, path: Path, marks: Integers) -> Path:
        """The path, continued by a new segment."""
        segment = Segment(marks.copy(), _fork(path, marks[0]))
        self._segments[segment.fork] = segment
        self.size += len(marks)
        longer = [*path, Span(segment, len(marks))]
        self._use(longer)
        return longer

    def _use(self, path: Path) -> None:
        for segment, _ in reversed(path):
            self._segments.move_to_end(segment.fork)

    def remove(self, segment: Segment) -> None:
        del self._segments[segment.fork]
        self.size -= len(segment.marks)

    def trim(self, size: int, spared: Iterable[Path]) -> None:
        """Forget the longest unused, until `size` tokens are left or only the spared paths."""
        needed = {segment for path in spared for segment, _ in path}
        excess, forgotten = self.size - size, []
        for segment in self._segments.values():
            if excess <= 0:
                break
            if segment not in needed:
                forgotten.append(segment)
                excess -= len(segment.marks)
        for segment in forgotten:
            self.remove(segment)


def _fork(path: Path, mark: np.int64) -> _Fork:
    parent, offset = path[-1] if path else (None, 0)
    return _Fork(parent, offset, int(mark))
