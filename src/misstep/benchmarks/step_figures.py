"""How well scores rank steps, and how near they are to probabilities, whatever the threshold."""

import numpy as np

from misstep.benchmarks.statistics import Floats, Ranked, auc
from misstep.support.tables import shown
from misstep.verdict import are_graded

_BINS = 10


def step_figures(steps: Ranked) -> dict[str, float | None]:
    """Nothing for scores that are only yes and no."""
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
