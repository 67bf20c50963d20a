"""Examples → a prefix tree for each problem, built from the token ids that scoring uses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from misstep.inputs.step_labels import Example
from misstep.prm.families.base import Family
from misstep.prm.tokens import Encoding
from misstep.prm.tree import Batch, Integers, PrefixTree
from misstep.solution import Solution, obstacle
from misstep.support import jsonl
from misstep.support.progress import progress_bar
from misstep.training.exclusion import problem_key
from misstep.training.settings import Settings

Problem = list[Example]
_Labelled = tuple[Encoding, list[float]]
"""An input, and the target at each of its read positions."""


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
    tree_length: float
    """The longest sequence that the backbone can run as part of a tree."""

    def pack(
        self, problems: Sequence[Problem], counts: Counter[str], progress: bool
    ) -> list[list[Piece]]:
        packed = []
        with progress_bar("Tokenising", len(problems), shown=progress) as advance:
            for problem in problems:
                encoded = sorted(self._encoded(problem, counts))
                packed.append([_piece(group) for group in self._groups(encoded)])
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
            ids, reads = encoding
            yield (
                Encoding(ids[: reads[-1] + 1], [reads[step] for step in known]),
                list(known.values()),
            )

    def _groups(self, encoded: list[_Labelled]) -> Iterator[list[_Labelled]]:
        """Halved until each tree fits the budget. Sorted, the halves share little."""
        encodings = [encoding for encoding, _ in encoded]
        if len(encoded) > 1 and (
            max(len(ids) for ids, _ in encodings) > self.tree_length
            or PrefixTree(encodings).size > self.batch_tokens
        ):
            yield from self._groups(encoded[: len(encoded) // 2])
            yield from self._groups(encoded[len(encoded) // 2 :])
        elif encoded:
            yield encoded


def _piece(encoded: list[_Labelled]) -> Piece:
    tree = PrefixTree([encoding for encoding, _ in encoded])
    targets = np.array([label for _, labels in encoded for label in labels], np.float32)
    return Piece(tree.batch(0, tree.size), np.concatenate(tree.rows), targets)
