"""A run's verdicts → its evaluation, whatever the benchmark."""

from collections import Counter

from misstep.benchmarks import published
from misstep.benchmarks.base import Benchmark
from misstep.benchmarks.evaluation import Evaluation, Figures
from misstep.benchmarks.statistics import Tally
from misstep.benchmarks.task import Results
from misstep.llm.replies import total_usage, usage_notes
from misstep.runs.format import Manifest

_REASONS_SHOWN = 3


def score(benchmark: Benchmark, results: Results, manifest: Manifest, tally: Tally) -> Evaluation:
    figures = Figures(tally)
    summary = benchmark.summarise(results, figures)
    ours = figures.values[benchmark.headline]
    if ours is not None and (known := benchmark.published_beside(figures.to_dict())):
        near = published.nearest(known, ours, manifest.verifier["verifier"])
        summary.extras["published"] = near
        summary.tables.append(
            published.ranking(near, ours, benchmark.metric_title, benchmark.published_in)
        )
    if summary.unjudged:
        reasons = Counter(verdict.reason for _, verdict in results if not verdict.judged)
        summary.notes += [
            f"Unjudged, {count:,}: {why}." for why, count in reasons.most_common(_REASONS_SHOWN)
        ]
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
