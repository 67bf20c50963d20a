"""How well scores rank steps, and how near they are to probabilities, whatever the threshold."""

import numpy as np

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.support.statistics import Floats, auc
from misstep.support.tables import shown
from misstep.verdict import are_graded

_BINS = 10


class StepRanking(Metric):
    """Every benchmark has this metric, without listing it."""

    def summarise(self, summary: Summary) -> None:
        is_whole = all(verdict.stopped_at is None for _, verdict in summary.results)
        if is_whole and (figures := step_figures(summary.results, summary.benchmark.marking)):
            summary.extras |= {k: v for k, v in figures.items() if (k,) not in summary.tally.values}
            summary.notes.append(step_note(figures))


def step_figures(results: Results, marking: Marking) -> dict[str, float | None]:
    """Nothing for scores that are only yes and no."""
    steps = [step for item, verdict in results for step in marking.scored_steps(item, verdict)]
    if not are_graded(score for score, _ in steps):
        return {}
    scores, correct = np.array(steps, dtype=float).T
    area = auc(scores, correct == 1)
    return {
        "step_auc": None if area is None else 100 * area,
        "step_ece": _calibration_error(scores, correct),
        "scored_steps": len(steps),
    }


def _calibration_error(scores: Floats, correct: Floats) -> float | None:
    """The mean distance between a bin's score and its share of correct steps."""
    # Two probabilities in single precision may add up to a little more than 1.
    if not 0 <= scores.min() <= scores.max().round(2) <= 1:
        return None
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights=scores - correct)).sum() / len(scores))


def step_note(figures: dict[str, float | None]) -> str:
    error = figures["step_ece"]
    calibration = "n/a, as the scores are no probabilities" if error is None else f"{error:.3f}"
    return (
        f"On {figures['scored_steps']:,} steps with a label and a score: AUC "
        f"{shown(figures['step_auc'])}, calibration error {calibration}."
    )
