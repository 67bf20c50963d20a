"""Token sequences → a prefix tree, laid out flat and cut into batches."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from misstep.prm.tokens import Encoding

Integers = NDArray[np.int64]


class Branch(NamedTuple):
    """Consecutive tokens of a batch, each of which follows the one before."""

    start: int
    end: int
    path: Integers
    """The rows that the last token attends to: its ancestors, and itself."""


@dataclass(frozen=True)
class Batch:
    """Its keys and values are the rows carried over from the batch before, then its own tokens."""

    ids: Integers
    positions: Integers
    branches: list[Branch]
    reads: Integers
    """The tokens whose outputs are wanted, in order."""
    carried: Integers
    """The rows that the next batch starts with."""


class PrefixTree:
    """Holds each distinct prefix once.

    In sorted order, a sequence shares the most with the one just before it. So the tree is a list
    of suffixes, and all that a batch needs from earlier ones is a single path.
    """

    def __init__(self, encodings: Sequence[Encoding]) -> None:
        # Nothing after the last read position can change an output.
        sequences = [ids[: max(reads) + 1] for ids, reads in encodings]
        self._starts: list[int] = []
        self._depths: list[int] = []
        """For each suffix, the length of the prefix that it shares."""
        nodes: list[Integers] = [np.empty(0, np.int64)] * len(sequences)
        suffixes = []
        previous = path = np.empty(0, np.int64)
        self.size = 0
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            ids = np.array(sequences[index], np.int64)
            common = min(len(ids), len(previous))
            differs = ids[:common] != previous[:common]
            depth = int(np.append(differs, True).argmax())
            if depth < len(ids):
                path = np.concatenate([path[:depth], self.size + np.arange(len(ids) - depth)])
                self._starts.append(self.size)
                self._depths.append(depth)
                suffixes.append(ids[depth:])
                self.size += len(ids) - depth
            nodes[index], previous = path[encodings[index].reads], ids
        self._ids = np.concatenate(suffixes)
        self._reads = np.unique(np.concatenate(nodes))
        self.rows = [np.searchsorted(self._reads, each) for each in nodes]
        """For each encoding, where its outputs stand among those of all batches."""

    def _depth(self, node: int) -> int:
        suffix = bisect_right(self._starts, node) - 1
        return self._depths[suffix] + node - self._starts[suffix]

    def batch(self, start: int, budget: int) -> Batch:
        """At most `budget` tokens, from the flat position `start` on."""
        end = min(start + budget, self.size)
        low, high = bisect_right(self._starts, start), bisect_right(self._starts, end - 1)
        inner = self._starts[low:high]
        past = self._depth(start)
        path = np.arange(past)
        branches, positions = [], []
        for first, last in zip([start, *inner], [*inner, end], strict=True):
            depth = self._depth(first)
            path = np.concatenate([path[:depth], np.arange(first, last) - start + past])
            branches.append(Branch(first - start, last - start, path))
            positions.append(np.arange(depth, len(path)))
        first_read, end_read = np.searchsorted(self._reads, [start, end])
        reads = self._reads[first_read:end_read] - start
        carried = path[: self._depth(end) if end < self.size else 0]
        return Batch(self._ids[start:end], np.concatenate(positions), branches, reads, carried)
