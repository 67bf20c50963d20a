"""ReasonEval's figures: the mean of both classes' F1, and the AUC, for solutions and for steps."""

from misstep.benchmarks.marking import Marking, Results
from misstep.benchmarks.metrics.base import Metric, Summary
from misstep.benchmarks.tally import Counts, Ranked, Totals
from misstep.item import Item
from misstep.support.statistics import Floats, ratio
from misstep.support.tables import counted
from misstep.verdict import Verdict
from misstep.verifiers.recorded.reasoneval import NEITHER

COLUMNS = {
    "solution_f1": "solution F1",
    "solution_auc": "solution AUC",
    "step_f1": "step F1",
    "step_auc": "step AUC",
}


class MacroF1(Metric):
    def counts(self, results: Results, marking: Marking) -> list[Counts]:
        return [_counts(item, verdict, marking) for item, verdict in results]

    def figures(self, totals: Totals) -> dict[str, Floats]:
        figures = {}
        for level in ("solution", "step"):
            mistakes = totals[f"{level}_rejected"] + totals[f"{level}_missed"]
            hits = [totals[f"{level}_kept"], totals[f"{level}_caught"]]
            of_good, of_bad = (ratio(2 * right, 2 * right + mistakes) for right in hits)
            figures[f"{level}_f1"] = 100 * (of_good + of_bad) / 2
            figures[f"{level}_auc"] = totals[f"{level}_auc"]
        return figures

    def summarise(self, summary: Summary) -> None:
        summary.add_table_of_parts(COLUMNS)
        summary.notes.append("F1 is the mean of both classes' F1. AUC needs graded scores.")
        if unjudged := summary.unjudged:
            summary.warnings.append(
                f"{counted(unjudged, 'unjudged solution')} counted as wrong, and left out of AUC."
            )


def _counts(item: Item, verdict: Verdict, marking: Marking) -> Counts:
    """What is unjudged counts as wrong, and so does a step that a critic never came to."""
    labels, passes = marking.step_labels(item), marking.decisions(item, verdict)
    scores = marking.scores(item, verdict)
    said: list[bool | None] = list(passes) if verdict.judged else [None] * len(passes)
    whole = all(passes) if verdict.judged else None
    # A critic judges the whole apart from its steps. A mean of critics that differ does not.
    if verdict.critiques and verdict.outcome in (0, 1):
        whole = verdict.outcome == 1
    elif len(verdict.critiques or []) == 1 and verdict.outcome == NEITHER:
        whole = None
    if False in said:
        after = said.index(False) + 1
        said[after:] = [None if scores[n] is None else said[n] for n in range(after, len(said))]
    pairs = {"solution": [(all(labels), whole)], "step": list(zip(labels, said, strict=False))}
    counts: dict[str, float] = {}
    for level, judged in pairs.items():
        good = sum(label for label, _ in judged)
        counts[f"{level}_kept"] = judged.count((True, True))
        counts[f"{level}_caught"] = judged.count((False, False))
        counts[f"{level}_rejected"] = good - counts[f"{level}_kept"]
        counts[f"{level}_missed"] = len(judged) - good - counts[f"{level}_caught"]
    given = [score for score in scores if score is not None]
    rankings: dict[str, Ranked] = {
        "solution_auc": [(min(given), all(labels))] if given else [],
        "step_auc": [(s, ok) for s, ok in zip(scores, labels, strict=False) if s is not None],
    }
    return {**counts, **rankings}
