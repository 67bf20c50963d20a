"""A run's verdicts → its evaluation, whatever the benchmark."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from misstep.benchmarks import best_of_n, prmbench, processbench
from misstep.benchmarks.evaluation import Evaluation, Figures, Summary
from misstep.benchmarks.statistics import Tally
from misstep.llm.replies import total_usage, usage_notes
from misstep.runs.format import Item, Manifest
from misstep.verdict import Verdict

Results = Sequence[tuple[Item, Verdict]]


class Scorer(Protocol):
    def tally(self, results: Results) -> Tally: ...

    def summarise(self, results: Results, figures: Figures, manifest: Manifest) -> Summary: ...


SCORERS: dict[str, Scorer] = {
    "processbench": processbench,
    "labelled": processbench,
    "prmbench": prmbench,
    "bon": best_of_n,
}


def score(results: Results, manifest: Manifest, tally: Tally | None = None) -> Evaluation:
    scorer = SCORERS[manifest.task]
    figures = Figures(tally or scorer.tally(results))
    summary = scorer.summarise(results, figures, manifest)
    if summary.unjudged:
        reasons = Counter(verdict.reason for _, verdict in results if not verdict.judged)
        summary.notes += [f"Unjudged, {count:,}: {why}." for why, count in reasons.most_common(3)]
    if usage := total_usage(verdict.usage for _, verdict in results):
        summary.extras["usage"] = usage
        summary.notes += usage_notes(usage)
    if manifest.partial:
        summary.warnings.append("Partial run: these figures are not those of the whole set.")
    entries = {
        "benchmark": manifest.task,
        "signature": manifest.signature(),
        "partial": manifest.partial,
        "items": len(results),
        "unjudged": summary.unjudged,
        "threshold": manifest.threshold,
        **figures.to_dict(),
        **summary.extras,
        "notes": summary.notes,
        "warnings": summary.warnings,
    }
    return Evaluation(entries, summary.tables)
