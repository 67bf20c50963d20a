"""ProcessBench's figures: accuracy on erroneous and on clean solutions, and their F1."""

from collections.abc import Mapping

import numpy as np

from misstep.answers.grading import is_right
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.charts import Chart, Series
from misstep.benchmarks.evaluation import Figures, Summary
from misstep.benchmarks.sampling import grouped
from misstep.benchmarks.statistics import Counts, Floats, harmonic_mean, ratio
from misstep.benchmarks.task import Results
from misstep.benchmarks.thresholds import f1_at
from misstep.inputs.fields import Fields
from misstep.inputs.items import is_unlabelled, item_of, stated_answer
from misstep.inputs.labelled import labelled_rows
from misstep.inputs.rows import Row
from misstep.inputs.sources import Source
from misstep.item import Item
from misstep.support.tables import counted
from misstep.verdict import Verdict

_POINTS_ON_A_CURVE = 101


class FirstErrorBenchmark(Benchmark):
    """One whose label is the first wrong step."""

    metric, metric_title = "f1", "F1"
    reads_later_steps = False
    tuning_subset = "gsm8k"
    has_official_output = True

    def counts(self, item: Item, verdict: Verdict) -> dict[str, float]:
        counts = first_error_counts(item.labels["label"], verdict)
        is_hidden = counts["erroneous"] and item.labels.get("final_answer_correct", False)
        return counts | {
            "hidden": is_hidden,
            "hidden_found": is_hidden and counts["erroneous_found"],
        }

    def figures(self, totals: Counts) -> Mapping[str, Floats]:
        detected = 100 * ratio(totals["hidden_found"], totals["hidden"])
        return first_error_figures(totals) | {"detected": detected}

    def summarise(self, results: Results, figures: Figures) -> Summary:
        columns = {"error_acc": "erroneous", "correct_acc": "clean", "f1": "F1"}
        notes = ["erroneous: the labelled step was flagged first. clean: nothing was flagged."]
        if figures.values["detected",] is not None:
            columns["detected"] = "detected"
            notes.append("detected: the same as erroneous, where the final answer is right.")
        unjudged = sum(not verdict.judged for _, verdict in results)
        summary = Summary(unjudged, [self.table_of_parts(results, figures, columns)], notes=notes)
        if alarms := false_alarms_in(results):
            summary.extras["false_alarms"] = share = 100 * sum(alarms) / len(alarms)
            notes.append(f"False alarms: {sum(alarms):,} of {len(alarms):,} clean ({share:.1f}%).")
        if unjudged:
            summary.warnings.append(f"{counted(unjudged, 'unjudged solution')} counted as wrong.")
        summary.warnings += [
            f"{subset} has no F1: that needs erroneous and clean solutions."
            for subset in dict.fromkeys(self.part_of(item) for item, _ in results)
            if figures.values["subsets", subset, "f1"] is None
        ]
        return summary

    def threshold_charts(self, runs: dict[str, Results]) -> list[Chart]:
        curves = [curve for name, results in runs.items() if (curve := self._curve(name, results))]
        title = "F1 against the threshold"
        return (
            [Chart(kind="curves", title=title, x="threshold", y="F1", series=curves)]
            if curves
            else []
        )

    def _curve(self, name: str, results: Results) -> Series | None:
        scores = {score for _, verdict in results for score in verdict.scores if score is not None}
        is_yes_or_no = len(scores) <= 2
        if is_yes_or_no or any(verdict.stopped_at is not None for _, verdict in results):
            return None
        thresholds = np.linspace(min(scores), max(scores), _POINTS_ON_A_CURVE)
        f1 = f1_at(results, thresholds)
        return (
            None
            if np.isnan(f1).any()
            else {"name": name, "x": thresholds.tolist(), "y": f1.tolist()}
        )


def first_error_counts(label: int | None, verdict: Verdict) -> dict[str, float]:
    """Without a label, nothing counts."""
    is_right, is_clean = verdict.first_error == label, label == -1
    is_erroneous = label not in (None, -1)
    return {
        "erroneous": is_erroneous,
        "erroneous_found": is_erroneous and is_right,
        "clean": is_clean,
        "clean_passed": is_clean and is_right,
    }


def first_error_figures(totals: Counts) -> dict[str, Floats]:
    on_erroneous = 100 * ratio(totals["erroneous_found"], totals["erroneous"])
    on_clean = 100 * ratio(totals["clean_passed"], totals["clean"])
    f1 = harmonic_mean(on_erroneous, on_clean)
    return {"f1": f1, "error_acc": on_erroneous, "correct_acc": on_clean}


def false_alarms_in(results: Results) -> list[bool]:
    """For each clean solution, whether it was flagged."""
    return [v.first_error not in (None, -1) for item, v in results if item.labels["label"] == -1]


def read_labelled(source: Source, fields: Fields, default_subset: str) -> tuple[list[Item], int]:
    """The items, and the number of rows without a label."""

    def labelled(row: Row) -> Item | None:
        record = row.record
        if is_unlabelled(record):
            return None
        is_correct = record.boolean("final_answer_correct")
        item = item_of(row, with_reference=is_correct is None and bool(fields.answer_field))
        if item.reference:
            is_correct = is_right(item.reference, stated_answer(item), item.solution.problem)
        labels = {
            "subset": str(record.get("subset") or default_subset),
            "generator": str(record.get("generator") or "") or None,
            "final_answer_correct": is_correct,
            "label": row.label(item.solution),
        }
        known = {name: value for name, value in labels.items() if value is not None}
        return Item(item.solution, known, metadata=item.metadata)

    found = list(labelled_rows(source, fields).read(labelled))
    items = [item for item in found if item]
    ordered = grouped(items, lambda item: (item.labels["subset"], item.solution.problem))
    return ordered, len(found) - len(items)
