"""Intervals and paired draws for every benchmark, from per-item counts."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Counts = Mapping[str, Floats]
Key = tuple[str, ...]
"""Where a figure stands in the result, such as ("subsets", "gsm8k", "f1")."""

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
        counts = np.zeros((len(items), len(self._parts), len(self._names)))
        for row, item in zip(counts, items, strict=True):
            row[self._parts.index(item.part)] = [item.counts.get(name, 0) for name in self._names]
        self._counts = counts.reshape(len(items), -1)

    @property
    def size(self) -> int:
        """The number of problems."""
        return len(set(self._problems))

    def _scored(self, totals: Floats) -> dict[Key, Floats]:
        columns = iter(np.moveaxis(totals, -1, 0))
        parts: dict[str, Counts] = {
            part: {name: next(columns) for name in self._names} for part in self._parts
        }
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._figures(parts)

    def values(self) -> dict[Key, float | None]:
        figures = self._scored(self._counts.sum(axis=0))
        return {key: float(value) if np.isfinite(value) else None for key, value in figures.items()}

    def resampled(self) -> dict[Key, Floats]:
        """The figures of seeded bootstrap resamples; the same draws for the same problems."""
        strata: dict[Hashable, dict[Hashable, Floats]] = {}
        for (stratum, problem), row in zip(self._problems, self._counts, strict=True):
            sums = strata.setdefault(stratum, {})
            sums[problem] = sums.get(problem, 0) + row
        random = np.random.default_rng(_SEED)
        totals = np.zeros((RESAMPLES, self._counts.shape[1]))
        for sums in strata.values():
            rows = np.array(list(sums.values()))
            chances = np.full(len(rows), 1 / len(rows))
            for start in range(0, RESAMPLES, _AT_ONCE):
                draws = random.multinomial(len(rows), chances, size=_AT_ONCE)
                totals[start : start + _AT_ONCE] += draws.astype(float) @ rows
        return self._scored(totals)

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


def auc(scores: Floats, positive: NDArray[np.bool_]) -> float | None:
    """The chance that a positive outscores a negative; a tie counts half."""
    negatives = np.sort(scores[~positive])
    if not 0 < negatives.size < scores.size:
        return None
    beaten = [np.searchsorted(negatives, scores[positive], side) for side in ("left", "right")]
    return float(np.mean(beaten) / negatives.size)
