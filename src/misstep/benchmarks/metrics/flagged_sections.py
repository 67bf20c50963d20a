"""DeltaBench's figures: the precision, recall and F1 of the sections flagged in each trace."""

from collections.abc import Sequence
from statistics import fmean, pstdev

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.tally import Counts, Totals
from misstep.support.statistics import Floats, ratio
from misstep.support.tables import counted
from misstep.verdict import are_graded, step_scores

_COLUMNS = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "floor_f1": "F1, flagging all",
}


class FlaggedSections(Metric):
    """For items whose `errors` name at least one section to find."""

    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        cut = _outlier_threshold(results)
        rows: list[Counts] = []
        for item, verdict in results:
            targets, steps = item.labels["errors"], item.solution.steps
            counts = _counts(marking.decisions(item, verdict), targets)
            counts["floor_f1"] = _counts([False] * len(steps), targets)["f1"]
            if cut is not None:
                passes = [score is None or score >= cut for score in step_scores(verdict)]
                counts["outlier_f1"] = _counts(passes, targets)["f1"]
            rows.append(counts)
        return rows

    def figures(self, totals: Totals) -> dict[str, Floats]:
        means = [name for name in (*_COLUMNS, "outlier_f1") if name in totals]
        found, flagged, targets = totals["found"], totals["flagged"], totals["targets"]
        return {name: 100 * ratio(totals[name], totals["traces"]) for name in means} | {
            "pooled_precision": 100 * ratio(found, flagged, undefined=0),
            "pooled_recall": 100 * ratio(found, targets),
            "pooled_f1": 100 * ratio(2 * found, flagged + targets),
        }

    def summarise(self, summary: Summary) -> None:
        tally = summary.tally
        summary.add_table_of_parts(_COLUMNS)
        summary.notes += [
            "Means over the traces, in which flags after the last target are discarded. Pooled: "
            f"precision {tally.cell('pooled_precision')}, recall "
            f"{tally.cell('pooled_recall')}, F1 {tally.cell('pooled_f1')}."
        ]
        if (cut := _outlier_threshold(summary.results)) is not None:
            summary.notes.append(
                "The published PRMs are said to flag what lies a standard deviation below the "
                f"mean of all sections, here {cut:.3g}. By that rule, F1 is "
                f"{tally.cell('outlier_f1')} ({tally.range('outlier_f1')})."
            )
        if (tally.values["f1",] or 0) <= (tally.values["floor_f1",] or 0):
            summary.notes.append("This is no better than flagging every section.")
        if unjudged := summary.unjudged:
            summary.warnings.append(
                f"{counted(unjudged, 'unjudged trace')} counted with an F1 of 0."
            )


def _counts(passes: Sequence[bool], targets: list[int]) -> dict[str, float]:
    flagged = {step for step, passed in enumerate(passes) if not passed and step <= max(targets)}
    found = len(flagged.intersection(targets))
    return {
        "traces": 1,
        "found": found,
        "flagged": len(flagged),
        "targets": len(targets),
        "precision": found / len(flagged) if flagged else 0,
        "recall": found / len(targets),
        "f1": 2 * found / (len(flagged) + len(targets)),
    }


def _outlier_threshold(results: Results) -> float | None:
    scores = [score for _, verdict in results for score in verdict.scores if score is not None]
    return fmean(scores) - pstdev(scores) if are_graded(scores) else None
