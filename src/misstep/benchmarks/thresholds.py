"""F1 as a function of the threshold, on solutions labelled with their first error."""

from collections.abc import Sequence

import numpy as np

from misstep.benchmarks.processbench import harmonic_mean
from misstep.benchmarks.statistics import Floats, ratio
from misstep.errors import InputError
from misstep.runs.format import Item
from misstep.verdict import DEFAULT_THRESHOLD, Verdict


def f1_at(results: Sequence[tuple[Item, Verdict]], thresholds: Floats) -> Floats:
    # A verdict is right from the labelled step's score up to the lowest score before it.
    ranges: dict[bool, list[tuple[float, float]]] = {True: [], False: []}
    for item, verdict in results:
        label = item.labels["label"]
        scores = [np.inf if score is None else score for score in verdict.scores]
        low = scores[label] if 0 <= label < len(scores) else -np.inf
        high = min(scores if label == -1 else scores[:label], default=np.inf)
        ranges[label == -1].append((low, max(low, high) if verdict.judged else low))

    def accuracy(spans: list[tuple[float, float]]) -> Floats:
        lows, highs = np.sort(np.array(spans).reshape(-1, 2), axis=0).T
        begun, ended = (np.searchsorted(ends, thresholds, side="right") for ends in (lows, highs))
        return 100 * ratio((begun - ended).astype(float), np.array(float(len(spans))))

    return harmonic_mean(accuracy(ranges[False]), accuracy(ranges[True]))


def best_threshold(results: Sequence[tuple[Item, Verdict]]) -> float:
    """The threshold with the best F1: midway between two scores, and of equals nearest to 0.5."""
    scores = np.unique([s for _, verdict in results for s in verdict.scores if s is not None])
    candidates = np.append((scores[:-1] + scores[1:]) / 2, DEFAULT_THRESHOLD)
    candidates = candidates[np.argsort(np.abs(candidates - DEFAULT_THRESHOLD), kind="stable")]
    f1 = f1_at(results, candidates)
    if not scores.size or np.isnan(f1).all():
        raise InputError("Tuning needs scores for both erroneous and clean solutions of gsm8k.")
    best = float(candidates[np.argmax(f1)])
    # The signature states the threshold, so it gets no more digits than it needs.
    short = np.array([round(best, digits) for digits in range(1, 18)] + [best])
    same = np.searchsorted(scores, short, side="right") == np.searchsorted(
        scores, best, side="right"
    )
    return float(short[same][0])
