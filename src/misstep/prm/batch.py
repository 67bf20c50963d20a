"""New segments of a prefix tree, laid out flat for one forward pass."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from misstep.prm.tokens import Encoding
from misstep.prm.tree import Integers, Path, PrefixTree, length_of, marked, outputs_along


class Source(NamedTuple):
    """Where some of a branch's keys and values are."""

    past: int | None
    """An index into the batch's `past`, or None for the batch's own rows."""
    rows: slice


class Branch(NamedTuple):
    """Consecutive tokens of a batch, each of which follows the one before."""

    rows: slice
    depth: int
    """The first one's position in its sequence."""
    context: list[Source]
    """All that the last one attends to: its ancestors, and itself."""

    @property
    def end(self) -> int:
        """The length of that context."""
        return int(self.depth + self.rows.stop - self.rows.start)


class Batch:
    def __init__(self, paths: Sequence[Path]) -> None:
        """Each path ends in a segment to compute. Its others are computed, or in this batch."""
        self._segments = [path[-1].segment for path in paths]
        marks = np.concatenate([segment.marks for segment in self._segments])
        self.ids: Integers = marks // 2
        self.reads: Integers = np.flatnonzero(marks % 2)
        sizes = (len(segment.marks) for segment in self._segments)
        starts = dict(zip(self._segments, accumulate(sizes, initial=0), strict=False))
        earlier = dict.fromkeys(s for path in paths for s, _ in path if s not in starts)
        numbers = {segment: number for number, segment in enumerate(earlier)}
        self.past: list[Any] = [segment.states for segment in earlier]
        self._past_sizes = [len(segment.marks) for segment in earlier]
        self.branches: list[Branch] = []
        for path in paths:
            context = [
                Source(None, slice(starts[segment], starts[segment] + length))
                if segment in starts
                else Source(numbers[segment], slice(0, length))
                for segment, length in path
            ]
            self.branches.append(Branch(context[-1].rows, length_of(path[:-1]), context))
        self.positions: Integers = np.concatenate(
            [np.arange(branch.depth, branch.end) for branch in self.branches]
        )

    def context_rows(self) -> Integers:
        """Each branch's context in turn, as rows of the batch with all of `past` behind it."""
        starts = list(accumulate(self._past_sizes, initial=len(self.ids)))
        return np.concatenate(
            [
                np.arange(rows.start, rows.stop) + (0 if past is None else starts[past])
                for branch in self.branches
                for past, rows in branch.context
            ]
        )

    def record(self, outputs: Iterator[Any], states: Iterator[Any]) -> None:
        """Gives the segments their results: an output for each read, and each branch's states."""
        for segment in self._segments:
            segment.outputs = [next(outputs) for _ in range(np.count_nonzero(segment.marks % 2))]
            segment.states = next(states, None)


def one_batch(encodings: Sequence[Encoding]) -> tuple[Batch, list[list[int]]]:
    """All of them at once, and for each where its reads stand among the batch's."""
    tree, paths, new = PrefixTree(), [], []
    for marks in map(marked, encodings):
        path = tree.find(marks)
        if length_of(path) < len(marks):
            path = tree.extend(path, marks[length_of(path) :])
            new.append(path)
        paths.append(path)
    batch = Batch(new)
    batch.record(iter(range(len(batch.reads))), iter(()))
    return batch, list(map(outputs_along, paths, encodings))
