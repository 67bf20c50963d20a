"""Intervals and paired draws for every benchmark, from per-item counts."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Key = tuple[str, ...]
"""Where a figure stands in the result, such as ("subsets", "gsm8k", "f1")."""

RESAMPLES = 2_000
_SEED = 0
_AT_ONCE = 100


@dataclass(frozen=True)
class Tally:
    """A row of counts for each item, and the figures that follow from a sum of rows.

    `figures` works along the last axis, so one call scores every resample.
    """

    counts: Floats
    problems: Sequence[tuple[Hashable, Hashable]]
    """Each item's stratum and problem. A problem's items are drawn together, within the stratum."""
    figures: Callable[[Floats], dict[Key, Floats]]

    @property
    def size(self) -> int:
        """The number of problems."""
        return len(set(self.problems))

    def values(self) -> dict[Key, float | None]:
        figures = self.figures(self.counts.sum(axis=0))
        return {key: None if np.isnan(value) else float(value) for key, value in figures.items()}

    def resampled(self) -> dict[Key, Floats]:
        """The figures of seeded bootstrap resamples; the same draws for the same problems."""
        strata: dict[Hashable, dict[Hashable, Floats]] = {}
        for (stratum, problem), row in zip(self.problems, self.counts, strict=True):
            sums = strata.setdefault(stratum, {})
            sums[problem] = sums.get(problem, 0) + row
        random = np.random.default_rng(_SEED)
        totals = np.zeros((RESAMPLES, self.counts.shape[1]))
        for sums in strata.values():
            rows = np.array(list(sums.values()))
            chances = np.full(len(rows), 1 / len(rows))
            for start in range(0, RESAMPLES, _AT_ONCE):
                draws = random.multinomial(len(rows), chances, size=_AT_ONCE)
                totals[start : start + _AT_ONCE] += draws.astype(float) @ rows
        return self.figures(totals)

    def intervals(self) -> dict[Key, list[float] | None]:
        return {key: interval(draws) for key, draws in self.resampled().items()}


def interval(draws: Floats) -> list[float] | None:
    """The central 95% of the draws in which the figure is defined."""
    defined = draws[~np.isnan(draws)]
    return [float(end) for end in np.percentile(defined, [2.5, 97.5])] if defined.size else None


def ratio(part: Floats, whole: Floats, undefined: float = np.nan) -> Floats:
    return np.where(whole == 0, undefined, part / np.where(whole == 0, 1, whole))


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
