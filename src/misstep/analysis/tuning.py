"""The best threshold for scored solutions, with its figures and their cross-validation."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from misstep.benchmarks.marking import Results
from misstep.benchmarks.metrics.first_error import false_alarms_in
from misstep.benchmarks.metrics.step_ranking import step_figures, step_note
from misstep.benchmarks.metrics.threshold_sweep import best_threshold
from misstep.benchmarks.result import Evaluation
from misstep.benchmarks.suite.labelled import labelled_file
from misstep.checking.judging import with_threshold
from misstep.errors import InputError
from misstep.runs.format import Manifest
from misstep.support import jsonl
from misstep.support.tables import Table, counted, shown
from misstep.text.problems import problem_hash
from misstep.usage import Usage
from misstep.verdict import are_graded
from misstep.verifiers.config import Config

_FIRST_ERROR = labelled_file()
"""The figures by which a threshold is chosen, whatever the benchmark."""
_FOLDS = 5


class Scored(NamedTuple):
    results: Results
    manifest: Manifest
    verifier: Config | None
    name: str
    """The verifier's, with any hash of its files."""


def _decided(results: Results, thresholds: Sequence[float]) -> Results:
    return [(item, v.at_threshold(t)) for (item, v), t in zip(results, thresholds, strict=True)]


def _held_out_thresholds(results: Results, false_alarms: float, seed: int) -> list[float] | None:
    """For each solution, the threshold that was chosen without its problem."""
    problems = [problem_hash(item.solution.problem) for item, _ in results]
    shuffled = sorted(set(problems), key=lambda problem: jsonl.digest([seed, problem]))
    fold_of = {problem: place % _FOLDS for place, problem in enumerate(shuffled)}
    pairs = list(zip(results, map(fold_of.__getitem__, problems), strict=True))
    try:
        chosen = {
            fold: best_threshold([result for result, own in pairs if own != fold], false_alarms)
            for fold in set(fold_of.values())
        }
    except InputError:
        return None
    return [chosen[fold] for _, fold in pairs]


def _figures(results: Results, title: str, threshold: str) -> tuple[dict[str, Any], list[str]]:
    """As JSON, and as a table's row."""
    figures, flagged = _FIRST_ERROR.tally(results), false_alarms_in(results)
    alarms = 100 * sum(flagged) / len(flagged)
    cells = [*map(figures.cell, ("error_acc", "correct_acc", "f1")), figures.range("f1")]
    return figures.to_dict() | {"false_alarms": alarms}, [title, threshold, *cells, shown(alarms)]


def tune(scored: Scored, false_alarms: float, seed: int) -> Evaluation:
    results, manifest = scored.results, scored.manifest
    threshold = best_threshold(results, false_alarms)
    before, first_row = _figures(results, "before", manifest.threshold_label)
    tuned, tuned_row = _figures(
        _decided(results, [threshold] * len(results)), "tuned", str(threshold)
    )
    rows, validated, warnings = [first_row, tuned_row], None, []
    notes = ["The tuned figures flatter: the threshold was chosen on these very solutions."]
    if held_out := _held_out_thresholds(results, false_alarms, seed):
        spread = " to ".join(dict.fromkeys(f"{end(held_out):.3g}" for end in (min, max)))
        validated, row = _figures(_decided(results, held_out), "cross-validated", spread)
        validated["thresholds"] = sorted(set(held_out))
        rows.append(row)
        notes.append(
            f"Cross-validated: each of {_FOLDS} folds of problems at the others' threshold."
        )
    else:
        warnings.append(
            "There is no cross-validated figure: some fold leaves too little to tune on."
        )
    if of_steps := step_figures(results, _FIRST_ERROR.marking):
        notes.append(step_note(of_steps))
    seen = scored.verifier.tuned_problems(own_threshold=False) if scored.verifier else frozenset()
    if any(problem_hash(item.solution.problem) in seen for item, _ in results):
        warnings.append(
            "A member was tuned on these problems, so the cross-validated figure flatters."
        )
    if not are_graded(score for _, verdict in results for score in verdict.scores):
        warnings.append("The scores are only yes and no, so a threshold has nothing to choose.")
    warnings += [
        f"{subset} plays no part: an F1 needs erroneous and clean solutions."
        for subset, own in tuned["subsets"].items()
        if own["f1"] is None
    ]
    if unjudged := sum(not verdict.judged for _, verdict in results):
        warnings.append(f"{counted(unjudged, 'unjudged solution')} counted as wrong.")
    entries = {
        "signature": with_threshold(manifest, threshold, "tuned on this data").signature(),
        "items": len(results),
        "unjudged": unjudged,
        "threshold": threshold,
        **tuned,
        **of_steps,
        "before": before,
        "cross_validated": validated,
        "notes": notes + Usage.total(verdict.usage for _, verdict in results).notes(),
        "warnings": warnings,
    }
    header = ["", "threshold", "erroneous", "clean", "F1", "95% interval", "false alarms"]
    title = f"A threshold for {counted(len(results), 'solution')}"
    return Evaluation(entries, [Table(title, header, rows, emphasised=len(rows) - 1)])
