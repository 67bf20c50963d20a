"""ProcessBench's figures: accuracy on erroneous and on clean solutions, and their F1."""

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.tally import Counts, Totals
from misstep.item import Item
from misstep.support.statistics import Floats, harmonic_mean, ratio
from misstep.support.tables import counted
from misstep.verdict import Verdict


class FirstErrorAccuracy(Metric):
    """For a benchmark whose every item has a `label`. A threshold can be tuned on this F1."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        return [_counts(item, verdict) for item, verdict in results]

    def figures(self, totals: Totals) -> dict[str, Floats]:
        detected = 100 * ratio(totals["hidden_found"], totals["hidden"])
        return _figures(totals) | {"detected": detected}

    def summarise(self, summary: Summary) -> None:
        columns = {"error_acc": "erroneous", "correct_acc": "clean", "f1": "F1"}
        notes = summary.notes
        notes.append("erroneous: the labelled step was flagged first. clean: nothing was flagged.")
        if summary.tally.values["detected",] is not None:
            columns["detected"] = "detected"
            notes.append("detected: the same as erroneous, where the final answer is right.")
        summary.add_table_of_parts(columns)
        if unjudged := summary.unjudged:
            summary.warnings.append(f"{counted(unjudged, 'unjudged solution')} counted as wrong.")
        summary.warnings += [
            f"The subset {subset} has no F1: that needs erroneous and clean solutions."
            for subset in summary.sizes
            if summary.tally.values["subsets", subset, "f1"] is None
        ]


class FirstErrorF1(Metric):
    """That F1 alone, beside other figures. Items without a `label` play no part in it."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        return [_counts(item, verdict) for item, verdict in results]

    def figures(self, totals: Totals) -> dict[str, Floats]:
        return {"first_error_f1": _figures(totals)["f1"]}


class FalseAlarms(Metric):
    """The share of all clean solutions that were flagged."""

    def summarise(self, summary: Summary) -> None:
        if alarms := false_alarms_in(summary.results):
            summary.extras["false_alarms"] = share = 100 * sum(alarms) / len(alarms)
            summary.notes.append(
                f"False alarms: {sum(alarms):,} of {len(alarms):,} clean ({share:.1f}%)."
            )


def false_alarms_in(results: Results) -> list[bool]:
    """For each clean solution, whether it was flagged."""
    return [v.first_error not in (None, -1) for item, v in results if item.labels["label"] == -1]


def _counts(item: Item, verdict: Verdict) -> Counts:
    label = item.labels.get("label")
    is_right, is_clean = verdict.first_error == label, label == -1
    is_erroneous = label not in (None, -1)
    is_hidden = is_erroneous and item.labels.get("final_answer_correct", False)
    return {
        "erroneous": is_erroneous,
        "erroneous_found": is_erroneous and is_right,
        "clean": is_clean,
        "clean_passed": is_clean and is_right,
        "hidden": is_hidden,
        "hidden_found": is_hidden and is_right,
    }


def _figures(totals: Totals) -> dict[str, Floats]:
    on_erroneous = 100 * ratio(totals["erroneous_found"], totals["erroneous"])
    on_clean = 100 * ratio(totals["clean_passed"], totals["clean"])
    f1 = harmonic_mean(on_erroneous, on_clean)
    return {"f1": f1, "error_acc": on_erroneous, "correct_acc": on_clean}
