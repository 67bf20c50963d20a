"""F1 as a function of the threshold, on solutions labelled with their first error."""

from collections.abc import Iterable

import numpy as np

from misstep.benchmarks.marking import Results
from misstep.errors import InputError
from misstep.item import Item
from misstep.support.statistics import Floats, harmonic_mean, ratio
from misstep.verdict import DEFAULT_THRESHOLD, Verdict, deciding_scores, step_scores

_FLOAT_DIGITS = 17
_DIGITS_OF_AN_F1 = 9  # Sums that differ only by rounding are a tie.
_NEVER = (np.inf, np.inf)

Range = tuple[float, float]
"""The thresholds from the first up to, but not including, the second."""


def _right_at(item: Item, verdict: Verdict) -> Range:
    """A verdict is right from the labelled step's score up to the lowest score before it."""
    label = item.labels["label"]
    if not verdict.judged:
        return _NEVER
    scores = [np.inf if score is None else score for score in deciding_scores(verdict)]
    low = scores[label] if 0 <= label < len(scores) else -np.inf
    high = min(scores if label == -1 else scores[:label], default=np.inf)
    return low, max(low, high)


def _share_within(ranges: Iterable[Range], thresholds: Floats) -> Floats:
    lows, highs = np.sort(np.array(list(ranges)).reshape(-1, 2), axis=0).T
    begun, ended = (np.searchsorted(ends, thresholds, side="right") for ends in (lows, highs))
    return ratio(100.0 * (begun - ended), np.array(float(len(lows))))


def f1_at(results: Results, thresholds: Floats) -> Floats:
    """The mean over the subsets that have one."""
    subsets: dict[str, dict[bool, list[Range]]] = {}
    for item, verdict in results:
        by_kind = subsets.setdefault(item.labels.get("subset", ""), {True: [], False: []})
        by_kind[item.labels["label"] == -1].append(_right_at(item, verdict))
    # A subset's F1 changes only at its own scores, so the changes of all are summed in one pass.
    places, changes = [], []
    for by_kind in (each for each in subsets.values() if all(each.values())):
        own = np.unique(
            [-np.inf, *(end for ranges in by_kind.values() for r in ranges for end in r)]
        )
        f1 = harmonic_mean(*(_share_within(ranges, own) for ranges in by_kind.values()))
        places.append(own)
        changes.append(np.diff(f1, prepend=0))
    if not places:
        return np.full(len(thresholds), np.nan)
    order = np.argsort(np.concatenate(places), kind="stable")
    means = np.cumsum(np.concatenate(changes)[order]) / len(places)
    reached = np.searchsorted(np.concatenate(places)[order], thresholds, side="right") - 1
    return np.round(means[reached], _DIGITS_OF_AN_F1)


def _false_alarms_at(results: Results, thresholds: Floats) -> Floats:
    clean = [(item, verdict) for item, verdict in results if item.labels["label"] == -1]
    # A clean solution is flagged from where its verdict ceases to be right.
    return _share_within(((_right_at(*pair)[1], np.inf) for pair in clean), thresholds)


def shortest_between(low: float, high: float) -> float:
    """Their middle, with no more digits than keep it between them."""
    middle = float(low / 2 + high / 2)
    rounded = (round(middle, digits) for digits in range(1, _FLOAT_DIGITS + 1))
    return next((each for each in rounded if low < each < high), middle)


def best_threshold(results: Results, false_alarms: float = 100) -> float:
    """The threshold with the best F1 among those that flag at most this percentage of the clean.

    It lies midway between two scores, and of equals it is the nearest to 0.5.
    """
    scores = np.unique([s for _, verdict in results for s in step_scores(verdict) if s is not None])
    candidates = np.append(scores[:-1] / 2 + scores[1:] / 2, DEFAULT_THRESHOLD)
    candidates = candidates[np.argsort(np.abs(candidates - DEFAULT_THRESHOLD), kind="stable")]
    f1 = f1_at(results, candidates)
    if not scores.size or np.isnan(f1).all():
        advice = " If the label 0 means clean, add `labels_from=1`."
        raise InputError(
            "Tuning needs scores for both erroneous and clean solutions of a subset."
            + advice * all(item.labels["label"] != -1 for item, _ in results)
        )
    alarms = _false_alarms_at(results, candidates)
    false_alarms += 1e-9  # A share that is exactly at the cap may have been rounded up.
    if alarms.min() > false_alarms:
        raise InputError(
            f"No threshold that flags anything stays within the cap, which allows false alarms for "
            f"{false_alarms:.1f}% of these clean solutions. The fewest are {alarms.min():.3g}%."
        )
    best = float(candidates[np.argmax(np.where(alarms <= false_alarms, f1, -1))])
    # The signature states the threshold, so it gets no more digits than it needs.
    short = np.array([round(best, digits) for digits in range(1, _FLOAT_DIGITS + 1)] + [best])
    scores_below = np.searchsorted(scores, best, side="right")
    splits_alike = np.searchsorted(scores, short, side="right") == scores_below
    return float(short[splits_alike][0])
