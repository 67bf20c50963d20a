"""Figures on arrays that have an entry for each bootstrap resample. NaN is an undefined figure."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_PERCENTILES = (2.5, 97.5)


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
