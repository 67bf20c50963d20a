"""Each item's counts → figures, with their bootstrap intervals."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from misstep.support.statistics import Floats, interval, weighted_auc
from misstep.support.tables import shown
from misstep.verdict import are_graded

Totals = Mapping[str, Floats]
"""The sum of each named count, with an entry for each resample."""

Key = tuple[str, ...]
"""Where a figure stands in the result, such as ("subsets", "gsm8k", "f1")."""

Ranked = list[tuple[float, bool]]
"""Scores, each with whether it should be among the high ones."""

Counts = Mapping[str, float | Ranked]
"""What one item adds to each total. Ranked scores total to an AUC, in percent."""

RESAMPLES = 2_000
_SEED = 0
_AT_ONCE = 100


class Counted(NamedTuple):
    """What one item adds to the totals of its part, such as a subset."""

    part: str
    stratum: Hashable
    problem: Hashable
    """A problem's items are resampled together, within their stratum."""
    counts: Counts


class Tally:
    """Named counts for each item, and the figures that follow from each part's totals.

    A total is an array with an entry for each resample, so one call of `figures` scores them all.
    """

    def __init__(
        self, items: Sequence[Counted], figures: Callable[[dict[str, Totals]], dict[Key, Floats]]
    ) -> None:
        self._figures = figures
        self._parts = list(dict.fromkeys(item.part for item in items))
        summed = (name for i in items for name, n in i.counts.items() if not isinstance(n, list))
        self._names = list(dict.fromkeys(summed))
        self._problems = [(item.stratum, item.problem) for item in items]
        numbers = {part: number for number, part in enumerate(self._parts)}
        self._part_numbers = np.array([numbers[item.part] for item in items], dtype=int)
        counts = [[item.counts.get(name, 0) for name in self._names] for item in items]
        self._counts = np.array(counts, dtype=float).reshape(len(items), len(self._names))
        self._rankings: dict[tuple[str, str], list[tuple[float, bool, int]]] = {}
        for position, item in enumerate(items):
            for name, ranked in item.counts.items():
                if isinstance(ranked, list):
                    rows = self._rankings.setdefault((item.part, name), [])
                    rows += [(score, is_positive, position) for score, is_positive in ranked]

    @property
    def size(self) -> int:
        """The number of problems."""
        return len(set(self._problems))

    def _scored(self, totals: Floats, weights: Floats) -> dict[Key, Floats]:
        """`weights` says how often each item was drawn, and is read only for rankings."""
        columns = iter(np.moveaxis(totals, -1, 0))
        parts = {part: {name: next(columns) for name in self._names} for part in self._parts}
        for (part, name), rows in self._rankings.items():
            scores, positive, positions = np.array(rows).reshape(-1, 3).T
            drawn = weights[..., positions.astype(int)] * are_graded(scores)
            parts[part][name] = 100 * weighted_auc(scores, positive == 1, drawn)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._figures(dict(parts))

    @cached_property
    def values(self) -> dict[Key, float | None]:
        totals = np.zeros((len(self._parts), len(self._names)))
        np.add.at(totals, self._part_numbers, self._counts)
        figures = self._scored(totals.ravel(), np.ones(len(self._problems)))
        return {key: float(value) if np.isfinite(value) else None for key, value in figures.items()}

    @cached_property
    def resampled(self) -> dict[Key, Floats]:
        """The figures of seeded bootstrap resamples; the same draws for the same problems."""
        strata: dict[Hashable, dict[Hashable, list[int]]] = {}
        for position, (stratum, problem) in enumerate(self._problems):
            strata.setdefault(stratum, {}).setdefault(problem, []).append(position)
        random = np.random.default_rng(_SEED)
        totals = np.zeros((RESAMPLES, len(self._parts), len(self._names)))
        drawn: dict[Hashable, list[Floats]] = {}
        for stratum, problems in strata.items():
            parts, rows = self._sums(list(problems.values()))
            chances = np.full(len(rows), 1 / len(rows))
            for start in range(0, RESAMPLES, _AT_ONCE):
                draws = random.multinomial(len(rows), chances, size=_AT_ONCE)
                sums = draws.astype(float) @ rows
                totals[start : start + _AT_ONCE, parts] += sums.reshape(_AT_ONCE, len(parts), -1)
                for problem, times in zip(problems, draws.T, strict=True) if self._rankings else ():
                    drawn.setdefault((stratum, problem), []).append(times.astype(float))
        weights = [np.concatenate(drawn[problem]) for problem in self._problems if drawn]
        return self._scored(totals.reshape(RESAMPLES, -1), np.array(weights).T)

    def _sums(self, problems: list[list[int]]) -> tuple[Any, Floats]:
        """The parts that a stratum's items lie in, and each problem's totals in those alone."""
        items = np.concatenate(problems)
        parts, places = np.unique(self._part_numbers[items], return_inverse=True)
        rows = np.repeat(np.arange(len(problems)), list(map(len, problems)))
        sums = np.zeros((len(problems), len(parts), len(self._names)))
        np.add.at(sums, (rows, places), self._counts[items])
        return parts, sums.reshape(len(problems), -1)

    @cached_property
    def intervals(self) -> dict[Key, list[float] | None]:
        return {key: interval(draws) for key, draws in self.resampled.items()}

    def cell(self, *key: str) -> str:
        """A figure, as a table shows it."""
        return shown(self.values.get(key))

    def range(self, *key: str) -> str:
        """A figure's 95% interval, as a table shows it."""
        ends = self.intervals.get(key)
        return f"{shown(ends[0])} to {shown(ends[1])}" if ends else "n/a"

    def to_dict(self) -> dict[str, Any]:
        return {**nested(self.values), "intervals": nested(self.intervals)}


def nested(flat: Mapping[Key, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for (*path, name), value in flat.items():
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[name] = value
    return tree
