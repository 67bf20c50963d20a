"""Intervals and figures. An array often has an entry for each resample, and NaN is undefined."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from misstep.support.jsonl import digest

Floats = NDArray[np.float64]

Numbers = NDArray[np.intp]

Z = 1.959963984540054
"""The standard deviations on either side of a 95% interval."""
_PERCENTILES = (2.5, 97.5)
_NEWTON_STEPS = 100


def interval(draws: Floats) -> list[float] | None:
    """The central 95% of the draws in which the figure is defined."""
    defined = draws[np.isfinite(draws)]
    return [float(end) for end in np.percentile(defined, _PERCENTILES)] if defined.size else None


def clustered_variance(influences: Floats, problems: Numbers) -> float:
    """Of a sum of centred terms, where those of one problem are not independent."""
    return float((np.bincount(problems, influences) ** 2).sum())


def wilson(share: float, variance: float, count: int) -> list[float]:
    """The 95% interval of a share with this variance, in percent. It is never a single point.

    At 0 and at 1 the variance says nothing, and `count` independent trials are taken.
    """
    trials = share * (1 - share) / variance if 0 < share < 1 and variance > 0 else count
    pull = Z**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    ends = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return [100 * min(max(end, 0), 1) for end in ends]


def share_of(hits: Floats, problems: Numbers) -> tuple[float | None, list[float] | None]:
    """The percentage of ones, with its interval. A problem's solutions count as one draw."""
    if not hits.size:
        return None, None
    share, size = float(hits.mean()), hits.size
    variance = clustered_variance((hits - share) / size, problems)
    # A few problems may agree by chance, which is no better than independent solutions.
    variance = max(variance, share * (1 - share) / size)
    return 100 * share, wilson(share, variance, len(np.unique(problems)))


def most_successes(trials: int, chance: float, confidence: float) -> int:
    """The most that still show, with this confidence, that their chance is below `chance`.

    It is -1 if not even none would. This is the upper bound of Clopper and Pearson.
    """
    total = 0.0
    for count in range(trials if chance > 0 else 0):
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        total += math.exp(ways + count * math.log(chance) + (trials - count) * math.log1p(-chance))
        if total > 1 - confidence:
            return count - 1
    return trials - 1 if chance > 0 else -1


def logistic_fit(features: Floats, outcomes: Floats) -> tuple[Floats, float]:
    """The weights and the bias, by Newton's method. A unit penalty keeps the weights finite."""
    design = np.column_stack([features, np.ones(len(features))])
    penalty = np.diag([*np.ones(features.shape[1]), 1e-6])
    weights = np.zeros(design.shape[1])

    def loss(at: Floats) -> float:
        logits = design @ at
        return float((np.logaddexp(0, logits) - outcomes * logits).sum() + at @ penalty @ at / 2)

    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(design @ weights / 2)) / 2
        slope = design.T @ (chances - outcomes) + penalty @ weights
        step = np.linalg.solve((design.T * (chances * (1 - chances))) @ design + penalty, slope)
        while loss(weights - step) > loss(weights):
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-9:
            break
    return weights[:-1], float(weights[-1])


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


def shuffled(count: int, seed: object) -> list[int]:
    """Positions, by a hash, so that the order is the same in every version of Python and NumPy."""
    return sorted(range(count), key=lambda position: digest([str(seed), position]))
