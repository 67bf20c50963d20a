"""F1 as a function of the threshold, on solutions labelled with their first error."""

from collections.abc import Sequence

import numpy as np

from misstep.benchmarks.statistics import Floats, harmonic_mean, ratio
from misstep.errors import InputError
from misstep.runs.format import Item
from misstep.verdict import DEFAULT_THRESHOLD, Verdict

_FLOAT_DIGITS = 17


def f1_at(results: Sequence[tuple[Item, Verdict]], thresholds: Floats) -> Floats:
    # A verdict is right from the labelled step's score up to the lowest score before it.
    clean: list[tuple[float, float]] = []
    erroneous: list[tuple[float, float]] = []
    for item, verdict in results:
        label = item.labels["label"]
        scores = [np.inf if score is None else score for score in verdict.scores]
        low = scores[label] if 0 <= label < len(scores) else -np.inf
        high = min(scores if label == -1 else scores[:label], default=np.inf)
        ranges = clean if label == -1 else erroneous
        ranges.append((low, max(low, high) if verdict.judged else low))

    def accuracy(spans: list[tuple[float, float]]) -> Floats:
        lows, highs = np.sort(np.array(spans).reshape(-1, 2), axis=0).T
        begun, ended = (np.searchsorted(ends, thresholds, side="right") for ends in (lows, highs))
        return 100 * ratio((begun - ended).astype(float), np.array(float(len(spans))))

    return harmonic_mean(accuracy(erroneous), accuracy(clean))


def best_threshold(results: Sequence[tuple[Item, Verdict]]) -> float:
    """The threshold with the best F1: midway between two scores, and of equals nearest to 0.5."""
    scores = np.unique(
        [score for _, verdict in results for score in verdict.scores if score is not None]
    )
    candidates = np.append(scores[:-1] / 2 + scores[1:] / 2, DEFAULT_THRESHOLD)
    candidates = candidates[np.argsort(np.abs(candidates - DEFAULT_THRESHOLD), kind="stable")]
    f1 = f1_at(results, candidates)
    if not scores.size or np.isnan(f1).all():
        raise InputError(
            "Tuning needs scores for both erroneous and clean solutions of its subset."
        )
    best = float(candidates[np.argmax(f1)])
    # The signature states the threshold, so it gets no more digits than it needs.
    short = np.array([round(best, digits) for digits in range(1, _FLOAT_DIGITS + 1)] + [best])
    scores_below = np.searchsorted(scores, best, side="right")
    splits_alike = np.searchsorted(scores, short, side="right") == scores_below
    return float(short[splits_alike][0])
