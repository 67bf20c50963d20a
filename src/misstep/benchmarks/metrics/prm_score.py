"""The figures of PRMBench's own scorer, for items with planted errors."""

from statistics import fmean

import numpy as np

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.tally import Counts, Totals
from misstep.support.statistics import Floats, ratio
from misstep.support.tables import Table, counted
from misstep.verdict import step_passes

_WITHOUT_ERRORS = "multi_solutions"
_UNDEFINED = -1  # What the official scorer puts for a ratio of 0/0.
_A_FEW_ITEMS, _A_FEW_PERCENT = 5, 1
_STEP_FIGURES = {
    "correct_step_acc": "accuracy on correct steps",
    "wrong_step_acc": "accuracy on wrong steps",
    "total_step_acc": "accuracy on all steps",
    "first_error_acc": "first error flagged",
    "similarity": "similarity (distance from the clean twin)",
}


class PrmScore(Metric):
    """The mean of the F1 on correct steps and on wrong steps. Unjudged items are left out."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        twins = {
            item.labels["idx"]: fmean(step_passes(verdict))
            for item, verdict in results
            if not marking.is_counted(item) and verdict.judged
        }
        rows: list[Counts] = []
        for item, verdict in results:
            if marking.is_counted(item):
                passed = marking.decisions(item, verdict) if verdict.judged else []
                counts = _counts(passed, item.labels["errors"], twins.get(item.labels["idx"]))
                rows.append(counts | {"with_errors": marking.part_of(item) != _WITHOUT_ERRORS})
        return rows

    def figures(self, totals: Totals) -> dict[str, Floats]:
        has_errors = np.any(totals["with_errors"])  # Of the whole part, whatever a resample drew.
        kept, rejected = totals["kept"], totals["rejected"]
        missed, caught = totals["missed"], totals["caught"]
        steps = kept + rejected + missed + caught
        f1, negative_f1 = (
            _official_f1(kept, missed, rejected),
            _official_f1(caught, rejected, missed),
        )

        def floored(score: Floats) -> Floats:
            return np.where(steps == 0, np.nan, np.maximum(score, 0) + 0.0)  # Never -0.0.

        return {
            "prm_score": floored((f1 + negative_f1) / 2 if has_errors else f1),
            "f1": floored(f1),
            "negative_f1": floored(negative_f1 if has_errors else negative_f1 * np.nan),
            "correct_step_acc": 100 * ratio(kept, kept + rejected),
            "wrong_step_acc": 100 * ratio(caught, caught + missed),
            "total_step_acc": 100 * ratio(kept + caught, steps),
            "first_error_acc": 100 * ratio(totals["first_errors_caught"], totals["first_errors"]),
            "similarity": 100 * ratio(totals["distance"], totals["twins"]),
        }

    def summarise(self, summary: Summary) -> None:
        summary.tables += _tables(summary)
        size = summary.sizes.total()
        left_out = f"{summary.unjudged:,} of {counted(size, 'item')} left out as unjudged"
        if summary.unjudged > min(_A_FEW_ITEMS, size * _A_FEW_PERCENT / 100):
            summary.warnings.append(f"{left_out}: the figures are of the rest, and may flatter.")
        else:
            summary.notes.append(f"{left_out}.")
        if any(
            key[-1] == "prm_score" and value == 0 for key, value in summary.tally.values.items()
        ):
            summary.notes.append(
                "A PRMScore of 0 follows the official scorer, which counts an F1 of 0/0 as -100."
            )


def _counts(passed: list[bool], errors: list[int], twin_share: float | None) -> dict[str, float]:
    """`twin_share` is the share of passing steps in the clean twin. No steps count for nothing."""
    correct = [passes for step, passes in enumerate(passed) if step not in errors]
    wrong = [passes for step, passes in enumerate(passed) if step in errors]
    first = min(errors, default=-1)
    has_first = 0 <= first < len(passed)
    # The official scorer skips a twin with no passing step.
    distances = [abs(fmean(passed) - twin_share)] if passed and twin_share else []
    return {
        "kept": correct.count(True),
        "rejected": correct.count(False),
        "missed": wrong.count(True),
        "caught": wrong.count(False),
        "first_errors": has_first,
        "first_errors_caught": has_first and not passed[first],
        "twins": len(distances),
        "distance": sum(distances),
    }


def _official_f1(hits: Floats, false_hits: Floats, misses: Floats) -> Floats:
    precision = ratio(hits, hits + false_hits, _UNDEFINED)
    recall = ratio(hits, hits + misses, _UNDEFINED)
    return 100 * ratio(2 * precision * recall, precision + recall, _UNDEFINED)


def _tables(summary: Summary) -> list[Table]:
    benchmark, sizes, tally = summary.benchmark, summary.sizes, summary.tally

    def row(name: str, size: int, *key: str) -> list[str]:
        cells = [tally.cell(*key, figure) for figure in ("f1", "negative_f1", "prm_score")]
        return [name, f"{size:,}", *cells, tally.range(*key, "prm_score")]

    rows = []
    for group, members in benchmark.parts.groups.items():
        if size := sum(sizes[category] for category in members):
            score = [tally.cell("groups", group), tally.range("groups", group)]
            rows.append([group, f"{size:,}", "", "", *score])
            present = [category for category in members if sizes[category]]
            titles = {c: f"  {members[c]:3} {c}" if members[c] else f"  {c}" for c in present}
            rows += [row(title, sizes[c], "categories", c) for c, title in titles.items()]
    rows.append(row("overall", sizes.total()))
    header = ["category", "items", "F1", "neg. F1", "PRMScore", "95% interval"]
    steps = [
        [label, tally.cell(key), tally.range(key)]
        for key, label in _STEP_FIGURES.items()
        if key != "similarity" or tally.values[key,] is not None
    ]
    return [
        Table(benchmark.title, header, rows, emphasised=len(rows) - 1),
        Table("Steps", ["figure", "percent", "95% interval"], steps),
    ]
