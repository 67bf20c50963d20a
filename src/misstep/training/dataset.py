"""Examples → a prefix tree for each problem, built from the token ids that scoring uses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from misstep.inputs.step_labels import Example
from misstep.prm.batch import Batch, one_batch
from misstep.prm.families.base import Family
from misstep.prm.tokens import Encoding
from misstep.prm.tree import Integers
from misstep.solution import Solution, obstacle
from misstep.support import jsonl
from misstep.support.progress import progress_bar
from misstep.text.problems import problem_key
from misstep.training.settings import Settings

_CONTEXTS = 8
"""Each branch keeps a copy of the keys and values that it attends to, for the backward pass. All
those copies may have this many times a batch's tokens, and then weigh less than its activations.
"""

Problem = list[Example]
_Labelled = tuple[Encoding, list[tuple[int, float]]]
"""An input, and each labelled step with its target."""


@dataclass(frozen=True)
class Piece:
    """What one forward pass takes: a tree, and the target for each labelled step in it."""

    batch: Batch
    rows: Integers
    targets: NDArray[np.float32]


def by_problem(
    examples: Iterable[Example], excluded: set[str], settings: Settings, counts: Counter[str]
) -> list[Problem]:
    """In an order that the seed alone decides. What is left out is added to `counts`."""
    problems: dict[str, Problem] = {}
    removed = set()
    for example in examples:
        counts["rows"] += 1
        key = problem_key(example.solution.problem)
        if key in excluded:
            removed.add(key)
            counts["excluded_rows"] += 1
        elif all(label is None for label in example.labels):
            counts["unlabelled_rows"] += 1
        else:
            problems.setdefault(key, []).append(example)
    counts["excluded_problems"] = len(removed)
    order = sorted(problems, key=lambda key: jsonl.digest([settings.seed, key]))
    return [problems[key] for key in order[: settings.limit]]


@dataclass(frozen=True)
class Packer:
    family: Family
    max_length: int
    batch_tokens: int
    as_trees: bool
    """False if the backbone takes only one sequence at a time."""

    def pack(
        self, problems: Sequence[Problem], counts: Counter[str], progress: bool
    ) -> list[list[Piece]]:
        packed = []
        with progress_bar("Tokenising", len(problems), shown=progress) as advance:
            for problem in problems:
                encoded = sorted(self._encoded(problem, counts))
                packed.append(list(self._pieces(encoded)))
                advance()
        return [pieces for pieces in packed if pieces]

    def _encoded(self, problem: Problem, counts: Counter[str]) -> Iterator[_Labelled]:
        for solution, labels in problem:
            known = {step: label for step, label in enumerate(labels) if label is not None}
            needed = Solution(solution.problem, solution.steps[: max(known) + 1])
            if not any(step.strip() for step in needed.steps):
                counts["empty_rows"] += 1
                continue
            encoding = None if obstacle(needed) else self.family.encode(needed)
            if encoding is None or encoding.reads[-1] >= self.max_length:
                counts["too_long_rows"] += 1
                continue
            yield encoding, list(known.items())

    def _pieces(self, encoded: list[_Labelled]) -> Iterator[Piece]:
        """Halved until each tree fits the budget. Sorted, the halves share little."""
        if not encoded:
            return
        batch, reads = one_batch([encoding for encoding, _ in encoded])
        size = max(len(batch.ids), sum(branch.end for branch in batch.branches) / _CONTEXTS)
        if len(encoded) > 1 and (not self.as_trees or size > self.batch_tokens):
            yield from self._pieces(encoded[: len(encoded) // 2])
            yield from self._pieces(encoded[len(encoded) // 2 :])
            return
        labels = [
            (rows[step], target)
            for rows, (_, known) in zip(reads, encoded, strict=True)
            for step, target in known
        ]
        rows, targets = zip(*labels, strict=True)
        yield Piece(batch, np.array(rows, np.int64), np.array(targets, np.float32))
