"""Intervals and paired draws for every benchmark, from per-item counts."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from misstep.verdict import are_graded

Floats = NDArray[np.float64]
Counts = Mapping[str, Floats]
Key = tuple[str, ...]
"""Where a figure stands in the result, such as ("subsets", "gsm8k", "f1")."""

Ranked = Sequence[tuple[float, bool]]
"""Scores, each with whether it should be among the high ones."""

RESAMPLES = 2_000
_PERCENTILES = (2.5, 97.5)
_SEED = 0
_AT_ONCE = 100


class Counted(NamedTuple):
    """What one item adds to the totals of its part, such as a subset."""

    part: str
    stratum: Hashable
    problem: Hashable
    """A problem's items are resampled together, within their stratum."""
    counts: Mapping[str, float]
    rankings: Mapping[str, Ranked] = MappingProxyType({})
    """Their totals are AUCs, in percent; undefined for scores that are only yes and no."""


class Tally:
    """Named counts for each item, and the figures that follow from each part's totals.

    A total is an array with an entry for each resample, so one call of `figures` scores them all.
    """

    def __init__(
        self, items: Sequence[Counted], figures: Callable[[dict[str, Counts]], dict[Key, Floats]]
    ) -> None:
        self._figures = figures
        self._parts = list(dict.fromkeys(item.part for item in items))
        self._names = list(dict.fromkeys(name for item in items for name in item.counts))
        self._problems = [(item.stratum, item.problem) for item in items]
        numbers = {part: number for number, part in enumerate(self._parts)}
        self._part_numbers = np.array([numbers[item.part] for item in items], dtype=int)
        counts = [[item.counts.get(name, 0) for name in self._names] for item in items]
        self._counts = np.array(counts, dtype=float).reshape(len(items), len(self._names))
        self._rankings: dict[tuple[str, str], list[tuple[float, bool, int]]] = {}
        for position, item in enumerate(items):
            for name, ranked in item.rankings.items():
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

    def values(self) -> dict[Key, float | None]:
        return self._values

    def resampled(self) -> dict[Key, Floats]:
        """The figures of seeded bootstrap resamples; the same draws for the same problems."""
        return self._resampled

    @cached_property
    def _values(self) -> dict[Key, float | None]:
        totals = np.zeros((len(self._parts), len(self._names)))
        np.add.at(totals, self._part_numbers, self._counts)
        figures = self._scored(totals.ravel(), np.ones(len(self._problems)))
        return {key: float(value) if np.isfinite(value) else None for key, value in figures.items()}

    @cached_property
    def _resampled(self) -> dict[Key, Floats]:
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

    def intervals(self) -> dict[Key, list[float] | None]:
        return {key: interval(draws) for key, draws in self.resampled().items()}


def interval(draws: Floats) -> list[float] | None:
    """The central 95% of the draws in which the figure is defined."""
    defined = draws[np.isfinite(draws)]
    return [float(end) for end in np.percentile(defined, _PERCENTILES)] if defined.size else None


def ratio(part: Floats, whole: Floats, undefined: float = np.nan) -> Floats:
    return np.where(whole == 0, undefined, part / np.where(whole == 0, 1, whole))


def harmonic_mean(first: Floats, second: Floats) -> Floats:
    return ratio(2 * first * second, first + second, undefined=0)


def mean_of_defined(figures: Sequence[Floats]) -> Floats:
    stacked = np.array(figures)
    return ratio(np.nansum(stacked, axis=0), (~np.isnan(stacked)).sum(axis=0))


def pooled(parts: Mapping[str, Counts]) -> Counts:
    names = next(iter(parts.values()))
    return {name: np.sum([totals[name] for totals in parts.values()], axis=0) for name in names}


def weighted_auc(scores: Floats, positive: NDArray[np.bool_], weights: Floats) -> Floats:
    """For each row of weights, the chance that a positive outscores a negative. A tie is half."""
    order = np.argsort(scores[~positive])
    negatives, lighter = scores[~positive][order], weights[..., ~positive][..., order]
    below = np.insert(np.cumsum(lighter, axis=-1), 0, 0, axis=-1)
    ends = [np.searchsorted(negatives, scores[positive], side) for side in ("left", "right")]
    beaten = (below[..., ends[0]] + below[..., ends[1]]) / 2
    heavier = weights[..., positive]
    return ratio((heavier * beaten).sum(axis=-1), heavier.sum(axis=-1) * below[..., -1])


def auc(scores: Floats, positive: NDArray[np.bool_]) -> float | None:
    area = weighted_auc(scores, positive, np.ones(len(scores)))
    return None if np.isnan(area) else float(area)
