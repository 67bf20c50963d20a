"""What `calibrate` chooses on some solutions, and how that then decides others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from misstep.benchmarks.marking import Marking, Results, subset_of
from misstep.benchmarks.metrics.threshold_sweep import best_threshold, shortest_between
from misstep.errors import InputError
from misstep.item import Item
from misstep.support.statistics import harmonic_mean, logistic_fit, most_successes
from misstep.text.problems import problem_numbers
from misstep.verdict import DEFAULT_THRESHOLD, Verdict
from misstep.verifiers.combined.base import Combination
from misstep.verifiers.combined.escalation import lowest_score
from misstep.verifiers.combined.joined import opinions
from misstep.verifiers.combined.weighted import logit
from misstep.verifiers.fitting import fitted

Places = Sequence[int]
"""Some of the labelled solutions."""

_DIGITS = 4
_MOST_CUTS = 100


class Fit(NamedTuple):
    threshold: float
    decide: Callable[[Places], Results]
    combination: Combination | None = None
    """With the options that were chosen."""


class Cap(NamedTuple):
    """`--false-alarms` and `--confidence`."""

    percent: float = 100
    confidence: float = 0

    def allowance(self, results: Results) -> float:
        """The percentage of these clean solutions that may be flagged, so that the cap holds.

        A problem's solutions are not independent, so each problem counts as one trial.
        """
        clean = (item.solution.problem for item, _ in results if item.labels["label"] == -1)
        trials, chance = len(set(problem_numbers(clean))), self.percent / 100
        if not self.confidence or chance == 1 or not trials:
            return self.percent
        if (most := most_successes(trials, chance, self.confidence)) >= 0:
            return min(100 * most / trials, self.percent)
        needed = chance and math.ceil(math.log(1 - self.confidence) / math.log1p(-chance))
        raise InputError(
            f"To show that false alarms stay within {self.percent:g}% with a confidence of "
            f"{self.confidence:g}, {f'{needed:,}' if needed else 'endlessly many'} clean solutions "
            f"of different problems are needed, and there are {trials:,}. Label more, or raise "
            "`false_alarms`, or lower `confidence`."
        )


def _decided(results: Results, threshold: float) -> Results:
    return [(item, verdict.at_threshold(threshold)) for item, verdict in results]


def fit_threshold(results: Results, cap: Cap, places: Places) -> Fit:
    own = [results[place] for place in places]
    threshold = best_threshold(own, cap.allowance(own))
    return Fit(threshold, lambda others: _decided([results[n] for n in others], threshold))


@dataclass(frozen=True)
class Members:
    """A combination, with every member's verdict on every labelled solution."""

    combination: Combination
    items: Sequence[Item]
    verdicts: Sequence[Sequence[Verdict]]
    """For each solution, each member's."""

    def alone(self, number: int) -> Results:
        return [(item, own[number]) for item, own in zip(self.items, self.verdicts, strict=True)]

    def with_options(self, **options: Any) -> Combination:
        return type(self.combination)(self.combination.members(), **options)

    def combined(self, combination: Combination, places: Places) -> Results:
        def verdict(place: int) -> Verdict:
            solution, asked = self.items[place].solution, combination.asked(self.verdicts[place])
            return fitted(combination.verdict(solution, asked), solution)

        return [(self.items[place], verdict(place)) for place in places]

    def fit(self, combination: Combination, threshold: float) -> Fit:
        def decide(places: Places) -> Results:
            return _decided(self.combined(combination, places), threshold)

        return Fit(threshold, decide, combination)


def fit_weights(members: Members, cap: Cap, places: Places) -> Fit:
    """On the steps whose label is known: those up to the first error."""
    features, outcomes, names = [], [], members.combination.names()
    for place in places:
        if not all(verdict.judged for verdict in members.verdicts[place]):
            continue
        scores, checked = opinions(dict(zip(names, members.verdicts[place], strict=True)))
        labels = Marking().step_labels(members.items[place])
        for is_right, proved, *step in zip(labels, checked, *scores, strict=False):
            if proved != 0 and set(step) != {None}:
                features.append(list(map(logit, step)))
                outcomes.append(is_right)
    if len(set(outcomes)) < 2:
        raise InputError("Fitting weights needs every member's scores for right and wrong steps.")
    weights, bias = logistic_fit(np.array(features), np.array(outcomes, dtype=float))
    combination = members.with_options(weights=weights.round(_DIGITS), bias=round(bias, _DIGITS))
    own = members.combined(combination, places)
    return members.fit(combination, best_threshold(own, cap.allowance(own)))


def fit_band(members: Members, budget: float, places: Places) -> Fit:
    """The band around the first member's threshold with the best F1. Of equals, the cheapest."""
    threshold = members.combination.members()[0].threshold
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    verdicts = [members.verdicts[place] for place in places]
    items = [members.items[place] for place in places]
    lowest = np.array([lowest_score(first) for first, _ in verdicts], dtype=float)
    lows, highs = _cuts(np.unique(lowest[~np.isnan(lowest)]), threshold)

    def sent(amounts: Any) -> Any:
        """For each band, the sum over the solutions that it sends. Those without a score go."""
        below, up_to = (lowest < lows[:, None]) @ amounts, (lowest <= highs[:, None]) @ amounts
        return np.isnan(lowest) @ amounts + up_to[None, :] - below[:, None]

    labels = np.array([item.labels["label"] for item in items])
    by_first = np.array([first.at_threshold(threshold).first_error for first, _ in verdicts])
    by_second = np.array([second.first_error for _, second in verdicts])
    was_right = (by_first == labels).astype(float)
    gain, subsets = (by_second == labels) - was_right, np.array(list(map(subset_of, items)))
    f1 = []
    for subset in np.unique(subsets):
        kinds = [(subsets == subset) & ((labels == -1) == is_clean) for is_clean in (True, False)]
        if all(kind.any() for kind in kinds):
            right = ((was_right @ kind + sent(gain * kind)) / kind.sum() for kind in kinds)
            f1.append(harmonic_mean(*right))
    if not f1:
        raise InputError("Choosing a band needs both erroneous and clean solutions of a subset.")
    shares = 100 * sent(np.ones(len(items))) / len(items)
    if shares.min() > budget:
        raise InputError(
            f"The first verifier has no score for {shares.min():.3g}% of the solutions, which "
            "always go to the second. Raise `budget` to that."
        )
    merit = np.where(shares <= budget, np.mean(f1, axis=0) - 1e-9 * shares, -1)
    low, high = np.unravel_index(np.argmax(merit), merit.shape)
    return members.fit(members.with_options(doubt=(lows[low], highs[high])), threshold)


def _cuts(scores: Any, threshold: float) -> tuple[Any, Any]:
    """The ends that a band may have, below the threshold and above it. They lie between scores."""
    places = np.unique(np.linspace(1, len(scores) - 1, _MOST_CUTS).round().astype(int))
    between = [shortest_between(scores[n - 1], scores[n]) for n in places if 0 < n < len(scores)]
    ends = [min([0, *np.floor(scores[:1])]), max([1, *np.ceil(scores[-1:])])]
    # The narrowest band is a point that no score has.
    point = threshold if threshold not in scores else math.nextafter(threshold, math.inf)
    cuts = np.unique([*ends, *between, point])
    return cuts[cuts <= point], cuts[cuts >= point]
